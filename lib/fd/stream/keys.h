/*
 * Files of keyed, tab-separated lines: models and their kin. One function describes a file's keys
 * for both directions, since each call here fills its pointer when reading and prints it when
 * writing. The first failure sticks and later calls do nothing, so describe several keys, then
 * test fd_keys_failed before using any.
 */
#ifndef FD_STREAM_KEYS_H
#define FD_STREAM_KEYS_H

#include "fd/num/base.h"

typedef struct fd_keys fd_keys;
typedef int fd_keys_describer(fd_keys *keys, void *object);

/* kind is the first line's key, such as "fdhmm-model". What is read is allocated in arena. */
int fd_keys_parse(const char *kind, const char *name, fd_label text, fd_arena *arena,
                  fd_keys_describer *describe, void *object);
/* "-" is standard input. */
int fd_keys_read(const char *kind, const char *path, fd_arena *arena, fd_keys_describer *describe,
                 void *object);
int fd_keys_print(const char *kind, fd_buffer *out, fd_keys_describer *describe, void *object);

bool fd_keys_reading(const fd_keys *keys);
bool fd_keys_failed(const fd_keys *keys);
fd_arena *fd_keys_arena(fd_keys *keys);
/* For optional keys: when reading, is it in the file? When writing, `present`. */
bool fd_keys_has(const fd_keys *keys, const char *key, bool present);
/* Fails as "file:line: key number: ...", for the key's line `number` unless 0. Returns -1. */
int fd_keys_reject(fd_keys *keys, const char *key, size_t number, const char *format, ...)
    FD_PRINTF(4, 5);

void fd_keys_word(fd_keys *keys, const char *key, const char **word);
void fd_keys_words(fd_keys *keys, const char *key, const char *const **words, size_t *count);
/* An optional `yes` or `no`, which is written only if `present`. */
void fd_keys_flag(fd_keys *keys, const char *key, bool *flag, bool present);
void fd_keys_count(fd_keys *keys, const char *key, size_t *count, size_t least, size_t most);
/* Numbers are finite. */
void fd_keys_number(fd_keys *keys, const char *key, double *number);
void fd_keys_vector(fd_keys *keys, const char *key, double **vector, size_t width);
/* Lines `key 1 ...` to `key rows ...`. */
void fd_keys_matrix(fd_keys *keys, const char *key, double **matrix, size_t rows, size_t width);
/* The same, but line i + 1 is written from row order[i]. order may be NULL. */
void fd_keys_rows(fd_keys *keys, const char *key, double **matrix, size_t rows, size_t width,
                  const size_t *order);

#endif
