/* Where each of a model's variables lies among a reader's columns. */
#ifndef FD_HMM_BINDING_H
#define FD_HMM_BINDING_H

#include "hmm/input.h"

typedef struct {
    fd_variable variable;
    bool is_label; /* or else it is among the reader's values */
    size_t column;
    /* A new label column is of the kind of its first cell that is not missing. */
    enum { FD_UNDECIDED, FD_NUMBERS, FD_WORDS } kind;
    bool learns; /* a new word becomes a level */
    fd_dictionary levels;
    size_t known;   /* the first levels, which came from a model */
    bool met_known; /* one of those has occurred */
} fd_binding;

typedef struct {
    size_t count, capacity;
    fd_binding *each;
} fd_bindings;

/* All zeros can be freed. */
typedef struct {
    fd_arena arena;
    fd_bindings values; /* none if the reader's values are the model's */
    fd_bindings given, trans;
    fd_design design; /* only its counts and lags */
} fd_bound;

int fd_bind(fd_bound *bound, const fd_reader *reader, const fd_input_options *options);
/* The variables with their present levels, which last as long as the bindings. */
int fd_bound_variables(fd_arena *arena, const fd_bindings *bindings, fd_variables *variables);
void fd_bound_free(fd_bound *bound);

#endif
