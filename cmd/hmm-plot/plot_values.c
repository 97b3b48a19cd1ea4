/* The panels that show values: curves and scatters. */
#include "plot.h"

#include <math.h>

/* Limits on what is drawn of the sample: points in all panels, and curves or dots in each. */
enum { CURVE_POINTS = 16000, CURVES = 120, DOTS = 1200 };

/* A rare state gets more than its share, so that it can be seen. */
static size_t drawn_rows(const fd_sketch *s, size_t state, size_t total)
{
    double share = (3 * s->shares[state] + 1 / (double)s->states) / 4;
    return FD_MIN((size_t)ceil(share * (double)total), s->sampled[state]);
}

/* Holds the means and bands, and the sample except where it strays far beyond them. */
static fd_range value_range(const fd_sketch *s, const fd_strand *strand, size_t total)
{
    fd_range core = FD_NO_RANGE;
    for (size_t k = 0; k < s->states; k++)
        for (size_t at = k * s->width + strand->first, end = at + strand->count; at < end; at++) {
            fd_range_add(&core, s->means[at]);
            fd_range_add(&core, s->lows[at]);
            fd_range_add(&core, s->highs[at]);
        }
    fd_range all = core;
    double reach = 2 * (core.high - core.low);
    for (size_t k = 0; k < s->states; k++)
        for (size_t i = 0; i < drawn_rows(s, k, total); i++)
            for (size_t j = strand->first; j < strand->first + strand->count; j++) {
                double value = fd_sketch_row(s, k, i)[j];
                if (!isnan(value))
                    fd_range_add(&all, fmin(fmax(value, core.low - reach), core.high + reach));
            }
    return fd_range_padded(all);
}

/* The line breaks at gaps. */
static void trace_line(fd_buffer *out, const fd_axes *axes, const fd_sketch *s,
                       const fd_strand *curve, const double *values)
{
    bool joined = false;
    for (size_t j = curve->first; j < curve->first + curve->count; j++)
        joined = fd_svg_point(out, axes, joined ? 'L' : 'M', s->positions[j], values[j]);
}

static void draw_band(fd_buffer *out, const fd_axes *axes, const fd_sketch *s,
                      const fd_strand *curve, size_t state)
{
    const double *lows = s->lows + state * s->width, *highs = s->highs + state * s->width;
    bool begun = false;
    fd_appendf(out, "<path fill='%s' fill-opacity='%.2f' d='", fd_state_colour(state),
               0.26 / sqrt((double)s->states));
    for (size_t j = curve->first; j < curve->first + curve->count; j++)
        begun |= fd_svg_point(out, axes, begun ? 'L' : 'M', s->positions[j], highs[j]);
    for (size_t j = curve->first + curve->count; begun && j-- > curve->first;)
        fd_svg_point(out, axes, 'L', s->positions[j], lows[j]);
    fd_appendf(out, "'/>\n");
}

void fd_plot_curves(fd_buffer *out, fd_box box, const fd_sketch *s, const fd_strand *curve)
{
    size_t total = FD_MIN(CURVE_POINTS / s->width, (size_t)CURVES);
    fd_range x = {.low = s->positions[curve->first],
                  .high = s->positions[curve->first + curve->count - 1]};
    box = fd_plot_heading(out, box, *curve->name ? curve->name : "Curves", "", "");
    fd_axes axes = fd_svg_axes(out, box, x, value_range(s, curve, total), FD_PLOT_INDENT);
    fd_appendf(out, "<g fill='none' stroke-linejoin='round'>\n");
    for (size_t k = 0; k < s->states; k++) {
        fd_appendf(out, "<g stroke='%s' stroke-width='0.6' stroke-opacity='0.25'>\n",
                   fd_state_colour(k));
        for (size_t i = 0; i < drawn_rows(s, k, total); i++) {
            fd_appendf(out, "<path d='");
            trace_line(out, &axes, s, curve, fd_sketch_row(s, k, i));
            fd_appendf(out, "'/>\n");
        }
        fd_appendf(out, "</g>\n");
    }
    for (size_t k = 0; k < s->states; k++)
        draw_band(out, &axes, s, curve, k);
    for (size_t k = s->states; k--;) {
        fd_appendf(out, "<path stroke-width='%s'", s->states > 6 || s->curves > 4 ? "1.7" : "2.6");
        fd_state_stroke(out, k);
        fd_appendf(out, " d='");
        trace_line(out, &axes, s, curve, s->means + k * s->width);
        fd_appendf(out, "'/>\n");
    }
    fd_appendf(out, "</g>\n");
}

/* A cross over the state's bands, and a disc with its number at its mean. */
static void draw_centre(fd_buffer *out, const fd_axes *axes, const fd_sketch *s, size_t state,
                        const fd_strand *across, const fd_strand *up)
{
    size_t i = state * s->width + (across ? across->first : 0), j = state * s->width + up->first;
    double spread = (axes->x.high - axes->x.low) * ((double)state + 0.5) / (double)s->states;
    double x = across ? s->means[i] : axes->x.low + spread, y = s->means[j];
    fd_appendf(out, "<path stroke='%s' stroke-width='2' d='", fd_state_colour(state));
    if (fd_svg_point(out, axes, 'M', x, s->lows[j]))
        fd_svg_point(out, axes, 'L', x, s->highs[j]);
    if (across && fd_svg_point(out, axes, 'M', s->lows[i], y))
        fd_svg_point(out, axes, 'L', s->highs[i], y);
    fd_appendf(out, "'/>\n");
    if (!isfinite(x) || !isfinite(y))
        return;
    fd_appendf(out,
               "<circle cx='%.1f' cy='%.1f' r='8' fill='%s' stroke='white' stroke-width='1.5'/>\n",
               fd_axes_x(axes, x), fd_axes_y(axes, y), fd_state_colour(state));
    if (!s->model->named)
        fd_svg_text(out, fd_axes_x(axes, x), fd_axes_y(axes, y) + 3.5,
                    "text-anchor='middle' font-size='10' font-weight='bold' fill='white'",
                    s->model->names[state], 3);
}

void fd_plot_scatter(fd_buffer *out, fd_box box, const fd_sketch *s, const fd_strand *across,
                     const fd_strand *up)
{
    fd_range x = {0, (double)s->rows + 1, .whole = true, .unmarked = !s->has_values};
    if (across)
        x = value_range(s, across, DOTS);
    const char *other = across ? across->name : s->has_values ? "row" : "state";
    box = fd_plot_heading(out, box, up->name, " against ", other);
    fd_axes axes = fd_svg_axes(out, box, x, value_range(s, up, DOTS), FD_PLOT_INDENT);
    for (size_t k = 0; k < s->states; k++) {
        fd_appendf(
            out,
            "<path stroke='%s' stroke-width='3.5' stroke-linecap='round' stroke-opacity='0.45' d='",
            fd_state_colour(k));
        for (size_t i = 0; i < drawn_rows(s, k, DOTS); i++) {
            const double *row = fd_sketch_row(s, k, i);
            if (fd_svg_point(out, &axes, 'M', row[across ? across->first : s->width],
                             row[up->first]))
                fd_appendf(out, "h.1");
        }
        fd_appendf(out, "'/>\n");
    }
    for (size_t k = s->states; k--;)
        draw_centre(out, &axes, s, k, across, up);
}
