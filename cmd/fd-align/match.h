/* The template that a row's normalised curves fit best, and how they must move to do so. */
#ifndef FD_ALIGN_MATCH_H
#define FD_ALIGN_MATCH_H

#include "warp.h"

enum { FD_MAX_TEMPLATES = 8 };

typedef struct {
    fd_warping warping; /* whose band is 0 for shifts alone */
    double shift;       /* the most, in samples */
    size_t count;
    double *templates;  /* FD_MAX_TEMPLATES rows, of which `count` are in use */
    double *transposed; /* the same, by point */
} fd_matcher;

typedef struct {
    size_t template;
    double fit; /* a correlation, less any penalty */
} fd_match;

/* To be called whenever the templates have changed. */
void fd_matcher_update(fd_matcher *m);
/* Doubles of scratch that fd_best_match needs. */
size_t fd_match_work(const fd_matcher *m);
/* `places` gets, for each point of the template, the place in the curves that matches it. */
fd_match fd_best_match(const fd_matcher *m, const double *values, double *places, double *work);

#endif
