/* Messages for the person who runs nidsd: one line each, on standard error. Any thread may call. */
#pragma once

#include <stdbool.h>

/* Control characters in the text are escaped. nidsd_fail() returns false. */
__attribute__((format(printf, 1, 2))) void nidsd_note(const char *format, ...);
__attribute__((format(printf, 1, 2))) void nidsd_warn(const char *format, ...);
__attribute__((format(printf, 1, 2))) bool nidsd_fail(const char *format, ...);
/* nidsd_warn() as a callback, which needs no "user". */
void nidsd_hear_warning(void *user, const char *message);

/* Messages also go to this file, with their times; or, with "alone", only there. */
void nidsd_console_keep_record(int fd, bool alone);

/* Whether there has been a warning, which --strict turns into a failure. */
bool nidsd_warned(void);

/* Whether standard error is a terminal that can redraw a line. */
bool nidsd_console_is_terminal(void);

/* Redraws the last line of such a terminal. An empty text erases it. */
void nidsd_status_line(const char *text);
