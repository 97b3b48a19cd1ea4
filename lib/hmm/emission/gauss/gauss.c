/* The two emissions differ only in whether they have degrees of freedom. */
#include "hmm/emission/gauss/gauss.h"

#define EMISSION(called, takes)                                                                    \
    {                                                                                              \
        .name = (called), .options = (takes), .is_density = true, .has_distance = true,            \
        .extrapolates = true, .move_origin = fd_gauss_move_origin,                                 \
        .scoring_step = fd_gauss_score_df, .starter = &fd_gauss_starter,                           \
        .conform = fd_gauss_conform, .keys = fd_gauss_keys,                                        \
        .free_parameters = fd_gauss_free_parameters, .sizes = fd_gauss_sizes,                      \
        .derive = fd_gauss_derive, .evaluate = fd_gauss_evaluate,                                  \
        .accumulate = fd_gauss_accumulate, .update = fd_gauss_update,                              \
        .collapsed = fd_gauss_collapsed, .sample = fd_gauss_sample, .predict = fd_gauss_predict,   \
        .log_prior = fd_gauss_log_prior, .tail = fd_gauss_tail, .residuals = fd_gauss_residuals,   \
        .summarize = fd_gauss_summarize                                                            \
    }

const fd_emission fd_gauss = EMISSION("gauss", "substates cov lags given given-smooth transform");
const fd_emission fd_student =
    EMISSION("student", "substates cov df lags given given-smooth transform");
