/*
 * Families of counts and words. Each has the means of its sufficient statistics for parameters, so
 * an update is a weighted average. Such a column is independent of the others, given the state.
 */
#ifndef FD_HMM_EMISSION_COPULA_DISCRETE_H
#define FD_HMM_EMISSION_COPULA_DISCRETE_H

#include "fd/num/base.h"
#include "fd/num/random.h"

/* `count` is of the parameters p: one for each level of a column of words, or else one. */
typedef struct fd_discrete_family {
    bool of_words;
    const char *support, *range; /* for messages: what a value, and the parameters, must be */
    /* The part of the log chance that has no parameter in it; NaN outside the support. */
    double (*log_base)(double x);
    /* The rest of it, for rows whose values are `stride` apart, added to sums unless x is NaN. */
    void (*add_logs)(const double *p, size_t count, const double *x, size_t stride, size_t rows,
                     double *sums);
    void (*add_statistics)(double x, double weight, double *sums);
    bool (*valid)(const double *p, size_t count);
    double (*mean)(const double *p, size_t count);
    /* log P(X <= x), for any x. */
    double (*log_cdf)(const double *p, size_t count, double x);
    double (*draw)(const double *p, size_t count, fd_random *random);
} fd_discrete_family;

extern const fd_discrete_family fd_poisson, fd_categorical;

#endif
