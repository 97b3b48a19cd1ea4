/* The ids of rows, as the ticks of an axis. */
#ifndef FD_HMM_PLOT_IDS_H
#define FD_HMM_PLOT_IDS_H

#include "fd/stream/label.h"
#include "svg.h"

enum { FD_ID_CANDIDATES = 4 };

/* A row's first few labels after seq, cut short. */
typedef struct {
    char texts[FD_ID_CANDIDATES][FD_SHOWN_SIZE];
} fd_row_ids;

/* Finds the id: the first label that is never the same in two rows running. All zeros is empty. */
typedef struct {
    uint64_t hashes[FD_ID_CANDIDATES];
    bool repeats[FD_ID_CANDIDATES];
    size_t candidates;
} fd_id_finder;

/* labels begins with seq. ids may be NULL. */
void fd_see_ids(fd_id_finder *finder, const fd_label *labels, size_t count, bool begins,
                fd_row_ids *ids);
bool fd_has_ids(const fd_id_finder *finder);
/* Marks as many of these rows as fit under the axes; row i is at x = first + i * step. */
void fd_draw_ids(fd_buffer *out, const fd_axes *axes, const fd_id_finder *finder,
                 const fd_row_ids *ids, size_t rows, double first, double step);

#endif
