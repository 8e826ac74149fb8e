/*
 * The libpcap back end: a handle for each queue of each port. libpcap lends a frame only during its
 * callback, so frames are copied. Its own filter and counts are not used, because they start before
 * the handles share the traffic, and count what loopback sends twice.
 */
#include <errno.h>
#include <limits.h>
#include <linux/if_ether.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/af_packet/link.h"
#include "capture/af_packet/spool.h"

/* After Linux's filter.h, whose macros it would otherwise define first. */
#include <pcap/pcap.h>

enum {
    WHOLE_FRAMES = 262144,
    TAGS_SIZE = 8,
    SPOOL_SIZE = 16 << 20,
    MIN_BUFFER = 1 << 20,
    SEND_BUFFER = 4 << 20,
    TIMEOUT_MS = 10,
    DELAY_NS = 3 * TIMEOUT_MS * 1000000,
    RESERVED_ETHERTYPE = 0xffff,
};

struct queue {
    struct nidsd_packet_queue common;
    pcap_t *handle;
    size_t snaplen;
    bool lends_cut_frames; /* the settings ask for them */
    struct nidsd_packet_socket socket;
    struct nidsd_spool copies;
    uint64_t forwarded;
    uint64_t failed;
    struct nidsd_error fault; /* its code is 0 while there is none */
};

struct burst {
    struct queue *queue;
    struct nidsd_frame *frames;
    size_t count;
};

/* Inline, the ring has a slot of this size for each frame. */
static int choose_snaplen(const struct nidsd_packet_link *link,
                          const struct nidsd_packet_group *group)
{
    if (link->config->port_count == 2)
        return (int)nidsd_min(group->interface.mtu + ETH_HLEN + TAGS_SIZE, WHOLE_FRAMES);
    uint64_t given = nidsd_port_number(group->port, NIDSD_CAPTURE_PCAP_SNAPLEN);
    return given ? (int)nidsd_min(given, WHOLE_FRAMES) : WHOLE_FRAMES;
}

static void explain(const struct nidsd_packet_group *group, pcap_t *handle, int status,
                    struct nidsd_error *err)
{
    if (status == PCAP_ERROR_PERM_DENIED || status == PCAP_ERROR_IFACE_NOT_UP) {
        errno = status == PCAP_ERROR_PERM_DENIED ? EPERM : ENETDOWN;
        nidsd_group_fail(group, "libpcap", err);
        return;
    }
    const char *text = pcap_geterr(handle);
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: libpcap: %s", group->port->name,
                    *text ? text : pcap_statustostr(status));
}

static pcap_t *open_handle(const struct nidsd_packet_link *link,
                           const struct nidsd_packet_group *group, uint64_t buffer_size,
                           struct nidsd_error *err)
{
    char text[PCAP_ERRBUF_SIZE];
    pcap_t *handle = pcap_create(group->port->name, text);
    if (!handle) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: libpcap: %s", group->port->name, text);
        return NULL;
    }
    pcap_set_snaplen(handle, choose_snaplen(link, group));
    pcap_set_promisc(handle, (int)nidsd_port_number(group->port, NIDSD_CAPTURE_PCAP_PROMISC));
    pcap_set_buffer_size(handle, (int)nidsd_min(nidsd_max(buffer_size, MIN_BUFFER), INT_MAX / 2));
    pcap_set_timeout(handle, TIMEOUT_MS);
    pcap_set_immediate_mode(handle, link->config->port_count == 2);
    pcap_set_tstamp_precision(handle, PCAP_TSTAMP_PRECISION_NANO);
    /* So that it captures nothing until it has joined its group. */
    pcap_set_protocol_linux(handle, RESERVED_ETHERTYPE);

    int status = pcap_activate(handle);
    if (status >= 0)
        status = pcap_setnonblock(handle, 1, pcap_geterr(handle));
    if (status >= 0)
        return handle;
    explain(group, handle, status, err);
    pcap_close(handle);
    return NULL;
}

static bool open_port(struct nidsd_packet_link *link, unsigned port, struct nidsd_error *err)
{
    struct nidsd_packet_group *group = &link->groups[port];
    /* Only an open handle tells the link type. The real ones are made on their workers' cores. */
    pcap_t *probe = open_handle(link, group, MIN_BUFFER, err);
    if (!probe)
        return false;
    /* Of the types that Linux has, only this one's DLT_ value differs from its LINKTYPE_ value. */
    int type = pcap_datalink(probe);
    link->base.link_type = type == DLT_RAW ? NIDSD_LINKTYPE_RAW_IP : type;
    pcap_close(probe);
    return nidsd_group_set_filter(group, link->config->filter, link->base.link_type,
                                  &link->base.filters, err);
}

static void release_queue(struct nidsd_packet_queue *common)
{
    struct queue *queue = (struct queue *)common;
    if (queue->handle)
        pcap_close(queue->handle);
    nidsd_spool_free(&queue->copies);
}

static void close_link(struct nidsd_link *base)
{
    nidsd_packet_link_free((struct nidsd_packet_link *)base, release_queue);
}

static struct nidsd_link *open_link(const struct nidsd_link_config *config, struct nidsd_error *err)
{
    struct nidsd_packet_link *link =
        nidsd_packet_link_new(sizeof(*link), &nidsd_live_pcap, config, err);
    if (!link)
        return NULL;
    link->base.delay_ns = config->port_count == 2 ? 0 : DELAY_NS;
    for (unsigned port = 0; port < config->port_count; port++) {
        if (!open_port(link, port, err)) {
            close_link(&link->base);
            return NULL;
        }
    }
    return &link->base;
}

