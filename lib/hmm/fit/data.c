#include "hmm/fit/data.h"

#include "fd/num/threads.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Each list below is in order of `first`, a row's number. */

typedef struct {
    size_t first;
    const double *in_place; /* or NULL, and then: */
    size_t offset;          /* into the store of values */
} piece;

typedef struct {
    size_t first;
    const char *file;
    uint64_t line;
    bool counts_rows;
} origin;

enum { STORES = 8, DERIVED_TILES = 64 };

static void list_stores(fd_data *data, fd_store *stores[STORES])
{
    fd_store *all[STORES] = {&data->values,      &data->pieces,  &data->starts,
                             &data->origins,     &data->derived, &data->labels.codes,
                             &data->trans_given, &data->given};
    memcpy(stores, all, sizeof all);
}

fd_data *fd_data_new(const fd_columns *columns, size_t memory)
{
    fd_arena arena = {0};
    fd_data *data = fd_take(&arena, 1, sizeof *data);
    if (data) {
        data->arena = arena;
        data->columns = *columns;
        data->budget.limit = memory;
        data->values.read_in_parts = data->given.read_in_parts = true;
    }
    return data;
}

void fd_data_free(fd_data *data)
{
    if (!data)
        return;
    fd_store *stores[STORES];
    list_stores(data, stores);
    for (size_t i = 0; i < STORES; i++)
        fd_store_free(stores[i]);
    fd_dictionary_free(&data->labels.values);
    fd_input_free(data->input);
    fd_arena_free(&data->arena);
}

void fd_data_clear(fd_data *data)
{
    fd_store *stores[STORES];
    list_stores(data, stores);
    for (size_t i = 0; i < STORES; i++)
        fd_store_clear(stores[i], &data->budget);
    data->rows = data->sequences = 0;
    data->overflows = false;
}

static int keep(fd_data *data, fd_store *store, const void *bytes, size_t size)
{
    return fd_store_append(store, &data->budget, bytes, size);
}

static int append_values(fd_data *data, const fd_block *block)
{
    size_t size = block->rows * data->columns.values * sizeof(double);
    piece next = {data->rows, block->mapped ? block->values : NULL, data->values.size};
    if ((data->rows == 0 || block->mapped || data->last_in_place) &&
        keep(data, &data->pieces, &next, sizeof next) < 0)
        return -1;
    data->last_in_place = block->mapped;
    if (!block->mapped)
        return keep(data, &data->values, block->values, size);
    data->overflows |= data->reader && !fd_budget_take(&data->budget, size);
    return 0;
}

static int append_origins(fd_data *data, const fd_block *block)
{
    for (size_t row = 0; row < (block->lines ? block->rows : 1); row++) {
        origin next = {data->rows + row, block->file,
                       block->lines ? block->lines[row] : block->first_line, block->counts_rows};
        if ((next.first == 0 || next.file != data->last_file || next.line != data->next_line) &&
            keep(data, &data->origins, &next, sizeof next) < 0)
            return -1;
        data->last_file = next.file;
        data->next_line = next.line + (block->lines ? 1 : block->rows);
    }
    return 0;
}

/* Data that was read whole has its earlier rows already, and need not keep them once for each lag.
 */
static size_t kept_given_width(const fd_data *data)
{
    return data->input ? data->design.given.count : fd_data_given_width(data);
}

static int append_given(fd_data *data, const fd_observations *rows)
{
    size_t kept = kept_given_width(data), width = fd_data_given_width(data);
    size_t count = kept == width ? rows->block.rows : 1;
    for (size_t row = 0; kept && row < rows->block.rows; row += count)
        if (keep(data, &data->given, rows->given + row * width, count * kept * sizeof(double)) < 0)
            return -1;
    return 0;
}

static int begin_sequence(fd_data *data, size_t row)
{
    data->sequences++;
    return keep(data, &data->starts, &row, sizeof row);
}

int fd_data_append(fd_data *data, const fd_observations *rows, const uint32_t *labels)
{
    const fd_block *block = &rows->block;
    size_t trans = block->rows * data->design.trans.count * sizeof(double);
    size_t codes = block->rows * sizeof(uint32_t);
    if (append_values(data, block) < 0 || append_origins(data, block) < 0 ||
        append_given(data, rows) < 0 ||
        (labels && keep(data, &data->labels.codes, labels, codes) < 0) ||
        (trans && keep(data, &data->trans_given, rows->trans_given, trans) < 0))
        return -1;
    for (size_t row = 0; row < block->rows;
         row = block->begins ? fd_next_begin(block, row) : block->rows) {
        bool begins = data->rows + row == 0 || (block->begins && block->begins[row]);
        if (begins && begin_sequence(data, data->rows + row) < 0)
            return -1;
    }
    data->rows += block->rows;
    return 0;
}

