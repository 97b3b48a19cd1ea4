/*
 * l2             the values, with the quadrature weights
 * h1             those, then the slope between each two neighbours, weighted by their spacing
 * trunc:K        K scores, weighted by 1 / eigenvalue
 * mahalanobis:P  all scores, weighted by 1 / (eigenvalue + 1 / P); then, where the data spans less
 *                than the grid does, the rest of the curve, whose eigenvalue is 0
 */
#include "fd/curve/metric.h"

#include "fd/num/kernels.h"
#include "fd/stream/number.h"

#include <math.h>
#include <string.h>

typedef enum { L2, H1, TRUNC, MAHALANOBIS } metric_kind;

struct fd_metric_map {
    metric_kind kind;
    double parameter; /* K or P */
    fd_layout layout;
    fd_basis basis;
    const fd_projector *projector;
};

static bool has_parameter(const char *name, const char *prefix, double *parameter)
{
    size_t size = strlen(prefix);
    return strncmp(name, prefix, size) == 0 &&
           fd_parse_number(name + size, strlen(name + size), parameter) && *parameter > 0 &&
           isfinite(*parameter) && isfinite(1 / *parameter);
}

static int parse_name(const char *name, struct fd_metric_map *map)
{
    if (!name || strcmp(name, "l2") == 0)
        map->kind = L2;
    else if (strcmp(name, "h1") == 0)
        map->kind = H1;
    else if (has_parameter(name, "trunc:", &map->parameter) &&
             map->parameter == floor(map->parameter))
        map->kind = TRUNC;
    else if (has_parameter(name, "mahalanobis:", &map->parameter))
        map->kind = MAHALANOBIS;
    else
        return fd_misuse("\"%s\" is not a metric; use l2, h1, trunc:K with a whole K from 1, or "
                         "mahalanobis:P with P above 0",
                         name);
    return 0;
}

int fd_check_metric(const char *name, bool *learns)
{
    struct fd_metric_map map;
    if (parse_name(name, &map))
        return -1;
    if (learns)
        *learns = map.kind >= TRUNC;
    return 0;
}

static int weigh_slopes(fd_arena *arena, const fd_layout *layout, fd_metric *metric)
{
    metric->width = 2 * layout->width - layout->components;
    double *weights = fd_doubles(arena, fd_padded(metric->width));
    if (!(metric->weights = weights))
        return -1;
    memcpy(weights, layout->weights, layout->width * sizeof *weights);
    weights += layout->width;
    for (size_t c = 0; c < layout->components; c++)
        for (size_t i = 1; i < layout->component[c].points; i++)
            *weights++ = layout->component[c].positions[i] - layout->component[c].positions[i - 1];
    return 0;
}

static int weigh_scores(fd_arena *arena, struct fd_metric_map *map, fd_metric *metric)
{
    const fd_basis *basis = &map->basis;
    double ridge = map->kind == MAHALANOBIS ? 1 / map->parameter : 0;
    size_t rest = map->kind == MAHALANOBIS && basis->count < basis->width ? basis->width : 0;
    metric->width = basis->count + rest;
    double *weights = fd_doubles(arena, fd_padded(metric->width));
    map->projector = fd_projector_new(arena, &map->layout, basis, rest > 0);
    if (!(metric->weights = weights) || !map->projector)
        return -1;
    for (size_t k = 0; k < basis->count; k++)
        weights[k] = 1 / (basis->variances[k] + ridge);
    /* However large P is, rounding errors in the rest must not pass for a distance. */
    ridge = fmax(ridge, FD_RANK_FLOOR * basis->variances[0]);
    for (size_t j = 0; j < rest; j++)
        weights[basis->count + j] = map->layout.weights[j] / ridge;
    return 0;
}

/* Makes everything but the basis, which a metric that needs one must have by now. */
static int assemble(fd_arena *arena, const char *name, const struct fd_metric_map *parsed,
                    fd_metric *metric)
{
    struct fd_metric_map *map = fd_take(arena, 1, sizeof *map);
    name = name ? fd_copy_text(arena, name, strlen(name)) : "l2";
    if (!map || !name)
        return -1;
    *map = *parsed;
    *metric = (fd_metric){name, map->layout.width, map->layout.weights, map->kind == L2, map};
    if (map->kind == H1)
        return weigh_slopes(arena, &map->layout, metric);
    return map->kind == L2 ? 0 : weigh_scores(arena, map, metric);
}

int fd_metric_new(fd_arena *arena, const char *name, const fd_layout *layout, const fd_rows *rows,
                  fd_metric *metric)
{
    struct fd_metric_map map = {.layout = *layout};
    if (parse_name(name, &map))
        return -1;
    if (map.kind >= TRUNC) {
        size_t most =
            (size_t)fmin(map.kind == TRUNC ? map.parameter : INFINITY, (double)layout->width);
        if (fd_principal_components(arena, layout, NULL, rows, most, &map.basis))
            return -1;
        if (map.basis.count == 0)
            return fd_fail("metric %s needs at least two curves that differ", name);
        if (map.kind == TRUNC && (double)map.basis.count < map.parameter)
            return fd_fail("metric %s needs more principal components than the %zu that the data "
                           "has; use at most trunc:%zu",
                           name, map.basis.count, map.basis.count);
    }
    return assemble(arena, name, &map, metric);
}

int fd_metric_keys(fd_keys *keys, const fd_layout *layout, fd_metric *metric)
{
    bool reading = fd_keys_reading(keys);
    struct fd_metric_map map = {.layout = *layout};
    const char *name = reading ? "l2" : metric->name;
    if (fd_keys_has(keys, "metric", true))
        fd_keys_word(keys, "metric", &name);
    if (fd_keys_failed(keys))
        return -1;
    if (parse_name(name, &map))
        return fd_keys_reject(keys, "metric", 0, "%s", fd_error());
    if (!reading)
        map.basis = metric->map->basis;
    if (map.kind >= TRUNC && fd_basis_keys(keys, layout->width, &map.basis))
        return -1;
    if (map.kind == TRUNC && (double)map.basis.count != map.parameter)
        return fd_keys_reject(keys, "components", 0, "this does not match metric %s", name);
    return reading ? assemble(fd_keys_arena(keys), name, &map, metric) : 0;
}

size_t fd_metric_work(const fd_metric *metric)
{
    return metric->map->projector ? fd_project_work(metric->map->projector) : 0;
}

/* A slope across a gap is missing, like the values there. */
static void add_slopes(const fd_metric *metric, const double *row, double *out)
{
    const fd_layout *layout = &metric->map->layout;
    size_t at = layout->width;
    for (size_t c = 0; c < layout->components; c++) {
        const size_t *columns = layout->component[c].columns;
        for (size_t i = 1; i < layout->component[c].points; i++, at++)
            out[at] = (row[columns[i]] - row[columns[i - 1]]) / metric->weights[at];
    }
}

void fd_metric_map(const fd_metric *metric, const double *values, size_t rows, double *out,
                   double *work)
{
    const struct fd_metric_map *map = metric->map;
    if (map->projector) {
        fd_project(map->projector, values, rows, out, work);
        return;
    }
    for (size_t row = 0; row < rows; row++, values += map->layout.width, out += metric->width) {
        memcpy(out, values, map->layout.width * sizeof *out);
        if (map->kind == H1)
            add_slopes(metric, values, out);
    }
}
