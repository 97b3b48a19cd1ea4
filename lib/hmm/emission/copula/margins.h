/* The families that a copula model's margins come from. */
#ifndef FD_HMM_EMISSION_COPULA_MARGINS_H
#define FD_HMM_EMISSION_COPULA_MARGINS_H

#include "fd/num/base.h"
#include "hmm/emission/copula/discrete.h"
#include "hmm/emission/copula/kernels.h"

/* The continuous ones, but for the Gaussian, are laws of log x: see fd_law. */
typedef enum {
    FD_GAUSSIAN,
    FD_LOGNORMAL,
    FD_EXP,
    FD_WEIBULL,
    FD_GAMMA,
    FD_POISSON,
    FD_CATEGORICAL,
    FD_FAMILIES
} fd_family;

typedef struct {
    const char *name;
    size_t count;
    const char *parameters[2];
    const fd_discrete_family *discrete; /* NULL for a continuous family */
} fd_family_names;

extern const fd_family_names fd_families[FD_FAMILIES];

/* A gamma law's cost grows as its width falls. */
#define FD_LEAST_GAMMA_WIDTH 1e-4

int fd_find_family(const char *name, size_t size, fd_family *family);
/* Lists the columns of numbers, or of words: "a,b" for "a=exp,b=gaussian"; NULL for none. */
int fd_margin_columns(fd_arena *arena, const char *margins, bool words, const char **list);
/* Each value column's family: Gaussian unless `margins`, which may be NULL, gives another. */
int fd_assign_margins(const char *margins, const fd_columns *columns, fd_family *families);

/* False if the parameters are out of range. */
bool fd_law_of(fd_family family, const double *parameters, fd_law *law);
void fd_law_parameters(fd_family family, double location, double width, double *parameters);
/* The parameters under which u has about this mean and standard deviation. */
void fd_match_moments(fd_family family, double mean, double deviation, double *parameters);

/* The normal score of x, and its inverse. */
double fd_law_score(const fd_law *law, double x);
double fd_law_value(const fd_law *law, double z);
/* The mean of x, where its score is normal with this mean and standard deviation. */
double fd_law_mean(const fd_law *law, double location, double scale);

#endif
