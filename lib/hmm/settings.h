/* The options of a fit that belong to one emission or transition, each given as "name=value". */
#ifndef FD_HMM_SETTINGS_H
#define FD_HMM_SETTINGS_H

#include "fdhmm.h"

/* The value, or NULL if the setting is not given. options may be NULL. */
const char *fd_setting(const fd_fit_options *options, const char *name);
/* Leaves *count alone unless the setting is given; misuse if it is not within the range. */
int fd_setting_count(const fd_fit_options *options, const char *name, size_t least, size_t most,
                     size_t *count);
/* Is the option, which may be followed by "=value", among these space-separated names? */
bool fd_lists_option(const char *names, const char *option);

#endif
