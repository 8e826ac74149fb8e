/*
 * The starts of connections that scripts have yet to hear. Packets push the interpreter out of the
 * caches between two of them, so that a call costs several times as much alone as in a row.
 */
#pragma once

#include "decode/packet.h"
#include "rows/annex.h"
#include "script/binding.h"

enum {
    NIDSD_SCRIPT_BACKLOG_SIZE = 64
};

/* The event points to copies, which have what a script can read or a notice can show. */
struct nidsd_kept_start {
    struct nidsd_script_event event;
    struct nidsd_flow flow;
    struct nidsd_annex annex;
    struct nidsd_packet packet;
};

/* All zeros is an empty one. */
struct nidsd_script_backlog {
    size_t count;
    struct nidsd_kept_start starts[NIDSD_SCRIPT_BACKLOG_SIZE];
};

/* There must be room. */
void nidsd_script_backlog_add(struct nidsd_script_backlog *backlog,
                              const struct nidsd_script_event *start);
