/* What a model reads beyond plain numbers in its own columns: words, covariates, earlier rows. */
#ifndef FD_HMM_DESIGN_H
#define FD_HMM_DESIGN_H

#include "fd/stream/keys.h"

enum { FD_MAX_LEVELS = 1000, FD_MAX_LAG = 10000, FD_MAX_LAGS = 1000 };

/* A column. One of words holds the number of its level, from 0. NaN is missing. */
typedef struct {
    const char *name;
    size_t level_count; /* 0 for a column of numbers */
    const char *const *levels;
    bool smooth; /* it acts through a spline basis */
    bool open;   /* a later fit may add levels */
} fd_variable;

typedef struct {
    size_t count;
    fd_variable *each;
} fd_variables;

/* All zeros is a model of numbers that is conditioned on nothing. */
typedef struct {
    fd_variables values; /* the modelled columns, or none if they are all numbers */
    fd_variables given;  /* the emission's covariates */
    fd_variables trans;  /* the transitions' covariates */
    size_t lag_count;
    const size_t *lags; /* rising */
} fd_design;

/*
 * The numbers that an emission is given for one row of `width` values: the row's covariates, and
 * then for each lag that earlier row's values and covariates, which are NaN before the sequence.
 */
static inline size_t fd_given_width(const fd_design *design, size_t width)
{
    return design->given.count + design->lag_count * (width + design->given.count);
}

int fd_copy_variables(fd_arena *arena, const fd_variables *from, fd_variables *to);
int fd_copy_design(fd_arena *arena, const fd_design *from, fd_design *to);
/* The same names in the same order, and with `levels` the same levels. */
bool fd_same_variables(const fd_variables *a, const fd_variables *b, bool levels);
bool fd_same_lags(const fd_design *a, const fd_design *b);
/* From a list such as 1,7 or 1-4. */
int fd_parse_lags(fd_arena *arena, const char *list, fd_design *design);

/* Reads or writes a list of words, of which no two may be the same. */
int fd_distinct_keys(fd_keys *keys, const char *key, const char *const **words, size_t *count);
/* Reads or writes `key` with the names, and `key-levels-N` for each column of words. */
int fd_variable_keys(fd_keys *keys, const char *key, fd_variables *variables);
/* All but design->trans, whose keys are the transition's. */
int fd_design_keys(fd_keys *keys, const fd_columns *columns, fd_design *design);

#endif
