/* What the fuzzers share. */
#ifndef FD_TESTS_FUZZ_H
#define FD_TESTS_FUZZ_H

#include "../unit/check.h"

#include "fd/stream/decoder.h"

#include <fcntl.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A failed CHECK exits, which libFuzzer reports as a finding. */
static inline void check_block(const fd_block *block, const fd_columns *columns)
{
    CHECK(block->rows > 0);
    for (size_t i = 0; i < block->rows * columns->values; i++)
        CHECK(!isinf(block->values[i]));
}

/* Reads standard input as a command would, and writes every row out again. */
static inline void read_input(const fd_read_options *options, fd_encoding encoding)
{
    fd_reader *reader = fd_reader_open(NULL, 0, options);
    if (!reader)
        return;
    const fd_columns *columns = fd_reader_columns(reader);
    int nowhere = open("/dev/null", O_WRONLY), status;
    fd_writer *writer = fd_writer_open(nowhere, "out", columns, &(fd_write_options){encoding, 0});
    CHECK(writer);
    fd_block block;
    while ((status = fd_read(reader, &block)) > 0) {
        check_block(&block, columns);
        CHECK(!fd_write(writer, &block));
    }
    CHECK(!fd_writer_close(writer, status == 0));
    close(nowhere);
    fd_reader_close(reader);
}

/* Makes standard input a pipe or a file that holds the data; as much as a pipe takes, at least. */
static inline void set_input(const uint8_t *data, size_t size, bool piped)
{
    int ends[2];
    if (piped) {
        CHECK(!pipe2(ends, O_NONBLOCK));
    } else {
        ends[0] = fd_temporary_file();
        ends[1] = dup(ends[0]);
    }
    CHECK(write(ends[1], data, size) >= 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    CHECK(!close(ends[0]) && !close(ends[1]) && (piped || !lseek(STDIN_FILENO, 0, SEEK_SET)));
}

/* The decoder alone, on memory whose end the sanitizer guards; then the whole reader. */
static inline int fuzz_decoder(const fd_decoder *decoder, const uint8_t *data, size_t size)
{
    size_t magic = strlen(decoder->magic);
    if (size < magic || memcmp(data, decoder->magic, magic) != 0)
        return 0;
    fd_source source = {.name = "in", .bytes = (const char *)data, .size = size, .ended = true};
    fd_columns columns;
    void *state = decoder->open(&source, &columns);
    for (fd_block block; state && decoder->read(state, &source, &block) > 0;) {
        fd_hash(0, block.values, block.rows * columns.values * sizeof(double));
        for (size_t i = 0; i < block.rows * columns.labels; i++)
            fd_hash(0, block.labels[i].bytes, block.labels[i].size);
    }
    CHECK(source.size <= size);
    if (state)
        decoder->close(state);
    set_input(data, size, true);
    read_input(NULL, size % 2 ? FD_TEXT : FD_BINARY);
    return 0;
}

#endif
