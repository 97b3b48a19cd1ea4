/* Builds a command's output for a sink: some of the input's labels, added labels, then values. */
#ifndef FD_STREAM_REPORT_H
#define FD_STREAM_REPORT_H

#include "fd/stream/stream.h"

/* Set `sink`, and leave the rest 0. That can be freed. */
typedef struct {
    fd_arena arena; /* lasts as long as the report */
    const fd_sink *sink;
    fd_columns columns;
    size_t passed;         /* labels taken from the input */
    const fd_label *names; /* that fd_report_rows picks its added labels from */
    /* Private. */
    fd_label *labels;
    size_t capacity;
    fd_buffer kept;
    bool kept_begins;
    struct {
        size_t rows, most;
        double *values;
        fd_label *labels;
        uint8_t *begins;
        fd_buffer text;
    } gathered;
} fd_report;

/* Opens the sink with the first `passed` labels of the input. */
int fd_report_open(fd_report *report, const fd_columns *input, size_t passed,
                   const fd_columns *added);

/* A row for each of the block's. Each added label is given by its place in `names`. */
int fd_report_rows(fd_report *report, const fd_block *block, const uint32_t *picks,
                   const double *values);

/*
 * Or rows one by one, which are gathered into blocks so that all threads can write them. This
 * copies the passed and the added labels, and returns room for the values; NULL on failure.
 */
double *fd_report_add(fd_report *report, const fd_label *passed, const fd_label *added,
                      bool begins);
int fd_report_flush(fd_report *report);

/* Or lines, which are written at once, with the input's labels that were last kept. */
int fd_report_keep(fd_report *report, const fd_label *labels, bool begins);
int fd_report_line(fd_report *report, const fd_label *added, const double *values);

void fd_report_free(fd_report *report);

#endif
