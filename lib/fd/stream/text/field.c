/* Splits text into fields, quoted as RFC 4180 says. */
#include "fd/stream/text/dialect.h"

#include <string.h>

static bool is_padding(const fd_dialect *dialect, char byte)
{
    return byte == ' ' || (byte == '\t' && dialect->separator != '\t') ||
           (byte == '\r' && dialect->newline != '\r');
}

static const char *skip_padding(const fd_dialect *dialect, const char *at, const char *end)
{
    while (at < end && is_padding(dialect, *at))
        at++;
    return at;
}

static bool ends_field(const fd_dialect *dialect, char byte)
{
    return byte == dialect->separator || byte == dialect->newline ||
           (byte == '\t' && dialect->separator == ' ');
}

/* `after` is just past the field's text. */
static int finish_field(const fd_dialect *dialect, fd_cursor *cursor, const char *after,
                        fd_field *field)
{
    after = skip_padding(dialect, after, cursor->end);
    if (after == cursor->end) {
        cursor->at = after;
        field->last = true;
        return cursor->ended;
    }
    field->last = *after == dialect->newline;
    cursor->lines += field->last;
    cursor->at = after + (field->last || dialect->separator != ' ');
    return 1;
}

static int bare_field(const fd_dialect *dialect, fd_cursor *cursor, const char *first,
                      fd_field *field)
{
    const char *after = first;
    while (after < cursor->end && !ends_field(dialect, *after))
        after++;
    const char *last = after;
    while (last > first && is_padding(dialect, last[-1]))
        last--;
    *field = (fd_field){.text = {first, (size_t)(last - first)}};
    if (last - first > FD_MAX_LABEL)
        return fd_fail("a cell is longer than the limit of %d bytes", FD_MAX_LABEL);
    return finish_field(dialect, cursor, after, field);
}

static int quoted_field(const fd_dialect *dialect, fd_cursor *cursor, const char *quote,
                        fd_field *field)
{
    const char *at = quote + 1, *end = cursor->end;
    size_t size = 0, lines = 0, pairs = 0;
    for (; at < end && size <= FD_MAX_LABEL; at++, size++) {
        if (*at == '"' && (at + 1 == end || at[1] != '"'))
            break;
        lines += *at == dialect->newline;
        pairs += *at == '"';
        at += *at == '"';
    }
    if (size > FD_MAX_LABEL)
        return fd_fail("a quote is not closed within the limit of %d bytes", FD_MAX_LABEL);
    if (at == end)
        return cursor->ended ? fd_fail("a quote is opened and never closed") : 0;
    *field = (fd_field){{quote + 1, (size_t)(at - quote - 1)}, true, pairs > 0, false};
    const char *next = skip_padding(dialect, at + 1, end);
    if (next == end || ends_field(dialect, *next) || (dialect->separator == ' ' && next > at + 1)) {
        cursor->lines += lines;
        return finish_field(dialect, cursor, next, field);
    }
    /* In `"big" day` the quotes are part of the text, unless they hide the field's end. */
    if (lines || memchr(quote, dialect->separator, field->text.size + 1))
        return fd_fail("text follows a closing quote; a quote inside quotes is written twice");
    return bare_field(dialect, cursor, quote, field);
}

int fd_next_field(const fd_dialect *dialect, fd_cursor *cursor, fd_field *field)
{
    const char *first = skip_padding(dialect, cursor->at, cursor->end);
    if (first < cursor->end && *first == '"')
        return quoted_field(dialect, cursor, first, field);
    return bare_field(dialect, cursor, first, field);
}

size_t fd_unescape(fd_label text, char *out)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i += 1 + (text.bytes[i] == '"'))
        out[size++] = text.bytes[i];
    return size;
}

fd_label fd_line_at(const fd_dialect *dialect, const fd_cursor *cursor)
{
    const char *after = memchr(cursor->at, dialect->newline, (size_t)(cursor->end - cursor->at));
    if (!after)
        after = cursor->end;
    while (after > cursor->at && after[-1] == '\r')
        after--;
    return (fd_label){cursor->at, (size_t)(after - cursor->at)};
}

bool fd_skip_line(const fd_dialect *dialect, fd_cursor *cursor)
{
    const char *newline = memchr(cursor->at, dialect->newline, (size_t)(cursor->end - cursor->at));
    if (!newline && !cursor->ended)
        return false;
    cursor->at = newline ? newline + 1 : cursor->end;
    cursor->lines += newline != NULL;
    return true;
}

int fd_refuse_error_mark(fd_label line)
{
    if (!fd_starts_with(line, FD_ERROR_LINE))
        return 0;
    return fd_fail(FD_ERROR_LINE ":  the command that wrote this stream failed upstream");
}
