/* Special functions. Probabilities are logs, so that far tails stay finite. */
#ifndef FD_NUM_SPECIAL_H
#define FD_NUM_SPECIAL_H

#define FD_LOG_ROOT_TWO_PI 0.91893853320467274178

double fd_log_gamma(double x); /* lgamma, without its write to a global */
double fd_digamma(double x);

double fd_normal_log_cdf(double z);
/* log(x^shape exp(-x) / Gamma(shape)): the factor that the density and both tails share. */
double fd_gamma_log_front(double shape, double x);
/* The regularised incomplete gamma functions, log P(shape, x) and log Q(shape, x). */
void fd_gamma_log_tails(double shape, double x, double *lower, double *upper);
/* The regularised incomplete beta function, log I_x(a, b). */
double fd_beta_log_cdf(double a, double b, double x);
/* Not a log. df may be infinite. */
double fd_student_cdf(double t, double df);

#endif
