#include "fd/stream/label.h"

#include <strings.h>

const char *const fd_month_names[13] = {"january",  "february", "march",  "april",     "may",
                                        "june",     "july",     "august", "september", "october",
                                        "november", "december", NULL};

bool fd_spells(fd_label text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.bytes, word, text.size) == 0;
}

bool fd_spells_any(fd_label text, const char *words)
{
    for (size_t size; *words; words += size + (words[size] == '|'))
        if ((size = strcspn(words, "|")) == text.size && strncasecmp(text.bytes, words, size) == 0)
            return true;
    return false;
}

static bool has_letter_at(fd_label text, size_t at)
{
    return at < text.size && (text.bytes[at] | ' ') >= 'a' && (text.bytes[at] | ' ') <= 'z';
}

bool fd_holds_word(fd_label text, fd_label word)
{
    for (size_t at = 0; at + word.size <= text.size; at++)
        if ((text.bytes[at] | ' ') == (*word.bytes | ' ') && !(at && has_letter_at(text, at - 1)) &&
            !has_letter_at(text, at + word.size) &&
            strncasecmp(text.bytes + at, word.bytes, word.size) == 0)
            return true;
    return false;
}

size_t fd_count_byte(const char *at, size_t size, char byte)
{
    typedef signed char lanes __attribute__((vector_size(16)));
    size_t count = 0;
    while (size >= sizeof(lanes)) {
        lanes sums = {0}, next;
        size_t steps = FD_MIN(size / sizeof next, (size_t)INT8_MAX);
        for (size -= steps * sizeof next; steps--; at += sizeof next) {
            memcpy(&next, at, sizeof next);
            sums -= next == (signed char)byte;
        }
        for (size_t lane = 0; lane < sizeof sums; lane++)
            count += (size_t)sums[lane];
    }
    while (size--)
        count += at[size] == byte;
    return count;
}

int fd_compare_labels(fd_label a, fd_label b)
{
    int order = a.size && b.size ? memcmp(a.bytes, b.bytes, FD_MIN(a.size, b.size)) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

const char *fd_shown(fd_label text, char out[FD_SHOWN_SIZE])
{
    size_t size = FD_MIN(text.size, FD_SHOWN_SIZE - sizeof "...");
    for (size_t i = 0; i < size; i++) {
        out[i] = text.bytes[i];
        if ((unsigned char)out[i] < ' ' || out[i] == '\x7f')
            out[i] = '?';
    }
    memcpy(out + size, "...", sizeof "...");
    out[size < text.size ? size + 3 : size] = '\0';
    return out;
}

void fd_pack_labels(fd_buffer *out, const fd_label *labels, size_t count)
{
    size_t size = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        size += labels[i].size;
    char *at = fd_extend(out, size);
    for (size_t i = 0; at && i < count; i++) {
        fd_label label = labels[i];
        memcpy(at, &(uint32_t){(uint32_t)label.size}, sizeof(uint32_t));
        at += sizeof(uint32_t);
        for (size_t j = 0; j < label.size; j++) /* mostly too short for memcpy to pay */
            *at++ = label.bytes[j];
    }
}

const char *fd_unpack_labels(const char *at, fd_label *labels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t size;
        memcpy(&size, at, sizeof size);
        labels[i] = (fd_label){at + sizeof size, size};
        at += sizeof size + size;
    }
    return at;
}
