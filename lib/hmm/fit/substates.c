#include "hmm/fit/substates.h"

#include <string.h>

#define FIRST_CLASS 0.5 /* the labelled rows that a state's first class counts for */

enum { ITERATIONS = 10, ATTEMPTS = 5, ROWS_A_STATE = 20 };

/* Holds the data's rows in these classes, or in none. */
static void hold(fd_data *data, const int32_t *held)
{
    uint32_t *codes = (uint32_t *)(void *)data->labels.codes.bytes;
    for (size_t row = 0; data->labels.codes.size && row < data->rows; row++)
        codes[row] = held ? (uint32_t)(held[row] + 1) : 0;
}

static int name_states(fd_model *model, const fd_labelled *rows, const int32_t *classes_of)
{
    const char **names = (const char **)fd_take(&model->arena, model->states, sizeof *names);
    for (size_t k = 0; names && k < model->states; k++) {
        const char *name = rows->names[classes_of ? (size_t)classes_of[k] : k];
        names[k] = fd_copy_text(&model->arena, name, strlen(name));
    }
    model->names = names;
    model->named = true;
    model->substates = model->states > rows->classes;
    return model->arena.failed ? -1 : 0;
}

fd_model *fd_fit_groups(const fd_labelled *rows, const int32_t *groups, const int32_t *classes_of,
                        size_t states, const char *covariance, unsigned fixed)
{
    const fd_search *search = rows->search;
    fd_fit_options options = *search->options;
    options.trace = NULL;
    options.checkpoint = NULL;
    options.max_iterations = FD_MIN(options.max_iterations, (size_t)ITERATIONS);
    options.fixed = fixed | (search->excerpt.is_whole ? 0 : FD_FIX_START);
    fd_model *model = fd_model_for(search->data, states);
    if (!model)
        return NULL;
    model->emission = search->emission;
    hold(rows->data, rows->held);
    if (name_states(model, rows, classes_of) == 0 &&
        fd_adapt_model(model, search->data, &options) == 0 &&
        search->emission->starter->from_groups(model, rows->form, groups, covariance) == 0 &&
        (rows->data->derived.size || fd_data_derive(rows->data, model) == 0) &&
        fd_baum_welch(model, rows->data, &options, &(fd_outcome){0}) == 0)
        return model;
    fd_model_free(model);
    return NULL;
}

static int32_t largest(const double *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return (int32_t)best;
}

typedef struct {
    size_t states, count;
    const int32_t *groups_of; /* each state, or NULL if it is its own group */
    double *sums;
    int32_t *groups;
} decoding;

static int take_likeliest(void *context, size_t first, size_t rows, const double *posterior)
{
    const decoding *d = context;
    for (size_t row = first; row < first + rows; row++, posterior += d->states) {
        memset(d->sums, 0, d->count * sizeof *d->sums);
        for (size_t k = 0; k < d->states; k++)
            d->sums[d->groups_of ? (size_t)d->groups_of[k] : k] += posterior[k];
        d->groups[row] = largest(d->sums, d->count);
    }
    return 0;
}

static int decode(fd_data *data, const fd_model *model, const int32_t *groups_of, size_t count,
                  int32_t *groups)
{
    fd_arena scratch = {0};
    decoding d = {model->states, count, groups_of, fd_doubles(&scratch, count), groups};
    fd_pass *pass = d.sums ? fd_pass_new(data, model) : NULL;
    int status = pass ? fd_pass_posteriors(pass, take_likeliest, &d, &(double){0}) : -1;
    fd_pass_free(pass);
    fd_arena_free(&scratch);
    return status;
}

int fd_decode_classes(const fd_labelled *rows, const fd_model *model, int32_t *classes)
{
    fd_arena scratch = {0};
    int32_t *classes_of = fd_take(&scratch, model->states, sizeof *classes_of);
    for (size_t k = 0; classes_of && k < model->states; k++)
        while (strcmp(rows->names[classes_of[k]], model->names[k]) != 0)
            classes_of[k]++;
    hold(rows->data, NULL);
    int status = classes_of ? decode(rows->data, model, classes_of, rows->classes, classes) : -1;
    fd_arena_free(&scratch);
    return status;
}

