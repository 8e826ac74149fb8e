/* The AF_XDP back end: chooses a link's modes and sizes, and takes it from open() to close(). */
#include <errno.h>
#include <net/if_arp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/af_xdp/af_xdp.h"
#include "capture/af_xdp/card.h"

enum {
    SMALL_CHUNK = 2048,
    LARGE_CHUNK = 4096,
    CHUNK_OVERHEAD = XDP_PACKET_HEADROOM + sizeof(struct nidsd_xdp_stamp),
    UNASSIGNED_ETHER_TYPES = 0xb000,  /* and the 4095 after it */
    LONGEST_SINGLE_BUFFER_MTU = 3000, /* some drivers split frames from here on */
    FRAMES_PER_PORT = 32768,
    MIN_AUTOMATIC_RING = 4096,
    MIN_RING = 64,
    MAX_RING = 1 << 20,
    BATCH_DELAY_NS = 200 * 1000, /* a driver publishes frames at the end of its batch */
    CLOCK_STEP_NS = 10 * 1000 * 1000,
};

/* In the order of the choices of force-bind-mode. */
enum bind_mode {
    BIND_BEST,
    BIND_ZERO_COPY,
    BIND_COPY,
};

void nidsd_xdp_warn(const struct nidsd_xdp_link *link, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (link->config.warn)
        link->config.warn(link->config.user, message);
}

static bool read_port(struct nidsd_xdp_port *port, struct nidsd_error *err)
{
    const char *name = port->config->name;
    if (!nidsd_interface_read(name, &port->interface, err))
        return false;
    if (port->interface.hardware_type != ARPHRD_ETHER)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                               "%s: AF_XDP reads only Ethernet; use --capture af-packet", name);
    if (port->interface.receive_queues > NIDSD_XDP_MAX_QUEUES)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                               "%s: too many queues; run: ethtool -L %s combined %d", name, name,
                               NIDSD_XDP_MAX_QUEUES);
    return true;
}

/* For a setting that the ports of a pair must share. */
static uint64_t largest(const struct nidsd_xdp_link *link, enum nidsd_capture_option id)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < link->config.port_count; i++)
        value = nidsd_max(value, nidsd_port_number(link->ports[i].config, id));
    return value;
}

static void choose_sizes(struct nidsd_xdp_link *link)
{
    const struct nidsd_interface *first = &link->ports[0].interface;
    const struct nidsd_interface *last = &link->ports[link->config.port_count - 1].interface;
    link->base.queue_count = nidsd_max(nidsd_max(first->receive_queues, last->receive_queues), 1);

    unsigned mtu = nidsd_max(first->mtu, last->mtu);
    uint32_t longest = mtu + NIDSD_XDP_HEADERS;
    link->chunk_size = longest + CHUNK_OVERHEAD <= SMALL_CHUNK ? SMALL_CHUNK : LARGE_CHUNK;
    link->is_multi_buffer = mtu > LONGEST_SINGLE_BUFFER_MTU;
    link->longest_frame = nidsd_max(longest, link->chunk_size - CHUNK_OVERHEAD);

    uint64_t wanted = largest(link, NIDSD_CAPTURE_AF_XDP_RING_SIZE);
    if (!wanted)
        wanted = nidsd_max(FRAMES_PER_PORT / link->base.queue_count, MIN_AUTOMATIC_RING);
    link->ring_size = MIN_RING;
    while (link->ring_size < nidsd_min(wanted, MAX_RING))
        link->ring_size *= 2;
    link->bypass_flows = nidsd_min(largest(link, NIDSD_CAPTURE_AF_XDP_BYPASS_FLOWS), UINT32_MAX);
}

static uint64_t timeout_ns(const struct nidsd_xdp_link *link, enum nidsd_setting id)
{
    uint64_t seconds = nidsd_setting(link->ports[0].config->settings, id);
    return nidsd_min(seconds, UINT32_MAX) * NIDSD_SECOND;
}

