#include "fd/stream/sequence.h"

#include <stdlib.h>
#include <string.h>

enum { REMEMBERED = 1 << 16, LONGEST_PREFIX = 18, COUNTED_ROWS = 16 };

/* Fingerprints of the last sequences, chained from newest to oldest in each bucket. */
struct fd_recent {
    uint64_t newest[REMEMBERED];
    struct {
        uint64_t hash, older;
    } ring[REMEMBERED];
};

void fd_sequencer_next_file(fd_sequencer *self, bool has_seq, bool unasked, size_t length)
{
    self->unasked = unasked;
    self->has_seq = has_seq;
    self->length = length;
    self->before_file = self->count;
    if (self->files++ == 0)
        self->first_had_seq = has_seq;
    /* The first file may itself have been made of several, and have a 2:a of its own. */
    if (++self->file_number == self->lowest_prefix)
        self->file_number = self->highest_prefix + 1;
}

static void note_prefix(fd_sequencer *self, fd_label value)
{
    uint64_t number = 0;
    size_t at = 0;
    for (; at < FD_MIN(value.size, (size_t)LONGEST_PREFIX) && value.bytes[at] >= '0' &&
           value.bytes[at] <= '9';
         at++)
        number = 10 * number + (uint64_t)(value.bytes[at] - '0');
    if (number < 2 || at == value.size || value.bytes[at] != ':')
        return;
    self->lowest_prefix = self->lowest_prefix ? FD_MIN(self->lowest_prefix, number) : number;
    self->highest_prefix = FD_MAX(self->highest_prefix, number);
}

/* The value is that of sequence number `count`. */
static int remember(fd_sequencer *self, fd_label value)
{
    if (!self->recent && !(self->recent = calloc(1, sizeof *self->recent)))
        return fd_fail("out of memory");
    struct fd_recent *recent = self->recent;
    uint64_t hash = fd_hash(0, value.bytes, value.size),
             *newest = &recent->newest[hash % REMEMBERED];
    for (uint64_t at = *newest; at > self->before_file && self->count - at <= REMEMBERED;
         at = recent->ring[at % REMEMBERED].older)
        if (recent->ring[at % REMEMBERED].hash == hash) {
            char shown[FD_SHOWN_SIZE];
            return fd_fail("seq \"%s\" comes back after other sequences, so the input is unsorted; "
                           "sort it by seq and then by time",
                           fd_shown(value, shown));
        }
    recent->ring[self->count % REMEMBERED].hash = hash;
    recent->ring[self->count % REMEMBERED].older = *newest;
    *newest = self->count;
    if (self->files == 1)
        note_prefix(self, value);
    return 0;
}

/* Nobody can see one, so it tells no sequences apart. */
static fd_label without_no_break_spaces(fd_label value)
{
    while (fd_starts_with(value, FD_NO_BREAK_SPACE))
        value = fd_label_after(value, 2);
    while (value.size >= 2 &&
           fd_starts_with(fd_label_after(value, value.size - 2), FD_NO_BREAK_SPACE))
        value.size -= 2;
    return value;
}

static int begin_sequence(fd_sequencer *self, fd_label value)
{
    if (self->unasked && self->count - self->before_file == COUNTED_ROWS)
        return fd_fail(
            "the seq column changes on every row, as a counter does; rename it, or say "
            "where sequences begin with " FD_SETTING("seq") " or " FD_SETTING("seq_length"));
    return remember(self, value);
}

static int follow_column(fd_sequencer *self, fd_block *block, fd_label *labels, size_t width)
{
    fd_label last = {self->last.bytes, self->last.size};
    for (size_t row = 0; row < block->rows; row++) {
        fd_label *value = &labels[row * width];
        bool first = self->count == self->before_file;
        if (!first && fd_same_label(*value, last)) {
            self->begins[row] = self->unasked = false;
            continue;
        }
        *value = without_no_break_spaces(*value);
        self->begins[row] = first || !fd_same_label(*value, last);
        last = *value;
        self->count += self->begins[row];
        if (self->begins[row] && begin_sequence(self, last) < 0) {
            block->rows = row;
            self->count--;
            return fd_locate_error(block, row);
        }
    }
    if (last.bytes == self->last.bytes)
        return 0;
    self->last.size = 0;
    fd_append(&self->last, last.bytes, last.size);
    return self->last.failed ? -1 : 0;
}

static void count_rows(fd_sequencer *self, size_t rows)
{
    uint64_t length = self->length ? self->length : UINT64_MAX;
    for (size_t row = 0, run; row < rows; row += run) {
        bool begins = self->count == self->before_file || self->rows == length;
        self->rows = begins ? 0 : self->rows;
        run = FD_MIN(rows - row, length - self->rows);
        memset(self->begins + row, 0, run);
        self->begins[row] = begins;
        self->count += begins;
        self->rows += run;
    }
}

static void append_count(fd_buffer *out, uint64_t count)
{
    char room[FD_COUNT_SIZE];
    fd_label digits = fd_label_of_count(count, room);
    fd_append(out, digits.bytes, digits.size);
}

/* `count` sequences had begun before the block. */
static int rename_rows(fd_sequencer *self, uint64_t count, size_t rows, fd_label *labels,
                       size_t width)
{
    /* A running number needs the file's only where the first file's own values could clash. */
    bool prefixed = self->files > 1 && (self->has_seq || self->first_had_seq);
    self->names.size = 0;
    fd_block marks = {.rows = rows, .begins = self->begins};
    for (size_t row = 0; row < rows; row = fd_next_begin(&marks, row)) {
        fd_label *seq = &labels[row * width];
        size_t start = self->names.size;
        count += self->begins[row];
        if (prefixed) {
            append_count(&self->names, self->file_number);
            fd_append(&self->names, ":", 1);
        }
        if (self->has_seq)
            fd_append(&self->names, seq->bytes, seq->size);
        else
            append_count(&self->names, count - (prefixed ? self->before_file : 0));
        seq->size = self->names.size - start;
    }
    if (self->names.failed)
        return -1;
    /* The names have stopped moving. */
    fd_label name = {self->names.bytes, 0};
    for (size_t row = 0; row < rows; row++) {
        if (!row || self->begins[row])
            name = (fd_label){name.bytes + name.size, labels[row * width].size};
        labels[row * width] = name;
    }
    return 0;
}

int fd_mark_sequences(fd_sequencer *self, fd_block *block, fd_label *labels, size_t width)
{
    uint64_t count = self->count;
    int status = fd_reserve(&self->begins, &self->capacity, block->rows, 1);
    block->begins = self->begins;
    if (status < 0)
        block->rows = 0;
    else if (self->has_seq)
        status = follow_column(self, block, labels, width);
    else
        count_rows(self, block->rows);
    if ((self->files > 1 || !self->has_seq) &&
        rename_rows(self, count, block->rows, labels, width) < 0) {
        block->rows = 0;
        return -1;
    }
    return status;
}

void fd_sequencer_free(fd_sequencer *self)
{
    free(self->last.bytes);
    free(self->names.bytes);
    free(self->recent);
    free(self->begins);
}
