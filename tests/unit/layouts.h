/* One chain, laid out for the engine in each of the ways that a transition can choose. */
#ifndef FD_TESTS_LAYOUTS_H
#define FD_TESTS_LAYOUTS_H

#include "check.h"
#include "hmm/transition/transition.h"

static inline const double *chances_for(const fd_model *model, const double *given)
{
    uint32_t index = 0;
    if (given)
        fd_by.choose(model, given, 1, &index);
    return fd_model_transitions(model, index);
}

/* Each row has a list of its own. The statistics are laid out as those of square matrices. */

static inline fd_chain_shape each_row_shape(const fd_model *model)
{
    size_t size = model->states * model->states;
    return (fd_chain_shape){
        .nodes = model->states, .moves = size, .statistics = model->matrices * size};
}

static inline void each_row_matrix(const fd_model *model, size_t index, const double *given,
                                   double *chances)
{
    (void)index;
    memcpy(chances, chances_for(model, given), model->states * model->states * sizeof *chances);
}

static inline void each_row_accumulate(const fd_model *model, const double *given,
                                       const double *chances, const double *moves, double *sums)
{
    const double *own = chances_for(model, given);
    for (size_t i = 0; i < model->states * model->states; i++) {
        CHECK(chances[i] == own[i]);
        sums[own - model->transitions + (ptrdiff_t)i] += moves[i];
    }
}

/* Each state has a node for even rows and then one for odd rows. */

static inline fd_chain_shape doubled_shape(const fd_model *model)
{
    return (fd_chain_shape){.nodes = 2 * model->states,
                            .moves = 2 * model->states * model->states,
                            .matrices = model->matrices};
}

static inline void doubled_lay_out(const fd_model *model, uint32_t *emission_of, fd_move *moves)
{
    uint32_t states = (uint32_t)model->states;
    for (uint32_t from = 0; from < 2 * states; from++) {
        emission_of[from] = from % states;
        for (uint32_t to = 0; to < states; to++)
            *moves++ = (fd_move){from, from < states ? states + to : to};
    }
}

static inline void doubled_start(const fd_model *model, double *chances)
{
    for (size_t k = 0; k < 2 * model->states; k++)
        chances[k] = k < model->states ? model->start[k] : 0;
}

static inline void doubled_matrix(const fd_model *model, size_t index, const double *given,
                                  double *chances)
{
    size_t size = model->states * model->states;
    (void)given;
    for (size_t i = 0; i < 2 * size; i++)
        chances[i] = fd_model_transitions(model, index)[i % size];
}

typedef enum { SQUARE, EACH_ROW, DOUBLED, LAYOUTS } layout;

/* Makes the model's transitions depend on `day`, which has so many of the values 1, 2 and 3. */
static inline void lay_out_model(fd_model *model, size_t values, layout kind)
{
    static const char *const levels[] = {"1", "2", "3"};
    static fd_transition each_row = {
        .shape = each_row_shape, .matrix = each_row_matrix, .accumulate = each_row_accumulate};
    static fd_transition doubled = {.shape = doubled_shape,
                                    .lay_out = doubled_lay_out,
                                    .start = doubled_start,
                                    .matrix = doubled_matrix};
    fd_variable day = {.name = "day", .level_count = values, .levels = levels, .open = true};
    CHECK(fd_adapt_transition(model, &(fd_variables){values > 0, &day}, &(fd_fit_options){0}) == 0);
    doubled.choose = fd_by.choose;
    if (kind != SQUARE)
        model->transition = kind == EACH_ROW ? &each_row : &doubled;
}

#endif
