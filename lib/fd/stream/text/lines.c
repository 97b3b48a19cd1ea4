/* Waits for whole lines, and measures them as rows. */
#include "fd/stream/text/layout.h"

#include <inttypes.h>

enum { LEAST_LINES = 8 }; /* in a prefix, however long they are */

int fd_fail_on_line(const fd_source *source, uint64_t lines)
{
    return fd_fail("%s:%" PRIu64 ": %s", source->name, lines + 1, fd_error());
}

int fd_next_line(fd_source *source, char newline, fd_place *place, fd_cursor *line)
{
    size_t seen = place->offset, limit = seen + FD_MAX_LINE + 1;
    const char *found;
    while (!(found = memchr(source->bytes + seen, newline, FD_MIN(source->size, limit) - seen))) {
        seen = source->size;
        if (seen >= limit && fd_refuse_long_line())
            return fd_fail_on_line(source, place->lines);
        if (source->ended)
            break;
        if (fd_source_need(source, seen + 1) < 0)
            return -1;
    }
    const char *end = found ? found + 1 : source->bytes + source->size;
    *line = (fd_cursor){source->bytes + place->offset, end, !found, place->lines};
    *place = (fd_place){(size_t)(end - source->bytes), place->lines + (found != NULL)};
    return line->at < end;
}

int fd_take_lines(fd_source *source, char newline, fd_place from, size_t count, fd_cursor *text)
{
    fd_place end = from;
    fd_cursor line = {0};
    for (size_t taken = 0; taken < count && !line.ended;) {
        size_t size = end.offset - from.offset;
        if (size > (taken < LEAST_LINES ? 2 * (size_t)FD_MAX_LINE : FD_PREFIX_BYTES))
            break;
        if (fd_next_line(source, newline, &end, &line) < 0)
            return -1;
        if (fd_starts_with(fd_rest(&line), FD_ERROR_LINE)) {
            if (!taken && fd_refuse_error_mark(fd_rest(&line)))
                return fd_fail_on_line(source, line.lines);
            end.offset = (size_t)(line.at - source->bytes);
            break;
        }
        taken += !line.ended && !strchr("#\r\n", *line.at);
    }
    *text = (fd_cursor){source->bytes + from.offset, source->bytes + end.offset, line.ended,
                        from.lines};
    return 0;
}

/* What the start of the first line shows the file to be, if it is no table; else NULL. */
static const char *other_format(fd_label start)
{
    static const char utf16[] = "UTF-16 text; convert it with: iconv -f UTF-16 -t UTF-8";
    static const struct {
        const char *magic, *what;
    } formats[] = {
        {"\xff\xfe", utf16},
        {"\xfe\xff", utf16},
        {"\x1f\x8b", "compressed with gzip; pipe it through: gzip -dc"},
        {"PK\3\4", "an xlsx workbook or a zip archive; save it as CSV, or convert it with: "
                   "in2csv, ssconvert or unzip -p"},
    };
    for (size_t i = 0; i < FD_COUNT(formats); i++)
        if (fd_starts_with(start, formats[i].magic))
            return formats[i].what;
    const char *bytes = start.bytes;
    if (start.size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return "UTF-16 text; convert it with: iconv -f UTF-16LE -t UTF-8";
    if (start.size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return "UTF-16 text; convert it with: iconv -f UTF-16BE -t UTF-8";
    if (memchr(bytes, '\0', start.size))
        return "neither text nor a stream: its first line holds a zero byte";
    return NULL;
}

/*
 * Lines end as the first does. A carriage return ends it unless it is quoted, or is followed by a
 * line feed or by a separator, as paste(1) leaves it.
 */
static int find_newline(fd_source *source, char *newline)
{
    size_t size = 0;
    bool quoted = false, after_return = false;
    for (*newline = '\n'; size <= FD_MAX_LINE; size++) {
        if (size == source->size && fd_source_need(source, size + 1) < 0)
            return -1;
        if (size == source->size || source->bytes[size] == '\n')
            break;
        char byte = source->bytes[size];
        if (after_return && !strchr("\r\t,;|", byte)) {
            *newline = '\r';
            break;
        }
        if (!byte && size >= 4 && size < FD_CELLS_JUDGED) {
            size++;
            break;
        }
        quoted ^= byte == '"';
        after_return = byte == '\r' && !quoted;
    }
    fd_label start = {source->bytes, FD_MIN(size, FD_CELLS_JUDGED)};
    if (fd_starts_with(start, "fdhmm-model\t"))
        return fd_fail("%s: this is a model, not data; a model is given with " FD_SETTING("model"),
                       source->name);
    const char *what = other_format(start);
    return what ? fd_fail("%s: this is %s", source->name, what) : 0;
}

int fd_find_start(fd_source *source, fd_dialect *dialect, fd_place *start)
{
    if (find_newline(source, &dialect->newline) < 0)
        return -1;
    if (fd_starts_with((fd_label){source->bytes, source->size}, FD_BYTE_ORDER_MARK))
        start->offset = strlen(FD_BYTE_ORDER_MARK);
    fd_cursor line = {0};
    while (start->lines < source->options->skip && !line.ended) {
        if (fd_next_line(source, dialect->newline, start, &line) < 0)
            return -1;
        if (fd_refuse_error_mark(fd_rest(&line)) < 0)
            return fd_fail_on_line(source, line.lines);
    }
    return 0;
}

int fd_measure_row(const fd_dialect *dialect, fd_cursor *cursor, fd_shape *row)
{
    *row = (fd_shape){.cursor = *cursor};
    for (fd_field field = {0}; !field.last;) {
        int status = fd_next_field(dialect, cursor, &field);
        if (status <= 0)
            return status;
        if (++row->width > FD_MAX_COLUMNS)
            return fd_fail("more columns than the limit of %d", FD_MAX_COLUMNS);
        if (!field.text.size)
            continue;
        row->extent = row->width;
        if (row->filled++ >= FD_CELLS_JUDGED)
            continue;
        fd_cell_kind kind = fd_kind_of(dialect, field.text, &(double){0});
        row->count[kind]++;
        row->columns[kind] |= row->width <= 64 ? UINT64_C(1) << (row->width - 1) : 0;
    }
    return 1;
}

bool fd_next_row(const fd_dialect *dialect, fd_cursor *cursor, fd_shape *row)
{
    while (cursor->at < cursor->end) {
        fd_cursor start = *cursor;
        bool comment = *cursor->at == '#';
        if (comment || fd_measure_row(dialect, cursor, row) <= 0) {
            *row = (fd_shape){.cursor = start, .width = 1, .extent = 1, .filled = !comment};
            row->count[FD_WORD] = row->columns[FD_WORD] = 1;
            *cursor = start;
            if (!fd_skip_line(dialect, cursor))
                return false;
        }
        if (row->filled)
            return true;
    }
    return false;
}
