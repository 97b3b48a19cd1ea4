/* What the search for starting values needs of an emission, and what it offers one. */
#ifndef FD_HMM_EMISSION_START_H
#define FD_HMM_EMISSION_START_H

#include "hmm/emission/emission.h"

/* The rows that starts are made from: all of small data, seeded stretches of large data. */
typedef struct {
    size_t rows;
    const double *values;
    const double *given; /* as in a tile */
    const uint8_t *begins;
    const double *positions; /* how far along its whole sequence each row is, from 0 to 1 */
    const int32_t *held;     /* each row's state, or -1 where it is free; NULL if all are */
    const bool *precedes;    /* labels x labels: is the second ever the next after the first? */
    size_t labels;           /* 0 unless they must be put in order */
    fd_data *data;           /* these rows, for messages */
    fd_data *drawn_from;     /* all the rows, or NULL if these are all */
} fd_subsample;

/* One attempt at starting values. */
typedef struct {
    size_t index; /* from 0: vary the method with it */
    fd_random random;
    const fd_subsample *sample;
    size_t states;
    size_t segments;        /* if not 0, the groups are to be made of about so many runs of rows */
    const int32_t *parent;  /* if not NULL, the rows' groups with one state fewer: split `index` */
    size_t *order;          /* NULL unless left-right. Out: each state's number in sample->held */
    const fd_model *leader; /* if not NULL, make variant `index` of this model instead */
    bool overlap;           /* none of the first starts found states that lie apart */
    const int32_t *groups;  /* if not NULL, fd_partition gives these */
    bool only_refines;      /* out: the variant is void if it moves rows between states */
} fd_start;

/* A failure, with its message set, that fewer groups or other features may not meet. */
enum { FD_TOO_FEW_ROWS = -2 };

/*
 * Puts each sample row in a group below start->states by k-means on its features, or
 * from their segments (weights may be
 * NULL), honouring held rows and left-right order. A wholly missing row gets -1, and in
 * every other start so does an outlier. It may fail with FD_TOO_FEW_ROWS.
 */
int fd_start_groups(fd_start *start, const double *features, size_t width, const double *weights,
                    int32_t *groups);
/* Each group's mean, count x width. Where a group has no value, the mean of all groups serves. */
int fd_group_means(const double *values, size_t rows, size_t width, const int32_t *groups,
                   size_t count, double *means);

/* How one emission is started. */
typedef struct fd_starter {
    size_t restarts; /* by default */
    /* The form that all starts and all numbers of states share. It outlives those models. */
    const void *(*preprocess)(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                              const fd_fit_options *options);
    /* Gives a model that has only a chain and columns its parameters. */
    int (*start)(fd_model *model, const void *form, fd_start *start);
    /* Optional: the sample's values with their gaps guessed, to compare starts on; or NULL. */
    const double *(*completed)(const void *form);
    /* Optional: what a start earns for states that lie apart, in units of log-likelihood. */
    int (*separation)(const fd_model *model, const void *form, const double *occupancy,
                      double *credit);
    /* Optional: how many variants of the best start should be tried against it. */
    size_t (*variants)(const void *form);
    /* Optional: gives a model that was read the room to derive rows with gaps like these. */
    void (*expect_gaps)(fd_model *model, const fd_subsample *sample);
    /* Optional: learns the law of new rows' distances, unless it has one, from the rows' states. */
    int (*calibrate)(fd_model *model, const fd_subsample *sample, const int32_t *groups);

    /* Optional, all or none: what a fit to classes needs. A row's class or group may be -1. */
    /* A form that suits these classes of the sample's rows. It needs the one that it came from. */
    const void *(*discriminate)(fd_arena *arena, const void *form, const int32_t *classes,
                                size_t count);
    /* As `start`, from the rows' groups, with this covariance unless the options name one. */
    int (*from_groups)(fd_model *model, const void *form, const int32_t *groups,
                       const char *covariance);
    /* The sample as rows x width features, in which the first state's covariance is white. */
    const double *(*whitened)(fd_arena *arena, const fd_model *model, const void *form,
                              size_t *width);
} fd_starter;

#endif