static bool load_program(struct nidsd_xdp_link *link, struct nidsd_error *err)
{
    const struct nidsd_xdp_constants constants = {
        .tcp_timeout_ns = timeout_ns(link, NIDSD_SETTING_TIMEOUT_TCP_BYPASSED),
        .udp_timeout_ns = timeout_ns(link, NIDSD_SETTING_TIMEOUT_UDP_BYPASSED),
        .interfaces = { link->ports[0].interface.index, link->ports[1].interface.index },
        .longest_frame = link->longest_frame,
        .is_multi_buffer = link->is_multi_buffer,
        .first_mark = UNASSIGNED_ETHER_TYPES + (nidsd_clock_ns(CLOCK_MONOTONIC) & 0xffc),
    };
    return nidsd_xdp_program_load(&link->program, &constants, link->bypass_flows, err) ||
           nidsd_error_prefix(err, "%s", link->ports[0].config->name);
}

/* Until start(), the program leaves every frame to the host. */
static bool attach_port(struct nidsd_xdp_link *link, struct nidsd_xdp_port *port,
                        struct nidsd_error *err)
{
    const char *name = port->config->name;
    enum nidsd_xdp_mode mode = nidsd_port_number(port->config, NIDSD_CAPTURE_AF_XDP_XDP_MODE);
    if (!nidsd_xdp_attach(&link->program, name, port->interface.index, mode, &port->attachment,
                          err))
        return nidsd_error_prefix(err, "%s", name);
    if (link->config.port_count == 2 && link->bypass_flows && port->attachment.is_native)
        nidsd_xdp_attach_tc(&link->program, port->interface.index, &port->attachment);

    if (nidsd_port_number(port->config, NIDSD_CAPTURE_AF_XDP_DISABLE_PROMISC))
        return true;
    port->promiscuous_fd = nidsd_card_make_promiscuous(port->interface.index);
    return port->promiscuous_fd >= 0 ||
           nidsd_error_set(err, NIDSD_ERR_SYSTEM,
                           "%s: cannot enter promiscuous mode (%s); " NIDSD_XDP_PRIVILEGE_REMEDY,
                           name, strerror(errno));
}

static bool choose_bind_mode(struct nidsd_xdp_link *link, struct nidsd_error *err)
{
    const char *copying_port = NULL;
    bool must_not_copy = false;
    for (unsigned i = 0; i < link->config.port_count; i++) {
        const struct nidsd_xdp_port *port = &link->ports[i];
        enum bind_mode mode = nidsd_port_number(port->config, NIDSD_CAPTURE_AF_XDP_BIND_MODE);
        must_not_copy |= mode == BIND_ZERO_COPY;
        if (mode == BIND_COPY || !port->attachment.is_native ||
            !nidsd_xdp_offers_zero_copy(link, i))
            copying_port = port->config->name;
    }
    if (copying_port && must_not_copy)
        return nidsd_error_set(
            err, NIDSD_ERR_UNSUPPORTED,
            "%s: zero-copy is not available; set af-xdp.N.force-bind-mode to none", copying_port);
    link->is_zero_copy = !copying_port;
    return true;
}

static bool has_even_ports(const struct nidsd_xdp_link *link)
{
    return link->config.port_count == 1 ||
           link->ports[0].interface.receive_queues == link->ports[1].interface.receive_queues;
}

static bool keeps_flows(const struct nidsd_xdp_link *link)
{
    if (link->base.queue_count == 1)
        return true;
    struct nidsd_card_rss first;
    struct nidsd_card_rss last;
    return has_even_ports(link) && nidsd_card_read_rss(link->ports[0].config->name, &first) &&
           nidsd_card_read_rss(link->ports[link->config.port_count - 1].config->name, &last) &&
           nidsd_card_rss_is_symmetric(&first) && nidsd_card_rss_equal(&first, &last);
}

static void lay_out_queue(struct nidsd_xdp_link *link, unsigned port, unsigned index)
{
    struct nidsd_xdp_queue *queue = &link->ports[port].queues[index];
    *queue = (struct nidsd_xdp_queue){
        .base = { .link = &link->base, .fd = -1 },
        .link = link,
        .port = port,
        .index = index,
        .shared = &link->program.shared->ports[port].queues[index],
    };
    if (index >= link->ports[port].interface.receive_queues)
        return;
    queue->area = &link->areas[index % link->area_count];
    queue->first_chunk = queue->area->owner_count * nidsd_xdp_run_size(link);
    queue->area->owners[queue->area->owner_count++] = queue;
    const struct nidsd_xdp_port *other = &link->ports[!port];
    if (link->config.port_count == 2)
        queue->onward = &other->queues[index % other->interface.receive_queues];
}

