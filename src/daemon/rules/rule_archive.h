/* Reads a published rule set from its tar archive, in memory. */
#pragma once

#include <limits.h>
#include <nidsd/nidsd.h>

#include "base/slice.h"

/* Whether a file of this name, in an archive or a folder, holds rules. */
bool nidsd_is_rule_file_name(const char *name);

typedef bool nidsd_member_callback(void *user, enum nidsd_text_kind kind, const char *name,
                                   struct nidsd_slice text, struct nidsd_error *err);

/*
 * Gives the callback the classification and reference files, and then the rule files, decoded and
 * named "PATH(MEMBER)". Together they may have "limit" bytes.
 */
bool nidsd_rule_archive_read(const char *path, struct nidsd_slice tar, size_t limit,
                             nidsd_member_callback *callback, void *user, struct nidsd_error *err);

struct nidsd_member_request {
    char path[PATH_MAX]; /* in the archive; it may have "." and ".." in it */
    nidsd_data_sink *sink;
    void *user;
    bool found;
};

/* Gives the sink that member as it is, if there is one. */
bool nidsd_rule_archive_extract(const char *path, struct nidsd_slice tar,
                                struct nidsd_member_request *request, struct nidsd_error *err);
