#include "hmm/fit/attempt.h"

#include <string.h>

enum { ROWS_A_SEGMENT = 8, MAX_SEGMENTS = 512 };

/*
 * Every fourth start sees time, with a segment for each state, a few, or many short ones. Not
 * without a density: such a score rewards long stays, however alike the states are.
 */
void fd_choose_method(const fd_search *search, fd_start *start, size_t number)
{
    size_t states = start->states, rows = start->sample->rows;
    start->index = number;
    if (!search->emission->is_density)
        return;
    start->index = number - number / 4;
    if (number % 4 < 3)
        return;
    start->index = number / 4;
    size_t finest = FD_MIN(rows / ROWS_A_SEGMENT, (size_t)MAX_SEGMENTS);
    size_t counts[] = {states, 2 * states + 1, finest, finest};
    if (states > 1 && !start->sample->held && finest >= states)
        start->segments = FD_MAX(states, FD_MIN(counts[start->index % FD_COUNT(counts)], finest));
}

/* Even chances would hurry every sequence to the last state, so stays begin at a fair share. */
static void spread_left_right(fd_model *model, const fd_data *data)
{
    size_t states = model->states;
    double leave = FD_MIN(0.5, (double)(states * data->sequences) / (double)data->rows);
    for (size_t from = 0; from < states; from++)
        for (size_t to = 0, later = states - 1 - from; to < states; to++)
            model->transitions[from * states + to] = to < from   ? 0
                                                     : to > from ? leave / (double)later
                                                     : later     ? 1 - leave
                                                                 : 1;
}

/* Held rows reach their states by name, so the names follow the order that a start chose. */
static int name_states(fd_model *model, const fd_excerpt *excerpt, const fd_start *start)
{
    const char **names = fd_take(&model->arena, model->states, sizeof *names);
    if (!names ||
        fd_model_name_states(model, excerpt->names, excerpt->name_count, start->order) < 0)
        return -1;
    for (size_t k = 0; k < model->states; k++) {
        const char *name = start->leader ? start->leader->names[k]
                                         : model->names[start->order ? start->order[k] : k];
        names[k] = fd_copy_text(&model->arena, name, strlen(name)); /* it outlives the leader */
    }
    model->names = names;
    return model->arena.failed ? -1 : 0;
}

/* Under even chances, the first pass would forget what neighbouring rows have shown. */
static void favour_staying(fd_model *model, double leave)
{
    size_t states = model->states;
    for (size_t i = 0; i < states * states; i++)
        model->transitions[i] = leave / (double)states + (i % (states + 1) ? 0 : 1 - leave);
}

fd_model *fd_make_start(const fd_search *search, fd_start *start)
{
    size_t states = start->states;
    fd_model *model = fd_model_for(search->data, states);
    if (!model)
        return NULL;
    model->emission = search->emission;
    if (start->leader) {
        memcpy(model->transitions, start->leader->transitions, states * states * sizeof(double));
    } else if (search->options->left_right) {
        spread_left_right(model, search->data);
        start->order = fd_take(&model->arena, states, sizeof *start->order);
    } else if (start->segments) {
        favour_staying(model, (double)start->segments / (double)start->sample->rows);
    }
    if (!model->arena.failed && fd_adapt_model(model, search->data, search->options) == 0 &&
        search->emission->starter->start(model, search->form, start) == 0 &&
        name_states(model, &search->excerpt, start) == 0)
        return model;
    fd_model_free(model);
    return NULL;
}
