/*
 * The directions of the features in which states have slopes of their own. Where states last, the
 * pooled regression has learnt to guess the state from the earlier rows, and a state must be able
 * to take that guess out again; so the directions in which it has most effect come first. The
 * features' principal components follow. All are made uncorrelated, with variance 1.
 */
#include "fd/num/linalg.h"
#include "hmm/emission/regression/regression.h"

#include <math.h>
#include <string.h>

#define NULL_VARIANCE 1e-11 /* a share of the greatest, below which it is rounding */
#define LEAST_NEW 1e-3      /* the share of a direction's variance that must be its own */

enum { DIRECTIONS = 15 /* with the constant, two vectors */ };

typedef struct {
    fd_regression *self;
    const double *gram;
    double weight;
    size_t count, stride, most;
    double *matrix, *variances, *candidate, *product;
} chooser;

static double variance_of_candidate(const chooser *c)
{
    for (size_t i = 0; i < c->count; i++)
        c->product[i] = fd_dot(c->gram + i * c->stride, c->candidate, c->count) / c->weight;
    return fd_dot(c->candidate, c->product, c->count);
}

static void offer_candidate(const chooser *c)
{
    fd_regression *self = c->self;
    double whole = variance_of_candidate(c);
    for (size_t d = 0; d < self->regressors; d++) {
        const double *earlier = self->directions + d * c->count;
        double along = fd_dot(earlier, c->product, c->count);
        for (size_t i = 0; i < c->count; i++)
            c->candidate[i] -= along * earlier[i];
    }
    double own = variance_of_candidate(c);
    if (!(own > LEAST_NEW * whole && whole > 0))
        return;
    for (size_t i = 0; i < c->count; i++)
        self->directions[self->regressors * c->count + i] = c->candidate[i] / sqrt(own);
    self->regressors++;
}

/* Those of reduced-rank regression: the principal components of the whitened fitted values. */
static int offer_fitted(const chooser *c, double *products)
{
    const double *whitened = c->self->whitened;
    size_t rank = c->self->features.scoring.rank, padded = fd_padded(rank);
    fd_kernels()->multiply(&(fd_product){c->count, c->count, rank, c->gram, c->stride, 1, whitened,
                                         padded, products, padded, false});
    fd_kernels()->multiply(&(fd_product){rank, c->count, rank, whitened, 1, padded, products,
                                         padded, c->matrix, padded, false});
    if (fd_eigen(c->matrix, rank, padded, c->variances) < 0)
        return -1;
    for (size_t d = 0; d < FD_MIN(rank, (size_t)FD_FITTED_DIRECTIONS) &&
                       c->variances[d] > NULL_VARIANCE * c->variances[0];
         d++) {
        for (size_t i = 0; i < c->count; i++)
            c->candidate[i] = fd_dot(whitened + i * padded, c->matrix + d * padded, rank);
        offer_candidate(c);
    }
    return 0;
}

static int offer_components(const chooser *c, const double *scales)
{
    size_t wanted = FD_MIN(c->count, c->most + FD_FITTED_DIRECTIONS);
    for (size_t i = 0; i < c->count; i++)
        for (size_t j = 0; j < c->count; j++)
            c->matrix[i * c->stride + j] = c->gram[i * c->stride + j] * scales[i] * scales[j];
    if (fd_leading_eigen(c->matrix, c->count, c->stride, wanted, c->variances) < 0)
        return -1;
    for (size_t d = 0; d < wanted && c->self->regressors < c->most &&
                       c->variances[d] > NULL_VARIANCE * c->variances[0];
         d++) {
        for (size_t i = 0; i < c->count; i++)
            c->candidate[i] = c->matrix[d * c->stride + i] * scales[i];
        offer_candidate(c);
    }
    return 0;
}

int fd_learn_directions(fd_arena *arena, const double *gram, double weight, const double *scales,
                        bool reduces, fd_regression *self)
{
    size_t count = self->features.count, rank = reduces ? self->features.scoring.rank : 0;
    size_t size = fd_padded(FD_MAX(count, rank));
    fd_arena scratch = {0};
    chooser c = {.self = self,
                 .gram = gram,
                 .weight = weight,
                 .count = count,
                 .stride = fd_padded(count),
                 .most = reduces ? FD_MIN(count, (size_t)DIRECTIONS) : count,
                 .matrix = fd_doubles(&scratch, size * size),
                 .variances = fd_doubles(&scratch, size),
                 .candidate = fd_doubles(&scratch, count),
                 .product = fd_doubles(&scratch, count)};
    double *products = fd_doubles(&scratch, count * fd_padded(rank));
    self->directions = fd_doubles(arena, c.most * count);
    bool failed = scratch.failed || arena->failed ||
                  (c.most < count && offer_fitted(&c, products) < 0) ||
                  offer_components(&c, scales) < 0;
    fd_arena_free(&scratch);
    return failed ? -1 : 0;
}
