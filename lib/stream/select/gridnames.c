/* Grid points under the names that other programs give them: X0.5, V1, h00, 00:30, JAN. */
#include "stream/number.h"
#include "stream/select.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_POSITION = 32, LARGE_FAMILY = 8 };

/* A name read as a member of a family. */
typedef struct {
    fd_label family; /* bytes is NULL where the name is in none */
    double position;
    double cycle;  /* 24 for times of day, 12 for months, else 0 */
    size_t number; /* of the family */
} member;

static bool two_digits(const char *at, double *value)
{
    if (!fd_is_digit(at[0]) || !fd_is_digit(at[1]))
        return false;
    *value = (at[0] - '0') * 10 + at[1] - '0';
    return true;
}

/* H:MM or HH:MM, then perhaps :SS, then perhaps AM or PM. */
static bool read_clock(const char *name, char mark, double *hours)
{
    double minutes, seconds = 0;
    if (!fd_is_digit(*name))
        return false;
    if (two_digits(name, hours))
        name += 2;
    else
        *hours = *name++ - '0';
    if (*name != mark || !two_digits(name + 1, &minutes))
        return false;
    name += 3;
    if (*name == mark && two_digits(name + 1, &seconds))
        name += 3;
    name += *name == ' ';
    bool afternoon = strcasecmp(name, "pm") == 0;
    if (afternoon || strcasecmp(name, "am") == 0)
        *hours = fmod(*hours, 12) + 12 * afternoon;
    else if (*name)
        return false;
    *hours = (*hours * 3600 + minutes * 60 + seconds) / 3600;
    return *hours <= 24 && minutes < 60 && seconds < 60;
}

static bool read_month(const char *name, double *position)
{
    size_t size = strlen(name);
    for (size_t i = 0; fd_month_names[i] && size >= 3; i++)
        if (strncasecmp(name, fd_month_names[i], size) == 0 &&
            (size == 3 || !fd_month_names[i][size] || strcasecmp(name, "sept") == 0)) {
            *position = (double)i + 1;
            return true;
        }
    return false;
}

/* R writes a point for each character that it does not allow, so 1e-04 becomes 1e.04. */
static bool read_position(const char *text, double *position)
{
    char copy[LONGEST_POSITION + 1];
    memcpy(copy, text, strlen(text) + 1);
    char *exponent = strstr(copy, "e.");
    if (exponent)
        exponent[1] = '-';
    return fd_parse_number(copy, strlen(copy), position) && isfinite(*position);
}

/* A word and then a number. In R's hands -250 becomes X.250, and lead:-250 becomes lead..250. */
static member read_numbered(const char *name)
{
    size_t size = strlen(name), at = size > LONGEST_POSITION ? size - LONGEST_POSITION : 1;
    member found = {0};
    while (at < size && !(fd_is_digit(name[at]) && !fd_is_digit(name[at - 1]) &&
                          read_position(name + at, &found.position)))
        at++;
    if (at >= size)
        return (member){0};
    if (at >= 2 && strchr(".-", name[at - 1]) &&
        (strchr("._ :", name[at - 2]) || (at == 2 && *name == 'X')))
        found.position = -found.position;
    while (at && strchr("._ :-", name[at - 1]))
        at--;
    found.family = (fd_label){at ? name : NULL, at};
    return found;
}

static member read_member(const char *name, bool clocks, bool r_clocks)
{
    member found = {0};
    if ((clocks && read_clock(name, ':', &found.position)) ||
        (r_clocks && *name == 'X' && read_clock(name + 1, '.', &found.position)))
        return (member){{"\nhour", 5}, found.position, 24, 0};
    if (read_month(name, &found.position))
        return (member){{"\nmonth", 6}, found.position, 12, 0};
    return read_numbered(name);
}

/* 1:30 could be a point of component 1, so names are times only if all that start so are. */
static bool has_clocks(const fd_heading *heading)
{
    size_t count = 0;
    for (size_t i = 0; i < heading->count; i++) {
        const char *name = heading->names[i];
        double hours;
        if (!fd_is_digit(*name) || name[strspn(name, "0123456789")] != ':')
            continue;
        if (!read_clock(name, ':', &hours))
            return false;
        count++;
    }
    return count >= 2;
}

/* X00.30 was 00:30, for no number is written with a needless zero in front. */
static bool has_r_clocks(const fd_heading *heading)
{
    for (size_t i = 0; i < heading->count; i++) {
        const char *name = heading->names[i];
        double hours;
        if (name[0] == 'X' && name[1] == '0' && fd_is_digit(name[2]) &&
            read_clock(name + 1, '.', &hours))
            return true;
    }
    return false;
}

