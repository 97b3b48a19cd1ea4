#include "hmm/fit/shard.h"

#include "fd/num/threads.h"
#include "hmm/forecast/means.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char KIND[] = "fdhmm-stats";

enum { PRINT_SIZE = 17, HASH_PARTS = 16, HASHED_VALUES = 1 << 13 };

typedef struct {
    const char *model_print; /* that the totals must have been taken under */
    const char *shard_print;
    size_t skip_last;
    fd_totals totals;
    size_t residual_size;
    double *residuals; /* the sums that forecasts' means are made of */
} shard;

static void spell(uint64_t hash, char print[PRINT_SIZE])
{
    snprintf(print, PRINT_SIZE, "%016" PRIx64, hash);
}

static int model_print(const fd_model *model, char print[PRINT_SIZE])
{
    fd_buffer text = {0};
    int status = fd_model_print(model, &text);
    spell(fd_hash(0, text.bytes, text.size), print);
    free(text.bytes);
    return status;
}

typedef struct {
    fd_data *data;
    uint64_t hashes[HASH_PARTS];
} hashing;

/* Rows are hashed one by one and the results summed, which lets the processor overlap them. */
static int hash_part(void *context, size_t part, size_t thread)
{
    hashing *job = context;
    fd_data *data = job->data;
    size_t end = (part + 1) * data->rows / HASH_PARTS, width = data->columns.values;
    size_t most = HASHED_VALUES / width + 1;
    fd_arena arena = {0};
    double *spare = fd_doubles(&arena, most * width);
    uint64_t sum = 0;
    for (size_t first = part * data->rows / HASH_PARTS; spare && first < end; first += most) {
        size_t rows = FD_MIN(most, end - first);
        const double *values = fd_data_rows(data, first, rows, spare);
        for (size_t row = 0; row < rows; row++)
            sum += fd_hash(first + row, values + row * width, width * sizeof *values);
        fd_data_touched(data, rows);
    }
    job->hashes[part] = sum;
    int status = spare ? 0 : -1;
    fd_arena_free(&arena);
    (void)thread;
    return status;
}

/* Of the contents, so that a copy under another name or in the other encoding is noticed. */
static int data_print(fd_data *data, char print[PRINT_SIZE])
{
    hashing job = {.data = data};
    int status = fd_parallel(HASH_PARTS, hash_part, &job);
    spell(fd_hash(fd_hash(data->name_hash, job.hashes, sizeof job.hashes), data->starts.bytes,
                  data->starts.size),
          print);
    return status;
}

static int shard_keys(fd_keys *keys, void *object)
{
    shard *self = object;
    const char *print = self->model_print;
    fd_keys_word(keys, "model", &print);
    if (!fd_keys_failed(keys) && strcmp(print, self->model_print) != 0)
        return fd_keys_reject(keys, "model", 0,
                              "these statistics are stale: they were taken under another model; "
                              "run hmm-stats again with this one");
    fd_keys_word(keys, "shard", &self->shard_print);
    fd_keys_count(keys, "skip-last", &self->skip_last, 0, 1);
    fd_keys_count(keys, "rows", &self->totals.rows, 1, SIZE_MAX / 2);
    fd_keys_count(keys, "sequences", &self->totals.sequences, 1, SIZE_MAX / 2);
    fd_keys_number(keys, "loglik", &self->totals.loglik);
    fd_keys_vector(keys, "sums", &self->totals.sums, self->totals.size);
    if (self->residual_size)
        fd_keys_vector(keys, "residuals", &self->residuals, self->residual_size);
    return fd_keys_failed(keys) ? -1 : 0;
}

