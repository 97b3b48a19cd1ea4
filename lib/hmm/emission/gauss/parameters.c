/* The parameters: their keys, their number, and what is computed from them once. */
#include "hmm/emission/gauss/gauss.h"

#include "fd/num/linalg.h"
#include "fd/num/special.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 32 };

static const char *const structures[] = {"spherical", "diag", "full", "tied"};

int fd_gauss_parse_structure(const char *text, fd_gauss_form *form)
{
    form->rank = 0;
    for (size_t i = 0; i < FD_COUNT(structures); i++)
        if (strcmp(text, structures[i]) == 0) {
            form->structure = (fd_structure)i;
            return 0;
        }
    size_t digits = strncmp(text, "rank:", 5) == 0 ? strspn(text + 5, "0123456789") : 0;
    if (digits == 0 || digits > 6 || text[5 + digits])
        return fd_misuse("there is no covariance \"%s\"; choose from spherical, diag, tied, full "
                         "and rank:R, where R is a whole number",
                         text);
    form->structure = FD_SHARED;
    form->rank = strtoul(text + 5, NULL, 10);
    return 0;
}

static const char *structure_name(const fd_gauss_form *form, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "rank:%zu", form->rank);
    return form->rank ? name : structures[form->structure];
}

int fd_gauss_prepare(fd_model *model)
{
    fd_gauss_model *self = model->parameters;
    fd_arena *arena = &model->arena;
    size_t dims = self->form.dims, all = model->states * fd_padded(dims);
    self->locations = fd_doubles(arena, all);
    if (fd_gauss_is_diagonal(&self->form)) {
        self->precisions = fd_doubles(arena, all);
    } else {
        self->precisions = fd_doubles(arena, all * dims);
        self->roots = fd_doubles(arena, all * dims);
        self->whiteners = fd_doubles(arena, all * dims);
        self->transposed = fd_doubles(arena, all * dims);
    }
    if (self->form.frame.outside_table)
        self->weighted_loadings = fd_doubles(arena, all * self->form.frame.width);
    self->log_dets = fd_doubles(arena, model->states);
    self->log_normalisers = fd_doubles(arena, model->columns.values + 1);
    self->work = fd_doubles(arena, fd_frame_work(&self->form.frame) + fd_padded(dims + 1) +
                                       fd_gauss_entries(&self->form));
    return arena->failed ? -1 : 0;
}

static bool invert_diagonal(const fd_gauss_model *self, size_t state)
{
    size_t dims = self->form.dims;
    const double *variances = self->covariances + state * dims;
    for (size_t j = 0; j < dims; j++) {
        if (!(variances[j] >= DBL_MIN && variances[j] <= DBL_MAX))
            return false;
        self->precisions[state * fd_padded(dims) + j] = 1 / variances[j];
        self->log_dets[state] += log(variances[j]);
    }
    return true;
}

static bool invert_matrix(const fd_gauss_model *self, size_t state)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), at = state * dims * stride;
    double *root = self->roots + at, *whitener = self->whiteners + at;
    for (size_t i = 0; i < dims; i++)
        memcpy(root + i * stride, self->covariances + (state * dims + i) * dims,
               dims * sizeof *root);
    if (!fd_cholesky(root, dims, stride))
        return false;
    for (size_t i = 0; i < dims; i++)
        self->log_dets[state] += 2 * log(root[i * stride + i]);
    memcpy(whitener, root, dims * stride * sizeof *root);
    fd_invert_lower(whitener, dims, stride);
    fd_transpose(whitener, dims, dims, stride, self->transposed + at, stride);
    fd_kernels()->multiply(&(fd_product){dims, dims, dims, whitener, 1, stride, whitener, stride,
                                         self->precisions + at, stride, false});
    const fd_frame *frame = &self->form.frame;
    if (self->weighted_loadings)
        fd_kernels()->multiply(&(fd_product){
            frame->width, dims, dims, frame->score_loadings, stride, 1, self->precisions + at,
            stride, self->weighted_loadings + state * frame->width * stride, stride, false});
    return true;
}