typedef struct {
    fd_arena arena;
    const fd_labelled *rows;
    fd_random random;
    size_t count;                 /* of states */
    int32_t *groups, *classes_of; /* each row's state, and each state's class */
} splitting;

/* Appends the states that k-means finds among the rows of one class. */
static int cluster_class(splitting *s, const double *features, size_t width, const int32_t *classes,
                         int32_t which, size_t most)
{
    fd_arena scratch = {0};
    size_t rows = s->rows->data->rows;
    fd_subsample sample = {0};
    double *own = fd_doubles(&scratch, rows * width);
    int32_t *groups = fd_take(&scratch, rows, sizeof *groups);
    for (size_t row = 0; !scratch.failed && row < rows; row++)
        if (classes[row] == which)
            memcpy(own + sample.rows++ * width, features + row * width, width * sizeof *own);
    fd_start start = {.index = 1, /* which sets outliers aside */
                      .random = fd_random_new(fd_random_bits(&s->random), 0),
                      .sample = &sample,
                      .states = FD_MAX(FD_MIN(most, sample.rows / ROWS_A_STATE), (size_t)1)};
    int status = scratch.failed ? -1 : 0;
    if (status == 0 && start.states > 1)
        status = fd_start_groups(&start, own, width, NULL, groups);
    if (status == FD_TOO_FEW_ROWS) {
        memset(groups, 0, rows * sizeof *groups);
        start.states = 1;
        status = 0;
    }
    for (size_t row = 0, at = 0; status == 0 && row < rows; row++)
        if (classes[row] == which) {
            s->groups[row] = groups[at] < 0 ? -1 : (int32_t)s->count + groups[at];
            at++;
        }
    for (size_t k = 0; k < start.states; k++)
        s->classes_of[s->count++] = which;
    fd_arena_free(&scratch);
    return status;
}

/* Unlabelled rows are in the class that the model gives them. */
static int cluster_classes(splitting *s, const fd_model *model, size_t most)
{
    const fd_labelled *rows = s->rows;
    size_t width;
    int32_t *classes = fd_take(&s->arena, rows->data->rows, sizeof *classes);
    const double *features =
        model->emission->starter->whitened(&s->arena, model, rows->form, &width);
    if (s->arena.failed || fd_decode_classes(rows, model, classes) < 0)
        return -1;
    for (size_t row = 0; rows->held && row < rows->data->rows; row++)
        classes[row] = rows->held[row] < 0 ? classes[row] : rows->held[row];
    for (size_t which = 0; which < rows->classes; which++)
        if (cluster_class(s, features, width, classes, (int32_t)which, most) < 0)
            return -1;
    return 0;
}

/* Of a class: its states, their rows, and its labelled rows wherever they are. */
typedef struct {
    size_t states;
    double rows, labelled;
} class_size;

/* A class's labels are a sample of it, so a state may be at most twice their share of its rows. */
static void reassign(splitting *s, size_t state, double rows, double *votes, class_size *sizes)
{
    class_size *from = sizes + s->classes_of[state];
    votes[s->classes_of[state]] += FIRST_CLASS;
    int32_t winner = largest(votes, s->rows->classes);
    class_size *to = sizes + winner;
    if (to == from || from->states == 1 ||
        rows / (to->rows + rows) > 2 * votes[winner] / to->labelled)
        return;
    from->states--;
    from->rows -= rows;
    to->states++;
    to->rows += rows;
    s->classes_of[state] = winner;
}

/*
 * Lets the states settle with no label held, and gives each to the class with most labelled rows in
 * it. One labelled row of a rare form so wins that form for its class, though a linear rule cannot.
 */
