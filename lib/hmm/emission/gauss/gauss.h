/*
 * The Gaussian and Student t emissions. A state has a location and a covariance over `dims`
 * coordinates, which are the columns themselves or, for wide rows, the scores of a frame. Outside
 * the scores all states have the frame's covariance times one `noise`. The t is that Gaussian with
 * its whole covariance divided by a gamma variable u of mean 1.
 */
#ifndef FD_HMM_EMISSION_GAUSS_GAUSS_H
#define FD_HMM_EMISSION_GAUSS_GAUSS_H

#include "hmm/emission/gauss/frame.h"
#include "hmm/emission/start.h"

#define FD_GAUSS_FLOOR 1e-8 /* the least variance, as a share of the data's */

typedef enum { FD_SPHERICAL, FD_DIAGONAL, FD_FULL, FD_SHARED } fd_structure;

/* What a fit does not change. */
typedef struct {
    fd_structure structure;
    size_t rank; /* of the part that each state adds to a shared covariance; 0 is tied */
    size_t dims;
    fd_frame frame;
    double *floors; /* the least variance of each coordinate, then of the noise under a frame */
    size_t flat;    /* directions in which the data does not vary */
    bool learns_df, many_gaps;
    size_t usual_gaps; /* the directions that a derived row has room for */
    /* See prior.c. The shape is laid out like one state's covariance, or NULL for no prior. */
    double prior_rows, *prior_shape;
} fd_gauss_form;

enum { FD_TAIL_SCALE, FD_TAIL_POWER, FD_TAIL_DEPENDENCE, FD_TAIL_DF, FD_TAIL_NUMBERS };

typedef struct {
    fd_gauss_form form;
    double df;             /* infinite for the Gaussian */
    double long_gap_power; /* of the tail's law */
    double noise;
    double *tail;  /* see tail.c; NULL unless it is calibrated */
    double *means; /* states x columns */
    double *skews; /* the same: what a forecast adds to those, measured after a fit; or NULL */
    double *covariances; /* states x dims x dims; states x dims where they are diagonal */
    double *shared;      /* dims x dims */
    /* What fd_gauss_refresh makes of those. Rows are padded. */
    double *locations;
    double *roots, *whiteners, *transposed; /* L with L L' = covariance, L^-1 and its transpose */
    double *precisions;        /* inverse covariances; diagonal ones have nothing else */
    double *weighted_loadings; /* see few_gaps.c: S C^-1, if the frame fills gaps */
    double *log_dets, prior_log_det;
    double
        *log_normalisers; /* the log of the density's constant, by the number of observed values */
    double *work;
    /* The regression whose residuals this is the density of, or NULL; it sets these three. */
    struct fd_regression *regression;
    size_t regressors; /* on which the locations depend */
    double *slopes;    /* states x regressors x padded dims */
} fd_gauss_model;

/*
 * Under a regression each derived row ends with terms that the regression writes: a factor on the
 * row's covariance, a number to add to its log density, a 1 and the regressors, and then the
 * residuals, which stand in for the row's values.
 */
enum { FD_WIDENING, FD_LOG_JACOBIAN, FD_CONSTANT, FD_REGRESSORS };

static inline bool fd_gauss_is_diagonal(const fd_gauss_form *form)
{
    return form->structure <= FD_DIAGONAL;
}

/* Flat directions reward small df without limit, and inflate the others by 1 + flat / df. */
static inline double fd_gauss_least_df(const fd_gauss_form *form)
{
    return FD_MAX(2.1, (double)form->flat * (double)form->flat);
}

/* The numbers in one state's covariance. */
static inline size_t fd_gauss_entries(const fd_gauss_form *form)
{
    return fd_gauss_is_diagonal(form) ? form->dims : form->dims * form->dims;
}

/*
 * A state's statistics are these totals, then the sum of u (point - location) and the lower half
 * of its products, in padded rows. Each is weighted by the posterior.
 */
enum { FD_WEIGHT, FD_SUM_U, FD_SUM_LOG_U, FD_SUM_OUTSIDE, FD_SUM_OBSERVED, FD_TOTALS = FD_PAD };

static inline size_t fd_gauss_statistics(const fd_gauss_form *form)
{
    return FD_TOTALS + (1 + (fd_gauss_is_diagonal(form) ? 1 : form->dims)) * fd_padded(form->dims);
}

/*
 * Under a regression, all of those are followed by a matrix for each state. With x the 1 and the
 * regressors, it sums u x times the padded point less its location, and then u x x'.
 */
