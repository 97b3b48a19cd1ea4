/* The summary for people. */
#include "show.h"

#include "hmm/forecast/mixture.h"
#include "hmm/overview.h"
#include "hmm/transition/transition.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPARKS = 48, WIDEST_NAME = 40 };

typedef struct {
    const fd_model *model;
    fd_buffer *out;
    size_t name_width;
} summary;

/* Control bytes would drive the terminal, so they are spelt out. Returns the likely width. */
static size_t put_text(fd_buffer *out, const char *text, size_t size)
{
    size_t width = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool control = byte < ' ' || byte == 0x7f;
        if (out)
            fd_appendf(out, control ? "\\x%02x" : "%c", byte);
        width += control ? 4 : (byte & 0xc0) != 0x80;
    }
    return width;
}

static size_t put_name(fd_buffer *out, const char *name)
{
    return put_text(out, name, strlen(name));
}

static void pad(fd_buffer *out, size_t used, size_t width)
{
    fd_appendf(out, "%*s", used < width ? (int)(width - used) : 0, "");
}

static void begin_row(const summary *s, const char *name)
{
    fd_appendf(s->out, "  ");
    pad(s->out, put_name(s->out, name), s->name_width);
}

/* Zero is told from a chance that merely rounds to it. */
static void put_chance(fd_buffer *out, size_t width, double chance)
{
    fd_appendf(out,
               chance > 0 && chance < 5e-5 ? "  %*.0e"
               : chance > 0                ? "  %*.4f"
                                           : "  %*.0f",
               (int)width, chance);
}

static void put_fit(const fd_model *model, fd_buffer *out)
{
    const fd_fit_record *fit = &model->fit;
    fd_appendf(out, ": %zu state%s%s, ", model->states, fd_plural(model->states),
               model->left_right ? " from left to right" : "");
    if (model->emission)
        fd_appendf(out, "emission %s on %zu column%s\n", model->emission->name,
                   model->columns.values, fd_plural(model->columns.values));
    else
        fd_appendf(out, "no emission\n");
    if (!fit->present) {
        fd_appendf(out, "  not fitted\n");
        return;
    }
    fd_appendf(out, "  %s after %zu iteration%s on %zu observations\n  loglik %.2f",
               fit->converged ? "converged" : "not converged", fit->iterations,
               fd_plural(fit->iterations), fit->observations, fit->loglik);
    if (!fit->unfinished && !isnan(fit->aic + fit->bic))
        fd_appendf(
            out, ", parameters %zu, AIC %.2f, BIC %.2f%s", fit->parameters, fit->aic, fit->bic,
            model->emission && !model->emission->is_density ? " (heuristics: this is no density)"
                                                            : "");
    fd_appendf(out, "\n");
}

static void put_states(const summary *s, const double *shares)
{
    fd_appendf(s->out, "\nStates%s\n",
               s->model->substates ? " (NAME/1, NAME/2... are substates, reported as NAME)" : "");
    begin_row(s, "state");
    fd_appendf(s->out, "   start  stationary  mean stay\n");
    for (size_t k = 0; k < s->model->states; k++) {
        double stay = fd_mean_stay(s->model, k);
        begin_row(s, s->model->names[k]);
        put_chance(s->out, 6, s->model->start[k]);
        put_chance(s->out, 10, shares[k]);
        if (isinf(stay))
            fd_appendf(s->out, "    forever\n");
        else
            fd_appendf(s->out, stay < 1e6 ? "  %9.2f\n" : "  %9.2e\n", stay);
    }
}

static size_t column_width(const char *name)
{
    size_t width = put_name(NULL, name);
    return FD_MAX(FD_MIN(width, (size_t)WIDEST_NAME), 6);
}

static void put_state_names(const summary *s, const char *corner)
{
    const fd_model *model = s->model;
    begin_row(s, corner);
    for (size_t k = 0; k < model->states; k++) {
        pad(s->out, put_name(NULL, model->names[k]), 2 + column_width(model->names[k]));
        put_name(s->out, model->names[k]);
    }
    fd_appendf(s->out, "\n");
}

