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

/* Lays out the margins, the continuous ones first; their parameters are in the columns' order. */
static int place_margins(const fd_model *model, const fd_family *families, fd_copula_model *self)
{
    for (size_t j = 0; j < model->columns.values; j++)
        self->joined += !fd_families[families[j]].discrete;
    size_t n = self->joined, next_joined = 0, next_discrete = n;
    self->pair_count = n * (n - 1) / 2;
    self->statistics_count = fd_slope_place(n, n);
    for (size_t j = 0; j < model->columns.values; j++) {
        const fd_family_names *family = &fd_families[families[j]];
        const fd_variable *words = fd_model_words(model, j);
        if ((words != NULL) != (family->discrete && family->discrete->of_words))
            return fd_fail("column %s has %s, so it cannot have a %s margin",
                           model->columns.value_names[j], words ? "levels" : "no levels",
                           family->name);
        size_t count = words ? words->level_count : family->count;
        self->margin_of[j] = family->discrete ? next_discrete++ : next_joined++;
        self->margins[self->margin_of[j]] = (fd_margin){
            .column = j, .family = families[j], .first = self->marginal_count, .count = count};
        self->marginal_count += count;
        self->statistics_count += family->discrete ? 1 + count : 0;
    }
    return 0;
}

fd_copula_model *fd_copula_new(fd_model *model, const fd_family *families)
{
    size_t width = model->columns.values;
    fd_arena *arena = &model->arena;
    if (width > MOST_COLUMNS) {
        fd_set_error(false,
                     "a copula takes at most %d columns, not %zu; pick some with " FD_SETTING(
                         "margins") ", or use " FD_SETTING("emission") " student",
                     MOST_COLUMNS, width);
        return NULL;
    }
    fd_copula_model *self = model->parameters = fd_take(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (fd_copula_model){.margins = fd_take(arena, width, sizeof *self->margins),
                              .margin_of = fd_take(arena, width, sizeof *self->margin_of),
                              .floors = fd_doubles(arena, width),
                              .states = fd_take(arena, model->states, sizeof *self->states)};
    if (arena->failed || place_margins(model, families, self) < 0)
        return NULL;
    for (size_t k = 0, n = self->joined; k < model->states; k++)
        self->states[k] = (fd_copula_state){.laws = fd_take(arena, n, sizeof(fd_law)),
                                            .lower = fd_doubles(arena, n * n),
                                            .whitener = fd_doubles(arena, n * n),
                                            .precision = fd_doubles(arena, n * n)};
    self->values = new_values(model, self);
    return arena->failed ? NULL : self;
}

static const fd_margin *margin_of(const fd_copula_model *self, size_t column)
{
    return &self->margins[self->margin_of[column]];
}

double fd_copula_floor(fd_family family, double spread)
{
    return fmax(1e-4 * spread, family == FD_GAMMA ? FD_LEAST_GAMMA_WIDTH : DBL_MIN);
}

static int prepare_margins(const fd_model *model, size_t state)
{
    const fd_copula_model *self = model->parameters;
    for (size_t j = 0; j < model->columns.values; j++) {
        const fd_margin *margin = &self->margins[j];
        const fd_family_names *family = &fd_families[margin->family];
        const double *parameters = fd_margin_parameters(self, state, margin);
        if (family->discrete ? !family->discrete->valid(parameters, margin->count)
                             : !fd_law_of(margin->family, parameters, &self->states[state].laws[j]))
            return fd_fail("column %s: the %s margin's parameters are out of range; %s",
                           model->columns.value_names[margin->column], family->name,
                           family->discrete ? family->discrete->range
                                            : "all but a mean must be positive");
    }
    return 0;
}

static int prepare_correlations(const fd_model *model, size_t state)
{
    const fd_copula_model *self = model->parameters;
    fd_copula_state *own = &self->states[state];
    size_t n = self->joined;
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
        own_names[j] = fd_families[margin_of(self, j)->family].name;
    fd_keys_words(file, "margins", &names, &count);
    if (fd_keys_failed(file) || !fd_keys_reading(file))
        return fd_keys_failed(file) ? -1 : 0;
    if (count != model->columns.values)
        return fd_keys_reject(file, "margins", 0, "there are %zu, for %zu columns", count,
                              model->columns.values);
    for (size_t j = 0; j < count && j < MOST_COLUMNS; j++)
        if (fd_find_family(names[j], strlen(names[j]), &families[j]) < 0)
            return fd_keys_reject(file, "margins", 0, "%s", fd_error());
    return fd_copula_new(model, families) ? 0
                                          : fd_keys_reject(file, "margins", 0, "%s", fd_error());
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
    for (size_t j = 0; j < self->joined; j++) {
        double narrowest = INFINITY;
        for (size_t k = 0; k < model->states; k++)
            narrowest = fmin(narrowest, self->states[k].laws[j].width);
        if (!has_floors)
            self->floors[j] = fd_copula_floor(self->margins[j].family, narrowest);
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
    fd_state_keys(file, model, "previous-sums", &self->statistics, self->statistics_count);
}

static int keys(fd_model *model, fd_keys *file)
{
    if (family_keys(model, file) < 0)
        return -1;
    fd_copula_model *self = model->parameters;
    fd_state_keys(file, model, "marginal", &self->values.marginals, self->marginal_count);
    if (self->pair_count && fd_keys_has(file, "correlation", true))
        fd_state_keys(file, model, "correlation", &self->values.correlations, self->pair_count);
    bool has_floors = self->joined && fd_keys_has(file, "floor", true);
    if (has_floors)
        fd_keys_vector(file, "floor", &self->floors, self->joined);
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
    for (size_t j = 0; j < model->columns.values; j++)
        if (asked[j] != margin_of(self, j)->family)
            return fd_misuse("the model's margin for %s is %s, not %s; drop " FD_SETTING(
                                 "margins") " or " FD_SETTING("model"),
                             model->columns.value_names[j],
                             fd_families[margin_of(self, j)->family].name,
                             fd_families[asked[j]].name);
    return 0;
}

static size_t free_parameters(const fd_model *model, unsigned fixed)
{
    const fd_copula_model *self = model->parameters;
    size_t marginals = self->marginal_count;
    for (size_t j = 0; j < model->columns.values; j++)
        marginals -= fd_model_words(model, j) != NULL; /* its chances sum to 1 */
    return model->states *
           ((fixed & FD_FIX_MEAN ? 0 : marginals) + (fixed & FD_FIX_COV ? 0 : self->pair_count));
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
    const fd_copula_model *self = model->parameters;
    for (size_t k = 0; k < model->states; k++) {
        if (restore(model, k) < 0 || fd_copula_improve(self, k, share) < 0)
            return -1;
        if (!(self->fixed & FD_FIX_MEAN))
            fd_discrete_update(model, k);
        if (fd_copula_prepare(model, k) < 0 && restore(model, k) < 0)
            return -1;
    }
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
    size_t n = self->joined;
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
    for (size_t j = 0, n = self->joined; j < n; j++) {
        double z = 0;
        work[j] = fd_random_normal(random);
        for (size_t i = 0; i <= j; i++)
            z += own->lower[j * n + i] * work[i];
        row[self->margins[j].column] = fd_law_value(&own->laws[j], z);
    }
    for (size_t j = self->joined; j < model->columns.values; j++) {
        const fd_margin *margin = &self->margins[j];
        row[margin->column] = fd_families[margin->family].discrete->draw(
            fd_margin_parameters(self, state, margin), margin->count, random);
    }
    (void)noise;
}

static double warp(const fd_model *model, size_t state, size_t column, double x)
{
    const fd_copula_model *self = model->parameters;
    const fd_margin *margin = margin_of(self, column);
    const fd_discrete_family *discrete = fd_families[margin->family].discrete;
    if (!discrete)
        return fd_law_score(&self->states[state].laws[self->margin_of[column]], x);
    double score = discrete->log_cdf(fd_margin_parameters(self, state, margin), margin->count, x);
    if (score == 0 || isinf(score))
        return score == 0 ? INFINITY : -INFINITY;
    fd_kernels()->normal_quantiles(&score, &score, 1);
    return score;
}

static void summarize(const fd_model *model, size_t state, fd_buffer *out)
{
    const fd_copula_model *self = model->parameters;
    const char *const *columns = model->columns.value_names;
    if (state == SIZE_MAX)
        return;
    for (size_t j = 0; j < model->columns.values; j++) {
        const fd_margin *margin = margin_of(self, j);
        const fd_family_names *family = &fd_families[margin->family];
        const fd_variable *words = fd_model_words(model, j);
        fd_appendf(out, "%s: %s", columns[j], family->name);
        for (size_t p = 0; p < margin->count; p++) {
            char shown[FD_SHOWN_SIZE];
            fd_appendf(out, ", %s %.5g",
                       words ? fd_shown(fd_label_of(words->levels[p]), shown)
                             : family->parameters[p],
                       fd_margin_parameters(self, state, margin)[p]);
        }
        fd_appendf(out, "\n");
    }
    const double *value = self->values.correlations + state * self->pair_count;
    for (size_t i = 0; i + 1 < self->joined; i++) {
        fd_appendf(out, "correlation of %s with", columns[self->margins[i].column]);
        for (size_t j = i + 1; j < self->joined; j++)
            fd_appendf(out, " %s %.4f%c", columns[self->margins[j].column], *value++,
                       j + 1 < self->joined ? ',' : '\n');
    }
}

static const fd_starter starter = {
    .restarts = 8, .preprocess = fd_copula_preprocess, .start = fd_copula_start};

static int pick(fd_arena *arena, const fd_fit_options *options, fd_picked *picked)
{
    if (!options->margins)
        return 0;
    if (fd_margin_columns(arena, options->margins, false, &picked->numbers) < 0)
        return -1;
    return fd_margin_columns(arena, options->margins, true, &picked->words);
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
