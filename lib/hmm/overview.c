/*
 * Long-run shares come from state reduction (Grassmann, Taksar and Heyman 1985), which never
 * subtracts. States are removed from the last down, their flows passing on to those that remain.
 * One with no way out stays, as the root of a closed class, and collects the starts that end there.
 */
#include "hmm/overview.h"

#include <math.h>

typedef struct {
    size_t states;
    double *flows, *start, *onward;
    double *exits; /* each state's chance of leaving when its turn came; 0 for a root */
    size_t *roots;
} reduction;

static void remove_state(reduction *r, size_t k)
{
    size_t states = r->states;
    double *out = r->onward;
    for (size_t j = 0; j < states; j++) {
        out[j] = j == k || r->exits[j] > 0 ? 0 : r->flows[k * states + j];
        r->exits[k] += out[j];
    }
    if (r->exits[k] == 0)
        return;
    for (size_t j = 0; j < states; j++)
        out[j] /= r->exits[k];
    for (size_t i = 0; i <= k; i++) {
        double *row = i < k ? r->flows + i * states : r->start, through = row[k];
        for (size_t j = 0; through > 0 && j < states; j++)
            row[j] += through * out[j];
    }
}

/* Keeps each class's shares summing to 1. */
static void restore_state(reduction *r, size_t k, double *shares)
{
    double inflow = 0;
    r->roots[k] = k;
    for (size_t i = 0; i < k; i++)
        if (shares[i] * r->flows[i * r->states + k] > 0) {
            inflow += shares[i] * r->flows[i * r->states + k];
            r->roots[k] = r->roots[i];
        }
    shares[k] = r->exits[k] > 0 ? inflow / (inflow + r->exits[k]) : 1;
    for (size_t i = 0; i < k; i++)
        if (r->roots[i] == r->roots[k])
            shares[i] *= r->exits[k] / (inflow + r->exits[k]);
}

double *fd_long_run_shares(fd_arena *arena, const fd_model *model)
{
    size_t states = model->states;
    reduction r = {states,
                   fd_doubles(arena, states * states),
                   fd_doubles(arena, states),
                   fd_doubles(arena, states),
                   fd_doubles(arena, states),
                   fd_take(arena, states, sizeof(size_t))};
    double *shares = fd_doubles(arena, states);
    if (arena->failed)
        return NULL;
    memcpy(r.flows, model->transitions, states * states * sizeof(double));
    memcpy(r.start, model->start, states * sizeof(double));
    for (size_t k = states; k--;)
        remove_state(&r, k);
    for (size_t k = 0; k < states; k++)
        restore_state(&r, k, shares);
    for (size_t k = 0; k < states; k++)
        shares[k] *= r.start[r.roots[k]];
    return shares;
}

double fd_leaving_chance(const fd_model *model, size_t state)
{
    double leaving = 0;
    for (size_t k = 0; k < model->states; k++)
        leaving += k == state ? 0 : model->transitions[state * model->states + k];
    return leaving;
}

double fd_mean_stay(const fd_model *model, size_t state)
{
    double leaving = fd_leaving_chance(model, state);
    return leaving > 0 ? 1 / leaving : INFINITY;
}
