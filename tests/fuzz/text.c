#include "fuzz.h"

#include "fd/stream/number.h"

/* A file or a pipe keeps spare bytes after the text, so overruns show only here. */
static void scan_cells(const char *at, const char *end)
{
    for (double values[4]; at < end; at++)
        fd_scan_numbers(&at, end, '.', '\t', values, FD_COUNT(values));
}

/* A writer that sends a few bytes each time the reader has to wait. */
typedef struct {
    const uint8_t *data;
    size_t size;
    int descriptor;
} slow_writer;

static int send_piece(void *context)
{
    slow_writer *self = context;
    size_t size = self->size ? FD_MIN(self->size, 1 + self->size % 23) : 0;
    CHECK(write(self->descriptor, self->data, size) == (ssize_t)size);
    self->data += size;
    self->size -= size;
    if (!size) {
        close(self->descriptor);
        self->descriptor = -1;
    }
    return 0;
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return fd_hash(seed, text, strlen(text));
}

/* Of the columns, the rows and any error in standard input. */
static uint64_t fingerprint(const fd_read_options *options)
{
    fd_reader *reader = fd_reader_open(NULL, 0, options);
    if (!reader)
        return hash_text(0, fd_error());
    const fd_columns *columns = fd_reader_columns(reader);
    uint64_t hash = 0;
    for (size_t i = 0; i < columns->values; i++)
        hash = hash_text(hash, columns->value_names[i]);
    int status;
    for (fd_block block; (status = fd_read(reader, &block)) > 0;)
        for (size_t row = 0; row < block.rows; row++) {
            const fd_label *labels = block.labels + row * columns->labels;
            hash = fd_hash(hash + block.begins[row], block.values + row * columns->values,
                           columns->values * sizeof(double));
            for (size_t i = 0; i < columns->labels; i++)
                hash = fd_hash(hash, labels[i].bytes, labels[i].size);
        }
    fd_reader_close(reader);
    return status < 0 ? hash_text(hash, fd_error()) : hash;
}

static void check_timing(const uint8_t *data, size_t size, fd_read_options options)
{
    set_input(data, size, false);
    uint64_t from_file = fingerprint(&options);
    int ends[2];
    CHECK(!pipe(ends) && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO && !close(ends[0]));
    slow_writer writer = {data, size, ends[1]};
    options.idle = send_piece;
    options.idle_context = &writer;
    CHECK(fingerprint(&options) == from_file);
    if (writer.descriptor >= 0)
        close(writer.descriptor);
}

/* The size chooses the options, so that any text file is a good seed. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"x:0", "x:1"};
    static const fd_columns wanted = {.values = FD_COUNT(names), .value_names = names};
    static const fd_read_options options[] = {
        {0},
        {.header = FD_HEADER_PRESENT, .missing = "-1\n?\nnone"},
        {.header = FD_HEADER_ABSENT, .seq_length = 2},
        {.columns = "2-", .seq = "1"},
        {.wanted = &wanted, .whole = "x"},
        {.table = true, .columns = "a"},
        {.table = true},
        {.skip = 1, .decimal = ','},
        {.table = true, .columns = "v", .named = "t", .any_order = true},
        {.table = true, .columns = "2", .keep_blank = true},
        {.columns = "x", .seq = "id", .keep_seq = true},
    };
    const fd_read_options *chosen = &options[size % FD_COUNT(options)];
    scan_cells((const char *)data, (const char *)data + size);
    set_input(data, size, size % 2);
    read_input(chosen, size % 3 ? FD_TEXT : FD_BINARY);
    /* A joined array is checked against the file's size, where that is known. */
    if (!fd_holds_word((fd_label){(const char *)data, size}, fd_label_of("NUMPY")))
        check_timing(data, size, *chosen);
    return 0;
}
