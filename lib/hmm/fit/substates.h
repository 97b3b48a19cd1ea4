/* Models made from groups of the sample's rows, in which a class may have several states. */
#ifndef FD_HMM_FIT_SUBSTATES_H
#define FD_HMM_FIT_SUBSTATES_H

#include "hmm/fit/search.h"

enum { FD_FEW_MISTAKES = 4 }; /* among the labelled rows */

/* The sample, as it is fitted under one set of labels. */
typedef struct {
    const fd_search *search;
    fd_data *data; /* a copy of its own, derived for `form` */
    const void *form;
    const int32_t *held; /* each row's class, or -1; NULL if there are no labels */
    size_t classes;
    const char *const *names; /* of the classes */
} fd_labelled;

/*
 * A few iterations from these groups, holding labelled rows in their class. classes_of gives each
 * state's class, and may be NULL if they are the same; `fixed` holds FD_FIX_ bits.
 */
fd_model *fd_fit_groups(const fd_labelled *rows, const int32_t *groups, const int32_t *classes_of,
                        size_t states, const char *covariance, unsigned fixed);
/* Each row's likeliest class, with no label held. */
int fd_decode_classes(const fd_labelled *rows, const fd_model *model, int32_t *classes);
/*
 * Cuts each class of a tied model into up to `most` states. Labelled rows may then win a state for
 * their class, which ends with at most `limit`.
 */
fd_model *fd_split_classes(const fd_labelled *rows, const fd_model *model, size_t most,
                           size_t limit);

#endif
