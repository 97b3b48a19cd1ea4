/* A row of output for each row of input: its states' chances, its scores and its residuals. */
#ifndef HMM_FB_CHANCES_H
#define HMM_FB_CHANCES_H

#include "infer.h"

int fd_write_chances(fd_evidence *evidence, const fd_infer_options *options, const fd_sink *sink);

#endif
