#include "history.h"

enum { HISTORY = 1 << 16 };

int fd_history_add(fd_history *history, fd_label key)
{
    if (history->first.count < HISTORY)
        return fd_dictionary_add(&history->first, key, NULL);
    if (fd_dictionary_find(&history->first, key, NULL) ||
        fd_dictionary_find(&history->older, key, NULL))
        return 0;
    if (history->newer.count == HISTORY) {
        if (fd_dictionary_find(&history->newer, key, NULL))
            return 0;
        fd_dictionary_free(&history->older);
        history->older = history->newer;
        history->newer = (fd_dictionary){0};
    }
    return fd_dictionary_add(&history->newer, key, NULL);
}

void fd_history_free(fd_history *history)
{
    fd_dictionary_free(&history->first);
    fd_dictionary_free(&history->older);
    fd_dictionary_free(&history->newer);
}
