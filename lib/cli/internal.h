/* What the files of this layer need of each other. */
#ifndef FD_CLI_INTERNAL_H
#define FD_CLI_INTERNAL_H

#include "cli/cli.h"

#include <limits.h>
#include <sys/types.h>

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

/* signals.c */

/* Handles a mapped input that shrinks, a closed pipe and a limit on file size. */
void cli_catch_faults(const char *program_name);
/* Has the signals that end a process mark its text as failed and remove its temporary files. */
void cli_catch_interrupts(void);
/* Between these two a signal waits, so that the mark does not follow half a row. */
void cli_defer_signals(void);
void cli_resume_signals(void);
/* Never returns if another thread is ending the process for a signal. */
void cli_yield_to_signal(void);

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

/* Which regular file a path leads to, whatever its spelling. */
typedef struct {
    dev_t device;
    ino_t inode;             /* of its folder, if it does not exist yet, and then: */
    char name[NAME_MAX + 1]; /* its name there */
    bool replaceable;        /* false for a descriptor that is open already */
} cli_file_id;

/* "-" is the descriptor `standard`. False for a device, a pipe or a path that leads nowhere. */
bool cli_identify_file(const char *path, int standard, cli_file_id *id);

/* guard.c */

/* Misuse if an output would destroy an input, another output or a file of another format. */
void cli_guard_files(const cli_command *command, const cli_option *options);

/* output.c */

void cli_open_output(void);
int cli_flush(void *unused);
/* Leaves the streams so that readers refuse them, and old files as they were. */
void cli_abandon_output(void);
/* The parts of that which a signal handler may do. */
void cli_mark_text_failed(bool within_row);
void cli_discard_files(void);

#endif
