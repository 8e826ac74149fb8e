/*
 * Chooses the flows that give way at a cap.
 *
 * Flows are ranked by what their ends have put into them. The victims come from the lowest ranks
 * that together hold an eighth of the flows, and of those from the idler half. Without that share,
 * a flood of a higher rank would cost every new connection its SYN.
 *
 * A census finds that rank and idle time, and a hand then goes round the table's wheel and picks
 * the flows that fit. Neither depends on the hash key, so every run loses the same flows.
 */
#pragma once

#include "flow/flow.h"

/* The flows whose loss would make room. */
enum nidsd_shortage {
    NIDSD_SHORT_OF_FLOWS,
    NIDSD_SHORT_OF_SESSIONS,  /* those with TCP state */
    NIDSD_SHORT_OF_VARIABLES, /* those that hold more of the table's pool than their own size */
    NIDSD_SHORTAGE_COUNT
};

struct nidsd_eviction_hand {
    struct nidsd_flow *next; /* the table moves it on when that flow leaves its place */
    uint64_t second;         /* of the wheel, to go to after this one */
    uint64_t last_second;
    unsigned highest_rank;
    uint64_t least_idle_ns;
    size_t quota;    /* victims until the next census */
    size_t refusals; /* requests to turn down before it */
};

struct nidsd_flow_table;

/* The caller must remove it. NULL if there is none, or they are too rare to search for. */
struct nidsd_flow *nidsd_flow_least_valuable(struct nidsd_flow_table *table,
                                             enum nidsd_shortage shortage, uint64_t time_ns);
