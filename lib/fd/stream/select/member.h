/* Reads one column's name as a word and a number, a time or a month. */
#ifndef FD_STREAM_SELECT_MEMBER_H
#define FD_STREAM_SELECT_MEMBER_H

#include "fd/stream/select.h"

/* A name read as a member of a family. */
typedef struct {
    fd_label family; /* bytes is NULL where the name is in none */
    double position;
    double cycle;  /* 24 for times of day, 12 for months, else 0 */
    double clock;  /* the hours, if the number could be 1.30 or 0130 for 01:30; else NaN */
    double day;    /* of a timestamp */
    bool hyphen;   /* before the number */
    double large;  /* the other reading of R's 1e.05, which is 1e+05; else 0 */
    size_t number; /* of the family */
} fd_member;

/* The spellings of times of day that a heading uses. */
typedef struct {
    bool bare, worded, from_r; /* 00:30, kWh 00:30, X00.30 */
} fd_clock_forms;

fd_clock_forms fd_clock_forms_of(const fd_heading *heading);
/* Is it a time with a colon, and so no component and position? */
bool fd_names_time(const char *name, fd_clock_forms clocks);
fd_member fd_read_member(const char *name, fd_clock_forms clocks);

#endif
