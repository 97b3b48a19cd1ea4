/* Rows must be in time order. Where they carry dates, those show a table that is newest first. */
#include "fd/stream/number.h"
#include "fd/stream/sequence.h"

enum {
    SURE_FALLS = 7,  /* in a row, which shuffled dates show once in 40,320 files */
    LEAST_FALLS = 2, /* in a file that ends sooner */
    PARTS = 6,       /* year, month, day, hour, minute and second */
};

/* The places of the year, the month and the day in each way to write a date. */
static const int orders[FD_DATE_ORDERS][3] = {{0, 1, 2}, {2, 1, 0}, {2, 0, 1}};

/* A number that rises with the date, or 0 if text is no date in this order. */
static double rank_of(fd_label text, const int *order, bool is_year)
{
    double part[PARTS] = {0};
    size_t digits[PARTS] = {0}, count = 0, at = 0;
    for (; count < PARTS && at < text.size && fd_is_digit(text.bytes[at]); count++, at++)
        for (; at < text.size && fd_is_digit(text.bytes[at]); at++, digits[count]++)
            part[count] = 10 * part[count] + (text.bytes[at] - '0');
    if (is_year && count == 1 && digits[0] == 4 && text.size == 4)
        return part[0];
    double month = part[order[1]], day = part[order[2]], rank = part[order[0]];
    if (count < 3 || digits[order[0]] != 4 || month < 1 || month > 12 || day < 1 || day > 31)
        return 0;
    rank = (rank * 12 + month) * 31 + day;
    /* A time of day counts unless something, such as PM, follows it. */
    return rank + (at > text.size ? ((part[5] / 60 + part[4]) / 60 + part[3]) / 25 : 0);
}

static size_t find_dates(const fd_columns *columns, const fd_label *labels, bool *is_year)
{
    for (size_t i = 1; i < columns->labels; i++) {
        *is_year = fd_spells(fd_label_of(columns->label_names[i]), "year");
        for (size_t k = 0; k < FD_DATE_ORDERS; k++)
            if (rank_of(labels[i], orders[k], *is_year) != 0)
                return i;
    }
    return 0;
}

int fd_refuse_backwards(const fd_date_order *self, const fd_columns *columns)
{
    if (self->settled || self->falls < LEAST_FALLS)
        return 0;
    return fd_fail("column %s: the dates run backwards; give the file to fd-grid(1), which "
                   "puts the oldest first",
                   columns->label_names[self->column]);
}

int fd_check_order(fd_date_order *self, const fd_columns *columns, fd_block *block)
{
    if (!self->settled && !self->column && block->rows) {
        self->column = find_dates(columns, block->labels, &self->is_year);
        self->settled = !self->column;
    }
    for (size_t row = 0; row < block->rows && !self->settled; row++) {
        fd_label date = block->labels[row * columns->labels + self->column];
        size_t readings = 0, rises = 0, falls = 0;
        for (size_t k = 0; k < FD_DATE_ORDERS; k++) {
            double rank = rank_of(date, orders[k], self->is_year), last = self->last[k];
            self->ruled_out[k] |= rank == 0;
            readings += !self->ruled_out[k];
            rises += !self->ruled_out[k] && !block->begins[row] && rank > last;
            falls += !self->ruled_out[k] && !block->begins[row] && rank < last;
            self->ruled_out[k] |= !block->begins[row] && rank > last;
            self->last[k] = rank;
        }
        self->settled = rises == readings;
        if (!self->settled && falls && ++self->falls == SURE_FALLS) {
            block->rows = row;
            fd_refuse_backwards(self, columns);
            return fd_locate_error(block, row);
        }
    }
    return 0;
}
