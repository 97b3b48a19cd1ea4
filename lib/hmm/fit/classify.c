/*
 * Where labels name every state, the start is a linear classifier of the labelled rows, and no
 * search is needed. The likelihood cannot say which model should follow from it: the unlabelled
 * rows outvote the labels, and may prefer states that are not the classes. So the candidates are
 * judged by the labelled rows that they decode wrongly, both when fitted to them and when these are
 * hidden.
 */
#include "hmm/fit/classify.h"

#include "hmm/fit/substates.h"

#include <string.h>

#define STRAY 0.005 /* the share of rows in which two candidates that agree may differ */

enum {
    FOLDS = 5,
    RUNS = 25,          /* into which a class's labels are cut, for the folds */
    SUBSTATES = 6,      /* that are tried by default */
    ALL_SUBSTATES = 24, /* among all classes, by default */
    MOST_SUBSTATES = 64,
    NARROW = 8 /* columns, in which a state's own covariance cannot stray far from its class */
};

/* In the order of preference. */
enum { TIED, OWN, SPLIT, LABELLED, CANDIDATES };

static const char *const candidate_names[] = {"one covariance", "a covariance each", "substates",
                                              "labelled rows alone"};

typedef struct {
    fd_model *model;   /* fitted with every label; NULL if it is not tried */
    int32_t *decoded;  /* each row's class under that */
    int32_t *held_out; /* each labelled row's class under a fit that did not have its label */
} candidate;

typedef struct {
    fd_arena arena;
    fd_search *search;
    fd_labelled rows;
    const int32_t *labels;
    size_t count, labelled; /* of the sample's rows */
    size_t substates;       /* that were asked for, or 0 */
    candidate candidates[CANDIDATES];
} comparison;

static size_t substates_to_try(const comparison *c)
{
    return c->substates ? c->substates : FD_MIN((size_t)SUBSTATES, ALL_SUBSTATES / c->rows.classes);
}

/* Each row's class under the model, unless it is held. */
static int complete_labels(const comparison *c, const fd_model *model, int32_t *classes)
{
    if (fd_decode_classes(&c->rows, model, classes) < 0)
        return -1;
    for (size_t row = 0; row < c->count; row++)
        classes[row] = c->rows.held[row] < 0 ? classes[row] : c->rows.held[row];
    return 0;
}

static fd_model *fit_labelled(const comparison *c)
{
    return fd_fit_groups(&c->rows, c->rows.held, NULL, c->rows.classes, "tied",
                         FD_FIX_MEAN | FD_FIX_COV);
}

/* The tied candidate starts from the classifier, and the next two start from `tied`. */
static fd_model *fit_candidate(const comparison *c, size_t kind, const fd_model *tied,
                               int32_t *classes)
{
    if (kind == LABELLED)
        return fit_labelled(c);
    if (kind == SPLIT)
        return fd_split_classes(&c->rows, tied, substates_to_try(c),
                                c->substates ? c->substates : SIZE_MAX);
    fd_model *classifier = kind == TIED ? fit_labelled(c) : NULL, *model = NULL;
    const fd_model *from = kind == TIED ? classifier : tied;
    if (from && complete_labels(c, from, classes) == 0)
        model = fd_fit_groups(&c->rows, classes, NULL, c->rows.classes,
                              kind == TIED ? "tied" : "full", 0);
    fd_model_free(classifier);
    return model;
}

static bool is_tried(const comparison *c, size_t kind)
{
    return kind == OWN        ? !c->search->options->covariance
           : kind == SPLIT    ? substates_to_try(c) > 1
           : kind == LABELLED ? c->labelled < c->count
                              : true;
}

/* Readies the rows for fits that know only these labels. The form lies in the arena. */
static int use_labels(comparison *c, fd_arena *arena, const int32_t *held)
{
    c->rows.held = held;
    c->rows.form =
        c->search->emission->starter->discriminate(arena, c->search->form, held, c->rows.classes);
    fd_store_clear(&c->rows.data->derived, &c->rows.data->budget);
    return c->rows.form ? 0 : -1;
}

