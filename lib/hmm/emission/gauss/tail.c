/*
 * How unusual a row is. With m of its p values observed, a new row's squared distance is taken to
 * be
 *
 *     m scale exp(gap_effect) F(n1, n2),    1 / n1 = 1 / m + dependence sqrt(p / m).
 *
 * The model's own law is the case of scale 1, power and dependence 0, and n2 = df.
 */
#include "fd/num/linalg.h"
#include "fd/num/robust.h"
#include "fd/num/special.h"
#include "hmm/emission/gauss/gauss.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_N2 1e6
#define LIKE_COUNTS 0.2 /* the law is fitted to rows this near the usual number of values */
#define HEAVY_GAIN 2.0  /* in log-likelihood, that a finite n2 must bring: a 5% test */
#define LEAST_GAIN 3.0  /* the same over the model's own law, which is otherwise kept */

enum { LEAST_DISTANCES = 8 };

/* The chance that F(n1, n2) exceeds the ratio. */
static double upper_tail(double n1, double n2, double ratio)
{
    double lower, upper;
    if (n2 < MOST_N2)
        return exp(fd_beta_log_cdf(n2 / 2, n1 / 2, n2 / (n2 + n1 * ratio)));
    fd_gamma_log_tails(n1 / 2, n1 * ratio / 2, &lower, &upper);
    return exp(upper);
}

/*
 * The log of what a row's gaps do to its mean square. Scattered gaps leave the share m / p of the
 * observed points with their neighbour, and one long gap leaves nearly all.
 */
static double gap_effect(const double *row, size_t width, double power, double long_gap_power)
{
    double observed = (double)(width - fd_count_missing(row, width)), joined = 1;
    for (size_t j = 1; j < width; j++)
        joined += !isnan(row[j - 1]) && !isnan(row[j]);
    double share = observed / (double)width;
    return power * log(share) + long_gap_power * log(fmin(share * observed / joined, 1));
}

/* Flat directions add nothing to the distance, and given them a t has as many more degrees. */
double fd_gauss_tail(const fd_model *model, size_t state, double distance, const double *row)
{
    (void)state;
    const fd_gauss_model *self = model->parameters;
    const double *law = self->tail;
    size_t width = model->columns.values;
    double m = (double)(width - fd_count_missing(row, width)), square = distance * distance;
    if (m == 0 || square == 0)
        return 1;
    if (!law) {
        double flat = fmin((double)self->form.flat, m - 1), widening = 1 + flat / self->df;
        return upper_tail(m - flat, self->df + flat, widening * square / (m - flat));
    }
    double share = m / (double)width;
    double scale =
        law[FD_TAIL_SCALE] * exp(gap_effect(row, width, law[FD_TAIL_POWER], self->long_gap_power));
    return upper_tail(1 / (1 / m + law[FD_TAIL_DEPENDENCE] / sqrt(share)), law[FD_TAIL_DF],
                      square / (m * scale));
}

/* Logs of mean squares, about their median. Only the upper half is looked at; the rest is counted.
 */
typedef struct {
    const double *upper;
    size_t count, below;
    double observed;
} upper_half;

/* The search is over the log of the scale, and the roots of what each part adds to the variance. */
enum { LOG_SCALE, ROOT_DEPENDENCE, ROOT_INVERSE_N2, UNKNOWNS };

static double log_likelihood(const upper_half *h, const double *at)
{
    double n1 = 1 / (1 / h->observed + at[ROOT_DEPENDENCE] * at[ROOT_DEPENDENCE]);
    double n2 = 1 / fmax(at[ROOT_INVERSE_N2] * at[ROOT_INVERSE_N2], 1 / MOST_N2);
    double sum = (double)h->count *
                 (fd_log_gamma((n1 + n2) / 2) - fd_log_gamma(n1 / 2) - fd_log_gamma(n2 / 2));
    for (size_t i = 0; i < h->count; i++) {
        double log_odds = h->upper[i] - at[LOG_SCALE] + log(n1 / n2);
        sum += n1 / 2 * log_odds - (n1 + n2) / 2 * log1p(exp(log_odds));
    }
    return sum + (double)h->below * log1p(-upper_tail(n1, n2, exp(-at[LOG_SCALE])));
}

