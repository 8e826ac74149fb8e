#include "capture/dpdk/queue.h"

#include <rte_mbuf_dyn.h>
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/dpdk/divert.h"
#include "capture/dpdk/eal.h"

enum {
    COPY_COUNT = 64,
    COPY_SIZE = 65536 + 64,
    /* A virtual device does not say how much its kernel holds for it. */
    VIRTUAL_BACKLOG = 65536,
};

struct nidsd_dpdk_queue {
    struct nidsd_queue base;
    const struct nidsd_dpdk_port *port;
    const struct nidsd_dpdk_port *peer;
    unsigned index;
    bool diverts;
    bool is_gone;

    /* A ring. In order: frames that are out, then frames taken from the driver and not yet lent. */
    struct rte_mbuf *held[NIDSD_MAX_LENT];
    uint64_t released;
    uint64_t lent;
    uint64_t taken;

    /* A frame in a chain of buffers is lent as a copy, from this ring. */
    uint8_t *copies;
    uint64_t copies_released;
    uint64_t copies_lent;

    int stamp_offset; /* of the driver's time stamp in a buffer */
    uint64_t stamp_flag;
    uint64_t opened_ns;

    bool is_stopping;
    uint64_t take_limit;
    uint64_t settled_ns; /* by the monotonic clock: when all from before the stop has shown up */

    uint64_t forwarded;
    uint64_t failed;
};

static struct rte_mbuf **held_at(struct nidsd_dpdk_queue *queue, uint64_t position)
{
    return &queue->held[position % NIDSD_MAX_LENT];
}

struct nidsd_dpdk_queue *nidsd_dpdk_queue_new(struct nidsd_link *link,
                                              const struct nidsd_dpdk_port *port,
                                              const struct nidsd_dpdk_port *peer, unsigned index,
                                              bool diverts)
{
    struct nidsd_dpdk_queue *queue = malloc(sizeof(*queue));
    uint8_t *copies = malloc((size_t)COPY_COUNT * COPY_SIZE);
    if (!queue || !copies) {
        free(queue);
        free(copies);
        return NULL;
    }
    *queue = (struct nidsd_dpdk_queue){
        .base = { .link = link, .fd = -1 },
        .port = port,
        .peer = peer,
        .index = index,
        .diverts = diverts,
        .copies = copies,
        .opened_ns = nidsd_clock_ns(CLOCK_REALTIME),
        .take_limit = UINT64_MAX,
    };
    if (rte_mbuf_dyn_rx_timestamp_register(&queue->stamp_offset, &queue->stamp_flag) != 0)
        queue->stamp_flag = 0;
    return queue;
}

void nidsd_dpdk_queue_free(struct nidsd_dpdk_queue *queue)
{
    if (!queue)
        return;
    for (; queue->released < queue->taken; queue->released++)
        rte_pktmbuf_free(*held_at(queue, queue->released));
    free(queue->copies);
    free(queue);
}

/* Returns whether the driver had nothing. Vector drivers give nothing for a short request. */
static bool take_burst(struct nidsd_dpdk_queue *queue)
{
    if (queue->taken - queue->released + NIDSD_MAX_BURST > queue->port->sizes.most_held)
        return false;
    struct rte_mbuf *burst[NIDSD_MAX_BURST];
    size_t count = rte_eth_rx_burst(queue->port->device.id, queue->index, burst, NIDSD_MAX_BURST);
    for (size_t i = 0; i < count; i++) {
        /* Stripping is off, but some virtual functions cannot be told so. */
        if (burst[i]->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED)
            rte_vlan_insert(&burst[i]);
        rte_prefetch0(rte_pktmbuf_mtod(burst[i], void *));
        *held_at(queue, queue->taken++) = burst[i];
    }
    return count == 0;
}

/* net_pcap stamps in microseconds. A file's old times, or a card's own clock, are of no use. */
static uint64_t arrival_of(const struct nidsd_dpdk_queue *queue, const struct rte_mbuf *buffer,
                           uint64_t now_ns)
{
    if (!(buffer->ol_flags & queue->stamp_flag))
        return now_ns;
    uint64_t stamp_us = *RTE_MBUF_DYNFIELD(buffer, queue->stamp_offset, rte_mbuf_timestamp_t *);
    bool is_plausible = stamp_us >= queue->opened_ns / 1000 && stamp_us <= now_ns / 1000;
    return is_plausible ? stamp_us * 1000 : now_ns;
}

static bool has_good_checksums(const struct rte_mbuf *buffer)
{
    return (buffer->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK) == RTE_MBUF_F_RX_L4_CKSUM_GOOD &&
           (buffer->ol_flags & RTE_MBUF_F_RX_IP_CKSUM_MASK) != RTE_MBUF_F_RX_IP_CKSUM_BAD;
}

/* False if the frame has to wait for room. */
static bool lend(struct nidsd_dpdk_queue *queue, struct nidsd_frame *frame, uint64_t now_ns)
{
    const struct rte_mbuf *buffer = *held_at(queue, queue->lent);
    *frame = (struct nidsd_frame){
        .data = rte_pktmbuf_mtod(buffer, const uint8_t *),
        .captured = buffer->data_len,
        .length = nidsd_max(buffer->pkt_len, buffer->data_len),
        .time_ns = arrival_of(queue, buffer, now_ns),
        .link_type = NIDSD_LINKTYPE_ETHERNET,
        .hints = has_good_checksums(buffer) ? NIDSD_HINT_CHECKSUM_GOOD : 0,
    };
    if (buffer->nb_segs > 1) {
        if (queue->copies_lent - queue->copies_released == COPY_COUNT)
            return false;
        uint8_t *copy = queue->copies + queue->copies_lent++ % COPY_COUNT * COPY_SIZE;
        size_t copied = 0;
        for (const struct rte_mbuf *part = buffer; part; part = part->next) {
            size_t length = nidsd_min(part->data_len, COPY_SIZE - copied);
            memcpy(copy + copied, rte_pktmbuf_mtod(part, const void *), length);
            copied += length;
        }
        frame->data = copy;
        frame->captured = copied;
        frame->length = nidsd_max(frame->length, copied);
    }
    queue->lent++;
    return true;
}

