#include "fd/stream/report.h"

#include <stdlib.h>

int fd_report_open(fd_report *report, const fd_columns *input, size_t passed,
                   const fd_columns *added)
{
    size_t count = passed + added->labels;
    const char **names = (const char **)fd_take(&report->arena, count, sizeof *names);
    if (report->arena.failed ||
        fd_reserve(&report->labels, &report->capacity, count, sizeof *report->labels) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        names[i] = i < passed ? input->label_names[i] : added->label_names[i - passed];
    report->passed = passed;
    report->columns = (fd_columns){count, names, added->values, added->value_names};
    return report->sink->open(report->sink->context, &report->columns);
}

int fd_report_rows(fd_report *report, const fd_block *block, const uint32_t *picks,
                   const double *values)
{
    size_t count = report->columns.labels, passed = report->passed;
    fd_block out = *block;
    out.values = values;
    out.mapped = false;
    if (count > passed) {
        if (fd_reserve(&report->labels, &report->capacity, out.rows * count, sizeof(fd_label)) < 0)
            return -1;
        const fd_label *from = block->labels, *names = report->names;
        fd_label *to = report->labels;
        for (size_t row = 0; row < block->rows; row++)
            for (size_t i = 0; i < count; i++)
                *to++ = i < passed ? *from++ : names[*picks++];
        out.labels = report->labels;
    }
    return report->sink->write(report->sink->context, &out);
}

int fd_report_keep(fd_report *report, const fd_label *labels, bool begins)
{
    report->begins = begins;
    report->kept.size = 0;
    for (size_t i = 0; i < report->passed; i++)
        fd_append(&report->kept, labels[i].bytes, labels[i].size);
    if (report->kept.failed)
        return -1;
    for (size_t i = 0, at = 0; i < report->passed; at += labels[i++].size)
        report->labels[i] = (fd_label){report->kept.bytes + at, labels[i].size};
    return 0;
}

int fd_report_line(fd_report *report, const fd_label *added, const double *values)
{
    for (size_t i = report->passed; i < report->columns.labels; i++)
        report->labels[i] = *added++;
    fd_block out = {
        .rows = 1, .values = values, .labels = report->labels, .begins = &report->begins};
    int status = report->sink->write(report->sink->context, &out);
    report->begins = 0;
    return status;
}

void fd_report_free(fd_report *report)
{
    fd_arena_free(&report->arena);
    free(report->labels);
    free(report->kept.bytes);
}
