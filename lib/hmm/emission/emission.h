/* An emission is this table of functions. Nothing else knows one emission from another. */
#ifndef FD_HMM_EMISSION_EMISSION_H
#define FD_HMM_EMISSION_EMISSION_H

#include "fd/num/random.h"
#include "fd/stream/keys.h"
#include "hmm/model.h"
#include "hmm/settings.h"

enum { FD_TILE = 64 };

/* What an emission needs, in doubles. */
typedef struct {
    size_t derived;    /* a row: fixed for the whole fit, so computed once where memory allows */
    size_t notes;      /* a row: left by evaluate for accumulate */
    size_t work;       /* a thread: aligned scratch, good for one call */
    size_t statistics; /* in all */
    bool reads_values; /* in each pass, and not only what is derived from them */
} fd_sizes;

/* Consecutive rows, at most FD_TILE. A row's results must not depend on its neighbours. */
typedef struct {
    size_t rows;
    const double *values;  /* rows x columns */
    const double *given;   /* rows x fd_given_width: covariates and earlier rows */
    const double *derived; /* rows x sizes.derived */
    double *notes;         /* rows x sizes.notes */
    double *work;
    size_t bad_row; /* out: the row that a failure is about */
} fd_tile;

/* What one state expects of one column: P(X <= x) = T_df((warp(x) - location) / scale). */
typedef struct {
    double mean;
    double location, scale, df; /* scale is 0 where the value is known; df may be infinite */
} fd_marginal;

/* Comma-separated lists of columns, or NULL. */
typedef struct {
    const char *numbers, *words;
} fd_picked;

struct fd_emission {
    const char *name;
    const char *options; /* those that it takes, by their names in hmm-bw(1), with spaces between */
    bool is_density, has_distance;
    bool no_prior;     /* it is a published method, whose fit is plain maximum likelihood */
    bool extrapolates; /* `update` can take statistics extrapolated from earlier passes */
    const struct fd_starter *starter; /* see start.h */

    /* Optional: the columns that its options choose to model. */
    int (*pick)(fd_arena *arena, const fd_fit_options *options, fd_picked *picked);
    /* Holds a given model to the options that it takes; misuse if they contradict it. */
    int (*conform)(fd_model *model, const fd_fit_options *options);
    /* Reads or writes the parameters; use fd_state_keys for those that each state has. */
    int (*keys)(fd_model *model, fd_keys *keys);
    size_t (*free_parameters)(const fd_model *model, unsigned fixed);
    fd_sizes (*sizes)(const fd_model *model);

    /* Needed where sizes.derived is not 0. It may depend on the form alone. */
    int (*derive)(const fd_model *model, fd_tile *tile, double *derived);
    /*
     * Log emissions and, unless NULL, distances: each rows x fd_padded(states). A wholly missing
     * row has log emission 0. An infinite value must leave a result that is not finite, or fail.
     */
    int (*evaluate)(const fd_model *model, fd_tile *tile, double *logs, double *distances);
    /* Optional short cut: emissions over each row's largest, and the log of that largest. */
    void (*evaluate_scaled)(const fd_model *model, fd_tile *tile, double *scaled, double *offsets);
    /* Adds the tile, weighted by posterior (rows x fd_padded(states)). Statistics only add. */
    void (*accumulate)(const fd_model *model, fd_tile *tile, const double *posterior,
                       double *statistics);
    /*
     * Needed to extrapolate statistics that are taken about the present parameters. Sign 1 takes
     * them about a fixed origin instead, and -1 takes them back.
     */
    void (*move_origin)(const fd_model *model, double *statistics, double sign);
    /*
     * Optional, for a spread that `update` moves too slowly: alters the statistics so that it will
     * take this share of a scoring step, which may lower the loglik. Returns the expected gain.
     */
    double (*scoring_step)(const fd_model *model, double *statistics, double share);
    /* A state whose occupancy is 0 keeps its parameters. fixed holds FD_FIX_ bits. */
    int (*update)(fd_model *model, const double *statistics, const double *occupancy,
                  unsigned fixed);
    /*
     * Optional: the log of the prior, up to a constant, that `update` heeds while
     * model->uses_prior. Its strength must not change during a fit.
     */
    double (*log_prior)(const fd_model *model);
    /*
     * Optional, for updates that are trials: the loglik fell, so shorten the last step. False if
     * there is nothing left to take back. `keys` saves what it needs while fit.unfinished.
     */
    bool (*retreat)(fd_model *model);
    /* Optional: has a state collapsed onto too few rows for the fit to be believed? */
    bool (*collapsed)(const fd_model *model, const double *statistics, const double *occupancy);
    /* Optional: tells of what else a user should know about a finished fit. */
    void (*remark)(const fd_model *model);

    /* One row. noise serves emissions that have no spread of their own. */
    void (*sample)(const fd_model *model, size_t state, double noise, fd_random *random,
                   double *row, double *work);
    /* Each column given the row's observed ones; row NULL has none. Only means, unless a density.
     */
    int (*predict)(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                   double *work);
    /* Optional, increasing in x: see fd_marginal. */
    double (*warp)(const fd_model *model, size_t state, size_t column, double x);
    /* Optional, if all states share one warp: its inverse, on a row in place. Not with `warp`. */
    void (*untransform)(const fd_model *model, double *row);
    /* Optional: the chance of a larger distance, for a row with the same gaps. */
    double (*tail)(const fd_model *model, size_t state, double distance, const double *row);
    /*
     * Optional, with `tail`: each column's standardised residual, NaN where it is missing. `given`
     * is one row of a tile's.
     */
    int (*residuals)(const fd_model *model, size_t state, const double *row, const double *given,
                     double *residuals, double *work);
    /* Optional, with `residuals`: the size of the plain residuals, over what is usual. */
    double (*rms)(const fd_model *model, size_t state, const double *row, const double *given,
                  double *work);
    /* Optional: lines for people on one state's parameters, or on shared ones for state SIZE_MAX.
     */
    void (*summarize)(const fd_model *model, size_t state, fd_buffer *out);
};

extern const fd_emission fd_inverse, fd_gauss, fd_student, fd_copula;

const fd_emission *fd_find_emission(const char *name);
/* The first that takes this option; the default if none does, or for NULL. */
const fd_emission *fd_usual_emission(const char *option);
bool fd_takes(const fd_emission *emission, const char *option);
/* The emission's sizes; a bare chain reads its log emissions and needs nothing. */
fd_sizes fd_sizes_of(const fd_model *model);
/* The emission's evaluate, after which no log is NaN or +inf. */
int fd_evaluate_tile(const fd_model *model, fd_tile *tile, double *logs, double *distances);
/* In one row of log emissions, makes impossible every state that is not named as `held` is. */
void fd_hold(const fd_model *model, double *logs, size_t held);
/* Fails, setting bad_row, if the tile holds an infinite value. */
int fd_refuse_infinity(const fd_columns *columns, fd_tile *tile);
/* fd_keys_matrix with a line for each state, which follows the states when they are renumbered. */
void fd_state_keys(fd_keys *keys, const fd_model *model, const char *key, double **matrix,
                   size_t width);

#endif
