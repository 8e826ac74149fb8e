/* Finds and reads the lists that rules and settings name. A rule may name anything. */
#pragma once

#include <limits.h>

#include "base/settings.h"

struct nidsd_data_files {
    const struct nidsd_settings *settings;
    /* While the rules of an archive are being added. */
    const char *archive_path;
    struct nidsd_slice archive;
};

/* A nidsd_data_reader, whose user is the struct above. */
bool nidsd_data_files_read(void *user, enum nidsd_data_place place, const char *name,
                           const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                           struct nidsd_error *err);

/* Where the state of this name is kept. */
bool nidsd_data_path(const struct nidsd_settings *settings, const char *name, char path[PATH_MAX],
                     struct nidsd_error *err);
/* Fails on what is there but is no regular file, without opening it. */
bool nidsd_check_regular(const char *path, struct nidsd_error *err);
