/* Open addressing. A slot holds a label's index plus 1, and at least half the slots are empty. */
#include "fd/stream/label.h"

#include <stdlib.h>
#include <string.h>

/* The slot that holds the label, or the empty one where it belongs. */
static uint32_t *find_slot(const fd_dictionary *dictionary, fd_label label)
{
    for (uint64_t at = fd_hash(0, label.bytes, label.size);; at++) {
        uint32_t *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (!*slot || fd_same_label(dictionary->labels[*slot - 1], label))
            return slot;
    }
}

static int grow_slots(fd_dictionary *dictionary)
{
    size_t count = FD_MAX(16, 2 * dictionary->slot_count);
    uint32_t *slots = count <= UINT32_MAX ? calloc(count, sizeof *slots) : NULL;
    if (!slots)
        return fd_fail("out of memory after %zu distinct labels", dictionary->count);
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    for (size_t i = 0; i < dictionary->count; i++)
        *find_slot(dictionary, dictionary->labels[i]) = (uint32_t)i + 1;
    return 0;
}

bool fd_dictionary_find(const fd_dictionary *dictionary, fd_label label, size_t *index)
{
    size_t found = dictionary->count ? *find_slot(dictionary, label) : 0;
    if (found && index)
        *index = found - 1;
    return found;
}

int fd_dictionary_add(fd_dictionary *dictionary, fd_label label, size_t *index)
{
    if (fd_dictionary_find(dictionary, label, index))
        return 0;
    size_t count = dictionary->count;
    if ((2 * count >= dictionary->slot_count && grow_slots(dictionary)) ||
        fd_reserve(&dictionary->labels, &dictionary->capacity, count + 1, sizeof label))
        return -1;
    fd_buffer copy = {0};
    fd_append(&copy, label.bytes, label.size);
    if (copy.failed)
        return -1;
    dictionary->labels[count] = (fd_label){copy.bytes, label.size};
    *find_slot(dictionary, label) = (uint32_t)++dictionary->count;
    if (index)
        *index = count;
    return 1;
}

void fd_dictionary_free(fd_dictionary *dictionary)
{
    for (size_t i = 0; i < dictionary->count; i++)
        free((void *)dictionary->labels[i].bytes);
    free(dictionary->labels);
    free(dictionary->slots);
    *dictionary = (fd_dictionary){0};
}
