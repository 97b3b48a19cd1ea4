#include "fuzz.h"

#include "fd/stream/number.h"

/* A file or a pipe keeps spare bytes after the text, so overruns show only here. */
static void scan_cells(const char *at, const char *end)
{
    for (double values[4]; at < end; at++)
        fd_scan_numbers(&at, end, '.', '\t', values, FD_COUNT(values));
}

/* The size chooses the options, so that any text file is a good seed. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"x:0", "x:1"};
    static const fd_columns wanted = {.values = FD_COUNT(names), .value_names = names};
    static const fd_read_options options[] = {
        {0},
        {.header = FD_HEADER_PRESENT, .missing = "-1"},
        {.header = FD_HEADER_ABSENT, .seq_length = 2},
        {.columns = "2-", .seq = "1"},
        {.wanted = &wanted},
        {.table = true, .columns = "a"},
        {.table = true},
    };
    scan_cells((const char *)data, (const char *)data + size);
    set_input(data, size, size % 2);
    read_input(&options[size % FD_COUNT(options)], size % 3 ? FD_TEXT : FD_BINARY);
    return 0;
}
