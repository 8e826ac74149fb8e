/* Asks for the memory that a packet will need. Each step reads only what the one before asked for.
 */
#pragma once

#include "flow/tcp.h"
#include "proto/app.h"
#include "rows/annex.h"

/* gcc takes a function that only prefetches for one without effect, and drops the calls to it. */
#define NIDSD_PREFETCHER static inline __attribute__((always_inline))

enum {
    NIDSD_PREFETCHED_BYTES = 1536, /* beyond these, the processor has seen the pattern */
};

NIDSD_PREFETCHER void nidsd_prefetch(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += NIDSD_CACHE_LINE)
        __builtin_prefetch((const char *)start + offset);
}

NIDSD_PREFETCHER void nidsd_prefetch_header(const struct nidsd_frame *frame)
{
    nidsd_prefetch(frame->data, 2 * NIDSD_CACHE_LINE);
}

/* Another core has often written it. */
NIDSD_PREFETCHER void nidsd_prefetch_payload(const struct nidsd_packet *packet)
{
    nidsd_prefetch(packet->payload.data, nidsd_min(packet->payload.length, NIDSD_PREFETCHED_BYTES));
}

/* In all of these, the flow may be NULL or another packet's. */
NIDSD_PREFETCHER void nidsd_prefetch_flow(const struct nidsd_flow *flow)
{
    if (flow)
        nidsd_prefetch(flow, sizeof(*flow));
}

NIDSD_PREFETCHER void nidsd_prefetch_state(const struct nidsd_flow *flow)
{
    if (flow && flow->tcp)
        nidsd_prefetch(flow->tcp, sizeof(*flow->tcp));
    if (flow && flow->app)
        nidsd_prefetch(flow->app, sizeof(*flow->app) + NIDSD_CACHE_LINE);
    if (flow && flow->has_annex)
        nidsd_prefetch(flow->annex, sizeof(struct nidsd_annex));
}

/* For a walk through the flows that wait for one second. */
NIDSD_PREFETCHER void nidsd_prefetch_later_flows(const struct nidsd_flow *flow)
{
    const struct nidsd_flow *next = flow->timer_next;
    nidsd_prefetch_state(next);
    if (next)
        nidsd_prefetch_flow(next->timer_next);
}

NIDSD_PREFETCHER void nidsd_prefetch_buffers(const struct nidsd_flow *flow,
                                             const struct nidsd_packet *packet)
{
    if (!flow || !flow->tcp)
        return;
    if (flow->app && flow->app->state.first)
        nidsd_prefetch(flow->app->state.first, 4 * NIDSD_CACHE_LINE);
    const struct nidsd_bytes *held =
        &flow->tcp->streams[packet->tuple.ports[0] != flow->tuple.ports[0]].data;
    if (held->data)
        nidsd_prefetch(held->data + nidsd_max(held->length, NIDSD_CACHE_LINE) - NIDSD_CACHE_LINE,
                       2 * NIDSD_CACHE_LINE);
}
