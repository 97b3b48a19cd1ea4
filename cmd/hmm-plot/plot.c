/* The page: a title and a legend, the panels of values, and then those of the chain. */
#include "plot.h"

#include "hmm/emission/emission.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { GAP = 28, INNER = FD_PLOT_PAGE - 2 * FD_PLOT_MARGIN, LINE = 20, STAYS_HEIGHT = 200 };
enum { LEGEND_LETTERS = 24, CONTEXTS = 12, CONTEXT_CELLS = 600 };

/* Okabe and Ito's colours, then some of Paul Tol's. Both sets suit colour-blind readers. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#332288", "#882255",
                                      "#999933", "#222222", "#44aa99", "#aa4499"};

const char *fd_state_colour(size_t state)
{
    return colours[state % FD_COUNT(colours)];
}

void fd_state_stroke(fd_buffer *out, size_t state)
{
    static const char *const dashes[] = {"none", "7 3", "2 2", "8 2 2 2"};
    fd_appendf(out, " stroke='%s' stroke-dasharray='%s'", fd_state_colour(state),
               dashes[state / 6 % FD_COUNT(dashes)]);
}

fd_box fd_plot_heading(fd_buffer *out, fd_box box, const char *first, const char *joint,
                       const char *second)
{
    size_t letters = (size_t)(box.width / (FD_SVG_LETTER + 1));
    letters = *second ? (letters - strlen(joint)) / 2 : letters;
    fd_appendf(out, "<text x='%.1f' y='%.1f' font-size='13' font-weight='bold'>", box.x,
               box.y + 13);
    fd_svg_escape(out, first, letters);
    fd_appendf(out, "<tspan font-weight='normal' fill='#666'>%s</tspan>", joint);
    fd_svg_escape(out, second, letters);
    fd_appendf(out, "</text>\n");
    return (fd_box){box.x, box.y + 26, box.width, box.height - 26};
}

static void describe(fd_buffer *out, const fd_sketch *s)
{
    const fd_model *model = s->model;
    fd_appendf(out, "%zu state%s", model->states, fd_plural(model->states));
    if (model->emission)
        fd_appendf(out, ", %s emission", model->emission->name);
    if (s->rows)
        fd_appendf(out, ", %" PRIu64 " row%s", s->rows, fd_plural(s->rows));
    if (s->sequences > 1)
        fd_appendf(out, " in %" PRIu64 " sequences", s->sequences);
}

static void explain(fd_buffer *out, const fd_sketch *s)
{
    const fd_model *model = s->model;
    if (model->emission && (model->emission->is_density || s->has_values))
        fd_appendf(out, "State means with the central 80%% of %s%s. ",
                   model->emission->is_density ? "each state's distribution" : "their rows",
                   s->has_values ? ", over a sample of the data" : "");
    else if (model->emission)
        fd_appendf(out, "State means. ");
    if (s->states < model->states)
        fd_appendf(out, "The first %zu states are shown. ", s->states);
    if (s->curves + s->plain < model->layout.components)
        fd_appendf(out, "%zu of %zu components are shown.", s->curves + s->plain,
                   model->layout.components);
}

/* Each of these draws from y downwards, and returns where it ended. */

static double draw_title(fd_buffer *out, double y, const fd_sketch *s, const char *title)
{
    fd_appendf(out, "<text x='%d' y='%.1f' font-size='18' font-weight='bold'>", FD_PLOT_MARGIN,
               y += 14);
    if (title) {
        fd_svg_escape(out, title, 80);
        fd_appendf(out, "</text>\n<text x='%d' y='%.1f' fill='#666'>", FD_PLOT_MARGIN, y += LINE);
    }
    describe(out, s);
    fd_appendf(out, "</text>\n");
    if (s->model->emission || s->states < s->model->states) {
        fd_appendf(out, "<text x='%d' y='%.1f' fill='#666'>", FD_PLOT_MARGIN, y += LINE);
        explain(out, s);
        fd_appendf(out, "</text>\n");
    }
    return y + 6;
}

static double draw_legend(fd_buffer *out, double y, const fd_sketch *s)
{
    double x = FD_PLOT_PAGE;
    for (size_t k = 0; k < s->states; k++) {
        const char *name = s->model->names[k], *prefix = s->model->named ? "" : "state ";
        double width =
            fd_svg_width(name, LEGEND_LETTERS) + fd_svg_width(prefix, LEGEND_LETTERS) + 96;
        if (x + width > FD_PLOT_PAGE) {
            x = FD_PLOT_MARGIN;
            y += LINE;
        }
        fd_appendf(out, "<path d='M%.1f %.1fh27' stroke-width='4'", x, y - 4);
        fd_state_stroke(out, k);
        fd_appendf(out, "/>\n<text x='%.1f' y='%.1f'>%s", x + 33, y, prefix);
        fd_svg_escape(out, name, LEGEND_LETTERS);
        fd_appendf(out, "<tspan fill='#666'> (%.*f%%)</tspan></text>\n",
                   s->shares[k] > 0 && s->shares[k] < 0.01, 100 * s->shares[k]);
        x += width;
    }
    return y + 18;
}

