/* The command's outputs. Either all of them are completed, or all are abandoned. */
#include "cli/internal.h"
#include "fd/stream/stream.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    cli_file file;
    const fd_write_options *options;
    fd_writer *writer;
    fd_sink sink;
    volatile bool
        needs_mark; /* is it text that a reader would take for complete if it ended now? */
} output;

enum { MAX_OUTPUTS = 4 };

static output outputs[MAX_OUTPUTS]; /* the first is -o or standard output */
static size_t output_count;
static cli_file replacement;

static int refuse_terminal(const output *out)
{
    if (out->options->encoding != FD_TEXT && isatty(out->file.descriptor))
        return fd_misuse("binary output is not written to a terminal; use -o, a pipe or a file");
    return 0;
}

static int open_stream(void *context, const fd_columns *columns)
{
    output *out = context;
    if (refuse_terminal(out))
        return -1;
    cli_catch_interrupts();
    out->needs_mark =
        out->options->encoding == FD_TEXT && !out->file.target[0] && !isatty(out->file.descriptor);
    out->writer = fd_writer_open(out->file.descriptor, out->file.name, columns, out->options);
    return out->writer ? 0 : -1;
}

static int write_block(void *context, const fd_block *block)
{
    const output *out = context;
    cli_clear_progress();
    cli_defer_signals();
    int status = fd_write(out->writer, block);
    cli_resume_signals();
    return status;
}

static int close_stream(output *out, bool complete)
{
    fd_writer *writer = out->writer;
    out->writer = NULL;
    cli_defer_signals();
    int status = writer ? fd_writer_close(writer, complete) : 0;
    cli_resume_signals();
    out->needs_mark = false;
    return status;
}

static output *add_output(const char *path, const fd_write_options *options)
{
    if (output_count == MAX_OUTPUTS)
        cli_misuse("more than %d output files", MAX_OUTPUTS);
    output *out = &outputs[output_count++];
    out->options = options;
    out->sink = (fd_sink){open_stream, write_block, out};
    cli_check(cli_file_open(&out->file, path));
    return out;
}

/* Before any work, so that a long fit is not lost to a mistyped folder. */
void cli_open_output(void)
{
    cli_check(refuse_terminal(add_output(cli.output, &cli.writing)));
}

const fd_sink *cli_sink(void)
{
    return &outputs->sink;
}

const fd_sink *cli_side_sink(const char *path)
{
    static const fd_write_options text = {FD_TEXT, 0};
    return &add_output(path, &text)->sink;
}

static int write_bytes(const cli_file *file, const fd_buffer *bytes)
{
    if (bytes->failed)
        return fd_fail("%s: out of memory", file->name);
    return fd_write_all(file->descriptor, file->name, bytes->bytes, bytes->size);
}

void cli_write(const fd_buffer *bytes)
{
    cli_clear_progress();
    cli_check(write_bytes(&outputs->file, bytes));
}

int cli_replace_file(const char *path, const fd_buffer *bytes)
{
    cli_file *file = &replacement;
    int status = cli_file_open(file, path) || write_bytes(file, bytes) ? -1 : 0;
    /* A checkpoint has to outlast the machine, not just the process. */
    if (status == 0 && file->target[0] && fsync(file->descriptor) && errno != EINVAL)
        status = fd_fail("%s: cannot write: %s", path, strerror(errno));
    if (status == 0 && (cli_file_close(file) || cli_file_commit(file)))
        status = -1;
    cli_file_discard(file);
    return status;
}

int cli_flush(void *unused)
{
    (void)unused;
    int status = 0;
    cli_defer_signals();
    for (size_t i = 0; status == 0 && i < output_count; i++)
        status = outputs[i].writer ? fd_writer_flush(outputs[i].writer) : 0;
    cli_resume_signals();
    return status;
}

/* The main output comes last each time, so that it is whole only if the others are. */
int cli_finish(void)
{
    cli_clear_progress();
    for (size_t i = output_count; i--;) {
        cli_check(close_stream(&outputs[i], true));
        cli_check(cli_file_close(&outputs[i].file));
    }
    cli_yield_to_signal();
    for (size_t i = output_count; i--;)
        cli_check(cli_file_commit(&outputs[i].file));
    return 0;
}

void cli_abandon_output(void)
{
    for (size_t i = 0; i < output_count; i++)
        close_stream(&outputs[i], false);
    cli_discard_files();
}

void cli_mark_text_failed(bool within_row)
{
    static const char mark[] = "\n" FD_ERROR_LINE "\n";
    for (const output *out = outputs; out < outputs + output_count; out++)
        if (out->needs_mark) {
            fd_stop_writing(); /* or another thread's rows could follow the mark */
            cli_write_text(out->file.descriptor, within_row ? mark : mark + 1);
        }
}

void cli_discard_files(void)
{
    for (size_t i = 0; i < output_count; i++)
        cli_file_discard(&outputs[i].file);
    cli_file_discard(&replacement);
}
