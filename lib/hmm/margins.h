/* The margins of a copula model. */
#ifndef FD_HMM_MARGINS_H
#define FD_HMM_MARGINS_H

#include "num/base.h"

/* Turns "a=exp,b=gaussian" into the column list "a,b". NULL, as misuse, if it is malformed. */
const char *fd_margin_columns(fd_arena *arena, const char *margins);

#endif