static int copy_codes(const fd_coded *from, fd_coded *to)
{
    to->name = from->name;
    for (size_t i = 0; i < from->values.count; i++)
        if (fd_dictionary_add(&to->values, from->values.labels[i], NULL) < 0)
            return -1;
    return 0;
}

fd_data *fd_data_like(const fd_data *from)
{
    fd_data *data = fd_data_new(&from->columns, SIZE_MAX);
    if (!data)
        return NULL;
    data->design = from->design;
    data->reading = from->reading;
    data->spare = fd_doubles(&data->arena, from->columns.values + fd_data_given_width(from));
    if (data->spare && copy_codes(&from->labels, &data->labels) == 0)
        return data;
    fd_data_free(data);
    return NULL;
}

int fd_data_copy_row(fd_data *to, fd_data *from, size_t row, bool begins, const double *values)
{
    fd_observations one = {.block = fd_data_origin(from, row),
                           .given = fd_data_given(from, row, 1, to->spare + from->columns.values)};
    one.trans_given = fd_data_trans_given(from, row);
    one.block.rows = 1;
    one.block.values = values ? values : fd_data_rows(from, row, 1, to->spare);
    one.block.begins = &(uint8_t){begins};
    fd_data_touched(from, 1);
    return fd_data_append(to, &one, fd_codes(&from->labels, row));
}

int fd_data_seal(fd_data *data)
{
    fd_store *stores[STORES];
    list_stores(data, stores);
    if (keep(data, &data->starts, &data->rows, sizeof data->rows) < 0)
        return -1;
    for (size_t i = 0; i < STORES; i++) {
        if (fd_store_seal(stores[i]) < 0)
            return -1;
        data->overflows |= stores[i]->on_disk;
    }
    return 0;
}

/* The last item of a list whose leading size_t is at most `row`. */
static size_t find_item(const fd_store *list, size_t item_size, size_t row)
{
    size_t low = 0, high = list->size / item_size;
    while (high - low > 1) {
        size_t middle = (low + high) / 2, first;
        memcpy(&first, list->bytes + middle * item_size, sizeof first);
        low = first <= row ? middle : low;
        high = first <= row ? high : middle;
    }
    return low;
}

size_t fd_data_sequence_of(const fd_data *data, size_t row)
{
    return find_item(&data->starts, sizeof(size_t), row);
}

/* Rows may also lie in a mapped file, so a disk that fails raises SIGBUS in either case. */
static void read_back(const fd_store *store, size_t offset, size_t size, void *out)
{
    if (fd_store_read(store, offset, size, out) < 0)
        raise(SIGBUS);
}

const double *fd_data_rows(const fd_data *data, size_t first, size_t rows, double *spare)
{
    const piece *pieces = (const void *)data->pieces.bytes;
    const piece *last = pieces + data->pieces.size / sizeof(piece) - 1;
    size_t width = data->columns.values, done = 0;
    for (const piece *at = pieces + find_item(&data->pieces, sizeof(piece), first); done < rows;
         at++) {
        size_t count = FD_MIN(rows - done, (at < last ? at[1].first : data->rows) - first - done);
        size_t row_size = width * sizeof(double);
        size_t offset = (at->in_place ? 0 : at->offset) + (first + done - at->first) * row_size;
        const char *bytes = at->in_place ? (const char *)at->in_place : data->values.bytes;
        if (bytes && count == rows)
            return (const void *)(bytes + offset);
        if (!spare)
            return NULL;
        if (bytes)
            memcpy(spare + done * width, bytes + offset, count * row_size);
        else
            read_back(&data->values, offset, count * row_size, spare + done * width);
        done += count;
    }
    return spare;
}

static const double *kept_given(const fd_data *data, size_t first, size_t rows, double *spare)
{
    size_t width = kept_given_width(data);
    if (data->given.bytes)
        return (const double *)(const void *)data->given.bytes + first * width;
    if (width)
        read_back(&data->given, first * width * sizeof *spare, rows * width * sizeof *spare, spare);
    return spare;
}

static double *put(double *to, const double *from, size_t count)
{
    if (from != to)
        memcpy(to, from, count * sizeof *to);
    return to + count;
}

