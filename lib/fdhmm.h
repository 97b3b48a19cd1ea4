/* libfdhmm.a: hidden Markov models for sequences of curves. libfd(3) is the manual. */
#ifndef FDHMM_H
#define FDHMM_H

#include "fdio.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Data: rows held for many passes. */

typedef struct fd_model fd_model;
typedef struct fd_fit_options fd_fit_options;

typedef struct {
    const char *labels;        /* the column that holds rows in named states */
    const char *by;            /* the column that chooses each row's transition matrix */
    size_t memory;             /* bytes to keep resident; 0 is a safe share of what is available */
    const fd_model *model;     /* that will be refitted: its covariates and words are read */
    const fd_fit_options *fit; /* for a new model: the settings that name covariates and lags */
    bool reports_unused; /* name, in a notice, the labels that hold numbers and play no part */
} fd_data_options;

typedef struct fd_data fd_data;

/* Reads to the end. Close the reader only after the data is freed. options may be NULL. */
fd_data *fd_data_load(fd_reader *reader, const fd_data_options *options);
void fd_data_free(fd_data *data);

/* Models. */

fd_model *fd_model_read(const char *path);
int fd_model_write(const fd_model *model, int descriptor, const char *name);
size_t fd_model_states(const fd_model *model);
const fd_columns *fd_model_columns(const fd_model *model);
/* Options that read its columns, with the sequences and missing values of its fit. */
fd_read_options fd_model_reading(const fd_model *model);
double fd_model_loglik(const fd_model *model); /* NaN unless it was fitted */
void fd_model_free(fd_model *model);

/* Parameters. States count from 0. */

const char *fd_model_state_name(const fd_model *model, size_t state); /* NULL past the last */
/* start is states long, and transitions states x states, from row to column. Either may be NULL. */
int fd_model_chain(const fd_model *model, double *start, double *transitions);
int fd_model_mean(const fd_model *model, size_t state, double *mean);
int fd_model_covariance(const fd_model *model, size_t state, double *covariance);
/* The columns that the model is conditioned on; NULL past the last. */
const char *fd_model_covariate(const fd_model *model, size_t index);
/* The number that stands for a word in that covariate; NaN if the model has not seen it. */
double fd_model_level(const fd_model *model, size_t index, const char *word);

/* Fitting. */

typedef enum { FD_BIC, FD_AIC, FD_ICL, FD_HELDOUT } fd_criterion;
enum { FD_FIX_START = 1, FD_FIX_TRANS = 2, FD_FIX_MEAN = 4, FD_FIX_COV = 8 };

struct fd_fit_options {
    /* Spelt as hmm-bw(1) spells them; NULL or 0 is the default. */
    const char *emission, *metric, *covariance, *margins;
    double df;
    size_t states, most_states; /* a range where most_states is larger */
    fd_criterion select;
    size_t restarts;
    bool left_right, skip_last;
    unsigned fixed;
    /* fd_fit_defaults sets these. */
    size_t max_iterations;
    double tolerance;
    uint64_t seed;
    /* Called after each update of the fit that is returned, with the loglik from before it. */
    int (*trace)(void *context, size_t iteration, double loglik);
    /* Called now and then with a model from which fd_refit can carry on. */
    int (*checkpoint)(void *context, const fd_model *model);
    void *context;
    bool no_prior; /* maximum likelihood */
    /* NULL, or any other options of hmm-bw(1), such as "lags=1,7", and then NULL. */
    const char *const *settings;
};

fd_fit_options fd_fit_defaults(void);
fd_model *fd_fit(fd_data *data, const fd_fit_options *options);
/* The starting values of the best start, before any iteration. */
fd_model *fd_init(fd_data *data, const fd_fit_options *options);
/* Baum-Welch from the given model, in place. */
int fd_refit(fd_model *model, fd_data *data, const fd_fit_options *options);

/* One sequence in memory: values is rows x the model's columns. */

int fd_viterbi(const fd_model *model, const double *values, size_t rows, size_t *states);
int fd_posterior(const fd_model *model, const double *values, size_t rows, double *posterior,
                 double *loglik);

/* Filtering, a row at a time. The model must outlive the filter. */

typedef struct fd_state_filter fd_state_filter;

fd_state_filter *fd_state_filter_new(const fd_model *model);
/* All but `values` may be NULL. After a failure the next row begins a sequence. */
int fd_state_filter_step(fd_state_filter *filter, const double *values, const double *covariates,
                         double *probabilities, double *logp);
void fd_state_filter_restart(fd_state_filter *filter); /* the next row begins a sequence */
void fd_state_filter_free(fd_state_filter *filter);

/* The rows after a filter's last, or a new sequence's first. The filter stays as it is. */

typedef struct {
    size_t levels;
    const double *chances; /* at which quantiles are wanted */
    /* Any may be NULL. */
    double *probabilities; /* rows x states */
    double *means;         /* rows x columns */
    double *quantiles;     /* rows x levels x columns */
} fd_forecasts;

int fd_forecast(const fd_state_filter *filter, size_t rows, const double *covariates,
                const fd_forecasts *out);
int fd_simulate(const fd_state_filter *filter, size_t rows, const double *covariates, uint64_t seed,
                size_t *states, double *values);

#ifdef __cplusplus
}
#endif

#endif
