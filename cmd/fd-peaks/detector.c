/*
 * A peak must have more band-passed energy than its surroundings, as in Elgendi's detector of
 * heartbeats by two moving averages. Where the peak lies is settled on a coarser scale, since the
 * sharpest part of a broad event is often not its middle.
 *
 * Every filter is a moving mean of odd length, whose result belongs to the sample half its length
 * ago. The history puts the results back in step.
 */
#include "detector.h"

#include <math.h>
#include <string.h>

#define NEAR_SHARE 0.85
#define PEAK_SHARE 0.25
#define USUAL_SHARE 0.1
#define NOISE_DEVIATIONS 5.0
#define UNIT_ROUGHNESS 0.583 /* the squared mean of roughness() in white noise of variance 1 */
#define ROUNDING 1e-12
#define LEAST_ENERGY 1e-290 /* sums of its inverse stay finite */

/* For is_masked. Chosen on ECG records with added noise, tall T waves and small beats. */
#define SPIKE_ENERGY 2.5
#define CLEAR_OF_BACKGROUND 5.0
#define AFTERWAVE_SHARE 0.5
#define NOISE_SHARE 0.25
enum { AFTERWAVE_APARTS = 2, MASKING_APARTS = 4 };

enum { NEAR_SPACINGS = 3, USUAL_SPACINGS = 50, BASELINE_WIDTHS = 3 };

/*
 * The sum is the present run's, plus the rest of the run before it. Nothing is ever subtracted, so
 * a wild value leaves no rounding error behind.
 */
typedef struct {
    size_t length, at;
    bool full;
    double sum, inverse_length;
    double *slots; /* this run's values before `at`; after it, sums to the end of the last run */
} moving_mean;

enum {
    SHARP,
    SHARP_AGAIN,
    BLUNT,
    BLUNT_AGAIN,
    BASELINE,
    ENERGY,
    NEAR,
    NEAR_AGAIN,
    SQUARES,
    SQUARES_AGAIN,
    BACKGROUND,
    BACKGROUND_AGAIN,
    USUAL,
    NOISE,
    MEANS
};

typedef struct {
    double level, sharp, blunt, baseline, energy, near, background, strength;
    bool lost; /* in a long gap */
} moment;

typedef struct {
    int64_t time;
    double energy, strength;
    bool is_spike;
} candidate;

/* All zeros is the state before a signal. */
typedef struct {
    int64_t time, samples; /* the time goes on after the last sample */
    double offset, level;
    bool has_level;
    size_t missing;                   /* samples in a row */
    size_t measured;                  /* samples in the long means */
    double usual, roughness;          /* those means */
    int64_t last;                     /* peak */
    bool has_last;                    /* has a peak come since the last long gap? */
    candidate recent[MASKING_APARTS]; /* the latest first */
} progress;

struct fd_detector {
    fd_peak_options options;
    moving_mean means[MEANS];
    int64_t lag, apart;
    int64_t power_delay, strength_delay; /* behind the newest sample */
    double noise_floor;                  /* for a squared mean roughness of 1 */
    moment *history;
    size_t mask;
    progress now;
};

static inline double add_to_mean(moving_mean *m, double value)
{
    m->slots[m->at++] = value;
    m->sum += value;
    double sum = m->sum;
    if (m->at < m->length)
        return (sum + (m->full ? m->slots[m->at] : 0)) * m->inverse_length;
    for (size_t i = m->length - 1; i > 0; i--)
        m->slots[i - 1] += m->slots[i];
    m->at = 0;
    m->sum = 0;
    m->full = true;
    return sum * m->inverse_length;
}

static inline double add_twice(moving_mean *pair, double value)
{
    return add_to_mean(pair + 1, add_to_mean(pair, value));
}

static inline int64_t half(const fd_detector *d, size_t mean)
{
    return (int64_t)d->means[mean].length / 2;
}

static inline moment *at(const fd_detector *d, int64_t time)
{
    return &d->history[(uint64_t)time & d->mask];
}

