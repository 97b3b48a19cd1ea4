/* A regression for people: where it is small, each state's equation in the data's own units. */
#include "hmm/emission/regression/regression.h"

#include <string.h>

enum { MOST_TERMS = 16, MOST_COLUMNS = 8 };

static const fd_scoring *scoring_of(const fd_features *features, const fd_feature_group *group)
{
    return group->covariate ? &group->covariate->scoring : &features->scoring;
}

static bool has_equations(const fd_features *features)
{
    for (size_t g = 0; g < features->group_count; g++)
        if (features->groups[g].spline || scoring_of(features, &features->groups[g])->projects)
            return false;
    return features->count && features->count <= MOST_TERMS &&
           features->scoring.width <= MOST_COLUMNS;
}

/* Appends one feature's term, and returns what its centre and mean take from the constant. */
static double append_term(const fd_model *model, const fd_feature_group *group, size_t index,
                          double coefficient, fd_buffer *out)
{
    const fd_regression *self = fd_regression_of(model);
    const fd_covariate *covariate = group->covariate;
    const fd_scoring *scoring = scoring_of(&self->features, group);
    bool is_word = covariate && covariate->levels;
    const fd_variable *given =
        covariate ? &model->design.given.each[covariate->columns[is_word ? 0 : index]] : NULL;
    double slope = is_word ? coefficient : coefficient / scoring->units[index];
    fd_appendf(out, " %+.6g %s", slope, given ? given->name : model->columns.value_names[index]);
    if (group->lag)
        fd_appendf(out, "[-%zu]", model->design.lags[group->lag - 1]);
    if (given && is_word)
        fd_appendf(out, "=%s", given->levels[index]);
    return coefficient * self->means[group->first + index] +
           (is_word ? 0 : slope * scoring->centre[index]);
}

static void append_equations(const fd_model *model, size_t state, fd_buffer *out)
{
    const fd_features *features = &fd_regression_of(model)->features;
    const fd_gauss_model *gauss = model->parameters;
    size_t width = model->columns.values;
    double coefficients[MOST_TERMS * MOST_COLUMNS], curves[MOST_TERMS * MOST_COLUMNS];
    fd_state_coefficients(model, state, coefficients, curves);
    for (size_t j = 0; j < width; j++) {
        double constant = gauss->means[state * width + j];
        fd_appendf(out, "%s =", model->columns.value_names[j]);
        for (const fd_feature_group *g = features->groups;
             g < features->groups + features->group_count; g++)
            for (size_t i = 0; i < g->count; i++)
                constant -=
                    append_term(model, g, i, coefficients[(g->first + i) * MOST_COLUMNS + j], out);
        fd_appendf(out, " %+.6g\n", constant);
    }
}

_Static_assert((int)MOST_COLUMNS == (int)FD_PAD, "the coefficients' rows are padded");

void fd_regression_summarize(const fd_model *model, size_t state, fd_buffer *out)
{
    const fd_regression *self = fd_regression_of(model);
    const fd_features *features = &self->features;
    fd_gauss_summarize(model, state, out);
    if (state != SIZE_MAX) {
        if (has_equations(features))
            append_equations(model, state, out);
        return;
    }
    if (features->transform.kind)
        fd_appendf(out, "transform %s\n", fd_transform_name(features->transform.kind));
    for (size_t i = 0; i < features->lag_count; i++)
        fd_appendf(out, "%s%zu%s", i ? "," : "lags ", model->design.lags[i],
                   i + 1 < features->lag_count ? "" : "\n");
    for (size_t c = 0; c < features->covariate_count; c++) {
        const fd_covariate *covariate = &features->covariates[c];
        const char *name = covariate->scoring.width > 1
                               ? covariate->scoring.layout->component[0].name
                               : model->design.given.each[covariate->columns[0]].name;
        fd_appendf(out, "%s%s%s%s", c ? ", " : "given ", name,
                   covariate->splines > 1 ? " (smooth)" : "",
                   c + 1 < features->covariate_count ? "" : "\n");
    }
    if (features->count)
        fd_appendf(out,
                   "%zu features; effective parameters: %.0f pooled, %.0f in the states' slopes\n",
                   features->count, self->pooled_parameters, self->slope_parameters);
}
