/* The one reader: takes files in turn, each in its own encoding, and gives them as one stream. */
#include "fd/num/memory.h"
#include "fd/stream/sequence.h"
#include "fd/stream/stored/stored.h"
#include "fd/stream/text/text.h"

#include <stdlib.h>
#include <string.h>

struct fd_reader {
    fd_arena arena;
    fd_read_options options;
    const char *const *paths;
    size_t path_count, opened;
    fd_columns columns;
    bool used_fallback;
    fd_use use;
    /* A source may hold several files, joined by cat. */
    fd_source source;
    bool lent;       /* a block pointed into its mapping */
    fd_source *kept; /* earlier sources of which that is true */
    size_t kept_count, kept_capacity;
    /* The present file. */
    fd_arena file_arena;
    fd_selection selection;
    fd_stored stored; /* its decoder is NULL for text */
    fd_text text;
    fd_row_arrays rows;
    fd_sequencer sequencer;
    fd_date_order order;
    bool ended;
    char failure[FD_MESSAGE_SIZE]; /* held back until the rows before it have been read */
};

static int next_source(fd_reader *self)
{
    if (self->lent) {
        if (fd_reserve(&self->kept, &self->kept_capacity, self->kept_count + 1,
                       sizeof *self->kept) < 0)
            return -1;
        fd_source_detach(&self->source);
        self->kept[self->kept_count++] = self->source;
    } else {
        fd_source_close(&self->source);
    }
    self->lent = false;
    self->text.lines = 0;
    return fd_source_open(&self->source, self->paths[self->opened++], &self->options);
}

static int open_file(fd_reader *self, const fd_columns *first)
{
    fd_arena *arena = &self->file_arena;
    const fd_decoder *decoder;
    fd_heading heading;
    fd_stored_close(&self->stored);
    fd_arena_free(arena);
    if (fd_find_decoder(&self->source, &decoder) < 0)
        return -1;
    if (decoder) {
        if (fd_stored_open(&self->stored, arena, decoder, &self->source, &self->options, &heading))
            return -1;
    } else {
        const fd_text_header *header = &self->text.header;
        if (fd_text_open(&self->text, arena, &self->source, self->text.lines) < 0)
            return -1;
        heading = (fd_heading){.file = self->source.name,
                               .count = header->count,
                               .names = header->names,
                               .numeric = header->numeric,
                               .nameless = header->numeric != NULL};
    }
    if (fd_select(arena, &heading, &self->options, first, &self->selection) < 0)
        return -1;
    fd_sequencer_next_file(&self->sequencer, self->selection.label_from[0] != FD_NO_COLUMN,
                           !decoder && !self->text.header.ours && !self->options.seq,
                           self->options.seq_length);
    self->order = (fd_date_order){.settled = self->options.any_order};
    return decoder ? 0 : fd_text_plan(&self->text, arena, &self->selection);
}

static const char *copy_option(fd_arena *arena, const char *text)
{
    return text ? fd_copy_text(arena, text, strlen(text)) : NULL;
}

static int start(fd_reader *self, const char *const *paths, size_t count)
{
    fd_read_options *options = &self->options;
    self->path_count = FD_MAX(count, 1);
    const char **copies = fd_take(&self->arena, self->path_count, sizeof *copies);
    for (size_t i = 0; copies && i < self->path_count; i++)
        copies[i] = count ? copy_option(&self->arena, paths[i]) : "-";
    self->paths = copies;
    options->columns = copy_option(&self->arena, options->columns);
    options->also = copy_option(&self->arena, options->also);
    options->seq = copy_option(&self->arena, options->seq);
    options->named = copy_option(&self->arena, options->named);
    options->whole = copy_option(&self->arena, options->whole);
    options->missing = copy_option(&self->arena, options->missing);
    if (self->arena.failed || next_source(self) < 0 || open_file(self, NULL) < 0 ||
        fd_copy_columns(&self->arena, &self->selection.columns, &self->columns) < 0)
        return -1;
    self->used_fallback = self->selection.used_fallback;
    /* From here on nothing of the caller's is needed. */
    options->wanted = options->wanted ? &self->columns : NULL;
    options->fallback = NULL;
    return 0;
}

fd_reader *fd_reader_open(const char *const *paths, size_t count, const fd_read_options *options)
{
    fd_arena arena = {0};
    fd_reader *self = fd_take(&arena, 1, sizeof *self);
    if (!self)
        return NULL;
    self->arena = arena;
    if (options)
        self->options = *options;
    if (start(self, paths, count) == 0)
        return self;
    fd_reader_close(self);
    return NULL;
}

const fd_columns *fd_reader_columns(const fd_reader *reader)
{
    return &reader->columns;
}

