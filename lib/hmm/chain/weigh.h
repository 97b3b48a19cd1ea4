/*
 * The one producer of evidence: each row's weight in each node, and the transitions into it. Fits,
 * smoothing, filtering and decoding see rows only through it. It works a tile at a time.
 */
#ifndef FD_HMM_CHAIN_WEIGH_H
#define FD_HMM_CHAIN_WEIGH_H

#include "hmm/chain/chain.h"
#include "hmm/emission/emission.h"
#include "hmm/input.h"

/* Arrays have padded rows. */
typedef struct {
    const fd_model *model;
    const fd_chain *chain; /* NULL if only the states' emissions are wanted */
    bool given_logs;       /* the rows' values are their log emissions */
    fd_observations seen;
    double *state_logs; /* -inf is impossible; never NaN or +inf */
    double *logs;       /* the same for each node */
    double *distances;  /* from each state, or NULL */
    double *scaled;     /* or NULL: each node's emission over the row's largest */
    double *offsets;    /* the log of that largest */
    fd_steps steps;
} fd_evidence_block;

/* Makes room for the logs and steps of so many rows. Set the first three fields before. */
int fd_evidence_room(fd_arena *arena, size_t rows, fd_evidence_block *block);
fd_evidence_block fd_evidence_slice(const fd_evidence_block *block, const fd_widths *widths,
                                    size_t first, size_t rows);

/* A tile, and where it lies in a block. */
typedef struct {
    fd_tile tile;
    size_t at;
    double *derived;      /* room for tile.derived, which is then filled; NULL if that is ready */
    const uint32_t *held; /* for each row 0, or 1 + the state that it is held in; or NULL */
} fd_placed_tile;

/* Fills the logs and distances. A failure is about row tile.bad_row. */
int fd_weigh_in_logs(const fd_evidence_block *block, fd_placed_tile *placed);
/* Fills `scaled` and `offsets`, which is quicker. Trouble leaves an offset that is not finite. */
void fd_weigh_scaled(const fd_evidence_block *block, fd_placed_tile *placed);

/* Weighs rows that are at hand, in logs, on all threads. */
typedef struct {
    fd_evidence_block block;
    size_t most_rows;
    const uint32_t *held;
    struct fd_tile_room *rooms;
} fd_weigher;

/* Set the first three fields of the block before. It takes at most `rows` at once, or fewer. */
int fd_weigher_new(fd_arena *arena, size_t rows, bool wants_distances, fd_weigher *weigher);
int fd_weigh(fd_weigher *weigher, const fd_observations *rows, const uint32_t *held);

#endif
