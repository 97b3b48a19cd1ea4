#include "fd/stream/keys.h"

#include "fd/stream/cells.h"
#include "fd/stream/number.h"
#include "fd/stream/source.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { VERSION = 1, PREAMBLE = 1 << 16, SHOWN = 40 };

#define SHOW(label) (int)FD_MIN((label).size, SHOWN), (label).bytes

typedef struct keyed_line {
    fd_label key;
    fd_cells cells; /* that follow the key */
    size_t place;   /* in the file, from 1 */
    bool used;
    struct keyed_line *next; /* with the same key */
} keyed_line;

struct fd_keys {
    bool failed;
    fd_buffer *out; /* NULL when reading */
    const char *name;
    fd_arena *arena, scratch;
    keyed_line *lines;
    size_t line_count, line_capacity;
    fd_dictionary known;
    keyed_line **first; /* for each known key */
};

/* Puts the file and, unless it is 0, the line before the thread's error. */
static int locate(fd_keys *keys, size_t place)
{
    keys->failed = true;
    if (keys->out)
        return -1;
    return place ? fd_fail("%s:%zu: %s", keys->name, place, fd_error())
                 : fd_fail("%s: %s", keys->name, fd_error());
}

#define fail_at(keys, place, ...) (fd_set_error(false, __VA_ARGS__), locate(keys, place), -1)

static void *take(fd_keys *keys, fd_arena *arena, size_t count, size_t size)
{
    void *memory = fd_take(arena, count, size);
    if (!memory)
        locate(keys, 0);
    return memory;
}

/* Finding lines. */

static bool parse_count(fd_label token, size_t *count)
{
    size_t used = 0;
    for (*count = 0; used < token.size; used++) {
        unsigned digit = (unsigned char)token.bytes[used] - (unsigned)'0';
        if (digit > 9 || *count > (SIZE_MAX - digit) / 10)
            break;
        *count = *count * 10 + digit;
    }
    if (used == token.size)
        return used > 0;
    double number; /* R writes 100000 as 1e+05 */
    if (!fd_parse_number(token.bytes, token.size, &number) || number < 0 || number > 0x1p53)
        return false;
    *count = (size_t)number;
    return (double)*count == number;
}

static int check_version(fd_keys *keys, const char *kind, keyed_line *line)
{
    size_t version;
    if (!fd_same_label(line->key, fd_label_of(kind)) ||
        !parse_count(fd_cells_token(&line->cells), &version) || !version)
        return fail_at(keys, line->place, "not an %s file, which begins with the line \"%s %d\"",
                       kind, kind, VERSION);
    if (version > VERSION)
        return fail_at(keys, line->place, "%s version %zu needs a newer fdhmm; this one reads %d",
                       kind, version, VERSION);
    return 0;
}

static fd_label next_line(fd_label *text)
{
    const char *newline = memchr(text->bytes, '\n', text->size);
    fd_label line = {text->bytes, newline ? (size_t)(newline - text->bytes) : text->size};
    size_t used = line.size + (newline != NULL);
    *text = fd_label_after(*text, used);
    return line;
}

/* Keeps the lines between the version and `end`. */
static int split_lines(fd_keys *keys, const char *kind, fd_label text)
{
    if (fd_starts_with(text, FD_BYTE_ORDER_MARK))
        text = fd_label_after(text, strlen(FD_BYTE_ORDER_MARK));
    bool begun = false, ended = false;
    for (size_t place = 1; text.size; place++) {
        fd_label bytes = next_line(&text);
        if (fd_same_label(bytes, fd_label_of(FD_ERROR_LINE)))
            return fail_at(keys, place, "the command that wrote this failed");
        keyed_line line = {.cells = fd_cells_of(bytes), .place = place};
        line.key = fd_cells_token(&line.cells);
        if (!line.key.size)
            continue;
        if (!begun && check_version(keys, kind, &line))
            return -1;
        if (ended)
            return fail_at(keys, place,
                           "there is more after the line \"end\"; if files were joined, as by cat, "
                           "name each one separately");
        if (memchr(bytes.bytes, '\0', bytes.size))
            return fail_at(keys, place, "the line holds a NUL byte: the file is damaged");
        ended = fd_same_label(line.key, fd_label_of("end"));
        if (fd_reserve(&keys->lines, &keys->line_capacity, keys->line_count + 1, sizeof line))
            return locate(keys, place);
        if (begun && !ended)
            keys->lines[keys->line_count++] = line;
        begun = true;
    }
    if (!begun)
        return fail_at(keys, 0, "empty, where an %s file was expected", kind);
    return ended ? 0 : fail_at(keys, 0, "cut short: the last line, \"end\", is missing");
}