/* Returns how far the state's mean lies outside the scores. */
static double locate(const fd_model *model, size_t state)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims;
    const double *point = self->means + state * model->columns.values;
    if (self->form.frame.count) {
        fd_frame_project(&self->form.frame, point, 1, self->work, 0,
                         self->work + fd_padded(dims + 1));
        point = self->work;
    }
    memcpy(self->locations + state * fd_padded(dims), point, dims * sizeof *point);
    return self->form.frame.count ? point[dims] : 0;
}

/* Gamma((df + n) / 2) / Gamma(df / 2) / (df pi)^(n / 2), whose limit is (2 pi)^(-n / 2). */
static void tabulate_normalisers(double df, size_t width, double *log_normalisers)
{
    double log_two_pi = 2 * FD_LOG_ROOT_TWO_PI;
    log_normalisers[1] =
        df > 1e6 ? -0.25 / df - log_two_pi / 2
                 : fd_log_gamma((df + 1) / 2) - fd_log_gamma(df / 2) - log(df * M_PI) / 2;
    for (size_t n = 2; n <= width; n++)
        log_normalisers[n] = log_normalisers[n - 2] + log1p((double)(n - 2) / df) - log_two_pi;
}

/* Of a matrix that is laid out like one state's covariance; not finite unless it is definite. */
static double log_determinant(const fd_gauss_model *self, const double *matrix)
{
    size_t dims = self->form.dims, entries = fd_gauss_entries(&self->form);
    double *root = memcpy(self->work, matrix, entries * sizeof *root), sum = 0;
    if (entries > dims && !fd_cholesky(root, dims, dims))
        return NAN;
    for (size_t j = 0; j < dims; j++)
        sum += entries > dims ? 2 * log(root[j * (dims + 1)]) : log(root[j]);
    return sum;
}

int fd_gauss_refresh(const fd_model *model, size_t *state)
{
    fd_gauss_model *self = model->parameters;
    if (self->form.prior_shape)
        self->prior_log_det = log_determinant(self, self->form.prior_shape);
    tabulate_normalisers(self->df, model->columns.values, self->log_normalisers);
    for (*state = 0; *state < model->states; ++*state) {
        locate(model, *state);
        self->log_dets[*state] = 0;
        if (!(fd_gauss_is_diagonal(&self->form) ? invert_diagonal : invert_matrix)(self, *state))
            return -1;
    }
    return 0;
}

static bool is_symmetric(const double *matrix, size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            if (fabs(matrix[i * n + j] - matrix[j * n + i]) >
                1e-6 * sqrt(matrix[i * n + i]) * sqrt(matrix[j * n + j]))
                return false;
    return true;
}

/* A model that a person wrote has no floors, and gets them from its own variances. */
static int assume_floors(fd_model *model)
{
    fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, step = fd_gauss_is_diagonal(&self->form) ? 1 : dims + 1;
    double *floors = self->form.floors = fd_doubles(&model->arena, dims + 1);
    if (!floors)
        return -1;
    for (size_t j = 0; j < dims; j++) {
        double least = INFINITY;
        for (size_t k = 0; k < model->states; k++)
            least = fmin(least, self->covariances[k * fd_gauss_entries(&self->form) + j * step]);
        floors[j] = fmax(FD_GAUSS_FLOOR * least, DBL_MIN);
    }
    floors[dims] = fmax(FD_GAUSS_FLOOR * self->noise, DBL_MIN);
    return 0;
}

/* Does the state's covariance have the structure that the model claims? */
static bool fits_structure(const fd_gauss_model *self, size_t state)
{
    size_t entries = fd_gauss_entries(&self->form);
    const double *own = self->covariances + state * entries;
    bool tied = self->form.structure == FD_SHARED && self->form.rank == 0;
    for (size_t i = 0; i < entries; i++)
        if ((tied && own[i] != self->covariances[i]) ||
            (self->form.structure == FD_SPHERICAL && own[i] != own[0]))
            return false;
    return true;
}

