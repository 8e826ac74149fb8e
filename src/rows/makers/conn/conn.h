/* conn rows need more than a maker hears: every packet, after the tracker, with or without a flow.
 */
#pragma once

#include "rows/maker.h"

/* These two only while conn rows are wanted. The flow may be NULL. */
void nidsd_conn_packet(struct nidsd_rows *rows, struct nidsd_flow *flow,
                       const struct nidsd_packet *packet, enum nidsd_direction direction);
void nidsd_conn_end(struct nidsd_rows *rows, const struct nidsd_flow *flow);

/* strays.c: conversations for which the engine makes no flow, such as ICMP errors and OSPF. */

struct nidsd_strays;

/* The packet's conversation, as a flow that only rows know. NULL if there is no room. */
struct nidsd_flow *nidsd_strays_flow(struct nidsd_rows *rows, struct nidsd_strays **strays,
                                     const struct nidsd_packet *packet,
                                     enum nidsd_direction *direction);
/* Ends those that have timed out, or all. */
void nidsd_strays_expire(struct nidsd_rows *rows, struct nidsd_strays *strays, bool all);
void nidsd_strays_free(struct nidsd_rows *rows, struct nidsd_strays *strays);