/* Neighbours are alike, so a fold hides runs of each class's labels; but never its only one. */
static int hide_fold(const comparison *c, fd_arena *arena, size_t fold, int32_t *held)
{
    size_t *sizes = fd_take(arena, c->rows.classes, sizeof *sizes);
    size_t *seen = fd_take(arena, c->rows.classes, sizeof *seen);
    if (arena->failed)
        return -1;
    for (size_t row = 0; row < c->count; row++)
        if (c->labels[row] >= 0)
            sizes[c->labels[row]]++;
    for (size_t row = 0; row < c->count; row++) {
        int32_t which = c->labels[row];
        size_t size = which < 0 ? 0 : sizes[which], runs = FD_MIN(size, (size_t)RUNS);
        held[row] = size > 1 && seen[which]++ * runs / size % FOLDS == fold ? -1 : which;
    }
    return 0;
}

static int run_fold(comparison *c, size_t fold)
{
    fd_arena arena = {0};
    fd_model *tied = NULL;
    int32_t *held = fd_take(&arena, c->count, sizeof *held);
    int32_t *decoded = fd_take(&arena, c->count, sizeof *decoded);
    int status = hide_fold(c, &arena, fold, held) < 0 ? -1 : use_labels(c, &arena, held);
    for (size_t kind = 0; status == 0 && kind < CANDIDATES; kind++) {
        if (!c->candidates[kind].model)
            continue;
        fd_model *model = fit_candidate(c, kind, tied, decoded);
        status = model ? fd_decode_classes(&c->rows, model, decoded) : -1;
        for (size_t row = 0; status == 0 && row < c->count; row++)
            if (held[row] != c->labels[row])
                c->candidates[kind].held_out[row] = decoded[row];
        if (kind == TIED)
            tied = model;
        else
            fd_model_free(model);
    }
    fd_model_free(tied);
    fd_arena_free(&arena);
    return status;
}

static int fit_candidates(comparison *c)
{
    if (use_labels(c, &c->search->arena, c->labels) < 0)
        return -1;
    for (size_t kind = 0; kind < CANDIDATES; kind++) {
        candidate *one = &c->candidates[kind];
        if (!is_tried(c, kind))
            continue;
        one->decoded = fd_take(&c->arena, c->count, sizeof *one->decoded);
        one->held_out = fd_take(&c->arena, c->count, sizeof *one->held_out);
        if (c->arena.failed ||
            !(one->model = fit_candidate(c, kind, c->candidates[TIED].model, one->decoded)) ||
            fd_decode_classes(&c->rows, one->model, one->decoded) < 0)
            return -1;
        memcpy(one->held_out, c->labels, c->count * sizeof *c->labels);
    }
    for (size_t fold = 0; fold < FOLDS; fold++)
        if (run_fold(c, fold) < 0)
            return -1;
    return 0;
}

/* The mistakes of `a` that `b` does not make; all of them if that is NULL. */
static size_t mended(const comparison *c, const candidate *a, const candidate *b)
{
    size_t count = 0;
    for (size_t row = 0; row < c->count; row++) {
        int32_t label = c->labels[row];
        count += label >= 0 && a->decoded[row] != label && (!b || b->decoded[row] == label);
        count += label >= 0 && a->held_out[row] != label && (!b || b->held_out[row] == label);
    }
    return count;
}

/* Does `a` mend more than twice the mistakes that it adds, by this margin? */
static bool decodes_better(const comparison *c, const candidate *a, const candidate *b,
                           size_t margin)
{
    return mended(c, b, a) > 2 * mended(c, a, b) + margin;
}

/*
 * A state with its own covariance tends to take the noisy rows of other classes, which a few labels
 * do not show. So BIC may choose that only on narrow rows, or where most are labelled and agree.
 */
