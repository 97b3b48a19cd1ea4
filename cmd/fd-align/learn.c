/*
 * As in k-means, rows are matched to templates and templates are set to the means of their aligned
 * rows, in turn. Curves of another form have no one good place on a template, so the rows that fit
 * worst start a further template, which is kept if it turns out unlike the others.
 */
#include "learn.h"

#include "fd/num/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN_GAIN 0.01 /* of the mean misfit, in one round */
#define ALIKE 0.9     /* the fit of one template to another that it adds nothing to */

enum { MAX_ROUNDS = 12, ROWS_PER_SEED = 20, MIN_MEMBERS = 8 };

typedef struct {
    fd_matcher *matcher;
    const fd_shape *shape;
    const double *values;
    size_t rows, size, work_size;
    fd_match *matches;
    double *aligned, *places; /* of each row */
    double *mean, *mean_places, *fits, *work;
    double *kept; /* the templates before the last was added */
} learner;

static int match_row(void *context, size_t row, size_t thread)
{
    const learner *l = context;
    const double *values = l->values + row * l->size;
    double *places = l->places + row * l->shape->points, *aligned = l->aligned + row * l->size;
    l->matches[row] = fd_best_match(l->matcher, values, places, l->work + thread * l->work_size);
    fd_sample_at(l->shape, values, places, l->shape->points, aligned);
    return 0;
}

/*
 * The mean of the template's rows, with each point at its mean place, so that on average they do
 * not move. Returns their number, or 0 if they make no template.
 */
static size_t average(const learner *l, size_t template)
{
    size_t n = l->shape->points, members = 0;
    memset(l->mean, 0, l->size * sizeof *l->mean);
    memset(l->mean_places, 0, n * sizeof *l->mean_places);
    for (size_t row = 0; row < l->rows; row++) {
        if (l->matches[row].template != template)
            continue;
        members++;
        for (size_t j = 0; j < l->size; j++)
            l->mean[j] += l->aligned[row * l->size + j];
        for (size_t j = 0; j < n; j++)
            l->mean_places[j] += l->places[row * n + j];
    }
    if (members == 0)
        return 0;
    for (size_t j = 0; j < n; j++)
        l->mean_places[j] /= (double)members;
    fd_shape moved = {l->shape->curves, n, l->mean_places};
    double *out = l->matcher->templates + template * l->size;
    fd_sample_at(&moved, l->mean, l->shape->grid, n, out);
    return fd_normalise(l->shape, out) ? members : 0;
}

/* Gives the members of the template that has fewest. */
static int settle(learner *l, size_t *fewest)
{
    double last = INFINITY;
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        fd_matcher_update(l->matcher);
        if (fd_parallel(l->rows, match_row, l))
            return -1;
        *fewest = l->rows;
        for (size_t t = 0; t < l->matcher->count; t++) {
            size_t members = average(l, t);
            *fewest = FD_MIN(*fewest, members);
        }
        double misfit = 0;
        for (size_t row = 0; row < l->rows; row++)
            misfit += 1 - l->matches[row].fit;
        if (misfit > (1 - MIN_GAIN) * last)
            break;
        last = misfit;
    }
    return 0;
}

/* The mean of the rows that fit worst. */
static void add_seed(const learner *l)
{
    for (size_t row = 0; row < l->rows; row++)
        l->fits[row] = l->matches[row].fit;
    qsort(l->fits, l->rows, sizeof *l->fits, fd_compare_doubles);
    double limit = l->fits[l->rows / ROWS_PER_SEED];
    for (size_t row = 0; row < l->rows; row++)
        if (l->matches[row].fit <= limit)
            l->matches[row].template = l->matcher->count;
    average(l, l->matcher->count++);
}

/* Under twice the usual movement, since each template may be off centre. */
static bool last_is_new(const learner *l, const fd_matcher *wide)
{
    fd_matcher earlier = *wide;
    earlier.count = l->matcher->count - 1;
    fd_matcher_update(&earlier);
    return fd_best_match(&earlier, earlier.templates + earlier.count * l->size, l->mean_places,
                         l->work)
               .fit < ALIKE;
}

static int grow(learner *l, const fd_matcher *wide, size_t most)
{
    fd_matcher *m = l->matcher;
    size_t fewest;
    m->count = 1;
    memcpy(l->aligned, l->values, l->rows * l->size * sizeof *l->aligned);
    for (size_t i = 0; i < l->rows * l->shape->points; i++)
        l->places[i] = l->shape->grid[i % l->shape->points];
    if (average(l, 0) == 0) /* the rows cancel out */
        memcpy(m->templates, l->values, l->size * sizeof *m->templates);
    if (settle(l, &fewest))
        return -1;
    while (m->count < most) {
        size_t bytes = m->count * l->size * sizeof *l->kept;
        memcpy(l->kept, m->templates, bytes);
        add_seed(l);
        if (settle(l, &fewest))
            return -1;
        if (fewest < MIN_MEMBERS || !last_is_new(l, wide)) {
            memcpy(m->templates, l->kept, bytes);
            m->count--;
            break;
        }
    }
    return 0;
}

int fd_learn_templates(fd_matcher *m, const double *values, size_t rows, size_t most)
{
    fd_arena arena = {0};
    const fd_shape *shape = &m->warping.shape;
    size_t size = shape->curves * shape->points;
    fd_matcher wide = *m;
    wide.shift *= 2;
    wide.warping.band *= 2;
    learner l = {.matcher = m,
                 .shape = shape,
                 .values = values,
                 .rows = rows,
                 .size = size,
                 .work_size = fd_match_work(&wide),
                 .matches = fd_take(&arena, rows, sizeof *l.matches),
                 .aligned = fd_doubles(&arena, rows * size),
                 .places = fd_doubles(&arena, rows * shape->points),
                 .mean = fd_doubles(&arena, size),
                 .mean_places = fd_doubles(&arena, shape->points),
                 .fits = fd_doubles(&arena, rows),
                 .work = fd_doubles(&arena, fd_threads() * fd_match_work(&wide)),
                 .kept = fd_doubles(&arena, most * size)};
    int status = arena.failed ? -1 : grow(&l, &wide, most);
    fd_arena_free(&arena);
    return status;
}