/* A compass search over the first `free` unknowns. Returns the log-likelihood. */
static double climb(const upper_half *h, size_t free, double spread, double *at)
{
    enum { HALVINGS = 8, MOST_MOVES = 50 };
    double best = log_likelihood(h, at);
    for (int halving = 1; halving <= HALVINGS; halving++)
        for (size_t moves = 0, failures = 0, way = 0; failures < 2 * free && moves < MOST_MOVES;) {
            double tried[UNKNOWNS];
            memcpy(tried, at, sizeof tried);
            tried[way / 2] += ldexp(way % 2 ? -spread : spread, -halving);
            double value = log_likelihood(h, tried);
            if (value > best) {
                memcpy(at, tried, sizeof tried);
                best = value;
                failures = 0;
                moves++;
            } else {
                failures++;
                way = (way + 1) % (2 * free);
            }
        }
    return best;
}

/* Given sorted logs of rows with about so many values. */
static int fit_law(fd_model *model, double *logs, size_t count, double observed)
{
    fd_gauss_model *self = model->parameters;
    double median = logs[count / 2], share = observed / (double)model->columns.values;
    for (size_t i = 0; i < count; i++)
        logs[i] -= median;
    upper_half h = {logs + count / 2, count - count / 2, count / 2, observed};
    double spread = fmax(logs[count * 5 / 6], sqrt(2 / observed));
    double light[UNKNOWNS] = {0, spread / 2, 0}, heavy[UNKNOWNS] = {0, spread / 2, spread / 2};
    double best = climb(&h, UNKNOWNS, spread, heavy),
           gain = best - climb(&h, UNKNOWNS - 1, spread, light);
    double own[UNKNOWNS] = {-median, 0, sqrt(1 / self->df)};
    if (self->form.flat == 0 && best - log_likelihood(&h, own) < LEAST_GAIN)
        return 0;
    const double *at = gain < HEAVY_GAIN ? light : heavy;
    double scale = exp(median + at[LOG_SCALE]);
    if (!(isfinite(gain) && isnormal(scale)))
        return 0;
    if (!(self->tail = fd_doubles(&model->arena, FD_TAIL_NUMBERS)))
        return -1;
    self->tail[FD_TAIL_SCALE] = scale;
    self->tail[FD_TAIL_DEPENDENCE] = at[ROOT_DEPENDENCE] * at[ROOT_DEPENDENCE] * sqrt(share);
    self->tail[FD_TAIL_DF] = 1 / fmax(at[ROOT_INVERSE_N2] * at[ROOT_INVERSE_N2], 1 / MOST_N2);
    return 0;
}

int fd_gauss_fit_tail(fd_model *model, const fd_subsample *sample, double *logs,
                      const double *observed, double power, double long_gap_power)
{
    size_t rows = sample->rows, width = model->columns.values;
    fd_arena scratch = {0};
    double *counts = fd_doubles(&scratch, rows);
    if (!counts)
        return -1;
    for (size_t row = 0; row < rows; row++)
        counts[row] = isfinite(logs[row]) ? observed[row] : NAN;
    double usual = ceil(fd_robust_of(counts, rows).median);
    fd_arena_free(&scratch);
    size_t count = 0;
    for (size_t row = 0; row < rows; row++)
        if (isfinite(logs[row]) && fabs(observed[row] - usual) <= LIKE_COUNTS * usual)
            logs[count++] =
                logs[row] - gap_effect(sample->values + row * width, width, power, long_gap_power);
    qsort(logs, count, sizeof *logs, fd_compare_doubles);
    if (count >= LEAST_DISTANCES && fit_law(model, logs, count, usual) < 0)
        return -1;
    fd_gauss_model *self = model->parameters;
    if (self->tail) {
        self->tail[FD_TAIL_POWER] = power;
        self->long_gap_power = long_gap_power;
    }
    return 0;
}

