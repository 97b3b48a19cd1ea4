/* What the files of this layer need of each other. */
#ifndef FD_CLI_INTERNAL_H
#define FD_CLI_INTERNAL_H

#include "cli/cli.h"

#include <limits.h>

/* argument.c */

/* Sets the option's target. The error is a phrase that says what was expected. */
int cli_read_argument(const cli_option *option, const char *text, bool repeated);

/* help.c. Each table of options ends with an entry that has no name. */

void cli_print_help(fd_buffer *out, const cli_command *command, const cli_option *options);
void cli_print_completion(fd_buffer *out, const cli_command *command, const cli_option *options);

/* messages.c */

/* Names the program in messages, and begins to listen to the library and for signals. */
void cli_begin(const char *name);
void cli_clear_progress(void);
/* Safe in a signal handler, and for text whose loss there is no way left to report. */
void cli_write_text(int descriptor, const char *text);
/* Has the signals that end a process remove the temporary files first. */
void cli_catch_interrupts(void);

/* file.c: a file that takes the place of the old one only when it is complete. */

typedef struct {
    const char *name; /* for messages */
    int descriptor;
    bool owned;               /* is the descriptor open, and ours to close? */
    char target[PATH_MAX];    /* empty where the bytes go straight to a device or a pipe */
    char temporary[PATH_MAX]; /* its name on the way there */
    volatile bool has_a_name; /* does `temporary` exist? */
} cli_file;

/* NULL and "-" are standard output. */
int cli_file_open(cli_file *file, const char *path);
int cli_file_close(cli_file *file);
int cli_file_commit(cli_file *file);   /* after closing */
void cli_file_discard(cli_file *file); /* safe in a signal handler */

/* output.c */

void cli_open_output(void);
int cli_flush(void *unused);
/* Leaves the streams so that readers refuse them, and old files as they were. */
void cli_abandon_output(void);
/* The parts of that which a signal handler may do. */
void cli_mark_text_failed(void);
void cli_discard_files(void);

#endif
