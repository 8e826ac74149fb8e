/* What rows keep about a flow. A maker reaches it through maker.h, but for those in conn/. */
#pragma once

#include "rows/history.h"
#include "rows/kind_table.h"
#include "rows/uid.h"

struct nidsd_maker_state {
    struct nidsd_maker_state *next;
    enum nidsd_row_id id;
    uint64_t own[];
};

struct nidsd_annex {
    struct nidsd_flow_annex base;
    struct nidsd_maker_state *states;
    uint64_t data_ns[2];    /* of the latest payload from each end */
    struct nidsd_uid uid;   /* zeros until it is first asked for */
    uint8_t found_app : 7;  /* what a maker has found it to be, if no parser has */
    uint8_t originator : 1; /* an end; see roles.c */
    bool roles_fixed;
    bool awaits_first_packet;
    bool has_history;   /* of all its packets */
    bool uid_is_logged; /* a conn row has it */
    bool may_fail;      /* connection_failure.c still hears its packets */
    struct nidsd_history history;
};

static inline struct nidsd_annex *nidsd_annex_of(const struct nidsd_flow *flow)
{
    return flow->has_annex ? (struct nidsd_annex *)flow->annex : NULL;
}

/* An "end" is 0 for the flow's first client, even after the flow is turned round. Also the inverse.
 */
static inline unsigned nidsd_annex_end(const struct nidsd_annex *annex, unsigned side)
{
    return side ^ annex->base.turned;
}

/* Multicast, or IPv4's broadcast. */
bool nidsd_goes_to_many(const struct nidsd_tuple *tuple);
/* From the flow's first packet. */
void nidsd_annex_guess_roles(struct nidsd_annex *annex, const struct nidsd_packet *packet,
                             enum nidsd_direction direction);
/* Gives the flow one if it has none. NULL, and counted, at rows.memcap. */
struct nidsd_annex *nidsd_annex_need(struct nidsd_rows *rows, struct nidsd_flow *flow);
/* The makers' states must be gone. */
void nidsd_annex_free(struct nidsd_rows *rows, struct nidsd_flow *flow);
