/* Components, weights and bridged gaps, for columns that come in no order. */
#include "fd/curve/layout.h"
#include "check.h"

#include <string.h>

int main(void)
{
    static const char *const names[] = {"a:4", "age",  "b:0", "a:0", "pc:1",
                                        "a:1", "pc:2", "b:3", "c:7"};
    static const double weights[] = {1.5, 1, 1.5, 0.5, 1, 2, 1, 1.5, 1};
    fd_arena arena = {0};
    fd_layout layout;
    CHECK(fd_layout_of(&arena, &(fd_columns){.values = 9, .value_names = names}, &layout) == 0);
    CHECK(layout.components == 6 && strcmp(layout.component[0].name, "a") == 0);
    for (size_t c = 0; c < layout.components; c++)
        CHECK(layout.component[c].is_curve == (c == 0 || c == 2));

    static const double otherwise[] = {10, 11, 12, 13, 14, 15, 16, 17, 18};
    static const double bridged[] = {8, 11, 5, 0, 1, 2, 16, 5, 18};
    double row[] = {8, NAN, NAN, 0, 1, NAN, NAN, 5, NAN};
    fd_bridge_gaps(&layout, otherwise, row);
    for (size_t j = 0; j < layout.width; j++)
        CHECK(layout.weights[j] == weights[j] && row[j] == bridged[j]);

    static const char *const twice[] = {"x:1", "x:2", "x:1.0"};
    CHECK(fd_layout_of(&arena, &(fd_columns){.values = 3, .value_names = twice}, &layout) < 0);
    CHECK(strstr(fd_error(), "x:1 and x:1.0"));
    fd_arena_free(&arena);
    return 0;
}
