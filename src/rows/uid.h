/* The names that join rows: a connection's uid and a file's fuid. They are the same on every run.
 */
#pragma once

#include "flow/flow.h"

enum {
    NIDSD_UID_LENGTH = 18
};

/* A letter, and 101 bits in base 62. No NUL ends it. */
struct nidsd_uid {
    char text[NIDSD_UID_LENGTH];
};

static inline struct nidsd_slice nidsd_uid_slice(const struct nidsd_uid *uid)
{
    return nidsd_slice_of(uid->text, sizeof(uid->text));
}

/* Turning the flow round does not change it. */
struct nidsd_uid nidsd_flow_uid(const struct nidsd_flow *flow);
/* For a further conn row of a flow, whose first packet came at that time. */
struct nidsd_uid nidsd_flow_part_uid(const struct nidsd_flow *flow, uint64_t first_ns);
/* For a tunnel that has no flow, such as GRE: the same for all its packets, either way. */
struct nidsd_uid nidsd_tunnel_uid(const struct nidsd_tuple *tuple);
/* Of the file with this number, from 0, in one direction of a transaction. */
struct nidsd_uid nidsd_file_uid(const struct nidsd_flow *flow, uint64_t tx_id,
                                enum nidsd_direction direction, uint32_t number);
