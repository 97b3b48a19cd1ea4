/* Keyed files: round trips, what people type, and what is refused. */
#include "check.h"

#include "fd/stream/keys.h"
#include "fd/stream/stream.h"

typedef struct {
    size_t states, name_count;
    const char *kind, *const *names;
    double scale, *start, *trans;
    const size_t *order;
} sample;

static fd_arena arena;

static int describe(fd_keys *keys, void *object)
{
    sample *it = object;
    fd_keys_count(keys, "states", &it->states, 1, 1000000000);
    if (fd_keys_has(keys, "kind", it->kind))
        fd_keys_word(keys, "kind", &it->kind);
    if (fd_keys_has(keys, "names", it->names))
        fd_keys_words(keys, "names", &it->names, &it->name_count);
    if (fd_keys_has(keys, "scale", it->scale != 0))
        fd_keys_number(keys, "scale", &it->scale);
    if (fd_keys_has(keys, "start", it->start))
        fd_keys_vector(keys, "start", &it->start, it->states);
    fd_keys_rows(keys, "trans", &it->trans, it->states, it->states, it->order);
    if (fd_keys_failed(keys))
        return -1;
    size_t last = it->states * it->states - 1;
    return it->trans[last] < 0 ? fd_keys_reject(keys, "trans", it->states, "is negative") : 0;
}

static int parse(fd_label text, sample *it)
{
    *it = (sample){0};
    return fd_keys_parse("fdhmm-test", "f", text, &arena, describe, it);
}

static void check_round_trip(void)
{
    const char *names[] = {"a b",    "",  "t\tab", "\"q\"", "two\r\nlines",
                           " edge ", "#", "a # b", "c:\\n", "\\\""};
    double start[] = {0.1, 1 / 3.0}, trans[] = {1, 2, 3, 5e-324};
    sample it = {2, FD_COUNT(names), "a kind", names, -1e300, start, trans, (size_t[]){1, 0}}, back;
    fd_buffer text = {0};
    CHECK(!fd_keys_print("fdhmm-test", &text, describe, &it));
    CHECK(strstr(text.bytes, "fdhmm-test\t1\nstates\t2\nkind\ta kind\n") == text.bytes);
    CHECK(strstr(text.bytes, "\ntrans\t1\t3\t5e-324\ntrans\t2\t1\t2\nend\n"));
    CHECK(!parse((fd_label){text.bytes, text.size}, &back));
    CHECK(back.name_count == FD_COUNT(names) && !strcmp(back.kind, it.kind));
    for (size_t i = 0; i < FD_COUNT(names); i++)
        CHECK(!strcmp(back.names[i], names[i]));
    CHECK(back.scale == it.scale && back.start[1] == start[1] && back.trans[1] == trans[3]);
    for (size_t size = 0; size < text.size - 1; size++)
        CHECK(parse((fd_label){text.bytes, size}, &back) < 0);

    trans[0] = NAN;
    CHECK(fd_keys_print("fdhmm-test", &text, describe, &it) < 0);
    CHECK(strstr(fd_error(), "trans 2: number 1 is not finite"));
    free(text.bytes);
}

static void check_typed_by_hand(void)
{
    sample it;
    CHECK(!parse(fd_label_of("\357\273\277# mine\r\n\r\nfdhmm-test 1\r\n"
                             "trans 2\t.3  4e-1 # out of order\r\n"
                             "  states   2.0\t\t\r\n"
                             "names one \"and two\"  three # words\r\n"
                             "kind\tsensor #1 \t\r\n"
                             "trans\t1 +1 2\r\nend\r\n\r\n# fin"),
                 &it));
    CHECK(it.states == 2 && it.trans[0] == 1 && it.trans[3] == 0.4);
    CHECK(it.name_count == 3 && !strcmp(it.names[1], "and two") && !strcmp(it.names[2], "three"));
    CHECK(!strcmp(it.kind, "sensor #1"));
}

#define HEAD "fdhmm-test 1\nstates 1\n"
#define BODY HEAD "trans 1 1\n"

static void check_refusals(void)
{
    const char *cases[][2] = {
        {"", "f: empty"},
        {"seq\tx:0\n", "f:1: not an fdhmm-test file"},
        {"fdhmm-test 2\nend", "f:1: fdhmm-test version 2 needs a newer"},
        {BODY, "f: cut short"},
        {BODY "end\n" BODY "end\n",
         "f:5: there is more after the line \"end\"; if files were joined"},
        {BODY "#fdhmm-error\nend", "f:4: the command that wrote this failed"},
        {BODY "colour red\nend", "f:4: the key \"colour\" is unknown"},
        {BODY "states 1\nend", "f:4: states was given already on line 2"},
        {BODY "trans 1 1\nend", "f:4: trans 1 was given already on line 3"},
        {BODY "trans 2 1\nend", "f:4: trans must be followed by a row's number, 1 to 1"},
        {BODY "start 1 2\nend", "f:4: start: expected 1 number, found 2"},
        {BODY "scale 0,5\nend", "f:4: scale: \"0,5\" is not a finite number"},
        {BODY "scale 1e999\nend", "f:4: scale: \"1e999\" is not a finite number"},
        {BODY "kind a b\nend", "f:4: kind: expected 1 word, found 2"},
        {BODY "kind \"a\nend", "f:4: kind: word 1 must end with a quote"},
        {HEAD "trans 1 NA\nend", "f:3: trans 1: \"NA\" is not a finite number"},
        {HEAD "trans 1 -1\nend", "f:3: trans 1: is negative"},
        {HEAD "end", "f: the line \"trans 1\" is missing"},
        {"fdhmm-test 1\nend", "f: the key \"states\" is missing"},
        {"fdhmm-test 1\nstates 1.5\nend", "f:2: states: \"1.5\" is not a whole number"},
        {"fdhmm-test 1\nstates 18446744073709551617\nend", "is not a whole number"},
        {"fdhmm-test 1\nstates 1e9\ntrans 1 1\nend", "expected 1000000000 numbers, found 1"},
    };
    sample it;
    for (size_t i = 0; i < FD_COUNT(cases); i++) {
        CHECK(parse(fd_label_of(cases[i][0]), &it) < 0);
        CHECK(strstr(fd_error(), cases[i][1]));
    }
}

static void check_dictionary(void)
{
    enum { COUNT = 5000 };
    fd_dictionary dictionary = {0};
    CHECK(!fd_dictionary_find(&dictionary, fd_label_of(""), NULL));
    for (size_t i = 0, index; i < 2 * (size_t)COUNT; i++) {
        size_t key = i % COUNT; /* its bytes include NULs */
        fd_label label = {(const char *)&key, key ? sizeof key : 0};
        CHECK(fd_dictionary_add(&dictionary, label, &index) == (i < COUNT) && index == key);
        CHECK(fd_same_label(dictionary.labels[index], label));
    }
    CHECK(dictionary.count == COUNT && !fd_dictionary_find(&dictionary, fd_label_of("x"), NULL));
    fd_dictionary_free(&dictionary);
}

int main(void)
{
    check_round_trip();
    check_typed_by_hand();
    check_refusals();
    check_dictionary();
    fd_arena_free(&arena);
    return 0;
}
