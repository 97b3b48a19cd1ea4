/* Robust centres and scales of values whose quantiles are known. */
#include "fd/num/robust.h"

#include "check.h"

int main(void)
{
    fd_robust wild = fd_robust_of((double[]){4, NAN, 1e300, 1, INFINITY, 3, 2}, 7);
    CHECK(wild.median == 3 && wild.step == 0);
    CHECK_CLOSE(wild.scale, 2 / 1.3489795003921634, 1e-12);

    /* Its quartiles are both 0, and its octiles 0 and 0.5. */
    fd_robust tied = fd_robust_of((double[]){0, 0, 0, 0.5, 0, 0, 0.5, 0, 0}, 9);
    CHECK(tied.median == 0 && tied.step == 0.5);
    CHECK_CLOSE(tied.scale, 0.5 / 2.3006987607520159, 1e-12);

    fd_robust constant = fd_robust_column((double[]){7, 1, NAN, 2, 7, 3}, 3, 2);
    CHECK(constant.median == 7 && constant.scale == 0 && constant.step == 0);
    CHECK(isnan(fd_robust_of((double[]){NAN}, 1).median));
    return 0;
}