static int vote(splitting *s)
{
    const fd_labelled *rows = s->rows;
    fd_labelled unheld = *rows;
    unheld.held = NULL;
    size_t classes = rows->classes;
    double *votes = fd_doubles(&s->arena, s->count * classes),
           *counts = fd_doubles(&s->arena, s->count);
    class_size *sizes = fd_take(&s->arena, classes, sizeof *sizes);
    fd_model *model = s->arena.failed
                          ? NULL
                          : fd_fit_groups(&unheld, s->groups, s->classes_of, s->count, "tied", 0);
    int status = model ? decode(rows->data, model, NULL, s->count, s->groups) : -1;
    fd_model_free(model);
    if (status < 0)
        return -1;
    for (size_t row = 0; row < rows->data->rows; row++) {
        counts[s->groups[row]]++;
        if (rows->held[row] < 0)
            continue;
        votes[(size_t)s->groups[row] * classes + (size_t)rows->held[row]]++;
        sizes[rows->held[row]].labelled++;
    }
    for (size_t k = 0; k < s->count; k++) {
        sizes[s->classes_of[k]].states++;
        sizes[s->classes_of[k]].rows += counts[k];
    }
    for (size_t k = 0; k < s->count; k++)
        reassign(s, k, counts[k], votes + k * classes, sizes);
    return 0;
}

/* Puts the states in the order of their classes, of which each keeps its largest. */
static int renumber(splitting *s, size_t limit)
{
    size_t count = s->count, rows = s->rows->data->rows;
    double *sizes = fd_doubles(&s->arena, count), *candidates = fd_doubles(&s->arena, count);
    int32_t *places = fd_take(&s->arena, count, sizeof *places);
    int32_t *classes_of = fd_take(&s->arena, count, sizeof *classes_of);
    if (s->arena.failed)
        return -1;
    for (size_t row = 0; row < rows; row++)
        if (s->groups[row] >= 0)
            sizes[s->groups[row]]++;
    memset(places, -1, count * sizeof *places);
    s->count = 0;
    for (int32_t which = 0; which < (int32_t)s->rows->classes; which++) {
        for (size_t k = 0; k < count; k++)
            candidates[k] = s->classes_of[k] == which ? sizes[k] : -1;
        for (size_t kept = 0; kept < limit; kept++) {
            int32_t next = largest(candidates, count);
            if (kept > 0 && candidates[next] < 2)
                break;
            candidates[next] = -1;
            places[next] = (int32_t)s->count;
            classes_of[s->count++] = which;
        }
    }
    s->classes_of = classes_of;
    for (size_t row = 0; row < rows; row++)
        s->groups[row] = s->groups[row] < 0 ? -1 : places[s->groups[row]];
    return 0;
}

static fd_model *split_once(const fd_labelled *rows, const fd_model *model, size_t most,
                            size_t limit, size_t attempt)
{
    splitting s = {.rows = rows, .random = fd_random_new(rows->search->options->seed, attempt)};
    s.groups = fd_take(&s.arena, rows->data->rows, sizeof *s.groups);
    s.classes_of = fd_take(&s.arena, rows->classes * most, sizeof *s.classes_of);
    fd_model *split = NULL;
    if (!s.arena.failed && cluster_classes(&s, model, most) == 0 &&
        (!rows->held || vote(&s) == 0) && renumber(&s, limit) == 0)
        split = fd_fit_groups(rows, s.groups, s.classes_of, s.count, "tied", 0);
    fd_arena_free(&s.arena);
    return split;
}

static int count_mistakes(const fd_labelled *rows, const fd_model *model, size_t *mistakes)
{
    fd_arena scratch = {0};
    int32_t *classes = fd_take(&scratch, rows->data->rows, sizeof *classes);
    int status = classes ? fd_decode_classes(rows, model, classes) : -1;
    *mistakes = 0;
    for (size_t row = 0; status == 0 && rows->held && row < rows->data->rows; row++)
        *mistakes += rows->held[row] >= 0 && classes[row] != rows->held[row];
    fd_arena_free(&scratch);
    return status;
}

/* k-means can miss a small form. A few labelled rows that are still wrong are a sign of that. */
fd_model *fd_split_classes(const fd_labelled *rows, const fd_model *model, size_t most,
                           size_t limit)
{
    fd_model *best = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t attempt = 0; attempt < ATTEMPTS; attempt++) {
        size_t mistakes;
        fd_model *split = split_once(rows, model, most, limit, attempt);
        if (!split || count_mistakes(rows, split, &mistakes) < 0) {
            fd_model_free(split);
            fd_model_free(best);
            return NULL;
        }
        fd_model_free(mistakes < fewest ? best : split);
        best = mistakes < fewest ? split : best;
        fewest = FD_MIN(fewest, mistakes);
        if (fewest == 0 || fewest > FD_FEW_MISTAKES)
            break;
    }
    return best;
}
