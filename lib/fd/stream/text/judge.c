/*
 * Is a file's first row a header or a curve? Words above numbers show a header. A row of numbers
 * could be either, and is weighed against the rows below it; where they do not tell, the user must.
 */
#include "fd/stream/text/header.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { IS_DATA, IS_HEADER, LIKELY_DATA, LIKELY_HEADER, UNCLEAR } verdict;

/* The numbers of one row, in the columns that hold numbers. */
typedef struct {
    size_t count, words, gaps;
    size_t rises, falls, rises_as_text, whole;
    bool repeats, even; /* once sorted */
    bool word_inside;   /* a word stands between two of them */
    double first;
} shape;

typedef struct {
    const fd_dialect *dialect;
    size_t width;
    const bool *numeric;
    double *values, *sorted; /* of the row last described; NaN where there is no number */
} scales;

/* Fields past the end of the row are empty. */
static fd_field next_field(const fd_dialect *dialect, fd_cursor *cursor, fd_field before)
{
    fd_field field;
    if (before.last || fd_next_field(dialect, cursor, &field) <= 0)
        return (fd_field){.text = {"", 0}, .last = true};
    return field;
}

static void describe_spacing(double *sorted, shape *row)
{
    if (row->count < 2)
        return;
    if (row->rises + 1 < row->count)
        qsort(sorted, row->count, sizeof *sorted, fd_compare_doubles);
    double step = (sorted[row->count - 1] - sorted[0]) / (double)(row->count - 1);
    /* A long grid may have been rounded; three numbers should not pass for one by luck. */
    double slack = step * (row->count < 6 ? 1e-3 : 0.1);
    row->even = step > 0;
    for (size_t i = 1; i < row->count; i++) {
        row->repeats |= sorted[i] == sorted[i - 1];
        row->even &= fabs(sorted[i] - sorted[0] - step * (double)i) <= slack;
    }
}

static shape describe(const scales *self, fd_cursor cursor)
{
    shape row = {0};
    fd_field field = {0};
    fd_label before = {0};
    bool word_after_number = false;
    for (size_t column = 0; column < self->width; column++) {
        field = next_field(self->dialect, &cursor, field);
        double value = self->values[column] = NAN;
        if (!self->numeric[column])
            continue;
        if (fd_is_missing(self->dialect, field.text)) {
            row.gaps++;
        } else if (!fd_readings(field.text, &value)) {
            row.words++;
            word_after_number = row.count > 0;
        } else {
            if (row.count) {
                row.rises += value > self->sorted[row.count - 1];
                row.falls += value < self->sorted[row.count - 1];
                row.rises_as_text += fd_compare_labels(before, field.text) < 0;
            }
            row.word_inside |= word_after_number;
            row.whole += value == floor(value);
            before = field.text;
            self->values[column] = self->sorted[row.count++] = value;
        }
    }
    row.first = row.count ? self->sorted[0] : NAN;
    describe_spacing(self->sorted, &row);
    return row;
}

static bool is_monotone(const shape *row)
{
    return row->count >= 2 && FD_MAX(row->rises, row->falls) + 1 == row->count;
}

static bool is_ordered(const shape *row)
{
    return !row->repeats && row->count >= 2 &&
           (is_monotone(row) || row->rises_as_text + 1 == row->count ||
            (row->even && row->count >= 6));
}

static bool is_regular(const shape *row)
{
    bool pair = row->count == 2;
    return row->even && is_ordered(row) && (!pair || (row->rises && row->first == 0));
}

/* How the rows below compare with the first. */
typedef struct {
    size_t rows;
    size_t regular, regular_from_zero;
    bool monotone; /* they mostly run one way, as growth curves do */
    bool alike;    /* it is about as near to them as they are to each other, and no rounder */
    bool far;      /* it is many times further from them than that */
} company;

static double distance(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(a[i] - b[i]))
            sum += fabs(a[i] - b[i]);
    return sum;
}

/* kept has room for two rows. */
static company compare_below(const scales *self, const fd_sample *sample, const shape *top,
                             double *kept)
{
    company below = {0};
    size_t steps = 0, same_way = 0, numbers = 0, whole = 0, size = self->width * sizeof *kept;
    double nearest = INFINITY, widest = 0, *previous = kept + self->width;
    memcpy(kept, self->values, size);
    for (size_t i = sample->first + 1; i < sample->rows; i++, below.rows++) {
        shape row = describe(self, sample->row[i].cursor);
        below.regular += is_regular(&row);
        below.regular_from_zero += is_regular(&row) && row.first == 0;
        steps += row.rises + row.falls;
        same_way += top->rises >= top->falls ? row.rises : row.falls;
        numbers += row.count;
        whole += row.whole;
        nearest = fmin(nearest, distance(kept, self->values, self->width));
        if (below.rows)
            widest = fmax(widest, distance(previous, self->values, self->width));
        memcpy(previous, self->values, size);
    }
    bool rounder = top->whole == top->count && 2 * whole < numbers;
    below.monotone = 4 * same_way > 3 * steps;
    below.alike = !rounder && (below.rows < 3 || nearest <= 2 * widest);
    below.far = below.rows >= 8 && nearest > 4 * widest;
    return below;
}