/*
 * Each index has an area of its own. On uneven ports, though, several queues send through one
 * socket, so all share one area. That is safe: such a link does not keep flows, and has one reader.
 */
static bool lay_out(struct nidsd_xdp_link *link, struct nidsd_error *err)
{
    unsigned queue_count = link->base.queue_count;
    unsigned area_count = has_even_ports(link) ? queue_count : 1;
    link->areas = calloc(area_count, sizeof(*link->areas));
    if (!link->areas)
        return nidsd_error_memory(err);
    link->area_count = area_count;
    for (unsigned i = 0; i < area_count; i++) {
        link->areas[i].owners = calloc(2 * queue_count / area_count, sizeof(*link->areas->owners));
        if (!link->areas[i].owners)
            return nidsd_error_memory(err);
    }

    size_t size = link->config.port_count * queue_count * sizeof(struct nidsd_xdp_queue);
    struct nidsd_xdp_queue *queues = aligned_alloc(_Alignof(struct nidsd_xdp_queue), size);
    if (!queues)
        return nidsd_error_memory(err);
    link->ports[0].queues = queues;
    link->ports[1].queues = queues + queue_count;
    for (unsigned i = 0; i < link->config.port_count * queue_count; i++)
        lay_out_queue(link, i / queue_count, i % queue_count);
    return true;
}

static void describe(struct nidsd_xdp_link *link)
{
    bool first_is_native = link->ports[0].attachment.is_native;
    const char *hook = first_is_native ? "native" : "generic";
    if (link->ports[link->config.port_count - 1].attachment.is_native != first_is_native)
        hook = first_is_native ? "native and generic" : "generic and native";
    snprintf(link->detail, sizeof(link->detail), "%s, %s%s", hook,
             link->is_zero_copy ? "zero-copy" : "copy mode",
             link->is_multi_buffer ? ", multi-buffer" : "");
    link->base.detail = link->detail;
    link->base.link_type = NIDSD_LINKTYPE_ETHERNET;
    link->base.keeps_flows = keeps_flows(link);
    link->base.reports_loss = true;
    /* Inline, no answer can arrive before its question has been forwarded. */
    link->base.delay_ns = link->config.port_count == 1 ? BATCH_DELAY_NS : 0;
}

static void warn_of_set_up(const struct nidsd_xdp_link *link, const char *name)
{
    if (nidsd_card_has_address(name))
        nidsd_xdp_warn(link,
                       "%s: it has an address, but AF_XDP takes all its packets from this host; "
                       "use --capture af-packet unless it is a mirror or inline port",
                       name);
    if (nidsd_card_strips_vlans(name))
        nidsd_xdp_warn(link,
                       "%s: the card strips VLAN tags, which AF_XDP cannot restore; "
                       "run: ethtool -K %s rxvlan off",
                       name, name);
}

static void close_link(struct nidsd_link *base)
{
    struct nidsd_xdp_link *link = (struct nidsd_xdp_link *)base;
    for (unsigned i = 0; i < link->config.port_count; i++) {
        struct nidsd_xdp_port *port = &link->ports[i];
        nidsd_xdp_detach(&port->attachment);
        for (unsigned index = 0; port->queues && index < base->queue_count; index++)
            nidsd_xdp_socket_close(&port->queues[index]);
        if (port->promiscuous_fd >= 0)
            close(port->promiscuous_fd);
    }
    for (unsigned i = 0; i < link->area_count; i++)
        nidsd_xdp_area_close(&link->areas[i]);
    nidsd_xdp_program_close(&link->program);
    free(link->ports[0].queues);
    free(link->areas);
    free(link);
}

static bool set_up(struct nidsd_xdp_link *link, struct nidsd_error *err)
{
    for (unsigned i = 0; i < link->config.port_count; i++) {
        if (!read_port(&link->ports[i], err))
            return false;
    }
    choose_sizes(link);
    if (!load_program(link, err))
        return false;
    for (unsigned i = 0; i < link->config.port_count; i++) {
        if (!attach_port(link, &link->ports[i], err))
            return false;
    }
    if (!choose_bind_mode(link, err) || !lay_out(link, err))
        return false;
    describe(link);
    return true;
}

