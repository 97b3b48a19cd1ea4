/* Baum-Welch and the search around it: what they share beyond fdhmm.h. */
#ifndef FD_HMM_FIT_FIT_H
#define FD_HMM_FIT_FIT_H

#include "hmm/fit/pass.h"

/* For a new model. NULL, as misuse, if an option is foreign to the emission. */
const fd_emission *fd_chosen_emission(const fd_fit_options *options);
bool fd_uses_prior(const fd_model *model, const fd_fit_options *options);
/* A uniform chain with the data's columns and design, and no emission yet. */
fd_model *fd_model_for(const fd_data *data, size_t states);
/* Are the data's values log emissions, to which only a chain is to be fitted? */
bool fd_is_bare(const fd_data *data, const fd_fit_options *options);
fd_model *fd_fit_bare(fd_data *data, const fd_fit_options *options, bool unfitted);
/* For a given model, which the options must not contradict. */
int fd_check_refit(const fd_model *model, const fd_fit_options *options);
/* Readies a given model for fitting: the options' constraints, and the data's covariates. */
int fd_adapt_model(fd_model *model, const fd_data *data, const fd_fit_options *options);

/*
 * From the totals under the present parameters to the next parameters. Gives 1 after an update;
 * 0 if the last one was a trial that failed and is now shortened, so that new totals are needed.
 */
int fd_step(fd_model *model, const fd_totals *totals, const fd_fit_options *options);
/* Shortens the last update if it was a trial and the loglik fell. */
bool fd_retreat(fd_model *model, const fd_totals *totals);
/* Of the present parameters, up to a constant; 0 unless model->uses_prior. */
double fd_log_prior(const fd_model *model);
size_t fd_free_parameters(const fd_model *model, const fd_totals *totals, unsigned fixed);
/* Tells of states that no row is in. */
void fd_report_empty_states(const fd_model *model, const double *occupancy);

/* What a fit knows beyond its model's record. */
typedef struct {
    double icl;
    bool collapsed;
    const double *occupancy; /* in the model's arena */
    fd_totals totals;        /* so are these, of its present parameters */
    fd_fit_record paused;    /* the record as the last update left it */
} fd_outcome;

/*
 * Iterates at most options->max_iterations times, then measures the result. What is derived in
 * the data, if anything, must be of the model's form.
 * model->fit.iterations counts on from where it stands.
 */
int fd_baum_welch(fd_model *model, fd_data *data, const fd_fit_options *options,
                  fd_outcome *outcome);
/*
 * Up to `most` more iterations on the same data, as if the fit had never paused, or the first if
 * the model has no record. options.max_iterations limits the total.
 */
int fd_carry_on(fd_model *model, fd_data *data, fd_fit_options options, size_t most,
                fd_outcome *outcome);
/* Tells of what a user should know about a finished fit. */
void fd_report_fit(const fd_model *model, const fd_outcome *outcome, const fd_fit_options *options);

#endif
