/* Maximum likelihood among matrices with a unit diagonal, which has no closed form. */
#include "fd/num/linalg.h"
#include "hmm/emission/copula/copula.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 40, MOST_HALVINGS = 12 };

void fd_unpack_correlations(const double *triangle, size_t n, double *matrix)
{
    for (size_t i = 0; i < n; i++) {
        matrix[i * n + i] = 1;
        for (size_t j = i + 1; j < n; j++)
            matrix[i * n + j] = matrix[j * n + i] = *triangle++;
    }
}

bool fd_whiten(double *a, size_t n, double *log_root)
{
    if (!fd_cholesky(a, n, n))
        return false;
    *log_root = 0;
    for (size_t i = 0; i < n; i++)
        *log_root += log(a[i * n + i]);
    fd_invert_lower(a, n, n);
    return true;
}

void fd_precision_of(const double *whitener, size_t n, double *precision)
{
    memset(precision, 0, n * n * sizeof *precision);
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i <= k; i++)
            for (size_t j = 0; j <= k; j++)
                precision[i * n + j] += whitener[k * n + i] * whitener[k * n + j];
}

bool fd_factor_squares(const double *r, size_t n, double *lower)
{
    for (size_t i = 0; i < n * n; i++)
        lower[i] = r[i] * r[i];
    return fd_cholesky(lower, n, n);
}

typedef struct {
    const double *s;
    size_t n;
    double *r, *precision, value;           /* the best so far */
    double *trial, *trial_precision, *work; /* n x n */
} climb;

/* Keeps the trial if it is the best so far. */
static bool try_trial(climb *c)
{
    size_t n = c->n, bytes = n * n * sizeof(double);
    double cost;
    if (!fd_whiten(memcpy(c->work, c->trial, bytes), n, &cost))
        return false;
    fd_precision_of(c->work, n, c->trial_precision);
    for (size_t i = 0; i < n * n; i++)
        cost += c->trial_precision[i] * c->s[i] / 2;
    if (!(-cost > c->value))
        return false;
    c->value = -cost;
    memcpy(c->r, c->trial, bytes);
    memcpy(c->precision, c->trial_precision, bytes);
    return true;
}

/*
 * Fisher scoring moves to S - R D R, with the diagonal D that gives it a unit diagonal. Returns the
 * gain that the step promises, tr((P step)^2) / 4.
 */
static double find_step(climb *c, double *step, double *diagonal)
{
    size_t n = c->n;
    double *product = c->work, gain = 0;
    if (!fd_factor_squares(c->r, n, c->work))
        return 0;
    for (size_t i = 0; i < n; i++)
        diagonal[i] = c->s[i * n + i] - 1;
    fd_solve_lower(c->work, n, n, diagonal);
    fd_solve_upper(c->work, n, n, diagonal);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            double move = c->s[i * n + j] - c->r[i * n + j];
            for (size_t k = 0; k < n; k++)
                move -= c->r[i * n + k] * diagonal[k] * c->r[j * n + k];
            step[i * n + j] = step[j * n + i] = i == j ? 0 : move;
        }
    memset(product, 0, n * n * sizeof *product);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                product[i * n + j] += c->precision[i * n + k] * step[k * n + j];
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            gain += product[i * n + j] * product[j * n + i] / 4;
    return gain;
}

static bool take_step(climb *c, const double *step)
{
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        double length = ldexp(1, -halvings);
        for (size_t i = 0; i < c->n * c->n; i++)
            c->trial[i] = c->r[i] + length * step[i];
        if (try_trial(c))
            return true;
    }
    return false;
}

double fd_fit_correlations(const double *s, size_t n, bool fixed, double *r, double *precision,
                           double *work)
{
    climb c = {s, n, r, precision, -INFINITY, work, work + n * n, work + 2 * n * n};
    double *step = work + 3 * n * n;
    memcpy(c.trial, r, n * n * sizeof *r);
    if (!try_trial(&c) || fixed)
        return c.value;
    /* The plain correlations are the answer where the variances are 1, and mostly near it. */
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            c.trial[i * n + j] =
                i == j ? 1 : s[i * n + j] / (sqrt(s[i * n + i]) * sqrt(s[j * n + j]));
    try_trial(&c);
    for (int round = 0; round < MOST_ROUNDS; round++)
        if (!(find_step(&c, step, step + n * n) > FD_NEGLIGIBLE_GAIN) || !take_step(&c, step))
            break;
    return c.value;
}
