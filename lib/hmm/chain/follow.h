/* Each row's state probabilities, as soon as enough rows have come after it. */
#ifndef FD_HMM_CHAIN_FOLLOW_H
#define FD_HMM_CHAIN_FOLLOW_H

#include "hmm/chain/backlog.h"
#include "hmm/chain/evidence.h"

#define FD_WHOLE_SEQUENCE SIZE_MAX

typedef struct {
    size_t lag;        /* later rows that an answer uses, or FD_WHOLE_SEQUENCE */
    bool predicts;     /* with lag 0: leave out the row itself as well */
    size_t scores;     /* how many to add to each answer: see scores.h */
    size_t samples;    /* with FD_WHOLE_SEQUENCE: answer with this many drawn states instead */
    bool nodes;        /* answer for the chain's nodes, and not for the model's states */
    bool keeps_values; /* the taker needs the rows' values and covariates */
    uint64_t seed;
} fd_follow_options;

/* An answer is a double for each state and then the scores, or else a uint32_t for each sample. */
int fd_follow(fd_evidence *evidence, const fd_follow_options *options, fd_taker *take,
              void *context);

#endif
