/* Looks at the start of a file for its line endings, its separator and where its table begins. */
#include "fd/stream/number.h"
#include "fd/stream/text/header.h"

#include <string.h>

enum { SAMPLE_BYTES = 1 << 14, LEAST_ROWS = 8, GLANCE = 1 << 16 };

/* What the first bytes show the file to be, if it is no table; else NULL. */
static const char *other_format(const fd_source *source)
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
        {"fdhmm-model\t", "a model, not data; a model is given with -m"},
    };
    const char *bytes = source->bytes;
    size_t size = FD_MIN(source->size, (size_t)FD_FIELDS_READ);
    for (size_t i = 0; i < FD_COUNT(formats); i++)
        if (fd_starts_with((fd_label){bytes, size}, formats[i].magic))
            return formats[i].what;
    if (size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return "UTF-16 text; convert it with: iconv -f UTF-16LE -t UTF-8";
    if (size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return "UTF-16 text; convert it with: iconv -f UTF-16BE -t UTF-8";
    const char *zero = memchr(bytes, '\0', size), *newline = memchr(bytes, '\n', size);
    if (zero && (!newline || zero < newline) && (size >= 4 || source->ended))
        return "neither text nor a stream: its first line holds a zero byte";
    return NULL;
}

static int refuse_other_formats(const fd_source *source)
{
    const char *what = other_format(source);
    return what ? fd_fail("%s: this is %s", source->name, what) : 0;
}

/* Old Macintosh programs end lines with a carriage return alone. */
static char find_newline(const fd_cursor *text)
{
    const char *end = text->at + FD_MIN((size_t)(text->end - text->at), (size_t)FD_MAX_LINE);
    bool quoted = false;
    for (const char *at = text->at; at < end && *at != '\n'; at++) {
        quoted ^= *at == '"';
        if (*at == '\r' && !quoted && at + 1 < end && at[1] != '\r' && at[1] != '\n')
            return memchr(at, '\n', FD_MIN((size_t)(end - at), (size_t)GLANCE)) ? '\n' : '\r';
    }
    return '\n';
}

static void classify(fd_label text, fd_sample_row *row)
{
    double value;
    if (fd_readings(text, &value)) {
        row->numbers++;
        return;
    }
    const char *colon = memchr(text.bytes, ':', text.size), *end = text.bytes + text.size;
    row->words++;
    row->points += colon && fd_parse_number(colon + 1, (size_t)(end - colon - 1), &value);
}

int fd_measure_row(const fd_dialect *dialect, fd_cursor *cursor, fd_sample_row *row)
{
    *row = (fd_sample_row){.cursor = *cursor};
    for (fd_field field = {0}; !field.last;) {
        int status = fd_next_field(dialect, cursor, &field);
        if (status <= 0)
            return status;
        if (++row->width > FD_MAX_COLUMNS)
            return fd_fail("more columns than the limit of %d", FD_MAX_COLUMNS);
        if (!field.text.size)
            continue;
        row->extent = row->width;
        if (row->filled++ < FD_FIELDS_READ && !fd_is_missing(dialect, field.text))
            classify(field.text, row);
    }
    return 1;
}

/* The rows vote on the table's width, those of numbers the loudest. A tie goes to the later. */
static void find_width(fd_sample *sample)
{
    size_t most = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        size_t votes = 0, extent = 0;
        for (const fd_sample_row *row = sample->row; row < sample->row + sample->rows; row++)
            if (row->width == sample->row[i].width) {
                votes += 1U + (row->numbers > 0) + 2U * (row->numbers > row->words);
                extent = FD_MAX(extent, row->extent);
            }
        if (votes >= most) {
            most = votes;
            sample->width = sample->row[i].width;
            sample->extent = extent;
        }
    }
}

/* Splits the first rows at one separator. A malformed row counts as a word. */
static void survey(const fd_dialect *dialect, fd_cursor cursor, size_t most, fd_sample *sample)
{
    sample->rows = sample->width = sample->extent = sample->first = 0;
    sample->comment.at = sample->failure.at = NULL;
    while (cursor.at < cursor.end && sample->rows < most) {
        fd_sample_row *row = &sample->row[sample->rows];
        if (sample->rows >= LEAST_ROWS && cursor.at - sample->row[0].cursor.at > SAMPLE_BYTES)
            break;
        fd_cursor start = cursor;
        fd_label rest = {cursor.at, (size_t)(cursor.end - cursor.at)};
        if (fd_refuse_error_mark(rest) < 0) {
            sample->failure = cursor;
            break;
        }
        bool comment = fd_starts_with(rest, sample->rows ? "# " : "#");
        int status = comment ? -1 : fd_measure_row(dialect, &cursor, row);
        if (status < 0) {
            *row = (fd_sample_row){
                .cursor = start, .width = 1, .extent = 1, .filled = !comment, .words = 1};
            cursor = start;
            status = fd_skip_line(dialect, &cursor);
        }
        if (!status)
            break;
        if (comment && !sample->rows)
            sample->comment = start;
        sample->rows += row->filled > 0;
    }
    find_width(sample);
}

/* How much of the sample a separator turns into rows of numbers. */
static size_t merit(const fd_sample *sample)
{
    size_t split = 0, numbers = 0;
    for (const fd_sample_row *row = sample->row; row < sample->row + sample->rows; row++)
        if (row->width >= 2) {
            split++;
            numbers += row->numbers;
        }
    return sample->width >= 2 ? 1 + numbers : split && !sample->row[0].numbers && numbers;
}

static size_t agreeing_rows(const fd_sample *sample)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->rows; i++)
        count += sample->row[i].width == sample->width;
    return count;
}

