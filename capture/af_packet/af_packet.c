/* The AF_PACKET back end: a socket with a mapped ring for each queue of each port. */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/af_packet/link.h"
#include "capture/af_packet/ring.h"
#include "capture/af_packet/transmit.h"

enum {
    MIN_BLOCK_SIZE = 128 << 10, /* holds a 64 KiB frame, as offloads make them */
    MAX_BLOCK_SIZE = 64 << 20,
    MAX_TIMEOUT_MS = 1000,
    TIMER_SLACK_MS = 10,
};

struct queue {
    struct nidsd_packet_queue common;
    struct nidsd_packet_ring ring;
    struct nidsd_transmitter onward; /* sends on the other port */
};

struct link {
    struct nidsd_packet_link common;
    struct nidsd_ring_plan plans[2];
    char detail[64];
};

static uint16_t link_type_of(const struct nidsd_interface *interface)
{
    switch (interface->hardware_type) {
    case ARPHRD_ETHER:
    case ARPHRD_LOOPBACK:
        return NIDSD_LINKTYPE_ETHERNET;
    case ARPHRD_NONE:
    case ARPHRD_RAWIP:
        return NIDSD_LINKTYPE_RAW_IP;
    default:
        return NIDSD_LINKTYPE_COOKED;
    }
}

static struct nidsd_ring_plan plan_ring(const struct nidsd_link_config *config,
                                        const struct nidsd_packet_group *group)
{
    const struct nidsd_port_config *port = group->port;
    bool forwards = config->port_count == 2;
    uint64_t timeout_ms = nidsd_port_number(port, NIDSD_CAPTURE_AF_PACKET_BLOCK_TIMEOUT);
    struct nidsd_ring_plan plan = {
        .has_blocks = !forwards && nidsd_port_number(port, NIDSD_CAPTURE_AF_PACKET_V3),
        .keeps_offloads = forwards,
        .link_type = link_type_of(&group->interface),
        .block_size = MIN_BLOCK_SIZE,
        .slot_size = nidsd_packet_ring_slot_size(nidsd_min(group->interface.mtu, ETH_MAX_MTU)),
        .timeout_ms = nidsd_min(nidsd_max(timeout_ms, 1), MAX_TIMEOUT_MS),
        .overflow_bytes = nidsd_port_number(port, NIDSD_CAPTURE_AF_PACKET_BUFFER_SIZE),
    };
    /* The kernel would waste the rest of a power of two. */
    uint64_t block_size = nidsd_port_number(port, NIDSD_CAPTURE_AF_PACKET_BLOCK_SIZE);
    while (plan.block_size < nidsd_min(block_size, MAX_BLOCK_SIZE))
        plan.block_size *= 2;
    uint64_t frames = nidsd_port_number(port, NIDSD_CAPTURE_AF_PACKET_RING_SIZE);
    plan.bytes =
        frames ? nidsd_min(frames, INT32_MAX) * plan.slot_size : nidsd_group_ring_bytes(config);
    return plan;
}

static bool choose_fanout(struct nidsd_packet_group *group, struct nidsd_error *err)
{
    /* In the order of the setting's choices. */
    static const uint16_t types[] = {
        PACKET_FANOUT_CBPF, PACKET_FANOUT_CPU, PACKET_FANOUT_QM,
        PACKET_FANOUT_LB,   PACKET_FANOUT_RND, PACKET_FANOUT_ROLLOVER
    };
    uint64_t choice = nidsd_port_number(group->port, NIDSD_CAPTURE_AF_PACKET_CLUSTER_TYPE);
    uint64_t id = nidsd_port_number(group->port, NIDSD_CAPTURE_AF_PACKET_CLUSTER_ID);
    if (choice >= NIDSD_COUNT_OF(types))
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                               "%s: cluster_ebpf is not supported; use cluster_flow",
                               group->port->name);
    if (id > UINT16_MAX)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: cluster-id must be at most %d",
                               group->port->name, UINT16_MAX);
    group->fanout_type = types[choice];
    group->fanout_id = id;
    return true;
}

static bool open_port(struct link *link, unsigned port, struct nidsd_error *err)
{
    struct nidsd_packet_group *group = &link->common.groups[port];
    if (!choose_fanout(group, err))
        return false;
    link->plans[port] = plan_ring(link->common.config, group);
    if (group->size > 1 && group->fanout_type != PACKET_FANOUT_CBPF)
        link->common.base.keeps_flows = false;
    return nidsd_group_set_filter(group, link->common.config->filter, link->plans[port].link_type,
                                  &link->common.base.filters, err);
}

static void release_queue(struct nidsd_packet_queue *common)
{
    struct queue *queue = (struct queue *)common;
    if (queue->onward.fd >= 0)
        close(queue->onward.fd);
    nidsd_packet_ring_close(&queue->ring);
}

static void close_link(struct nidsd_link *base)
{
    nidsd_packet_link_free((struct nidsd_packet_link *)base, release_queue);
}

static struct nidsd_link *open_link(const struct nidsd_link_config *config, struct nidsd_error *err)
{
    struct link *link = nidsd_packet_link_new(sizeof(*link), &nidsd_live_af_packet, config, err);
    if (!link)
        return NULL;
    for (unsigned port = 0; port < config->port_count; port++) {
        if (!open_port(link, port, err)) {
            close_link(&link->common.base);
            return NULL;
        }
    }
    const struct nidsd_ring_plan *plan = &link->plans[0];
    link->common.base.detail = link->detail;
    link->common.base.link_type = plan->link_type;
    if (plan->has_blocks)
        link->common.base.delay_ns =
            (2 * (uint64_t)plan->timeout_ms + TIMER_SLACK_MS) * NIDSD_MILLISECOND;
    snprintf(link->detail, sizeof(link->detail), "TPACKET_V%d, %zu MiB a ring",
             plan->has_blocks ? 3 : 2, nidsd_max(plan->bytes >> 20, 1));
    return &link->common.base;
}