static inline size_t fd_gauss_products_stride(const fd_gauss_model *self)
{
    return fd_padded(self->form.dims) + fd_padded(1 + self->regressors);
}

static inline size_t fd_gauss_products_at(const fd_model *model, size_t state)
{
    const fd_gauss_model *self = model->parameters;
    return model->states * fd_gauss_statistics(&self->form) +
           state * (1 + self->regressors) * fd_gauss_products_stride(self);
}

/* parameters.c */
int fd_gauss_parse_structure(const char *text, fd_gauss_form *form);
/* Once the form is known, makes room for what fd_gauss_refresh fills. */
int fd_gauss_prepare(fd_model *model);
/* Fails, giving the state, if a covariance is not positive definite. */
int fd_gauss_refresh(const fd_model *model, size_t *state);
int fd_gauss_keys(fd_model *model, fd_keys *keys);
int fd_gauss_conform(fd_model *model, const fd_fit_options *options);
size_t fd_gauss_free_parameters(const fd_model *model, unsigned fixed);
void fd_gauss_summarize(const fd_model *model, size_t state, fd_buffer *out);

/* gaps.c */

/* Up to FD_PAD rows with gaps. Of their views only the numbers are kept. */
typedef struct {
    fd_unknowns problem;
    size_t most; /* unknowns in any row */
    fd_view views[FD_PAD];
    const double *regressors[FD_PAD]; /* of each row, if its location depends on any */
    double *centres, *location;
    /* Under the last state: of the observed values, squared distance and log |covariance|. */
    double squares[FD_PAD], log_dets[FD_PAD];
    double outside[FD_PAD]; /* the likeliest completion's squared distance outside the scores */
} fd_gaps;

/* One such row under one state: its likeliest completion, and the spread around that. */
typedef struct {
    double square;
    double *point;
    double *factor; /* rows j, one for each unknown: the point's covariance is sum j j' / u */
} fd_completion;

size_t fd_gauss_gap_work(const fd_gauss_form *form);
/* Without a frame. row NULL is wholly missing. These take their results' memory from *work. */
fd_view fd_gauss_plain_view(const fd_gauss_model *self, const double *row, double **work);
void fd_gaps_begin(fd_gaps *gaps, const fd_gauss_form *form, size_t most, double **work);
void fd_gaps_add(fd_gaps *gaps, const fd_view *view);
/* Either finds squares and log_dets, or prepares for fd_gaps_completion. */
void fd_gaps_solve(fd_gaps *gaps, const fd_gauss_model *self, size_t state, bool completes);
/* The covariance that the factor makes is multiplied by the weight. */
fd_completion fd_gaps_completion(const fd_gaps *gaps, size_t row, double weight, double *point,
                                 double *factor);
/* All of that for one row. */
fd_completion fd_gauss_complete(const fd_gauss_model *self, size_t state, const fd_view *view,
                                double **work);

/* Adds sum j j' over padded rows j to the products among a state's statistics. */
void fd_gauss_add_spread(size_t dims, const double *factors, size_t count, double *totals);

/* few_gaps.c */

/* How many gaps were filled in a derived row. */
static inline size_t fd_gauss_few_gaps(const fd_gauss_form *form, const double *derived)
{
    size_t missing = form->frame.width - (size_t)(int64_t)derived[form->dims + FD_OBSERVED];
    return fd_frame_fills(&form->frame, missing) ? missing : 0;
}

/* Some of a tile's derived rows, which are `size` apart, by rising number of filled gaps. */
typedef struct {
    const double *derived;
    size_t size, count;
    const size_t *rows;
} fd_gappy_rows;

/* Lists all the tile's rows in that order. Returns how many have no filled gaps. */
size_t fd_gauss_order_rows(const fd_gauss_form *form, const fd_tile *tile, size_t size,
                           size_t *order);
/* From the measures of the filled rows, each states x FD_TILE, to those of the observed values. */
void fd_gauss_measure_few(const fd_model *model, const fd_gappy_rows *list, double *squares,
                          double *log_dets, double *work);
/*
 * Gives the rows' likeliest scores, in padded rows, and adds all else that they bring to a state's
 * totals. Each row has its chance of the state, and a weight on its squares.
 */
void fd_gauss_complete_few(const fd_gauss_model *self, size_t state, const fd_gappy_rows *list,
                           const double *chances, const double *weights, double *points,
                           double *totals, double *work);

/* Sets the missing columns' location and, as `scale`, variance. Returns the squared distance. */
double fd_gauss_predict_few(const fd_gauss_model *self, size_t state, const double *row,
                            fd_marginal *columns, double *work);

