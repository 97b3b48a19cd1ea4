/*
 * A multinomial logit in the covariates of the row that is moved into:
 *
 *     P(j | i, x) is proportional to A_ij exp(slopes_ij . u).
 *
 * u has each number, less its centre and over its scale, and a 1 for each word's level. Whatever is
 * missing is 0 in u, so the model's matrix A is the one at the centre.
 *
 * An update is one Newton step for each state i, from the gradient and the information, which add
 * over rows. If the step moves no row's log odds by more than R, the curvature along it grows by at
 * most exp(R), and so the share log(1 + R) / R of it cannot lose (Bach 2010). R needs the largest
 * |u|, which does not add; the eighth root of the sum of u^8 bounds it, and does.
 */
#include "fd/num/linalg.h"
#include "fd/num/robust.h"
#include "hmm/transition/chances.h"
#include "hmm/transition/transition.h"

#include <math.h>

enum { MAX_COVARIATES = 256, MAX_STATISTICS = 1 << 22 };

#define SLOPE_VARIANCE 6.25 /* a prior sd of 2.5, as Gelman and others (2008) scale theirs */
#define LARGEST_TERM 1e30   /* its eighth power is finite */

typedef struct {
    size_t terms;             /* in u */
    double *centres, *scales; /* of each covariate */
    double *slopes;           /* states x states x terms */
    bool unscaled;            /* the centres and scales are still to be found */
} logit;

/* The entries of (1, u) that may not be 0: one for the intercept and for each covariate. */
typedef struct {
    size_t count, places[1 + MAX_COVARIATES];
    double values[1 + MAX_COVARIATES];
} sparse_row;

static size_t count_terms(const fd_variables *covariates)
{
    size_t terms = 0;
    for (size_t c = 0; c < covariates->count; c++)
        terms += FD_MAX(covariates->each[c].level_count, 1);
    return terms;
}

static void find_terms(const fd_model *model, const double *given, sparse_row *row)
{
    const logit *self = model->dynamics;
    row->count = 1;
    row->places[0] = 0;
    row->values[0] = 1;
    for (size_t c = 0, place = 1; given && c < model->design.trans.count; c++) {
        size_t levels = model->design.trans.each[c].level_count;
        if (levels ? given[c] < (double)levels : !isnan(given[c])) {
            double u = levels ? 1 : (given[c] - self->centres[c]) / self->scales[c];
            row->places[row->count] = place + (levels ? (size_t)given[c] : 0);
            row->values[row->count++] = fmin(fmax(u, -LARGEST_TERM), LARGEST_TERM);
        }
        place += FD_MAX(levels, 1);
    }
}

/* One state's statistics: the gradient, the lower half of the information, and the sums of u^8. */
static size_t state_statistics(size_t states, size_t terms)
{
    size_t size = states * (1 + terms);
    return size + size * size + 1 + terms;
}

static bool fits_limits(const fd_model *model, const fd_variables *covariates)
{
    return covariates->count <= MAX_COVARIATES &&
           state_statistics(model->states, count_terms(covariates)) <=
               MAX_STATISTICS / model->states;
}

