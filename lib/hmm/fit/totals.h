/* What an update needs. Totals of two sets of sequences add up to those of their union. */
#ifndef FD_HMM_FIT_TOTALS_H
#define FD_HMM_FIT_TOTALS_H

#include "hmm/emission/emission.h"

typedef struct {
    size_t size;
    double *sums;          /* all that follow, end to end */
    double *statistics;    /* the emission's */
    double *occupancy;     /* expected rows in each state */
    double *start, *moves; /* as in fd_move_counts */
    size_t rows, sequences;
    double loglik, entropy;
} fd_totals;

int fd_totals_new(fd_arena *arena, const fd_model *model, fd_totals *totals);
void fd_totals_add(fd_totals *to, const fd_totals *from);
/* The expected number of rows in each state; 0 for one that is as good as empty. */
void fd_occupancy(const fd_model *model, const fd_totals *totals, double *occupancy);

#endif
