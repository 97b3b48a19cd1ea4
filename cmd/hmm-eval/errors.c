#include "errors.h"

#include "report.h"

#include <math.h>

/* Sums over the points that have both a forecast and an actual value. */
typedef struct {
    double points, absolute, squared, signed_error;
} errors;

typedef struct {
    size_t rows, skipped;
    errors forecast, last;
    double actual;
    double banded, covered, width;
} scores;

static void add_error(errors *sums, double error)
{
    if (isnan(error))
        return;
    sums->points++;
    sums->absolute += fabs(error);
    sums->squared += error * error;
    sums->signed_error += error;
}

static void add_row(scores *s, const fd_backtest_row *row, size_t width)
{
    for (size_t j = 0; j < width; j++) {
        double actual = row->actual[j];
        if (isnan(actual) || isnan(row->forecast[j]))
            continue;
        s->actual += actual;
        add_error(&s->forecast, row->forecast[j] - actual);
        add_error(&s->last, row->last[j] - actual);
        if (isnan(row->upper[j] - row->lower[j]))
            continue;
        s->banded++;
        s->covered += row->lower[j] <= actual && actual <= row->upper[j];
        s->width += row->upper[j] - row->lower[j];
    }
}

static double mean(double sum, double count)
{
    return count > 0 ? sum / count : NAN;
}

static void print_line(fd_buffer *out, const char *key, size_t count, const double *values)
{
    fd_appendf(out, "%s", key);
    for (size_t i = 0; i < count; i++)
        fd_report_number(out, values[i]);
    fd_appendf(out, "\n");
}

static void print_report(const scores *s, fd_buffer *out)
{
    const errors *a = &s->forecast, *b = &s->last;
    fd_appendf(out, "rows\t%zu\nskipped\t%zu\n", s->rows, s->skipped);
    print_line(out, "actual", 1, (double[]){mean(s->actual, a->points)});
    fd_appendf(out, "method\tforecast\tlast\npoints\t%.0f\t%.0f\n", a->points, b->points);
    print_line(out, "mae", 2,
               (double[]){mean(a->absolute, a->points), mean(b->absolute, b->points)});
    print_line(out, "rmse", 2,
               (double[]){sqrt(mean(a->squared, a->points)), sqrt(mean(b->squared, b->points))});
    print_line(out, "bias", 2,
               (double[]){mean(a->signed_error, a->points), mean(b->signed_error, b->points)});
    if (s->banded > 0) {
        print_line(out, "coverage", 1, (double[]){s->covered / s->banded});
        print_line(out, "width", 1, (double[]){s->width / s->banded});
    }
}

int fd_report_errors(fd_backtest *test, fd_buffer *out)
{
    scores s = {0};
    fd_backtest_row row;
    int status;
    while ((status = fd_backtest_next(test, &row)) > 0) {
        if (row.actual)
            add_row(&s, &row, fd_backtest_layout(test)->width);
        s.rows += row.actual != NULL;
        s.skipped += row.actual == NULL;
    }
    if (status < 0)
        return -1;
    if (s.forecast.points == 0)
        return fd_fail("no point has both a forecast and an actual value");
    print_report(&s, out);
    return out->failed ? -1 : 0;
}
