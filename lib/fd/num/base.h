/* Errors, remarks and memory: what every other file stands on. */
#ifndef FD_NUM_BASE_H
#define FD_NUM_BASE_H

#include "fdio.h"

#define FD_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define FD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FD_MAX(a, b) ((a) > (b) ? (a) : (b))

enum { FD_MESSAGE_SIZE = 1024, FD_ALIGNMENT = 64 /* of allocations */ };

/*
 * Within the format of an error or a remark: a setting, by the name of its field in the C
 * interface. A program whose users know it by another name, such as a flag, says so with a namer.
 */
#define FD_SETTING(field) "\x01" field "\x02"
/* Writes the name, which has no % in it, as snprintf would. */
typedef void fd_setting_namer(const char *field, char *name, size_t size);
void fd_set_setting_namer(fd_setting_namer *namer);

/* The arguments may include fd_error(), to add to a message. */
void fd_set_error(bool misuse, const char *format, ...) FD_PRINTF(2, 3);
/* Macros, so that the compiler and the analyser see the -1. */
#define fd_fail(...) (fd_set_error(false, __VA_ARGS__), -1)
#define fd_misuse(...) (fd_set_error(true, __VA_ARGS__), -1)

/* The thread's error, put aside while something else is tried. Restoring it returns -1. */
typedef struct {
    bool misuse;
    char message[FD_MESSAGE_SIZE];
} fd_saved_error;

void fd_save_error(fd_saved_error *saved);
#define fd_restore_error(saved) (fd_set_error((saved)->misuse, "%s", (saved)->message), -1)

void fd_tell(fd_level level, const char *format, ...) FD_PRINTF(2, 3);

/* What follows a noun in a message. */
static inline const char *fd_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* A clock that never goes back, from an arbitrary origin. */
double fd_seconds(void);

/* Allocations that are freed together. Take several, then test `failed` once. */
typedef struct {
    void *last;
    bool failed;
} fd_arena;

/* Zeroed and aligned for any vector; NULL, with the error set, where memory runs out. */
void *fd_take(fd_arena *arena, size_t count, size_t size);
double *fd_doubles(fd_arena *arena, size_t count);
char *fd_copy_text(fd_arena *arena, const char *bytes, size_t size);
/* The arena may itself lie in one of its allocations. */
void fd_arena_free(fd_arena *arena);

/* Makes *array, from malloc or NULL, hold `count` items. Its capacity grows by doubling. */
int fd_reserve(void *array, size_t *capacity, size_t count, size_t size);

/* Growing bytes. Append freely, then test `failed` once; release with free(bytes). */
typedef struct {
    char *bytes; /* followed by a NUL once anything was appended */
    size_t size, capacity;
    bool failed;
} fd_buffer;

/* Adds `size` bytes for the caller to fill; NULL on failure. */
char *fd_extend(fd_buffer *buffer, size_t size);
void fd_append(fd_buffer *buffer, const void *bytes, size_t size);
void fd_appendf(fd_buffer *buffer, const char *format, ...) FD_PRINTF(2, 3);

/* Keeps what the arena's allocations hold, and puts it back. Later allocations stay as they are. */
int fd_arena_save(const fd_arena *arena, fd_buffer *saved);
void fd_arena_restore(fd_arena *arena, const fd_buffer *saved);

/* A 64-bit fingerprint, the same on every machine. Pass one result as the next seed to chain. */
uint64_t fd_hash(uint64_t seed, const void *bytes, size_t size);

size_t fd_count_missing(const double *values, size_t count);
/* For qsort and bsearch. */
int fd_compare_doubles(const void *left, const void *right);

/* As strsep with one separator, and memrchr: POSIX lacks both. */
char *fd_next_item(char **rest, char separator);
const void *fd_last_byte(const void *bytes, unsigned char byte, size_t size);

#endif
