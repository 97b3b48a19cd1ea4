#include "hmm/binding.h"

#include "hmm/emission/emission.h"
#include "hmm/fit/fit.h"

#include <stdlib.h>

/* Choosing the reader's value columns. */

static void want_points(const fd_variables *variables, size_t modelled, const char **names,
                        size_t *count)
{
    for (size_t i = 0, size, at; i < variables->count; i++) {
        const char *name = variables->each[i].name;
        double position;
        if (fd_split_name(name, &size, &position) &&
            !fd_find_name(names + modelled, *count - modelled, name, &at))
            names[(*count)++] = name;
    }
}

/* The model's numbers, and covariates that are points of a curve. Any other comes as a label. */
static const fd_columns *columns_wanted(fd_arena *arena, const fd_model *model, bool transitions)
{
    const fd_design *design = &model->design;
    fd_columns *wanted = fd_take(arena, 1, sizeof *wanted);
    const char **names = fd_take(
        arena, model->columns.values + design->given.count + design->trans.count, sizeof *names);
    if (arena->failed)
        return NULL;
    for (size_t j = 0; j < model->columns.values; j++)
        if (!fd_model_words(model, j))
            names[wanted->values++] = model->columns.value_names[j];
    size_t modelled = wanted->values;
    want_points(&design->given, modelled, names, &wanted->values);
    if (transitions)
        want_points(&design->trans, modelled, names, &wanted->values);
    wanted->value_names = names;
    return wanted;
}

static int plan_for_model(fd_arena *arena, const fd_input_options *options,
                          fd_read_options *reading)
{
    const fd_model *model = options->model;
    if (!model->emission && options->needs_columns)
        return fd_fail("the model has only a chain, and this needs one with an emission");
    fd_columns *logs = fd_take(arena, 1, sizeof *logs);
    if (!logs || !(logs->value_names = fd_numbered_names(arena, "logb", model->states)))
        return -1;
    logs->values = model->states;
    reading->wanted =
        model->emission ? columns_wanted(arena, model, !options->ignores_transitions) : logs;
    reading->whole = "logb";
    reading->fallback = model->emission && !options->needs_columns ? logs : NULL;
    return reading->wanted ? 0 : -1;
}

/* The columns that the emission's own options name. */
static int emission_picks(fd_arena *arena, const fd_fit_options *fit, fd_picked *picked)
{
    const fd_emission *emission = fd_chosen_emission(fit);
    *picked = (fd_picked){0};
    if (!emission)
        return -1;
    return emission->pick ? emission->pick(arena, fit, picked) : 0;
}

int fd_plan_reading(fd_arena *arena, const fd_input_options *options, fd_read_options *reading)
{
    static const char *const lists[] = {"given", "given-smooth", "trans-given"};
    if (options->model)
        return plan_for_model(arena, options, reading);
    fd_picked picked = {0};
    if (options->fit && emission_picks(arena, options->fit, &picked) < 0)
        return -1;
    if ((picked.numbers || picked.words) && !reading->columns) {
        reading->columns = picked.numbers;
        reading->table = true; /* V1 and V2 keep the names by which the emission knows them */
    }
    fd_buffer also = {0};
    for (size_t i = 0; i < FD_COUNT(lists); i++)
        if (fd_setting(options->fit, lists[i]))
            fd_appendf(&also, "%s%s", also.size ? "," : "", fd_setting(options->fit, lists[i]));
    reading->also = also.size ? fd_copy_text(arena, also.bytes, also.size) : NULL;
    free(also.bytes);
    return also.failed || arena->failed ? -1 : 0;
}

/* Binding. */

/* The list owns the binding's levels from then on. */
static fd_binding *add(fd_bindings *list, fd_binding binding)
{
    if (fd_reserve(&list->each, &list->capacity, list->count + 1, sizeof binding) < 0)
        return NULL;
    list->each[list->count] = binding;
    return &list->each[list->count++];
}

static int know_levels(fd_binding *binding, const fd_variable *variable)
{
    for (size_t i = 0; i < variable->level_count; i++)
        if (fd_dictionary_add(&binding->levels, fd_label_of(variable->levels[i]), NULL) < 0)
            return -1;
    binding->known = variable->level_count;
    return 0;
}

