#include "fd/stream/select/member.h"

#include "fd/stream/number.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { LONGEST_POSITION = 32 };

static bool two_digits(const char *at, double *value)
{
    if (!fd_is_digit(at[0]) || !fd_is_digit(at[1]))
        return false;
    *value = (at[0] - '0') * 10 + at[1] - '0';
    return true;
}

/* H:MM or HH:MM, then perhaps :SS, then perhaps AM or PM, then perhaps a zone or an interval's end.
 */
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
        name += 3 + (name[3] == '.' ? strspn(name + 3, ".0") : 0);
    name += *name == ' ';
    bool afternoon = strncasecmp(name, "pm", 2) == 0;
    if (afternoon || strncasecmp(name, "am", 2) == 0) {
        *hours = fmod(*hours, 12) + 12 * afternoon;
        name += 2 + (name[2] == ' ');
    }
    bool goes_on = (name[-1] == ' ' && fd_is_digit(*name)) || (*name && strchr("-+", *name)) ||
                   !strncmp(name, "\xe2\x80\x93", 3) || !strncmp(name, "to ", 3);
    if (goes_on ? !strchr(name, mark) : *name && strcmp(name, "Z") != 0)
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

/* R writes a point for each character that it does not allow, so 1e-04 and 1e+04 become 1e.04. */
static bool read_position(const char *text, fd_member *found)
{
    char copy[LONGEST_POSITION + 1];
    size_t size = strlen(text);
    memcpy(copy, text, size + 1);
    char *exponent = strstr(copy, "e.");
    found->large = 0;
    if (exponent) {
        exponent[1] = '+';
        if (!fd_parse_number(copy, size, &found->large) || isinf(found->large))
            found->large = 0;
        exponent[1] = '-';
    }
    return fd_parse_number(copy, size, &found->position) && isfinite(found->position);
}

static double as_clock(const char *number)
{
    double hours, minutes;
    if (read_clock(number, '.', &hours))
        return hours;
    bool packed =
        strlen(number) == 4 && two_digits(number, &hours) && two_digits(number + 2, &minutes);
    return packed && hours <= 24 && minutes < 60 ? (hours * 60 + minutes) / 60 : NAN;
}

/* A word and then a number. In R's hands -250 becomes X.250, and lead:-250 becomes lead..250. */
static fd_member read_numbered(const char *name)
{
    size_t size = strlen(name), at = size > LONGEST_POSITION ? size - LONGEST_POSITION : 1;
    fd_member found = {0};
    while (at < size && !(fd_is_digit(name[at]) && !fd_is_digit(name[at - 1]) &&
                          read_position(name + at, &found)))
        at++;
    if (at >= size)
        return (fd_member){0};
    if (at >= 2 && strchr(".-", name[at - 1]) &&
        (strchr("._ :", name[at - 2]) || (at == 2 && *name == 'X')))
        found.position = -found.position;
    else
        found.hyphen = name[at - 1] == '-';
    found.clock = as_clock(name + at);
    while (at && strchr("._ :-+", name[at - 1]))
        at--;
    found.family = (fd_label){at ? name : NULL, at};
    return found;
}

/* The digits before the first colon that has any, or NULL. */
static const char *find_clock(const char *name)
{
    const char *at = strchr(name, ':');
    while (at && (at == name || !fd_is_digit(at[-1])))
        at = strchr(at + 1, ':');
    while (at && at > name && fd_is_digit(at[-1]))
        at--;
    return at;
}

/* Years are counted from March, which puts the leap day last. */
static double day_number(const struct tm *date)
{
    int year = date->tm_year + 2300 - (date->tm_mon < 2), month = (date->tm_mon + 10) % 12;
    int days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    return days + date->tm_mday;
}

/* The words before a time name its component, unless they are a date. */
static fd_member read_worded(const char *name, size_t size, double hours)
{
    while (size && strchr("._ :-", name[size - 1]))
        size--;
    struct tm date = {0};
    const char *rest = strptime(name, "%Y-%m-%d", &date);
    if (rest && rest + (*rest == 'T') == name + size)
        return (fd_member){.family = {"\nstamp", 6}, .position = hours, .day = day_number(&date)};
    return (fd_member){
        .family = {size ? name : "\nhour", size ? size : 5}, .position = hours, .cycle = 24};
}

bool fd_names_time(const char *name, fd_clock_forms clocks)
{
    const char *clock = clocks.bare || clocks.worded ? find_clock(name) : NULL;
    return clock && (clock == name ? clocks.bare : clocks.worded);
}

fd_member fd_read_member(const char *name, fd_clock_forms clocks)
{
    const char *clock = find_clock(name);
    double position;
    if (clock && fd_names_time(name, clocks) && read_clock(clock, ':', &position))
        return read_worded(name, (size_t)(clock - name), position);
    if (clocks.from_r && *name == 'X' && read_clock(name + 1, '.', &position))
        return read_worded(name, 0, position);
    if (read_month(name, &position))
        return (fd_member){.family = {"\nmonth", 6}, .position = position, .cycle = 12};
    return read_numbered(name);
}

/*
 * 1:30 could be a point of component 1, so names are times only if all that look so are. After a
 * word, as in "lead 1:30", the minutes must also be a clock's: one has a needless zero, and they
 * are round or fill the hour.
 */
static bool has_clocks(const fd_heading *heading, bool worded)
{
    size_t count = 0;
    bool padded = false, rounded = true, fills = false;
    for (size_t i = 0; i < heading->count; i++) {
        const char *name = heading->names[i], *clock = find_clock(name);
        double hours;
        if (!clock || (clock > name) != worded)
            continue;
        if (!read_clock(clock, ':', &hours))
            return false;
        const char *minutes = strchr(clock, ':') + 1;
        if (worded && clock[1] == ':' && !strchr(" _-.:", clock[-1]))
            return false; /* x1:05 */
        padded |= minutes[0] == '0' || minutes[2];
        rounded &= minutes[1] == '0' || minutes[1] == '5';
        fills |= minutes[2] || (minutes[0] == '5' && minutes[1] > '5');
        count++;
    }
    return count >= 2 && (!worded || (padded && (rounded || fills)));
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

fd_clock_forms fd_clock_forms_of(const fd_heading *heading)
{
    return (fd_clock_forms){has_clocks(heading, false), has_clocks(heading, true),
                            has_r_clocks(heading)};
}
