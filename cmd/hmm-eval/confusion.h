/* The table of rows by decoded state and true class. */
#ifndef FD_HMM_EVAL_CONFUSION_H
#define FD_HMM_EVAL_CONFUSION_H

#include "fd/stream/stream.h"

/* One of the two labellings. Its classes are sorted: numbers by value, then the rest. */
typedef struct {
    size_t count;
    fd_label *names; /* each followed by a NUL */
    double *totals;
} fd_labelling;

typedef struct {
    fd_labelling states, truths;
    double *counts; /* states x truths */
    size_t rows, skipped;
} fd_confusion;

/* Reads to the end. state may be NULL, for the column that hmm-decode wrote last. */
int fd_count_confusion(fd_arena *arena, fd_reader *reader, const char *state, const char *truth,
                       fd_confusion *table);

/* Measures of agreement that need no pairing: 1 for the same partition, about 0 by chance. */
double fd_adjusted_rand_index(const fd_confusion *table);
double fd_adjusted_mutual_information(const fd_confusion *table);

#endif