fd_detector *fd_detector_new(fd_arena *arena, const fd_peak_options *options)
{
    fd_detector *d = fd_take(arena, 1, sizeof *d);
    if (!d)
        return NULL;
    size_t width = options->width, spacing = FD_MAX(options->apart, 2 * width);
    size_t lengths[MEANS] = {[SHARP] = width / 4,
                             [SHARP_AGAIN] = width / 4,
                             [BLUNT] = width / 3,
                             [BLUNT_AGAIN] = width / 3,
                             [BASELINE] = BASELINE_WIDTHS * width,
                             [ENERGY] = width,
                             [NEAR] = NEAR_SPACINGS * spacing,
                             [NEAR_AGAIN] = NEAR_SPACINGS * spacing,
                             [SQUARES] = NEAR_SPACINGS * spacing,
                             [SQUARES_AGAIN] = NEAR_SPACINGS * spacing,
                             [BACKGROUND] = NEAR_SPACINGS * spacing,
                             [BACKGROUND_AGAIN] = NEAR_SPACINGS * spacing,
                             [USUAL] = USUAL_SPACINGS * spacing,
                             [NOISE] = USUAL_SPACINGS * spacing};
    for (size_t i = 0; i < MEANS; i++) {
        size_t length = lengths[i] | 1;
        d->means[i] = (moving_mean){.length = length,
                                    .inverse_length = 1 / (double)length,
                                    .slots = fd_doubles(arena, length)};
    }
    d->options = *options;
    d->lag = (int64_t)width / 4 + 1;
    d->apart = (int64_t)options->apart;
    d->power_delay = 2 * half(d, SHARP) + d->lag;
    d->strength_delay = d->power_delay + half(d, ENERGY) + 2 * half(d, NEAR);
    /* Two moving means of length n leave this share of white noise's variance. */
    double n = (double)d->means[BLUNT].length, share = (2 * n * n + 1) / (3 * n * n * n);
    d->noise_floor = NOISE_DEVIATIONS * sqrt(share) / UNIT_ROUGHNESS;
    while (d->mask < (size_t)d->strength_delay + 2 * spacing)
        d->mask = 2 * d->mask + 1;
    d->history = fd_take(arena, d->mask + 1, sizeof *d->history);
    return arena->failed ? NULL : d;
}

/* The signal from its first value, held through gaps, and without the step across a long one. */
static void follow_level(fd_detector *d, double sample)
{
    progress *now = &d->now;
    if (isnan(sample)) {
        now->missing++;
        return;
    }
    if (!now->has_level || now->missing >= d->options.width)
        now->offset = sample - now->level;
    now->has_level = true;
    now->missing = 0;
    now->level = sample - now->offset;
}

/*
 * Noise, and little of the signal: second differences forget a spike soonest, fourth ones ignore a
 * fast wave, and the root discounts what is left. Both have the variance of white noise.
 */
static double roughness(const fd_detector *d, int64_t middle)
{
    double centre = at(d, middle)->level;
    double inner = at(d, middle - 1)->level + at(d, middle + 1)->level;
    double outer = at(d, middle - 2)->level + at(d, middle + 2)->level;
    double second = fabs(inner - 2 * centre) * (1 / sqrt(6));
    double fourth = fabs(outer - 4 * inner + 6 * centre) * (1 / sqrt(70));
    return sqrt(FD_MIN(second, fourth));
}

static inline double rise_at(const fd_detector *d, int64_t time)
{
    double rise = at(d, time)->blunt - at(d, time)->baseline;
    if (d->options.sign == FD_EITHER_SIGN)
        return fabs(rise);
    return d->options.sign == FD_POSITIVE ? rise : -rise;
}

/* Takes the filters one step on, as far as the strength of an earlier sample. */
static void filter(fd_detector *d)
{
    progress *now = &d->now;
    moving_mean *means = d->means;
    int64_t time = now->time;
    at(d, time)->level = now->level;
    at(d, time)->lost = !now->has_level || now->missing >= d->options.width;
    at(d, time - 2 * half(d, SHARP))->sharp = add_twice(&means[SHARP], now->level);
    at(d, time - 2 * half(d, BLUNT))->blunt = add_twice(&means[BLUNT], now->level);
    at(d, time - half(d, BASELINE))->baseline = add_to_mean(&means[BASELINE], now->level);

    time -= d->power_delay;
    double band =
        2 * at(d, time)->sharp - at(d, time - d->lag)->sharp - at(d, time + d->lag)->sharp;
    double energy = add_to_mean(&means[ENERGY], band * band);
    at(d, time - half(d, ENERGY))->energy = energy;
    double near = add_twice(&means[NEAR], energy);
    double squares = add_twice(&means[SQUARES], energy * energy);
    /* A wave has no quiet time, so its mean energy is that of its peaks, and too much to ask. */
    double least_energy = near > 0 ? FD_MIN(NEAR_SHARE * near, PEAK_SHARE * squares / near) : 0;
    if (!at(d, now->time)->lost) {
        now->measured += now->measured < means[USUAL].length;
        double full = (double)means[USUAL].length / (double)now->measured;
        now->usual = full * add_to_mean(&means[USUAL], band * band);
        now->roughness = full * add_to_mean(&means[NOISE], roughness(d, now->time - 2));
    }

    time = now->time - d->strength_delay;
    moment *m = at(d, time);
    m->near = near;
    /* A harmonic mean follows the quiet between peaks, however large they are. */
    m->background = 1 / add_twice(&means[BACKGROUND], 1 / FD_MAX(energy, LEAST_ENERGY));
    double rise = rise_at(d, time), threshold = d->options.threshold;
    double least_rise = threshold * d->noise_floor * now->roughness * now->roughness +
                        ROUNDING * (fabs(m->level) + fabs(now->offset));
    bool stands_out = m->energy > threshold * threshold * (least_energy + USUAL_SHARE * now->usual);
    m->strength = stands_out && rise > least_rise ? rise * sqrt(m->energy) : 0;
}