static bool own_is_better(const comparison *c, const candidate *own, const candidate *tied)
{
    size_t moved = 0;
    for (size_t row = 0; row < c->count; row++)
        moved += own->decoded[row] != tied->decoded[row] ||
                 (c->labels[row] >= 0 && own->held_out[row] != tied->held_out[row]);
    bool narrow = c->search->data->columns.values <= NARROW;
    if (decodes_better(c, own, tied, narrow ? 0 : FD_FEW_MISTAKES))
        return true;
    bool safe =
        narrow || (2 * c->labelled >= c->count && (double)moved <= STRAY * (double)c->count);
    return safe && !decodes_better(c, tied, own, 0) && own->model->fit.bic < tied->model->fit.bic;
}

static bool is_better(const comparison *c, size_t kind, const candidate *best, double tied_bic)
{
    const candidate *one = &c->candidates[kind];
    if (kind == OWN)
        return own_is_better(c, one, best);
    if (kind == LABELLED)
        return decodes_better(c, one, best, 1);
    bool likelier = one->model->fit.bic < tied_bic;
    return likelier &&
           (c->substates ? !decodes_better(c, best, one, 0) : decodes_better(c, one, best, 0));
}

static fd_model *choose(comparison *c)
{
    candidate *best = &c->candidates[TIED];
    if (!best->model)
        return NULL;
    double tied_bic = best->model->fit.bic;
    for (size_t kind = 0; kind < CANDIDATES; kind++) {
        candidate *one = &c->candidates[kind];
        if (!one->model)
            continue;
        fd_tell(FD_DETAIL, "%s: loglik %.10g, %zu of 2 x %zu labelled rows wrong",
                candidate_names[kind], one->model->fit.loglik, mended(c, one, NULL), c->labelled);
        if (is_better(c, kind, best, tied_bic))
            best = one;
    }
    fd_model *model = best->model;
    best->model = NULL;
    return model;
}

/* Substates of states that the search finds. Those that have a label are the first classes. */
static fd_model *split_found(comparison *c, size_t states)
{
    fd_search *search = c->search;
    const fd_fit_options *given = search->options;
    fd_fit_options options = *given;
    options.trace = NULL;
    options.checkpoint = NULL;
    search->options = &options;
    fd_model *found = fd_search_states(search, states, false, &(fd_outcome){0}), *tied = NULL,
             *split = NULL;
    search->options = given;
    const char **names = (const char **)c->rows.names;
    size_t labels = search->excerpt.name_count, count = labels;
    for (size_t k = 0; found && k < states; k++) {
        size_t which = 0;
        while (which < labels && strcmp(names[which], found->names[k]) != 0)
            which++;
        if (which == labels)
            names[count++] = fd_copy_text(&c->arena, found->names[k], strlen(found->names[k]));
    }
    int32_t *classes = fd_take(&c->arena, c->count, sizeof *classes);
    c->rows.form = search->form;
    c->rows.held = c->labels;
    if (found && !c->arena.failed && fd_decode_classes(&c->rows, found, classes) == 0 &&
        (tied = fd_fit_groups(&c->rows, classes, NULL, states, "tied", 0)))
        split = fd_split_classes(&c->rows, tied, c->substates, c->substates);
    fd_model_free(found);
    fd_model_free(tied);
    return split;
}

static int open_comparison(comparison *c, size_t states)
{
    const fd_search *search = c->search;
    const fd_excerpt *excerpt = &search->excerpt;
    const fd_starter *starter = search->emission->starter;
    const double *completed = starter->completed(search->form);
    const char **names = (const char **)fd_take(&c->arena, states, sizeof *names);
    for (size_t i = 0; names && i < excerpt->name_count; i++)
        names[i] = fd_copy_text(&c->arena, excerpt->names[i].bytes, excerpt->names[i].size);
    c->labels = excerpt->sample.held;
    c->count = excerpt->sample.rows;
    for (size_t row = 0; c->labels && row < c->count; row++)
        c->labelled += c->labels[row] >= 0;
    c->rows = (fd_labelled){.search = search, .classes = states, .names = names};
    if (!c->arena.failed)
        c->rows.data =
            fd_data_with_values(excerpt->data, completed ? completed : excerpt->sample.values);
    return c->rows.data ? 0 : -1;
}

