#include "forecast.h"

#include "ids.h"
#include "plot.h"

#include <math.h>
#include <string.h>

/* Two weeks of daily curves, or as many single values as can be told apart. */
enum { CURVE_ROWS = 14, PLAIN_ROWS = 300, CURVE_POINTS = 200, PANELS = 6, PANEL_HEIGHT = 280 };
enum { FORECAST, LOWER, UPPER, ACTUAL, SERIES };

/* The last rows of one sequence, in the points that are drawn. */
typedef struct {
    const fd_layout *layout;
    size_t panels, width, *columns;
    fd_strand strands[PANELS];
    size_t room, rows; /* rows counts all; the last `room` of them are held, in a ring */
    double *values;    /* room x SERIES x width */
    fd_row_ids *ids;
    fd_id_finder finder;
    uint64_t sequence;
    char sequence_name[FD_SHOWN_SIZE];
    bool several_sequences;
} recent;

static int make_room(fd_arena *arena, recent *r)
{
    r->panels = FD_MIN(r->layout->components, (size_t)PANELS);
    r->room = PLAIN_ROWS;
    if (!(r->columns = fd_take(arena, r->panels * CURVE_POINTS, sizeof *r->columns)))
        return -1;
    for (size_t c = 0; c < r->panels; c++) {
        const fd_component *curve = &r->layout->component[c];
        size_t count = FD_MIN(curve->points, (size_t)CURVE_POINTS);
        r->strands[c] = (fd_strand){curve->name, r->width, count};
        for (size_t i = 0; i < count; i++)
            r->columns[r->width++] = curve->columns[i ? i * (curve->points - 1) / (count - 1) : 0];
        r->room = count > 1 ? CURVE_ROWS : r->room;
    }
    r->values = fd_doubles(arena, r->room * SERIES * r->width);
    r->ids = fd_take(arena, 2 * r->room, sizeof *r->ids);
    return arena->failed ? -1 : 0;
}

static void keep_row(recent *r, const fd_backtest_row *row, size_t labels)
{
    uint64_t sequence = fd_hash(1, row->labels[0].bytes, row->labels[0].size);
    if (r->rows && sequence != r->sequence) {
        r->several_sequences = true;
        r->rows = 0;
    }
    r->sequence = sequence;
    fd_shown(row->labels[0], r->sequence_name);
    size_t place = r->rows++ % r->room;
    /* Ids stand twice, so that the last `room` are consecutive wherever the ring begins. */
    fd_see_ids(&r->finder, row->labels, labels, r->rows == 1, &r->ids[place]);
    r->ids[r->room + place] = r->ids[place];
    const double *series[SERIES] = {row->forecast, row->lower, row->upper, row->actual};
    for (size_t s = 0; s < SERIES; s++)
        for (size_t j = 0; j < r->width; j++)
            r->values[(place * SERIES + s) * r->width + j] = series[s][r->columns[j]];
}

static size_t shown_rows(const recent *r)
{
    return FD_MIN(r->rows, r->room);
}

/* The curves lie end to end; point counts along them. */
static double value_at(const recent *r, const fd_strand *curve, size_t series, size_t point)
{
    size_t place = (r->rows - shown_rows(r) + point / curve->count) % r->room;
    return r->values[(place * SERIES + series) * r->width + curve->first + point % curve->count];
}

static bool add_point(fd_buffer *out, const fd_axes *axes, const recent *r, const fd_strand *curve,
                      size_t series, size_t point, bool joined)
{
    return fd_svg_point(out, axes, joined ? 'L' : 'M', (double)point / (double)curve->count,
                        value_at(r, curve, series, point));
}

/* One shape for each run of points that have a band. */
static void draw_band(fd_buffer *out, const fd_axes *axes, const recent *r, const fd_strand *curve)
{
    size_t points = shown_rows(r) * curve->count;
    fd_appendf(out, "<path fill='%s' fill-opacity='0.2' d='", fd_state_colour(0));
    for (size_t first = 0, end; first < points; first = end + 1) {
        end = first;
        while (end < points && add_point(out, axes, r, curve, UPPER, end, end > first))
            end++;
        for (size_t point = end; point-- > first;)
            add_point(out, axes, r, curve, LOWER, point, true);
    }
    fd_appendf(out, "'/>\n");
}

