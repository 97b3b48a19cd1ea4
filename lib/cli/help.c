/* The option table as --help and as a bash completion. */
#include "cli/internal.h"

#include <string.h>

enum { HELP_COLUMN = 26, LINE_WIDTH = 79 };

/* Continues a line that has reached HELP_COLUMN, and breaks it between words. */
static void print_wrapped(fd_buffer *out, const char *text)
{
    for (size_t column = HELP_COLUMN; *text; text += strspn(text, " ")) {
        size_t size = strcspn(text, " ");
        if (column > HELP_COLUMN && column + 1 + size > LINE_WIDTH) {
            fd_appendf(out, "\n%*s", HELP_COLUMN, "");
            column = HELP_COLUMN;
        }
        fd_appendf(out, " %.*s", (int)size, text);
        column += 1 + size;
        text += size;
    }
    fd_appendf(out, "\n");
}

static void print_option(fd_buffer *out, const cli_option *option)
{
    size_t start = out->size;
    if (option->letter)
        fd_appendf(out, "  -%c, --%s", option->letter, option->name);
    else
        fd_appendf(out, "      --%s", option->name);
    if (option->kind != CLI_FLAG)
        fd_appendf(out, " %s", option->argument);
    size_t column = out->size - start;
    if (column < HELP_COLUMN)
        fd_appendf(out, "%*s", (int)(HELP_COLUMN - column), "");
    else
        fd_appendf(out, "\n%*s", HELP_COLUMN, "");
    print_wrapped(out, option->help);
}

void cli_print_help(fd_buffer *out, const cli_command *command, const cli_option *options)
{
    fd_appendf(out, "usage: %s %s\n%s\n\n", command->name, command->usage, command->summary);
    for (const cli_option *option = options; option->name; option++)
        print_option(out, option);
    fd_appendf(out, "\nThe manual is in %s(1) and fdhmm(7).\n", command->name);
}

/* One arm of the case on the word before the cursor. An empty reply completes file names. */
static void print_argument_completion(fd_buffer *out, const cli_option *option)
{
    fd_appendf(out, "    ");
    if (option->letter)
        fd_appendf(out, "-%c | ", option->letter);
    fd_appendf(out, "--%s) ", option->name);
    if (option->kind == CLI_INPUT || option->kind == CLI_OUTPUT) {
        fd_appendf(out, "return ;;\n");
        return;
    }
    fd_appendf(out, "words='");
    /* Of a choice such as rank:R, the part up to the colon. */
    for (const char *at = option->argument; strchr(option->argument, '|') && *at;) {
        size_t size = strcspn(at, "|"), fixed = strcspn(at, ":") + 1;
        fd_appendf(out, "%.*s ", (int)FD_MIN(size, fixed), at);
        at += size + (at[size] == '|');
    }
    fd_appendf(out, "' ;;\n");
}

void cli_print_completion(fd_buffer *out, const cli_command *command, const cli_option *options)
{
    fd_appendf(out,
               "_fdhmm_%s() {\n"
               "    local words word=$2 option=$3\n"
               "    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
               "    case $option in\n",
               command->name);
    for (const cli_option *option = options; option->name; option++)
        if (option->kind != CLI_FLAG)
            print_argument_completion(out, option);
    fd_appendf(out, "    *)\n        [[ $word == -* ]] || return\n        words='");
    for (const cli_option *option = options; option->name; option++)
        fd_appendf(out, "%s--%s", option == options ? "" : " ", option->name);
    fd_appendf(out,
               "'\n        ;;\n"
               "    esac\n"
               "    compopt +o default 2>/dev/null || :\n"
               "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
               "}\n"
               "complete -o default -F _fdhmm_%s %s\n",
               command->name, command->name);
}
