/* A first row that holds numbers: a header of grid points, or data? */
#include "fd/stream/number.h"
#include "fd/stream/text/layout.h"

#include <math.h>
#include <stdlib.h>

enum {
    SURE_GRID = 5, /* even numbers that no curve has by luck; 3 will do if they start at 0 */
    SURE_RISE = 8, /* rows that a measurement does not rise through by luck */
};

/* Cells past the end of the row are empty. */
static fd_field next_cell(const fd_dialect *dialect, fd_cursor *cursor, fd_field before)
{
    fd_field field;
    if (before.last || fd_next_field(dialect, cursor, &field) <= 0)
        return (fd_field){.text = {"", 0}, .last = true};
    return field;
}

bool fd_is_usual_name(fd_label text)
{
    return fd_spells_any(
        text, "seq|id|label|name|subject|date|time|datetime|timestamp|day|year|class|row labels");
}

/* The numbers of a row. */
typedef struct {
    size_t count;
    double *sorted;
    bool whole;
    bool even;    /* once sorted */
    bool ordered; /* as a grid may be: one way, alphabetically, or mostly by one step */
    bool wanders; /* many rises and many falls */
} spacing;

static spacing spacing_of(const fd_dialect *dialect, const fd_shape *row, double *numbers)
{
    spacing found = {.sorted = numbers, .whole = true};
    size_t rises = 0, falls = 0, as_text = 0, same_steps = 0, n = 0;
    fd_cursor cursor = row->cursor;
    fd_label before = {0};
    double value;
    for (fd_field field = {0}; !field.last;) {
        field = next_cell(dialect, &cursor, field);
        if (fd_kind_of(dialect, field.text, &value) != FD_NUMBER)
            continue;
        double step = n ? value - numbers[n - 1] : 0;
        rises += step > 0;
        falls += step < 0;
        as_text += n && fd_compare_labels(before, field.text) < 0;
        same_steps += n >= 2 && step > 0 && step == numbers[n - 1] - numbers[n - 2];
        found.whole &= value == floor(value);
        before = field.text;
        numbers[n++] = value;
    }
    if ((found.count = n) < 2)
        return found;
    qsort(numbers, n, sizeof *numbers, fd_compare_doubles);
    double step = (numbers[n - 1] - numbers[0]) / (double)(n - 1);
    double slack = step * (n <= SURE_GRID ? 1e-3 : 0.1); /* a long grid may have been rounded */
    found.even = step > 0;
    for (size_t i = 1; i < n; i++)
        found.even &= fabs(numbers[i] - numbers[0] - step * (double)i) <= slack;
    found.ordered = FD_MAX(FD_MAX(rises, falls), as_text) + 1 == n ||
                    (n > SURE_GRID && (found.even || 2 * same_steps > n));
    found.even &= found.ordered;
    found.wanders = FD_MIN(rises, falls) >= FD_MAX((size_t)SURE_GRID, n / 5);
    return found;
}

/* How the cells of the first row differ from those below them. */
typedef struct {
    bool named;       /* a usual name, an empty corner, or quotes that the numbers below lack */
    bool over_figure; /* a word above a number or a timestamp, or a timestamp above a number */
    bool inside;      /* such a cell has numbers on both sides, as a slip in a curve would */
    bool gap;         /* a missing value above a number */
} contrast;

static contrast contrast_of(const fd_rows *table)
{
    const fd_dialect *dialect = table->dialect;
    bool alone = table->rows == 1, after_number = false, pending = false;
    fd_cursor upper = table->row[0].cursor, lower = table->row[!alone].cursor;
    fd_field top = {0}, below = {0};
    contrast found = {0};
    double value;
    for (size_t column = 0; column < table->extent; column++) {
        top = next_cell(dialect, &upper, top);
        below = next_cell(dialect, &lower, below);
        fd_cell_kind kind = fd_kind_of(dialect, top.text, &value),
                     under = fd_kind_of(dialect, below.text, &value);
        bool corner = column == 0 && !top.text.size;
        bool differs = under != FD_MISSING && kind > under;
        found.named |= (corner && below.text.size) ||
                       (fd_is_usual_name(top.text) && (alone || !fd_is_usual_name(below.text))) ||
                       (kind == FD_NUMBER && under == FD_NUMBER && top.quoted && !below.quoted &&
                        !memchr(top.text.bytes, ',', top.text.size));
        found.over_figure |= differs;
        found.gap |= kind == FD_MISSING && under == FD_NUMBER && !corner;
        found.inside |= pending && kind == FD_NUMBER;
        pending |= differs && after_number;
        after_number |= kind == FD_NUMBER;
    }
    return found;
}