/* density.c and statistics.c */
/* Where a regression's terms begin in a derived row. */
size_t fd_gauss_terms_at(const fd_gauss_form *form);
fd_sizes fd_gauss_sizes(const fd_model *model);
int fd_gauss_derive(const fd_model *model, fd_tile *tile, double *derived);
int fd_gauss_evaluate(const fd_model *model, fd_tile *tile, double *logs, double *distances);
void fd_gauss_accumulate(const fd_model *model, fd_tile *tile, const double *posterior,
                         double *statistics);

/* update.c */
int fd_gauss_update(fd_model *model, const double *statistics, const double *occupancy,
                    unsigned fixed);
void fd_gauss_move_origin(const fd_model *model, double *statistics, double sign);
bool fd_gauss_collapsed(const fd_model *model, const double *statistics, const double *occupancy);

/* df.c */
/* The df, no less than `least`, at which the mean of u - 1 - log u should be this. */
double fd_gauss_fit_df(double target, double least, double now);
double fd_gauss_score_df(const fd_model *model, double *statistics, double share);

/* prior.c */

/* Sets the prior from the statistics of groups, and each covariance to their shrunk pooled one. */
int fd_gauss_set_prior(fd_model *model, const double *statistics, const double *widths);
/* The multiple of the prior's shape that lies nearest to the state's covariance. */
double fd_gauss_prior_scale(const fd_gauss_model *self, size_t state);
/* The rows of white noise that are added to a scatter: as many as it lacks to have full rank. */
double fd_gauss_ridge(size_t columns, double rows);
double fd_gauss_log_prior(const fd_model *model);

/* preprocess.c and start.c */

typedef struct {
    fd_gauss_form form;
    double df;
    bool chooses; /* the structure varies with the start */
    bool uses_prior;
    const double *centre; /* a mean curve */
    const double
        *floors; /* under a frame: the least variance of each column of y, then the noise's */
    const double *widths; /* a variance for each coordinate; NULL for scores */
    /* The sample, with its gaps filled. Wholly missing rows have NaN scores. */
    size_t rows, features;
    const double *values;    /* with wild ones clipped, and under a frame with no gaps */
    const double *completed; /* the same, where a frame had gaps to fill; else NULL */
    double *points;          /* rows x (dims + 1): the coordinates, and then `outside` */
    double *scores;          /* rows x features: whitened principal components */
    double *tamed;           /* rows x (features + 1): the same on a sphere */
    const double *spreads;   /* the variance that each score had */
} fd_gauss_findings;

const void *fd_gauss_preprocess(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                                const fd_fit_options *options);
/* The same for other rows of the model's columns, with a form of the same shape as its own. */
const fd_gauss_findings *fd_gauss_preprocess_like(fd_arena *arena, const fd_model *model,
                                                  const double *values, size_t rows);
/* Given a frame and the values, finds the floors and the points. */
int fd_gauss_score_in_frame(fd_arena *arena, fd_gauss_findings *found);
/* Parameters of the findings' structure, from each row's group or -1; weights may be NULL. */
int fd_gauss_from_groups(fd_model *model, const fd_gauss_findings *found, const int32_t *groups,
                         const double *weights);
/* discriminant.c: see fd_starter. */
const void *fd_gauss_discriminate(fd_arena *arena, const void *form, const int32_t *classes,
                                  size_t count);
void fd_gauss_expect_gaps(fd_model *model, const fd_subsample *sample);
const double *fd_gauss_completed(const void *form);
extern const fd_starter fd_gauss_starter;

/* predict.c */
void fd_gauss_sample(const fd_model *model, size_t state, double noise, fd_random *random,
                     double *row, double *work);
int fd_gauss_predict(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                     double *work);
/* out = the state's covariance over the columns, or for the t its scale matrix, times x. */
void fd_gauss_covariance_times(const fd_gauss_model *self, size_t state, const double *x,
                               double *out, double *work);

/* tail.c and calibrate.c */
double fd_gauss_tail(const fd_model *model, size_t state, double distance, const double *row);
/* From the rows' log(distance^2 / observed), which it uses up; those not finite are left out. */
int fd_gauss_fit_tail(fd_model *model, const fd_subsample *sample, double *logs,
                      const double *observed, double power, double long_gap_power);
int fd_gauss_residuals(const fd_model *model, size_t state, const double *row, const double *given,
                       double *residuals, double *work);
int fd_gauss_calibrate(fd_model *model, const fd_subsample *sample, const int32_t *groups);

#endif
