#include "hmm/settings.h"

#include "fd/num/base.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *fd_setting(const fd_fit_options *options, const char *name)
{
    size_t size = strlen(name);
    for (const char *const *at = options ? options->settings : NULL; at && *at; at++)
        if (strncmp(*at, name, size) == 0 && (*at)[size] == '=')
            return *at + size + 1;
    return NULL;
}

int fd_setting_count(const fd_fit_options *options, const char *name, size_t least, size_t most,
                     size_t *count)
{
    const char *text = fd_setting(options, name);
    if (!text)
        return 0;
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < least || value > most)
        return fd_misuse(FD_SETTING("%s") " %s: expected a whole number from %zu to %zu", name,
                         text, least, most);
    *count = (size_t)value;
    return 0;
}

bool fd_lists_option(const char *names, const char *option)
{
    size_t size = strcspn(option, "=");
    for (const char *at = names; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == size && strncmp(at, option, size) == 0)
            return true;
        at += length;
    }
    return false;
}
