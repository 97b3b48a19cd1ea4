/* The chain's steps in logs, which are exact however extreme the emissions are. */
#ifndef FD_HMM_CHAIN_CHAIN_H
#define FD_HMM_CHAIN_CHAIN_H

#include "hmm/model.h"

/* A model's start and transitions, laid out for the kernels. Rows and messages are `stride` long.
 */
typedef struct {
    size_t states, stride, matrices;
    double *log_start;
    double *forward, *backward; /* each matrix, and its transpose */
    double *log_forward, *log_backward;
} fd_chain;

int fd_chain_new(fd_arena *arena, const fd_model *model, fd_chain *chain);
/* Takes the model's present start and transitions. */
void fd_chain_set(fd_chain *chain, const fd_model *model);

/*
 * message += logs, normalised so that its exponentials sum to 1. Returns the log of what they
 * summed to: for a forward message, the row's log density given the past; -inf if impossible.
 */
double fd_chain_absorb(const fd_chain *chain, double *message, const double *logs);
/* Carries a normalised log message across one transition. work is 2 * stride doubles. */
void fd_chain_advance(const fd_chain *chain, size_t context, double *message, double *work);
void fd_chain_retrace(const fd_chain *chain, size_t context, double *message, double *work);

/*
 * Do these rows of log emissions lead to the same prediction from every state? Then what comes
 * before them and what comes after say nothing of each other. work is (states + 2) * stride
 * doubles.
 */
bool fd_chain_forgets(const fd_chain *chain, const double *logs, const uint32_t *contexts,
                      size_t rows, double *work);

/* Sets the error for a row that no path reaches, and returns -1. */
int fd_fail_impossible(const fd_block *block, size_t row);

#endif