/* Values mostly come in the model's order, so the search begins at `*next`. */
static int bind_known(fd_bindings *list, const fd_reader *reader, fd_variable variable, bool learns,
                      size_t *next)
{
    const fd_columns *columns = fd_reader_columns(reader);
    fd_binding binding = {.variable = variable,
                          .column = *next,
                          .kind = variable.level_count ? FD_WORDS : FD_NUMBERS,
                          .learns = learns && variable.open};
    bool is_next =
        *next < columns->values && strcmp(columns->value_names[*next], variable.name) == 0;
    binding.is_label =
        variable.level_count || (!is_next && !fd_find_name(columns->value_names, columns->values,
                                                           variable.name, &binding.column));
    if (binding.is_label && fd_find_label(columns, variable.name, &binding.column) < 0)
        return -1;
    if (!binding.is_label)
        *next = binding.column + 1;
    fd_binding *added = add(list, binding);
    return added ? know_levels(added, &variable) : -1;
}

static int bind_covariates(fd_bindings *list, const fd_reader *reader,
                           const fd_variables *variables, bool learns, const char *whose)
{
    for (size_t i = 0, next = 0; i < variables->count; i++)
        if (bind_known(list, reader, variables->each[i], learns, &next) < 0)
            return fd_fail("the model's %s depend on %s: %s", whose, variables->each[i].name,
                           fd_error());
    return 0;
}

/* Adds the columns that one item names: a value, all the points of a component, or a label. */
static int bind_item(fd_bindings *list, const fd_reader *reader, const char *item, fd_binding like)
{
    const fd_columns *columns = fd_reader_columns(reader);
    size_t before = list->count;
    for (size_t j = 0; like.kind != FD_WORDS && j < columns->values; j++) {
        fd_binding point = like;
        point.variable.name = columns->value_names[j];
        point.column = j;
        point.kind = FD_NUMBERS;
        if (fd_names_column(fd_label_of(item), point.variable.name) && !add(list, point))
            return -1;
    }
    if (list->count == before) {
        like.is_label = true;
        if (fd_reader_find_label(reader, item, &like.column) < 0)
            return -1;
        like.variable.name = columns->label_names[like.column];
        if (!add(list, like))
            return -1;
    }
    for (const fd_binding *old = list->each; old < list->each + before; old++)
        for (size_t i = before; i < list->count; i++)
            if (old->is_label == list->each[i].is_label && old->column == list->each[i].column)
                return fd_misuse("the column \"%s\" is named twice", old->variable.name);
    return 0;
}

static int bind_list(fd_bound *bound, fd_bindings *list, const fd_reader *reader, const char *names,
                     fd_binding like)
{
    const fd_columns *columns = fd_reader_columns(reader);
    size_t column;
    like.learns = true;
    if (names && fd_find_name(columns->label_names, columns->labels, names, &column))
        return bind_item(list, reader, names, like); /* a name may hold a comma */
    for (const char *at = names; at;) {
        size_t size = strcspn(at, ",");
        const char *item = fd_copy_text(&bound->arena, at, size);
        if (!item || bind_item(list, reader, item + strspn(item, " "), like) < 0)
            return -1;
        at = at[size] ? at + size + 1 : NULL;
    }
    return 0;
}

static int bind_settings(fd_bound *bound, const fd_reader *reader, const fd_fit_options *fit)
{
    const char *lags = fd_setting(fit, "lags");
    fd_binding plain = {0}, smooth = {.variable.smooth = true, .kind = FD_NUMBERS};
    if (bind_list(bound, &bound->given, reader, fd_setting(fit, "given"), plain) < 0 ||
        bind_list(bound, &bound->given, reader, fd_setting(fit, "given-smooth"), smooth) < 0)
        return -1;
    return lags ? fd_parse_lags(&bound->arena, lags, &bound->design) : 0;
}

/* A column that the model's transitions already depend on keeps its levels and their numbers. */
static int bind_transitions(fd_bound *bound, const fd_reader *reader,
                            const fd_input_options *options)
{
    static const fd_variables none;
    const fd_variables *own = options->model ? &options->model->design.trans : &none;
    const char *numbers = fd_setting(options->fit, "trans-given");
    if (!options->by && !numbers)
        return bind_covariates(&bound->trans, reader, own, options->learns, "transitions");
    fd_binding words = {.variable.open = true, .kind = FD_WORDS};
    if (bind_list(bound, &bound->trans, reader, options->by, words) < 0 ||
        bind_list(bound, &bound->trans, reader, numbers, (fd_binding){0}) < 0)
        return -1;
    for (size_t i = 0; i < bound->trans.count; i++)
        for (const fd_variable *known = own->each; known && known < own->each + own->count;
             known++) {
            fd_binding *binding = &bound->trans.each[i];
            if (!known->level_count || !fd_spells(fd_label_of(known->name), binding->variable.name))
                continue;
            binding->kind = FD_WORDS;
            binding->learns = known->open;
            if (know_levels(binding, known) < 0)
                return -1;
        }
    return 0;
}

