/* Follows a TCP connection as its two ends would, and passes the data that fits to its streams. */
#pragma once

#include "base/shelf.h"
#include "flow/flow.h"
#include "flow/stream.h"
#include "flow/stream_events.h"

/* As Suricata names them: the client's FIN leads to CLOSE_WAIT, and the server's to FIN_WAIT1. */
enum nidsd_tcp_state {
    NIDSD_TCP_SYN_SENT,
    NIDSD_TCP_SYN_RECEIVED,
    NIDSD_TCP_ESTABLISHED,
    NIDSD_TCP_FIN_WAIT1,
    NIDSD_TCP_FIN_WAIT2,
    NIDSD_TCP_TIME_WAIT,
    NIDSD_TCP_LAST_ACK,
    NIDSD_TCP_CLOSE_WAIT,
    NIDSD_TCP_CLOSING,
    NIDSD_TCP_CLOSED,
};

enum nidsd_tcp_side_flag {
    NIDSD_SIDE_KNOWN = 0x01,     /* its sequence numbers are */
    NIDSD_SIDE_CONFIRMED = 0x02, /* the peer has acknowledged its SYN */
    NIDSD_SIDE_SCALES = 0x04,
    NIDSD_SIDE_TIMESTAMPS = 0x08,
    NIDSD_SIDE_FIN = 0x10,
    NIDSD_SIDE_RESET = 0x20,
    NIDSD_SIDE_CHECKSUMS = 0x40, /* it began with a right checksum, so it does not offload them */
    NIDSD_SIDE_GAP = 0x80,
    NIDSD_SIDE_PAST_DEPTH = 0x100,
    NIDSD_SIDE_SPOKE = 0x200,         /* a packet of its own was accepted */
    NIDSD_SIDE_SIGNED = 0x400,        /* its SYN had an MD5 or TCP-AO option */
    NIDSD_SIDE_STRAYED = 0x800,       /* stray_end is set */
    NIDSD_SIDE_STARVED = 0x1000,      /* bytes were given up for want of memory */
    NIDSD_SIDE_FAR_ON = 0x2000,       /* so far past its closed stream that numbers may wrap */
    NIDSD_SIDE_IP_CHECKSUMS = 0x4000, /* as NIDSD_SIDE_CHECKSUMS, for IPv4's header */
    NIDSD_SIDE_EXCUSED = 0x8000,      /* its right checksum was taken for chance */
};

/* What is known of the data that one end sends. */
struct nidsd_tcp_side {
    uint32_t isn;
    uint32_t next_seq;
    uint32_t acked;
    uint32_t window_end;   /* as far as the peer has allowed */
    uint32_t rejected_end; /* of the last segment beyond the window */
    uint32_t stray_end;    /* of the last segment with new data that was left out for any reason */
    uint32_t timestamp;
    uint16_t flags; /* enum nidsd_tcp_side_flag */
    uint8_t wscale; /* of the windows that it announces */
};

enum {
    NIDSD_TCP_EARLIER_SYNS = 4,
    NIDSD_TCP_OFFLOADERS = 64,
};

struct nidsd_tcp {
    struct nidsd_tcp_side sides[2];
    uint8_t state;     /* enum nidsd_tcp_state */
    bool midstream;    /* the handshake was not seen in full, so the windows are unknown */
    bool one_sided;    /* no ACKs are seen, so data is taken as it comes */
    bool simultaneous; /* the server sent a SYN of its own */
    bool was_reset;
    bool superseded;  /* a new connection on its ports has been accepted */
    bool roles_known; /* a SYN has shown which end is the client */
    uint8_t earlier_syn_count;
    uint16_t urgent_bytes; /* taken out so far; stops at its maximum */
    bool has_parent;       /* another flow announced it */
    struct nidsd_stream streams[2];
    union {
        uint32_t earlier_syns[NIDSD_TCP_EARLIER_SYNS]; /* the ACK will tell which one counted */
        uint64_t parent_id;                            /* after the handshake, if it has one */
    };
};

enum nidsd_urgent_policy {
    NIDSD_URGENT_OUT_OF_BAND,
    NIDSD_URGENT_INLINE,
    NIDSD_URGENT_GAP,
    NIDSD_URGENT_DROP,
};

/* The receiver has answered a SYN of the sender's whose checksum was wrong at the sensor. */
struct nidsd_offloader {
    struct nidsd_address sender;
    struct nidsd_address receiver;
};

