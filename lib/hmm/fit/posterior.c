/* Forward-backward on rows that the caller holds in memory. */
#include "hmm/fit/pass.h"

#include <string.h>

typedef struct {
    double *posterior;
    size_t states;
} destination;

static int copy_rows(void *context, size_t first, size_t rows, const double *posterior)
{
    const destination *to = context;
    if (to->posterior)
        memcpy(to->posterior + first * to->states, posterior, rows * to->states * sizeof(double));
    return 0;
}

int fd_posterior(const fd_model *model, const double *values, size_t rows, double *posterior,
                 double *loglik)
{
    if (!model->emission)
        return fd_fail("the model has no emission, so it cannot weigh observations");
    if (fd_given_width(&model->design, 1))
        return fd_misuse("the model has covariates or lags, so its rows must come from a reader");
    fd_block block = {.rows = rows,
                      .values = values,
                      .file = "values",
                      .counts_rows = true,
                      .first_line = 1,
                      .mapped = true};
    fd_data *data = fd_data_new(&model->columns, 0);
    fd_pass *pass = NULL;
    if (data &&
        (rows == 0 || fd_data_append(data, &(fd_observations){.block = block}, NULL, NULL) == 0) &&
        fd_data_seal(data) == 0)
        pass = fd_pass_new(data, model);
    int status = pass
                     ? fd_pass_posteriors(pass, copy_rows, &(destination){posterior, model->states},
                                          loglik ? loglik : &(double){0})
                     : -1;
    fd_pass_free(pass);
    fd_data_free(data);
    return status;
}
