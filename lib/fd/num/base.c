#include "fd/num/base.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { LARGE_PAGES_FROM = 4 << 20 };

static _Thread_local fd_saved_error last_error;
static void (*current_listener)(fd_level, const char *);
static fd_setting_namer *current_namer;

const char *fd_error(void)
{
    return last_error.message;
}

bool fd_error_is_misuse(void)
{
    return last_error.misuse;
}

void fd_set_setting_namer(fd_setting_namer *namer)
{
    current_namer = namer;
}

/* Settings are named in the format, before the arguments go in, so that users' text stays text. */
static void format_message(char message[FD_MESSAGE_SIZE], const char *format, va_list arguments)
{
    enum { NAME_SIZE = 32 };
    char named[FD_MESSAGE_SIZE];
    size_t size = 0;
    while (*format && size + NAME_SIZE < sizeof named) {
        if (*format != '\x01') {
            named[size++] = *format++;
            continue;
        }
        char field[NAME_SIZE];
        size_t length = strcspn(++format, "\x02");
        snprintf(field, sizeof field, "%.*s", (int)length, format);
        if (current_namer)
            current_namer(field, named + size, NAME_SIZE);
        else
            snprintf(named + size, NAME_SIZE, "`%.*s`", NAME_SIZE - 3, field);
        size += strlen(named + size);
        format += length + 1;
    }
    named[size] = '\0';
    vsnprintf(message, FD_MESSAGE_SIZE, named, arguments);
}

void fd_set_error(bool misuse, const char *format, ...)
{
    char message[FD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(message, format, arguments);
    va_end(arguments);
    memcpy(last_error.message, message, strlen(message) + 1);
    last_error.misuse = misuse;
}

void fd_save_error(fd_saved_error *saved)
{
    *saved = last_error;
}

void fd_set_listener(void (*listener)(fd_level level, const char *message))
{
    current_listener = listener;
}

void fd_tell(fd_level level, const char *format, ...)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    if (!current_listener)
        return;
    char message[FD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&one_at_a_time);
    current_listener(level, message);
    pthread_mutex_unlock(&one_at_a_time);
}

double fd_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int out_of_memory(size_t count, size_t size)
{
    return fd_fail("out of memory: %.3g bytes more were needed", (double)count * (double)size);
}

/* What comes before each allocation. */
typedef struct header {
    struct header *earlier;
    size_t size;
} header;

static char *contents(header *block)
{
    char *memory = (char *)(block + 1);
    return memory + (-(uintptr_t)memory & (FD_ALIGNMENT - 1));
}

void *fd_take(fd_arena *arena, size_t count, size_t size)
{
    /* calloc leaves large allocations untouched, so unused room costs nothing. */
    bool fits = size == 0 || count <= SIZE_MAX / 2 / size;
    header *block = fits ? calloc(1, count * size + sizeof *block + FD_ALIGNMENT) : NULL;
    if (!block) {
        arena->failed = true;
        out_of_memory(count, size);
        return NULL;
    }
    *block = (header){.earlier = arena->last, .size = count * size};
    arena->last = block;
    return contents(block);
}

double *fd_doubles(fd_arena *arena, size_t count)
{
    return fd_take(arena, count, sizeof(double));
}

char *fd_copy_text(fd_arena *arena, const char *bytes, size_t size)
{
    char *copy = fd_take(arena, size + 1, 1);
    if (copy && size)
        memcpy(copy, bytes, size);
    return copy;
}

char *fd_next_item(char **rest, char separator)
{
    char *item = *rest, *end = item ? strchr(item, separator) : NULL;
    *rest = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return item;
}

const void *fd_last_byte(const void *bytes, unsigned char byte, size_t size)
{
    for (const unsigned char *at = (const unsigned char *)bytes + size; size > 0; size--)
        if (*--at == byte)
            return at;
    return NULL;
}

void fd_arena_free(fd_arena *arena)
{
    header *block = arena->last;
    *arena = (fd_arena){0};
    while (block) {
        header *earlier = block->earlier;
        free(block);
        block = earlier;
    }
}

int fd_arena_save(const fd_arena *arena, fd_buffer *saved)
{
    saved->size = 0;
    fd_append(saved, &arena->last, sizeof arena->last);
    for (header *block = arena->last; block; block = block->earlier)
        fd_append(saved, contents(block), block->size);
    return saved->failed ? -1 : 0;
}

void fd_arena_restore(fd_arena *arena, const fd_buffer *saved)
{
    fd_arena now = *arena;
    void *last;
    memcpy(&last, saved->bytes, sizeof last);
    const char *next = saved->bytes + sizeof last;
    for (header *block = last; block; block = block->earlier) {
        memcpy(contents(block), next, block->size);
        next += block->size;
    }
    *arena = now;
}

/* Large pages spare most of the faults, and a refusal only costs time. */
static void prefer_large_pages(char *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
    size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise(memory - before, before + size, MADV_HUGEPAGE);
#else
    (void)memory;
    (void)size;
#endif
}

int fd_reserve(void *array, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return 0;
    size_t wanted = FD_MAX(count, 2 * *capacity);
    void *memory;
    memcpy(&memory, array, sizeof memory);
    memory = size == 0 || wanted <= SIZE_MAX / 2 / size ? realloc(memory, wanted * size + 1) : NULL;
    if (!memory)
        return out_of_memory(wanted, size);
    if (wanted * size >= LARGE_PAGES_FROM)
        prefer_large_pages(memory, wanted * size + 1);
    memcpy(array, &memory, sizeof memory);
    *capacity = wanted;
    return 0;
}

char *fd_extend(fd_buffer *buffer, size_t size)
{
    if (buffer->failed ||
        fd_reserve(&buffer->bytes, &buffer->capacity, buffer->size + size + 1, 1)) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
    return buffer->bytes + buffer->size - size;
}

void fd_append(fd_buffer *buffer, const void *bytes, size_t size)
{
    char *room = fd_extend(buffer, size);
    if (room && size)
        memcpy(room, bytes, size);
}

void fd_appendf(fd_buffer *buffer, const char *format, ...)
{
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    if (size >= 0 && (size_t)size < sizeof usual) {
        fd_append(buffer, usual, (size_t)size);
        return;
    }
    char *room = size < 0 ? NULL : fd_extend(buffer, (size_t)size);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, (size_t)size + 1, format, arguments);
    va_end(arguments);
}

static uint64_t stir(uint64_t state, uint64_t word)
{
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    return state ^ state >> 32;
}

uint64_t fd_hash(uint64_t seed, const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t state = stir(seed + 1, size), word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        state = stir(state, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | (unsigned char)at[size - 1];
    return stir(stir(state, word), 0);
}

size_t fd_count_missing(const double *values, size_t count)
{
    size_t missing = 0;
    for (size_t i = 0; i < count; i++)
        missing += isnan(values[i]) != 0;
    return missing;
}

int fd_compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}
