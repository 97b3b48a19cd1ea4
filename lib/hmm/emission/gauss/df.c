/*
 * The t's degrees of freedom. An EM step covers only about m (m + 2) / (df + m)^2 of the way for
 * rows of m values, so it crawls on narrow rows that are nearly Gaussian. Fisher scoring goes the
 * whole way. With the scale at its best for each df, a row's information on 1 / df is close to
 *
 *     m (m + 2) df^2 / (2 (df + m)^2),
 *
 * and that best scale varies as (df / (df + m))^(2 / m).
 */
#include "fd/num/special.h"
#include "hmm/emission/gauss/gauss.h"

#include <math.h>

#define MOST_DF 200.0
#define FAST_ENOUGH 0.5 /* of the way, in an EM step */

/* The mean of u - 1 - log u, which falls with df. */
static double unevenness(double df)
{
    return log(df / 2) - fd_digamma(df / 2);
}

double fd_gauss_fit_df(double target, double least, double now)
{
    double low = fmin(least, now), high = fmax(MOST_DF, now);
    while (high - low > 1e-14 * high) {
        double middle = (low + high) / 2;
        *(unevenness(middle) > target ? &low : &high) = middle;
    }
    return high == MOST_DF ? high : low;
}

double fd_gauss_score_df(const fd_model *model, double *statistics, double share)
{
    const fd_gauss_model *self = model->parameters;
    size_t each = fd_gauss_statistics(&self->form);
    double sums[FD_TOTALS] = {0}, df = self->df, least = fd_gauss_least_df(&self->form);
    for (size_t k = 0; k < model->states; k++)
        for (size_t i = 0; i < FD_TOTALS; i++)
            sums[i] += statistics[k * each + i];
    double rows = sums[FD_WEIGHT], m = sums[FD_SUM_OBSERVED] / rows;
    double u = sums[FD_SUM_U] / rows, log_u = sums[FD_SUM_LOG_U] / rows;
    double pace = m * (m + 2) / ((df + m) * (df + m)), information = pace * df * df / 2;
    if (!self->form.learns_df || !(pace < FAST_ENOUGH) || df < least || df > MOST_DF)
        return 0;
    double slope = -df * df * ((unevenness(df) - (u - 1 - log_u)) / 2 + (1 - u) / (df + m));
    double next = fmax(1 / fmax(1 / df + share * slope / information, 1 / MOST_DF), least);
    double step = 1 / next - 1 / df, scale = pow(next * (df + m) / (df * (next + m)), 2 / m);
    /* The update will solve for log u - the mean of log u, and take the scale from the squares. */
    double excess = log(u) - log_u - unevenness(next);
    for (size_t k = 0; k < model->states; k++, statistics += each) {
        statistics[FD_SUM_LOG_U] += statistics[FD_WEIGHT] * excess;
        statistics[FD_SUM_OUTSIDE] *= scale;
        for (size_t i = FD_TOTALS + fd_padded(self->form.dims); i < each; i++)
            statistics[i] *= scale;
    }
    return rows * step * (slope - information * step / 2);
}