static void put_transitions(fd_arena *arena, const summary *s, size_t context)
{
    const fd_model *model = s->model;
    const double *chances = fd_model_transitions(model, context);
    fd_appendf(s->out, "\nTransitions%s",
               context               ? " where "
               : model->matrices > 1 ? ", pooled"
                                     : "");
    const char *names = fd_by_names(arena, model), *values = fd_by_values(arena, model, context);
    if (context && names && values) {
        put_name(s->out, names);
        fd_appendf(s->out, " is ");
        put_name(s->out, values);
    }
    fd_appendf(s->out, "\n");
    put_state_names(s, "from\\to");
    for (size_t from = 0; from < model->states; from++) {
        begin_row(s, model->names[from]);
        for (size_t k = 0; k < model->states; k++)
            put_chance(s->out, column_width(model->names[k]), *chances++);
        fd_appendf(s->out, "\n");
    }
}

static void widen_range(const fd_component *curve, const fd_marginal *marginals, double range[2])
{
    for (size_t i = 0; i < curve->points; i++) {
        range[0] = fmin(range[0], marginals[curve->columns[i]].mean);
        range[1] = fmax(range[1], marginals[curve->columns[i]].mean);
    }
}

/* Each character averages its points. */
static void put_sparkline(fd_buffer *out, const fd_component *curve, const fd_marginal *marginals,
                          const double range[2])
{
    size_t sparks = FD_MIN(curve->points, (size_t)SPARKS);
    for (size_t spark = 0; spark < sparks; spark++) {
        size_t first = spark * curve->points / sparks, end = (spark + 1) * curve->points / sparks;
        double height = 0;
        for (size_t i = first; i < end; i++)
            height += (marginals[curve->columns[i]].mean - range[0]) / (range[1] - range[0]);
        int eighths = (int)fmin(fmax(8 * height / (double)(end - first), 0), 7);
        fd_appendf(out, "\xe2\x96%c", 0x81 + eighths); /* U+2581 and up, in UTF-8 */
    }
}

/* All states share one scale. */
static void put_means(const summary *s, const fd_component *curve, const fd_marginal *marginals)
{
    size_t width = s->model->columns.values;
    double all[2] = {INFINITY, -INFINITY};
    for (size_t k = 0; k < s->model->states; k++)
        widen_range(curve, marginals + k * width, all);
    fd_appendf(s->out, "\nMean of ");
    put_name(s->out, *curve->name ? curve->name : "the curve");
    if (curve->is_curve)
        fd_appendf(s->out, ", %zu points from %g to %g", curve->points, curve->positions[0],
                   curve->positions[curve->points - 1]);
    fd_appendf(s->out, "\n");
    for (size_t k = 0; k < s->model->states; k++, marginals += width) {
        double own[2] = {INFINITY, -INFINITY};
        widen_range(curve, marginals, own);
        begin_row(s, s->model->names[k]);
        fd_appendf(s->out, "  ");
        if (curve->is_curve) {
            put_sparkline(s->out, curve, marginals, all);
            fd_appendf(s->out, "  %.5g to ", own[0]);
        }
        fd_appendf(s->out, "%.5g\n", own[1]);
    }
}

/* Indents the lines, and frees them. */
static void put_lines(const summary *s, fd_buffer lines)
{
    for (size_t at = 0, size; at < lines.size; at += size + 1) {
        size = strcspn(lines.bytes + at, "\n");
        fd_appendf(s->out, "  ");
        put_text(s->out, lines.bytes + at, size);
        fd_appendf(s->out, "\n");
    }
    s->out->failed |= lines.failed;
    free(lines.bytes);
}

static void put_parameters(const summary *s, size_t state)
{
    fd_buffer lines = {0};
    s->model->emission->summarize(s->model, state, &lines);
    if (lines.size && state != SIZE_MAX) {
        fd_appendf(s->out, "\nParameters of state ");
        put_name(s->out, s->model->names[state]);
        fd_appendf(s->out, "\n");
    }
    put_lines(s, lines);
}

