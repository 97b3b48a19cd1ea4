/* The options and the input that the commands which fit models share. */
#ifndef FD_CLI_FITTING_H
#define FD_CLI_FITTING_H

#include "cli/cli.h"

extern struct cli_fitting {
    fd_fit_options fit;
    fd_data_options data;
    const char *states, *fix;
} cli_fitting;

/* clang-format off */
#define CLI_SHAPE_OPTIONS \
    {'e', "emission", "NAME", CLI_TEXT, &cli_fitting.fit.emission, "student (default), gauss, inverse or copula", 0, 0}, \
    {0, "metric", "NAME", CLI_TEXT, &cli_fitting.fit.metric, "inverse: l2, h1, trunc:K or mahalanobis:P", 0, 0}, \
    {0, "cov", "FORM", CLI_TEXT, &cli_fitting.fit.covariance, "gauss, student: spherical, diag, tied, full or rank:R", 0, 0}, \
    {0, "df", "N", CLI_NUMBER, &cli_fitting.fit.df, "student: degrees of freedom", 0.01, 0}, \
    {0, "margins", "LIST", CLI_LIST, &cli_fitting.fit.margins, "copula: columns and their families, as in a=exp,b=gaussian", 0, 0}, \
    {0, "left-right", NULL, CLI_FLAG, &cli_fitting.fit.left_right, "allow only staying and moving on", 0, 0}, \
    {0, "by", "COL", CLI_TEXT, &cli_fitting.data.by, "one transition matrix for each value of this label", 0, 0}, \
    {0, "restarts", "N", CLI_COUNT, &cli_fitting.fit.restarts, "seeded starts to try", 1, 10000}
#define CLI_DATA_OPTIONS \
    {0, "labels", "COL", CLI_TEXT, &cli_fitting.data.labels, "hold each row that has this label in the state of that name", 0, 0}, \
    {0, "skip-last", NULL, CLI_FLAG, &cli_fitting.fit.skip_last, "leave each sequence's last curve out of the means, as hmmhdd does", 0, 0}, \
    {0, "memory", "SIZE", CLI_BYTES, &cli_fitting.data.memory, "keep at most this much data in memory", 1, 0}
#define CLI_UPDATE_OPTIONS \
    {0, "fix", "PARTS", CLI_LIST, &cli_fitting.fix, "hold these parts of the model: start, trans, mean, cov", 0, 0}, \
    {0, "tol", "X", CLI_NUMBER, &cli_fitting.fit.tolerance, "converged once loglik moves by at most this (default 0.01)", 0, 0}
/* clang-format on */

/* cli_parse, after which cli_fitting.fit is complete and checked. Gives the model of -m, if any. */
fd_model *cli_parse_fitting(const cli_command *command, int argc, char **argv);
/* The operands, in the model's columns unless it is NULL. */
fd_data *cli_load_data(const fd_model *model);
int cli_save_model(const char *path, const fd_model *model);
/* Writes the text, or the model if that is NULL; frees them and the data; and calls cli_finish. */
int cli_finish_fitting(fd_model *model, fd_buffer *text);

#endif
