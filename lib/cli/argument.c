/* An option's argument, read as its kind and its range ask. */
#include "cli/internal.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int expected(const cli_option *option, const char *what)
{
    if (option->most != 0)
        return fd_misuse("%s from %.15g to %.15g", what, option->least, option->most);
    if (option->least < -1e300)
        return fd_misuse("%s", what);
    return fd_misuse("%s of at least %.15g", what, option->least);
}

static bool in_range(const cli_option *option, double value)
{
    return isfinite(value) && value >= option->least &&
           (option->most == 0 || value <= option->most);
}

static int read_number(const cli_option *option, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !in_range(option, value))
        return expected(option, "a number");
    *(double *)option->target = value;
    return 0;
}

static int store_size(const cli_option *option, double value, const char *what)
{
    if (!in_range(option, value) || value != floor(value) || value >= (double)SIZE_MAX)
        return expected(option, what);
    *(size_t *)option->target = (size_t)value;
    return 0;
}

static int read_count(const cli_option *option, const char *text)
{
    char *end;
    errno = 0;
    unsigned long long count = strtoull(text, &end, 10);
    bool numeral = isdigit((unsigned char)*text);
    /* A double would round a large seed, but only a double reads 1e6. */
    if (numeral && !*end && !errno && count <= SIZE_MAX && in_range(option, (double)count)) {
        *(size_t *)option->target = (size_t)count;
        return 0;
    }
    double value = strtod(text, &end);
    return store_size(option, numeral && !*end ? value : NAN, "a whole number");
}

static int read_bytes(const cli_option *option, const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value = ceil(ldexp(value, 10 * (int)(unit - units + 1)));
        end += end[1] == 'i' ? 2 : 1;
    }
    end += *end == 'B';
    if (!isdigit((unsigned char)*text) || *end)
        return fd_misuse("a size such as 4096, 256M or 2G");
    return store_size(option, value, "a number of bytes");
}

static int read_choice(const cli_option *option, const char *text)
{
    const char *choice = option->argument;
    for (int index = 0; *choice; index++) {
        size_t size = strcspn(choice, "|");
        if (strncmp(choice, text, size) == 0 && !text[size]) {
            *(int *)option->target = index;
            return 0;
        }
        choice += size + (choice[size] == '|');
    }
    return fd_misuse("one of %s", option->argument);
}

static const char *joined(const char *first, char joint, const char *second)
{
    static fd_arena lists;
    size_t size = strlen(first) + strlen(second) + 2;
    char *list = cli_need(fd_take(&lists, size, 1));
    snprintf(list, size, "%s%c%s", first, joint, second);
    return list;
}

int cli_read_argument(const cli_option *option, const char *text, bool repeated)
{
    const char **target = option->target;
    switch (option->kind) {
    case CLI_FLAG:
        *(bool *)option->target = true;
        return 0;
    case CLI_COUNT:
        return read_count(option, text);
    case CLI_NUMBER:
        return read_number(option, text);
    case CLI_BYTES:
        return read_bytes(option, text);
    case CLI_CHOICE:
        return read_choice(option, text);
    case CLI_INPUT:
    case CLI_OUTPUT:
        *target = text;
        return *text ? 0 : fd_misuse("a file name");
    case CLI_LINES:
        *target = repeated ? joined(*target, '\n', text) : text;
        return 0;
    default:
        *target = (option->kind == CLI_LIST || option->kind == CLI_NAMED) && repeated
                      ? joined(*target, ',', text)
                      : text;
        return 0;
    }
}

static size_t read_states(const char *argument, const char **at, size_t limit)
{
    char *end;
    unsigned long count = isdigit((unsigned char)**at) ? strtoul(*at, &end, 10) : 0;
    if (count < 1 || count > limit || (*end && *end != '-'))
        cli_misuse("-k %s: give a number of states from 1 to %zu, or a range such as 2-8", argument,
                   limit);
    *at = end;
    return count;
}

void cli_state_range(const char *argument, size_t limit, size_t *fewest, size_t *most)
{
    const char *at = argument;
    *fewest = *most = read_states(argument, &at, limit);
    if (*at++ == '\0')
        return;
    *most = read_states(argument, &at, limit);
    if (*at || *most < *fewest)
        cli_misuse("-k %s: a range runs from fewer states to more, as in 2-8", argument);
}