/* For a first row of numbers in order, with nothing else to go by. */
static verdict weigh(const shape *top, const company *below)
{
    if (below->rows == 0)
        return UNCLEAR;
    if (is_regular(top)) {
        if (below->regular)
            return top->first == 0 && !below->regular_from_zero ? LIKELY_HEADER : UNCLEAR;
        if (top->count >= (top->first == 0 ? 3U : 5U) || !below->alike)
            return IS_HEADER;
        return top->first == 0 || (top->first == 1 && !below->monotone) ? LIKELY_HEADER : UNCLEAR;
    }
    if (top->count <= 4 && below->alike && top->whole < top->count && top->first != 0)
        return top->count == 2 ? IS_DATA : below->rows >= 3 ? LIKELY_DATA : UNCLEAR;
    return below->alike || (below->monotone && !below->far) ? UNCLEAR : LIKELY_HEADER;
}

bool fd_is_usual_name(fd_label text)
{
    static const char *const names[] = {"seq",  "id",   "label", "name", "subject",
                                        "date", "time", "day",   "year", "class"};
    for (size_t i = 0; i < FD_COUNT(names); i++)
        if (fd_spells(text, names[i]))
            return true;
    return false;
}

/* A usual name, an empty corner as pandas leaves it, or numbers in quotes as R writes them. */
static bool is_written_as_header(const scales *self, const fd_sample *sample)
{
    const fd_sample_row *row = &sample->row[sample->first];
    bool alone = sample->first + 1 == sample->rows;
    fd_cursor upper = row->cursor, lower = row[!alone].cursor;
    fd_field top = {0}, below = {0};
    for (size_t column = 0; column < self->width; column++) {
        top = next_field(self->dialect, &upper, top);
        below = next_field(self->dialect, &lower, below);
        if (fd_is_usual_name(top.text) && (alone || !fd_is_usual_name(below.text)))
            return true;
        if (column == 0 && !top.text.size && below.text.size)
            return true;
        if (self->numeric[column] && top.quoted && !below.quoted && below.text.size &&
            !memchr(top.text.bytes, ',', top.text.size))
            return true;
    }
    return false;
}

static bool is_wanted_grid(const scales *self, const shape *top, const fd_columns *wanted)
{
    if (!wanted || top->count < 2 || top->count != wanted->values)
        return false;
    for (size_t i = 0; i < wanted->values; i++) {
        size_t size;
        double position;
        if (!fd_split_name(wanted->value_names[i], &size, &position) ||
            !bsearch(&position, self->sorted, top->count, sizeof position, fd_compare_doubles))
            return false;
    }
    return true;
}

static verdict judge(const scales *self, const fd_sample *sample, const fd_columns *wanted,
                     double *kept)
{
    const fd_sample_row *row = &sample->row[sample->first];
    shape top = describe(self, row->cursor);
    if (top.count == 0)
        return top.words || (row->words && !top.gaps) ? IS_HEADER : IS_DATA;
    if (top.words > top.count || is_wanted_grid(self, &top, wanted))
        return IS_HEADER;
    bool signs = is_written_as_header(self, sample);
    if (top.gaps > signs)
        return signs && is_regular(&top) ? UNCLEAR : IS_DATA;
    if (signs || (top.words && !top.word_inside && (is_ordered(&top) || top.count == 1)))
        return row->words || is_ordered(&top) || top.even || !top.gaps ? IS_HEADER : IS_DATA;
    if (top.words)
        return UNCLEAR;
    if (!is_ordered(&top))
        return IS_DATA;
    company below = compare_below(self, sample, &top, kept);
    return weigh(&top, &below);
}

/* A column holds numbers unless most of what is in it, from row `first` on, is words. */
static void find_numeric(const fd_dialect *dialect, const fd_sample *sample, size_t first,
                         double *balance, bool *numeric)
{
    memset(balance, 0, sample->width * sizeof *balance);
    for (size_t i = FD_MIN(first, sample->rows - 1); i < sample->rows; i++) {
        fd_cursor cursor = sample->row[i].cursor;
        fd_field field = {0};
        for (size_t column = 0; column < sample->width; column++) {
            double value;
            field = next_field(dialect, &cursor, field);
            if (!fd_is_missing(dialect, field.text))
                balance[column] += fd_readings(field.text, &value) ? 1 : -1;
        }
    }
    for (size_t column = 0; column < sample->width; column++)
        numeric[column] = balance[column] >= 0;
}

int fd_judge_header(const char *file, const fd_dialect *dialect, const fd_sample *sample,
                    const fd_read_options *options, bool *numeric)
{
    double *room = malloc(4 * sample->width * sizeof *room);
    if (!room)
        return fd_fail("out of memory for %zu columns", sample->width);
    scales self = {dialect, sample->extent, numeric, room, room + sample->width};
    verdict found = IS_DATA;
    if (options->header == FD_HEADER_DETECT) {
        find_numeric(dialect, sample, sample->first + 1, room, numeric);
        found = judge(&self, sample, options->wanted, room + 2 * sample->width);
    }
    if (found == IS_DATA || found == LIKELY_DATA)
        find_numeric(dialect, sample, sample->first, room, numeric);
    free(room);
    size_t line = sample->row[sample->first].cursor.lines + 1;
    if (found == UNCLEAR)
        return fd_fail("%s:%zu: the first row could be a grid or a curve; give --header or "
                       "--no-header",
                       file, line);
    if (found == LIKELY_DATA || found == LIKELY_HEADER)
        fd_tell(FD_NOTICE, "%s:%zu: taking the first row as %s; --header or --no-header settles it",
                file, line, found == LIKELY_DATA ? "a curve" : "the grid");
    return found == IS_HEADER || found == LIKELY_HEADER;
}
