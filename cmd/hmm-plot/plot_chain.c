/* The panels that show the chain: the decoded path, the long-run shares and the transitions. */
#include "plot.h"

#include "hmm/transition/transition.h"

#include <math.h>

enum { NAME_LETTERS = 12 };

static double widest_name(const fd_sketch *s, size_t letters)
{
    double widest = 0;
    for (size_t k = 0; k < s->states; k++)
        widest = fmax(widest, fd_svg_width(s->model->names[k], letters));
    return widest;
}

/* Axes with a named lane for each state: state k has y from -k - 1 to -k. */
static fd_axes draw_lanes(fd_buffer *out, fd_box box, const fd_sketch *s, fd_range x)
{
    fd_range y = {-(double)s->states, 0, .unmarked = true};
    fd_axes axes =
        fd_svg_axes(out, box, x, y, fmax(FD_PLOT_INDENT, widest_name(s, NAME_LETTERS) + 8));
    for (size_t k = 0; k < s->states; k++)
        fd_svg_text(out, axes.area.x - 6, fd_axes_y(&axes, -(double)k - 0.5) + 4,
                    "text-anchor='end' font-size='11'", s->model->names[k], NAME_LETTERS);
    return axes;
}

static fd_box lane_of(const fd_axes *axes, size_t state)
{
    double top = fd_axes_y(axes, -(double)state - 0.06);
    return (fd_box){axes->area.x, top, axes->area.width,
                    fd_axes_y(axes, -(double)state - 0.86) - top};
}

static double bin_share(const fd_sketch *s, size_t bin, size_t state)
{
    return (double)s->bins[bin][state] / (double)FD_MIN(s->bin_rows, s->rows - bin * s->bin_rows);
}

/* The lane is filled to the state's share of each bin's rows, and is full at the share `highest`.
 */
static void fill_lane(fd_buffer *out, const fd_axes *axes, const fd_sketch *s, size_t state,
                      double highest)
{
    fd_box lane = lane_of(axes, state);
    double base = lane.y + lane.height, level = 0;
    fd_svg_rect(out, lane, fd_state_colour(state), 0.07);
    fd_appendf(out, "<path fill='%s' d='M%.1f %.1f", fd_state_colour(state), lane.x, base);
    for (uint64_t bin = 0, row = 0; row < s->rows; bin++, row += s->bin_rows) {
        double share = fmin(bin_share(s, bin, state) / highest, 1);
        double height = share > 0 ? fmax(lane.height * share, 1) : 0;
        if (height != level)
            fd_appendf(out, "H%.1fV%.1f", fd_axes_x(axes, (double)row + 0.5), base - height);
        level = height;
    }
    fd_appendf(out, "H%.1fV%.1fz'/>\n", lane.x + lane.width, base);
}

void fd_plot_timeline(fd_buffer *out, fd_box box, const fd_sketch *s)
{
    box = fd_plot_heading(out, box, "Decoded states",
                          s->bin_rows > 1 ? ": share of nearby rows" : ", by row", "");
    fd_range rows = {0.5, (double)s->rows + 0.5, .whole = true, .unmarked = fd_has_ids(&s->finder)};
    fd_axes axes = draw_lanes(out, box, s, rows);
    if (rows.unmarked)
        fd_draw_ids(out, &axes, &s->finder, s->ids, (s->rows - 1) / s->bin_rows + 1, 0.5,
                    (double)s->bin_rows);
    double highest = 0.01;
    for (size_t bin = 0; (bin + 1) * s->bin_rows <= s->rows; bin++)
        for (size_t k = 0; k < s->states; k++)
            highest = fmax(highest, bin_share(s, bin, k));
    for (size_t k = 0; k < s->states; k++)
        fill_lane(out, &axes, s, k, highest);
    for (size_t i = 1; s->sequences <= FD_SKETCH_BREAKS && i < s->sequences; i++) {
        double x = fd_axes_x(&axes, (double)s->breaks[i] + 0.5);
        fd_svg_rect(out, (fd_box){x - 0.5, axes.area.y, 1, axes.area.height}, "#222", 0.5);
    }
}

void fd_plot_shares(fd_buffer *out, fd_box box, const fd_sketch *s)
{
    box = fd_plot_heading(out, box, "Stationary shares", "", "");
    fd_range x = {0};
    for (size_t k = 0; k < s->states; k++)
        fd_range_add(&x, fmin(1.1 * s->shares[k] + 0.01, 1));
    fd_axes axes = draw_lanes(out, box, s, x);
    for (size_t k = 0; k < s->states; k++) {
        fd_box lane = lane_of(&axes, k);
        fd_svg_rect(out, lane, fd_state_colour(k), 0.07);
        lane.width *= s->shares[k] / x.high;
        fd_svg_rect(out, lane, fd_state_colour(k), 1);
    }
}

