/* The last step of a fit: what the emission needs to tell how unusual a new row is. */
#ifndef FD_HMM_FIT_CALIBRATE_H
#define FD_HMM_FIT_CALIBRATE_H

#include "hmm/fit/data.h"

/* Does nothing where the emission has nothing to learn. It drops what the data has derived. */
int fd_calibrate(fd_model *model, fd_data *data, const fd_fit_options *options);

#endif
