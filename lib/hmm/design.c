#include "hmm/design.h"

#include "fd/stream/stream.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEY_SIZE = 64 };

static const char *copy_string(fd_arena *arena, const char *text)
{
    return fd_copy_text(arena, text, strlen(text));
}

int fd_copy_variables(fd_arena *arena, const fd_variables *from, fd_variables *to)
{
    fd_variable *each = from->count ? fd_take(arena, from->count, sizeof *each) : NULL;
    for (size_t i = 0; each && i < from->count; i++) {
        const fd_variable *variable = &from->each[i];
        const char **levels = fd_take(arena, variable->level_count, sizeof *levels);
        for (size_t level = 0; levels && level < variable->level_count; level++)
            levels[level] = copy_string(arena, variable->levels[level]);
        each[i] = *variable;
        each[i].name = copy_string(arena, variable->name);
        each[i].levels = levels;
    }
    if (arena->failed)
        return -1;
    *to = (fd_variables){from->count, each};
    return 0;
}

int fd_copy_design(fd_arena *arena, const fd_design *from, fd_design *to)
{
    size_t *lags = fd_take(arena, from->lag_count, sizeof *lags);
    if (!lags || fd_copy_variables(arena, &from->values, &to->values) < 0 ||
        fd_copy_variables(arena, &from->given, &to->given) < 0 ||
        fd_copy_variables(arena, &from->trans, &to->trans) < 0)
        return -1;
    for (size_t i = 0; i < from->lag_count; i++)
        lags[i] = from->lags[i];
    to->lag_count = from->lag_count;
    to->lags = lags;
    return 0;
}

static bool same_levels(const fd_variable *a, const fd_variable *b)
{
    for (size_t i = 0; a->level_count == b->level_count && i < a->level_count; i++)
        if (strcmp(a->levels[i], b->levels[i]) != 0)
            return false;
    return a->level_count == b->level_count;
}

bool fd_same_variables(const fd_variables *a, const fd_variables *b, bool levels)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!fd_spells(fd_label_of(a->each[i].name), b->each[i].name) ||
            a->each[i].smooth != b->each[i].smooth ||
            (levels && !same_levels(&a->each[i], &b->each[i])))
            return false;
    return a->count == b->count;
}

bool fd_same_lags(const fd_design *a, const fd_design *b)
{
    return a->lag_count == b->lag_count &&
           (!a->lag_count || memcmp(a->lags, b->lags, a->lag_count * sizeof *a->lags) == 0);
}

/* 0 unless the text begins with a lag. */
static size_t read_lag(const char **text)
{
    if (!isdigit((unsigned char)**text))
        return 0;
    char *end;
    unsigned long lag = strtoul(*text, &end, 10);
    *text = end;
    return lag <= FD_MAX_LAG ? lag : 0;
}

int fd_parse_lags(fd_arena *arena, const char *list, fd_design *design)
{
    bool named[FD_MAX_LAG + 1] = {false};
    const char *at = list;
    do {
        size_t first = read_lag(&at), last = first;
        if (*at == '-') {
            at++;
            last = read_lag(&at);
        }
        if (first == 0 || last < first || (*at && *at != ','))
            return fd_misuse(FD_SETTING("lags") " %s: give numbers of rows from 1 to %d, as in 1,7 "
                                                "or 1-4",
                             list, FD_MAX_LAG);
        while (first <= last)
            named[first++] = true;
    } while (*at++);
    size_t *lags = fd_take(arena, FD_MAX_LAGS, sizeof *lags);
    if (!lags)
        return -1;
    design->lags = lags;
    design->lag_count = 0;
    for (size_t lag = 1; lag <= FD_MAX_LAG; lag++) {
        if (named[lag] && design->lag_count == FD_MAX_LAGS)
            return fd_misuse(FD_SETTING("lags") " %s: give at most %d lags", list, FD_MAX_LAGS);
        if (named[lag])
            lags[design->lag_count++] = lag;
    }
    return 0;
}

/* Keys. */

int fd_distinct_keys(fd_keys *keys, const char *key, const char *const **words, size_t *count)
{
    fd_dictionary seen = {0};
    int added = 1;
    fd_keys_words(keys, key, words, count);
    for (size_t i = 0; fd_keys_reading(keys) && !fd_keys_failed(keys) && added > 0 && i < *count;
         i++) {
        added = fd_dictionary_add(&seen, fd_label_of((*words)[i]), NULL);
        if (added == 0)
            fd_keys_reject(keys, key, 0, "\"%s\" stands twice", (*words)[i]);
    }
    fd_dictionary_free(&seen);
    return added < 0 || fd_keys_failed(keys) ? -1 : 0;
}

