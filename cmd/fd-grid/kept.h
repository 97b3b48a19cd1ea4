/* The labels of --keep along a signal, as runs of samples that have the same. */
#ifndef FD_GRID_KEPT_H
#define FD_GRID_KEPT_H

#include "fd/stream/label.h"

/* One column. All zeros is empty. Samples are numbered from the start of their sequence. */
typedef struct {
    struct fd_label_run *runs;
    size_t count, capacity;
    fd_buffer text;
} fd_kept;

/* Says that the samples from this one on have this label, which is empty if it is missing. */
int fd_kept_add(fd_kept *kept, size_t sample, fd_label label);

void fd_kept_forget(fd_kept *kept, size_t before);
/* Of the samples from `first` to before `end`: the first label that is not missing, or NA. */
fd_label fd_kept_earliest(const fd_kept *kept, size_t first, size_t end);
/* The label that most of them have; of equals, the one that appears first. */
int fd_kept_commonest(const fd_kept *kept, size_t first, size_t end, fd_label *commonest);
void fd_kept_free(fd_kept *kept);

#endif
