/* Grid points under the names that other programs give them: X0.5, V1, h00, 00:30, JAN. */
#include "fd/stream/number.h"
#include "fd/stream/select/member.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_FAMILY = 8, LOOK_AHEAD = 16 };

/* What the members of a family show together. */
typedef struct {
    size_t size, hyphens, falls;
    size_t turn; /* the column of the last fall */
    const fd_member *first, *last;
    double step, clock_step;   /* the last */
    size_t jolts, clock_jolts; /* changes of step, as numbers and as times of day */
    bool no_clock, has_minutes, is_clock;
} family;

static void join(family *kin, const fd_member *point, size_t column)
{
    kin->hyphens += point->hyphen;
    kin->no_clock |= isnan(point->clock);
    kin->has_minutes |= point->position != floor(point->position);
    if (kin->size++) {
        double step = point->position - kin->last->position;
        double clock_step = fmod(point->clock - kin->last->clock + 24, 24);
        /* Rounding to two places moves a step by less. */
        kin->jolts += kin->size > 2 && fabs(step - kin->step) > 0.015;
        kin->clock_jolts += kin->size > 2 && fabs(clock_step - kin->clock_step) > 1e-6;
        kin->no_clock |= clock_step == 0;
        kin->step = step;
        kin->clock_step = clock_step;
        kin->falls += step < 0;
        kin->turn = step < 0 ? column : kin->turn;
    } else {
        kin->first = point;
    }
    kin->last = point;
}

/* X1e.05 is 1e+05 or 1e-05: whichever lies between its neighbours, or else is nearer their size. */
static void choose_exponent(fd_member *members, size_t i, size_t count)
{
    fd_member *point = &members[i];
    double small = point->position, large = copysign(point->large, small), lean = 0;
    double beside[2] = {NAN, NAN};
    if (i && fd_same_label(point[-1].family, point->family))
        beside[0] = point[-1].position;
    for (size_t j = FD_MIN(i + LOOK_AHEAD, count - 1); j > i; j--)
        if (fd_same_label(members[j].family, point->family) && members[j].large == 0)
            beside[1] = members[j].position;
    for (size_t j = 0; j < 2; j++)
        if (fabs(beside[j]) > 0)
            lean += fabs(log(fabs(beside[j] / small))) - fabs(log(fabs(beside[j] / large)));
    bool small_fits = (small - beside[0]) * (beside[1] - small) > 0;
    bool large_fits = (large - beside[0]) * (beside[1] - large) > 0;
    if (small_fits == large_fits ? lean > 0 : large_fits)
        point->position = large;
}

/* 0.00, 0.30, 1.00 is more even on a clock, and h0100 is no hundredth hour. */
static int judge_clock(family *kin, const char *file, char decimal)
{
    fd_label word = kin->first->family;
    if (!kin->size || kin->first->cycle || kin->no_clock || (kin->has_minutes && decimal == '.'))
        return 0;
    if (!kin->has_minutes) {
        bool in_hours = word.size == 1 && strchr("hH", *word.bytes) && kin->step >= 5;
        kin->is_clock = !kin->clock_jolts && (kin->jolts || in_hours);
        return 0;
    }
    kin->is_clock = kin->clock_jolts < kin->jolts;
    if (!kin->is_clock || !kin->clock_jolts || kin->size >= LARGE_FAMILY)
        return 0;
    return fd_fail("%s: in the header, 0.30 could be a number or a time of day; give " FD_SETTING(
                       "decimal") " point for numbers, or write times as 0:30",
                   file);
}

static double position_in(const family *kin, const fd_member *point, size_t column)
{
    double position = point->position + 24 * (point->day - kin->first->day), cycle = point->cycle;
    bool falls = kin->last->position <= kin->first->position;
    if (kin->is_clock) {
        position = point->clock;
        cycle = 24;
    }
    /* The hyphen is a minus in t-1, t0 and in t-2, t-1, but not in x-1, x-2. */
    if (point->hyphen && (kin->hyphens < kin->size || kin->falls + 1 == kin->size))
        return 0 - position;
    /* A day may run from 00:30 to 00:00, and a year from October to September. */
    bool wraps = kin->falls == 1 && kin->size >= 3 && falls && column >= kin->turn;
    return position + (wraps ? cycle : 0);
}

