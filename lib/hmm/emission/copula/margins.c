/* The families' names, and the lists that give one to each column. */
#include "hmm/emission/copula/margins.h"

#include "fd/stream/stream.h"

#include <stdlib.h>
#include <string.h>

const fd_family_names fd_families[FD_FAMILIES] = {
    [FD_GAUSSIAN] = {"gaussian", 2, .parameters = {"mean", "sd"}},
    [FD_LOGNORMAL] = {"lognormal", 2, .parameters = {"meanlog", "sdlog"}},
    [FD_EXP] = {"exp", 1, .parameters = {"rate"}},
    [FD_WEIBULL] = {"weibull", 2, .parameters = {"shape", "scale"}},
    [FD_GAMMA] = {"gamma", 2, .parameters = {"shape", "rate"}},
    [FD_POISSON] = {"poisson", 1, {"rate"}, &fd_poisson},
    [FD_CATEGORICAL] = {"categorical", .discrete = &fd_categorical}};

int fd_find_family(const char *name, size_t size, fd_family *family)
{
    for (*family = 0; *family < FD_FAMILIES; ++*family)
        if (fd_spells((fd_label){name, size}, fd_families[*family].name))
            return 0;
    fd_set_error(true, "there is no margin \"%.*s\"; choose from", (int)size, name);
    for (size_t i = 0; i < FD_FAMILIES; i++)
        fd_set_error(true, "%s%s %s", fd_error(), i ? "," : "", fd_families[i].name);
    return -1;
}

/* Reads one COLUMNS=FAMILY. *list moves to the next, or becomes NULL. */
static int next_margin(const char **list, fd_label *columns, fd_family *family)
{
    const char *item = *list + strspn(*list, " "), *end = item + strcspn(item, ",");
    const char *equals = fd_last_byte(item, '=', (size_t)(end - item));
    if (!equals || equals == item)
        return fd_misuse(
            FD_SETTING("margins") ": \"%.*s\" is not COLUMN=MARGIN, as in a=exp,b=gaussian",
            (int)(end - item), item);
    *columns = (fd_label){item, (size_t)(equals - item)};
    *list = *end ? end + 1 : NULL;
    return fd_find_family(equals + 1, (size_t)(end - equals - 1), family);
}

int fd_margin_columns(fd_arena *arena, const char *margins, bool words, const char **list)
{
    char *text = fd_take(arena, strlen(margins) + 1, 1), *out = text;
    while (text && margins) {
        fd_label columns;
        fd_family family;
        if (next_margin(&margins, &columns, &family) < 0)
            return -1;
        const fd_discrete_family *discrete = fd_families[family].discrete;
        if (words != (discrete && discrete->of_words))
            continue;
        if (out > text)
            *out++ = ',';
        memcpy(out, columns.bytes, columns.size);
        out += columns.size;
    }
    *list = out != text ? text : NULL;
    return text ? 0 : -1;
}

typedef struct {
    size_t first, count;
} span;

static bool find_value(const fd_columns *columns, const char *name, size_t *index)
{
    return fd_find_name(columns->value_names, columns->values, name, index);
}

/* The value columns that a name, or a range of names, stands for. Spoils the text. */
static span find_span(const fd_columns *columns, char *text)
{
    size_t first, last;
    if (find_value(columns, text, &first))
        return (span){first, 1};
    for (char *dash = text; (dash = strchr(dash, '-')); *dash++ = '-') {
        *dash = '\0';
        last = columns->values - 1;
        if (find_value(columns, text, &first) && (!dash[1] || find_value(columns, dash + 1, &last)))
            return (span){first, last < first ? 0 : last - first + 1};
    }
    return (span){0};
}

int fd_assign_margins(const char *margins, const fd_columns *columns, fd_family *families)
{
    for (size_t j = 0; j < columns->values; j++)
        families[j] = FD_FAMILIES;
    while (margins) {
        fd_label item;
        fd_family family;
        char names[FD_LIST_SIZE];
        if (next_margin(&margins, &item, &family) < 0)
            return -1;
        char *text = strndup(item.bytes, item.size);
        if (!text)
            return fd_fail("out of memory");
        span found = find_span(columns, text);
        free(text);
        if (found.count == 0)
            return fd_misuse(
                FD_SETTING("margins") ": \"%.*s\" is not the name of a value column; they are %s",
                (int)item.size, item.bytes,
                fd_list_names(columns->value_names, columns->values, names));
        for (size_t j = found.first; j < found.first + found.count; j++) {
            if (families[j] != FD_FAMILIES)
                return fd_misuse(FD_SETTING("margins") ": column %s has two margins",
                                 columns->value_names[j]);
            families[j] = family;
        }
    }
    for (size_t j = 0; j < columns->values; j++)
        families[j] = families[j] == FD_FAMILIES ? FD_GAUSSIAN : families[j];
    return 0;
}
