/* The writer in each encoding, read back. Works in the current folder. */
#include "check.h"

#include "fd/num/random.h"
#include "fd/stream/source.h"

#include <fcntl.h>
#include <unistd.h>

enum { ROWS = 40000, LABELS = 2, VALUES = 5 };

static const char *const label_names[] = {"seq", "a \"note\""};
static const char *const value_names[] = {"0", "0.25", "0.5", "0.75", "1"};
static const fd_columns columns = {LABELS, label_names, VALUES, value_names};
static double values[ROWS * VALUES];
static fd_label labels[ROWS * LABELS];

static void make_rows(void)
{
    static char numbers[ROWS / 100][8], long_note[20000];
    const char *notes[] = {"plain", "",       "a\tb", "\"",          "two\nlines", "cr\r\n",
                           "#1",    " edge ", "NA",   FD_ERROR_LINE, "\377\376",   "1,5;2"};
    memset(long_note, 'x', sizeof long_note);
    fd_random random = fd_random_new(1, 0);
    for (size_t row = 0; row < ROWS; row++) {
        snprintf(numbers[row / 100], sizeof numbers[0], "#%u", (unsigned)(row / 100));
        labels[row * LABELS] = fd_label_of(numbers[row / 100]);
        labels[row * LABELS + 1] = fd_label_of(notes[fd_random_below(&random, FD_COUNT(notes))]);
    }
    /* On both sides of each step in the size of a length's code. */
    const size_t sizes[] = {126, 127, 128, 16382, 16383, 16384};
    for (size_t i = 0; i < FD_COUNT(sizes); i++)
        labels[(500 + i) * LABELS + 1] = (fd_label){long_note, sizes[i]};
    for (size_t i = 0; i < FD_COUNT(values); i++)
        values[i] = i % 97 == 13 ? NAN : ldexp(fd_random_normal(&random), (int)(i % 200) - 100);
}

static void write_file(const char *path, fd_encoding encoding, size_t step, bool complete)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    fd_writer *writer =
        fd_writer_open(descriptor, path, &columns, &(fd_write_options){encoding, 0});
    CHECK(writer);
    fd_block all = {.rows = ROWS, .values = values, .labels = labels};
    for (size_t first = 0; first < ROWS; first += step) {
        fd_block block = fd_block_slice(&all, &columns, first, FD_MIN(step, ROWS - first));
        CHECK(!fd_write(writer, &block));
        CHECK(first % 1000 || !fd_writer_flush(writer));
    }
    CHECK(!fd_writer_close(writer, complete) && !close(descriptor));
}

static void check_block(const fd_block *block, size_t first, fd_encoding encoding)
{
    CHECK(first + block->rows <= ROWS);
    for (size_t i = 0; i < block->rows * VALUES; i++) {
        double wanted = values[first * VALUES + i];
        if (encoding == FD_NPY_FLOAT32)
            wanted = (float)wanted;
        CHECK(isnan(wanted) ? isnan(block->values[i]) : block->values[i] == wanted);
    }
    for (size_t i = 0; encoding <= FD_BINARY && i < block->rows * LABELS; i++)
        CHECK(fd_same_label(block->labels[i], labels[first * LABELS + i]));
    if (encoding == FD_BINARY) {
        CHECK(block->mapped && (uintptr_t)block->values % 64 == 0);
        CHECK(first + block->rows == ROWS || block->rows % 64 == 0);
    }
}

static int read_file(const char *path, fd_encoding encoding)
{
    fd_reader *reader = fd_reader_open(&path, 1, NULL);
    if (!reader)
        return -1;
    fd_block block;
    size_t rows = 0;
    int status;
    for (; (status = fd_read(reader, &block)) > 0; rows += block.rows)
        check_block(&block, rows, encoding);
    CHECK(status < 0 || rows == ROWS);
    fd_reader_close(reader);
    return status;
}

static uint64_t fingerprint(const char *path)
{
    fd_source source;
    CHECK(!fd_source_open(&source, path, NULL) && fd_source_need(&source, SIZE_MAX) == 0);
    uint64_t hash = fd_hash(0, source.bytes, source.size);
    fd_source_close(&source);
    return hash;
}

static void check_encoding(fd_encoding encoding)
{
    write_file("whole", encoding, ROWS, true);
    CHECK(read_file("whole", encoding) == 0);
    const size_t steps[] = {1, 1000, 7777};
    for (size_t i = 0; i < FD_COUNT(steps); i++) {
        fd_set_threads(i + 1);
        write_file("pieces", encoding, steps[i], true);
        CHECK(fingerprint("pieces") == fingerprint("whole"));
    }
    write_file("spoilt", encoding, ROWS, false);
    CHECK(read_file("spoilt", encoding) < 0 && strstr(fd_error(), "failed"));
}

static void check_header(fd_columns given, const char *wanted)
{
    int ends[2];
    char got[256] = "";
    CHECK(!pipe(ends));
    fd_writer *writer = fd_writer_open(ends[1], "pipe", &given, NULL);
    CHECK(writer && !fd_writer_close(writer, true) && !close(ends[1]));
    CHECK(read(ends[0], got, sizeof got - 1) > 0 && !close(ends[0]));
    CHECK(!strcmp(got, wanted));
}

#define NAMES(...)                                                                                 \
    FD_COUNT(((const char *[]){__VA_ARGS__})), (const char *[])                                    \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

static void check_taken_names(void)
{
    check_header((fd_columns){NAMES("seq", "state", "state", "state"), NAMES("state_2")},
                 "seq\tstate\tstate_3\tstate_4\tstate_2\n");
    check_header((fd_columns){NAMES("seq", "p:2"), NAMES("p:1", "p:2", "p:3", "q:1")},
                 "seq\tp:2\tp_2:1\tp_2:2\tp_2:3\tq:1\n");
    check_header((fd_columns){NAMES("seq"), NAMES("p:1", "p:2", "p:1", "p:2")},
                 "seq\tp:1\tp:2\tp_2:1\tp_2:2\n");
    check_header((fd_columns){NAMES("seq", "0"), NAMES("0", "a:0", "b:0", "a:1")},
                 "seq\t0\tx_2:0\ta:0\tb:0\ta:1\n");
}

int main(void)
{
    make_rows();
    check_taken_names();
    for (fd_encoding encoding = FD_TEXT; encoding <= FD_NPY_FLOAT32; encoding++)
        check_encoding(encoding);
    return 0;
}
