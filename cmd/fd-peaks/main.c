#include "cli/cli.h"
#include "detector.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_SPACING = 100000 };

static fd_peak_options settings = {.threshold = 1};

static const cli_option options[] = {
    {.name = "value",
     .argument = "COL",
     .kind = CLI_TEXT,
     .target = &cli.reading.columns,
     .help = "the signal's column"},
    {.name = "width",
     .argument = "W",
     .kind = CLI_COUNT,
     .target = &settings.width,
     .help = "peaks are about W samples wide",
     .least = 1,
     .most = MAX_SPACING},
    {.name = "apart",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &settings.apart,
     .help = "and at least N apart (default 2W)",
     .least = 1,
     .most = MAX_SPACING},
    {.name = "sign",
     .argument = "either|positive|negative",
     .kind = CLI_CHOICE,
     .target = &settings.sign,
     .help = "which peaks to find (default either)"},
    {.name = "threshold",
     .argument = "X",
     .kind = CLI_NUMBER,
     .target = &settings.threshold,
     .help = "multiply the height that a peak needs (default 1)"},
    {0},
};

static const cli_command command = {
    .name = "fd-peaks",
    .summary = "find the peaks of a signal",
    .usage = "--value col --width W [option ...] [file ...]",
    .shared = CLI_READS | CLI_WRITES,
    .options = options,
};

typedef struct {
    const fd_sink *sink;
    fd_detector *detector;
    fd_buffer name; /* of the present sequence */
    bool has_peaks;
} sequence;

static int write_peak(sequence *s, const fd_peak *peak)
{
    char room[FD_COUNT_SIZE];
    fd_label name = {s->name.bytes, s->name.size};
    fd_label labels[] = {name, fd_label_of_count(peak->sample, room), name};
    double values[] = {peak->height, peak->interval};
    uint8_t begins = !s->has_peaks;
    s->has_peaks = true;
    fd_block row = {.rows = 1, .values = values, .labels = labels, .begins = &begins};
    return s->sink->write(s->sink->context, &row);
}

static int end_sequence(sequence *s)
{
    fd_peak peak;
    while (fd_detector_drain(s->detector, &peak))
        if (write_peak(s, &peak))
            return -1;
    s->has_peaks = false;
    s->name.size = 0;
    return 0;
}

static int scan_block(sequence *s, const fd_block *block, const fd_columns *columns)
{
    for (size_t row = 0; row < block->rows; row++) {
        if (block->begins[row]) {
            fd_label name = block->labels[row * columns->labels];
            if (end_sequence(s))
                return -1;
            fd_append(&s->name, name.bytes, name.size);
            if (s->name.failed)
                return -1;
        }
        if (fabs(block->values[row]) > FD_MAX_SAMPLE)
            return fd_fail_at(block, row,
                              "column %s: %g is beyond %g; if it marks a gap, give --na",
                              columns->value_names[0], block->values[row], FD_MAX_SAMPLE);
        fd_peak peak;
        if (fd_detect(s->detector, block->values[row], &peak) && write_peak(s, &peak))
            return -1;
    }
    return 0;
}

static int find_peaks(fd_reader *reader, const fd_sink *sink)
{
    const fd_columns *in = fd_reader_columns(reader);
    if (in->values != 1)
        return fd_misuse("--value names %zu columns; peaks are found in one", in->values);
    /* fd-grid --seq wants its column in the events too. */
    const char *subject = cli.reading.seq;
    const char *labels[] = {"seq", "sample", subject}, *values[] = {"height", "interval"};
    bool names_subject = subject && !fd_spells(fd_label_of(subject), "seq");
    fd_columns out = {names_subject ? 3 : 2, labels, FD_COUNT(values), values};
    fd_arena arena = {0};
    sequence s = {.sink = sink, .detector = fd_detector_new(&arena, &settings)};
    int status = s.detector ? sink->open(sink->context, &out) : -1;
    fd_block block;
    while (status == 0 && (status = fd_read(reader, &block)) > 0)
        status = scan_block(&s, &block, in);
    if (status == 0)
        status = end_sequence(&s);
    free(s.name.bytes);
    fd_arena_free(&arena);
    return status;
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    if (!cli.reading.columns || !settings.width)
        cli_misuse("give the signal's column with --value, and the peaks' width with --width");
    if (!settings.apart)
        settings.apart = 2 * settings.width;
    cli.reading.keep_blank = true; /* a blank row is a sample, as it is for fd-grid */
    fd_reader *reader = cli_open_reader();
    cli_check(find_peaks(reader, cli_sink()));
    fd_reader_close(reader);
    return cli_finish();
}