const fd_read_options *fd_reader_options(const fd_reader *reader)
{
    return &reader->options;
}

bool fd_reader_used_fallback(const fd_reader *reader)
{
    return reader->used_fallback;
}

bool fd_reader_has_seq(const fd_reader *reader)
{
    return reader->sequencer.first_had_seq;
}

size_t fd_reader_seq_label(const fd_reader *reader)
{
    const size_t *from = reader->selection.label_from;
    for (size_t i = 1; from[0] != FD_NO_COLUMN && i < reader->columns.labels; i++)
        if (from[i] == from[0])
            return i;
    return 0;
}

int fd_reader_find_label(const fd_reader *reader, const char *name, size_t *index)
{
    size_t number = name[strspn(name, "0123456789")] ? 0 : strtoul(name, NULL, 10);
    for (size_t i = reader->columns.labels; number && i--;)
        if (reader->selection.label_from[i] == number - 1) {
            *index = i;
            return 0;
        }
    if (fd_find_label(&reader->columns, name, index) < 0)
        return fd_fail("%s: %s", reader->source.name, fd_error());
    return 0;
}

static int next_file(fd_reader *self)
{
    int joined = fd_source_need(&self->source, 1);
    self->ended = joined == 0 && self->opened == self->path_count;
    if (self->ended)
        return 0;
    return joined < 0 || (!joined && next_source(self) < 0) ? -1 : open_file(self, &self->columns);
}

/* On failure the block still holds the rows before the fault. */
static int read_block(fd_reader *self, fd_block *block)
{
    int status = self->stored.decoder ? fd_stored_read(&self->stored, self->use, &self->selection,
                                                       &self->rows, block)
                                      : fd_text_read(&self->text, &self->rows, block);
    if (status == 0 && fd_refuse_backwards(&self->order, &self->columns) < 0)
        return fd_fail("%s: %s", self->source.name, fd_error());
    if (status == 0)
        return next_file(self);
    if (!block->rows)
        return status;
    size_t width = self->columns.labels;
    for (size_t i = 1; i < width; i++)
        for (size_t row = 0; self->selection.label_from[i] == FD_NO_COLUMN && row < block->rows;
             row++)
            self->rows.labels[row * width + i] = FD_NA_LABEL;
    block->file = self->source.name;
    self->lent |= block->mapped;
    if (fd_mark_sequences(&self->sequencer, block, self->rows.labels, width) < 0)
        status = -1;
    return fd_check_order(&self->order, &self->columns, block) < 0 ? -1 : status;
}

int fd_read(fd_reader *reader, fd_block *block)
{
    *block = (fd_block){0};
    while (!block->rows && !reader->ended && !*reader->failure)
        if (read_block(reader, block) < 0)
            memcpy(reader->failure, fd_error(), strlen(fd_error()) + 1);
    if (block->rows)
        return 1;
    return *reader->failure ? fd_fail("%s", reader->failure) : 0;
}

bool fd_reader_may_pause(const fd_reader *reader)
{
    return !reader->source.regular;
}

void fd_reader_set_use(fd_reader *reader, fd_use use)
{
    reader->use = use;
}

void fd_reader_release(const fd_reader *reader)
{
    for (size_t i = 0; i <= reader->kept_count; i++) {
        const fd_source *source = i < reader->kept_count ? &reader->kept[i] : &reader->source;
        if (source->mapped)
            fd_release_pages(source->memory, source->capacity);
    }
}

void fd_reader_close(fd_reader *reader)
{
    if (!reader)
        return;
    fd_stored_close(&reader->stored);
    fd_source_close(&reader->source);
    for (size_t i = 0; i < reader->kept_count; i++)
        fd_source_close(&reader->kept[i]);
    free(reader->kept);
    free(reader->rows.values);
    free(reader->rows.labels);
    free(reader->rows.lines);
    free(reader->rows.text);
    fd_sequencer_free(&reader->sequencer);
    fd_arena_free(&reader->file_arena);
    fd_arena_free(&reader->arena);
}

static const fd_dialect *dialect_of(const fd_reader *reader)
{
    return reader->stored.decoder ? &reader->stored.dialect : &reader->text.dialect;
}

bool fd_label_is_missing(const fd_reader *reader, fd_label label)
{
    return fd_is_missing(reader ? dialect_of(reader) : NULL, label);
}

int fd_label_number(const fd_reader *reader, const fd_block *block, size_t row, size_t column,
                    double *value)
{
    fd_label label = block->labels[row * reader->columns.labels + column];
    if (fd_read_numeral(dialect_of(reader), label, value) == 0 && fd_check_finite("", *value) == 0)
        return 0;
    return fd_fail_at(block, row, "column %s: %s", reader->columns.label_names[column], fd_error());
}
