#include "fd/stream/table.h"

int fd_write_table(const fd_sink *sink, const fd_table *table, size_t sequence)
{
    const char *names[] = {"seq", table->label_names[0], table->label_names[1]};
    fd_columns columns = {1, names, table->width, table->value_names};
    while (columns.labels < FD_COUNT(names) && names[columns.labels])
        columns.labels++;
    if (sequence == 1 && sink->open(sink->context, &columns))
        return -1;
    char number[FD_COUNT_SIZE];
    fd_label seq = fd_label_of_count(sequence, number);
    for (size_t row = 0; row < table->rows; row++) {
        fd_label labels[FD_COUNT(names)] = {seq};
        for (size_t i = 1; i < columns.labels; i++)
            labels[i] = fd_label_of(table->labels[i - 1][row]);
        uint8_t begins = row == 0;
        fd_block block = {1, table->values + row * table->width, labels, &begins, .file = "-"};
        if (sink->write(sink->context, &block))
            return -1;
    }
    return 0;
}
