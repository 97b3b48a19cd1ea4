#include "fd/stream/cells.h"

#include "fd/stream/number.h"

#include <math.h>
#include <string.h>

static const char escaped[] = "\t\n\r\"\\", escapes[] = "tnr\"\\";

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static bool ends_token(const fd_cells *cells, const char *at)
{
    return at == cells->end || is_blank(*at);
}

static void skip_blanks(fd_cells *cells)
{
    while (cells->at < cells->end && is_blank(*cells->at))
        cells->at++;
}

fd_cells fd_cells_of(fd_label line)
{
    fd_cells cells = {line.bytes, line.bytes + line.size, false};
    skip_blanks(&cells);
    while (cells.end > cells.at && is_blank(cells.end[-1]))
        cells.end--;
    cells.tabbed = memchr(cells.at, '\t', (size_t)(cells.end - cells.at));
    return cells;
}

fd_label fd_cells_token(fd_cells *cells)
{
    skip_blanks(cells);
    if (cells->at < cells->end && *cells->at == '#')
        cells->at = cells->end;
    const char *first = cells->at;
    while (!ends_token(cells, cells->at))
        cells->at++;
    return (fd_label){first, (size_t)(cells->at - first)};
}

bool fd_cells_number(fd_cells *cells, double *number)
{
    skip_blanks(cells);
    const char *after = fd_scan_number(cells->at, cells->end, '.', number);
    if (!after || !ends_token(cells, after) || isinf(*number))
        return false;
    cells->at = after;
    return true;
}

/* Among words a comment's # stands alone, since "sensor #1" is a fair name. */
static bool at_comment(const fd_cells *cells)
{
    return *cells->at == '#' && is_blank(cells->at[-1]) && ends_token(cells, cells->at + 1);
}

static int quoted_word(fd_cells *cells, char *out)
{
    const char *at = cells->at + 1;
    for (; at < cells->end && *at != '"'; at++) {
        bool escape = *at == '\\' && at + 1 < cells->end;
        const char *known = escape ? memchr(escapes, at[1], sizeof escapes - 1) : NULL;
        *out++ = *(known ? &escaped[known - escapes] : at);
        at += known != NULL;
    }
    *out = '\0';
    if (at == cells->end || !ends_token(cells, at + 1))
        return -1;
    cells->at = at + 1;
    return 1;
}

int fd_cells_word(fd_cells *cells, char *out)
{
    skip_blanks(cells);
    if (cells->at == cells->end || at_comment(cells))
        return 0;
    if (*cells->at == '"')
        return quoted_word(cells, out);
    char separator = cells->tabbed ? '\t' : ' ';
    while (cells->at < cells->end && *cells->at != separator && !at_comment(cells))
        *out++ = *cells->at++;
    while (is_blank(out[-1]))
        out--;
    *out = '\0';
    return 1;
}

void fd_append_word(fd_buffer *out, const char *word)
{
    size_t size = strlen(word);
    fd_append(out, "\t", 1);
    if (size && !strpbrk(word, "\t\n\r\"#") && word[0] != ' ' && word[size - 1] != ' ') {
        fd_append(out, word, size);
        return;
    }
    fd_append(out, "\"", 1);
    for (; *word; word++) {
        const char *special = strchr(escaped, *word);
        if (special)
            fd_append(out, "\\", 1);
        fd_append(out, special ? &escapes[special - escaped] : word, 1);
    }
    fd_append(out, "\"", 1);
}