int fd_shard_totals(const fd_model *model, fd_data *data, bool skip_last, fd_buffer *out)
{
    char prints[2][PRINT_SIZE];
    fd_arena arena = {0};
    shard self = {.model_print = prints[0],
                  .shard_print = prints[1],
                  .skip_last = skip_last,
                  .residual_size = fd_residual_sums_size(model)};
    self.residuals = fd_doubles(&arena, self.residual_size);
    fd_pass *pass = NULL;
    if (!arena.failed && fd_check_refit(model, &(fd_fit_options){.skip_last = skip_last}) == 0 &&
        model_print(model, prints[0]) == 0 && fd_totals_new(&arena, model, &self.totals) == 0)
        pass = fd_pass_new(data, model);
    int status =
        pass ? fd_pass_totals(pass, (fd_pass_options){.skip_last = skip_last}, &self.totals) : -1;
    fd_pass_free(pass);
    if (status == 0)
        status = fd_add_residuals(model, data, &(fd_fit_options){.states = model->states},
                                  self.residuals);
    if (status == 0)
        status = data_print(data, prints[1]);
    if (status == 0)
        status = fd_keys_print(KIND, out, shard_keys, &self);
    fd_arena_free(&arena);
    return status;
}

typedef struct {
    const char *const *paths;
    fd_dictionary seen; /* a fingerprint for each path so far */
    shard sum;
} merging;

static int merge_next(merging *self, fd_arena *arena)
{
    size_t index = self->seen.count, earlier;
    const char *path = self->paths[index];
    shard next = {.model_print = self->sum.model_print,
                  .totals.size = self->sum.totals.size,
                  .residual_size = self->sum.residual_size};
    if (fd_keys_read(KIND, path, arena, shard_keys, &next) < 0)
        return -1;
    int added = fd_dictionary_add(&self->seen, fd_label_of(next.shard_print), &earlier);
    if (added <= 0)
        return added ? -1
                     : fd_fail("%s: this shard is given twice: %s is of the same rows", path,
                               self->paths[earlier]);
    if (index && next.skip_last != self->sum.skip_last)
        return fd_fail(
            "%s and %s differ in " FD_SETTING("skip_last") "; give it for all shards or for none",
            path, self->paths[0]);
    self->sum.skip_last = next.skip_last;
    fd_totals_add(&self->sum.totals, &next.totals);
    for (size_t i = 0; i < next.residual_size; i++)
        self->sum.residuals[i] += next.residuals[i];
    return 0;
}

static int take_step(fd_model *model, const fd_totals *totals, const fd_fit_options *options)
{
    double *occupancy = fd_doubles(&model->arena, model->states);
    if (!occupancy)
        return -1;
    if (model->fit.unfinished && totals->rows != model->fit.observations)
        fd_tell(FD_NOTICE,
                "the last iteration had %zu rows and this one has %zu; is a shard missing?",
                model->fit.observations, totals->rows);
    if (!model->fit.unfinished)
        model->fit.iterations = 0;
    fd_occupancy(model, totals, occupancy);
    fd_report_empty_states(model, occupancy);
    return fd_step(model, totals, options) < 0 ? -1 : 0;
}

int fd_merge_shards(fd_model *model, const char *const *paths, size_t count,
                    const fd_fit_options *options)
{
    char print[PRINT_SIZE];
    merging self = {.paths = count ? paths : (const char *const[]){"-"}, .sum.model_print = print};
    self.sum.residual_size = fd_residual_sums_size(model);
    self.sum.residuals = fd_doubles(&model->arena, self.sum.residual_size);
    int status =
        model->arena.failed || fd_check_refit(model, options) < 0 || model_print(model, print) < 0
            ? -1
            : fd_totals_new(&model->arena, model, &self.sum.totals);
    while (status == 0 && self.seen.count < FD_MAX(count, 1)) {
        fd_arena arena = {0};
        status = merge_next(&self, &arena);
        fd_arena_free(&arena);
    }
    fd_dictionary_free(&self.seen);
    return status < 0 || fd_keep_means(model, self.sum.residuals) < 0
               ? -1
               : take_step(model, &self.sum.totals, options);
}
