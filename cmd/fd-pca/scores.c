#include "scores.h"

#include "fd/stream/filter.h"
#include "fd/stream/table.h"

#define KIND "fdhmm-basis"

/* With many rows and many points, a few components cost far less than all of them. */
enum { MANY = 1024, FEW = 24 };

/* How many explain the share; one more than there are if all of them fall short. */
static size_t needed(const fd_basis *basis, double share)
{
    double explained = 0;
    for (size_t k = 0; k < basis->count && share < 1; k++)
        if ((explained += basis->variances[k]) >= share * basis->total)
            return k + 1;
    return basis->count + 1;
}

void fd_pca_keep(fd_pca *pca, size_t count, double share)
{
    if (count > pca->basis.count)
        fd_tell(FD_NOTICE, "%zu components were asked for, but there are only %zu", count,
                pca->basis.count);
    if (count == 0)
        count = needed(&pca->basis, share);
    pca->basis.count = FD_MIN(count, pca->basis.count);
}

int fd_pca_fit(fd_pca *pca, fd_reader *reader, size_t count, double share, size_t memory)
{
    if (fd_copy_columns(&pca->arena, fd_reader_columns(reader), &pca->columns) ||
        fd_layout_of(&pca->arena, &pca->columns, &pca->layout) ||
        !(pca->rows = fd_replay_load(reader, memory)))
        return -1;
    fd_rows rows = {.replay = pca->rows};
    bool large = FD_MIN(fd_replay_rows(pca->rows), pca->layout.width) >= MANY;
    size_t most = count ? count : large ? FEW : SIZE_MAX;
    fd_basis *basis = &pca->basis;
    if (fd_principal_components(&pca->arena, &pca->layout, NULL, &rows, most, basis))
        return -1;
    if (!count && basis->count == most && needed(basis, share) > most &&
        fd_principal_components(&pca->arena, &pca->layout, NULL, &rows, SIZE_MAX, basis))
        return -1;
    if (basis->count == 0)
        return fd_fail("principal components need at least two rows that differ");
    fd_pca_keep(pca, count, share);
    return 0;
}

static int describe(fd_keys *keys, void *object)
{
    fd_pca *pca = object;
    fd_keys_words(keys, "columns", &pca->columns.value_names, &pca->columns.values);
    return fd_basis_keys(keys, pca->columns.values, &pca->basis);
}

int fd_pca_read(fd_pca *pca, const char *path)
{
    if (fd_keys_read(KIND, path, &pca->arena, describe, pca))
        return -1;
    return fd_layout_of(&pca->arena, &pca->columns, &pca->layout);
}

int fd_pca_print(fd_pca *pca, fd_buffer *out)
{
    return fd_keys_print(KIND, out, describe, pca);
}

void fd_pca_free(fd_pca *pca)
{
    fd_replay_free(pca->rows);
    fd_arena_free(&pca->arena);
}

static int score(const void *projector, const fd_block *block, double *out, void *work)
{
    fd_project(projector, block->values, block->rows, out, work);
    return 0;
}

static int write_scores(fd_pca *pca, const char **names, fd_reader *reader, const fd_sink *sink)
{
    const fd_projector *projector = fd_projector_new(&pca->arena, &pca->layout, &pca->basis, false);
    if (!projector)
        return -1;
    size_t work = fd_project_work(projector) * sizeof(double);
    fd_mapping mapping = {pca->basis.count, names, work, score, projector};
    return fd_filter(reader, pca->rows, &mapping, sink);
}

static int tabulate_variances(fd_pca *pca, fd_table *table)
{
    static const char *const names[] = {"variance", "share", "cumulative"};
    double *values = fd_doubles(&pca->arena, table->rows * FD_COUNT(names)), sum = 0;
    if (!values)
        return -1;
    table->width = FD_COUNT(names);
    table->value_names = names;
    table->values = values;
    for (size_t k = 0; k < table->rows; k++) {
        sum += *values++ = pca->basis.variances[k];
        *values++ = FD_MIN(pca->basis.variances[k] / pca->basis.total, 1);
        *values++ = FD_MIN(sum / pca->basis.total, 1);
    }
    return 0;
}

int fd_pca_write(fd_pca *pca, fd_pca_table which, fd_reader *reader, const fd_sink *sink)
{
    const fd_basis *basis = &pca->basis;
    const char **names = fd_numbered_names(&pca->arena, "pc", basis->count);
    if (!names)
        return -1;
    if (which == FD_PCA_SCORES)
        return write_scores(pca, names, reader, sink);
    fd_table table = {basis->count,  basis->width, basis->functions, pca->columns.value_names,
                      {"component"}, {names}};
    if (which == FD_PCA_MEAN)
        table = (fd_table){1, basis->width, basis->mean, .value_names = pca->columns.value_names};
    if (which == FD_PCA_VARIANCE && tabulate_variances(pca, &table))
        return -1;
    return fd_write_table(sink, &table, 1);
}