static bool is_wanted_grid(const spacing *top, const fd_columns *wanted)
{
    if (!wanted || top->count < 2 || top->count != wanted->values)
        return false;
    for (size_t i = 0; i < wanted->values; i++) {
        size_t size;
        double position;
        if (!fd_split_name(wanted->value_names[i], &size, &position) ||
            !bsearch(&position, top->sorted, top->count, sizeof position, fd_compare_doubles))
            return false;
    }
    return true;
}

static fd_verdict judge(const fd_rows *table, const fd_read_options *options, const spacing *top,
                        const spacing *next)
{
    contrast cells = contrast_of(table);
    if (is_wanted_grid(top, options->wanted))
        return FD_IS_HEADER;
    if (cells.gap) /* or a header that has lost a name */
        return top->ordered && (cells.named || (top->count >= SURE_GRID && !options->table))
                   ? FD_IS_EITHER
                   : FD_IS_DATA;
    if (cells.named && (top->ordered || table->row->count[FD_WORD]))
        return FD_IS_HEADER;
    if (cells.over_figure)
        return !cells.inside && (top->ordered || top->count < 2) ? FD_IS_HEADER : FD_IS_EITHER;
    if (!top->ordered || table->row->count[FD_STAMP])
        return FD_IS_DATA;
    bool from_zero = top->sorted[0] == 0, rounder = top->whole && !next->whole;
    if (top->count == 2 && !(top->whole && top->sorted[0] <= 1))
        return FD_IS_DATA; /* any two numbers are in order */
    if (top->even && next->count && !(next->even && next->count > 2) &&
        (top->count >= SURE_GRID || (top->count >= 3 && (from_zero || rounder))))
        return FD_IS_HEADER;
    if (top->count >= SURE_GRID && (next->wanders || (rounder && (from_zero || !next->ordered))))
        return FD_IS_HEADER;
    /* A caller that takes no curves has no use for a grid. */
    return options->table ? FD_IS_DATA : FD_IS_EITHER;
}

int fd_judge_first_row(const fd_rows *table, const fd_read_options *options, fd_verdict *verdict)
{
    fd_arena scratch = {0};
    const fd_shape *second = table->row + (table->rows > 1);
    double *numbers = fd_doubles(&scratch, table->row->width + second->width);
    if (!numbers)
        return -1;
    spacing top = spacing_of(table->dialect, table->row, numbers), next = {0};
    if (table->rows > 1)
        next = spacing_of(table->dialect, second, numbers + top.count);
    *verdict = judge(table, options, &top, &next);
    fd_arena_free(&scratch);
    return 0;
}

size_t fd_counted_rows(const fd_rows *table)
{
    double before = 0, step = 0, number;
    bool even = true;
    size_t i = 0;
    for (; i < table->rows; i++) {
        fd_cursor cursor = table->row[i].cursor;
        fd_label cell = next_cell(table->dialect, &cursor, (fd_field){0}).text;
        if (!fd_readings(cell, &number) || (i ? number <= before : number != floor(number)))
            break;
        even &= i < 2 || fabs(number - before - step) <= 1e-6 * step;
        step = number - before;
        before = number;
    }
    return even || i >= SURE_RISE ? i : 0;
}

int fd_find_numeric(const fd_source *source, const fd_rows *table, bool *numeric)
{
    fd_arena scratch = {0};
    int *balance = fd_take(&scratch, table->extent, sizeof *balance);
    if (!balance)
        return -1;
    double value;
    for (const fd_shape *row = table->row; row < table->row + table->rows; row++) {
        fd_cursor cursor = row->cursor;
        fd_field field = {0};
        for (size_t column = 0; column < FD_MIN(table->extent, row->width); column++) {
            field = next_cell(table->dialect, &cursor, field);
            fd_cell_kind kind = fd_kind_of(table->dialect, field.text, &value);
            balance[column] += kind == FD_NUMBER ? 1 : kind == FD_MISSING ? 0 : -1;
        }
    }
    for (size_t column = 0; column < table->extent; column++)
        numeric[column] = balance[column] >= 0;
    fd_arena_free(&scratch);
    /* After a number, a label such as 0.3:1 may hold the next. */
    fd_cursor cursor = table->row->cursor;
    fd_field field = {0};
    for (size_t column = 0; column < table->extent && fd_picks_itself(source->options); column++) {
        field = next_cell(table->dialect, &cursor, field);
        fd_label text = field.text;
        char shown[FD_SHOWN_SIZE];
        if (column && numeric[column - 1] && !numeric[column] &&
            fd_kind_of(table->dialect, text, &value) == FD_WORD &&
            fd_scan_number(text.bytes, text.bytes + text.size, '.', &value))
            return fd_fail(
                "%s:%zu: column %zu: \"%s\" could be a label, or a number with more "
                "joined to it; separate them, or pick the values with " FD_SETTING("columns"),
                source->name, table->row->cursor.lines + 1, column + 1, fd_shown(text, shown));
    }
    return 0;
}
