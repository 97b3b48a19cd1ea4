#include "fd/stream/annotate.h"

#include "fd/stream/number.h"
#include "fd/stream/report.h"

enum { DIGITS = 6 };

typedef struct {
    fd_report report;
    const char *name;
} annotator;

/* The last value has no name. */
static int open_annotated(void *context, const fd_columns *columns)
{
    annotator *a = context;
    fd_columns added = {1, &a->name, columns->values - 1, columns->value_names};
    return fd_report_open(&a->report, columns, columns->labels, &added);
}

static int write_annotated(void *context, const fd_block *block)
{
    fd_report *report = &((annotator *)context)->report;
    size_t width = report->columns.values;
    for (size_t row = 0; row < block->rows; row++) {
        const double *values = block->values + row * (width + 1);
        char text[FD_NUMBER_SIZE];
        fd_label number = {text, fd_format_number(values[width], DIGITS, text)};
        double *room = fd_report_add(report, block->labels + row * report->passed, &number,
                                     block->begins[row]);
        if (!room)
            return -1;
        memcpy(room, values, width * sizeof *room);
    }
    return fd_report_flush(report);
}

int fd_filter_and_annotate(fd_reader *reader, fd_replay *replay, const fd_mapping *mapping,
                           const char *name, const fd_sink *sink)
{
    annotator a = {.name = name, .report.sink = sink};
    fd_mapping wider = *mapping;
    wider.width++;
    int status = fd_filter(reader, replay, &wider, &(fd_sink){open_annotated, write_annotated, &a});
    fd_report_free(&a.report);
    return status;
}
