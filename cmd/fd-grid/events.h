/* The file of --events, in order of sequence and time. It is held, or if live read as needed. */
#ifndef FD_GRID_EVENTS_H
#define FD_GRID_EVENTS_H

#include "cut.h"

typedef struct {
    size_t sequence;
    double time, end; /* the end is that of --until COL */
    int day;          /* as it is written */
    size_t text;      /* where its labels are packed */
} fd_event;

typedef struct {
    size_t count, capacity;
    fd_event *event;
    size_t labels;      /* the time as it was written, then the other columns */
    const char **names; /* and then that of the length, for --until */
    size_t subject;     /* the column that names the sequences */
    fd_dictionary sequences;
    fd_buffer text;
    fd_clock_kind kind;
    int zone; /* of the first */
    bool until_next;

    fd_input table;
    fd_clock clock, ends; /* the second reads no column unless --until names one */
    fd_picks carried;
    bool live; /* more may come, and each must follow the one before */
} fd_events;

/* Reads all the events or, if they are live, the first few. */
int fd_events_read(fd_cutter *cutter, fd_events *events);
/* Waits for more live events, or their end. */
int fd_events_read_more(const fd_cutter *cutter, fd_events *events);
/* The events of a sequence lie from *first to before *end. */
void fd_events_of(const fd_events *events, fd_label sequence, size_t *first, size_t *end);
void fd_events_free(fd_events *events);

#endif