static void mark_values(const fd_bindings *list, bool *marked)
{
    for (size_t i = 0; i < list->count; i++)
        if (!list->each[i].is_label)
            marked[list->each[i].column] = true;
}

/* What is modelled is the reader's values less the covariates, and then the emission's words. */
static int bind_new_values(fd_bound *bound, const fd_reader *reader, const fd_fit_options *fit)
{
    const fd_columns *columns = fd_reader_columns(reader);
    fd_picked picked = {0};
    bool *is_given = fd_take(&bound->arena, columns->values, sizeof *is_given);
    if (!is_given || (fit && emission_picks(&bound->arena, fit, &picked) < 0))
        return -1;
    mark_values(&bound->given, is_given);
    mark_values(&bound->trans, is_given);
    if (!picked.words && !memchr(is_given, true, columns->values))
        return 0;
    for (size_t j = 0; j < columns->values; j++) {
        fd_binding value = {
            .variable.name = columns->value_names[j], .column = j, .kind = FD_NUMBERS};
        if (!is_given[j] && !add(&bound->values, value))
            return -1;
    }
    if (bind_list(bound, &bound->values, reader, picked.words, (fd_binding){.kind = FD_WORDS}) < 0)
        return -1;
    return bound->values.count
               ? 0
               : fd_misuse("every value column is a covariate, so none is left to model");
}

/* Settings may repeat what a given model has, but not change it. */
static int check_settings(const fd_reader *reader, const fd_fit_options *fit, const fd_design *own)
{
    fd_bound asked = {0};
    int status = bind_settings(&asked, reader, fit);
    if (status == 0)
        status = fd_bound_variables(&asked.arena, &asked.given, &asked.design.given);
    if (status == 0 &&
        ((asked.given.count && !fd_same_variables(&asked.design.given, &own->given, false)) ||
         (asked.design.lag_count && !fd_same_lags(&asked.design, own))))
        status = fd_misuse("the model has other covariates or lags, which a fit cannot change; "
                           "drop them, or fit afresh");
    fd_bound_free(&asked);
    return status;
}

static int bind_model(fd_bound *bound, const fd_reader *reader, const fd_input_options *options)
{
    const fd_model *model = options->model;
    const fd_design *design = &model->design;
    bool as_read =
        !design->values.count && fd_reader_columns(reader)->values == model->columns.values;
    for (size_t j = 0, next = 0; !as_read && j < model->columns.values; j++) {
        fd_variable variable = {.name = model->columns.value_names[j]};
        if (bind_known(&bound->values, reader,
                       design->values.count ? design->values.each[j] : variable, false, &next) < 0)
            return -1;
    }
    bound->design = (fd_design){.lag_count = design->lag_count, .lags = design->lags};
    if (bind_covariates(&bound->given, reader, &design->given, false, "means") < 0)
        return -1;
    return check_settings(reader, options->fit, design);
}

int fd_bind(fd_bound *bound, const fd_reader *reader, const fd_input_options *options)
{
    const fd_model *model = options->model;
    if (!options->ignores_transitions && bind_transitions(bound, reader, options) < 0)
        return -1;
    if (model)
        return model->emission && !fd_reader_used_fallback(reader)
                   ? bind_model(bound, reader, options)
                   : 0;
    return bind_settings(bound, reader, options->fit) < 0
               ? -1
               : bind_new_values(bound, reader, options->fit);
}

int fd_bound_variables(fd_arena *arena, const fd_bindings *bindings, fd_variables *variables)
{
    *variables =
        (fd_variables){bindings->count, fd_take(arena, bindings->count, sizeof(fd_variable))};
    for (size_t i = 0; !arena->failed && i < bindings->count; i++) {
        const fd_binding *binding = &bindings->each[i];
        size_t count = binding->levels.count;
        const char **levels = count ? fd_take(arena, count, sizeof *levels) : NULL;
        for (size_t level = 0; levels && level < count; level++)
            levels[level] = binding->levels.labels[level].bytes;
        variables->each[i] = binding->variable;
        variables->each[i].level_count = count;
        variables->each[i].levels = levels;
    }
    return arena->failed ? -1 : 0;
}

static void free_bindings(fd_bindings *list)
{
    for (size_t i = 0; i < list->count; i++)
        fd_dictionary_free(&list->each[i].levels);
    free(list->each);
}

void fd_bound_free(fd_bound *bound)
{
    free_bindings(&bound->values);
    free_bindings(&bound->given);
    free_bindings(&bound->trans);
    fd_arena_free(&bound->arena);
}
