/*
 * Rows of chances that sum to 1, as every kind of transition has. A zero forbids, and stays.
 *
 * The prior on a row is one move, spread evenly over those that are allowed. A move that n others
 * never made then has a chance of about 1 / n, and one that is common is barely touched.
 */
#ifndef FD_HMM_TRANSITION_CHANCES_H
#define FD_HMM_TRANSITION_CHANCES_H

#include "hmm/model.h"

#define FD_LEAST_CHANCE 1e-300 /* so that only a zero that was given is a zero */
#define FD_LEAST_COUNT 1e-10   /* with less in a whole row, it keeps its chances */

/* chances = counts + weight x target, normalised. A NULL target is even. */
void fd_shrink_chances(double *chances, const double *counts, const double *target, double weight,
                       size_t width);
/* The likeliest chances, under the prior if the model uses it. */
void fd_estimate_chances(const fd_model *model, double *chances, const double *counts,
                         size_t width);
double fd_chances_log_prior(const double *chances, size_t rows, size_t width);
size_t fd_free_chances(const double *chances, size_t rows, size_t width);

/* One sequence is one draw of the first state, which would force every new one into it. */
static inline bool fd_learns_start(const fd_model *model, size_t sequences, unsigned fixed)
{
    return (sequences > 1 || model->free_start) && !(fixed & FD_FIX_START);
}

/* Read or write a vector or a matrix, and check what is read. */
void fd_chance_keys(fd_keys *keys, const char *key, double **chances, size_t width);
void fd_chance_matrix_keys(fd_keys *keys, const char *key, double **chances, size_t rows,
                           size_t width);

#endif