void fd_plot_stays(fd_buffer *out, fd_box box, const fd_sketch *s)
{
    size_t own = fd_stay_lengths(s->model), lengths = own + own / 2 + 2; /* some of the tail too */
    fd_arena arena = {0};
    double *chances = fd_doubles(&arena, s->states * lengths);
    out->failed |= !chances;
    if (!chances)
        return;
    fd_range y = {0}, x = {0.5, (double)lengths + 0.5, .whole = true};
    for (size_t k = 0; k < s->states; k++)
        fd_stay_chances(s->model, k, lengths, chances + k * lengths);
    for (size_t i = 0; i < s->states * lengths; i++)
        fd_range_add(&y, 1.05 * chances[i] + 1e-6);
    box = fd_plot_heading(out, box, "Stays", ": the chance of each length in rows", "");
    fd_axes axes = fd_svg_axes(out, box, x, y, FD_PLOT_INDENT);
    for (size_t k = 0; k < s->states; k++) {
        fd_appendf(out, "<path fill='none' stroke-width='2' stroke-linejoin='round'");
        fd_state_stroke(out, k);
        fd_appendf(out, " d='");
        for (size_t i = 0; i < lengths; i++)
            fd_svg_point(out, &axes, i ? 'L' : 'M', (double)i + 1, chances[k * lengths + i]);
        fd_appendf(out, "'/>\n");
    }
    fd_arena_free(&arena);
}

static void draw_cell(fd_buffer *out, fd_box cell, double chance)
{
    double shade = sqrt(chance), size = fmin(cell.width / 2.9, 13);
    if (chance == 0)
        return;
    fd_svg_rect(out, cell, "#1f2d3d", 0.03 + 0.85 * shade);
    if (size < 7.5 || (chance < 0.005 && size < 11))
        return;
    fd_appendf(out, "<text x='%.1f' y='%.1f' font-size='%.0f'%s>%.2f</text>\n",
               cell.x + cell.width / 2, cell.y + cell.height / 2 + size * 0.35, size,
               shade > 0.6 ? " fill='white'" : "", chance);
}

void fd_plot_transitions(fd_buffer *out, fd_box box, const fd_sketch *s, size_t context)
{
    const fd_model *model = s->model;
    fd_arena arena = {0};
    const char *names = fd_by_names(&arena, model), *values = fd_by_values(&arena, model, context);
    box =
        context && !arena.failed
            ? fd_plot_heading(out, box, names, " = ", values)
            : fd_plot_heading(out, box, model->matrices > 1 ? "Pooled transitions" : "Transitions",
                              ", row to column", "");
    out->failed |= arena.failed;
    fd_arena_free(&arena);
    size_t letters = context && s->states > 3 ? NAME_LETTERS / 2 : NAME_LETTERS;
    double indent = widest_name(s, letters) + 14, left = box.x + indent, count = (double)s->states;
    double width = (box.width - indent) / count, height = (box.height - 28) / count;
    double bottom = box.y + count * height;
    const char *size = fmin(width, height) < 14 ? "7" : "11";
    fd_appendf(out, "<g text-anchor='middle' font-size='%s'>\n", size);
    for (size_t k = 0; k < s->states; k++) {
        double x = left + (double)k * width, y = box.y + (double)k * height;
        fd_svg_rect(out, (fd_box){left - 7, y, 5, height - 1}, fd_state_colour(k), 1);
        fd_svg_rect(out, (fd_box){x, bottom + 1, width - 1, 5}, fd_state_colour(k), 1);
        fd_svg_text(out, left - 11, y + height / 2 + 3, "text-anchor='end'", model->names[k],
                    letters);
        if (k % (size_t)ceil(11 / width) == 0) /* two digits need that much room */
            fd_svg_text(out, x + width / 2, bottom + 19, "", model->names[k],
                        (size_t)fmax(width / FD_SVG_LETTER, 2));
        for (size_t to = 0; to < s->states; to++)
            draw_cell(out, (fd_box){left + (double)to * width, y, width - 1, height - 1},
                      fd_model_transitions(model, context)[k * model->states + to]);
    }
    fd_appendf(out, "</g>\n");
}
