/*
 * How far apart the states lie. Real classes are not quite Gaussian or t, so the likelihood can
 * gain more by cutting a large one in two, or by lending a small one's state to noisy rows, than by
 * following the classes. Such states overlap, where true ones have a gap between them.
 *
 * Give all states their pooled covariance W, and take the rows as independent and their states as
 * known. Joining two states, with shares p and q of the rows and means d apart, adds
 * pq / (p + q) d d' to W and saves naming one of the two. Each row then loses, in log-likelihood,
 *
 *     log(1 + pq / (p + q) d' W^-1 d) / 2 + p log(p / (p + q)) + q log(q / (p + q)).
 *
 * That is negative for every cut through one Gaussian, so its sign tells a gap from an overlap.
 */
#include "hmm/fit/separation.h"

#include "fd/num/kernels.h"
#include "fd/num/linalg.h"
#include "hmm/emission/start.h"

#include <math.h>
#include <string.h>

/* What the likelihood can gain from noise grows with the coordinates, and so must the credit. */
#define WEIGHT_A_COORDINATE 0.1
#define MOST_WEIGHT 2.0
#define MOST_A_ROW 50.0 /* of credit, or a few wild rows could buy a state with their distance */
#define RIDGE 1e-6      /* on the variances of whitened scores, which may not vary within groups */
#define EMPTY_SHARE 1e-12 /* so that an empty group can be joined like any other */

typedef struct {
    fd_arena arena;
    size_t count, dims;
    double *shares, *means, *whitened; /* of each group */
    double *pooled, *root;             /* lower halves */
} groups;

typedef struct {
    size_t kept, gone;
    double loss;
} joining;

static int open_groups(groups *g, size_t count, size_t dims)
{
    *g = (groups){.count = count, .dims = dims};
    g->shares = fd_doubles(&g->arena, count);
    g->means = fd_doubles(&g->arena, count * dims);
    g->whitened = fd_doubles(&g->arena, count * dims);
    g->pooled = fd_doubles(&g->arena, dims * dims);
    g->root = fd_doubles(&g->arena, dims * dims);
    if (g->arena.failed)
        return -1;
    for (size_t k = 0; k < count; k++)
        g->shares[k] = EMPTY_SHARE;
    return 0;
}

static void pool_difference(groups *g, double weight, const double *x, const double *y)
{
    for (size_t i = 0; i < g->dims; i++) {
        double gap = weight * (x[i] - y[i]), *row = g->pooled + i * g->dims;
        for (size_t j = 0; j <= i; j++)
            row[j] += gap * (x[j] - y[j]);
    }
}

static double loss_of_joining(const groups *g, size_t a, size_t b)
{
    double p = g->shares[a], q = g->shares[b], square = 0;
    for (size_t i = 0; i < g->dims; i++) {
        double gap = g->whitened[a * g->dims + i] - g->whitened[b * g->dims + i];
        square += gap * gap;
    }
    return log1p(p * q / (p + q) * square) / 2 + p * log(p / (p + q)) + q * log(q / (p + q));
}

/* Where rounding has made the pooled covariance singular, any pair is said to lose nothing. */
static joining nearest_pair(groups *g)
{
    size_t dims = g->dims;
    joining nearest = {0, 1, 0};
    if (!fd_cholesky(memcpy(g->root, g->pooled, dims * dims * sizeof *g->root), dims, dims))
        return nearest;
    memcpy(g->whitened, g->means, g->count * dims * sizeof *g->means);
    for (size_t b = 0; b < g->count; b++) {
        fd_solve_lower(g->root, dims, dims, g->whitened + b * dims);
        for (size_t a = 0; a < b; a++) {
            joining pair = {a, b, loss_of_joining(g, a, b)};
            nearest = b == 1 || pair.loss < nearest.loss ? pair : nearest;
        }
    }
    return nearest;
}

static joining smallest_pair(const groups *g)
{
    joining pair = {0, 1, 0};
    for (size_t b = 0; b < g->count; b++)
        for (size_t a = 0; a < b; a++)
            if (g->shares[a] + g->shares[b] < g->shares[pair.kept] + g->shares[pair.gone])
                pair = (joining){a, b, 0};
    return pair;
}

