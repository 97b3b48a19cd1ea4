/*
 * Starts race on a sample, and the winner runs on all the data. A sample can miss a rare episode,
 * so the first winner looks over all the data. If it fits some rows far worse than the rest, a
 * second search adds those to its sample, and from then on the better of the two winners goes on.
 */
#include "hmm/fit/search.h"

#include "hmm/emission/regression/regression.h"
#include "hmm/fit/misfit.h"
#include "hmm/fit/race.h"

#include <math.h>
#include <stdlib.h>

enum { TRIAL_ITERATIONS = 2 };

static int open_with(fd_search *search, fd_data *data, const fd_fit_options *options,
                     const fd_misfits *misfits)
{
    *search =
        (fd_search){.data = data, .options = options, .emission = fd_chosen_emission(options)};
    if (!search->emission || fd_excerpt_open(&search->excerpt, data, options, misfits) < 0 ||
        !(search->blank = fd_model_for(data, 1)))
        return -1;
    if ((fd_has_regressors(search->blank) || fd_setting(options, "transform")) &&
        !(search->emission = fd_with_regression(&search->arena, search->blank, search->emission)))
        return -1;
    search->blank->emission = search->emission;
    search->blank->uses_prior = fd_uses_prior(search->blank, options);
    search->form = search->emission->starter->preprocess(&search->arena, search->blank,
                                                         &search->excerpt.sample, options);
    if (!search->form)
        return -1;
    const double *values = search->emission->starter->completed
                               ? search->emission->starter->completed(search->form)
                               : NULL;
    if (!values)
        return 0;
    search->completed = fd_data_with_values(search->excerpt.data, values);
    return search->completed ? 0 : -1;
}

int fd_search_open(fd_search *search, fd_data *data, const fd_fit_options *options)
{
    return open_with(search, data, options, NULL);
}

static void close_one(fd_search *search)
{
    fd_model_free(search->blank);
    fd_data_free(search->completed);
    fd_excerpt_close(&search->excerpt);
    fd_arena_free(&search->arena);
}

void fd_search_close(fd_search *search)
{
    if (search->wider)
        close_one(search->wider);
    close_one(search);
}

/* The data holds what is derived for one search's form at a time. */
static int derive_data(fd_search *search, const fd_search *owner, const fd_model *model)
{
    if (search->excerpt.is_whole || search->derived_for == owner)
        return 0;
    search->derived_for = owner;
    return fd_data_derive(search->data, model);
}

static int look_for_misfits(fd_search *search, const fd_model *model)
{
    fd_misfits misfits;
    if (search->excerpt.is_whole || search->derived_for)
        return 0;
    if (derive_data(search, search, model) < 0 ||
        fd_find_misfits(search->data, model, &misfits) < 0)
        return -1;
    if (misfits.count == 0 || FD_MAX(search->options->most_states, model->states) == 1)
        return 0;
    fd_tell(FD_DETAIL,
            "some rows fit far worse than the sample's, so starts are also tried with them");
    search->wider = fd_take(&search->arena, 1, sizeof *search->wider);
    return search->wider ? open_with(search->wider, search->data, search->options, &misfits) : -1;
}

/* A state's place by falling occupancy. */
static size_t rank_of(const double *occupancy, size_t states, size_t k)
{
    size_t rank = 0;
    for (size_t other = 0; other < states; other++)
        rank += occupancy[other] > occupancy[k] || (occupancy[other] == occupancy[k] && other < k);
    return rank;
}

static int take_likeliest(void *context, size_t first, size_t rows, const double *posterior)
{
    const fd_search *search = context;
    for (size_t row = first; row < first + rows; row++, posterior += search->parent_states) {
        size_t likeliest = 0;
        for (size_t k = 1; k < search->parent_states; k++)
            likeliest = posterior[k] > posterior[likeliest] ? k : likeliest;
        search->parent[row] = (int32_t)likeliest;
    }
    return 0;
}

/* Keeps the state of each row of the sample, for a fit with one state more to grow from. */
static int keep_parent(fd_search *search, const fd_runner *winner)
{
    size_t rows = search->excerpt.sample.rows,
           states = search->parent_states = winner->model->states;
    if (states >= search->options->most_states || search->excerpt.sample.held ||
        search->options->left_right)
        return 0;
    if (!search->parent)
        search->parent = fd_take(&search->arena, rows, sizeof *search->parent);
    fd_pass *pass = search->parent ? fd_pass_new(search->excerpt.data, winner->model) : NULL;
    double loglik;
    int status = pass ? fd_pass_posteriors(pass, take_likeliest, search, &loglik) : -1;
    fd_pass_free(pass);
    for (size_t row = 0; status == 0 && row < rows; row++)
        search->parent[row] =
            (int32_t)rank_of(winner->outcome.occupancy, states, (size_t)search->parent[row]);
    return status;
}

