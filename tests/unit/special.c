/* Holds the special functions to a table of known values on standard input. */
#include "fd/num/special.h"

#include "fd/num/kernels.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double compute(const char *name, const double *x)
{
    double lower, upper;
    if (strcmp(name, "log_gamma") == 0)
        return fd_log_gamma(x[0]);
    if (strcmp(name, "digamma") == 0)
        return fd_digamma(x[0]);
    if (strcmp(name, "normal_log_cdf") == 0)
        return fd_normal_log_cdf(x[0]);
    if (strcmp(name, "normal_quantile") == 0) {
        fd_kernels()->normal_quantiles(x, &lower, 1);
        return lower;
    }
    if (strcmp(name, "beta") == 0)
        return fd_beta_log_cdf(x[0], x[1], x[2]);
    if (strcmp(name, "student") == 0)
        return fd_student_cdf(x[0], x[1]);
    fd_gamma_log_tails(x[0], x[1], &lower, &upper);
    return strcmp(name, "gamma_lower") == 0 ? lower : upper;
}

int main(void)
{
    int checked = 0, wrong = 0;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *rest = strchr(line, '\t');
        if (!rest)
            continue;
        *rest++ = '\0';
        double x[4];
        for (int i = 0; i < 4; i++)
            x[i] = strtod(rest, &rest);
        double value = compute(line, x);
        checked++;
        if (!(fabs(value - x[3]) <= 1e-12 * fabs(x[3]))) {
            printf("%s(%g, %g, %g) is %.17g, not %.17g\n", line, x[0], x[1], x[2], value, x[3]);
            wrong++;
        }
    }
    return wrong > 0 || checked == 0;
}