static int name_variables(fd_arena *arena, const char *const *names, size_t count,
                          fd_variables *variables)
{
    *variables = (fd_variables){count, fd_take(arena, count, sizeof(fd_variable))};
    for (size_t i = 0; variables->each && i < count; i++)
        variables->each[i].name = names[i];
    return variables->each ? 0 : -1;
}

static int level_keys(fd_keys *keys, const char *stem, const fd_variables *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        fd_variable variable = variables->each[i];
        char key[KEY_SIZE];
        snprintf(key, sizeof key, "%s-levels-%zu", stem, i + 1);
        if (!fd_keys_has(keys, key, variable.level_count > 0))
            continue;
        if (fd_distinct_keys(keys, key, &variable.levels, &variable.level_count) < 0)
            return -1;
        if (variable.level_count == 0 || variable.level_count > FD_MAX_LEVELS)
            return fd_keys_reject(keys, key, 0, "give from 1 to %d words", FD_MAX_LEVELS);
        if (fd_keys_reading(keys))
            variables->each[i] = variable;
    }
    return 0;
}

/* The names of all the variables, or of the smooth ones. */
static int name_keys(fd_keys *keys, const char *key, const fd_variables *variables, bool smooth,
                     const char *const **names, size_t *count)
{
    const char **own = fd_take(fd_keys_arena(keys), variables->count, sizeof *own);
    if (!own)
        return -1;
    *names = own;
    *count = 0;
    for (size_t i = 0; i < variables->count; i++)
        if (!smooth || variables->each[i].smooth)
            own[(*count)++] = variables->each[i].name;
    return fd_keys_has(keys, key, *count > 0) ? fd_distinct_keys(keys, key, names, count) : 0;
}

int fd_variable_keys(fd_keys *keys, const char *key, fd_variables *variables)
{
    const char *const *names;
    size_t count;
    if (name_keys(keys, key, variables, false, &names, &count) < 0 ||
        (fd_keys_reading(keys) && name_variables(fd_keys_arena(keys), names, count, variables) < 0))
        return -1;
    return level_keys(keys, key, variables);
}

static int smooth_keys(fd_keys *keys, const fd_variables *given)
{
    const char *const *names;
    size_t count;
    if (name_keys(keys, "given-smooth", given, true, &names, &count) < 0)
        return -1;
    for (size_t i = 0; fd_keys_reading(keys) && i < count; i++) {
        size_t at = 0;
        while (at < given->count && strcmp(given->each[at].name, names[i]) != 0)
            at++;
        if (at == given->count || given->each[at].level_count)
            return fd_keys_reject(keys, "given-smooth", 0,
                                  "\"%s\" is not a column of numbers in the key given", names[i]);
        given->each[at].smooth = true;
    }
    return 0;
}

static int lag_keys(fd_keys *keys, fd_design *design)
{
    if (!fd_keys_has(keys, "lags", design->lag_count > 0))
        return 0;
    fd_buffer list = {0};
    for (size_t i = 0; i < design->lag_count; i++)
        fd_appendf(&list, "%s%zu", i ? "," : "", design->lags[i]);
    const char *word = list.bytes;
    if (!list.failed)
        fd_keys_word(keys, "lags", &word);
    if (fd_keys_reading(keys) && !fd_keys_failed(keys) &&
        fd_parse_lags(fd_keys_arena(keys), word, design) < 0)
        fd_keys_reject(keys, "lags", 0, "give at most %d numbers from 1 to %d, as in 1,7",
                       FD_MAX_LAGS, FD_MAX_LAG);
    free(list.bytes);
    return list.failed || fd_keys_failed(keys) ? -1 : 0;
}

int fd_design_keys(fd_keys *keys, const fd_columns *columns, fd_design *design)
{
    /* Looking for each column's levels would slow the reading of wide models that have none. */
    bool has_words = design->values.count > 0;
    fd_keys_flag(keys, "words", &has_words, has_words);
    if (has_words && fd_keys_reading(keys) &&
        name_variables(fd_keys_arena(keys), columns->value_names, columns->values,
                       &design->values) < 0)
        return -1;
    if (level_keys(keys, "column", &design->values) < 0 ||
        fd_variable_keys(keys, "given", &design->given) < 0 ||
        smooth_keys(keys, &design->given) < 0)
        return -1;
    return lag_keys(keys, design);
}
