/*
 * The frame in which wide rows are modelled: one fixed Gaussian, learnt from all states together.
 * With y = (x - centre) / units its covariance is F = I + sum (variance_i - 1) axis_i axis_i'.
 * The whitened coordinates are w_i = axis_i . y / sqrt(variance_i), and states differ only in the
 * `kept` scores z = rotation w.
 */
#ifndef FD_HMM_EMISSION_GAUSS_FRAME_H
#define FD_HMM_EMISSION_GAUSS_FRAME_H

#include "fd/num/random.h"
#include "fd/stream/keys.h"
#include "hmm/emission/gauss/kernels.h"

enum { FD_MAX_AXES = 1024, FD_GATHERED = 64 /* loadings that are multiplied at once */ };

typedef struct {
    size_t width, count, kept; /* count is 0 where there is no frame */
    double *centre, *units;    /* width */
    double *variances;         /* count, each at least 1 */
    double *axes;              /* count x width, orthonormal */
    double *rotation;          /* kept x count, orthonormal; NULL picks the first coordinates */
    /* What fd_frame_prepare adds. */
    double *origin, *inverse_units; /* padded */
    double *loadings;               /* width x padded count: the axes, transposed */
    double *shrink, *signal;        /* 1 / sqrt(variance) and sqrt(1 - 1 / variance) */
    double *to_scores;              /* count x padded kept: from the products with the axes */
    double *score_loadings;         /* width x padded kept: from y */
    double *outside_precisions;     /* the diagonal of y's, less what is due to the scores */
    double *precision;              /* of y, in padded rows; NULL if the frame is too wide */
    double *outside_table; /* that less the scores' part; NULL unless a byte can hold a column */
    double *log_units, log_det;
} fd_frame;

/* What follows a row's scores. Filled gaps list their columns, a byte each, over the last two. */
enum { FD_OUTSIDE, FD_OBSERVED, FD_LOG_DET, FD_UNKNOWNS, FD_DERIVED, FD_GAP_COLUMNS = FD_LOG_DET };

/* Does fd_frame_derive fill so many gaps? */
static inline bool fd_frame_fills(const fd_frame *frame, size_t missing)
{
    return frame->outside_table && missing <= FD_FEW_GAPS && missing < frame->width;
}

/*
 * A row as every state needs it. The missing values move its point along `unknowns` directions:
 * under the frame, z = point + directions' w with w standard normal.
 */
typedef struct {
    const double *point;
    const double *directions; /* unknowns x padded kept */
    size_t observed, unknowns;
    double outside;        /* the squared distance under the frame, less |point|^2 */
    double log_det;        /* of the frame's covariance on the observed columns */
    const size_t *missing; /* without a frame: the column that each direction picks */
} fd_view;

/* What conditioning on a row leaves behind, for questions about its missing columns. */
typedef struct {
    fd_view view;
    size_t missing;
    const size_t *columns; /* the missing ones */
    bool by_columns;
    size_t order, span; /* the system's rows, and the stride of `cross` */
    double *lower, *cross, *amounts;
} fd_conditioned;

/* Takes the next `count` doubles of scratch. */
static inline double *fd_carve(double **work, size_t count)
{
    double *taken = *work;
    *work += fd_padded(count);
    return taken;
}

int fd_frame_prepare(fd_arena *arena, fd_frame *frame);
int fd_frame_keys(fd_keys *keys, size_t width, fd_frame *frame);
/* Doubles of scratch that any function below needs. */
size_t fd_frame_work(const fd_frame *frame);

/* The precision among n columns of y, from their loadings. work has count x padded n. */
void fd_frame_precision(const fd_frame *frame, const double *loadings, size_t n, double *out,
                        size_t out_stride, double *work);
/* Padded rows: y with 0 in its gaps, and its products with the axes. norms gets |y|^2. */
void fd_frame_standardise(const fd_frame *frame, const double *values, size_t rows, double *y,
                          double *products, double *norms, bool *gappy);
/* Each row of out, `stride` apart, gets the kept scores and then `outside`; NaN if it has gaps. */
void fd_frame_project(const fd_frame *frame, const double *values, size_t rows, double *out,
                      size_t stride, double *work);
/* The same with FD_OBSERVED, and with a few gaps filled by their expected values. A lone row leaves
 * its y at the start of `work`. */
void fd_frame_derive(const fd_frame *frame, const double *values, size_t rows, double *out,
                     size_t stride, double *work);
/* The curve with these scores and nothing outside them. */
void fd_frame_curve(const fd_frame *frame, const double *scores, double *row);
/* The same less the centre. */
void fd_frame_shift(const fd_frame *frame, const double *scores, double *row);
/* row NULL is wholly missing. The result lies in the scratch that it takes from *work. */
fd_conditioned fd_frame_condition(const fd_frame *frame, const double *row, double **work);
/* Of one missing column's y under the frame: its mean. */
double fd_frame_expect(const fd_frame *frame, const fd_conditioned *given, size_t column);
/* Its variance, for the gap-th missing column; `shared` gets its covariances with the scores. */
double fd_frame_spread(const fd_frame *frame, const fd_conditioned *given, size_t column,
                       size_t gap, double *shared, double *work);
/* For each missing column in turn, a draw of its y less that mean. */
void fd_frame_draw(const fd_frame *frame, const fd_conditioned *given, fd_random *random,
                   double *deviations, double *work);

#endif
