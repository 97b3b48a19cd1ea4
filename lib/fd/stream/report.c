#include "fd/stream/report.h"

#include <stdlib.h>

enum { BLOCK_CELLS = 1 << 16, BLOCK_TEXT = 1 << 20 };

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

static int make_room(fd_report *report)
{
    const fd_columns *columns = &report->columns;
    size_t most = report->gathered.most = BLOCK_CELLS / (columns->labels + columns->values) + 1;
    report->gathered.values = fd_doubles(&report->arena, most * columns->values);
    report->gathered.labels = fd_take(&report->arena, most * columns->labels, sizeof(fd_label));
    report->gathered.begins = fd_take(&report->arena, most, 1);
    return report->arena.failed ? -1 : 0;
}

double *fd_report_add(fd_report *report, const fd_label *passed, const fd_label *added, bool begins)
{
    fd_buffer *text = &report->gathered.text;
    bool full = report->gathered.rows == report->gathered.most || text->size > BLOCK_TEXT;
    if (full && (report->gathered.most ? fd_report_flush(report) : make_room(report)) < 0)
        return NULL;
    size_t row = report->gathered.rows++, count = report->columns.labels;
    for (size_t i = 0; i < count; i++) {
        fd_label label = i < report->passed ? passed[i] : added[i - report->passed];
        fd_append(text, label.bytes, label.size);
        report->gathered.labels[row * count + i].size = label.size;
    }
    report->gathered.begins[row] = begins;
    return text->failed ? NULL : report->gathered.values + row * report->columns.values;
}

int fd_report_flush(fd_report *report)
{
    fd_block block = {.rows = report->gathered.rows,
                      .values = report->gathered.values,
                      .labels = report->gathered.labels,
                      .begins = report->gathered.begins,
                      .file = "the output"};
    const char *bytes = report->gathered.text.bytes; /* only now has it stopped moving */
    for (size_t i = 0; i < block.rows * report->columns.labels; i++) {
        report->gathered.labels[i].bytes = bytes;
        bytes += report->gathered.labels[i].size;
    }
    report->gathered.rows = report->gathered.text.size = 0;
    return block.rows ? report->sink->write(report->sink->context, &block) : 0;
}

int fd_report_keep(fd_report *report, const fd_label *labels, bool begins)
{
    report->kept_begins = begins;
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
    double *room = fd_report_add(report, report->labels, added, report->kept_begins);
    for (size_t j = 0; room && j < report->columns.values; j++)
        room[j] = values[j];
    report->kept_begins = false;
    return room ? fd_report_flush(report) : -1;
}

void fd_report_free(fd_report *report)
{
    fd_arena_free(&report->arena);
    free(report->labels);
    free(report->kept.bytes);
    free(report->gathered.text.bytes);
}
