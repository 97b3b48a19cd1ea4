/* A chain, and optionally an emission on some columns. */
#ifndef FD_HMM_MODEL_H
#define FD_HMM_MODEL_H

#include "fd/curve/layout.h"
#include "fd/stream/stream.h"
#include "fdhmm.h"
#include "hmm/design.h"

typedef struct fd_emission fd_emission;
typedef struct fd_transition fd_transition;

enum { FD_MAX_STATES = 4096 };

/* What a fit leaves on record. */
typedef struct {
    bool present, converged;
    bool unfinished; /* loglik is from before the last update, and aic and bic are unknown */
    size_t iterations, observations, parameters;
    double loglik, aic, bic;
    double log_prior; /* of the parameters that loglik was taken under */
} fd_fit_record;

/* How the rows that a model was fitted to were read, as in fd_read_options. */
typedef struct {
    const char *seq;
    size_t seq_length;
    const char *missing;
} fd_reading_record;

struct fd_model {
    fd_arena arena; /* owns everything below, and the emission's parameters */
    size_t states;
    const char *const *names; /* of each state: its label, or else its number */
    bool named;               /* does any state have a label? */
    bool substates;           /* names may repeat, and the states of one name are reported as one */
    double *start;
    double *transitions; /* states x states: the pooled matrix, and then any others */
    size_t matrices;
    bool free_start; /* a fit learns the start even from one sequence */
    bool left_right; /* the states' order has a meaning */

    const fd_transition *transition;
    void *dynamics;              /* the transition's own parameters, if it has any */
    const fd_emission *emission; /* NULL for a bare chain */
    void *parameters;            /* the emission's own */
    fd_columns columns;          /* values only */
    fd_layout layout;
    fd_design design;

    bool uses_prior; /* in the present fit */
    fd_reading_record reading;
    fd_fit_record fit;
    const size_t *order; /* in which the states are printed, or NULL: see fd_model_copy */
};

/* A uniform chain with no emission. columns may be NULL. */
fd_model *fd_model_new(size_t states, const fd_columns *columns);
/* Gives an empty model its states' numbers for names, and its columns. */
int fd_model_shape(fd_model *model, size_t states, const fd_columns *columns);
fd_model *fd_model_parse(const char *name, fd_label text);
int fd_model_print(const fd_model *model, fd_buffer *out);
/* State k of the copy is state order[k] of the model; order may be NULL. */
fd_model *fd_model_copy(const fd_model *model, const size_t *order);

/* Names the first states after these labels, and the rest by their numbers under `order`. */
int fd_model_name_states(fd_model *model, const fd_label *labels, size_t count,
                         const size_t *order);
/* The first state with this name; the error lists the names that there are. */
int fd_model_find_state(const fd_model *model, fd_label name, size_t *state);

/* Each state's name, or NULL where memory runs out. */
fd_label *fd_state_labels(fd_arena *arena, const fd_model *model);
/* Fails unless a row of the model's columns, with nothing more, can be weighed. */
int fd_check_plain_rows(const fd_model *model);

/* The states that users see: one for each name, in the order in which the names first stand. */
typedef struct {
    size_t count;
    const char *const *names;
    const uint32_t *of; /* for each of the model's states */
} fd_reported;

int fd_reported_states(fd_arena *arena, const fd_model *model, fd_reported *reported);

/* The modelled column if it holds words, or else NULL. */
static inline const fd_variable *fd_model_words(const fd_model *model, size_t column)
{
    const fd_variables *values = &model->design.values;
    return values->count && values->each[column].level_count ? &values->each[column] : NULL;
}

static inline const double *fd_model_transitions(const fd_model *model, size_t context)
{
    return model->transitions + context * model->states * model->states;
}

#endif