/* The membership ends with the socket, so a crash leaves the interface as it was. */
static bool be_promiscuous(const struct queue *queue, struct nidsd_error *err)
{
    const struct nidsd_packet_group *group = queue->common.group;
    if (group->interface.index == NIDSD_GROUP_ANY_INDEX ||
        nidsd_port_number(group->port, NIDSD_CAPTURE_AF_PACKET_DISABLE_PROMISC))
        return true;
    struct packet_mreq all = { .mr_ifindex = group->interface.index, .mr_type = PACKET_MR_PROMISC };
    return setsockopt(queue->common.base.fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &all,
                      sizeof(all)) == 0 ||
           nidsd_group_fail(group, "entering promiscuous mode", err);
}

static bool open_sockets(struct link *link, struct queue *queue, unsigned port,
                         struct nidsd_error *err)
{
    const struct nidsd_ring_plan *plan = &link->plans[port];
    int type = plan->link_type == NIDSD_LINKTYPE_COOKED ? SOCK_DGRAM : SOCK_RAW;
    int fd = socket(AF_PACKET, type | SOCK_CLOEXEC, 0);
    queue->common.base.fd = queue->ring.socket.fd = fd;
    if (fd < 0)
        return nidsd_group_fail(queue->common.group, "opening a packet socket", err);
    if (!nidsd_packet_ring_map(&queue->ring, plan, queue->common.group, err) ||
        !nidsd_group_join(queue->common.group, fd, queue->common.index, err) ||
        !be_promiscuous(queue, err))
        return false;
    return link->common.config->port_count == 1 ||
           nidsd_transmitter_open(&queue->onward, &link->common.groups[!port], err);
}

static struct nidsd_queue *open_queue(struct nidsd_link *base, unsigned port, unsigned index,
                                      struct nidsd_error *err)
{
    struct link *link = (struct link *)base;
    struct queue *queue =
        nidsd_packet_link_add_queue(&link->common, sizeof(*queue), port, index, err);
    if (!queue)
        return NULL;
    queue->onward.fd = -1;
    return open_sockets(link, queue, port, err) ? &queue->common.base : NULL;
}

static enum nidsd_capture_status receive(struct nidsd_queue *base, struct nidsd_frame *frames,
                                         size_t max, size_t *count, struct nidsd_error *err)
{
    struct queue *queue = (struct queue *)base;
    struct nidsd_packet_ring *ring = &queue->ring;
    *count = nidsd_packet_ring_lend(ring, frames, nidsd_group_allowance(&ring->socket, max));
    return nidsd_group_status(queue->common.group, &ring->socket, *count, err);
}

static void release(struct nidsd_queue *base, const struct nidsd_frame *frames, size_t count)
{
    struct queue *queue = (struct queue *)base;
    if (queue->common.peer)
        nidsd_transmitter_forward(&queue->onward, frames, count);
    nidsd_packet_ring_release(&queue->ring, frames, count);
}

/* A group does not capture what one of its own sockets sends. */
static bool inject_passively(const struct queue *queue, struct nidsd_slice frame)
{
    uint16_t link_type = queue->common.base.link->link_type;
    if (link_type == NIDSD_LINKTYPE_COOKED || frame.length == 0)
        return false;
    struct sockaddr_ll to = { .sll_family = AF_PACKET,
                              .sll_ifindex = queue->common.group->interface.index };
    if (link_type == NIDSD_LINKTYPE_RAW_IP)
        to.sll_protocol = htons(frame.data[0] >> 4 == 6 ? ETH_P_IPV6 : ETH_P_IP);
    return sendto(queue->common.base.fd, frame.data, frame.length, MSG_DONTWAIT,
                  (const struct sockaddr *)&to, sizeof(to)) >= 0;
}

static bool inject(struct nidsd_queue *base, enum nidsd_way way, struct nidsd_slice frame)
{
    struct queue *queue = (struct queue *)base;
    if (way == NIDSD_WAY_DIVERT)
        return false;
    if (!queue->common.peer)
        return inject_passively(queue, frame);
    struct queue *sender = way == NIDSD_WAY_ONWARD ? queue : queue->common.peer;
    return nidsd_transmitter_inject(&sender->onward, frame);
}

static bool is_crowded(struct nidsd_queue *base)
{
    return nidsd_packet_ring_is_crowded(&((struct queue *)base)->ring);
}

static void count(struct nidsd_queue *base, uint64_t counters[NIDSD_PORT_COUNTER_COUNT])
{
    struct queue *queue = (struct queue *)base;
    nidsd_group_count(queue->common.group, &queue->ring.socket, queue->common.index, counters);
    if (queue->common.peer)
        nidsd_transmitter_check_carrier(&queue->onward);
    counters[NIDSD_PORT_FORWARDED] = queue->onward.forwarded;
    counters[NIDSD_PORT_FORWARD_FAILED] = queue->onward.failed;
}

static void stop(struct nidsd_queue *base)
{
    nidsd_group_stop(&((struct queue *)base)->ring.socket);
}

const struct nidsd_live_ops nidsd_live_af_packet = {
    .name = "af-packet",
    .open = open_link,
    .open_queue = open_queue,
    .start = nidsd_packet_link_start,
    .receive = receive,
    .release = release,
    .inject = inject,
    .is_crowded = is_crowded,
    .count = count,
    .stop = stop,
    .close = close_link,
};
