/* Results on their way to a sink: the input's labels, then added labels, then added values. */
#ifndef FD_STREAM_REPORT_H
#define FD_STREAM_REPORT_H

#include "fd/stream/stream.h"

/* All zeros can be freed. */
typedef struct {
    fd_arena arena; /* lasts as long as the report */
    const fd_sink *sink;
    fd_columns columns;
    size_t passed;         /* labels taken from the input */
    const fd_label *names; /* that fd_report_rows picks its added labels from */
    fd_label *labels;
    size_t capacity;
    /* One input row's labels, kept for lines that are written later. */
    fd_buffer kept;
    uint8_t begins;
} fd_report;

/* Opens the sink with the first `passed` labels of the input. */
int fd_report_open(fd_report *report, const fd_columns *input, size_t passed,
                   const fd_columns *added);
/* A row for each of the block's. Each added label is given by its place in `names`. */
int fd_report_rows(fd_report *report, const fd_block *block, const uint32_t *picks,
                   const double *values);
/* A report writes either rows or lines. A line has the labels that were last kept. */
int fd_report_keep(fd_report *report, const fd_label *labels, bool begins);
int fd_report_line(fd_report *report, const fd_label *added, const double *values);
void fd_report_free(fd_report *report);

#endif
