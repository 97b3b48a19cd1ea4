/* Everything that goes to standard error, and how a command ends on an error. */
#include "cli/internal.h"
#include "fd/num/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* Seconds. Work that ends within the first shows no progress at all. */
#define PROGRESS_DELAY 0.5
#define PROGRESS_INTERVAL 0.1
#define ERASE_LINE "\r\033[K"

static const char *program = "fdhmm";
static atomic_bool progress_shown;

void cli_write_text(int descriptor, const char *text)
{
    while (*text) {
        ssize_t size = write(descriptor, text, strlen(text));
        if (size >= 0)
            text += size;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return;
    }
}

void cli_clear_progress(void)
{
    if (atomic_exchange(&progress_shown, false))
        cli_write_text(STDERR_FILENO, ERASE_LINE);
}

/* One write a message, so that those of a pipeline do not mix. Quoted input may hold any byte. */
static void say(const char *message, size_t width, const char *end)
{
    char line[4 * FD_MESSAGE_SIZE + 128];
    size_t size = (size_t)snprintf(line, sizeof line, "%.64s: ", program);
    for (const char *at = message; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if ((byte < ' ' && byte != '\t' && byte != '\n') || byte == 0x7f)
            size += (size_t)snprintf(line + size, sizeof line - size, "\\x%02x", byte);
        else
            line[size++] = *at;
    }
    size = FD_MIN(size, width);
    snprintf(line + size, sizeof line - size, "%s", end);
    cli_clear_progress();
    cli_write_text(STDERR_FILENO, line);
}

static void show_progress(const char *message)
{
    static double due;
    double now = fd_seconds();
    if (due == 0)
        due = now + PROGRESS_DELAY;
    if (now < due)
        return;
    due = now + PROGRESS_INTERVAL;
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window))
        return; /* not a terminal */
    say(message, (window.ws_col ? window.ws_col : 80U) - 1, "");
    progress_shown = true;
}

/* A setting's flag is its field's name with hyphens, but for these. */
static void name_flag(const char *field, char *name, size_t size)
{
    static const char *const flags[][2] = {
        {"columns", "-c"},  {"covariance", "--cov"}, {"emission", "-e"},
        {"fixed", "--fix"}, {"missing", "--na"},     {"model", "-m"},
        {"states", "-k"},   {"tolerance", "--tol"},  {"max_iterations", "--max-iter"},
    };
    snprintf(name, size, "--%s", field);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    for (size_t i = 0; i < FD_COUNT(flags); i++)
        if (strcmp(field, flags[i][0]) == 0)
            snprintf(name, size, "%s", flags[i][1]);
}

static void hear(fd_level level, const char *message)
{
    if (cli.quiet || (level == FD_DETAIL && !cli.verbose))
        return;
    if (level == FD_PROGRESS) {
        show_progress(message);
    } else if (level == FD_TABLE_ROW) {
        cli_clear_progress();
        dprintf(STDERR_FILENO, "%s\n", message);
    } else {
        say(message, SIZE_MAX, "\n");
    }
}

void cli_die(void)
{
    cli_yield_to_signal();
    int status = fd_error_is_misuse() ? 2 : 1;
    say(fd_error(), SIZE_MAX, "\n");
    cli_abandon_output();
    _exit(status);
}

void cli_misuse(const char *format, ...)
{
    char message[FD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fd_set_error(true, "%s", message);
    cli_die();
}

void cli_check(int status)
{
    if (status < 0)
        cli_die();
}

void *cli_need(void *pointer)
{
    if (!pointer)
        cli_die();
    return pointer;
}

void cli_begin(const char *name)
{
    program = name;
    fd_set_listener(hear);
    fd_set_setting_namer(name_flag);
    cli_catch_faults(name);
#ifdef M_ARENA_MAX
    /* glibc reserves 64 MB of addresses for the heap of each thread. */
    if (fd_address_space() < SIZE_MAX)
        mallopt(M_ARENA_MAX, 1);
#endif
}
