/*
 * A series that grows, or has calm and rough seasons, leaves bands of the fitted width too narrow
 * or too wide for months on end. So the log of their width moves after each row, in proportion to
 * how far the share of points outside the band was from what it should be. Those excesses add up to
 * the log itself over the rate, so while that stays within its limits, they average to 0 whatever
 * the series does.
 */
#include "hmm/forecast/coverage.h"

#include "hmm/emission/regression/regression.h"
#include "hmm/forecast/horizon.h"

#include <math.h>

#define OUTSIDE 0.1
#define PRIOR_POINTS 3.0 /* a row of one value says less than a curve, and so moves it less */
/* A point within this share of its band from its mean is a constant, like sunlight at night. */
#define CERTAIN 1e-6
/* Limits keep a long outage from taking as long to forget. */
#define NARROWEST 0.25
#define WIDEST 8.0

struct fd_coverage {
    const fd_regression *regression;
    size_t width;
    fd_horizon *horizon; /* NULL if the factor stays 1 */
    double *forecast;
    const double *lower; /* within it, between the means and the upper edges */
    double factor;
};

fd_coverage *fd_coverage_new(fd_arena *arena, const fd_chain *chain, bool wanted)
{
    static const double edges[] = {OUTSIDE / 2, 1 - OUTSIDE / 2};
    fd_coverage *self = fd_take(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (fd_coverage){.regression = fd_regression_of(chain->model),
                          .width = chain->model->columns.values,
                          .factor = 1};
    if (!wanted || !self->regression || self->regression->band_rate == 0)
        return self;
    self->horizon = fd_horizon_new(arena, chain, edges, 2);
    self->forecast = fd_doubles(arena, fd_forecast_size(chain, 2));
    if (!self->horizon || !self->forecast)
        return NULL;
    self->lower = self->forecast + fd_forecast_size(chain, 0);
    return self;
}

void fd_coverage_begin(fd_coverage *self)
{
    self->factor = 1;
}

void fd_coverage_add(fd_coverage *self, const fd_observations *row, const double *chances,
                     bool before)
{
    if (!self->horizon)
        return;
    const double *values = row->block.values;
    if (fd_count_missing(values, self->width) == self->width)
        return;
    fd_horizon_begin(self->horizon, chances, before, self->factor);
    fd_horizon_step(self->horizon, row->given, row->trans_given, false, self->forecast);
    const double *upper = self->lower + self->width, *means = self->lower - self->width;
    double points = 0, outside = 0;
    for (size_t j = 0; j < self->width; j++) {
        points += fabs(values[j] - means[j]) > CERTAIN * (upper[j] - self->lower[j]);
        outside += values[j] < self->lower[j] || values[j] > upper[j];
    }
    double excess = (outside - OUTSIDE * points) / (points + PRIOR_POINTS);
    self->factor =
        fmin(fmax(self->factor * exp(self->regression->band_rate * excess), NARROWEST), WIDEST);
}

/* The past may be the rows of the fit, which lie closer than new ones by the band factor. */
double fd_coverage_widening(const fd_coverage *self)
{
    return self->factor < 1 ? fmin(self->factor * self->regression->band_factor, 1) : self->factor;
}
