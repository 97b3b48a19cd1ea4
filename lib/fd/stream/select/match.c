/* Finds columns by name, and grid points by component and position. */
#include "fd/stream/select.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double tolerance = 1e-6; /* of the smallest spacing */

typedef struct fd_index_entry {
    const char *name;
    size_t size;     /* of the component's name */
    double position; /* infinite for a name that is no grid point */
    size_t column;
} entry;

static entry entry_of(const char *name, size_t column)
{
    entry made = {.name = name, .column = column};
    if (!fd_split_name(name, &made.size, &made.position))
        made = (entry){name, strlen(name), INFINITY, column};
    return made;
}

/* In any letter case. */
static int compare_components(const entry *a, const entry *b)
{
    int order = strncasecmp(a->name, b->name, FD_MIN(a->size, b->size));
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

static int compare_places(const entry *a, const entry *b)
{
    int order = compare_components(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : memcmp(a->name, b->name, a->size);
}

int fd_index_names(const char *const *names, const char *const *aliases, size_t count,
                   fd_name_index *index)
{
    size_t capacity = 0;
    bool sorted = true;
    *index = (fd_name_index){0};
    if (fd_reserve(&index->entries, &capacity, (aliases ? 2 : 1) * count + 1, sizeof(entry)) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (names[i])
            index->entries[index->count++] = entry_of(names[i], i);
        if (aliases && aliases[i] && aliases[i] != names[i])
            index->entries[index->count++] = entry_of(aliases[i], i);
    }
    for (size_t i = 1; i < index->count && sorted; i++)
        sorted = compare_entries(&index->entries[i - 1], &index->entries[i]) <= 0;
    if (!sorted)
        qsort(index->entries, index->count, sizeof(entry), compare_entries);
    return 0;
}

size_t fd_repeated_name(const fd_name_index *index)
{
    for (const entry *at = index->entries + 1; at < index->entries + index->count; at++)
        if (compare_entries(at - 1, at) == 0)
            return FD_MAX(at[-1].column, at->column);
    return FD_NO_COLUMN;
}

static const entry *first_not_below(const fd_name_index *index, const entry *sought)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(&index->entries[middle], sought) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return index->entries + low;
}

static int match_one(const fd_name_index *index, const entry *wanted, double slack, size_t *column)
{
    entry low = *wanted, high = *wanted;
    low.position -= slack;
    high.position += slack;
    size_t found[2] = {0}, columns[2] = {FD_NO_COLUMN, FD_NO_COLUMN}; /* [1]: in the same case */
    for (const entry *at = first_not_below(index, &low);
         at < index->entries + index->count && compare_places(at, &high) <= 0; at++) {
        bool exact = memcmp(at->name, wanted->name, at->size) == 0;
        found[exact]++;
        columns[exact] = at->column;
    }
    bool exact = found[1] > 0;
    *column = columns[exact];
    return found[exact] > 1 ? fd_fail("more than one column stands for %s", wanted->name) : 0;
}

/* A lone point has no spacing, so it may differ only by rounding. */
static double slack_of(const entry *points, size_t count)
{
    double spacing = INFINITY;
    for (size_t i = 1; i < count; i++)
        if (points[i].position > points[i - 1].position)
            spacing = fmin(spacing, points[i].position - points[i - 1].position);
    if (isfinite(spacing))
        return tolerance * spacing;
    return isfinite(points->position) ? 1e-14 * fabs(points->position) : 0;
}

int fd_match_names(const fd_name_index *index, const fd_columns *wanted, size_t *columns)
{
    fd_name_index sought;
    int status = fd_index_names(wanted->value_names, NULL, wanted->values, &sought);
    for (size_t first = 0, after; status == 0 && first < sought.count; first = after) {
        const entry *points = sought.entries;
        for (after = first + 1; after < sought.count; after++)
            if (compare_components(&points[first], &points[after]) != 0)
                break;
        double slack = slack_of(points + first, after - first);
        for (size_t i = first; status == 0 && i < after; i++)
            status = match_one(index, &points[i], slack, &columns[points[i].column]);
    }
    free(sought.entries);
    return status;
}