/* Takes more from the driver, and says what receive() is to say if nothing came of it. */
static enum nidsd_capture_status refill(struct nidsd_dpdk_queue *queue, struct nidsd_error *err)
{
    if (queue->taken >= queue->take_limit)
        return NIDSD_CAPTURE_END;
    bool is_settled = queue->is_stopping && nidsd_clock_ns(CLOCK_MONOTONIC) >= queue->settled_ns;
    if (!take_burst(queue))
        return NIDSD_CAPTURE_IDLE;
    if (is_settled) {
        queue->take_limit = queue->taken;
        return NIDSD_CAPTURE_END;
    }
    if (!queue->is_gone || queue->is_stopping)
        return NIDSD_CAPTURE_IDLE;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: the device has gone", queue->port->options.name);
    return NIDSD_CAPTURE_FAILED;
}

enum nidsd_capture_status nidsd_dpdk_receive(struct nidsd_queue *base, struct nidsd_frame *frames,
                                             size_t max, size_t *count, struct nidsd_error *err)
{
    struct nidsd_dpdk_queue *queue = (struct nidsd_dpdk_queue *)base;
    nidsd_eal_enter_thread();
    *count = 0;
    if (queue->lent == queue->taken) {
        enum nidsd_capture_status status = refill(queue, err);
        if (queue->lent == queue->taken)
            return status;
    }
    uint64_t now_ns = nidsd_clock_ns(CLOCK_REALTIME);
    size_t wanted = nidsd_min(max, queue->taken - queue->lent);
    while (*count < wanted && lend(queue, &frames[*count], now_ns))
        ++*count;
    return *count ? NIDSD_CAPTURE_FRAMES : NIDSD_CAPTURE_IDLE;
}

void nidsd_dpdk_release(struct nidsd_queue *base, const struct nidsd_frame *frames, size_t count)
{
    struct nidsd_dpdk_queue *queue = (struct nidsd_dpdk_queue *)base;
    struct rte_mbuf *passing[NIDSD_MAX_BURST];
    struct rte_mbuf *ending[NIDSD_MAX_BURST];
    size_t passing_count = 0;
    size_t ending_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct rte_mbuf *buffer = *held_at(queue, queue->released++);
        queue->copies_released += buffer->nb_segs > 1;
        if (queue->peer && frames[i].verdict == NIDSD_VERDICT_PASS)
            passing[passing_count++] = buffer;
        else
            ending[ending_count++] = buffer;
    }
    if (passing_count) {
        size_t sent = nidsd_dpdk_port_send(queue->peer, queue->index, passing, passing_count);
        queue->forwarded += sent;
        queue->failed += passing_count - sent;
    }
    if (ending_count)
        rte_pktmbuf_free_bulk(ending, ending_count);
}

bool nidsd_dpdk_inject(struct nidsd_queue *base, enum nidsd_way way, struct nidsd_slice frame)
{
    struct nidsd_dpdk_queue *queue = (struct nidsd_dpdk_queue *)base;
    if (way == NIDSD_WAY_DIVERT)
        return queue->diverts && nidsd_dpdk_divert(frame);
    bool goes_on = way == NIDSD_WAY_ONWARD && queue->peer;
    return nidsd_dpdk_port_send_copy(goes_on ? queue->peer : queue->port, queue->index, frame);
}

bool nidsd_dpdk_is_crowded(struct nidsd_queue *base)
{
    struct nidsd_dpdk_queue *queue = (struct nidsd_dpdk_queue *)base;
    uint16_t mark = queue->port->sizes.rx_descriptors / 4 * 3;
    return rte_eth_rx_descriptor_status(queue->port->device.id, queue->index, mark) ==
           RTE_ETH_RX_DESC_DONE;
}

void nidsd_dpdk_count(struct nidsd_queue *base, uint64_t counters[NIDSD_PORT_COUNTER_COUNT])
{
    struct nidsd_dpdk_queue *queue = (struct nidsd_dpdk_queue *)base;
    counters[NIDSD_PORT_FORWARDED] = queue->forwarded;
    counters[NIDSD_PORT_FORWARD_FAILED] = queue->failed;
    if (queue->index == 0) {
        nidsd_dpdk_port_count(queue->port, counters);
        queue->is_gone = nidsd_dpdk_is_gone(&queue->port->device);
    }
}

/* A port cannot be closed to new frames and still be read, so the rest is bounded instead. */
void nidsd_dpdk_stop(struct nidsd_queue *base)
{
    struct nidsd_dpdk_queue *queue = (struct nidsd_dpdk_queue *)base;
    if (queue->is_stopping)
        return;
    const struct nidsd_dpdk_port *port = queue->port;
    queue->is_stopping = true;
    queue->take_limit =
        queue->taken + (port->device.is_card ? port->sizes.rx_descriptors : VIRTUAL_BACKLOG);
    queue->settled_ns = nidsd_clock_ns(CLOCK_MONOTONIC) + port->device.driver->delay_ns;
}
