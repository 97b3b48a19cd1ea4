#include "report.h"

#include "fd/stream/number.h"

#include <string.h>

void fd_report_number(fd_buffer *out, double value)
{
    char text[FD_NUMBER_SIZE];
    fd_appendf(out, "\t%.*s", (int)fd_format_number(value, 0, text), text);
}

void fd_report_label(fd_buffer *out, fd_label label)
{
    bool quoted = false;
    for (size_t i = 0; i < label.size; i++)
        quoted |= strchr("\t\r\n\"", label.bytes[i]) != NULL;
    fd_append(out, "\t\"", 1 + quoted);
    for (size_t i = 0; i < label.size; i++) {
        fd_append(out, label.bytes + i, 1);
        fd_append(out, "\"", label.bytes[i] == '"');
    }
    fd_append(out, "\"", quoted);
}