static void draw_line(fd_buffer *out, const fd_axes *axes, const recent *r, const fd_strand *curve,
                      size_t series, const char *colour, double width)
{
    bool joined = false;
    fd_appendf(out, "<path fill='none' stroke-linejoin='round' stroke='%s' stroke-width='%g' d='",
               colour, width);
    for (size_t point = 0; point < shown_rows(r) * curve->count; point++)
        joined = add_point(out, axes, r, curve, series, point, joined);
    fd_appendf(out, "'/>\n");
}

static void draw_panel(fd_buffer *out, fd_box box, const recent *r, const fd_strand *curve)
{
    size_t rows = shown_rows(r);
    bool has_ids = fd_has_ids(&r->finder);
    fd_range y = FD_NO_RANGE, x = {.high = (double)rows, .whole = true, .unmarked = has_ids};
    for (size_t series = 0; series < SERIES; series++)
        for (size_t point = 0; point < rows * curve->count; point++)
            fd_range_add(&y, value_at(r, curve, series, point));
    box = fd_plot_heading(out, box, *curve->name ? curve->name : "Curves", "", "");
    fd_axes axes = fd_svg_axes(out, box, x, fd_range_padded(y), FD_PLOT_INDENT);
    if (has_ids)
        fd_draw_ids(out, &axes, &r->finder, r->ids + (r->rows - rows) % r->room, rows, 0, 1);
    draw_band(out, &axes, r, curve);
    draw_line(out, &axes, r, curve, FORECAST, fd_state_colour(0), 1.8);
    draw_line(out, &axes, r, curve, ACTUAL, "#222", 1.1);
}

static double draw_body(fd_buffer *out, const recent *r, const char *title)
{
    const char *heading = title ? title : "Forecast and outcome";
    double y = FD_PLOT_MARGIN + 14;
    fd_svg_text(out, FD_PLOT_MARGIN, y, "font-size='18' font-weight='bold'", heading, 80);
    fd_appendf(out,
               "<text x='%d' y='%.1f' fill='#666'><tspan fill='%s' font-weight='bold'>Forecast"
               "</tspan> against <tspan fill='#222' font-weight='bold'>what happened</tspan>: the "
               "last %zu of %zu row%s",
               FD_PLOT_MARGIN, y += 20, fd_state_colour(0), shown_rows(r), r->rows,
               fd_plural(r->rows));
    if (r->several_sequences) {
        fd_appendf(out, " of sequence ");
        fd_svg_escape(out, r->sequence_name, FD_SHOWN_SIZE);
    }
    if (r->panels < r->layout->components)
        fd_appendf(out, ", in %zu of %zu components", r->panels, r->layout->components);
    fd_appendf(out, ".</text>\n");
    for (size_t c = 0; c < r->panels; c++) {
        fd_box box = {FD_PLOT_MARGIN, y + 14, FD_PLOT_PAGE - 2 * FD_PLOT_MARGIN, PANEL_HEIGHT};
        draw_panel(out, box, r, &r->strands[c]);
        y = box.y + box.height;
    }
    return y + 14;
}

int fd_plot_forecast(fd_backtest *test, const char *title, fd_buffer *out)
{
    fd_arena arena = {0};
    recent r = {.layout = fd_backtest_layout(test)};
    fd_backtest_row row;
    int status = make_room(&arena, &r);
    while (status >= 0 && (status = fd_backtest_next(test, &row)) > 0)
        if (row.actual)
            keep_row(&r, &row, fd_backtest_labels(test)->labels);
    if (status == 0) {
        fd_buffer body = {0};
        double height = draw_body(&body, &r, title);
        fd_svg_document(out, FD_PLOT_PAGE, height, "Forecast and outcome", &body);
    }
    fd_arena_free(&arena);
    return out->failed ? -1 : status;
}
