#include "hmm/margins.h"

#include <string.h>

const char *fd_margin_columns(fd_arena *arena, const char *margins)
{
    char *columns = fd_take(arena, strlen(margins) + 2, 1), *out = columns;
    for (const char *item = margins; columns; item++) {
        size_t size = strcspn(item, ",");
        const char *equals = memrchr(item, '=', size);
        if (!equals || equals == item) {
            fd_set_error(true, "--margins: \"%.*s\" is not COLUMN=MARGIN, as in a=exp,b=gaussian",
                         (int)size, item);
            return NULL;
        }
        out = mempcpy(out, item, (size_t)(equals - item));
        item += size;
        if (!*item)
            break;
        *out++ = ',';
    }
    return columns;
}