static inline bool is_summit(const fd_detector *d, int64_t time)
{
    double strength = at(d, time)->strength;
    return strength > at(d, time - 1)->strength && strength >= at(d, time + 1)->strength;
}

/* Looking outward, most summits soon meet a stronger one. The earliest of equals wins. */
static bool is_strongest(const fd_detector *d, int64_t time)
{
    if (!is_summit(d, time))
        return false;
    double strength = at(d, time)->strength;
    for (int64_t i = 2; i < d->apart; i++)
        if ((at(d, time - i)->strength >= strength && is_summit(d, time - i)) ||
            (at(d, time + i)->strength > strength && is_summit(d, time + i)))
            return false;
    return true;
}

/* Where a slope meets an end or a long gap, it would look like a peak. */
static bool is_at_an_edge(const fd_detector *d, int64_t time)
{
    if (time < d->lag || time >= d->now.samples - d->lag)
        return true;
    /* A gap is known to be long only when a width of it has passed. */
    for (int64_t i = time - d->lag; i < time + d->lag + (int64_t)d->options.width; i++)
        if (at(d, i)->lost)
            return true;
    return false;
}

/*
 * A spike, unlike the crest of a wave, shows how large real peaks are here. Soon after it, a much
 * smaller one is its afterwave, as in Pan and Tompkins' test for T waves. For longer, one that is
 * both much smaller and not clear of the background is noise.
 */
static bool is_masked(const fd_detector *d, int64_t time)
{
    const moment *m = at(d, time);
    double clear = CLEAR_OF_BACKGROUND * m->background;
    double scale = d->options.threshold * d->options.threshold;
    for (const candidate *c = d->now.recent; c < d->now.recent + MASKING_APARTS; c++) {
        int64_t age = time - c->time;
        if (age >= MASKING_APARTS * d->apart || !c->is_spike)
            continue;
        if (age < AFTERWAVE_APARTS * d->apart && m->energy < scale * AFTERWAVE_SHARE * c->energy)
            return true;
        if (m->energy < clear && m->strength < scale * NOISE_SHARE * c->strength)
            return true;
    }
    return false;
}

static bool advance(fd_detector *d, double sample, fd_peak *peak)
{
    progress *now = &d->now;
    follow_level(d, sample);
    filter(d);
    int64_t time = now->time++ - d->strength_delay - d->apart, width = (int64_t)d->options.width;
    if (at(d, time)->lost)
        now->has_last = false;
    if (!is_strongest(d, time) || is_at_an_edge(d, time))
        return false;
    const moment *m = at(d, time);
    bool masked = is_masked(d, time);
    memmove(now->recent + 1, now->recent, sizeof now->recent - sizeof *now->recent);
    now->recent[0] = (candidate){time, m->energy, m->strength, m->energy > SPIKE_ENERGY * m->near};
    if (masked)
        return false;
    double sides = (at(d, time - width)->level + at(d, time + width)->level) / 2;
    *peak = (fd_peak){.sample = (uint64_t)time,
                      .height = at(d, time)->level - sides,
                      .interval = now->has_last ? (double)(time - now->last) : NAN};
    now->last = time;
    now->has_last = true;
    return true;
}

bool fd_detect(fd_detector *d, double sample, fd_peak *peak)
{
    d->now.samples++;
    return advance(d, sample, peak);
}

bool fd_detector_drain(fd_detector *d, fd_peak *peak)
{
    while (d->now.time < d->now.samples + d->strength_delay + d->apart)
        if (advance(d, NAN, peak))
            return true;
    d->now = (progress){0};
    memset(d->history, 0, (d->mask + 1) * sizeof *d->history);
    for (moving_mean *m = d->means; m < d->means + MEANS; m++) {
        m->at = 0;
        m->sum = 0;
        m->full = false;
    }
    return false;
}
