/* What the commands that take a model share. Only this and fitting.h know of models. */
#ifndef FD_CLI_MODEL_H
#define FD_CLI_MODEL_H

#include "cli/cli.h"
#include "fdhmm.h"

/* -m, which must have been given. Fills what the options left open in cli.reading from it. */
fd_model *cli_read_model(void);

#endif