static int accept(fd_model *model, fd_keys *keys)
{
    fd_gauss_model *self = model->parameters;
    const fd_gauss_form *form = &self->form;
    size_t state;
    if (!(self->df > 0))
        return fd_keys_reject(keys, "df", 0, "it must be positive");
    if (!(self->noise > 0))
        return fd_keys_reject(keys, "noise", 0, "it must be positive");
    for (size_t j = 0; form->floors && j < form->dims + (form->frame.count > 0); j++)
        if (form->floors[j] < DBL_MIN)
            return fd_keys_reject(keys, "floors", 0, "they must be positive");
    if (fd_gauss_prepare(model) < 0)
        return -1;
    if (form->rank && !isfinite(log_determinant(self, self->shared)))
        return fd_keys_reject(keys, "shared", 0, "the covariance is not positive definite");
    if (self->tail && !(self->tail[FD_TAIL_SCALE] > 0 && self->tail[FD_TAIL_DEPENDENCE] >= 0 &&
                        self->tail[FD_TAIL_DF] > 0))
        return fd_keys_reject(
            keys, "tail", 0,
            "the first and last numbers must be positive, and the third not negative");
    if (form->prior_shape && !(form->prior_rows > 0))
        return fd_keys_reject(keys, "prior-rows", 0, "it must be positive");
    if (form->prior_shape && !isfinite(log_determinant(self, form->prior_shape)))
        return fd_keys_reject(keys, "prior-shape", 0, "the covariance is not positive definite");
    if (fd_gauss_refresh(model, &state) < 0)
        return fd_keys_reject(keys, "cov", state + 1, "the covariance is not positive definite");
    for (size_t k = 0; k < model->states; k++) {
        if (!fd_gauss_is_diagonal(form) &&
            !is_symmetric(self->covariances + k * fd_gauss_entries(form), form->dims))
            return fd_keys_reject(keys, "cov", k + 1, "the covariance is not symmetric");
        if (!fits_structure(self, k))
            return fd_keys_reject(keys, "cov", k + 1, "the covariance is not %s",
                                  structures[form->structure]);
        if (!(locate(model, k) < 1))
            return fd_keys_reject(
                keys, "mean", k + 1,
                "it must be the centre plus a mixture of the directions of the %zu scores",
                form->dims);
    }
    return form->floors ? 0 : assume_floors(model);
}

static int form_keys(fd_model *model, fd_keys *keys, fd_gauss_form *form)
{
    char name[NAME_SIZE];
    const char *word = structure_name(form, name);
    if (fd_keys_has(keys, "covariance", true))
        fd_keys_word(keys, "covariance", &word);
    if (fd_keys_failed(keys))
        return -1;
    if (fd_gauss_parse_structure(word, form) < 0)
        return fd_keys_reject(keys, "covariance", 0, "%s", fd_error());
    form->dims = model->columns.values;
    if (fd_gauss_is_diagonal(form) || !fd_keys_has(keys, "axes", form->frame.count > 0))
        return 0;
    if (fd_frame_keys(keys, model->columns.values, &form->frame) < 0)
        return -1;
    form->dims = form->frame.kept;
    /* Earlier versions wrote these two, which change no result. */
    fd_keys_flag(keys, "many-gaps", &form->many_gaps, form->many_gaps);
    if (fd_keys_has(keys, "usual-gaps", false))
        fd_keys_count(keys, "usual-gaps", &(size_t){0}, 0, form->dims);
    return 0;
}