static struct nidsd_link *open_link(const struct nidsd_link_config *config, struct nidsd_error *err)
{
    struct nidsd_xdp_link *link = calloc(1, sizeof(*link));
    if (!link) {
        nidsd_error_memory(err);
        return NULL;
    }
    link->base.ops = &nidsd_live_af_xdp;
    link->config = *config;
    for (unsigned i = 0; i < NIDSD_COUNT_OF(link->ports); i++) {
        link->ports[i].config = &link->config.ports[i];
        link->ports[i].attachment = (struct nidsd_xdp_attachment){ .xdp_fd = -1, .tc_fd = -1 };
        link->ports[i].promiscuous_fd = -1;
    }
    if (set_up(link, err))
        return &link->base;
    close_link(&link->base);
    return NULL;
}

static struct nidsd_queue *open_queue(struct nidsd_link *base, unsigned port, unsigned index,
                                      struct nidsd_error *err)
{
    struct nidsd_xdp_link *link = (struct nidsd_xdp_link *)base;
    struct nidsd_xdp_queue *queue = &link->ports[port].queues[index];
    if (nidsd_xdp_socket_open(queue, err))
        return &queue->base;
    nidsd_error_prefix(err, "%s", link->ports[port].config->name);
    return NULL;
}

/* The two clocks are slewed together, so the offset changes only when the time is set. */
static void follow_clock(struct nidsd_xdp_link *link)
{
    uint64_t before = nidsd_clock_ns(CLOCK_MONOTONIC);
    uint64_t wall = nidsd_clock_ns(CLOCK_REALTIME);
    uint64_t after = nidsd_clock_ns(CLOCK_MONOTONIC);
    uint64_t offset = link->clock_offset_ns;
    if (wall + CLOCK_STEP_NS < before + offset || wall > after + offset + CLOCK_STEP_NS)
        link->clock_offset_ns = wall - after;
}

static bool start(struct nidsd_link *base, struct nidsd_error *err)
{
    struct nidsd_xdp_link *link = (struct nidsd_xdp_link *)base;
    follow_clock(link);
    for (unsigned i = 0; i < link->config.port_count; i++) {
        struct nidsd_xdp_port *port = &link->ports[i];
        warn_of_set_up(link, port->config->name);
        nidsd_xdp_choose_route(link, i);
        nidsd_interface_missed(port->config->name, &port->card_total);
        link->program.shared->ports[i].queue_count = port->interface.receive_queues;
        atomic_thread_fence(memory_order_release);
        link->program.shared->ports[i].is_started = true;
    }
    return true;
}

static void count(struct nidsd_queue *base, uint64_t counters[NIDSD_PORT_COUNTER_COUNT])
{
    struct nidsd_xdp_queue *queue = (struct nidsd_xdp_queue *)base;
    struct nidsd_xdp_link *link = queue->link;
    nidsd_xdp_count_queue(queue, counters);
    if (queue->index != 0)
        return;

    struct nidsd_xdp_port *port = &link->ports[queue->port];
    if (!queue->shared->is_stopped)
        port->missed += nidsd_interface_missed(port->config->name, &port->card_total);
    counters[NIDSD_PORT_CARD_MISSED] = port->missed;
    counters[NIDSD_PORT_UNBOUND_QUEUE] = link->program.shared->ports[queue->port].unbound;
    follow_clock(link);
    if (link->program.shared->has_flows)
        nidsd_xdp_choose_route(link, queue->port);
}

static void stop(struct nidsd_queue *base)
{
    struct nidsd_xdp_queue *queue = (struct nidsd_xdp_queue *)base;
    struct nidsd_xdp_port *port = &queue->link->ports[queue->port];
    if (queue->index == 0)
        port->missed += nidsd_interface_missed(port->config->name, &port->card_total);
    queue->shared->is_stopped = true;
}

const struct nidsd_live_ops nidsd_live_af_xdp = {
    .name = "af-xdp",
    .open = open_link,
    .open_queue = open_queue,
    .start = start,
    .receive = nidsd_xdp_receive,
    .release = nidsd_xdp_release,
    .inject = nidsd_xdp_inject,
    .is_crowded = nidsd_xdp_is_crowded,
    .count = count,
    .stop = stop,
    .close = close_link,
};
