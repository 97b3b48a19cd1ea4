/* Rows are packed into a page. A stream of more than one goes to an unlinked temporary file. */
#include "stream/replay.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAGE_BYTES = 16 << 20 };
enum { VALUES, BEGINS, LABELS, TEXT, PARTS };

struct fd_replay {
    size_t width, labels, rows;
    fd_buffer page[PARTS];
    int file; /* or -1 */
    size_t pages, next_page;
};

static int open_temporary(void)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    fd_buffer path = {0};
    fd_appendf(&path, "%s/fdhmm.XXXXXX", folder);
    int file = path.failed ? -1 : mkstemp(path.bytes);
    if (file < 0)
        fd_set_error(false, "cannot make a temporary file in %s: %s", folder, strerror(errno));
    else
        unlink(path.bytes);
    free(path.bytes);
    return file;
}

static int save_page(fd_replay *replay)
{
    if (replay->file < 0 && (replay->file = open_temporary()) < 0)
        return -1;
    for (fd_buffer *part = replay->page; part < replay->page + PARTS; part++) {
        if (fd_write_all(replay->file, "a file in TMPDIR", &part->size, sizeof part->size) ||
            fd_write_all(replay->file, "a file in TMPDIR", part->bytes, part->size))
            return -1;
        part->size = 0;
    }
    return 0;
}

static int read_back(int file, void *bytes, size_t size)
{
    for (char *at = bytes; size;) {
        ssize_t got = read(file, at, size);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return fd_fail("a file in TMPDIR: %s", got ? strerror(errno) : "it was cut short");
        at += got;
        size -= (size_t)got;
    }
    return 0;
}

/* The buffers held this page once, so they have room for it. */
static int load_page(fd_replay *replay)
{
    if (replay->next_page == 0 && lseek(replay->file, 0, SEEK_SET) < 0)
        return fd_fail("a file in TMPDIR: %s", strerror(errno));
    for (fd_buffer *part = replay->page; part < replay->page + PARTS; part++)
        if (read_back(replay->file, &part->size, sizeof part->size) ||
            read_back(replay->file, part->bytes, part->size))
            return -1;
    return 0;
}

static int add_rows(fd_replay *replay, const fd_block *block)
{
    fd_buffer *page = replay->page;
    for (size_t row = 0; row < block->rows; row++) {
        if (page[VALUES].size >= PAGE_BYTES ||
            page[LABELS].size + page[TEXT].size >= 2 * (size_t)PAGE_BYTES) {
            if (save_page(replay))
                return -1;
        }
        replay->pages += page[BEGINS].size == 0;
        const fd_label *labels = block->labels + row * replay->labels;
        fd_append(&page[VALUES], block->values + row * replay->width,
                  replay->width * sizeof(double));
        fd_append(&page[BEGINS], &block->begins[row], 1);
        fd_append(&page[LABELS], labels, replay->labels * sizeof *labels);
        for (size_t i = 0; i < replay->labels; i++)
            fd_append(&page[TEXT], labels[i].bytes, labels[i].size);
        if (page[VALUES].failed || page[BEGINS].failed || page[LABELS].failed || page[TEXT].failed)
            return -1;
    }
    replay->rows += block->rows;
    return 0;
}

fd_replay *fd_replay_load(fd_reader *reader)
{
    fd_replay *replay = NULL;
    size_t capacity = 0;
    if (fd_reserve(&replay, &capacity, 1, sizeof *replay))
        return NULL;
    const fd_columns *columns = fd_reader_columns(reader);
    *replay = (fd_replay){.width = columns->values, .labels = columns->labels, .file = -1};
    fd_block block;
    int status;
    while ((status = fd_read(reader, &block)) > 0 && add_rows(replay, &block) == 0)
        ;
    if (status == 0 && (replay->file < 0 || save_page(replay) == 0))
        return replay;
    fd_replay_free(replay);
    return NULL;
}

size_t fd_replay_rows(const fd_replay *replay)
{
    return replay->rows;
}

int fd_replay_read(fd_replay *replay, fd_block *block)
{
    if (replay->next_page == replay->pages) {
        replay->next_page = 0;
        return 0;
    }
    if (replay->file >= 0 && load_page(replay))
        return -1;
    replay->next_page++;
    const fd_buffer *page = replay->page;
    fd_label *labels = (void *)page[LABELS].bytes;
    const char *text = page[TEXT].bytes;
    for (size_t i = 0; i < page[LABELS].size / sizeof *labels; text += labels[i++].size)
        labels[i].bytes = text;
    *block = (fd_block){.rows = page[BEGINS].size,
                        .values = (const void *)page[VALUES].bytes,
                        .labels = labels,
                        .begins = (const uint8_t *)page[BEGINS].bytes,
                        .file = "the input"};
    return 1;
}

int fd_visit_rows(const fd_rows *rows, fd_row_visitor *visit, void *context)
{
    fd_block block = rows->block;
    if (!rows->replay)
        return visit(context, block.values, block.rows);
    int status;
    while ((status = fd_replay_read(rows->replay, &block)) > 0)
        if (visit(context, block.values, block.rows))
            return -1;
    return status;
}

void fd_replay_free(fd_replay *replay)
{
    if (!replay)
        return;
    for (size_t part = 0; part < PARTS; part++)
        free(replay->page[part].bytes);
    if (replay->file >= 0)
        close(replay->file);
    free(replay);
}
