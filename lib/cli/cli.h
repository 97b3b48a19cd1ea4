/* What the commands share. This layer alone prints or exits. */
#ifndef FD_CLI_CLI_H
#define FD_CLI_CLI_H

#include "fd/stream/stream.h"

/* Options. One table parses them, prints --help and makes the shell completions. */

typedef enum {
    CLI_FLAG,   /* bool */
    CLI_TEXT,   /* const char * */
    CLI_INPUT,  /* const char *: a file that is read */
    CLI_OUTPUT, /* const char *: a file that is written, and may be no other file of the command */
    CLI_LIST,   /* const char *; a repeated option adds to it after a comma */
    CLI_NAMED,  /* a list that the library knows by the option's name: see CLI_SETTING */
    CLI_LINES,  /* const char *; likewise, after a newline */
    CLI_COUNT,  /* size_t, from least to most */
    CLI_NUMBER, /* double, from least to most */
    CLI_BYTES,  /* size_t, with an optional K, M, G or T */
    CLI_CHOICE, /* int: the index among the alternatives of `argument`, such as "mean|sum" */
} cli_kind;

typedef struct {
    char letter; /* or 0 */
    const char *name, *argument;
    cli_kind kind;
    void *target;
    const char *help;
    double least, most; /* most 0 is no limit */
    /*
     * The word with which a file's first line begins, if it has one. An output with a format
     * replaces only a file of that format, and may replace an input that has it.
     */
    const char *format;
} cli_option;

#define CLI_MODEL_FORMAT "fdhmm-model"

/*
 * Shared options. Every command has -o (--output), -j (--threads), -q (--quiet), -v (--verbose),
 * -h (--help) and --version. A command's own option replaces a shared one of the same name.
 */
enum {
    CLI_MODEL = 1,   /* -m (--model) */
    CLI_READS = 2,   /* file operands, --seq, --seq-length, --na, --decimal, --[no-]header */
    CLI_COLUMNS = 4, /* -c (--columns) */
    CLI_WRITES = 8,  /* -b (--binary), --digits */
    CLI_SEED = 16,   /* --seed */
    CLI_FILES = 32,  /* file operands that are not streams */
};

typedef struct {
    const char *name, *summary;
    const char *usage; /* what follows the name, such as "-m model [option ...] [file ...]" */
    unsigned shared;
    const cli_option *options; /* ended by an entry with no name */
    const char *format;        /* of the main output, as for an option */
} cli_command;

/* The shared options' values. reading.idle flushes the output. */
extern struct cli_settings {
    const char *model, *output;
    const char *const *files;
    size_t file_count, seed;
    bool quiet, verbose;
    fd_read_options reading;
    fd_write_options writing;
} cli;

void cli_parse(const cli_command *command, int argc, char **argv);
/* Was the option with this long name given? */
bool cli_given(const char *name);
/* Misuse if more than one of these space-separated long options was given. */
void cli_exclusive(const char *names);
/* Misuse if `name` was given without one of the space-separated `others`. */
void cli_requires(const char *name, const char *others);
/* The argument of -k: a number, or a range such as 2-8. */
void cli_state_range(const char *argument, size_t limit, size_t *fewest, size_t *most);

/* Messages. Each of these spoils or removes the unfinished output and exits. */

_Noreturn void cli_die(void); /* with the library's error: status 1, or 2 for misuse */
_Noreturn void cli_misuse(const char *format, ...) FD_PRINTF(1, 2);
void cli_check(int status);    /* dies if it is negative */
void *cli_need(void *pointer); /* dies if it is NULL */

/* Input. */

fd_reader *cli_open_reader(void); /* the operands, under cli.reading */
/* Is there an operand, or else anything on standard input? Waits to see, unless on a terminal. */
bool cli_has_input(void);

/* Output, to -o or standard output: either a stream or plain bytes. */

const fd_sink *cli_sink(void);
void cli_write(const fd_buffer *bytes);
/* Completes the output and any side files, and gives main's return value. */
int cli_finish(void);

/* Another stream, such as a trace, written to a file that appears at cli_finish. */
const fd_sink *cli_side_sink(const char *path);
/* Replaces a file at once and atomically. */
int cli_replace_file(const char *path, const fd_buffer *bytes);

#endif
