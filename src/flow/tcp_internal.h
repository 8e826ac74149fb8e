/* Shared by the parts of the TCP tracker. */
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

/* Says why the packet does not belong. Returns false. */
static inline bool nidsd_tcp_reject(struct nidsd_tcp_step *step, enum nidsd_stream_event event)
{
    nidsd_tcp_raise(step, event);
    return false;
}

/* Whether to go on with the packet. *is_right says whether its checksum was. */
bool nidsd_tcp_checksum_passes(struct nidsd_tcp_step *step, bool *is_right);
/* Once the flow has its TCP state. */
void nidsd_tcp_note_right_checksum(const struct nidsd_tcp_step *step);
/* When the handshake is complete. */
void nidsd_tcp_note_offloaders(const struct nidsd_tcp_step *step);
/* Puts the payload of a packet that belongs, which starts at "seq", into its stream. */
void nidsd_tcp_take_payload(struct nidsd_tcp_step *step, uint32_t seq);
/* For a segment without payload, whose urgent pointer names a byte of another. */
void nidsd_tcp_take_bare_urgent(struct nidsd_tcp_step *step);

/* Makes flow->tcp, if the packet may start a connection. */
void nidsd_tcp_open(struct nidsd_tcp_step *step);
/* For a packet with a SYN, or before the handshake is complete. True if it belongs. */
bool nidsd_tcp_handshake(struct nidsd_tcp_step *step);
/* Takes a side's sequence numbers from the middle of its stream. */
void nidsd_tcp_pick_up_side(struct nidsd_tcp *tcp, int side, uint32_t next_seq);

/* Inline. Whether a segment that belongs may go on; if not, it is dropped and leaves no trace. */
bool nidsd_tcp_guard(struct nidsd_tcp_step *step);
/* Inline. These drop a packet that was left out, if it must not reach its receiver. */
void nidsd_tcp_guard_misfit(struct nidsd_tcp_step *step);
void nidsd_tcp_guard_damaged(struct nidsd_tcp_step *step);
