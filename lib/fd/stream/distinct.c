/*
 * Suffixes for names that are taken. A second `state` becomes state_2. A second p:1 .. p:K becomes
 * p_2:1 .. p_2:K as a whole, so that it is still one component.
 */
#include "fd/stream/encoder.h"

#include <stdlib.h>

typedef struct {
    size_t family; /* the last to have this name, counting from 1 */
    size_t tried;  /* how many suffixes are known to be taken */
} name_use;

typedef struct {
    fd_arena *arena;
    fd_dictionary names; /* those given, then those made */
    name_use *uses;      /* of those given */
    size_t family;
    fd_buffer scratch;
} renaming;

/* The part of a name that the suffix follows. */
static fd_label stem_of(const char *name)
{
    size_t size;
    double position;
    return (fd_label){name, fd_split_name(name, &size, &position) ? size : strlen(name)};
}

static name_use *use_of(const renaming *work, const char *name)
{
    size_t index = 0;
    fd_dictionary_find(&work->names, fd_label_of(name), &index);
    return &work->uses[index];
}

/* Lasts until the next call. A bare number has no stem, and is given one. */
static fd_label with_suffix(renaming *work, const char *name, size_t suffix)
{
    fd_label stem = stem_of(name);
    work->scratch.size = 0;
    if (stem.size || !*name || *name == ':')
        fd_appendf(&work->scratch, "%.*s_%zu%s", (int)stem.size, name, suffix, name + stem.size);
    else
        fd_appendf(&work->scratch, "x_%zu:%s", suffix, name);
    return (fd_label){work->scratch.bytes, work->scratch.size};
}

static bool suffix_is_free(renaming *work, const char **names, size_t count, size_t suffix)
{
    for (size_t i = 0; i < count && !work->scratch.failed; i++)
        if (fd_dictionary_find(&work->names, with_suffix(work, names[i], suffix), NULL))
            return false;
    return true;
}

static int rename_family(renaming *work, const char **names, size_t count)
{
    name_use *use = use_of(work, names[0]);
    size_t suffix = 2 + use->tried;
    while (!suffix_is_free(work, names, count, suffix))
        suffix++;
    use->tried = suffix - 1;
    for (size_t i = 0; i < count; i++) {
        fd_label name = with_suffix(work, names[i], suffix);
        if (work->scratch.failed || fd_dictionary_add(&work->names, name, NULL) < 0)
            return -1;
        names[i] = fd_copy_text(work->arena, name.bytes, name.size);
        if (!names[i])
            return -1;
    }
    return 0;
}

/* A family is a run of neighbours with one stem, in which no name comes twice. */
static int rename_taken(renaming *work, const char **names, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        fd_label stem = stem_of(names[first]);
        bool taken = false;
        for (work->family++; end < count && fd_same_label(stem_of(names[end]), stem); end++) {
            name_use *use = use_of(work, names[end]);
            if (use->family == work->family)
                break;
            taken |= use->family != 0;
            use->family = work->family;
        }
        if (taken && rename_family(work, names + first, end - first))
            return -1;
    }
    return 0;
}

static int add_names(renaming *work, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fd_dictionary_add(&work->names, fd_label_of(names[i]), NULL) < 0)
            return -1;
    return 0;
}

int fd_make_names_distinct(fd_arena *arena, fd_columns *columns)
{
    renaming work = {.arena = arena};
    bool failed = add_names(&work, columns->label_names, columns->labels) ||
                  add_names(&work, columns->value_names, columns->values);
    if (!failed && work.names.count < columns->labels + columns->values) {
        work.uses = fd_take(arena, work.names.count, sizeof *work.uses);
        failed = !work.uses ||
                 rename_taken(&work, (const char **)columns->label_names, columns->labels) ||
                 rename_taken(&work, (const char **)columns->value_names, columns->values);
    }
    fd_dictionary_free(&work.names);
    free(work.scratch.bytes);
    return failed ? -1 : 0;
}
