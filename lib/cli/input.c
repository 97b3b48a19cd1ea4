/* The inputs that the shared options name. */
#include "cli/cli.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

fd_reader *cli_open_reader(void)
{
    return cli_need(fd_reader_open(cli.files, cli.file_count, &cli.reading));
}

bool cli_has_input(void)
{
    if (cli.file_count || (cli.model && strcmp(cli.model, "-") == 0) || isatty(STDIN_FILENO))
        return cli.file_count > 0;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    int waiting = 0;
    return poll(&input, 1, -1) < 0 || (ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting);
}