static int link_lines(fd_keys *keys)
{
    keys->first = take(keys, &keys->scratch, keys->line_count, sizeof(keyed_line *));
    if (!keys->first)
        return -1;
    for (size_t i = keys->line_count, index; i--;) {
        keyed_line *line = &keys->lines[i];
        if (fd_dictionary_add(&keys->known, line->key, &index) < 0)
            return locate(keys, line->place);
        line->next = keys->first[index];
        keys->first[index] = line;
    }
    return 0;
}

static keyed_line *first_line(const fd_keys *keys, const char *key)
{
    size_t index;
    return fd_dictionary_find(&keys->known, fd_label_of(key), &index) ? keys->first[index] : NULL;
}

/* NULL when writing, and on failure. */
static keyed_line *only_line(fd_keys *keys, const char *key)
{
    if (keys->failed || keys->out)
        return NULL;
    keyed_line *line = first_line(keys, key);
    if (!line)
        (void)fail_at(keys, 0, "the key \"%s\" is missing", key);
    else if (line->next)
        (void)fail_at(keys, line->next->place, "%s was given already on line %zu", key,
                      line->place);
    else
        line->used = true;
    return keys->failed ? NULL : line;
}

/* Whole files. */

static int check_all_used(fd_keys *keys)
{
    for (size_t i = 0; i < keys->line_count; i++)
        if (!keys->lines[i].used)
            return fail_at(keys, keys->lines[i].place,
                           "the key \"%.*s\" is unknown, or does not go with the others",
                           SHOW(keys->lines[i].key));
    return 0;
}

int fd_keys_parse(const char *kind, const char *name, fd_label text, fd_arena *arena,
                  fd_keys_describer *describe, void *object)
{
    fd_keys keys = {.name = name, .arena = arena};
    if (!split_lines(&keys, kind, text) && !link_lines(&keys)) {
        if (describe(&keys, object) && !keys.failed)
            locate(&keys, 0);
        if (!keys.failed)
            check_all_used(&keys);
    }
    free(keys.lines);
    fd_dictionary_free(&keys.known);
    fd_arena_free(&keys.scratch);
    return keys.failed ? -1 : 0;
}

int fd_keys_read(const char *kind, const char *path, fd_arena *arena, fd_keys_describer *describe,
                 void *object)
{
    fd_source source;
    if (fd_source_open(&source, path, NULL))
        return -1;
    /* Another kind of stream, which may have no end, is refused by its beginning. */
    int status = fd_source_need(&source, PREAMBLE);
    if (status > 0 && fd_holds_word((fd_label){source.bytes, PREAMBLE}, fd_label_of(kind)))
        while (status > 0)
            status = fd_source_need(&source, source.size + PREAMBLE);
    if (status >= 0)
        status = fd_keys_parse(kind, source.name, (fd_label){source.bytes, source.size}, arena,
                               describe, object);
    fd_source_close(&source);
    return status;
}

int fd_keys_print(const char *kind, fd_buffer *out, fd_keys_describer *describe, void *object)
{
    fd_keys keys = {.out = out};
    keys.arena = &keys.scratch;
    fd_appendf(out, "%s\t%d\n", kind, VERSION);
    bool failed = describe(&keys, object) || keys.failed;
    if (!failed)
        fd_appendf(out, "end\n");
    fd_arena_free(&keys.scratch);
    return failed || out->failed ? -1 : 0;
}

/* For describers. */

bool fd_keys_reading(const fd_keys *keys)
{
    return !keys->out;
}

bool fd_keys_failed(const fd_keys *keys)
{
    return keys->failed;
}

fd_arena *fd_keys_arena(fd_keys *keys)
{
    return keys->arena;
}

