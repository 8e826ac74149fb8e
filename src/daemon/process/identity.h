/* The user and group that a run becomes, and the steps by which it does. */
#pragma once

#include <sys/types.h>

#include "base/settings.h"

/* All zeros stays as it was started, and then each step does nothing. */
struct nidsd_identity {
    bool given;
    uid_t user;
    gid_t group;
};

/* From run-as.user and run-as.group. */
bool nidsd_identity_find(struct nidsd_identity *identity, const struct nidsd_settings *settings,
                         struct nidsd_error *err);
/* Makes the folder, and those on the way to it. The user owns those that were missing. */
bool nidsd_identity_make_folder(const struct nidsd_identity *identity, const char *folder);
/* The same for the folder that a file is in. Both leave the cause of a failure in errno. */
bool nidsd_identity_make_folder_of(const struct nidsd_identity *identity, const char *file);

/* The steps, in order, on the main thread. The first comes before any other thread starts. */
bool nidsd_identity_enter_group(const struct nidsd_identity *identity, struct nidsd_error *err);
/* Whether this thread, and those that it starts, open files as the user. */
void nidsd_identity_use_for_files(const struct nidsd_identity *identity, bool used);
/*
 * Waits for the task, on a thread that is the user and has no capability. The threads that it
 * starts inherit that: no thread can take another's capabilities later, unless they were root's.
 */
typedef bool nidsd_identity_task(void *argument, struct nidsd_error *err);
bool nidsd_identity_run_unprivileged(const struct nidsd_identity *identity,
                                     nidsd_identity_task *task, void *argument,
                                     struct nidsd_error *err);
/* For good, and for all threads. "kept" has a bit for each capability that is still needed. */
bool nidsd_identity_become(const struct nidsd_identity *identity, uint64_t kept,
                           struct nidsd_error *err);
