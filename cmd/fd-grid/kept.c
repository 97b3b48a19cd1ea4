#include "kept.h"

#include <stdlib.h>

struct fd_label_run {
    size_t sample;   /* the first */
    size_t at, size; /* in the text */
};

static fd_label label_of(const fd_kept *kept, size_t run)
{
    return (fd_label){kept->text.bytes + kept->runs[run].at, kept->runs[run].size};
}

int fd_kept_add(fd_kept *kept, size_t sample, fd_label label)
{
    if (sample == 0)
        kept->count = kept->text.size = 0;
    if (kept->count && fd_same_label(label, label_of(kept, kept->count - 1)))
        return 0;
    if (fd_reserve(&kept->runs, &kept->capacity, kept->count + 1, sizeof *kept->runs))
        return -1;
    kept->runs[kept->count++] = (struct fd_label_run){sample, kept->text.size, label.size};
    fd_append(&kept->text, label.bytes, label.size);
    return kept->text.failed ? -1 : 0;
}

static size_t run_of(const fd_kept *kept, size_t sample)
{
    size_t low = 0, high = kept->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(kept->runs[middle].sample <= sample ? &low : &high) = middle;
    }
    return low;
}

void fd_kept_forget(fd_kept *kept, size_t before)
{
    size_t first = run_of(kept, before), bytes = kept->runs[first].at;
    kept->count -= first;
    kept->text.size -= bytes;
    memmove(kept->runs, kept->runs + first, kept->count * sizeof *kept->runs);
    memmove(kept->text.bytes, kept->text.bytes + bytes, kept->text.size);
    for (size_t run = 0; run < kept->count; run++)
        kept->runs[run].at -= bytes;
}

fd_label fd_kept_earliest(const fd_kept *kept, size_t first, size_t end)
{
    for (size_t run = run_of(kept, first);
         first < end && run < kept->count && kept->runs[run].sample < end; run++)
        if (kept->runs[run].size)
            return label_of(kept, run);
    return FD_NA_LABEL;
}

int fd_kept_commonest(const fd_kept *kept, size_t first, size_t end, fd_label *commonest)
{
    size_t from = run_of(kept, first), to = run_of(kept, end - 1), best = 0;
    *commonest = label_of(kept, from);
    fd_arena arena = {0};
    fd_dictionary seen = {0};
    size_t *votes = from < to ? fd_take(&arena, to - from + 1, sizeof *votes) : NULL;
    bool failed = arena.failed;
    for (size_t run = from, index; votes && run <= to; run++) {
        if ((failed = fd_dictionary_add(&seen, label_of(kept, run), &index) < 0))
            break;
        votes[index] +=
            (run < to ? kept->runs[run + 1].sample : end) - FD_MAX(kept->runs[run].sample, first);
        if (votes[index] > votes[best] || (votes[index] == votes[best] && index < best)) {
            best = index;
            *commonest = label_of(kept, run);
        }
    }
    fd_dictionary_free(&seen);
    fd_arena_free(&arena);
    *commonest = commonest->size ? *commonest : FD_NA_LABEL;
    return failed ? -1 : 0;
}

void fd_kept_free(fd_kept *kept)
{
    free(kept->runs);
    free(kept->text.bytes);
}
