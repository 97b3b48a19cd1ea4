#include "hmm/forecast/tail.h"

#include "fd/num/special.h"

#include <math.h>
#include <string.h>

#define NORMAL_DF 1e19 /* no double tells this t from the normal */
#define FAR 15.0       /* beyond this, the series below is exact to rounding for any df */

/* The tail beyond t, over (1 + t^2 / df) times the density there. */
static double mills_ratio(const fd_tail_table *table, double t)
{
    double df = table->df;
    if (t < FAR)
        return fd_student_cdf(-t, df > 1e12 ? INFINITY : df) / table->constant *
               exp((df - 1) / 2 * log1p(t * t / df));
    double sum = 1;
    for (int n = 20; n > 0; n--)
        sum = 1 - (2 * n - 1) / (t * t) * (df / (df + 2 * n)) * sum;
    return sum / t;
}

/* Interpolates g at Chebyshev's nodes, and expands his polynomials in powers. */
void fd_tabulate_tail(double df, fd_tail_table *table)
{
    enum { N = FD_TAIL_TERMS };
    df = fmin(df, NORMAL_DF);
    double log_constant =
        df > 1e4 ? -FD_LOG_ROOT_TWO_PI - 0.25 / df
                 : fd_log_gamma((df + 1) / 2) - fd_log_gamma(df / 2) - log(df * M_PI) / 2;
    /* This knee puts the density's poles, at i sqrt(df), as far from the interval as can be. */
    *table = (fd_tail_table){.df = df, .constant = exp(log_constant), .knee = fmin(sqrt(df), 4)};
    double amounts[N] = {0};
    for (int i = 0; i < N; i++) {
        double node = cos(M_PI * (i + 0.5) / N), u = (node + 1) / 2;
        double value = mills_ratio(table, table->knee / u - table->knee) / u * 2 / N;
        double before = node, now = 1;
        for (int n = 0; n < N; n++) {
            double next = 2 * node * now - before;
            amounts[n] += value * now;
            before = now;
            now = next;
        }
    }
    amounts[0] /= 2;
    double before[N + 1] = {0, 1}, now[N + 1] = {1}, next[N + 1];
    for (int n = 0; n < N; n++) {
        for (int i = 0; i < N; i++)
            table->terms[i] += amounts[n] * now[i];
        for (int i = 0; i <= N; i++)
            next[i] = (i ? 2 * now[i - 1] : 0) - before[i];
        memcpy(before, now, sizeof now);
        memcpy(now, next, sizeof now);
    }
}

double fd_student_quantile(double chance, double df)
{
    double tail = fmin(chance, 1 - chance), low = 0, high = 1;
    if (tail == 0.5)
        return 0;
    while (high < 1e150 && fd_student_cdf(-high, df) > tail) {
        low = high;
        high *= 2;
    }
    while (high - low > 1e-15 * (1 + high)) {
        double middle = (low + high) / 2;
        *(fd_student_cdf(-middle, df) > tail ? &low : &high) = middle;
    }
    return chance < 0.5 ? -high : high;
}
