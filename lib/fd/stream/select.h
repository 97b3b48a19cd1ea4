/* Which of a file's columns are read as values, and which as labels. */
#ifndef FD_STREAM_SELECT_H
#define FD_STREAM_SELECT_H

#include "fd/stream/stream.h"

#define FD_NO_COLUMN SIZE_MAX

/* A file's columns, in its own order. */
typedef struct {
    const char *file;
    size_t count;
    const char *const *names;
    const bool *numeric; /* where the encoding or the rows say which hold numbers, else NULL */
    bool nameless;       /* there was no header, and the names are column numbers */
    bool on_trial;       /* it may be no header, so nothing is remarked on */
} fd_heading;

typedef struct {
    fd_columns columns;
    size_t *label_from, *value_from; /* indices in the heading; a label's may be FD_NO_COLUMN */
    bool used_fallback;
} fd_selection;

/* `first` is NULL, or the first file's columns, which every later file must supply. */
int fd_select(fd_arena *arena, const fd_heading *heading, const fd_read_options *options,
              const fd_columns *first, fd_selection *selection);
/* Has the heading all the columns that the options ask for? 1, 0 or -1. */
int fd_has_columns(fd_arena *scratch, fd_heading heading, const fd_read_options *options);

/* Is it left to the reader to say which columns are the curve? */
static inline bool fd_picks_itself(const fd_read_options *options)
{
    return !options->columns && !options->table;
}

/*
 * Sets grid[i] to the name as [component:]position, or to NULL if column i is no grid point.
 * Names such as t1, t2, t3 count only if `numbered`. `decimal` is that of the options.
 */
int fd_grid_names(fd_arena *arena, const fd_heading *heading, bool numbered, char decimal,
                  const char **grid);

/* Lists the columns that -c names. picked has room for all the heading's. */
int fd_pick_columns(const fd_heading *heading, const char *const *grid, const char *list,
                    size_t *picked, size_t *count);
/* One column, by name or else by number. */
int fd_pick_column(const fd_heading *heading, const char *name, size_t *column);

/* Columns in order of name, for finding many among many. */
typedef struct {
    size_t count;
    struct fd_index_entry *entries; /* from malloc */
} fd_name_index;

/* Column i goes by names[i] and by aliases[i]; either may be NULL, and so may aliases. */
int fd_index_names(const char *const *names, const char *const *aliases, size_t count,
                   fd_name_index *index);
/* The index of a name that means the same as another, or FD_NO_COLUMN. */
size_t fd_repeated_name(const fd_name_index *index);
/* Finds each wanted column, or leaves FD_NO_COLUMN. Fails if two columns would do. */
int fd_match_names(const fd_name_index *index, const fd_columns *wanted, size_t *columns);

#endif
