#include "batch.h"

#include <math.h>
#include <stdlib.h>

/* Its values follow those of the run before it in the batch. */
struct fd_run {
    size_t values, times; /* where they begin */
    size_t next;          /* of the same curve, or 0 */
    uint32_t count;
    int day;
    fd_origin origin; /* of the first sample; the others have the next lines */
};

struct fd_slot {
    size_t at, size;
    double time;
};

static struct fd_slot *slot_of(const fd_batch *batch, const fd_group *curve, size_t label)
{
    return &batch->slots[curve->index * batch->labels + label];
}

/* Makes a curve just past the batch's last. */
static fd_group *draft_curve(fd_batch *batch, size_t sequence, double period, const fd_label *names)
{
    size_t index = batch->count;
    if (fd_reserve(&batch->curves, &batch->curve_capacity, index + 1, sizeof(fd_group)) ||
        fd_reserve(&batch->slots, &batch->slot_capacity, (index + 1) * batch->labels,
                   sizeof(struct fd_slot)))
        return NULL;
    fd_group *curve = &batch->curves[index];
    *curve = (fd_group){.index = index, .sequence = sequence, .rank = period};
    for (size_t label = 0; label < batch->labels; label++) {
        *slot_of(batch, curve, label) = (struct fd_slot){.time = INFINITY};
        if (label < batch->names && fd_batch_offer(batch, curve, label, 0, names[label]))
            return NULL;
    }
    return curve;
}

int fd_batch_compare_ids(const fd_batch *batch, const fd_group *a, const fd_group *b)
{
    for (size_t i = 1; i < batch->names; i++) {
        fd_label x = fd_batch_label(batch, a, i), y = fd_batch_label(batch, b, i);
        int order =
            x.size != y.size ? (x.size > y.size) - (x.size < y.size) : fd_compare_labels(x, y);
        if (order)
            return order;
    }
    return 0;
}

static int compare_curves(const fd_batch *batch, const fd_group *a, const fd_group *b)
{
    return batch->names > 1 ? fd_batch_compare_ids(batch, a, b)
                            : (a->rank > b->rank) - (a->rank < b->rank);
}

static int add_key(fd_batch *batch, const fd_group *curve, size_t *index)
{
    fd_buffer *key = &batch->key;
    key->size = 0;
    fd_append(key, &curve->sequence, sizeof curve->sequence);
    if (batch->names == 1)
        fd_append(key, &curve->rank, sizeof curve->rank);
    for (size_t i = 1; i < batch->names; i++)
        fd_pack_labels(key, (fd_label[]){fd_batch_label(batch, curve, i)}, 1);
    return key->failed ? -1
                       : fd_dictionary_add(&batch->keys, (fd_label){key->bytes, key->size}, index);
}

/* A curve that is higher than all others of its sequence is new, so ordered ones need no keys. */
fd_group *fd_batch_find(fd_batch *batch, fd_label sequence, double period, const fd_label *names)
{
    size_t number, text_size = batch->text.size;
    int is_first = fd_dictionary_add(&batch->sequences, sequence, &number);
    if (is_first < 0 || (is_first && fd_reserve(&batch->latest, &batch->latest_capacity, number + 1,
                                                sizeof(size_t))))
        return NULL;
    fd_group *draft = draft_curve(batch, number, period, names);
    if (!draft)
        return NULL;
    int order = is_first ? 1 : compare_curves(batch, draft, &batch->curves[batch->latest[number]]);
    if (order > 0)
        batch->latest[number] = draft->index;
    size_t index = batch->latest[number];
    for (size_t i = batch->keys.count; order < 0 && i <= draft->index; i++)
        if (add_key(batch, &batch->curves[i], &index) < 0)
            return NULL;
    if (index == draft->index)
        batch->count++;
    else
        batch->text.size = text_size;
    return &batch->curves[index];
}

/* The last run is complete. Its times are the last in the array. */
static void share_times(fd_batch *batch)
{
    if (batch->run_count < 2)
        return;
    struct fd_run *run = &batch->runs[batch->run_count - 1], *before = run - 1;
    if (run->count == before->count &&
        !memcmp(batch->times + run->times, batch->times + before->times,
                run->count * sizeof(double))) {
        batch->time_count = run->times;
        run->times = before->times;
    }
}

static struct fd_run *find_run(fd_batch *batch, fd_group *curve, const fd_span *span, uint64_t line)
{
    if (curve->count && curve->last_run + 1 == batch->run_count) {
        struct fd_run *run = &batch->runs[curve->last_run];
        if (run->origin.line + (uint64_t)run->count == line && run->origin.zone == span->zone &&
            run->day == span->day && run->count < INT32_MAX)
            return run;
    }
    share_times(batch);
    size_t index = batch->run_count;
    if (index == batch->run_capacity &&
        fd_reserve(&batch->runs, &batch->run_capacity, index + 1, sizeof(struct fd_run)))
        return NULL;
    *(curve->count ? &batch->runs[curve->last_run].next : &curve->first_run) = index;
    curve->last_run = batch->run_count++;
    curve->day = curve->count ? FD_MIN(curve->day, span->day) : span->day;
    batch->runs[index] = (struct fd_run){.values = batch->value_count,
                                         .times = batch->time_count,
                                         .day = span->day,
                                         .origin = {line, span->zone}};
    return &batch->runs[index];
}

