/* No output destroys a file that the command reads or writes, or one of another format. */
#include "cli/internal.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_SIZE = 4096 };

static const char *shown(const char *path, const char *standard)
{
    return strcmp(path, "-") == 0 ? standard : path;
}

/* The path that a file option names, or NULL. Without -o, the main output is "-". */
static const char *path_of(const cli_option *option, cli_kind kind)
{
    if (option->kind != kind)
        return NULL;
    const char *path = *(const char *const *)option->target;
    return !path && option->target == &cli.output ? "-" : path;
}

static bool leads_to(const char *path, int standard, const cli_file_id *file, cli_file_id *own)
{
    return cli_identify_file(path, standard, own) && own->device == file->device &&
           own->inode == file->inode && strcmp(own->name, file->name) == 0;
}

static void spare_input(const char *input, const char *output, const cli_file_id *written)
{
    cli_file_id id;
    if (leads_to(input, STDIN_FILENO, written, &id) && !id.name[0])
        cli_misuse("%s is both an output and an input (%s); write to another file",
                   shown(output, "standard output"), shown(input, "standard input"));
}

/* An empty file, as mktemp makes, holds nothing that could be lost. */
static void spare_other_format(const char *path, const char *format)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char head[HEAD_SIZE] = "";
    int descriptor = open(path, O_RDONLY);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, head, sizeof head - 1);
    if (descriptor >= 0)
        close(descriptor);
    const char *word = head + (strncmp(head, byte_order_mark, 3) == 0 ? 3 : 0);
    while (*(word += strspn(word, " \t\r\n")) == '#') /* a comment */
        word += strcspn(word, "\n");
    if (size != 0 && strncmp(word, format, strlen(format)) != 0)
        cli_misuse("%s holds something other than an %s file, and is not replaced; name another "
                   "file for the output, or remove it first",
                   path, format);
}

static void guard_output(const cli_command *command, const cli_option *options,
                         const cli_option *output)
{
    const char *path = path_of(output, CLI_OUTPUT);
    const char *format = output->target == &cli.output ? command->format : output->format;
    cli_file_id written, id;
    if (!path || !cli_identify_file(path, STDOUT_FILENO, &written))
        return;
    for (size_t i = 0; i < cli.file_count; i++)
        spare_input(cli.files[i], path, &written);
    bool reads_standard_input = !cli.file_count && command->shared & (CLI_READS | CLI_FILES);
    if (reads_standard_input)
        spare_input("-", path, &written);
    for (const cli_option *other = options; other->name; other++) {
        const char *input = path_of(other, CLI_INPUT), *second = path_of(other, CLI_OUTPUT);
        bool updates = format && other->format && strcmp(format, other->format) == 0;
        if (input && !(updates && written.replaceable))
            spare_input(input, path, &written);
        if (second && other != output && written.replaceable &&
            leads_to(second, STDOUT_FILENO, &written, &id))
            cli_misuse("%s is named for two different outputs", path);
    }
    if (format && written.replaceable && !written.name[0])
        spare_other_format(path, format);
}

void cli_guard_files(const cli_command *command, const cli_option *options)
{
    for (const cli_option *option = options; option->name; option++)
        guard_output(command, options, option);
}