/* The states by the falling size of their classes, and then by their own. */
static const size_t *rank_states(fd_model *model, const double *occupancy)
{
    size_t states = model->states, *order = fd_take(&model->arena, states, sizeof *order);
    double *totals = fd_doubles(&model->arena, states);
    if (model->arena.failed)
        return NULL;
    for (size_t i = 0; i < states * states; i++)
        if (strcmp(model->names[i / states], model->names[i % states]) == 0)
            totals[i / states] += occupancy[i % states];
    for (size_t k = 0; k < states; k++) {
        size_t rank = 0;
        for (size_t other = 0; other < states; other++)
            rank += totals[other] > totals[k] || (totals[other] == totals[k] && other < k);
        order[rank] = k;
    }
    return order;
}

/* Fits the chosen model to all the data, and gives a copy that needs the search no longer. */
static fd_model *finish(fd_search *search, fd_model *model, unsigned fixed, bool unfitted,
                        fd_outcome *outcome)
{
    fd_fit_options options = *search->options;
    options.fixed = fixed;
    options.max_iterations = unfitted ? 0 : options.max_iterations;
    options.checkpoint = fixed ? NULL : options.checkpoint; /* a resumed fit would free them */
    model->fit = (fd_fit_record){0};
    search->derived_for = NULL;
    search->sample_is_derived = false;
    if (fd_data_derive(search->data, model) < 0 ||
        fd_baum_welch(model, search->data, &(fd_fit_options){.no_prior = options.no_prior},
                      outcome) < 0 ||
        !(model->order = rank_states(model, outcome->occupancy)))
        return NULL;
    model->fit = (fd_fit_record){0};
    if (!unfitted && fd_baum_welch(model, search->data, &options, outcome) < 0)
        return NULL;
    fd_model *copy = fd_model_copy(model, model->order);
    double *sorted = copy ? fd_doubles(&copy->arena, model->states) : NULL;
    if (!sorted) {
        fd_model_free(copy);
        return NULL;
    }
    for (size_t k = 0; k < model->states; k++)
        sorted[k] = outcome->occupancy[model->order[k]];
    outcome->occupancy = sorted;
    return copy;
}

fd_model *fd_classify(fd_search *search, size_t states, bool unfitted, fd_outcome *outcome)
{
    const fd_fit_options *options = search->options;
    comparison c = {.search = search};
    if (fd_setting_count(options, "substates", 1,
                         FD_MIN((size_t)MOST_SUBSTATES, FD_MAX_STATES / states), &c.substates) < 0)
        return NULL;
    if (c.substates > 1 && (options->left_right || !search->emission->starter->discriminate)) {
        fd_set_error(true, FD_SETTING("substates") " goes with neither " FD_SETTING(
                               "left_right") " nor a regression");
        return NULL;
    }
    bool all_named = states == search->excerpt.name_count && states > 1 && !options->left_right;
    if (!search->emission->starter->discriminate || (!all_named && c.substates < 2))
        return fd_search_states(search, states, unfitted, outcome);
    fd_model *chosen = NULL, *model = NULL;
    if (open_comparison(&c, states) == 0)
        chosen = !all_named ? split_found(&c, states) : fit_candidates(&c) == 0 ? choose(&c) : NULL;
    bool alone = c.candidates[LABELLED].decoded && !c.candidates[LABELLED].model;
    for (size_t kind = 0; kind < CANDIDATES; kind++)
        fd_model_free(c.candidates[kind].model);
    fd_data_free(c.rows.data);
    fd_arena_free(&c.arena);
    if (chosen)
        model = finish(search, chosen, alone ? FD_FIX_MEAN | FD_FIX_COV : 0, unfitted, outcome);
    fd_model_free(chosen);
    return model;
}
