/*
 * Finds a file's table. Its header is, in this order: one that our own filters wrote; the line that
 * has the caller's names; the first line, if it and the next can be read in only one way; or else
 * the line above the rows that have the usual width in a long prefix.
 */
#include "fd/stream/text/layout.h"

#include <stdlib.h>

/* Some lines, split at one separator. */
typedef struct {
    fd_dialect dialect;
    fd_cursor text;
    fd_shape *row;
    size_t rows;
    size_t width, extent;  /* of the table's rows */
    size_t members, votes; /* of the rows that have that width */
    fd_shape typical;      /* the one with the most figures */
} split;

/* A row of figures outvotes several lines of prose or of settings. */
static size_t votes_of(const fd_shape *row)
{
    return fd_figures(row) > row->count[FD_WORD] ? 4 : fd_figures(row) ? 2 : 1;
}

static void split_at(split *self, char separator)
{
    fd_cursor cursor = self->text;
    *self = (split){.dialect = self->dialect, .text = cursor, .row = self->row};
    self->dialect.separator = separator;
    while (self->rows < FD_PREFIX_LINES &&
           fd_next_row(&self->dialect, &cursor, &self->row[self->rows]))
        self->rows++;
    const fd_shape *end = self->row + self->rows;
    for (const fd_shape *row = self->row; row < end; row++) {
        size_t votes = 0;
        if (row->width == self->width)
            continue;
        for (const fd_shape *other = self->row; other < end; other++)
            votes += other->width == row->width ? votes_of(other) : 0;
        if (votes >= self->votes) {
            self->votes = votes;
            self->width = row->width;
        }
    }
    for (const fd_shape *row = self->row; row < end; row++) {
        if (row->width != self->width)
            continue;
        self->members += fd_figures(row) || row + 1 == end || row[1].width == row->width;
        self->extent = FD_MAX(self->extent, row->extent);
        if (fd_figures(row) >= fd_figures(&self->typical))
            self->typical = *row;
    }
}

static bool line_holds(const split *self, char byte)
{
    fd_label line = fd_line_at(&self->dialect, &self->typical.cursor);
    return memchr(line.bytes, byte, line.size);
}

static bool is_one_number(const split *self)
{
    return self->dialect.separator == ',' &&
           fd_readings(fd_line_at(&self->dialect, &self->typical.cursor), &(double){0});
}

/* One column of times has spaces in it, and one of numbers may have decimal commas. */
static bool is_one_column(const split *self)
{
    const fd_shape *row = &self->typical;
    if (self->width < 2)
        return true;
    if (self->dialect.separator == ' ')
        return row->count[FD_STAMP] && (!row->count[FD_NUMBER] || self->row->width == 1);
    return self->dialect.point == ',' && is_one_number(self);
}

/* Where two separators split the same rows, the one that splits more rows alike wins. */
static void choose_separator(split *self)
{
    split best = {0};
    for (const char *separator = FD_SEPARATORS; *separator; separator++) {
        if (!memchr(self->text.at, *separator, fd_rest(&self->text).size))
            continue;
        split_at(self, *separator);
        if (is_one_column(self))
            continue;
        bool rivals =
            best.width && fd_figures(&best.typical) && line_holds(self, best.dialect.separator);
        if (rivals ? self->members > best.members && fd_figures(&self->typical)
                   : self->votes > best.votes)
            best = *self;
    }
    if (!best.width)
        split_at(self, fd_no_separator(&self->dialect));
    else if (best.dialect.separator != self->dialect.separator)
        split_at(self, best.dialect.separator);
}

/* Separators at the end of a row do not count. */
static bool fits(const split *self, const fd_shape *row)
{
    return row->width == self->width || (row->extent <= self->width && row->width >= self->extent);
}

/* Cells that hold text where the table's rows hold figures. */
static size_t misfits(const split *self, const fd_shape *row)
{
    const uint64_t *usual = self->typical.columns;
    return (size_t)__builtin_popcountll(
        (row->columns[FD_WORD] & (usual[FD_NUMBER] | usual[FD_STAMP])) |
        (row->columns[FD_STAMP] & usual[FD_NUMBER]));
}

static bool is_like_data(const split *self, const fd_shape *row)
{
    size_t odd = misfits(self, row);
    if (!fits(self, row))
        return row->count[FD_NUMBER] && !odd &&
               !(*row->cursor.at == '"' && row->width + 1 == self->width);
    return odd ? row->count[FD_NUMBER] > odd : fd_figures(row) || row->count[FD_MISSING];
}

/* Only the corner of a header is empty, where most of a padded title is. */
static bool is_like_names(const split *self, const fd_shape *row)
{
    return fits(self, row) && !is_like_data(self, row) && 2 * row->filled >= self->extent &&
           row->extent >= self->extent &&
           (row->filled > 1 || misfits(self, row) || row->width == 1);
}

