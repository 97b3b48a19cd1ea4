/* Forward-backward on rows that the caller holds in memory. */
#include "hmm/chain/chain.h"
#include "hmm/fit/pass.h"

typedef struct {
    double *posterior;
    size_t states;
    fd_reported reported;
} destination;

static int copy_rows(void *context, size_t first, size_t rows, const double *posterior)
{
    const destination *to = context;
    size_t count = to->reported.count;
    for (size_t row = 0; to->posterior && row < rows; row++)
        fd_add_up(to->reported.of, to->states, posterior + row * to->states, count,
                  to->posterior + (first + row) * count);
    return 0;
}

int fd_posterior(const fd_model *model, const double *values, size_t rows, double *posterior,
                 double *loglik)
{
    if (fd_check_plain_rows(model) < 0)
        return -1;
    fd_block block = {.rows = rows,
                      .values = values,
                      .file = "values",
                      .counts_rows = true,
                      .first_line = 1,
                      .mapped = true};
    fd_data *data = fd_data_new(&model->columns, 0);
    fd_pass *pass = NULL;
    destination to = {.posterior = posterior, .states = model->states};
    if (data && fd_reported_states(&data->arena, model, &to.reported) == 0 &&
        (rows == 0 || fd_data_append(data, &(fd_observations){.block = block}, NULL) == 0) &&
        fd_data_seal(data) == 0)
        pass = fd_pass_new(data, model);
    int status =
        pass ? fd_pass_posteriors(pass, copy_rows, &to, loglik ? loglik : &(double){0}) : -1;
    fd_pass_free(pass);
    fd_data_free(data);
    return status;
}
