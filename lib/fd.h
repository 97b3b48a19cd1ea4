/* All of the C interface. libfd(3) is the manual. */
#ifndef FD_H
#define FD_H

#include "fdhmm.h"
#include "fdio.h"

#endif
