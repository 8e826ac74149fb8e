/*
 * What a worker takes the time to be. Packets' stamps say, but one may be wrong, and the clock that
 * made them may have been set. Logs keep the stamps; whatever expires asks this clock.
 */
#pragma once

#include <nidsd/nidsd.h>

#include "flow/flow.h"

/* Less is packets out of order, or a pause. More is a jump. */
#define NIDSD_JUMP_NS (60 * NIDSD_NS_PER_SECOND)
/* Shared state that is further ahead than this is from before a jump, and not another worker's. */
#define NIDSD_WORKER_LAG_NS (3600 * NIDSD_NS_PER_SECOND)
/* In 2262, which leaves room to add any time-out. */
#define NIDSD_LAST_NS ((uint64_t)INT64_MAX)

enum nidsd_stamp {
    NIDSD_STAMP_BELIEVED,
    NIDSD_STAMP_STRAY,     /* the clock stays where it was */
    NIDSD_STAMP_UNDECIDED, /* far ahead, with no later frame in sight: no flow ends for it yet */
};

struct nidsd_packet_clock {
    uint64_t now_ns;    /* the time of the frame in hand */
    uint64_t steady_ns; /* the same, on a scale without the jumps back: time-outs use it */
    uint64_t skew_ns;   /* from a believed stamp to that scale: whole seconds, modulo 2^64 */
    uint64_t latest_ns; /* the latest believed stamp since the last jump */
    enum nidsd_stamp stamp;

    bool never_pauses; /* frames or ticks keep coming, so a jump ahead is no idle time */
    bool is_led;       /* only ticks make it jump */

    bool has_read;
    bool has_met_stray;
    uint64_t last_stray_ns;
    uint64_t stalled_ns; /* how far the strays have gone on since the clock last moved */
};

void nidsd_packet_clock_init(struct nidsd_packet_clock *clock);
/* Takes the first frame's stamp, with the others as witnesses. */
void nidsd_packet_clock_read(struct nidsd_packet_clock *clock, const struct nidsd_frame *frames,
                             size_t count);
/* Believes the time. */
void nidsd_packet_clock_set(struct nidsd_packet_clock *clock, uint64_t time_ns);

/* A short cut for a stamp in the same second as the one before, if that was believed. */
static inline void nidsd_packet_clock_follow(struct nidsd_packet_clock *clock, uint64_t time_ns)
{
    clock->now_ns = time_ns;
    clock->steady_ns = time_ns + clock->skew_ns;
}

/* A flow keeps only the low bits. The rest are those of any steady second within decades. */
static inline uint64_t nidsd_flow_active_second(const struct nidsd_flow *flow, uint64_t near)
{
    return near + (uint64_t)(int32_t)(flow->active_second - (uint32_t)near);
}

/* The time by which state that spans flows is to judge a packet. The clock may be NULL. */
static inline uint64_t nidsd_packet_time(const struct nidsd_packet_clock *clock,
                                         const struct nidsd_packet *packet,
                                         const struct nidsd_flow *flow)
{
    if (!clock)
        return packet->time_ns;
    if (!flow || !(packet->flags & NIDSD_PACKET_PSEUDO))
        return clock->now_ns;
    uint64_t second = nidsd_flow_active_second(flow, clock->steady_ns / NIDSD_NS_PER_SECOND);
    uint64_t time_ns = second * NIDSD_NS_PER_SECOND - clock->skew_ns;
    return time_ns <= NIDSD_LAST_NS ? time_ns + flow->last_ns % NIDSD_NS_PER_SECOND : 0;
}

/* The time for time-outs. Without a clock, that is the stamp. */
static inline uint64_t nidsd_steady_time(const struct nidsd_packet_clock *clock, uint64_t stamp_ns)
{
    return clock ? clock->steady_ns : stamp_ns;
}

/* Whether that is about the time now. So may be a stamp that was not believed when it came. */
static inline bool nidsd_is_recent(const struct nidsd_packet_clock *clock, uint64_t stamp_ns,
                                   uint64_t within_ns)
{
    return clock &&
           nidsd_max(stamp_ns, clock->now_ns) - nidsd_min(stamp_ns, clock->now_ns) <= within_ns;
}

/* Whether a moment in shared state can only be from before time jumped back. */
static inline bool nidsd_is_far_ahead(uint64_t moment_ns, uint64_t now_ns)
{
    return moment_ns > now_ns && moment_ns - now_ns > NIDSD_WORKER_LAG_NS;
}