/* A day may run from 00:30 to 00:00, and a year from October to September. */
static void unwrap(member *members, size_t count, double cycle)
{
    size_t falls = 0, size = 0, turn = 0;
    double first = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        if (members[i].cycle != cycle)
            continue;
        if (size++ == 0) {
            first = members[i].position;
        } else if (members[i].position < last) {
            falls++;
            turn = i;
        }
        last = members[i].position;
    }
    if (falls == 1 && size >= 3 && last <= first)
        for (size_t i = turn; i < count; i++)
            members[i].position += members[i].cycle == cycle ? cycle : 0;
}

static bool is_customary(fd_label family)
{
    return *family.bytes == '\n' || (family.size == 1 && strchr("XVhH", *family.bytes));
}

/* Clears the sizes of the families that are no grid, and returns how many are left. */
static size_t choose_families(const fd_dictionary *families, size_t *sizes, bool *customary)
{
    size_t largest = 0, chosen = 0;
    for (size_t i = 0; i < families->count; i++) {
        if (sizes[i] < (is_customary(families->labels[i]) ? 2U : 3U))
            sizes[i] = 0;
        largest = FD_MAX(largest, sizes[i]);
    }
    for (size_t i = 0; i < families->count; i++) {
        if (2 * sizes[i] <= largest && sizes[i] < LARGE_FAMILY)
            sizes[i] = 0;
        if (sizes[i])
            *customary = ++chosen == 1 && is_customary(families->labels[i]);
    }
    return chosen;
}

static int write_names(fd_arena *arena, const member *members, size_t count, const size_t *sizes,
                       bool one_family, const char **grid)
{
    size_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += members[i].family.bytes ? members[i].family.size + 2 + FD_NUMBER_SIZE : 0;
    char *text = fd_take(arena, room, 1);
    for (size_t i = 0; text && i < count; i++) {
        const member *point = &members[i];
        if (!point->family.bytes || !sizes[point->number])
            continue;
        grid[i] = text;
        if (!one_family && !point->cycle) {
            memcpy(text, point->family.bytes, point->family.size);
            text += point->family.size;
            *text++ = ':';
        }
        text += fd_format_number(point->position, 0, text);
        *text++ = '\0';
    }
    return text ? 0 : -1;
}

static int name_families(fd_arena *arena, const fd_heading *heading, bool guess, bool clocks,
                         const char **grid)
{
    fd_arena scratch = {0};
    fd_dictionary families = {0};
    member *members = fd_take(&scratch, heading->count, sizeof *members);
    size_t *sizes = fd_take(&scratch, heading->count, sizeof *sizes);
    bool r_clocks = has_r_clocks(heading), customary = false;
    int status = scratch.failed ? -1 : 0;
    for (size_t i = 0; i < heading->count && status >= 0; i++) {
        if (!grid[i])
            members[i] = read_member(heading->names[i], clocks, r_clocks);
        if (members[i].family.bytes &&
            (status = fd_dictionary_add(&families, members[i].family, &members[i].number)) >= 0)
            sizes[members[i].number]++;
    }
    status = FD_MIN(status, 0);
    if (status == 0 && choose_families(&families, sizes, &customary) && (customary || guess)) {
        unwrap(members, heading->count, 24);
        unwrap(members, heading->count, 12);
        status = write_names(arena, members, heading->count, sizes, customary, grid) < 0
                     ? -1
                     : !customary;
    }
    fd_dictionary_free(&families);
    fd_arena_free(&scratch);
    return status;
}

int fd_grid_names(fd_arena *arena, const fd_heading *heading, bool guess, const char **grid)
{
    bool stored = heading->numeric, clocks = !stored && has_clocks(heading);
    size_t spelt_out = 0, size;
    for (size_t i = 0; i < heading->count; i++) {
        const char *name = heading->names[i];
        double position;
        bool is_point = (!stored || heading->numeric[i]) && fd_split_name(name, &size, &position) &&
                        !(clocks && read_clock(name, ':', &position));
        grid[i] = is_point ? name : NULL;
        spelt_out += is_point;
    }
    /* Beside a grid that is spelt out, and after `seq` as filters write it, V1 is just a label. */
    bool has_grid = spelt_out > 1 || (spelt_out && strcmp(heading->names[0], "seq") == 0);
    if (stored || (has_grid && !clocks))
        return 0;
    return name_families(arena, heading, guess && !has_grid, clocks, grid);
}
