/* The command line: a command's own options and the shared ones, in one table. */
#include "cli/internal.h"
#include "fd/num/kernels.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cli_settings cli = {.seed = 1, .reading.idle = cli_flush};

/* Shared options that cli_parse turns into settings. */
static size_t threads, digits;
static int decimal;
static bool binary, header, no_header, help, version;

static const struct {
    unsigned group; /* 0: every command */
    cli_option option;
} shared[] = {
    {CLI_MODEL,
     {.letter = 'm',
      .name = "model",
      .argument = "FILE",
      .kind = CLI_INPUT,
      .target = &cli.model,
      .help = "read the model from FILE",
      .format = CLI_MODEL_FORMAT}},
    {CLI_COLUMNS,
     {.letter = 'c',
      .name = "columns",
      .argument = "COLS",
      .kind = CLI_LIST,
      .target = &cli.reading.columns,
      .help = "value columns: names, numbers from 1 or ranges, separated by commas"}},
    {CLI_READS,
     {.name = "seq",
      .argument = "COL",
      .kind = CLI_TEXT,
      .target = &cli.reading.seq,
      .help = "begin a sequence where this column changes"}},
    {CLI_READS,
     {.name = "seq-length",
      .argument = "N",
      .kind = CLI_COUNT,
      .target = &cli.reading.seq_length,
      .help = "begin a sequence every N rows",
      .least = 1}},
    {CLI_READS,
     {.name = "na",
      .argument = "TEXT",
      .kind = CLI_LINES,
      .target = &cli.reading.missing,
      .help = "a spelling of NA; may be repeated; none says that -999 is real"}},
    {CLI_READS,
     {.name = "skip",
      .argument = "N",
      .kind = CLI_COUNT,
      .target = &cli.reading.skip,
      .help = "pass over the first N lines of each file"}},
    {CLI_READS,
     {.name = "decimal",
      .argument = "point|comma",
      .kind = CLI_CHOICE,
      .target = &decimal,
      .help = "the decimal mark, where the numbers do not show it"}},
    {CLI_READS,
     {.name = "header",
      .kind = CLI_FLAG,
      .target = &header,
      .help = "the first row names the columns"}},
    {CLI_READS,
     {.name = "no-header",
      .kind = CLI_FLAG,
      .target = &no_header,
      .help = "the first row is data"}},
    {CLI_SEED,
     {.name = "seed",
      .argument = "N",
      .kind = CLI_COUNT,
      .target = &cli.seed,
      .help = "random seed (default 1)"}},
    {CLI_WRITES,
     {.letter = 'b',
      .name = "binary",
      .kind = CLI_FLAG,
      .target = &binary,
      .help = "write a binary stream"}},
    {CLI_WRITES,
     {.name = "digits",
      .argument = "N",
      .kind = CLI_COUNT,
      .target = &digits,
      .help = "significant digits (default: the fewest that read back exactly)",
      .least = 1,
      .most = 17}},
    {0,
     {.letter = 'o',
      .name = "output",
      .argument = "FILE",
      .kind = CLI_OUTPUT,
      .target = &cli.output,
      .help = "write to FILE, which a failed run leaves as it was"}},
    {0,
     {.letter = 'j',
      .name = "threads",
      .argument = "N",
      .kind = CLI_COUNT,
      .target = &threads,
      .help = "use N threads (default: one for each usable CPU)",
      .least = 1}},
    {0,
     {.letter = 'q',
      .name = "quiet",
      .kind = CLI_FLAG,
      .target = &cli.quiet,
      .help = "report errors only"}},
    {0,
     {.letter = 'v',
      .name = "verbose",
      .kind = CLI_FLAG,
      .target = &cli.verbose,
      .help = "report details of the work"}},
    {0,
     {.letter = 'h', .name = "help", .kind = CLI_FLAG, .target = &help, .help = "print this help"}},
    {0, {.name = "version", .kind = CLI_FLAG, .target = &version, .help = "print the version"}},
};

/* getopt_long returns LONG_CODE + i for the long form of option i. */
enum { MAX_OPTIONS = 64, LONG_CODE = 256, SPELLING_SIZE = 64 };

static cli_option options[MAX_OPTIONS + 1];
static bool given[MAX_OPTIONS];
static size_t option_count;

static const cli_option *find_option(const char *name, size_t size)
{
    for (const cli_option *option = options; option->name; option++)
        if (strncmp(option->name, name, size) == 0 && !option->name[size])
            return option;
    return NULL;
}

/* The first option of a name wins, so a command may redefine a shared one. */
static void add_option(const cli_option *option)
{
    if (option_count == MAX_OPTIONS)
        abort();
    if (!find_option(option->name, strlen(option->name)))
        options[option_count++] = *option;
}

/* As the manual calls it: by its letter, if it has one. */
static const char *spell(const cli_option *option, char out[SPELLING_SIZE])
{
    if (option->letter)
        snprintf(out, SPELLING_SIZE, "-%c", option->letter);
    else
        snprintf(out, SPELLING_SIZE, "--%s", option->name);
    return out;
}

