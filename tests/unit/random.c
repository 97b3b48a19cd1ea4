/* Normal draws against the closed form of their distribution, far tails included. */
#include "fd/num/random.h"
#include "check.h"

enum { DRAWS = 2000000, HALF = 34, BINS = 2 * HALF };

static double chance_below(int edge)
{
    return edge == 0 ? 0 : edge == BINS ? 1 : erfc((HALF - edge) / 8.0 / M_SQRT2) / 2;
}

int main(void)
{
    double counts[BINS] = {0}, chi_square = 0, lagged = 0, before = 0;
    fd_random random = fd_random_new(1, 0);
    for (int i = 0; i < DRAWS; i++) {
        double x = fd_random_normal(&random);
        CHECK(fabs(x) < 7);
        counts[(int)fmin(fmax(floor(8 * x) + HALF, 0), BINS - 1)]++;
        lagged += x * before / DRAWS;
        before = x;
    }
    for (int bin = 0; bin < BINS; bin++) {
        double expected = DRAWS * (chance_below(bin + 1) - chance_below(bin));
        chi_square += (counts[bin] - expected) * (counts[bin] - expected) / expected;
    }
    CHECK(chi_square < 109); /* exceeded by chance once in a thousand, with 67 degrees of freedom */
    CHECK(fabs(lagged) < 4 / sqrt(DRAWS));
    return 0;
}