/* Words right above the rows, but of another width: R's header, or one that is in error. */
static int is_other_header(const fd_source *source, const split *self, const fd_shape *row)
{
    bool quoted = *row->cursor.at == '"', words = !fd_figures(row);
    if (row->width + 1 == self->width && row->filled == row->width &&
        (quoted || (words && (row->width > 1 || is_one_number(self)))))
        return 1;
    return words && row->filled > 1 && fd_picks_itself(source->options)
               ? fd_names_columns(source, &self->dialect, row)
               : 0;
}

/* NumPy and gnuplot put the header in a comment. Prose seldom splits into as many cells. */
static bool find_commented_header(const split *self, const fd_shape *first, fd_cursor *found)
{
    bool has_one = false;
    for (fd_cursor line = self->text; first == self->row && line.at < first->cursor.at;
         fd_skip_line(&self->dialect, &line)) {
        fd_cursor names = {line.at + 1, line.end, line.ended, 0};
        fd_label text = fd_line_at(&self->dialect, &line);
        const char *comma = memchr(text.bytes, ',', text.size);
        fd_shape row;
        bool agrees = *line.at == '#' && fd_measure_row(&self->dialect, &names, &row) > 0 &&
                      row.extent == self->extent;
        bool prose =
            self->width == 1 || self->dialect.separator == ' ' || (comma && comma[1] == ' ');
        agrees = agrees && (!prose || row.count[FD_NUMBER] > row.count[FD_WORD]);
        if (agrees && !has_one)
            *found = line;
        has_one = agrees;
    }
    return has_one;
}

/* What was found. */
typedef struct {
    fd_verdict verdict;
    fd_cursor start; /* of the header, or else of the data */
    fd_rows table;   /* only for data */
} finding;

static int found_header(finding *found, const fd_cursor *start)
{
    *found = (finding){.verdict = FD_IS_HEADER, .start = *start};
    return 0;
}

/* The first row that is surely data or a header of numbers; in a table of words, the first. */
static const fd_shape *find_first_row(const split *self)
{
    const fd_shape *end = self->row + self->rows, *row;
    for (row = self->row; row < end; row++)
        if (fits(self, row) && is_like_data(self, row) && row->extent >= self->typical.extent)
            return row;
    for (row = self->row; row < end; row++)
        if (fits(self, row) && 2 * row->filled > self->extent)
            return row;
    return self->row;
}

/*
 * A line of names above the data that gives the caller its columns. Any names do for columns picked
 * by number, so then it is the first below any other table's rows.
 */
static int find_names(const fd_source *source, const split *self, const fd_shape *data,
                      const fd_shape **names)
{
    const fd_shape *top = fd_picks_itself(source->options) ? self->row : data;
    while (top > self->row && (fits(self, top - 1) || is_like_data(self, top - 1))) {
        const fd_shape *above = top - 1;
        if (top < data && !fd_figures(top) && is_like_names(self, top) &&
            above->count[FD_NUMBER] > 1)
            break;
        top = above;
    }
    int status = 0;
    for (*names = top; *names < data; ++*names)
        if (is_like_names(self, *names) &&
            (status = fd_names_columns(source, &self->dialect, *names)))
            return status;
    *names = data - (data > self->row);
    return *names < data && !fits(self, *names) ? is_other_header(source, self, *names) : 0;
}

static int find_header(const fd_source *source, const split *self, finding *found)
{
    const fd_read_options *options = source->options;
    const fd_shape *end = self->row + self->rows, *first = find_first_row(self), *data = first,
                   *names;
    while (data > self->row && is_like_data(self, data - 1))
        data--;
    *found = (finding){
        FD_IS_DATA, data->cursor, {&self->dialect, data, (size_t)(end - data), self->extent}};
    if (options->header == FD_HEADER_ABSENT)
        return 0;
    int status = find_names(source, self, data, &names);
    if (status)
        return status < 0 ? -1 : found_header(found, &names->cursor);
    if (!is_like_data(self, first))
        return found_header(found, &first->cursor);
    const fd_shape *next = first + 1;
    while (next < end && !is_like_data(self, next))
        next++;
    fd_shape pair[] = {*first, next < end ? *next : *first};
    fd_rows rows = {&self->dialect, pair, next < end ? 2 : 1, self->extent};
    if (fd_judge_first_row(&rows, options, &found->verdict) < 0)
        return -1;
    if (found->verdict == FD_IS_HEADER)
        return found_header(found, &first->cursor);
    for (names = data; names > self->row;)
        if (is_like_names(self, --names))
            return found_header(found, &names->cursor);
    fd_cursor comment = {0};
    if (options->header == FD_HEADER_PRESENT)
        return found_header(found, &data->cursor);
    return find_commented_header(self, data, &comment) ? found_header(found, &comment) : 0;
}

/* Names above numbers could be settings above the table, unless they are of a grid or of times. */
static bool is_plain_header(const fd_source *source, const split *self)
{
    const fd_read_options *options = source->options;
    const fd_shape *top = self->row, *row = top + 1;
    if (self->rows < 2 || !is_like_data(self, row) || !(fits(self, top) || *row->cursor.at == '"'))
        return false;
    fd_label line = fd_line_at(&self->dialect, &top->cursor);
    /* Dates with no number beside them may be settings too, such as the day of the export. */
    bool series = row->count[FD_STAMP] ? row->count[FD_NUMBER] > 0 : top->width == 1;
    return options->header == FD_HEADER_PRESENT || series || top->count[FD_NUMBER] ||
           fd_count_byte(line.bytes, line.size, ':') > 1 ||
           (fd_picks_itself(options) && fd_names_columns(source, &self->dialect, top) > 0);
}

