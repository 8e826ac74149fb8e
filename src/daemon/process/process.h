/* What a run is to its host: whose it is, its pid file, and whether it is in the background. */
#pragma once

#include "daemon/flags/flags.h"
#include "daemon/process/background.h"
#include "daemon/process/pid_file.h"

/* All zeros is a process that stays as it was started. */
struct nidsd_process {
    struct nidsd_identity identity;
    struct nidsd_background background;
    struct nidsd_pid_file pid_file;
};

/* Refuses values that are wrong on any host. */
bool nidsd_process_check(const struct nidsd_settings *settings, struct nidsd_error *err);
/* Before any thread starts. With -D, returns in the child. Release it even after a failure. */
bool nidsd_process_start(struct nidsd_process *process, const struct nidsd_flags *flags,
                         const struct nidsd_settings *settings, struct nidsd_error *err);
bool nidsd_process_make_log_folder(const struct nidsd_process *process, const char *folder,
                                   struct nidsd_error *err);
/*
 * Opens files as the user from now on, so that what works at the start also works at a reload or
 * a rotation, and all that is created is the user's.
 */
bool nidsd_process_use_files(struct nidsd_process *process, const struct nidsd_flags *flags,
                             const struct nidsd_settings *settings, struct nidsd_error *err);
void nidsd_process_release(struct nidsd_process *process);