const double *fd_data_given(const fd_data *data, size_t first, size_t rows, double *spare)
{
    const fd_design *design = &data->design;
    size_t width = data->columns.values, covariates = design->given.count;
    if (kept_given_width(data) == fd_data_given_width(data))
        return fd_data_given_width(data) ? kept_given(data, first, rows, spare) : NULL;
    if (!spare)
        return NULL;
    size_t sequence = fd_data_sequence_of(data, first);
    double *to = spare;
    for (size_t row = first; row < first + rows; row++) {
        sequence += row == fd_data_start(data, sequence + 1);
        to = put(to, kept_given(data, row, 1, to), covariates);
        for (size_t i = 0; i < design->lag_count; i++) {
            size_t lag = design->lags[i];
            if (lag <= row - fd_data_start(data, sequence)) {
                to = put(to, fd_data_rows(data, row - lag, 1, to), width);
                to = put(to, kept_given(data, row - lag, 1, to), covariates);
                continue;
            }
            for (size_t j = 0; j < width + covariates; j++)
                *to++ = NAN;
        }
    }
    return spare;
}

fd_block fd_data_origin(const fd_data *data, size_t row)
{
    const origin *at = (const void *)data->origins.bytes;
    at += find_item(&data->origins, sizeof *at, row);
    return (fd_block){
        .file = at->file, .counts_rows = at->counts_rows, .first_line = at->line + row - at->first};
}

int fd_data_locate_error(const fd_data *data, size_t row)
{
    fd_block block = fd_data_origin(data, row);
    return fd_locate_error(&block, 0);
}

void fd_data_touched(fd_data *data, size_t rows)
{
    if (!data->overflows)
        return;
    size_t size =
        rows * (data->columns.values + fd_data_given_width(data) + data->design.trans.count + 2) *
        sizeof(double);
    size_t period = data->budget.limit / 8 + 1, before = atomic_fetch_add(&data->touched, size);
    if (before / period == (before + size) / period)
        return;
    fd_store *stores[STORES];
    list_stores(data, stores);
    for (size_t i = 0; i < STORES; i++)
        fd_store_release(stores[i]);
    if (data->reader)
        fd_reader_release(data->reader);
}

typedef struct {
    fd_data *data;
    const fd_model *model;
    fd_sizes sizes;
    size_t first;
    double *derived;
    double **work, **spare;
} derivation;

static int derive_tile(void *context, size_t index, size_t thread)
{
    const derivation *job = context;
    size_t first = job->first + index * FD_TILE;
    fd_tile tile = {.rows = FD_MIN((size_t)FD_TILE, job->data->rows - first),
                    .work = job->work[thread]};
    tile.values = fd_data_rows(job->data, first, tile.rows, job->spare[thread]);
    tile.given = fd_data_given(job->data, first, tile.rows,
                               job->spare[thread] + FD_TILE * job->data->columns.values);
    double *derived = job->derived + index * FD_TILE * job->sizes.derived;
    if (job->model->emission->derive(job->model, &tile, derived) < 0)
        return fd_data_locate_error(job->data, first + tile.bad_row);
    fd_data_touched(job->data, tile.rows);
    return 0;
}

int fd_data_derive(fd_data *data, const fd_model *model)
{
    fd_store_clear(&data->derived, &data->budget);
    derivation job = {.data = data, .model = model, .sizes = fd_sizes_of(model)};
    size_t row_size = job.sizes.derived * sizeof(double), batch = (size_t)DERIVED_TILES * FD_TILE;
    if (row_size == 0 || !fd_budget_take(&data->budget, data->rows * row_size))
        return 0;
    data->budget.used -= data->rows * row_size;
    fd_arena arena = {0};
    job.derived = fd_take(&arena, FD_MIN(batch, data->rows), row_size);
    job.work = fd_take(&arena, fd_threads(), sizeof(double *));
    job.spare = fd_take(&arena, fd_threads(), sizeof(double *));
    for (size_t thread = 0; !arena.failed && thread < fd_threads(); thread++) {
        job.work[thread] = fd_doubles(&arena, job.sizes.work);
        job.spare[thread] =
            fd_doubles(&arena, FD_TILE * (data->columns.values + fd_data_given_width(data)));
    }
    int status = arena.failed ? -1 : 0;
    for (; status == 0 && job.first < data->rows; job.first += batch) {
        size_t rows = FD_MIN(batch, data->rows - job.first);
        status = fd_parallel((rows + FD_TILE - 1) / FD_TILE, derive_tile, &job);
        if (status == 0)
            status = keep(data, &data->derived, job.derived, rows * row_size);
    }
    fd_arena_free(&arena);
    return status;
}
