/* What the commands that take a model share. Only this and fitting.h know of models. */
#ifndef FD_CLI_MODEL_H
#define FD_CLI_MODEL_H

#include "cli/cli.h"
#include "fdhmm.h"

/* -m, which must have been given. Fills what the options left open in cli.reading from it. */
fd_model *cli_read_model(void);
/* The text of a model that was fitted to the rows of `reader`, which may be NULL. */
int cli_print_model(const fd_model *model, const fd_reader *reader, fd_buffer *text);

#endif
