/* A command that a signal ends leaves no temporary file, and no text that looks complete. */
#include "cli/internal.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* timeout(1) sends its signal twice at once. One that comes this much later is a second request. */
#define REPEAT_SECONDS 1.0

static const char *program;
static _Atomic double ending_since; /* 0 until a handler has begun */
static atomic_int pending, deferring;

static void set_handler(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_NODEFER};
    sigaction(number, &action, NULL);
}

static bool is_first_to_end(void)
{
    double never = 0;
    return atomic_compare_exchange_strong(&ending_since, &never, fd_seconds());
}

void cli_yield_to_signal(void)
{
    while (ending_since != 0)
        pause();
}

/* Dies of the same signal, so that the shell and make see what happened. */
static void die_of(int number)
{
    cli_discard_files();
    set_handler(number, SIG_DFL);
    raise(number);
}

static void end_if_pending(void)
{
    int number = atomic_exchange(&pending, 0);
    if (!number)
        return;
    cli_clear_progress();
    cli_mark_text_failed(deferring > 0); /* waits while a pipe is full */
    die_of(number);
}

/* The code that these interrupt cannot go on. */
static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGFPE || number == SIGILL || number == SIGABRT ||
           number == SIGSYS || number == SIGTRAP || number == SIGPIPE;
}

static void on_interrupt(int number)
{
    int saved_errno = errno;
    if (is_first_to_end()) {
        pending = number;
        if (deferring == 0 || is_fault(number))
            end_if_pending();
    } else if (fd_seconds() - ending_since >= REPEAT_SECONDS) {
        die_of(number);
    }
    errno = saved_errno;
}

void cli_defer_signals(void)
{
    deferring++;
}

void cli_resume_signals(void)
{
    if (--deferring == 0)
        end_if_pending();
}

static void on_bus_error(int number)
{
    (void)number;
    if (!is_first_to_end())
        cli_yield_to_signal();
    cli_clear_progress();
    cli_write_text(STDERR_FILENO, program);
    cli_write_text(STDERR_FILENO, ": an input file shrank or became unreadable while in use\n");
    cli_mark_text_failed(true);
    cli_discard_files();
    _exit(1);
}

/* What nohup, the shell or a debugging tool has set aside stays so. */
static void catch_if_default(int number)
{
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        set_handler(number, on_interrupt);
}

void cli_catch_interrupts(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,   SIGALRM, SIGUSR1,
                                SIGUSR2, SIGXCPU, SIGPROF, SIGVTALRM, SIGABRT, SIGSEGV,
                                SIGFPE,  SIGILL,  SIGSYS,  SIGTRAP};
    static atomic_flag caught = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&caught))
        return;
    for (size_t i = 0; i < FD_COUNT(fatal); i++)
        catch_if_default(fatal[i]);
}

void cli_catch_faults(const char *program_name)
{
    program = program_name;
    set_handler(SIGBUS, on_bus_error);
    set_handler(SIGPIPE, on_interrupt); /* quiet even under a parent that ignores it */
    set_handler(SIGXFSZ, SIG_IGN);      /* the write then fails, as on a full disk */
}
