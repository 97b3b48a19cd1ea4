#include "fd/stream/decoder.h"

static const fd_decoder *const decoders[] = {&fd_binary_decoder, &fd_npy_decoder};

bool fd_starts_encoded(fd_label bytes)
{
    for (size_t i = 0; i < FD_COUNT(decoders); i++)
        if (fd_starts_with(bytes, decoders[i]->magic))
            return true;
    return false;
}

int fd_find_decoder(fd_source *source, const fd_decoder **decoder)
{
    *decoder = NULL;
    for (size_t i = 0; i < FD_COUNT(decoders); i++) {
        const char *magic = decoders[i]->magic;
        size_t same = 0;
        int status = 0;
        /* A byte at a time, so as never to wait for more of a line of text. */
        while (magic[same] && (status = fd_source_need(source, same + 1)) > 0 &&
               source->bytes[same] == magic[same])
            same++;
        if (!magic[same] || (same && status == 0))
            *decoder = decoders[i];
        else if (status < 0)
            return -1;
    }
    return 0;
}
