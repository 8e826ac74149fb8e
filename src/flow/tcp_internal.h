/* Shared by the two halves of the TCP tracker. */
#pragma once

#include "flow/tcp.h"

static inline bool nidsd_seq_before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

static inline uint32_t nidsd_seq_later(uint32_t a, uint32_t b)
{
    return nidsd_seq_before(a, b) ? b : a;
}

static inline bool nidsd_seq_within(uint32_t seq, uint32_t first, uint32_t last)
{
    return seq - first <= last - first;
}

static inline void nidsd_tcp_raise(struct nidsd_tcp_step *step, enum nidsd_stream_event event)
{
    step->events |= 1ULL << event;
}

/* Leaves the packet out of the connection. Returns false. */
static inline bool nidsd_tcp_reject(struct nidsd_tcp_step *step, enum nidsd_stream_event event)
{
    nidsd_tcp_raise(step, event);
    if (step->packet->payload.length)
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_INVALID);
    return false;
}

/* Makes flow->tcp, if the packet may start a connection. */
bool nidsd_tcp_open(struct nidsd_tcp_step *step);
/* For a packet with a SYN, or before the handshake is complete. True if it belongs. */
bool nidsd_tcp_handshake(struct nidsd_tcp_step *step);
/* Takes a side's sequence numbers from the middle of its stream. */
void nidsd_tcp_pick_up_side(struct nidsd_tcp *tcp, int side, uint32_t next_seq);
