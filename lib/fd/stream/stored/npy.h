/* What both directions share of NumPy's .npy format. */
#ifndef FD_STREAM_STORED_NPY_H
#define FD_STREAM_STORED_NPY_H

#define FD_NPY_MAGIC "\223NUMPY"
/* Stands for the shape until a write has succeeded. NumPy refuses it too. */
#define FD_NPY_UNFINISHED "'unfinished'"

#endif
