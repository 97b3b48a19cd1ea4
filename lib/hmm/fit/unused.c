#include "hmm/fit/unused.h"

#include <math.h>
#include <string.h>

enum { JUDGED_ROWS = 100 };

void fd_judge_labels(const fd_data *data, const fd_block *block, fd_label_kind *kinds)
{
    for (size_t row = 0; row < block->rows && data->rows + row < JUDGED_ROWS; row++)
        for (size_t column = 1; column < fd_reader_columns(data->reader)->labels; column++) {
            double value;
            if (kinds[column] == FD_NOT_NUMERIC)
                continue;
            if (fd_label_number(data->reader, block, row, column, &value) < 0)
                kinds[column] = FD_NOT_NUMERIC;
            else if (!isnan(value))
                kinds[column] = FD_NUMERIC;
        }
}

static bool is_among(const fd_variables *variables, const char *name)
{
    for (size_t i = 0; i < variables->count; i++)
        if (strcmp(variables->each[i].name, name) == 0)
            return true;
    return false;
}

/* An id, as fd-grid gives each curve, names a row and is no measurement. */
static bool is_used(const fd_data *data, const char *name)
{
    return strcmp(name, "id") == 0 || (data->labels.name && strcmp(data->labels.name, name) == 0) ||
           is_among(&data->design.values, name) || is_among(&data->design.given, name) ||
           is_among(&data->design.trans, name);
}

int fd_report_unused(fd_data *data, const fd_label_kind *kinds)
{
    const fd_columns *columns = fd_reader_columns(data->reader);
    const char **names = fd_take(&data->arena, columns->labels, sizeof *names);
    if (!names)
        return -1;
    size_t count = 0, seq = fd_reader_seq_label(data->reader);
    for (size_t column = 1; column < columns->labels; column++)
        if (kinds[column] == FD_NUMERIC && column != seq &&
            !is_used(data, columns->label_names[column]))
            names[count++] = columns->label_names[column];
    char list[FD_LIST_SIZE];
    if (count)
        fd_tell(FD_NOTICE,
                "numeric column%s left out of the fit: %s; choose with " FD_SETTING("columns"),
                fd_plural(count), fd_list_names(names, count, list));
    return 0;
}
