#include "batch.h"

#include <math.h>
#include <stdlib.h>

struct fd_run {
    size_t first, count, next;
};

struct fd_slot {
    size_t at, size;
    double time;
};

static struct fd_slot *slot_of(const fd_batch *batch, const fd_held *curve, size_t label)
{
    return &batch->slots[curve->index * batch->labels + label];
}

fd_held *fd_batch_curve(fd_batch *batch, fd_label key, fd_label sequence)
{
    size_t index;
    int is_new = fd_dictionary_add(&batch->keys, key, &index);
    if (is_new <= 0)
        return is_new ? NULL : &batch->curves[index];
    if (fd_reserve(&batch->curves, &batch->curve_capacity, index + 1, sizeof(fd_held)) ||
        fd_reserve(&batch->slots, &batch->slot_capacity, (index + 1) * batch->labels,
                   sizeof(struct fd_slot)))
        return NULL;
    fd_held *curve = &batch->curves[index];
    *curve = (fd_held){.index = index, .rank = NAN};
    for (size_t label = 0; label < batch->labels; label++)
        *slot_of(batch, curve, label) = (struct fd_slot){.time = INFINITY};
    return fd_dictionary_add(&batch->sequences, sequence, &curve->sequence) < 0 ? NULL : curve;
}

int fd_batch_assign(fd_batch *batch, fd_held *curve, size_t count)
{
    if (!curve->count || curve->last_run + 1 != batch->run_count) {
        size_t run = batch->run_count++;
        if (fd_reserve(&batch->runs, &batch->run_capacity, run + 1, sizeof(struct fd_run)))
            return -1;
        batch->runs[run] = (struct fd_run){.first = batch->samples.count};
        *(curve->count ? &batch->runs[curve->last_run].next : &curve->first_run) = run;
        curve->last_run = run;
    }
    batch->runs[curve->last_run].count += count;
    curve->count += count;
    return 0;
}

bool fd_batch_wants(const fd_batch *batch, const fd_held *curve, size_t label, double time)
{
    return time < slot_of(batch, curve, label)->time;
}

int fd_batch_offer(fd_batch *batch, const fd_held *curve, size_t label, double time, fd_label text)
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

fd_label fd_batch_label(const fd_batch *batch, const fd_held *curve, size_t label)
{
    const struct fd_slot *slot = slot_of(batch, curve, label);
    return slot->time == INFINITY ? FD_NA_LABEL
                                  : (fd_label){batch->text.bytes + slot->at, slot->size};
}

static const struct fd_run *next_run(const fd_batch *batch, const struct fd_run *run)
{
    return run->next ? &batch->runs[run->next] : NULL;
}

int fd_batch_samples(const fd_batch *batch, const fd_held *curve, fd_samples *out)
{
    for (const struct fd_run *run = &batch->runs[curve->first_run]; run; run = next_run(batch, run))
        if (fd_samples_copy(out, &batch->samples, run->first, run->count))
            return -1;
    return 0;
}

void fd_batch_replace(fd_batch *batch, const fd_held *curve, const fd_samples *from)
{
    size_t done = 0;
    for (const struct fd_run *run = &batch->runs[curve->first_run]; run;
         run = next_run(batch, run)) {
        memcpy(fd_sample_at(&batch->samples, run->first), fd_sample_at(from, done),
               run->count * fd_sample_size(from));
        done += run->count;
    }
}

const fd_sample *fd_batch_earliest(const fd_batch *batch, const fd_held *curve)
{
    const struct fd_run *run = &batch->runs[curve->first_run];
    const fd_sample *earliest = fd_sample_at(&batch->samples, run->first);
    for (; run; run = next_run(batch, run))
        for (size_t i = run->first; i < run->first + run->count; i++)
            if (fd_sample_at(&batch->samples, i)->time < earliest->time)
                earliest = fd_sample_at(&batch->samples, i);
    return earliest;
}

bool fd_batch_ran_backward(const fd_batch *batch, const fd_held *curve)
{
    const struct fd_run *first = &batch->runs[curve->first_run];
    const struct fd_run *last = &batch->runs[curve->last_run];
    return fd_sample_at(&batch->samples, last->first + last->count - 1)->time <
           fd_sample_at(&batch->samples, first->first)->time;
}

size_t fd_batch_bytes(const fd_batch *batch)
{
    return batch->samples.count * fd_sample_size(&batch->samples) + batch->text.size +
           batch->run_count * sizeof(struct fd_run) +
           batch->keys.count * (2 * sizeof(fd_held) + batch->labels * sizeof(struct fd_slot));
}

void fd_batch_clear(fd_batch *batch)
{
    fd_dictionary_free(&batch->keys);
    fd_dictionary_free(&batch->sequences);
    batch->samples.count = batch->run_count = batch->text.size = 0;
}

void fd_batch_free(fd_batch *batch)
{
    fd_batch_clear(batch);
    free(batch->curves);
    free(batch->samples.bytes);
    free(batch->runs);
    free(batch->slots);
    free(batch->text.bytes);
}
