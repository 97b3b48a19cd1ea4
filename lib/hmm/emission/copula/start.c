/* Starting values: k-means groups, margins from their moments, and no correlation. */
#include "hmm/emission/copula/copula.h"

#include "fd/num/robust.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { USUAL_GAPS = 1000 };

typedef struct {
    fd_family *families;
    double *centres, *units, *floors;
    double *features; /* each sample row's (u - centre) / unit */
} standardised;

static bool is_logged(fd_family family)
{
    return family != FD_GAUSSIAN && !fd_families[family].discrete;
}

/* The geometric mean of the gaps between neighbours, which an outlier hardly moves. */
static double usual_gap(const double *u, size_t rows, size_t n)
{
    double last = NAN, sum = 0, count = 0;
    for (size_t row = 0; row < rows && count < USUAL_GAPS; row++) {
        double gap = fabs(u[row * n] - last);
        if (gap > 0 && gap <= DBL_MAX) {
            sum += log(gap);
            count++;
        }
        last = isnan(u[row * n]) ? last : u[row * n];
    }
    return count > 0 ? exp(sum / count) : fabs(last) > 0 ? fabs(last) : 1;
}

/* Values outside the support are left out here, and refused where their row is known. */
static int standardise_column(standardised *found, const fd_subsample *sample, size_t n, size_t j)
{
    double *u = found->features + j, centre = 0, unit = 0, count = 0;
    bool present = false;
    fd_random random = fd_random_new(1, j);
    for (size_t i = 0; i < sample->rows * n; i += n) {
        double x = sample->values[i + j];
        present |= !isnan(x);
        u[i] = is_logged(found->families[j]) ? log(x) : x;
        /* Spread over its step, a column of few levels can still be split among many states. */
        if (fd_families[found->families[j]].discrete)
            u[i] += fd_random_uniform(&random) - 0.5;
        u[i] = isfinite(u[i]) ? u[i] : NAN;
        if (!isnan(u[i]))
            centre += (u[i] - centre) / ++count;
    }
    for (size_t i = 0; i < sample->rows * n; i += n)
        unit += isnan(u[i]) ? 0 : fabs(u[i] - centre) / count;
    found->floors[j] = fmax(fd_copula_floor(found->families[j], usual_gap(u, sample->rows, n)),
                            fd_robust_column(u, sample->rows, n).step / sqrt(2 * M_PI));
    found->centres[j] = centre;
    found->units[j] = fmax(unit, found->floors[j]);
    for (size_t i = 0; i < sample->rows * n; i += n)
        u[i] = (u[i] - centre) / found->units[j];
    return present ? 0 : -1;
}

const void *fd_copula_preprocess(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                                 const fd_fit_options *options)
{
    size_t n = blank->columns.values;
    standardised *found = fd_take(arena, 1, sizeof *found);
    if (!found)
        return NULL;
    *found = (standardised){.families = fd_take(arena, n, sizeof(fd_family)),
                            .centres = fd_doubles(arena, n),
                            .units = fd_doubles(arena, n),
                            .floors = fd_doubles(arena, n),
                            .features = fd_doubles(arena, sample->rows * n)};
    if (arena->failed || fd_assign_margins(options->margins, &blank->columns, found->families) < 0)
        return NULL;
    for (size_t j = 0; j < n; j++)
        if (standardise_column(found, sample, n, j) < 0) {
            fd_set_error(false, "column %s has no values to fit a margin to; leave it out",
                         blank->columns.value_names[j]);
            return NULL;
        }
    return found;
}

/* A little of the whole column's spread keeps a group of equal values from starting collapsed. */
static int match_groups(fd_model *model, const standardised *found, size_t rows,
                        const int32_t *groups, fd_arena *scratch)
{
    const fd_copula_model *self = model->parameters;
    size_t n = model->columns.values, states = model->states;
    double *means = fd_doubles(scratch, states * n), *variances = fd_doubles(scratch, states * n);
    double *squares = fd_doubles(scratch, rows * n);
    if (scratch->failed || fd_group_means(found->features, rows, n, groups, states, means) < 0)
        return -1;
    for (size_t row = 0; row < rows; row++)
        for (size_t j = 0; j < n && groups[row] >= 0; j++) {
            double gap = found->features[row * n + j] - means[(size_t)groups[row] * n + j];
            squares[row * n + j] = gap * gap;
        }
    if (fd_group_means(squares, rows, n, groups, states, variances) < 0)
        return -1;
    for (size_t k = 0; k < states; k++) {
        for (size_t i = 0; i < self->joined; i++) {
            size_t j = self->margins[i].column;
            double unit = found->units[j], deviation = unit * sqrt(variances[k * n + j] + 0.01);
            fd_match_moments(found->families[j], found->centres[j] + unit * means[k * n + j],
                             fmax(deviation, found->floors[j]),
                             fd_margin_parameters(self, k, &self->margins[i]));
        }
        if (fd_copula_prepare(model, k) < 0)
            return -1;
    }
    return 0;
}

/* The states may differ in a few columns only, so later starts weigh the columns at random. */
int fd_copula_start(fd_model *model, const void *form, fd_start *start)
{
    const standardised *found = form;
    fd_copula_model *self = fd_copula_new(model, found->families);
    if (!self)
        return -1;
    size_t n = model->columns.values, rows = start->sample->rows;
    for (size_t i = 0; i < self->joined; i++)
        self->floors[i] = found->floors[self->margins[i].column];
    fd_arena scratch = {0};
    double *weights = fd_doubles(&scratch, fd_padded(n));
    int32_t *groups = fd_take(&scratch, rows, sizeof *groups);
    for (size_t j = 0; weights && j < n; j++)
        weights[j] = start->index < 2 ? 1 : fd_random_gamma(&start->random, 0.5);
    int status = scratch.failed ? -1 : fd_start_groups(start, found->features, n, weights, groups);
    if (status == 0)
        status = fd_discrete_start(model, start->sample, groups);
    if (status == 0)
        status = match_groups(model, found, rows, groups, &scratch);
    fd_arena_free(&scratch);
    return status;
}
