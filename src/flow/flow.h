/* What is kept about one conversation. It belongs to one worker, and needs no lock. */
#pragma once

#include "base/pool.h"
#include "decode/packet.h"

/* Also the index of the sender: the client is 0. */
enum nidsd_direction {
    NIDSD_TO_SERVER,
    NIDSD_TO_CLIENT
};

enum nidsd_flow_state {
    NIDSD_FLOW_NEW,
    NIDSD_FLOW_ESTABLISHED,
    NIDSD_FLOW_CLOSED,
    NIDSD_FLOW_BYPASSED,
};

enum nidsd_flow_end {
    NIDSD_FLOW_END_TIMEOUT,
    NIDSD_FLOW_END_FORCED, /* evicted at the memory cap */
    NIDSD_FLOW_END_REUSED, /* a new connection took its ports */
    NIDSD_FLOW_END_SHUTDOWN,
};

enum nidsd_flow_flag {
    NIDSD_FLOW_ALERTED = 0x01,
    NIDSD_FLOW_PASSED = 0x02,
    NIDSD_FLOW_DROPPED = 0x04,
    NIDSD_FLOW_ENCRYPTED = 0x08, /* payloads are no longer scanned */
    NIDSD_FLOW_APP_DONE = 0x10,  /* no parser wants more of it */
    /* These two take effect once the packet in hand has been inspected. */
    NIDSD_FLOW_TO_ENCRYPTED = 0x20,
    NIDSD_FLOW_TO_BYPASS = 0x40,
    NIDSD_FLOW_LOST_TRACK = 0x80, /* its ends use other sequence numbers: start afresh */
    NIDSD_FLOW_UNPARSED = 0x100,  /* there was no memory for its parser */
    NIDSD_FLOW_EXEMPT = 0x2000,   /* passed whatever it carries, so no byte of it is binding */
    NIDSD_FLOW_MIRRORED = 0x4000, /* a packet has come twice, and more copies are looked for */
    NIDSD_FLOW_STORES_FILES = 0x8000,
    /* Each of these is the first of two bits: the client's, then the server's. */
    NIDSD_FLOW_DROP_REPORTED = 0x200,
    NIDSD_FLOW_TO_REJECT = 0x800, /* a rule matched on a pseudo-packet, which cannot be answered */
    NIDSD_FLOW_DECIDED = NIDSD_FLOW_DROPPED | NIDSD_FLOW_TO_BYPASS | 3 * NIDSD_FLOW_TO_REJECT,
};

enum nidsd_variable_kind {
    NIDSD_VARIABLE_BIT,
    NIDSD_VARIABLE_NUMBER,
    NIDSD_VARIABLE_TEXT
};

/* A flowbit, a flowint or a captured text. The rule set has the names. */
struct nidsd_variable {
    struct nidsd_variable *next;
    uint32_t id;
    uint32_t number; /* a flowint's value, or the length of the text */
    enum nidsd_variable_kind kind;
    uint8_t text[];
};

/* The head of what src/rows keeps about a flow. Its pointer takes the place of the flow's id. */
struct nidsd_flow_annex {
    uint64_t flow_id;
    bool turned; /* the flow has been turned round an odd number of times since */
};

struct nidsd_flow {
    struct nidsd_tuple tuple; /* client, then server; for ICMP and ESP the ports tell flows apart */
    uint16_t vlans[NIDSD_MAX_VLANS];
    uint16_t flags; /* enum nidsd_flow_flag */
    uint8_t depth;
    uint8_t state;             /* enum nidsd_flow_state */
    uint8_t app_id;            /* enum nidsd_app_id */
    uint8_t untagged : 2;      /* a bit for each direction that was seen without the VLAN tags */
    uint8_t ip_rules_done : 2; /* a bit for each direction */
    uint8_t app_decided : 2;   /* a bit for each direction that rules have yet to see since */
    bool expects_tls : 1;      /* after the latest hand-over */
    bool has_annex : 1;
    uint32_t hash;
    /* Digests of its latest packets: see copies.c. */
    union {
        uint64_t last;
        uint64_t *history; /* with NIDSD_FLOW_MIRRORED; newest first */
    } sightings;
    uint64_t last_ns;

    uint64_t packets[2];
    uint64_t bytes[2];
    uint64_t rule_class; /* the detector's: which rule headers the tuple fits */
    struct nidsd_tcp *tcp;
    struct nidsd_app *app;
    struct nidsd_variable *variables;
    uint32_t variable_filter; /* nidsd_variable_bit() of each */
    uint32_t active_second;   /* of its latest packet, on the steady scale of packet_clock.h */

    uint64_t first_ns;
    union {
        uint64_t own_id; /* see nidsd_flow_id() */
        struct nidsd_flow_annex *annex;
    };
    struct nidsd_flow *timer_next;
    struct nidsd_flow **timer_link;
    uint32_t generation; /* of the rule set that its rule state is for */
    union {
        uint32_t tx_count; /* in a TCP or UDP flow */
        struct {
            uint8_t icmp_type[2]; /* in an ICMP flow: of the first message in each direction */
            uint8_t icmp_code[2];
        };
    };
    uint8_t tcp_flags[2];   /* all that were seen in each direction */
    uint8_t side_app_id[2]; /* what each direction looked like by itself */
    uint8_t ip_rules_lags;  /* see nidsd_flow_lag() */
    uint8_t interface;      /* of its first packet */
    uint8_t exceptions;     /* a bit for each enum nidsd_exception whose policy was applied */
    uint8_t earlier_app_id; /* before a hand-over, such as HTTP's CONNECT */
};

_Static_assert(sizeof(struct nidsd_flow) <= (size_t)3 * NIDSD_CACHE_LINE,
               "a flow takes three lines");

/* Within 51 bits, and the same on every run. */
static inline uint64_t nidsd_flow_id(const struct nidsd_flow *flow)
{
    return flow->has_annex ? flow->annex->flow_id : flow->own_id;
}

/* Its last stamp is before its first if time has jumped back. */
static inline uint64_t nidsd_flow_end_ns(const struct nidsd_flow *flow)
{
    return nidsd_max(flow->first_ns, flow->last_ns);
}

enum {
    NIDSD_LAG_BITS = 4,
    NIDSD_MAX_LAG = (1 << NIDSD_LAG_BITS) - 1,
};

/* How many generations ago a direction met the IP-only rules, if newer ones are due; else 0. */
static inline unsigned nidsd_flow_lag(const struct nidsd_flow *flow, enum nidsd_direction direction)
{
    return flow->ip_rules_lags >> (NIDSD_LAG_BITS * direction) & NIDSD_MAX_LAG;
}

static inline void nidsd_flow_set_lag(struct nidsd_flow *flow, enum nidsd_direction direction,
                                      unsigned lag)
{
    flow->ip_rules_lags &= ~(NIDSD_MAX_LAG << (NIDSD_LAG_BITS * direction));
    flow->ip_rules_lags |= lag << (NIDSD_LAG_BITS * direction);
}

/* What a flow record says of its TCP connection. */
struct nidsd_tcp_summary {
    const char *state; /* "established", "fin_wait1" */
    bool gap[2];
};

void nidsd_tcp_summarise(const struct nidsd_tcp *tcp, struct nidsd_tcp_summary *summary);
