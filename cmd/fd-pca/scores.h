/* Principal components of a stream, as fd-pca(1) gives them. */
#ifndef FD_PCA_SCORES_H
#define FD_PCA_SCORES_H

#include "fd/curve/pca.h"

/* A basis and the columns that it is for. Start with zeros, and end with fd_pca_free. */
typedef struct {
    fd_arena arena;
    fd_columns columns;
    fd_layout layout;
    fd_basis basis;
    fd_replay *rows; /* that it was fitted to, if it was */
} fd_pca;

/* `count` components or, if that is 0, as few as explain this share of the variance. */
int fd_pca_fit(fd_pca *pca, fd_reader *reader, size_t count, double share, size_t memory);
/* The same choice among those that it has. */
void fd_pca_keep(fd_pca *pca, size_t count, double share);
int fd_pca_read(fd_pca *pca, const char *path);
int fd_pca_print(fd_pca *pca, fd_buffer *out);
void fd_pca_free(fd_pca *pca);

typedef enum { FD_PCA_SCORES, FD_PCA_MEAN, FD_PCA_COMPONENTS, FD_PCA_VARIANCE } fd_pca_table;

/* Scores are those of the rows that it was fitted to, or else of the reader's. */
int fd_pca_write(fd_pca *pca, fd_pca_table which, fd_reader *reader, const fd_sink *sink);

#endif