static struct nidsd_queue *open_queue(struct nidsd_link *base, unsigned port, unsigned index,
                                      struct nidsd_error *err)
{
    struct nidsd_packet_link *link = (struct nidsd_packet_link *)base;
    struct queue *queue = nidsd_packet_link_add_queue(link, sizeof(*queue), port, index, err);
    if (!queue)
        return NULL;

    const struct nidsd_port_config *settings = queue->common.group->port;
    uint64_t given = nidsd_port_number(settings, NIDSD_CAPTURE_PCAP_BUFFER_SIZE);
    uint64_t buffer_size = given ? given : nidsd_group_ring_bytes(link->config);
    queue->handle = open_handle(link, queue->common.group, buffer_size, err);
    if (!queue->handle)
        return NULL;
    queue->snaplen = pcap_snapshot(queue->handle);
    queue->lends_cut_frames = link->config->port_count == 1 && queue->snaplen < WHOLE_FRAMES;
    queue->common.base.fd = queue->socket.fd = pcap_fileno(queue->handle);
    nidsd_socket_set_buffer(queue->common.base.fd, SO_SNDBUF, SEND_BUFFER);
    if (!nidsd_spool_init(&queue->copies, SPOOL_SIZE, err) ||
        !nidsd_group_join(queue->common.group, queue->common.base.fd, index, err))
        return NULL;
    return &queue->common.base;
}

static void copy_frame(u_char *user, const struct pcap_pkthdr *header, const u_char *bytes)
{
    struct burst *burst = (struct burst *)user;
    struct queue *queue = burst->queue;
    size_t captured = nidsd_min(header->caplen, queue->snaplen);
    queue->socket.taken++;
    if (captured < header->len && !queue->lends_cut_frames) {
        queue->socket.too_long++;
        return;
    }
    /* The handle was asked for nanoseconds, which it puts in tv_usec. */
    burst->frames[burst->count++] = (struct nidsd_frame){
        .data = memcpy(nidsd_spool_take(&queue->copies, captured), bytes, captured),
        .captured = captured,
        .length = header->len,
        .time_ns = (uint64_t)header->ts.tv_sec * NIDSD_SECOND + header->ts.tv_usec,
        .link_type = queue->common.base.link->link_type,
    };
}

static enum nidsd_capture_status receive(struct nidsd_queue *base, struct nidsd_frame *frames,
                                         size_t max, size_t *count, struct nidsd_error *err)
{
    struct queue *queue = (struct queue *)base;
    struct burst burst = { queue, frames, 0 };
    size_t fitting = nidsd_spool_room(&queue->copies, queue->snaplen) / queue->snaplen;
    size_t wanted = nidsd_min(nidsd_group_allowance(&queue->socket, max), fitting);
    int status = 0;
    if (wanted)
        status = pcap_dispatch(queue->handle, (int)wanted, copy_frame, (u_char *)&burst);
    *count = burst.count;
    /* What arrived before a fault may not be readable yet, so the fault waits for the drain. */
    if (status < 0 && !queue->socket.is_stopped) {
        explain(queue->common.group, queue->handle, status, &queue->fault);
        nidsd_group_stop(&queue->socket);
    }
    enum nidsd_capture_status outcome =
        nidsd_group_status(queue->common.group, &queue->socket, burst.count, err);
    if (outcome != NIDSD_CAPTURE_END || queue->fault.code == 0)
        return outcome;
    *err = queue->fault;
    return NIDSD_CAPTURE_FAILED;
}

static bool send_on(const struct queue *queue, const uint8_t *data, size_t length)
{
    if (pcap_inject(queue->handle, data, length) >= 0)
        return true;
    /* A socket reports once that its link went down, even if that is over. */
    return errno == ENETDOWN && pcap_inject(queue->handle, data, length) >= 0;
}

static void release(struct nidsd_queue *base, const struct nidsd_frame *frames, size_t count)
{
    struct queue *queue = (struct queue *)base;
    for (const struct nidsd_frame *frame = frames; frame < frames + count; frame++) {
        if (queue->common.peer && frame->verdict != NIDSD_VERDICT_DROP) {
            bool sent = send_on(queue->common.peer, frame->data, frame->captured);
            queue->forwarded += sent;
            queue->failed += !sent;
        }
        nidsd_spool_give_back(&queue->copies, frame->data + frame->captured);
    }
}

static bool inject(struct nidsd_queue *base, enum nidsd_way way, struct nidsd_slice frame)
{
    struct queue *queue = (struct queue *)base;
    if (way == NIDSD_WAY_DIVERT)
        return false;
    return send_on(way == NIDSD_WAY_ONWARD && queue->common.peer ? queue->common.peer : queue,
                   frame.data, frame.length);
}

static void count(struct nidsd_queue *base, uint64_t counters[NIDSD_PORT_COUNTER_COUNT])
{
    struct queue *queue = (struct queue *)base;
    nidsd_group_count(queue->common.group, &queue->socket, queue->common.index, counters);
    counters[NIDSD_PORT_FORWARDED] = queue->forwarded;
    counters[NIDSD_PORT_FORWARD_FAILED] = queue->failed;
}

static void stop(struct nidsd_queue *base)
{
    nidsd_group_stop(&((struct queue *)base)->socket);
}

const struct nidsd_live_ops nidsd_live_pcap = {
    .name = "pcap",
    .open = open_link,
    .open_queue = open_queue,
    .start = nidsd_packet_link_start,
    .receive = receive,
    .release = release,
    .inject = inject,
    .count = count,
    .stop = stop,
    .close = close_link,
};
