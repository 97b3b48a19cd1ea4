/* Models as hmm-show(1) shows them. */
#ifndef FD_HMM_SHOW_SHOW_H
#define FD_HMM_SHOW_SHOW_H

#include "fd/num/base.h"
#include "fdhmm.h"

/* Appends a summary for people. */
int fd_summarize_model(const fd_model *model, const char *title, fd_buffer *out);

typedef enum {
    FD_TABLE_START,
    FD_TABLE_TRANS,
    FD_TABLE_MEAN,
    FD_TABLE_FIT,
    FD_TABLE_STAYS
} fd_model_table;

/* Reads each model and writes its table as one sequence. */
int fd_tabulate_models(const char *const *paths, size_t count, fd_model_table which,
                       const fd_sink *sink);

#endif
