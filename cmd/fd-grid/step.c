#include "step.h"

#include "fd/stream/number.h"
#include "fd/stream/stream.h"

#include <math.h>
#include <stdlib.h>

enum { STEP_DIGITS = 6 };

double fd_round_to_digits(double value, int digits)
{
    char text[FD_NUMBER_SIZE];
    fd_parse_number(text, fd_format_number(value, digits, text), &value);
    return value;
}

/* Rounded times blur the step, so the roundest rate or step within the blur is taken for it. */
static double roundest_step(double mean, double blur)
{
    for (int digits = 1; digits < STEP_DIGITS; digits++) {
        double rate = rint(fd_round_to_digits(1 / mean, digits + 1)),
               step = fd_round_to_digits(mean, digits);
        if (rate > 1 && fabs(1 / rate - mean) <= blur)
            return 1 / rate;
        if (fabs(step - mean) <= blur)
            return step;
    }
    return mean;
}

/* From the steps near the median. */
double fd_learn_step(const fd_series *signal)
{
    double steps[FD_STEP_SAMPLES], sum = 0, usual = 0, least = INFINITY, most = 0;
    size_t count = 0;
    for (size_t i = 1; i < signal->count && count < FD_STEP_SAMPLES; i++) {
        steps[count] = signal->times[i] - signal->times[i - 1];
        count += steps[count] > 0;
    }
    if (!count)
        return 0;
    qsort(steps, count, sizeof *steps, fd_compare_doubles);
    for (size_t i = 0; i < count; i++)
        if (fabs(steps[i] / steps[(count - 1) / 2] - 1) < 0.6) {
            sum += steps[i];
            usual++;
            least = fmin(least, steps[i]);
            most = steps[i];
        }
    double blur = fmin(most - least, sum / 100) / usual;
    return fd_round_to_digits(roundest_step(sum / usual, blur), STEP_DIGITS);
}

int fd_snap_to_steps(fd_series *curve, double step, const fd_block *source)
{
    double nearest = INFINITY, last = -INFINITY;
    for (size_t i = 0; i < curve->count; i++)
        if (fabs(curve->times[i]) < fabs(nearest) - step * 1e-3)
            nearest = curve->times[i];
    double phase = fabs(nearest) < step * 0.51 ? nearest : remainder(nearest, step);
    for (size_t i = 0; i < curve->count; i++) {
        double steps = (curve->times[i] - phase) / step, slot = rint(steps);
        if (slot == last || (fabs(steps - slot) > 0.45 && i && i + 1 < curve->count)) {
            fd_block place = *source;
            place.first_line = curve->origins[i].line;
            return fd_fail_at(&place, 0,
                              "the times are not %g apart, as they were at first; resample with "
                              "-n N or --grid FROM:STEP:TO",
                              step);
        }
        curve->times[i] = slot * step;
        last = slot;
    }
    return 0;
}
