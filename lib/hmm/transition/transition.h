/*
 * A kind of transition is this table of functions. Nothing else knows one kind from another.
 *
 * It lays the model's states out as a chain of nodes, each of which emits as one state does, and
 * says which matrix of chances leads into each row. Whatever the kind, model->start and the first
 * matrix of model->transitions describe the states for people, and for the search's starts.
 */
#ifndef FD_HMM_TRANSITION_TRANSITION_H
#define FD_HMM_TRANSITION_TRANSITION_H

#include "hmm/model.h"
#include "hmm/settings.h"

typedef struct {
    uint32_t from, to; /* nodes */
} fd_move;

typedef struct {
    size_t nodes;
    /*
     * 0 for square matrices, nodes x nodes, which have the quickest kernels. Or else a matrix is a
     * list of this many chances, one for each move that lay_out lists, and a row costs that much.
     */
    size_t moves;
    size_t matrices;   /* 0 if each row has its own, which must be a list */
    size_t statistics; /* doubles; needed only where each row has its own matrix */
} fd_chain_shape;

/* Expected counts, which add over sequences. */
typedef struct {
    const double *first; /* of each node in a sequence's first row */
    /* Of each entry of each matrix; or, if each row has its own, what `accumulate` made. */
    const double *moves;
    size_t sequences;
} fd_move_counts;

/* `given` is a row's design.trans covariates, NaN where missing; or NULL if none are known. */
struct fd_transition {
    const char *name;    /* for messages: the option that asks for it */
    const char *key;     /* that only its model files have */
    const char *options; /* the settings that it takes, with spaces between */

    /* Do the data's covariates, or the settings, call for this kind? */
    bool (*is_asked)(const fd_variables *covariates, const fd_fit_options *options);
    /*
     * Optional: readies a model for a fit, with model->design.trans as the data numbers it.
     * model->transition is still what it was: plain, or else this kind.
     */
    int (*adapt)(fd_model *model, const fd_variables *covariates, const fd_fit_options *options);
    /* Optional, after `adapt`: sees the covariates of all the rows, to choose its units. */
    void (*scale)(fd_model *model, const double *given, size_t rows);
    /* Optional: reads or writes what it has beyond `start` and `trans`, in model->order. */
    int (*keys)(fd_model *model, fd_keys *keys);

    /* It must not change during a fit. */
    fd_chain_shape (*shape)(const fd_model *model);
    /* For a list: each node's state, and the moves. Without it, nodes are states and all pairs are
     * listed, row by row. */
    void (*lay_out)(const fd_model *model, uint32_t *emission_of, fd_move *moves);
    /* Each node's chance in a sequence's first row. Without it, model->start. */
    void (*start)(const fd_model *model, double *chances);
    /* Matrix `index`, or the row's own. Without it, fd_model_transitions. */
    void (*matrix)(const fd_model *model, size_t index, const double *given, double *chances);
    /* Which matrix leads into each of these rows; `given` is not NULL. Without it, the first. */
    void (*choose)(const fd_model *model, const double *given, size_t rows, uint32_t *indices);

    /* Where each row has its own matrix: adds one row's expected moves. Statistics only add. */
    void (*accumulate)(const fd_model *model, const double *given, const double *chances,
                       const double *moves, double *statistics);
    /* Heeds options->fixed and model->uses_prior, and never lowers the penalised likelihood. */
    int (*update)(fd_model *model, const fd_move_counts *counts, const fd_fit_options *options);
    /* Up to a constant. It is asked only while model->uses_prior. */
    double (*log_prior)(const fd_model *model);
    size_t (*free_parameters)(const fd_model *model, size_t sequences, unsigned fixed);
    /* Optional: lines for people on what the matrices do not show. */
    void (*summarize)(const fd_model *model, fd_buffer *out);
};

extern const fd_transition fd_plain, fd_by, fd_logit, fd_stays, fd_stationary;

/* The kind whose key a model file has. */
const fd_transition *fd_transition_in(const fd_keys *keys);
/* Does any kind take this setting? */
bool fd_transitions_take(const char *option);
/* Gives the model the kind that the data and the options call for. */
int fd_adapt_transition(fd_model *model, const fd_variables *covariates,
                        const fd_fit_options *options);
/* The doubles in fd_move_counts.moves. */
size_t fd_move_statistics(fd_chain_shape shape);

/* The label whose level i has matrix i + 1, or NULL unless the transitions are by just one. */
const fd_variable *fd_model_by(const fd_model *model);
/* The matrix for a value of that label: 0, the pooled one, if the model has not seen it. */
size_t fd_model_context(const fd_model *model, fd_label value);
/* The labels that choose the matrices, with commas between; or the values that choose one. */
const char *fd_by_names(fd_arena *arena, const fd_model *model);
const char *fd_by_values(fd_arena *arena, const fd_model *model, size_t context);

/* How many lengths of a stay have hazards of their own, the tail's included; 0 if none do. */
size_t fd_stay_lengths(const fd_model *model);
/* For any kind: the chances that a stay in the state lasts 1 to `lengths` rows. */
void fd_stay_chances(const fd_model *model, size_t state, size_t lengths, double *chances);

#endif
