/* The features of each curve that do not depend on its phase, as fd-spectrum(1) gives them. */
#ifndef FD_SPECTRUM_SPECTRUM_H
#define FD_SPECTRUM_SPECTRUM_H

#include "fd/num/base.h"

typedef struct {
    size_t bands; /* to an octave; 0 keeps each frequency */
    bool shape, correlations;
} fd_spectrum_options;

int fd_spectra(fd_reader *reader, const fd_spectrum_options *options, const fd_sink *sink);

#endif
