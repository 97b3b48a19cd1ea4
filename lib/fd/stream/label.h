/* Labels: counted bytes in no particular encoding. */
#ifndef FD_STREAM_LABEL_H
#define FD_STREAM_LABEL_H

#include "fd/num/base.h"

#include <string.h>

#define FD_NA_LABEL ((fd_label){"NA", 2})
#define FD_NO_BREAK_SPACE "\xc2\xa0"
#define FD_BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline fd_label fd_label_of(const char *text)
{
    return (fd_label){text, strlen(text)};
}

/* What follows the first `count` bytes. */
static inline fd_label fd_label_after(fd_label text, size_t count)
{
    return (fd_label){text.bytes + count, text.size - count};
}

static inline bool fd_same_label(fd_label a, fd_label b)
{
    return a.size == b.size && (!a.size || a.bytes == b.bytes || !memcmp(a.bytes, b.bytes, a.size));
}

static inline bool fd_starts_with(fd_label text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

/* In any letter case. */
bool fd_spells(fd_label text, const char *word);
/* The words have bars between them. */
bool fd_spells_any(fd_label text, const char *words);
/* With no letter on either side. */
bool fd_holds_word(fd_label text, fd_label word);
size_t fd_count_byte(const char *at, size_t size, char byte);
/* As strcmp. */
int fd_compare_labels(fd_label a, fd_label b);

/* For messages: the first bytes, with control characters replaced. Returns out. */
enum { FD_SHOWN_SIZE = 48 };
const char *fd_shown(fd_label text, char out[FD_SHOWN_SIZE]);

/* In decimal, at the end of `room`. */
enum { FD_COUNT_SIZE = 20 };
static inline fd_label fd_label_of_count(uint64_t count, char room[FD_COUNT_SIZE])
{
    size_t first = FD_COUNT_SIZE;
    do
        room[--first] = (char)('0' + count % 10);
    while (count /= 10);
    return (fd_label){room + first, FD_COUNT_SIZE - first};
}

/* English, in lower case, and then NULL. */
extern const char *const fd_month_names[13];

/* Appends labels one after another, each behind its size. */
void fd_pack_labels(fd_buffer *out, const fd_label *labels, size_t count);
/* Points labels at the next `count` of those, and returns what follows them. */
const char *fd_unpack_labels(const char *at, fd_label *labels, size_t count);

/* Distinct labels, numbered from 0 in order of arrival. All zeros is empty. */
typedef struct {
    size_t count;
    fd_label *labels; /* copies, each followed by a NUL */
    size_t capacity, slot_count;
    uint32_t *slots;
} fd_dictionary;

/* 1 if it was new, 0 if it was known, -1 on failure. index may be NULL. */
int fd_dictionary_add(fd_dictionary *dictionary, fd_label label, size_t *index);
bool fd_dictionary_find(const fd_dictionary *dictionary, fd_label label, size_t *index);
void fd_dictionary_free(fd_dictionary *dictionary);

#endif