static fd_box grid_cell(double y, size_t across, double height, size_t index)
{
    double width = (INNER + GAP) / (double)across;
    size_t row = index / across;
    return (fd_box){FD_PLOT_MARGIN + width * (double)(index % across),
                    y + (height + 14) * (double)row, width - GAP, height};
}

static double grid_end(double y, size_t across, double height, size_t count)
{
    return grid_cell(y, across, height, count + across - 1).y;
}

static double draw_values(fd_buffer *out, double y, const fd_sketch *s)
{
    const fd_strand *plain = s->strands + s->curves;
    size_t panels = s->curves + (s->plain == 1 ? 1 : s->plain * (s->plain - 1) / 2), at = 0;
    size_t across = panels <= 1 ? 1 : panels == 2 || panels == 4 ? 2 : 3;
    double height = across == 1 ? 340 : across == 2 ? 290 : 220;
    for (; at < s->curves; at++)
        fd_plot_curves(out, grid_cell(y, across, height, at), s, &s->strands[at]);
    if (s->plain == 1)
        fd_plot_scatter(out, grid_cell(y, across, height, at), s, NULL, plain);
    for (size_t up = 1; up < s->plain; up++)
        for (size_t other = 0; other < up; other++)
            fd_plot_scatter(out, grid_cell(y, across, height, at++), s, plain + other, plain + up);
    return grid_end(y, across, height, panels);
}

static double draw_chain(fd_buffer *out, double y, const fd_sketch *s)
{
    double states = (double)s->states, height = 54 + fmin(50 + 28 * states, 300);
    double matrix = fmin(fmax(30 * states + 40, 240), 340) + (s->model->named ? 50 : 0);
    fd_box left = {FD_PLOT_MARGIN, y, INNER - GAP - matrix, height - 6};
    (s->rows ? fd_plot_timeline : fd_plot_shares)(out, left, s);
    fd_plot_transitions(out, (fd_box){FD_PLOT_PAGE - FD_PLOT_MARGIN - matrix, y, matrix, height}, s,
                        0);
    y += height + 14;
    if (!fd_stay_lengths(s->model))
        return y;
    fd_plot_stays(out, grid_cell(y, 1, STAYS_HEIGHT, 0), s);
    return grid_end(y, 1, STAYS_HEIGHT, 1);
}

static double draw_contexts(fd_buffer *out, double y, const fd_sketch *s)
{
    size_t all = s->model->matrices - 1, count = FD_MIN(all, (size_t)CONTEXTS);
    while (count * s->states * s->states > CONTEXT_CELLS)
        count--;
    double height = 54 + fmin(30 * (double)s->states, 200);
    for (size_t i = 0; i < count; i++)
        fd_plot_transitions(out, grid_cell(y, 4, height, i), s, i + 1);
    y = grid_end(y, 4, height, count);
    if (count < all)
        fd_appendf(out, "<text x='%d' y='%.1f' fill='#666'>%zu of %zu matrices are shown.</text>\n",
                   FD_PLOT_MARGIN, y += 4, count, all);
    return y;
}

static void draw_page(fd_buffer *out, const fd_sketch *s, const char *title)
{
    fd_buffer body = {0}, summary = {0};
    double y = draw_legend(&body, draw_title(&body, FD_PLOT_MARGIN, s, title), s);
    y = draw_contexts(&body, draw_chain(&body, draw_values(&body, y, s), s), s) + 8;
    fd_appendf(&summary, "Hidden Markov model: ");
    describe(&summary, s);
    fd_svg_document(out, FD_PLOT_PAGE, y, summary.failed ? "" : summary.bytes, &body);
    out->failed |= summary.failed;
    free(summary.bytes);
}

int fd_plot(const fd_model *model, fd_evidence *evidence, const char *title, uint64_t seed,
            fd_buffer *out)
{
    fd_sketch sketch;
    int status = fd_sketch_make(&sketch, model, evidence, seed);
    if (status == 0)
        draw_page(out, &sketch, title);
    fd_arena_free(&sketch.arena);
    return out->failed ? -1 : status;
}
