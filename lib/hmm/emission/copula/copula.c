/* Margins of any family, joined by a Gaussian copula: the parameters, and the emission's table. */
#include "hmm/emission/copula/copula.h"

#include "fd/num/linalg.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 512, MOST_RETREATS = 8 };

/* What is left of a score's variance, given the others, where columns repeat each other. */
#define LEAST_OWN_VARIANCE 1e-12

static fd_copula_values new_values(fd_model *model, const fd_copula_model *self)
{
    return (fd_copula_values){fd_doubles(&model->arena, model->states * self->marginal_count),
                              fd_doubles(&model->arena, model->states * self->pair_count)};
}

fd_copula_model *fd_copula_new(fd_model *model, const fd_family *families)
{
    size_t n = model->columns.values;
    fd_arena *arena = &model->arena;
    if (n > MOST_COLUMNS) {
        fd_set_error(false,
                     "a copula takes at most %d columns, not %zu; pick some with --margins, "
                     "or use -e student",
                     MOST_COLUMNS, n);
        return NULL;
    }
    fd_copula_model *self = model->parameters = fd_take(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (fd_copula_model){.columns = n,
                              .pair_count = n * (n - 1) / 2,
                              .families = fd_take(arena, n, sizeof *families),
                              .floors = fd_doubles(arena, n),
                              .states = fd_take(arena, model->states, sizeof *self->states)};
    for (size_t j = 0; j < n && !arena->failed; j++) {
        self->families[j] = families[j];
        self->marginal_count += fd_families[families[j]].count;
    }
    for (size_t k = 0; k < model->states && !arena->failed; k++)
        self->states[k] = (fd_copula_state){.laws = fd_take(arena, n, sizeof(fd_law)),
                                            .lower = fd_doubles(arena, n * n),
                                            .whitener = fd_doubles(arena, n * n),
                                            .precision = fd_doubles(arena, n * n)};
    self->values = new_values(model, self);
    return arena->failed ? NULL : self;
}

double fd_copula_floor(fd_family family, double spread)
{
    return fmax(1e-4 * spread, family == FD_GAMMA ? FD_LEAST_GAMMA_WIDTH : DBL_MIN);
}

static int prepare_margins(const fd_model *model, size_t state)
{
    const fd_copula_model *self = model->parameters;
    const double *marginals = self->values.marginals + state * self->marginal_count;
    for (size_t j = 0; j < self->columns; j++) {
        const fd_family_names *names = &fd_families[self->families[j]];
        if (!fd_law_of(self->families[j], marginals, &self->states[state].laws[j]))
            return fd_fail("column %s: the %s margin's parameters are out of range; all but a mean "
                           "must be positive",
                           model->columns.value_names[j], names->name);
        marginals += names->count;
    }
    return 0;
}

static int prepare_correlations(const fd_model *model, size_t state)
{
    const fd_copula_model *self = model->parameters;
    fd_copula_state *own = &self->states[state];
    size_t n = self->columns;
    fd_unpack_correlations(self->values.correlations + state * self->pair_count, n, own->lower);
    bool valid =
        fd_whiten(memcpy(own->whitener, own->lower, n * n * sizeof(double)), n, &own->log_root);
    fd_cholesky(own->lower, n, n);
    fd_precision_of(own->whitener, n, own->precision);
    for (size_t j = 0; j < n; j++)
        valid = valid && own->precision[j * n + j] * LEAST_OWN_VARIANCE < 1;
    return valid ? 0 : fd_fail("these correlations do not make a positive definite matrix");
}

int fd_copula_prepare(const fd_model *model, size_t state)
{
    return prepare_margins(model, state) < 0 ? -1 : prepare_correlations(model, state);
}

static int family_keys(fd_model *model, fd_keys *file)
{
    const fd_copula_model *self = model->parameters;
    const char *own_names[MOST_COLUMNS], *const *names = own_names;
    fd_family families[MOST_COLUMNS] = {0};
    size_t count = model->columns.values;
    for (size_t j = 0; !fd_keys_reading(file) && j < count; j++)
        own_names[j] = fd_families[self->families[j]].name;
    fd_keys_words(file, "margins", &names, &count);
    if (fd_keys_failed(file) || !fd_keys_reading(file))
        return fd_keys_failed(file) ? -1 : 0;
    if (count != model->columns.values)
        return fd_keys_reject(file, "margins", 0, "there are %zu, for %zu columns", count,
                              model->columns.values);
    for (size_t j = 0; j < count && j < MOST_COLUMNS; j++)
        if (fd_find_family(names[j], strlen(names[j]), &families[j]) < 0)
            return fd_keys_reject(file, "margins", 0, "%s", fd_error());
    return fd_copula_new(model, families) ? 0 : -1;
}

/* Without floors of its own, a model takes them from its narrowest laws. */
static int settle(fd_model *model, fd_keys *file, bool has_floors)
{
    const fd_copula_model *self = model->parameters;
    for (size_t k = 0; k < model->states; k++) {
        if (prepare_margins(model, k) < 0)
            return fd_keys_reject(file, "marginal", k + 1, "%s", fd_error());
        if (prepare_correlations(model, k) < 0)
            return fd_keys_reject(file, "correlation", k + 1, "%s", fd_error());
    }
    for (size_t j = 0; j < self->columns; j++) {
        double narrowest = INFINITY;
        for (size_t k = 0; k < model->states; k++)
            narrowest = fmin(narrowest, self->states[k].laws[j].width);
        if (!has_floors)
            self->floors[j] = fd_copula_floor(self->families[j], narrowest);
        if (!(self->floors[j] > 0))
            return fd_keys_reject(file, "floor", 0, "each must be positive");
    }
    return 0;
}

static void last_update_keys(fd_model *model, fd_keys *file)
{
    fd_copula_model *self = model->parameters;
    fd_keys_count(file, "retreats", &self->retreats, 0, MOST_RETREATS);
    fd_keys_count(file, "previous-fixed", &self->fixed, 0, 2 * FD_FIX_COV - 1);
    fd_state_keys(file, model, "previous-marginal", &self->previous.marginals,
                  self->marginal_count);
    if (self->pair_count)
        fd_state_keys(file, model, "previous-correlation", &self->previous.correlations,
                      self->pair_count);
    fd_state_keys(file, model, "previous-sums", &self->statistics,
                  fd_slope_place(self->columns, self->columns));
}

static int keys(fd_model *model, fd_keys *file)
{
    if (family_keys(model, file) < 0)
        return -1;
    fd_copula_model *self = model->parameters;
    fd_state_keys(file, model, "marginal", &self->values.marginals, self->marginal_count);
    if (self->pair_count && fd_keys_has(file, "correlation", true))
        fd_state_keys(file, model, "correlation", &self->values.correlations, self->pair_count);
    bool has_floors = fd_keys_has(file, "floor", true);
    if (has_floors)
        fd_keys_vector(file, "floor", &self->floors, self->columns);
    if (fd_keys_has(file, "retreats", model->fit.unfinished && self->retreats > 0))
        last_update_keys(model, file);
    if (fd_keys_failed(file))
        return -1;
    return fd_keys_reading(file) ? settle(model, file, has_floors) : 0;
}

static int conform(fd_model *model, const fd_fit_options *options)
{
    const fd_copula_model *self = model->parameters;
    fd_family asked[MOST_COLUMNS];
    if (!options->margins)
        return 0;
    if (fd_assign_margins(options->margins, &model->columns, asked) < 0)
        return -1;
    for (size_t j = 0; j < self->columns; j++)
        if (asked[j] != self->families[j])
            return fd_misuse("the model's margin for %s is %s, not %s; drop --margins or -m",
                             model->columns.value_names[j], fd_families[self->families[j]].name,
                             fd_families[asked[j]].name);
    return 0;
}

static size_t free_parameters(const fd_model *model, unsigned fixed)
{
    const fd_copula_model *self = model->parameters;
    return model->states * ((fixed & FD_FIX_MEAN ? 0 : self->marginal_count) +
                            (fixed & FD_FIX_COV ? 0 : self->pair_count));
}

static void copy_values(const fd_copula_model *self, size_t state, fd_copula_values from,
                        fd_copula_values to)
{
    size_t marginals = state * self->marginal_count, pairs = state * self->pair_count;
    memcpy(to.marginals + marginals, from.marginals + marginals,
           self->marginal_count * sizeof(double));
    if (self->pair_count)
        memcpy(to.correlations + pairs, from.correlations + pairs,
               self->pair_count * sizeof(double));
}

static int restore(const fd_model *model, size_t state)
{
    const fd_copula_model *self = model->parameters;
    copy_values(self, state, self->previous, self->values);
    return fd_copula_prepare(model, state);
}

/* A step that leaves the parameters' range is not taken. */
static int step(const fd_model *model, double share)
{
    for (size_t k = 0; k < model->states; k++)
        if (restore(model, k) < 0 || fd_copula_improve(model->parameters, k, share) < 0 ||
            (fd_copula_prepare(model, k) < 0 && restore(model, k) < 0))
            return -1;
    return 0;
}

static int update(fd_model *model, const double *statistics, const double *occupancy,
                  unsigned fixed)
{
    fd_copula_model *self = model->parameters;
    size_t size = fd_copula_sizes(model).statistics;
    if (!self->statistics) {
        self->statistics = fd_doubles(&model->arena, size);
        self->previous = new_values(model, self);
    }
    if (model->arena.failed)
        return -1;
    memcpy(self->statistics, statistics, size * sizeof *statistics);
    for (size_t k = 0; k < model->states; k++)
        copy_values(self, k, self->values, self->previous);
    self->fixed = fixed;
    self->retreats = MOST_RETREATS;
    (void)occupancy;
    return step(model, 1);
}

/*
 * The way to a far summit of the surrogate may begin downhill, so a shorter step is sought afresh.
 * The last one leaves the margins alone, and then the surrogate is exact and cannot lose.
 */
static bool retreat(fd_model *model)
{
    fd_copula_model *self = model->parameters;
    if (self->retreats == 0)
        return false;
    self->retreats--;
    return step(model, self->retreats ? pow(3, (double)self->retreats - MOST_RETREATS) : 0) == 0;
}

/* A column that is near its floor in every state is the data's doing, and counts against no start.
 */
static bool collapsed(const fd_model *model, const double *statistics, const double *occupancy)
{
    const fd_copula_model *self = model->parameters;
    size_t n = self->columns;
    for (size_t j = 0; j < n; j++) {
        bool pinned = false, wide = false;
        for (size_t k = 0; k < model->states; k++) {
            const fd_copula_state *own = &self->states[k];
            if (fd_too_few_rows(occupancy[k], n))
                return true;
            bool repeats = own->precision[j * n + j] > 1e8;
            pinned |= repeats || own->laws[j].width < 2 * self->floors[j];
            wide |= !repeats && own->laws[j].width > 100 * self->floors[j];
        }
        if (pinned && wide)
            return true;
    }
    (void)statistics;
    return false;
}

static void sample(const fd_model *model, size_t state, double noise, fd_random *random,
                   double *row, double *work)
{
    const fd_copula_model *self = model->parameters;
    const fd_copula_state *own = &self->states[state];
    for (size_t j = 0, n = self->columns; j < n; j++) {
        double z = 0;
        work[j] = fd_random_normal(random);
        for (size_t i = 0; i <= j; i++)
            z += own->lower[j * n + i] * work[i];
        row[j] = fd_law_value(&own->laws[j], z);
    }
    (void)noise;
}

static double warp(const fd_model *model, size_t state, size_t column, double x)
{
    const fd_copula_model *self = model->parameters;
    return fd_law_score(&self->states[state].laws[column], x);
}

static void summarize(const fd_model *model, size_t state, fd_buffer *out)
{
    const fd_copula_model *self = model->parameters;
    const char *const *columns = model->columns.value_names;
    if (state == SIZE_MAX)
        return;
    const double *value = self->values.marginals + state * self->marginal_count;
    for (size_t j = 0; j < self->columns; j++) {
        const fd_family_names *names = &fd_families[self->families[j]];
        fd_appendf(out, "%s: %s", columns[j], names->name);
        for (size_t p = 0; p < names->count; p++)
            fd_appendf(out, ", %s %.5g", names->parameters[p], *value++);
        fd_appendf(out, "\n");
    }
    value = self->values.correlations + state * self->pair_count;
    for (size_t i = 0; i + 1 < self->columns; i++) {
        fd_appendf(out, "correlation of %s with", columns[i]);
        for (size_t j = i + 1; j < self->columns; j++)
            fd_appendf(out, " %s %.4f%c", columns[j], *value++, j + 1 < self->columns ? ',' : '\n');
    }
}

static const fd_starter starter = {
    .restarts = 8, .preprocess = fd_copula_survey, .start = fd_copula_start};

static int pick(fd_arena *arena, const fd_fit_options *options, fd_picked *picked)
{
    if (options->margins)
        picked->numbers = fd_margin_columns(arena, options->margins);
    return options->margins && !picked->numbers ? -1 : 0;
}

const fd_emission fd_copula = {.name = "copula",
                               .options = "margins",
                               .no_prior = true,
                               .pick = pick,
                               .is_density = true,
                               .starter = &starter,
                               .conform = conform,
                               .keys = keys,
                               .free_parameters = free_parameters,
                               .sizes = fd_copula_sizes,
                               .derive = fd_copula_derive,
                               .evaluate = fd_copula_evaluate,
                               .accumulate = fd_copula_accumulate,
                               .update = update,
                               .retreat = retreat,
                               .collapsed = collapsed,
                               .sample = sample,
                               .predict = fd_copula_predict,
                               .warp = warp,
                               .summarize = summarize};