/*
 * With P the state's precision, sets each column's (P e)_j / sqrt(P_jj). In a frame P is that of
 * the frame less its part in the scores, over the noise, plus the state's own in the scores.
 */
static void standardise_in_frame(const fd_gauss_model *self, size_t state, double *e, double *work)
{
    const fd_frame *frame = &self->form.frame;
    size_t dims = frame->kept, narrow = fd_padded(dims), stride = fd_padded(frame->count);
    double *along = fd_carve(&work, stride), *scores = fd_carve(&work, narrow);
    double *tilts = fd_carve(&work, FD_GATHERED * narrow);
    for (size_t j = 0; j < frame->width; j++)
        e[j] /= frame->units[j];
    fd_kernels()->multiply(&(fd_product){1, frame->width, frame->count, e, 0, 1, frame->loadings,
                                         stride, along, 0, false});
    fd_kernels()->multiply(&(fd_product){1, frame->count, dims, along, 0, 1, frame->to_scores,
                                         narrow, scores, 0, false});
    for (size_t a = 0; a < frame->count; a++)
        along[a] *= frame->signal[a] * frame->signal[a];
    for (size_t j = 0; j < frame->width; j++) {
        const double *loading = frame->score_loadings + j * narrow,
                     *tilt = tilts + j % FD_GATHERED * narrow;
        if (self->weighted_loadings)
            tilt = self->weighted_loadings + (state * frame->width + j) * narrow;
        else if (j % FD_GATHERED == 0)
            fd_kernels()->multiply(&(fd_product){
                FD_MIN(frame->width - j, (size_t)FD_GATHERED), dims, dims, loading, narrow, 1,
                self->precisions + state * dims * narrow, narrow, tilts, narrow, false});
        double outside = e[j] - fd_dot(frame->loadings + j * stride, along, frame->count) -
                         fd_dot(loading, scores, dims);
        e[j] = (outside / self->noise + fd_dot(tilt, scores, dims)) /
               sqrt(frame->outside_precisions[j] / self->noise + fd_dot(tilt, loading, dims));
    }
}

static void standardise(const fd_gauss_model *self, size_t state, double *e, double *work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims);
    if (self->form.frame.count) {
        standardise_in_frame(self, state, e, work);
    } else if (fd_gauss_is_diagonal(&self->form)) {
        for (size_t j = 0; j < dims; j++)
            e[j] *= sqrt(self->precisions[state * stride + j]);
    } else {
        const double *precision = self->precisions + state * dims * stride;
        memcpy(work, e, dims * sizeof *e);
        for (size_t j = 0; j < dims; j++)
            e[j] = fd_dot(precision + j * stride, work, dims) / sqrt(precision[j * stride + j]);
    }
}

/* Each point less what the others predict, with gaps at their expected values. */
int fd_gauss_residuals(const fd_model *model, size_t state, const double *row, const double *given,
                       double *residuals, double *work)
{
    (void)given;
    const fd_gauss_model *self = model->parameters;
    size_t width = model->columns.values, missing = fd_count_missing(row, width);
    const double *mean = self->means + state * width;
    fd_marginal *columns =
        (fd_marginal *)(void *)fd_carve(&work, width * sizeof *columns / sizeof *work);
    if (missing && fd_gauss_predict(model, state, row, columns, work) < 0)
        return -1;
    for (size_t j = 0; j < width; j++)
        residuals[j] = (isnan(row[j]) ? columns[j].location : row[j]) - mean[j];
    standardise(self, state, residuals, work);
    double scale = self->tail ? sqrt(self->tail[FD_TAIL_SCALE]) : 1;
    for (size_t j = 0; j < width; j++)
        residuals[j] = isnan(row[j]) ? NAN : residuals[j] / scale;
    return 0;
}
