#include "ids.h"

#include <math.h>

enum { ID_LETTERS = 20, ID_SPACE = 16 };

void fd_see_ids(fd_id_finder *finder, const fd_label *labels, size_t count, bool begins,
                fd_row_ids *ids)
{
    finder->candidates = FD_MIN(count - 1, (size_t)FD_ID_CANDIDATES);
    for (size_t i = 0; i < finder->candidates; i++) {
        uint64_t hash = fd_hash(1, labels[i + 1].bytes, labels[i + 1].size);
        finder->repeats[i] |= !begins && hash == finder->hashes[i];
        finder->hashes[i] = hash;
        if (ids)
            fd_shown(labels[i + 1], ids->texts[i]);
    }
}

static size_t id_column(const fd_id_finder *finder)
{
    size_t i = 0;
    while (i < finder->candidates && finder->repeats[i])
        i++;
    return i;
}

bool fd_has_ids(const fd_id_finder *finder)
{
    return id_column(finder) < finder->candidates;
}

void fd_draw_ids(fd_buffer *out, const fd_axes *axes, const fd_id_finder *finder,
                 const fd_row_ids *ids, size_t rows, double first, double step)
{
    size_t column = id_column(finder);
    double widest = 0, bottom = axes->area.y + axes->area.height;
    for (size_t i = 0; i < rows; i++)
        widest = fmax(widest, fd_svg_width(ids[i].texts[column], ID_LETTERS));
    double apart = fd_axes_x(axes, first + step) - fd_axes_x(axes, first);
    for (size_t i = 0; i < rows; i += (size_t)ceil((widest + ID_SPACE) / apart)) {
        double x = fd_axes_x(axes, first + (double)i * step);
        if (x + widest > axes->area.x + axes->area.width + ID_SPACE)
            break;
        fd_svg_rect(out, (fd_box){round(x), round(bottom), 1, 17}, "#999", 1);
        fd_svg_text(out, x + 4, bottom + 15, "font-size='11' fill='#666'", ids[i].texts[column],
                    ID_LETTERS);
    }
}