/* One worker's. */
struct nidsd_tcp_tracker {
    struct nidsd_pool sessions;
    struct nidsd_shelf shelf; /* of sessions */
    struct nidsd_pool data;
    const struct nidsd_os_policies *policies;
    uint64_t *counters;
    const uint64_t *depths; /* by a flow's app_id; UINT64_MAX for none */
    uint64_t stored_depth;  /* the least for a flow that has a file to store */
    uint64_t next_squeeze;  /* the count of segments before which streams are not squeezed again */
    enum nidsd_switch checksums;
    enum nidsd_urgent_policy urgent;
    bool wary_of_checksums; /* a wrong one that does not look like offload must be common to pass */
    bool midstream;
    bool guess_server; /* in mid-stream, by the ports */
    bool one_sided;
    bool inline_mode;
    bool enforces;      /* what it drops does not reach the receiver */
    bool guards;        /* and it drops data that it cannot put in its place */
    bool drops_invalid; /* and it drops whatever does not fit */
    struct nidsd_offloader offloaders[NIDSD_TCP_OFFLOADERS];
};

/* A packet on its way through the tracker, and what came of it. */
struct nidsd_tcp_step {
    struct nidsd_tcp_tracker *tracker;
    struct nidsd_flow *flow;
    struct nidsd_packet *packet;
    enum nidsd_direction direction; /* changes if the flow is turned round */

    uint64_t events; /* a bit for each enum nidsd_stream_event */
    bool in_stream;  /* the payload will reach stream rules that way */
    bool appended;   /* and is exactly the stream's last bytes */
    bool refused;    /* the payload contradicts the stream */
    bool has_data;   /* the payload fits the connection, whether or not its stream takes it */
    bool past_depth; /* its stream was open, and the payload reaches beyond the depth */
    bool ended;      /* this packet closed or reset the connection */
};

void nidsd_tcp_tracker_init(struct nidsd_tcp_tracker *tracker,
                            const struct nidsd_settings *settings, unsigned workers);
void nidsd_tcp_tracker_release(struct nidsd_tcp_tracker *tracker);

/* Whether the packet would start a connection in a flow that has none. */
bool nidsd_tcp_would_open(const struct nidsd_tcp_tracker *tracker,
                          const struct nidsd_packet *packet);
/* Makes flow->tcp if the packet starts a connection. */
void nidsd_tcp_track(struct nidsd_tcp_step *step);
void nidsd_tcp_free(struct nidsd_tcp_tracker *tracker, struct nidsd_flow *flow);

/* Whether the packet opens a new connection on the ports of a finished or doubtful one. */
bool nidsd_tcp_is_reuse(const struct nidsd_flow *flow, const struct nidsd_packet *packet,
                        enum nidsd_direction direction);
/* Whether both ends have most likely closed it, though the packet that would say so was lost. */
bool nidsd_tcp_seems_closed(const struct nidsd_tcp *tcp);
/* The first byte of a stream that its receiver may still take from a retransmission. */
uint64_t nidsd_tcp_first_unreceived(const struct nidsd_tcp *tcp, enum nidsd_direction direction);
/* Goes with nidsd_flow_reverse(). */
void nidsd_tcp_reverse(struct nidsd_tcp *tcp);

static inline enum nidsd_flow_state nidsd_tcp_flow_state(const struct nidsd_tcp *tcp)
{
    if (tcp->state < NIDSD_TCP_ESTABLISHED)
        return NIDSD_FLOW_NEW;
    bool closed = tcp->state == NIDSD_TCP_TIME_WAIT || tcp->state == NIDSD_TCP_LAST_ACK ||
                  tcp->state == NIDSD_TCP_CLOSED;
    return closed ? NIDSD_FLOW_CLOSED : NIDSD_FLOW_ESTABLISHED;
}

static inline bool nidsd_tcp_fin_is_acked(const struct nidsd_tcp_side *side)
{
    return (side->flags & NIDSD_SIDE_FIN) && (int32_t)(side->acked - side->next_seq) >= 0;
}

/* With the SYN and the FIN, as stream_size counts. */
static inline uint32_t nidsd_tcp_sequence_used(const struct nidsd_tcp *tcp, int side)
{
    return tcp->sides[side].next_seq - tcp->sides[side].isn;
}