/* Parsing. */

static const cli_option *option_of_code(int code)
{
    for (const cli_option *option = options; code && option->name; option++)
        if (code == option->letter || code == LONG_CODE + (option - options))
            return option;
    return NULL;
}

static _Noreturn void reject(const char *program, int code, const char *word)
{
    const cli_option *option = option_of_code(optopt);
    char name[SPELLING_SIZE];
    if (option && code == ':')
        cli_misuse("%s needs an argument (%s)", spell(option, name), option->argument);
    if (option)
        cli_misuse("--%s takes no argument", option->name);
    if (optopt)
        cli_misuse("unknown option -%c; see %s --help", optopt, program);
    cli_misuse("unknown option %s; see %s --help", word, program);
}

static void read_options(const char *program, int argc, char **argv)
{
    struct option longs[MAX_OPTIONS + 1] = {{0}};
    char letters[2 * MAX_OPTIONS + 2] = ":", *end = letters + 1, name[SPELLING_SIZE];
    for (size_t i = 0; i < option_count; i++) {
        bool has_argument = options[i].kind != CLI_FLAG;
        longs[i] = (struct option){options[i].name, has_argument, NULL, LONG_CODE + (int)i};
        if (options[i].letter)
            *end++ = options[i].letter;
        if (options[i].letter && has_argument)
            *end++ = ':';
    }
    for (int code; !help && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        const cli_option *option = option_of_code(code);
        if (!option)
            reject(program, code, argv[FD_MIN(optind, argc) - 1]);
        if (cli_read_argument(option, optarg, given[option - options]))
            cli_misuse("%s: \"%s\" is not %s", spell(option, name), optarg, fd_error());
        given[option - options] = true;
    }
}

static _Noreturn void describe(const cli_command *command)
{
    fd_buffer text = {0};
    if (help)
        cli_print_help(&text, command, options);
    else if (version)
        fd_appendf(&text, "%s (fdhmm) %s\n", command->name, FD_VERSION);
    else
        cli_print_completion(&text, command, options);
    cli.output = NULL;
    cli_open_output();
    cli_write(&text);
    free(text.bytes);
    exit(cli_finish());
}

void cli_parse(const cli_command *command, int argc, char **argv)
{
    cli_begin(command->name);
    for (const cli_option *option = command->options; option && option->name; option++)
        add_option(option);
    for (size_t i = 0; i < FD_COUNT(shared); i++)
        if (!shared[i].group || shared[i].group & command->shared)
            add_option(&shared[i].option);
    if ((argc == 2 || argc == 3) && strcmp(argv[1], "--bash-completion") == 0) {
        /* For make install, which may give the command another name. */
        cli_command installed = *command;
        installed.name = argc == 3 ? argv[2] : command->name;
        describe(&installed);
    }
    read_options(command->name, argc, argv);
    cli_check(fd_check_kernels());
    if (help || version)
        describe(command);

    cli.files = (const char *const *)argv + optind;
    cli.file_count = (size_t)(argc - optind);
    if (cli.file_count && !(command->shared & (CLI_READS | CLI_FILES)))
        cli_misuse("unexpected operand \"%s\"; usage: %s %s", cli.files[0], command->name,
                   command->usage);
    cli_exclusive("seq seq-length");
    cli_exclusive("header no-header");
    if (header || no_header)
        cli.reading.header = header ? FD_HEADER_PRESENT : FD_HEADER_ABSENT;
    if (cli_given("decimal"))
        cli.reading.decimal = decimal ? ',' : '.';
    cli.writing = (fd_write_options){binary ? FD_BINARY : FD_TEXT, (int)digits};
    fd_set_threads(threads);
    cli_guard_files(command, options);
    cli_open_output();
}

/* Which options were given. */

/* Takes the next of some space-separated names. NULL if this command lacks it. */
static const cli_option *next_option(const char **names)
{
    size_t size = strcspn(*names, " ");
    const cli_option *option = find_option(*names, size);
    *names += size + ((*names)[size] == ' ');
    return option;
}

static bool was_given(const cli_option *option)
{
    return option && given[option - options];
}

bool cli_given(const char *name)
{
    return was_given(next_option(&name));
}

void cli_exclusive(const char *names)
{
    for (const cli_option *first = NULL; *names;) {
        const cli_option *option = next_option(&names);
        char one[SPELLING_SIZE], other[SPELLING_SIZE];
        if (!was_given(option))
            continue;
        if (first)
            cli_misuse("%s and %s cannot be used together", spell(first, one),
                       spell(option, other));
        first = option;
    }
}

void cli_requires(const char *name, const char *others)
{
    const cli_option *dependent = next_option(&name);
    if (!was_given(dependent))
        return;
    char spelling[SPELLING_SIZE];
    fd_set_error(true, "%s needs", spell(dependent, spelling));
    for (const char *joint = ""; *others; joint = " or") {
        const cli_option *option = next_option(&others);
        if (was_given(option))
            return;
        if (option)
            fd_set_error(true, "%s%s %s", fd_error(), joint, spell(option, spelling));
    }
    cli_die();
}