/* The states by falling occupancy. Those without a label are named for their new places. */
static const size_t *rank_states(fd_model *model, const fd_excerpt *excerpt,
                                 const double *occupancy)
{
    size_t states = model->states, *order = fd_take(&model->arena, states, sizeof *order);
    if (!order)
        return NULL;
    for (size_t k = 0; k < states; k++)
        order[model->left_right ? k : rank_of(occupancy, states, k)] = k;
    if (!model->left_right &&
        fd_model_name_states(model, excerpt->names, excerpt->name_count, order) < 0)
        return NULL;
    return order;
}

/* The winner of one search, ready to run on all the data. */
typedef struct {
    const fd_search *owner;
    fd_runner run;
    double sample_aic;
    fd_model *initial;
} finalist;

static int qualify(fd_search *search, size_t states, bool unfitted, finalist *out)
{
    out->owner = search;
    if (fd_race(search, states, &out->run, unfitted ? &out->initial : NULL) < 0 ||
        keep_parent(search, &out->run) < 0)
        return -1;
    fd_model *model = out->run.model;
    out->sample_aic = model->fit.aic;
    if (!search->excerpt.is_whole)
        model->fit = (fd_fit_record){0};
    /* A fit that is resumed keeps the order of its checkpoint. */
    model->order = rank_states(model, &search->excerpt, out->run.outcome.occupancy);
    return model->order ? 0 : -1;
}

static int try_on_data(fd_search *search, finalist *at)
{
    if (derive_data(search, at->owner, at->run.model) < 0)
        return -1;
    return fd_advance(&at->run, search->data, *search->options, TRIAL_ITERATIONS);
}

/* Free the models of `best` even if this fails. */
static int find_best(fd_search *search, size_t states, bool unfitted, finalist *best)
{
    if (qualify(search, states, unfitted, best) < 0 ||
        look_for_misfits(search, best->run.model) < 0)
        return -1;
    if (!search->wider)
        return 0;
    finalist other = {0};
    search->wider->options = search->options;
    int status =
        qualify(search->wider, states, unfitted, &other) < 0 || try_on_data(search, best) < 0
            ? -1
            : try_on_data(search, &other);
    if (status == 0 && !other.run.outcome.collapsed &&
        other.run.model->fit.bic < best->run.model->fit.bic) {
        finalist loser = *best;
        *best = other;
        other = loser;
    }
    fd_model_free(other.run.model);
    fd_model_free(other.initial);
    return status;
}

int fd_search_begin(fd_search *search, size_t states, fd_draft *draft)
{
    const fd_fit_options *options = search->options;
    finalist best = {0};
    int status = find_best(search, states, false, &best);
    *draft = (fd_draft){.model = best.run.model,
                        .outcome = best.run.outcome,
                        .owner = best.owner,
                        .sample_aic = best.sample_aic};
    for (size_t i = 0; status == 0 && options->trace && i < draft->model->fit.iterations; i++)
        status = options->trace(options->context, i + 1, best.run.trace[i]);
    return status;
}

int fd_search_iterate(fd_search *search, fd_draft *draft, size_t most)
{
    if (derive_data(search, draft->owner, draft->model) < 0)
        return -1;
    return fd_carry_on(draft->model, search->data, *search->options, most, &draft->outcome);
}

fd_model *fd_search_end(const fd_search *search, const fd_draft *draft, fd_outcome *outcome)
{
    const double *occupancy = draft->outcome.occupancy;
    size_t states = draft->model->states;
    const size_t *order = rank_states(draft->model, &search->excerpt, occupancy);
    fd_model *copy = order ? fd_model_copy(draft->model, order) : NULL;
    double *sorted = copy ? fd_doubles(&copy->arena, states) : NULL;
    if (!sorted) {
        fd_model_free(copy);
        return NULL;
    }
    for (size_t k = 0; k < states; k++)
        sorted[k] = occupancy[order[k]];
    *outcome = (fd_outcome){
        .icl = draft->outcome.icl, .collapsed = draft->outcome.collapsed, .occupancy = sorted};
    return copy;
}

fd_model *fd_search_states(fd_search *search, size_t states, bool unfitted, fd_outcome *outcome)
{
    finalist best = {0};
    fd_draft draft = {0};
    int status =
        unfitted ? find_best(search, states, true, &best) : fd_search_begin(search, states, &draft);
    if (unfitted)
        draft = (fd_draft){.model = best.initial, .outcome = best.run.outcome};
    else if (status == 0)
        status = fd_search_iterate(search, &draft, SIZE_MAX);
    fd_model *model = status == 0 ? fd_search_end(search, &draft, outcome) : NULL;
    fd_model_free(draft.model);
    fd_model_free(best.run.model);
    return model;
}
