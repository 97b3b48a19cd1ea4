/* The options and the input that the commands which fit models share. */
#ifndef FD_CLI_FITTING_H
#define FD_CLI_FITTING_H

#include "cli/model.h"

extern struct cli_fitting {
    fd_fit_options fit;
    fd_data_options data;
    const char *states, *fix;
} cli_fitting;

/* clang-format off */
/* An option of one emission or transition, which reads it with fd_setting. */
#define CLI_SETTING(called, takes, does) \
    {.name = (called), .argument = (takes), .kind = CLI_NAMED, .target = &(const char *){0}, .help = (does)}
#define CLI_PRIOR_OPTION \
    {.name = "no-prior", .kind = CLI_FLAG, \
     .target = &cli_fitting.fit.no_prior, .help = "fit by plain maximum likelihood"}
#define CLI_SHAPE_OPTIONS \
    {.letter = 'e', .name = "emission", .argument = "student|gauss|inverse|copula", .kind = CLI_TEXT, \
     .target = &cli_fitting.fit.emission, .help = "each state's distribution (default student)"}, \
    {.name = "metric", .argument = "l2|h1|trunc:K|mahalanobis:P", .kind = CLI_TEXT, \
     .target = &cli_fitting.fit.metric, .help = "inverse: the distance between curves"}, \
    {.name = "cov", .argument = "spherical|diag|tied|full|rank:R", .kind = CLI_TEXT, \
     .target = &cli_fitting.fit.covariance, .help = "gauss, student: the form of the covariances"}, \
    {.name = "df", .argument = "N", .kind = CLI_NUMBER, \
     .target = &cli_fitting.fit.df, .help = "student: degrees of freedom", .least = 0.01}, \
    {.name = "margins", .argument = "LIST", .kind = CLI_LIST, \
     .target = &cli_fitting.fit.margins, .help = "copula: columns and their families, as in a=exp,b=gaussian"}, \
    CLI_SETTING("substates", "N", "gauss, student: let each state have up to N forms"), \
    CLI_SETTING("lags", "LIST", "make each mean linear in these earlier rows, as in 1,7 or 1-4"), \
    CLI_SETTING("given", "COLS", "and in these numbers, words or curves, which are not modelled"), \
    CLI_SETTING("given-smooth", "COLS", "and in splines of these"), \
    CLI_SETTING("transform", "log|sqrt", "model the values on this scale"), \
    {.name = "left-right", .kind = CLI_FLAG, \
     .target = &cli_fitting.fit.left_right, .help = "allow only staying and moving on"}, \
    {.name = "by", .argument = "COLS", .kind = CLI_LIST, \
     .target = &cli_fitting.data.by, .help = "one transition matrix for each value of these labels"}, \
    CLI_SETTING("trans-given", "COLS", "make the move into a row a logit in these columns"), \
    CLI_SETTING("stays", "N", "learn each state's chance of staying 1 to N rows"), \
    CLI_SETTING("min-stay", "N", "forbid stays of fewer rows"), \
    CLI_SETTING("start", "stationary|free", "tie the first state to the matrix, or always learn it"), \
    {.name = "restarts", .argument = "N", .kind = CLI_COUNT, \
     .target = &cli_fitting.fit.restarts, .help = "seeded starts to try", .least = 1, .most = 10000}
#define CLI_DATA_OPTIONS \
    {.name = "labels", .argument = "COL", .kind = CLI_TEXT, \
     .target = &cli_fitting.data.labels, .help = "hold each row that has this label in the state of that name"}, \
    {.name = "skip-last", .kind = CLI_FLAG, \
     .target = &cli_fitting.fit.skip_last, .help = "leave each sequence's last curve out of the means, as hmmhdd does"}, \
    {.name = "memory", .argument = "SIZE", .kind = CLI_BYTES, \
     .target = &cli_fitting.data.memory, .help = "keep at most this much data in memory", .least = 1}
#define CLI_UPDATE_OPTIONS \
    {.name = "fix", .argument = "PARTS", .kind = CLI_LIST, \
     .target = &cli_fitting.fix, .help = "hold these parts of the model: start, trans, mean, cov"}, \
    {.name = "tol", .argument = "X", .kind = CLI_NUMBER, \
     .target = &cli_fitting.fit.tolerance, .help = "converged once loglik moves by at most this (default 0.01)"}
/* clang-format on */

/* cli_parse, after which cli_fitting.fit is complete and checked. Gives the model of -m, if any. */
fd_model *cli_parse_fitting(const cli_command *command, int argc, char **argv);
/* The operands, in the model's columns unless it is NULL. */
fd_data *cli_load_data(const fd_model *model);
int cli_save_model(const char *path, const fd_model *model);
/* Writes the text, or the model if that is NULL; frees them and the data; and calls cli_finish. */
int cli_finish_fitting(fd_model *model, fd_buffer *text);

#endif