static logit *new_logit(fd_model *model)
{
    const fd_variables *covariates = &model->design.trans;
    size_t terms = count_terms(covariates);
    logit *self = model->dynamics = fd_take(&model->arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (logit){.terms = terms,
                    .centres = fd_doubles(&model->arena, covariates->count),
                    .scales = fd_doubles(&model->arena, covariates->count),
                    .slopes = fd_doubles(&model->arena, model->states * model->states * terms)};
    for (size_t c = 0; self->scales && c < covariates->count; c++)
        self->scales[c] = 1;
    return model->arena.failed ? NULL : self;
}

static bool is_asked(const fd_variables *covariates, const fd_fit_options *options)
{
    (void)options;
    return covariates->count && !covariates->each[covariates->count - 1].open;
}

static int adapt(fd_model *model, const fd_variables *covariates, const fd_fit_options *options)
{
    (void)options;
    if (model->transition == &fd_logit && fd_same_variables(&model->design.trans, covariates, true))
        return 0;
    if (!fits_limits(model, covariates))
        return fd_misuse(FD_SETTING("trans-given") " has %zu numbers and levels, too many for %zu "
                                                   "states; name fewer",
                         count_terms(covariates), model->states);
    logit *self = fd_copy_variables(&model->arena, covariates, &model->design.trans) < 0
                      ? NULL
                      : new_logit(model);
    if (self)
        self->unscaled = true;
    return self ? 0 : -1;
}

static void scale(fd_model *model, const double *given, size_t rows)
{
    logit *self = model->dynamics;
    const fd_variables *covariates = &model->design.trans;
    for (size_t c = 0; self->unscaled && c < covariates->count; c++) {
        fd_robust column = fd_robust_column(given + c, rows, covariates->count);
        if (covariates->each[c].level_count || isnan(column.median))
            continue;
        self->centres[c] = column.median;
        self->scales[c] = isnormal(column.scale) ? fmax(column.scale, column.step) : 1;
    }
    self->unscaled = false;
}

static int read_covariates(fd_model *model, fd_keys *file)
{
    if (!model->design.trans.count || !fits_limits(model, &model->design.trans))
        return fd_keys_reject(file, "trans-given", 0, "name at least one column, and not too many");
    return new_logit(model) ? 0 : -1;
}

static int keys(fd_model *model, fd_keys *file)
{
    size_t states = model->states;
    size_t *order = fd_take(&model->arena, states * states, sizeof *order);
    if (!order || fd_variable_keys(file, "trans-given", &model->design.trans) < 0 ||
        (fd_keys_reading(file) && read_covariates(model, file) < 0))
        return -1;
    logit *self = model->dynamics;
    size_t count = model->design.trans.count;
    if (fd_keys_has(file, "trans-centre", true))
        fd_keys_vector(file, "trans-centre", &self->centres, count);
    if (fd_keys_has(file, "trans-scale", true))
        fd_keys_vector(file, "trans-scale", &self->scales, count);
    for (size_t c = 0; !fd_keys_failed(file) && c < count; c++)
        if (!(self->scales[c] > 0))
            return fd_keys_reject(file, "trans-scale", 0, "each must be positive");
    for (size_t i = 0; i < states * states; i++)
        order[i] = model->order ? model->order[i / states] * states + model->order[i % states] : i;
    fd_keys_rows(file, "trans-slope", &self->slopes, states * states, self->terms, order);
    for (size_t i = 0; !fd_keys_failed(file) && i < states * states * self->terms; i++)
        if (fabs(self->slopes[i]) > LARGEST_TERM)
            return fd_keys_reject(file, "trans-slope", i / self->terms + 1, "%g is too large",
                                  self->slopes[i]);
    return 0;
}

static fd_chain_shape shape(const fd_model *model)
{
    size_t states = model->states, terms = ((const logit *)model->dynamics)->terms;
    return (fd_chain_shape){.nodes = states,
                            .moves = states * states,
                            .statistics = states * state_statistics(states, terms)};
}

/* Turns changes in log odds into the chances that they make of `base`. */
static void tilt(const double *base, size_t states, double *changes)
{
    double most = -INFINITY, total = 0;
    for (size_t j = 0; j < states; j++)
        most = base[j] > 0 && changes[j] > most ? changes[j] : most;
    for (size_t j = 0; j < states; j++) {
        changes[j] = base[j] > 0 ? base[j] * exp(changes[j] - most) : 0;
        total += changes[j];
    }
    for (size_t j = 0; j < states; j++)
        changes[j] = base[j] > 0 ? FD_MAX(changes[j] / total, FD_LEAST_CHANCE) : 0;
}

static void matrix(const fd_model *model, size_t index, const double *given, double *chances)
{
    (void)index;
    const logit *self = model->dynamics;
    size_t states = model->states;
    sparse_row u;
    find_terms(model, given, &u);
    for (size_t move = 0; move < states * states; move++) {
        chances[move] = 0;
        for (size_t a = 1; a < u.count; a++)
            chances[move] += self->slopes[move * self->terms + u.places[a] - 1] * u.values[a];
    }
    for (size_t i = 0; i < states; i++)
        tilt(model->transitions + i * states, states, chances + i * states);
}

/* One row's expected moves out of one state, whose chances were p. */
static void add_moves(size_t states, size_t terms, const sparse_row *u, const double *p,
                      const double *moves, double *statistics)
{
    size_t width = 1 + terms, size = states * width;
    double *information = statistics + size, *powers = information + size * size, total = 0;
    for (size_t j = 0; j < states; j++)
        total += moves[j];
    for (size_t a = 0; total > 0 && a < u->count; a++) {
        double square = u->values[a] * u->values[a];
        powers[u->places[a]] += square * square * square * square;
        for (size_t j = 0; j < states; j++) {
            double *row = information + (j * width + u->places[a]) * size;
            statistics[j * width + u->places[a]] += (moves[j] - total * p[j]) * u->values[a];
            for (size_t k = 0; k <= j; k++) {
                double weight = total * p[j] * ((j == k) - p[k]) * u->values[a];
                for (size_t b = 0; b < u->count; b++)
                    row[k * width + u->places[b]] += weight * u->values[b];
            }
        }
    }
}

static void accumulate(const fd_model *model, const double *given, const double *chances,
                       const double *moves, double *statistics)
{
    size_t states = model->states, terms = ((const logit *)model->dynamics)->terms;
    sparse_row u;
    find_terms(model, given, &u);
    for (size_t i = 0; i < states; i++)
        add_moves(states, terms, &u, chances + i * states, moves + i * states,
                  statistics + i * state_statistics(states, terms));
}

/* The matrix's prior is one move at the centre. row is scratch. */
static void add_prior(const fd_model *model, size_t from, double *statistics, double *row)
{
    const logit *self = model->dynamics;
    size_t states = model->states, width = 1 + self->terms, size = states * width;
    const double *p = model->transitions + from * states;
    double allowed = (double)fd_free_chances(p, 1, states) + 1;
    for (size_t j = 0; j < states; j++)
        row[j] = p[j] > 0 ? 1 / allowed : 0;
    sparse_row centre;
    find_terms(model, NULL, &centre);
    add_moves(states, self->terms, &centre, p, row, statistics);
    for (size_t j = 0; j < states; j++)
        for (size_t term = 0; term < self->terms; term++) {
            size_t at = j * width + 1 + term;
            statistics[at] -=
                self->slopes[(from * states + j) * self->terms + term] / SLOPE_VARIANCE;
            statistics[size + at * size + at] += 1 / SLOPE_VARIANCE;
        }
}

/* R: a bound on how far the step moves the log odds of any two moves in any row. */
static double reach(const fd_model *model, const double *base, const double *step,
                    const double *powers)
{
    const fd_variables *covariates = &model->design.trans;
    size_t width = 1 + ((const logit *)model->dynamics)->terms, term = 0;
    double sum = 0;
    for (size_t c = 0; c <= covariates->count; c++) {
        size_t levels = c ? covariates->each[c - 1].level_count : 1;
        double most = 0; /* a row has only one of a word's levels */
        for (size_t end = term + FD_MAX(levels, 1); term < end; term++) {
            double low = INFINITY, high = -INFINITY;
            for (size_t j = 0; j < model->states; j++) {
                low = base[j] > 0 ? fmin(low, step[j * width + term]) : low;
                high = base[j] > 0 ? fmax(high, step[j * width + term]) : high;
            }
            most = fmax(most, (high - low) * (levels ? 1 : pow(powers[term], 0.125)));
        }
        sum += most;
    }
    return sum;
}

/* Spoils the statistics. */
static void step_from(fd_model *model, size_t from, double *statistics, double *row)
{
    const logit *self = model->dynamics;
    size_t states = model->states, width = 1 + self->terms, size = states * width;
    double *step = statistics, *information = step + size,
           *base = model->transitions + from * states;
    if (model->uses_prior)
        add_prior(model, from, statistics, row);
    /* Moving all the log odds alike changes nothing, so the information alone is singular. */
    for (size_t a = 0; a < size; a++)
        information[a * size + a] += 1e-8 * (1 + information[a * size + a]);
    if (!fd_cholesky(information, size, size))
        return;
    fd_solve_lower(information, size, size, step);
    fd_solve_upper(information, size, size, step);
    double most = reach(model, base, step, information + size * size);
    if (!isfinite(most))
        return;
    double share = most > 0 ? log1p(most) / most : 1;
    for (size_t j = 0; j < states; j++) {
        row[j] = share * step[j * width];
        for (size_t term = 0; term < self->terms; term++)
            self->slopes[(from * states + j) * self->terms + term] +=
                share * step[j * width + 1 + term];
    }
    tilt(base, states, row);
    memcpy(base, row, states * sizeof *row);
}

static int update(fd_model *model, const fd_move_counts *counts, const fd_fit_options *options)
{
    size_t size = state_statistics(model->states, ((const logit *)model->dynamics)->terms);
    fd_arena arena = {0};
    double *statistics = fd_doubles(&arena, size + model->states);
    if (!statistics)
        return -1;
    if (fd_learns_start(model, counts->sequences, options->fixed))
        fd_estimate_chances(model, model->start, counts->first, model->states);
    for (size_t i = 0; !(options->fixed & FD_FIX_TRANS) && i < model->states; i++) {
        memcpy(statistics, counts->moves + i * size, size * sizeof *statistics);
        step_from(model, i, statistics, statistics + size);
    }
    fd_arena_free(&arena);
    return 0;
}

static double log_prior(const fd_model *model)
{
    const logit *self = model->dynamics;
    size_t count = model->states * model->states * self->terms;
    return fd_plain.log_prior(model) -
           fd_dot(self->slopes, self->slopes, count) / (2 * SLOPE_VARIANCE);
}

/* A word's levels together repeat the intercept. */
static size_t free_parameters(const fd_model *model, size_t sequences, unsigned fixed)
{
    size_t each = 1 + ((const logit *)model->dynamics)->terms;
    for (size_t c = 0; c < model->design.trans.count; c++)
        each -= model->design.trans.each[c].level_count > 0;
    size_t moves = fd_free_chances(model->transitions, model->states, model->states);
    return fd_plain.free_parameters(model, sequences, fixed | FD_FIX_TRANS) +
           (fixed & FD_FIX_TRANS ? 0 : moves * each);
}

/* Each move's slopes are given against staying, which is how a logit is usually read. */
static void summarize(const fd_model *model, fd_buffer *out)
{
    const logit *self = model->dynamics;
    const fd_variables *covariates = &model->design.trans;
    size_t states = model->states;
    fd_appendf(out, "the matrix is for");
    for (size_t c = 0; c < covariates->count; c++)
        fd_appendf(out, covariates->each[c].level_count ? "%s %s missing" : "%s %s %.5g",
                   c ? "," : "", covariates->each[c].name, self->centres[c]);
    fd_appendf(out, "\nlog odds of a move against staying, added by a unit or a level:\n");
    for (size_t move = 0; move < states * states; move++) {
        size_t from = move / states, to = move % states;
        const double *own = self->slopes + move * self->terms;
        const double *stay = self->slopes + (from * states + from) * self->terms;
        if (from == to || model->transitions[move] == 0)
            continue;
        fd_appendf(out, "%s to %s:", model->names[from], model->names[to]);
        for (size_t c = 0, term = 0; c < covariates->count; c++) {
            const fd_variable *x = &covariates->each[c];
            for (size_t level = 0; level < FD_MAX(x->level_count, 1); level++, term++)
                fd_appendf(out, "%s %s%s%s %+.4g", term ? "," : "", x->name,
                           x->level_count ? "=" : "", x->level_count ? x->levels[level] : "",
                           (own[term] - stay[term]) / (x->level_count ? 1 : self->scales[c]));
        }
        fd_appendf(out, "\n");
    }
}

const fd_transition fd_logit = {.name = "trans-given",
                                .key = "trans-given",
                                .options = "trans-given start",
                                .is_asked = is_asked,
                                .adapt = adapt,
                                .scale = scale,
                                .keys = keys,
                                .shape = shape,
                                .matrix = matrix,
                                .accumulate = accumulate,
                                .update = update,
                                .log_prior = log_prior,
                                .free_parameters = free_parameters,
                                .summarize = summarize};