/* The last group takes the place of the one that goes. */
static void join(groups *g, joining pair)
{
    size_t dims = g->dims, last = --g->count;
    double p = g->shares[pair.kept], q = g->shares[pair.gone];
    double *kept = g->means + pair.kept * dims, *gone = g->means + pair.gone * dims;
    pool_difference(g, p * q / (p + q), kept, gone);
    for (size_t i = 0; i < dims; i++) {
        kept[i] += q / (p + q) * (gone[i] - kept[i]);
        gone[i] = g->means[last * dims + i];
    }
    g->shares[pair.kept] = p + q;
    g->shares[pair.gone] = g->shares[last];
}

static int measure_groups(groups *g, const double *scores, size_t rows, const int32_t *labels)
{
    size_t dims = g->dims, stride = fd_padded(dims), waiting = 0;
    double *residuals = fd_doubles(&g->arena, FD_TILE * stride),
           *products = fd_doubles(&g->arena, dims * stride);
    if (g->arena.failed || fd_group_means(scores, rows, dims, labels, g->count, g->means) < 0)
        return -1;
    for (size_t row = 0; row < rows; row++) {
        if (labels[row] >= 0) {
            size_t k = (size_t)labels[row];
            g->shares[k] += 1 / (double)rows;
            for (size_t i = 0; i < dims; i++)
                residuals[waiting * stride + i] = scores[row * dims + i] - g->means[k * dims + i];
            waiting++;
        }
        if (waiting == FD_TILE || (waiting && row + 1 == rows)) {
            fd_kernels()->multiply(&(fd_product){.rows = dims,
                                                 .inner = waiting,
                                                 .columns = dims,
                                                 .a = residuals,
                                                 .a_row = 1,
                                                 .a_inner = stride,
                                                 .b = residuals,
                                                 .b_row = stride,
                                                 .c = products,
                                                 .c_row = stride,
                                                 .add = true});
            waiting = 0;
        }
    }
    for (size_t i = 0; i < dims; i++)
        for (size_t j = 0; j <= i; j++)
            g->pooled[i * dims + j] =
                products[i * stride + j] / (double)rows + (i == j ? RIDGE : 0);
    return 0;
}

/* The nearest leave a compact rare class to itself; the smallest gather one of several forms. */
int fd_join_groups(const double *scores, size_t rows, size_t dims, fd_join_rule rule, size_t count,
                   size_t wanted, int32_t *labels)
{
    groups g;
    int status = open_groups(&g, count, dims) < 0 ? -1 : measure_groups(&g, scores, rows, labels);
    while (status == 0 && g.count > wanted) {
        joining pair = nearest_pair(&g);
        if (pair.loss > 0 && rule == FD_JOIN_SMALLEST)
            pair = smallest_pair(&g);
        join(&g, pair);
        for (int32_t *label = labels; label < labels + rows; label++)
            *label = *label == (int32_t)pair.gone ? (int32_t)pair.kept
                     : *label == (int32_t)g.count ? (int32_t)pair.gone
                                                  : *label;
    }
    fd_arena_free(&g.arena);
    return status;
}

int fd_separation(const fd_states_apart *states, double *credit)
{
    size_t dims = states->dims;
    double rows = 0, weight = fmin((double)dims * WEIGHT_A_COORDINATE, MOST_WEIGHT);
    groups g;
    int status = open_groups(&g, states->count, dims);
    for (size_t k = 0; k < states->count; k++)
        rows += states->occupancy[k];
    for (size_t k = 0; status == 0 && k < states->count; k++) {
        g.shares[k] += states->occupancy[k] / rows;
        memcpy(g.means + k * dims, states->means + k * fd_padded(dims), dims * sizeof *g.means);
        for (size_t i = 0; i < dims * dims; i++)
            g.pooled[i] += g.shares[k] * states->covariances[k * dims * dims + i];
    }
    *credit = 0;
    while (status == 0 && g.count > 1) {
        joining pair = nearest_pair(&g);
        double smaller = fmin(g.shares[pair.kept], g.shares[pair.gone]);
        *credit += weight * rows * fmin(fmax(pair.loss, 0), MOST_A_ROW * smaller);
        join(&g, pair);
    }
    fd_arena_free(&g.arena);
    return status;
}
