/* A model's chain of nodes, and its steps in logs, which are exact however extreme the rows are. */
#ifndef FD_HMM_CHAIN_CHAIN_H
#define FD_HMM_CHAIN_CHAIN_H

#include "fd/num/random.h"
#include "hmm/transition/transition.h"

/* Matrices that lie chain->size apart. A square one has padded rows; a list is its own transpose.
 */
typedef struct {
    double *forward, *backward; /* each matrix, and its transpose */
    double *log_forward, *log_backward;
} fd_matrices;

/* The transitions into consecutive rows. */
typedef struct {
    fd_matrices matrices;
    uint32_t *contexts; /* the matrix that leads into each row; NULL if it is always the first */
} fd_steps;

/* Laid out for the kernels. Rows of chances, and messages, are `stride` long. */
typedef struct {
    const fd_model *model;
    size_t nodes, stride;
    uint32_t *emission_of; /* each node's state in the model */
    uint32_t *state_of;    /* and the state that it is reported as */
    bool nodes_are_states; /* emission_of[k] is k */
    fd_reported reported;
    size_t moves; /* as in fd_chain_shape */
    fd_move *move;
    size_t matrices, size; /* 0 matrices if each row has its own */
    fd_matrices table;
    double *start, *log_start;
    size_t work; /* the doubles of scratch that the functions here need */
} fd_chain;

int fd_chain_new(fd_arena *arena, const fd_model *model, fd_chain *chain);
/* Takes the model's present parameters. */
void fd_chain_set(fd_chain *chain);

/* Makes room for the steps into so many rows. */
int fd_steps_new(fd_arena *arena, const fd_chain *chain, size_t rows, fd_steps *steps);
/* Finds them for rows from `at` on. `given` is those rows' covariates, or NULL. */
void fd_find_steps(const fd_chain *chain, const double *given, size_t at, size_t rows,
                   const fd_steps *steps);

static inline fd_matrices fd_matrix_at(const fd_chain *chain, const fd_matrices *all, size_t index)
{
    size_t at = index * chain->size;
    return (fd_matrices){all->forward + at, all->backward + at, all->log_forward + at,
                         all->log_backward + at};
}

static inline size_t fd_context_at(const fd_steps *steps, size_t row)
{
    return steps->contexts ? steps->contexts[row] : 0;
}

static inline fd_matrices fd_step_into(const fd_chain *chain, const fd_steps *steps, size_t row)
{
    return fd_matrix_at(chain, &steps->matrices, fd_context_at(steps, row));
}

/*
 * message += logs, normalised so that its exponentials sum to 1. Returns the log of what they
 * summed to: for a forward message, the row's log density given the past; -inf if impossible.
 */
double fd_chain_absorb(const fd_chain *chain, double *message, const double *logs);
/* Carry a normalised log message across one transition, forward or back. */
void fd_chain_advance(const fd_chain *chain, fd_matrices step, double *message, double *work);
void fd_chain_retrace(const fd_chain *chain, fd_matrices step, double *message, double *work);
/*
 * One row of the forward recursion, all in logs, from the filtered row before it or from NULL at a
 * sequence's start. Returns as fd_chain_absorb does.
 */
double fd_chain_filter(const fd_chain *chain, fd_matrices step, const double *before,
                       const double *logs, double *predicted, double *filtered, double *work);
/* For a list: each move's chance given that its end is reached, from the log message before it. */
void fd_listed_origins(const fd_chain *chain, fd_matrices step, const double *before,
                       double *origins, double *work);

/* For rows not yet seen, on chances. `given` is the covariates of the row moved into, or NULL. */
void fd_chain_predict(const fd_chain *chain, const double *given, const double *from, double *to,
                      double *work);
size_t fd_chain_draw(const fd_chain *chain, const double *given, size_t from, fd_random *random,
                     double *work);

/* out[group] = the sum of the `count` chances that belong to it. */
void fd_add_up(const uint32_t *group_of, size_t count, const double *chances, size_t groups,
               double *out);

/* Sets the error for a row that no path reaches, and returns -1. */
int fd_fail_impossible(const fd_block *block, size_t row);

#endif
