/* Running in the background, with -D, and the file that then takes the messages. */
#pragma once

#include <limits.h>

#include "base/settings.h"

/* All zeros is the foreground, and then each function but the first does nothing. */
struct nidsd_background {
    bool forked;
    bool detached;
    int parent; /* a socket, on which it waits for one byte */
    int log;
    char log_path[PATH_MAX]; /* "" until the log is open */
};

/* Before any thread starts. Returns in the child; the parent exits once that detaches or ends. */
bool nidsd_background_fork(struct nidsd_background *background, struct nidsd_error *err);
/* From now on messages go to the log as well. */
bool nidsd_background_open_log(struct nidsd_background *background,
                               const struct nidsd_settings *settings, struct nidsd_error *err);
/* Leaves the terminal, and lets the parent report success. */
void nidsd_background_detach(struct nidsd_background *background);
void nidsd_background_reopen_log(struct nidsd_background *background);