/* Commas between spaced cells may be decimal marks, unless a space follows them. */
static bool spaces_could_win(char chosen, size_t best, fd_label text)
{
    const char *last = memrchr(text.bytes, ',', FD_MIN(text.size, (size_t)SAMPLE_BYTES));
    return best < 2 ||
           (chosen == ',' && last && last + 1 < text.bytes + text.size && last[1] != ' ');
}

/* Tabs and semicolons rarely fall by chance in every row. Commas and spaces often do. */
static void choose_separator(fd_dialect *dialect, fd_cursor text, fd_sample *sample)
{
    fd_label start = {text.at, FD_MIN((size_t)(text.end - text.at), (size_t)FD_MAX_LABEL)};
    size_t best = 0, agreeing = 0;
    char chosen = '\t', surveyed = '\0';
    for (const char *candidate = "\t;,| "; *candidate; candidate++) {
        bool spaces = *candidate == ' ';
        if (!memchr(start.bytes, *candidate, start.size) ||
            (spaces && !spaces_could_win(chosen, best, start)))
            continue;
        dialect->separator = surveyed = *candidate;
        survey(dialect, text, FD_SAMPLE_ROWS, sample);
        if (strchr("\t;", *candidate) && sample->width >= 2 &&
            sample->row[0].width == sample->width && sample->row[0].extent >= 2)
            return;
        bool wins = spaces && best >= 2
                        ? 2 * merit(sample) > best && agreeing_rows(sample) > agreeing
                        : merit(sample) > best;
        if (wins) {
            best = merit(sample);
            agreeing = agreeing_rows(sample);
            chosen = *candidate;
        }
    }
    dialect->separator = chosen;
    if (chosen != surveyed)
        survey(dialect, text, FD_SAMPLE_ROWS, sample);
}

static bool is_title(const fd_sample *sample, const fd_sample_row *row)
{
    const fd_sample_row *next = row + 1;
    if (row->numbers > row->words || row->words == 0 || 2 * row->points > row->words + row->numbers)
        return false;
    if (row->extent > sample->width || 2 * row->filled < sample->extent)
        return true;
    if (row->extent >= sample->extent)
        return false;
    /* R leaves the row names out of the header, but then data comes next. */
    return row->extent + 1 < sample->extent || !next->numbers || row->width == sample->width;
}

/* Is there a row of data, and does the row above it bear out its width? */
static bool is_enough(const fd_sample *sample, const fd_read_options *options)
{
    if (sample->rows == 1)
        return options->header == FD_HEADER_ABSENT && sample->row[0].numbers;
    for (const fd_sample_row *row = sample->row + 1; row < sample->row + sample->rows; row++) {
        bool agrees = row->width == row[-1].width || row->extent == row[-1].extent ||
                      (row->width == row[-1].width + 1 && *row->cursor.at == '"');
        bool is_data = row->numbers || row->words < row->width;
        if (agrees && is_data && (row->width > 1 || !row->words) && !is_title(sample, row))
            return true;
    }
    return sample->rows >= FD_SAMPLE_ROWS / 2;
}

/* Waits for the end of another line, or of the file. */
static int wait_for_line(fd_source *source, size_t *seen)
{
    while (!source->ended && *seen <= FD_MAX_LINE) {
        const char *fresh = source->bytes + *seen;
        size_t size = source->size - *seen;
        *seen = source->size;
        if (memchr(fresh, '\n', size) || memchr(fresh, '\r', size))
            break;
        if (refuse_other_formats(source) < 0 || fd_source_need(source, *seen + 1) < 0)
            return -1;
    }
    /* Taking all that has come keeps the number of looks small however the bytes arrive. */
    return fd_source_gather(source, FD_MAX(2 * source->size, (size_t)GLANCE));
}

bool fd_starts_as_ours(const fd_cursor *text)
{
    return fd_starts_with((fd_label){text->at, (size_t)(text->end - text->at)}, "seq\t");
}

static fd_cursor text_at_hand(const fd_source *source)
{
    size_t size = FD_MIN(source->size, (size_t)3 * FD_MAX_LINE);
    fd_cursor text = {source->bytes, source->bytes + size, source->ended && size == source->size,
                      0};
    if (fd_starts_with((fd_label){text.at, size}, FD_BYTE_ORDER_MARK))
        text.at += strlen(FD_BYTE_ORDER_MARK);
    return text;
}

int fd_take_sample(fd_source *source, fd_dialect *dialect, fd_sample *sample)
{
    for (size_t seen = 0;;) {
        if (wait_for_line(source, &seen) < 0 || refuse_other_formats(source) < 0)
            return -1;
        fd_cursor text = text_at_hand(source);
        dialect->newline = find_newline(&text);
        fd_cursor first = {text.at, text.at + FD_MIN(text.end - text.at, FD_MAX_LINE + 1), false,
                           0};
        if (fd_line_at(dialect, &first).size > FD_MAX_LINE && fd_refuse_long_line())
            return fd_fail("%s:1: %s", source->name, fd_error());
        /* What our own filters write needs no second look, nor a wait for its first row. */
        dialect->separator = '\t';
        if (fd_starts_as_ours(&text)) {
            survey(dialect, text, 2, sample);
            if (sample->rows && sample->extent <= sample->row[0].extent)
                return 0;
        }
        choose_separator(dialect, text, sample);
        if (source->ended || seen > FD_MAX_LINE || sample->failure.at ||
            is_enough(sample, source->options))
            break;
    }
    while (sample->first + 1 < sample->rows && is_title(sample, &sample->row[sample->first]))
        sample->first++;
    return 0;
}