static bool is_customary(fd_label name)
{
    return *name.bytes == '\n' || (name.size == 1 && strchr("XVhH", *name.bytes));
}

/* Clears the sizes of the families that are no grid, and returns how many are left. */
static size_t choose_families(family *families, size_t count, bool *customary, bool *timed)
{
    size_t largest = 0, chosen = 0;
    for (family *kin = families; kin < families + count; kin++) {
        if (kin->size < (is_customary(kin->first->family) || kin->first->cycle ? 2U : 3U))
            kin->size = 0;
        largest = FD_MAX(largest, kin->size);
    }
    for (family *kin = families; kin < families + count; kin++) {
        if (2 * kin->size <= largest && kin->size < LARGE_FAMILY)
            kin->size = 0;
        if (!kin->size)
            continue;
        *customary = ++chosen == 1 && is_customary(kin->first->family);
        *timed |= kin->first->cycle == 24 && *kin->first->family.bytes != '\n';
    }
    return chosen;
}

static int write_names(fd_arena *arena, const fd_member *members, size_t count,
                       const family *families, bool one_family, const char **grid)
{
    size_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += members[i].family.bytes ? members[i].family.size + 2 + FD_NUMBER_SIZE : 0;
    char *text = fd_take(arena, room, 1);
    for (size_t i = 0; text && i < count; i++) {
        const fd_member *point = &members[i];
        if (!point->family.bytes || !families[point->number].size)
            continue;
        grid[i] = text;
        if (!one_family && *point->family.bytes != '\n') {
            memcpy(text, point->family.bytes, point->family.size);
            text += point->family.size;
            *text++ = ':';
        }
        text += fd_format_number(position_in(&families[point->number], point, i), 0, text);
        *text++ = '\0';
    }
    return text ? 0 : -1;
}

static int name_families(fd_arena *arena, const fd_heading *heading, bool numbered, char decimal,
                         fd_clock_forms clocks, const char **grid)
{
    fd_arena scratch = {0};
    fd_dictionary names = {0};
    fd_member *members = fd_take(&scratch, heading->count, sizeof *members);
    family *families = fd_take(&scratch, heading->count, sizeof *families);
    bool customary = false, timed = false;
    int status = scratch.failed ? -1 : 0;
    for (size_t i = 0; i < heading->count && status == 0; i++)
        if (!grid[i])
            members[i] = fd_read_member(heading->names[i], clocks);
    for (size_t i = 0; i < heading->count && status >= 0; i++) {
        if (members[i].large != 0)
            choose_exponent(members, i, heading->count);
        if (members[i].family.bytes &&
            (status = fd_dictionary_add(&names, members[i].family, &members[i].number)) >= 0)
            join(&families[members[i].number], &members[i], i);
    }
    status = FD_MIN(status, 0);
    if (status == 0 && choose_families(families, names.count, &customary, &timed) &&
        (customary || timed || numbered)) {
        for (size_t i = 0; i < names.count && status == 0; i++)
            status = judge_clock(&families[i], heading->file, decimal);
        if (status == 0)
            status = write_names(arena, members, heading->count, families, customary, grid);
    }
    fd_dictionary_free(&names);
    fd_arena_free(&scratch);
    return status;
}

int fd_grid_names(fd_arena *arena, const fd_heading *heading, bool numbered, char decimal,
                  const char **grid)
{
    bool stored = heading->numeric;
    fd_clock_forms clocks = stored ? (fd_clock_forms){0} : fd_clock_forms_of(heading);
    size_t spelt_out = 0, size;
    for (size_t i = 0; i < heading->count; i++) {
        const char *name = heading->names[i];
        double position;
        bool is_point = (!stored || heading->numeric[i]) && fd_split_name(name, &size, &position) &&
                        !fd_names_time(name, clocks);
        grid[i] = is_point ? name : NULL;
        spelt_out += is_point;
    }
    /* Beside a grid that is spelt out, and after `seq` as filters write it, V1 is just a label. */
    bool has_grid = spelt_out > 1 || (spelt_out && strcmp(heading->names[0], "seq") == 0);
    if (stored || (has_grid && !clocks.bare && !clocks.worded))
        return 0;
    return name_families(arena, heading, numbered && !has_grid, decimal, clocks, grid);
}