static void put_dynamics(const summary *s)
{
    fd_buffer lines = {0};
    if (s->model->transition->summarize)
        s->model->transition->summarize(s->model, &lines);
    put_lines(s, lines);
}

/* A column for each state. Lengths that no state is likely to have are left out. */
static void put_stays(fd_arena *arena, const summary *s)
{
    const double notable = 0.005;
    size_t lengths = fd_stay_lengths(s->model), states = s->model->states;
    double *chances = fd_doubles(arena, states * lengths), *longer = fd_doubles(arena, states);
    if (arena->failed)
        return;
    fd_appendf(s->out, "\nStays\n");
    put_state_names(s, "rows");
    for (size_t k = 0; k < states; k++) {
        fd_stay_chances(s->model, k, lengths, chances + k * lengths);
        longer[k] = 1;
    }
    for (size_t length = 1; length <= lengths; length++) {
        bool shown = length == lengths;
        for (size_t k = 0; k < states; k++) {
            double *chance = &chances[k * lengths + length - 1];
            *chance = length == lengths ? fmax(longer[k], 0) : *chance;
            longer[k] -= *chance;
            shown |= *chance >= notable;
        }
        if (!shown)
            continue;
        char name[32];
        snprintf(name, sizeof name, "%zu%s", length, length == lengths ? "+" : "");
        begin_row(s, name);
        for (size_t k = 0; k < states; k++)
            put_chance(s->out, column_width(s->model->names[k]), chances[k * lengths + length - 1]);
        fd_appendf(s->out, "\n");
    }
}

/* States that share a name become NAME/1, NAME/2 and so on. */
static const char **substate_names(fd_arena *arena, const fd_model *model)
{
    const char **names = fd_take(arena, model->states, sizeof *names);
    for (size_t k = 0; names && k < model->states; k++) {
        size_t earlier = 0, all = 0;
        for (size_t other = 0; other < model->states; other++) {
            bool same = strcmp(model->names[other], model->names[k]) == 0;
            all += same;
            earlier += same && other < k;
        }
        fd_buffer name = {0};
        fd_appendf(&name, "%s", model->names[k]);
        if (all > 1)
            fd_appendf(&name, "/%zu", earlier + 1);
        names[k] = name.failed ? NULL : fd_copy_text(arena, name.bytes, name.size);
        free(name.bytes);
        if (!names[k])
            return NULL;
    }
    return names;
}

static int put_model(const fd_model *model, const char *title, fd_buffer *out)
{
    fd_arena arena = {0};
    const double *shares = fd_long_run_shares(&arena, model);
    const fd_marginal *marginals = model->emission ? fd_state_marginals(&arena, model) : NULL;
    bool failed = !shares || (model->emission && !marginals);
    bool has_parameters = model->emission && model->emission->summarize;
    summary s = {model, out, strlen("from\\to")};
    for (size_t k = 0; k < model->states; k++)
        s.name_width = FD_MAX(s.name_width, column_width(model->names[k]));
    if (!failed) {
        fd_appendf(out, "%s", out->size ? "\n" : "");
        put_name(out, title);
        put_fit(model, out);
        if (has_parameters)
            put_parameters(&s, SIZE_MAX);
        put_states(&s, shares);
        for (size_t context = 0; context < model->matrices; context++)
            put_transitions(&arena, &s, context);
        put_dynamics(&s);
        if (fd_stay_lengths(model))
            put_stays(&arena, &s);
        for (size_t c = 0; marginals && c < model->layout.components; c++)
            if (!fd_model_words(model, model->layout.component[c].columns[0]))
                put_means(&s, &model->layout.component[c], marginals);
        for (size_t k = 0; has_parameters && k < model->states; k++)
            put_parameters(&s, k);
    }
    failed |= arena.failed;
    fd_arena_free(&arena);
    return failed || out->failed ? -1 : 0;
}

int fd_summarize_model(const fd_model *model, const char *title, fd_buffer *out)
{
    fd_arena arena = {0};
    fd_model shown = *model;
    if (model->substates)
        shown.names = substate_names(&arena, model);
    int status = shown.names ? put_model(&shown, title, out) : -1;
    fd_arena_free(&arena);
    return status;
}