/* Can the first line or two be read in only one way? */
static bool is_plain_start(const fd_source *source, const split *self, const finding *found)
{
    const fd_shape *last = self->row + self->rows - 1;
    bool figures = fd_figures(last) > 1 || (fd_figures(last) && !(last->columns[FD_WORD] & 1));
    if (found->start.at > self->row->cursor.at || found->verdict == FD_IS_EITHER)
        return false;
    if (found->verdict == FD_IS_HEADER)
        return found->start.at < self->row->cursor.at ? figures : is_plain_header(source, self);
    bool declared = source->options->header == FD_HEADER_ABSENT;
    bool may_count = fd_picks_itself(source->options) && self->extent > 1 &&
                     fd_counted_rows(&found->table) == self->rows &&
                     (!declared || line_holds(self, '.'));
    return (declared || self->rows == 2) && self->members == self->rows && figures && !may_count &&
           fd_figures(last) >= last->count[FD_WORD];
}

static int do_without_header(fd_arena *arena, const fd_source *source, const finding *found,
                             fd_text_header *header)
{
    const fd_rows *table = &found->table;
    const fd_columns *wanted = source->options->wanted;
    size_t line = found->start.lines + 1;
    if (found->verdict == FD_IS_EITHER)
        return fd_fail("%s:%zu: the first row could be a grid or a curve; give " FD_SETTING(
                           "header") " or " FD_SETTING("no_header"),
                       source->name, line);
    if (fd_picks_itself(source->options) && !source->options->seq && table->extent > 1 &&
        !(wanted && wanted->values == table->extent) && table->rows >= 3 &&
        fd_counted_rows(table) == table->rows)
        return fd_fail(
            "%s:%zu: the first column counts upwards; give " FD_SETTING(
                "columns") " 2- if it is a label, or " FD_SETTING("columns") " 1- if "
                                                                             "it is a value",
            source->name, line);
    fd_tell(FD_DETAIL, "%s: no header", source->name);
    header->count = table->extent;
    header->names = fd_numbered_names(arena, "", header->count);
    header->numeric = fd_take(arena, header->count, sizeof *header->numeric);
    return arena->failed ? -1 : fd_find_numeric(source, table, header->numeric);
}

/* 1 leaves the place of a header; 0 has named the columns of a table that has none. */
static int find_by_shape(fd_arena *arena, fd_source *source, split *self, fd_place *place,
                         fd_text_header *header)
{
    finding found;
    size_t lines = source->options->header == FD_HEADER_ABSENT ? 1 : 2;
    for (;; lines = FD_PREFIX_LINES) {
        if (fd_take_lines(source, self->dialect.newline, *place, lines, &self->text) < 0)
            return -1;
        choose_separator(self);
        if (self->rows && find_header(source, self, &found) < 0)
            return -1;
        if (lines == FD_PREFIX_LINES || (self->rows && is_plain_start(source, self, &found)))
            break;
    }
    if (!self->rows)
        return fd_fail("%s: the input is empty", source->name);
    *place = (fd_place){(size_t)(found.start.at - source->bytes), found.start.lines};
    header->body = *place;
    return found.verdict == FD_IS_HEADER ? 1 : do_without_header(arena, source, &found, header);
}

int fd_find_table(fd_arena *arena, fd_source *source, fd_dialect *dialect, fd_text_header *header)
{
    fd_place start = header->body;
    fd_cursor text;
    dialect->separator = '\t';
    if (fd_find_start(source, dialect, &start) < 0 ||
        fd_take_lines(source, dialect->newline, start, 1, &text) < 0)
        return -1;
    fd_label first = fd_line_at(dialect, &text);
    fd_place place = start;
    int status = 0;
    if (source->options->header != FD_HEADER_ABSENT) {
        header->ours = fd_starts_with(first, "seq\t") || fd_same_label(first, fd_label_of("seq"));
        status = header->ours ? 1 : fd_find_named_header(source, dialect, &place);
        header->by_name = status && !header->ours;
    }
    if (status == 0) {
        split self = {.dialect = *dialect, .row = malloc(FD_PREFIX_LINES * sizeof *self.row)};
        place = start;
        status = self.row ? find_by_shape(arena, source, &self, &place, header)
                          : fd_fail("out of memory");
        *dialect = self.dialect;
        free(self.row);
    }
    if (status <= 0)
        return status;
    text = (fd_cursor){source->bytes + start.offset, source->bytes + place.offset, false, 0};
    first = fd_line_at(dialect, &text);
    if (!fd_starts_with(first, "#"))
        header->title = (fd_label){fd_copy_text(arena, first.bytes, first.size), first.size};
    return fd_read_header(arena, source, dialect, place, header);
}