int fd_gauss_keys(fd_model *model, fd_keys *keys)
{
    fd_gauss_model *self = model->parameters;
    if (fd_keys_reading(keys)) {
        if (!(self = model->parameters = fd_take(&model->arena, 1, sizeof *self)))
            return -1;
        *self = (fd_gauss_model){.form.structure = FD_FULL, .df = INFINITY, .noise = 1};
    }
    fd_gauss_form *form = &self->form;
    if (form_keys(model, keys, form) < 0)
        return -1;
    if (fd_takes(model->emission, "df")) {
        fd_keys_number(keys, "df", &self->df);
        fd_keys_flag(keys, "learn-df", &form->learns_df, form->learns_df);
    }
    fd_state_keys(keys, model, "mean", &self->means, model->columns.values);
    if (fd_keys_has(keys, "skew", self->skews != NULL))
        fd_state_keys(keys, model, "skew", &self->skews, model->columns.values);
    fd_state_keys(keys, model, "cov", &self->covariances, fd_gauss_entries(form));
    if (form->rank)
        fd_keys_vector(keys, "shared", &self->shared, fd_gauss_entries(form));
    if (form->frame.count)
        fd_keys_number(keys, "noise", &self->noise);
    if (fd_keys_has(keys, "prior-rows", form->prior_shape != NULL)) {
        fd_keys_number(keys, "prior-rows", &form->prior_rows);
        fd_keys_vector(keys, "prior-shape", &form->prior_shape, fd_gauss_entries(form));
    }
    if (fd_keys_has(keys, "tail", self->tail != NULL))
        fd_keys_vector(keys, "tail", &self->tail, FD_TAIL_NUMBERS);
    if (fd_keys_has(keys, "long-gap-power", self->long_gap_power != 0))
        fd_keys_number(keys, "long-gap-power", &self->long_gap_power);
    if (fd_keys_has(keys, "flat", form->flat > 0))
        fd_keys_count(keys, "flat", &form->flat, 0, model->columns.values);
    if (fd_keys_has(keys, "floors", true))
        fd_keys_vector(keys, "floors", &form->floors, form->dims + (form->frame.count > 0));
    if (fd_keys_failed(keys))
        return -1;
    return fd_keys_reading(keys) ? accept(model, keys) : 0;
}

int fd_gauss_conform(fd_model *model, const fd_fit_options *options)
{
    fd_gauss_model *self = model->parameters;
    fd_gauss_form *form = &self->form, asked = *form;
    char name[NAME_SIZE];
    if (!self->regression && fd_setting(options, "transform"))
        return fd_misuse(
            "the model has no transform; drop " FD_SETTING("transform") " or " FD_SETTING("model"));
    if (options->covariance && fd_gauss_parse_structure(options->covariance, &asked) < 0)
        return -1;
    if (asked.structure != form->structure ||
        FD_MIN(asked.rank, form->dims) != FD_MIN(form->rank, form->dims))
        return fd_misuse("the model's covariance is %s, not %s; drop " FD_SETTING(
                             "covariance") " or " FD_SETTING("model"),
                         structure_name(form, name), options->covariance);
    if (options->df == 0)
        return 0;
    model->fit.unfinished &= self->df == options->df; /* or else its loglik is another model's */
    self->df = options->df;
    form->learns_df = false;
    tabulate_normalisers(self->df, model->columns.values, self->log_normalisers);
    return 0;
}

size_t fd_gauss_free_parameters(const fd_model *model, unsigned fixed)
{
    const fd_gauss_form *form = &((const fd_gauss_model *)model->parameters)->form;
    size_t states = model->states, dims = form->dims, half = dims * (dims + 1) / 2;
    size_t rank = FD_MIN(form->rank, dims), own = rank * (2 * dims + 1 - rank) / 2;
    size_t counts[] = {[FD_SPHERICAL] = states,
                       [FD_DIAGONAL] = states * dims,
                       [FD_FULL] = states * half,
                       [FD_SHARED] = FD_MIN(half + states * own, states * half)};
    size_t spread = counts[form->structure] + (form->frame.count > 0) + form->learns_df;
    return (fixed & FD_FIX_MEAN ? 0 : states * dims) + (fixed & FD_FIX_COV ? 0 : spread);
}

void fd_gauss_summarize(const fd_model *model, size_t state, fd_buffer *out)
{
    const fd_gauss_model *self = model->parameters;
    char name[NAME_SIZE];
    if (state != SIZE_MAX)
        return;
    fd_appendf(out, "covariance %s", structure_name(&self->form, name));
    if (self->form.frame.count)
        fd_appendf(out, ", in the first %zu of %zu principal components", self->form.dims,
                   self->form.frame.count);
    fd_appendf(out, "\n");
    if (isfinite(self->df))
        fd_appendf(out, "degrees of freedom %.4g\n", self->df);
}
