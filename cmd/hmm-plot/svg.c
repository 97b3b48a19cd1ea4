#include "svg.h"

#include "fd/stream/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TICKS = 16, TICK_TEXT = 32, TICK_ROOM = 20 };

/* The size of the UTF-8 character here if XML allows it and it can be seen, else 0. */
static size_t character_size(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (*at < 0x80)
        return *at >= ' ' && *at != 0x7f;
    if (*at < 0xc0 || *at > 0xf4)
        return 0;
    size_t size = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    uint32_t code = *at & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool barred = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code >= least[size] && code <= 0x10ffff && !barred ? size : 0;
}

size_t fd_svg_escape(fd_buffer *out, const char *text, size_t most)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    size_t count = 0;
    for (size_t size; *text; text += size ? size : 1) {
        size = character_size((const unsigned char *)text);
        const char *entity = strchr(special, *text);
        if (count + 1 >= most && text[size ? size : 1]) {
            fd_appendf(out, "&#8230;");
            return count + 1;
        }
        if (size == 0)
            fd_appendf(out, "\\x%02x", (unsigned char)*text);
        else if (entity)
            fd_appendf(out, "%s", entities[entity - special]);
        else
            fd_append(out, text, size);
        count += size ? 1 : 4;
    }
    return count;
}

double fd_svg_width(const char *text, size_t most)
{
    fd_buffer nowhere = {.failed = true};
    return (double)fd_svg_escape(&nowhere, text, most) * FD_SVG_LETTER;
}

void fd_svg_text(fd_buffer *out, double x, double y, const char *attributes, const char *text,
                 size_t most)
{
    fd_appendf(out, "<text x='%.1f' y='%.1f'%s%s>", x, y, *attributes ? " " : "", attributes);
    fd_svg_escape(out, text, most);
    fd_appendf(out, "</text>\n");
}

void fd_svg_rect(fd_buffer *out, fd_box box, const char *colour, double opacity)
{
    fd_appendf(out, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'", box.x, box.y,
               box.width, box.height, colour);
    fd_appendf(out, opacity < 1 ? " fill-opacity='%.2f'/>\n" : "/>\n", opacity);
}

void fd_svg_document(fd_buffer *out, double width, double height, const char *title,
                     fd_buffer *body)
{
    fd_appendf(out,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
               "viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
               "font-size=\"12\" fill=\"#222\" xml:space=\"preserve\">\n<title>",
               width, height, width, height);
    fd_svg_escape(out, title, SIZE_MAX);
    fd_appendf(out, "</title>\n");
    fd_svg_rect(out, (fd_box){0, 0, width, ceil(height)}, "white", 1);
    fd_append(out, body->bytes, body->size);
    fd_appendf(out, "</svg>\n");
    out->failed |= body->failed;
    free(body->bytes);
}

void fd_range_add(fd_range *range, double value)
{
    if (!(fabs(value) < 1e300))
        return;
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

fd_range fd_range_padded(fd_range range)
{
    if (range.low > range.high)
        range.low = range.high = 0;
    double size = fmax(fabs(range.low), fabs(range.high)), margin = (range.high - range.low) / 25;
    if (!(margin > 1e-14 * size && margin > 1e-300))
        margin = size > 1e-290 ? size / 10 : 1;
    range.low -= margin;
    range.high += margin;
    return range;
}

typedef struct {
    size_t count, longest;
    double values[MAX_TICKS];
    char texts[MAX_TICKS][TICK_TEXT];
} ticks;

/* Up to about `wanted` ticks, 1, 2 or 5 times a power of ten apart. */
static void choose_ticks(fd_range range, double wanted, ticks *t)
{
    double rough = (range.high - range.low) / fmin(fmax(wanted, 2.5), MAX_TICKS - 2);
    rough = range.whole ? fmax(rough, 1) : rough;
    double power = pow(10, floor(log10(rough))), ratio = rough / power;
    double step = power * (ratio <= 1.2 ? 1 : ratio <= 2.4 ? 2 : ratio <= 6 ? 5 : 10);
    double size = fmax(fabs(range.low), fabs(range.high)), first = ceil(range.low / step);
    int digits = (int)fmin(fmax(log10(size / power) + 2, range.whole ? 15 : 7), 15);
    for (t->count = t->longest = 0; !range.unmarked && t->count < MAX_TICKS; t->count++) {
        double value = t->values[t->count] = (first + (double)t->count) * step;
        if (!(value <= range.high + step * 1e-9))
            break;
        snprintf(t->texts[t->count], TICK_TEXT, "%.*g", digits, value);
        t->longest = FD_MAX(t->longest, strlen(t->texts[t->count]));
    }
}

double fd_axes_x(const fd_axes *axes, double x)
{
    return axes->area.x + axes->area.width * ((x - axes->x.low) / (axes->x.high - axes->x.low));
}

double fd_axes_y(const fd_axes *axes, double y)
{
    return axes->area.y + axes->area.height * ((axes->y.high - y) / (axes->y.high - axes->y.low));
}

fd_axes fd_svg_axes(fd_buffer *out, fd_box box, fd_range x, fd_range y, double indent)
{
    ticks across, up;
    choose_ticks(y, box.height / 38, &up);
    indent = fmax(indent, (double)up.longest * FD_SVG_LETTER + 8);
    fd_axes axes = {{box.x + indent, box.y, box.width - indent, box.height - TICK_ROOM}, x, y};
    const fd_box *area = &axes.area;
    choose_ticks(x, area->width / 55, &across);
    choose_ticks(x, area->width / fmax(55, (double)across.longest * FD_SVG_LETTER + 30), &across);
    double bottom = area->y + area->height;
    fd_appendf(out, "<g font-size='11' fill='#666'>\n");
    for (size_t i = 0; i < up.count; i++) {
        double at = fd_axes_y(&axes, up.values[i]);
        fd_svg_rect(out, (fd_box){area->x, round(at), area->width, 1}, "#e8e8e8", 1);
        fd_svg_text(out, area->x - 6, at + 4, "text-anchor='end'", up.texts[i], TICK_TEXT);
    }
    for (size_t i = 0; i < across.count; i++) {
        double at = fd_axes_x(&axes, across.values[i]);
        fd_svg_rect(out, (fd_box){round(at), round(bottom), 1, 5}, "#999", 1);
        fd_svg_text(out, at, bottom + 17, "text-anchor='middle'", across.texts[i], TICK_TEXT);
    }
    fd_svg_rect(out, (fd_box){area->x, round(bottom), area->width, 1}, "#999", 1);
    fd_appendf(out, "</g>\n");
    return axes;
}

/* Most of a picture is coordinates, and printf is slow at them. */
static void add_coordinate(fd_buffer *out, char before, double value)
{
    char text[1 + FD_NUMBER_SIZE] = {before};
    fd_append(out, text, 1 + fd_format_number(round(10 * value) / 10, 0, text + 1));
}

bool fd_svg_point(fd_buffer *out, const fd_axes *axes, char command, double x, double y)
{
    if (!isfinite(x) || !isfinite(y))
        return false;
    add_coordinate(out, command, fd_axes_x(axes, fmin(fmax(x, axes->x.low), axes->x.high)));
    add_coordinate(out, ' ', fd_axes_y(axes, fmin(fmax(y, axes->y.low), axes->y.high)));
    return true;
}
