/* Seeded random numbers. */
#ifndef FD_NUM_RANDOM_H
#define FD_NUM_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} fd_random;

/* One seed gives many independent streams, so that parallel work need not share one. */
fd_random fd_random_new(uint64_t seed, uint64_t stream);
uint64_t fd_random_bits(fd_random *random);
double fd_random_uniform(fd_random *random); /* strictly between 0 and 1 */
size_t fd_random_below(fd_random *random, size_t limit);
double fd_random_normal(fd_random *random);
double fd_random_gamma(fd_random *random, double shape); /* rate 1 */
/* An index drawn in proportion to its weight; never one of weight 0 unless all are. */
size_t fd_random_pick(fd_random *random, const double *weights, size_t count);

#endif