int fd_batch_add(fd_batch *batch, fd_group *curve, const fd_block *block, const fd_span *span)
{
    size_t count = span->count, values = count * batch->width;
    struct fd_run *run = find_run(batch, curve, span, fd_line_of(block, span->first));
    if (!run ||
        fd_reserve(&batch->times, &batch->time_capacity, batch->time_count + count,
                   sizeof(double)) ||
        fd_reserve(&batch->values, &batch->value_capacity, batch->value_count + values,
                   sizeof(double)))
        return -1;
    memcpy(batch->values + batch->value_count, block->values + span->first * batch->width,
           values * sizeof(double));
    if (span->times)
        memcpy(batch->times + batch->time_count, span->times, count * sizeof(double));
    for (size_t i = 0; !span->times && i < count; i++)
        batch->times[batch->time_count + i] = (double)(curve->count + i);
    batch->value_count += values;
    batch->time_count += count;
    run->count += (uint32_t)count;
    curve->count += count;
    return 0;
}

bool fd_batch_wants(const fd_batch *batch, const fd_group *curve, size_t label, double time)
{
    return time < slot_of(batch, curve, label)->time;
}

int fd_batch_offer(fd_batch *batch, const fd_group *curve, size_t label, double time, fd_label text)
{
    struct fd_slot *slot = slot_of(batch, curve, label);
    if (slot->size && text.size <= slot->size) {
        memcpy(batch->text.bytes + slot->at, text.bytes, text.size);
    } else {
        slot->at = batch->text.size;
        fd_append(&batch->text, text.bytes, text.size);
    }
    slot->size = text.size;
    slot->time = time;
    return batch->text.failed ? -1 : 0;
}

fd_label fd_batch_label(const fd_batch *batch, const fd_group *curve, size_t label)
{
    const struct fd_slot *slot = slot_of(batch, curve, label);
    return slot->time == INFINITY ? FD_NA_LABEL
                                  : (fd_label){batch->text.bytes + slot->at, slot->size};
}

static const struct fd_run *next_run(const fd_batch *batch, const struct fd_run *run)
{
    return run->next ? &batch->runs[run->next] : NULL;
}

int fd_batch_times(const fd_batch *batch, const fd_group *curve, fd_series *out)
{
    out->count = 0;
    if (fd_series_reserve(out, curve->count))
        return -1;
    for (const struct fd_run *run = &batch->runs[curve->first_run]; run;
         run = next_run(batch, run)) {
        double *times =
            memcpy(out->times + out->count, batch->times + run->times, run->count * sizeof *times);
        for (size_t i = 0; batch->spans_days && run->day != curve->day && i < run->count; i++)
            times[i] += 24.0 * (run->day - curve->day);
        out->count += run->count;
    }
    for (size_t i = curve->next_day; i < curve->next_day_end; i++)
        out->times[i] += 24;
    return 0;
}

void fd_batch_values(const fd_batch *batch, const fd_group *curve, double *values)
{
    for (const struct fd_run *run = &batch->runs[curve->first_run]; run;
         run = next_run(batch, run)) {
        memcpy(values, batch->values + run->values, run->count * batch->width * sizeof *values);
        values += run->count * batch->width;
    }
}

void fd_batch_origins(const fd_batch *batch, const fd_group *curve, fd_series *out)
{
    fd_origin *origin = out->origins;
    for (const struct fd_run *run = &batch->runs[curve->first_run]; run; run = next_run(batch, run))
        for (size_t i = 0; i < run->count; i++)
            *origin++ = (fd_origin){run->origin.line + i, run->origin.zone};
}

bool fd_batch_shares_times(const fd_batch *batch, const fd_group *a, const fd_group *b)
{
    return a->first_run == a->last_run && b->first_run == b->last_run && !a->next_day_end &&
           !b->next_day_end && batch->runs[a->first_run].times == batch->runs[b->first_run].times;
}

bool fd_batch_has_times(const fd_batch *batch, const fd_group *curve, const double *times,
                        size_t count)
{
    return curve->count == count && curve->first_run == curve->last_run && !curve->next_day_end &&
           !memcmp(batch->times + batch->runs[curve->first_run].times, times,
                   count * sizeof *times);
}

uint64_t fd_batch_line(const fd_batch *batch, const fd_group *curve)
{
    return batch->runs[curve->first_run].origin.line;
}

size_t fd_batch_bytes(const fd_batch *batch)
{
    return (batch->value_count + batch->time_count) * sizeof(double) + batch->text.size +
           batch->run_count * sizeof(struct fd_run) +
           batch->count * (sizeof(fd_group) + batch->labels * sizeof(struct fd_slot));
}

void fd_batch_clear(fd_batch *batch)
{
    fd_dictionary_free(&batch->keys);
    fd_dictionary_free(&batch->sequences);
    batch->count = batch->run_count = batch->value_count = batch->time_count = batch->text.size = 0;
}

void fd_batch_free(fd_batch *batch)
{
    fd_batch_clear(batch);
    free(batch->curves);
    free(batch->latest);
    free(batch->values);
    free(batch->times);
    free(batch->runs);
    free(batch->slots);
    free(batch->text.bytes);
    free(batch->key.bytes);
}