bool fd_keys_has(const fd_keys *keys, const char *key, bool present)
{
    return keys->out ? present : first_line(keys, key) != NULL;
}

static size_t row_number(fd_cells cells)
{
    size_t number;
    return parse_count(fd_cells_token(&cells), &number) ? number : 0;
}

int fd_keys_reject(fd_keys *keys, const char *key, size_t number, const char *format, ...)
{
    if (keys->failed)
        return -1;
    char reason[FD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const keyed_line *line = first_line(keys, key);
    while (line && number && row_number(line->cells) != number)
        line = line->next;
    size_t place = line ? line->place : 0;
    return number ? fail_at(keys, place, "%s %zu: %s", key, number, reason)
                  : fail_at(keys, place, "%s: %s", key, reason);
}

static bool writing(const fd_keys *keys)
{
    return keys->out && !keys->failed;
}

/* Words. */

static void read_words(fd_keys *keys, const char *key, fd_cells cells, const char *const **words,
                       size_t *count)
{
    char *text = take(keys, keys->arena, (size_t)(cells.end - cells.at) + 1, 1);
    if (!text)
        return;
    size_t found = 0;
    int status;
    for (char *out = text; (status = fd_cells_word(&cells, out)) > 0; out += strlen(out) + 1)
        found++;
    if (status < 0) {
        fd_keys_reject(keys, key, 0, "word %zu must end with a quote, as it began", found + 1);
        return;
    }
    const char **list = take(keys, keys->arena, found, sizeof(char *));
    if (!list)
        return;
    for (size_t i = 0; i < found; i++, text += strlen(text) + 1)
        list[i] = text;
    *words = list;
    *count = found;
}

void fd_keys_words(fd_keys *keys, const char *key, const char *const **words, size_t *count)
{
    if (writing(keys)) {
        fd_appendf(keys->out, "%s", key);
        for (size_t i = 0; i < *count; i++)
            fd_append_word(keys->out, (*words)[i]);
        fd_append(keys->out, "\n", 1);
    }
    const keyed_line *line = only_line(keys, key);
    if (line)
        read_words(keys, key, line->cells, words, count);
}

void fd_keys_word(fd_keys *keys, const char *key, const char **word)
{
    const char *const *words = word;
    size_t count = 1;
    fd_keys_words(keys, key, &words, &count);
    if (count != 1)
        fd_keys_reject(keys, key, 0, "expected 1 word, found %zu", count);
    else if (words != word)
        *word = words[0];
}

void fd_keys_flag(fd_keys *keys, const char *key, bool *flag, bool present)
{
    if (!fd_keys_has(keys, key, present))
        return;
    const char *word = *flag ? "yes" : "no";
    fd_keys_word(keys, key, &word);
    *flag = strcmp(word, "yes") == 0;
    if (!*flag && strcmp(word, "no") != 0)
        fd_keys_reject(keys, key, 0, "\"%s\" should be yes or no", word);
}

/* Numbers. */

void fd_keys_count(fd_keys *keys, const char *key, size_t *count, size_t least, size_t most)
{
    if (writing(keys))
        fd_appendf(keys->out, "%s\t%zu\n", key, *count);
    const keyed_line *line = only_line(keys, key);
    if (!line)
        return;
    fd_cells cells = line->cells;
    fd_label token = fd_cells_token(&cells);
    size_t found;
    if (!parse_count(token, &found) || found < least || found > most)
        fd_keys_reject(keys, key, 0, "\"%.*s\" is not a whole number from %zu to %zu", SHOW(token),
                       least, most);
    else if (fd_cells_token(&cells).size)
        fd_keys_reject(keys, key, 0, "expected 1 number, found more");
    else
        *count = found;
}

static void print_numbers(fd_keys *keys, const char *key, size_t row, const double *numbers,
                          size_t width)
{
    fd_appendf(keys->out, row ? "%s\t%zu" : "%s", key, row);
    for (size_t i = 0; i < width; i++) {
        if (!isfinite(numbers[i]))
            fd_keys_reject(keys, key, row, "number %zu is not finite", i + 1);
        char cell[1 + FD_NUMBER_SIZE] = "\t";
        fd_append(keys->out, cell, 1 + fd_format_number(numbers[i], 0, cell + 1));
    }
    fd_append(keys->out, "\n", 1);
}

/* numbers is NULL for a line that is known to be too short, so as to say what it lacks. */
static int read_numbers(fd_keys *keys, const char *key, size_t row, fd_cells cells, double *numbers,
                        size_t width)
{
    if (row)
        fd_cells_token(&cells);
    size_t found = 0;
    for (double number; fd_cells_number(&cells, &number); found++)
        if (numbers && found < width)
            numbers[found] = number;
    fd_label rest = fd_cells_token(&cells);
    if (rest.size)
        return fd_keys_reject(keys, key, row, "\"%.*s\" is not a finite number", SHOW(rest));
    if (found != width)
        return fd_keys_reject(keys, key, row, "expected %zu number%s, found %zu", width,
                              fd_plural(width), found);
    return 0;
}

/* Comes before any allocation, so that a wrong count cannot ask for more than the file holds. */
static int check_length(fd_keys *keys, const char *key, size_t row, fd_cells cells, size_t width)
{
    bool too_short = (size_t)(cells.end - cells.at) / 2 < width;
    return too_short ? read_numbers(keys, key, row, cells, NULL, width) : 0;
}

void fd_keys_number(fd_keys *keys, const char *key, double *number)
{
    if (writing(keys))
        print_numbers(keys, key, 0, number, 1);
    const keyed_line *line = only_line(keys, key);
    if (line)
        read_numbers(keys, key, 0, line->cells, number, 1);
}

void fd_keys_vector(fd_keys *keys, const char *key, double **vector, size_t width)
{
    if (writing(keys))
        print_numbers(keys, key, 0, *vector, width);
    const keyed_line *line = only_line(keys, key);
    if (!line || check_length(keys, key, 0, line->cells, width))
        return;
    double *numbers = take(keys, keys->arena, width, sizeof *numbers);
    if (numbers && !read_numbers(keys, key, 0, line->cells, numbers, width))
        *vector = numbers;
}

/* Is each row there once, and long enough? With n lines, a gap shows among the first n + 1 rows. */
static int check_rows(fd_keys *keys, const char *key, size_t rows, size_t width)
{
    size_t count = 0;
    for (const keyed_line *line = first_line(keys, key); line; line = line->next)
        count++;
    size_t *places = take(keys, &keys->scratch, count + 1, sizeof *places);
    if (!places)
        return -1;
    for (const keyed_line *line = first_line(keys, key); line; line = line->next) {
        size_t row = row_number(line->cells);
        if (!row || row > rows)
            return fail_at(keys, line->place, "%s must be followed by a row's number, 1 to %zu",
                           key, rows);
        if (row <= count && places[row - 1])
            return fail_at(keys, line->place, "%s %zu was given already on line %zu", key, row,
                           places[row - 1]);
        if (row <= count)
            places[row - 1] = line->place;
        if (check_length(keys, key, row, line->cells, width))
            return -1;
    }
    for (size_t row = 1; row <= rows; row++)
        if (!places[row - 1])
            return fail_at(keys, 0, "the line \"%s %zu\" is missing", key, row);
    return 0;
}

void fd_keys_rows(fd_keys *keys, const char *key, double **matrix, size_t rows, size_t width,
                  const size_t *order)
{
    for (size_t i = 0; writing(keys) && i < rows; i++)
        print_numbers(keys, key, i + 1, *matrix + (order ? order[i] : i) * width, width);
    if (keys->out || keys->failed || check_rows(keys, key, rows, width))
        return;
    double *numbers = take(keys, keys->arena, rows * width, sizeof *numbers);
    for (keyed_line *line = first_line(keys, key); line && !keys->failed; line = line->next) {
        size_t row = row_number(line->cells);
        line->used = true;
        read_numbers(keys, key, row, line->cells, numbers + (row - 1) * width, width);
    }
    if (!keys->failed)
        *matrix = numbers;
}

void fd_keys_matrix(fd_keys *keys, const char *key, double **matrix, size_t rows, size_t width)
{
    fd_keys_rows(keys, key, matrix, rows, width, NULL);
}
