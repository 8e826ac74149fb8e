/* The pid file. Its lock, which ends with the process, tells a running one from a stale one. */
#pragma once

#include "daemon/process/identity.h"

/* All zeros is none. */
struct nidsd_pid_file {
    const char *path;
    int fd;
};

/* The path must outlive it. */
bool nidsd_pid_file_claim(struct nidsd_pid_file *file, const char *path,
                          const struct nidsd_identity *identity, struct nidsd_error *err);
/* Removes it, or empties it where the user may not. */
void nidsd_pid_file_release(struct nidsd_pid_file *file);
