#include "capture/af_packet/group.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if_arp.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/af_packet/steering.h"
#include "capture/filter.h"

enum {
    FANOUT_IGNORE_OUTGOING = 0x4000, /* Linux 6.2; earlier kernels leave it to the filter */
    MIB = 1 << 20,
    DRAIN_PATIENCE_SECONDS = 3,
};

bool nidsd_socket_set(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof(value)) == 0;
}

void nidsd_socket_set_buffer(int fd, int option, uint64_t bytes)
{
    int value = (int)nidsd_min(bytes, INT_MAX / 2);
    int forced = option == SO_RCVBUF ? SO_RCVBUFFORCE : SO_SNDBUFFORCE;
    if (!nidsd_socket_set(fd, SOL_SOCKET, forced, value))
        nidsd_socket_set(fd, SOL_SOCKET, option, value);
}

static bool attach(int fd, const struct sock_fprog *program)
{
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, program, sizeof(*program)) == 0;
}

static bool reject_all(int fd)
{
    struct sock_filter reject = BPF_STMT(BPF_RET, 0);
    return attach(fd, &(struct sock_fprog){ 1, &reject });
}

bool nidsd_group_fail(const struct nidsd_packet_group *group, const char *call,
                      struct nidsd_error *err)
{
    const char *name = group->port->name;
    if (errno == EPERM || errno == EACCES)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM,
                               "%s: no permission to capture; run as root, or grant it with "
                               "`setcap cap_net_raw,cap_net_admin+ep` on nidsd",
                               name);
    if (errno == ENETDOWN)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM,
                               "%s: the interface is down; run `ip link set %s up`", name, name);
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s: %s", name, call, strerror(errno));
}

bool nidsd_group_init(struct nidsd_packet_group *group, const struct nidsd_link_config *config,
                      unsigned port, struct nidsd_error *err)
{
    *group = (struct nidsd_packet_group){
        .port = &config->ports[port],
        .interface = { .index = NIDSD_GROUP_ANY_INDEX,
                       .mtu = ETH_DATA_LEN,
                       .hardware_type = ARPHRD_VOID,
                       .is_up = true },
        .size = nidsd_min(nidsd_max(config->workers, 1), NIDSD_GROUP_MAX_SOCKETS),
        .fanout_type = PACKET_FANOUT_CBPF,
    };
    const char *name = group->port->name;
    if (strcmp(name, "any") != 0 && !nidsd_interface_read(name, &group->interface, err))
        return false;
    bool forwards = config->port_count == 2;
    if (forwards && group->interface.hardware_type != ARPHRD_ETHER)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                               "%s: only Ethernet interfaces can be paired; use NFQUEUE (-q)",
                               name);
    /* Loopback shows each frame twice: as sent, and as received. */
    group->ignores_outgoing = forwards || group->interface.hardware_type == ARPHRD_LOOPBACK;
    return true;
}

size_t nidsd_group_ring_bytes(const struct nidsd_link_config *config)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    uint64_t for_link = nidsd_min(memory / 32, 1024 * MIB);
    uint64_t share = for_link / (nidsd_max(config->workers, 1) * config->port_count);
    return nidsd_min(nidsd_max(share, 4 * MIB), 128 * MIB);
}

/* Puts the rejection of unwanted outgoing frames before a program. */
static bool compose_filter(struct nidsd_packet_group *group, const void *code, size_t length)
{
    const struct sock_filter preamble[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_PKTTYPE),
        BPF_JUMP(BPF_JMP | BPF_JEQ, PACKET_OUTGOING, group->ignores_outgoing ? 2 : 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_HATYPE),
        BPF_JUMP(BPF_JMP | BPF_JEQ, ARPHRD_LOOPBACK, 0, 1),
        BPF_STMT(BPF_RET, 0),
    };
    size_t total = NIDSD_COUNT_OF(preamble) + length;
    struct sock_filter *filter = total <= BPF_MAXINSNS ? calloc(total, sizeof(*filter)) : NULL;
    if (!filter)
        return false;
    memcpy(filter, preamble, sizeof(preamble));
    memcpy(filter + NIDSD_COUNT_OF(preamble), code, length * sizeof(*filter));
    free(group->filter.filter);
    group->filter = (struct sock_fprog){ total, filter };
    return true;
}

/* The kernel refuses programs that are too long, or that loop. */
static bool kernel_accepts(const struct sock_fprog *program)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool accepted = attach(fd, program);
    close(fd);
    return accepted;
}

/* A fault in the expression is left for the caller to report, when it compiles its own copy. */
static bool compile_for_kernel(struct nidsd_packet_group *group, const char *expression,
                               uint16_t link_type)
{
    /* The kernel's filter sees neither the outer VLAN tag nor the header that we make for "any". */
    if (strstr(expression, "vlan") ||
        (link_type != NIDSD_LINKTYPE_ETHERNET && link_type != NIDSD_LINKTYPE_RAW_IP))
        return false;
    struct nidsd_error unused;
    struct bpf_program program = { 0 };
    bool usable = nidsd_filter_compile(&program, expression, link_type, INT_MAX, &unused) &&
                  compose_filter(group, program.bf_insns, program.bf_len) &&
                  kernel_accepts(&group->filter);
    pcap_freecode(&program);
    return usable;
}

bool nidsd_group_set_filter(struct nidsd_packet_group *group, const char *expression,
                            uint16_t link_type, bool *in_kernel, struct nidsd_error *err)
{
    static const struct sock_filter accept_whole = BPF_STMT(BPF_RET, INT_MAX);
    *in_kernel = expression && compile_for_kernel(group, expression, link_type);
    return *in_kernel || compose_filter(group, &accept_whole, 1) || nidsd_error_memory(err);
}

static bool steer(const struct nidsd_packet_group *group, int fd, struct nidsd_error *err)
{
    struct nidsd_steering steering;
    if (!nidsd_steering_build(&steering, group->port->settings, err))
        return false;
    struct sock_fprog program = { steering.length, steering.code };
    return setsockopt(fd, SOL_PACKET, PACKET_FANOUT_DATA, &program, sizeof(program)) == 0 ||
           nidsd_group_fail(group, "setting the fanout program", err);
}

static bool join_fanout(struct nidsd_packet_group *group, int fd, unsigned index,
                        struct nidsd_error *err)
{
    bool needs_id = index == 0 && group->fanout_id == 0;
    unsigned mode = group->fanout_type;
    mode |= group->ignores_outgoing ? FANOUT_IGNORE_OUTGOING : 0;
    mode |= needs_id ? PACKET_FANOUT_FLAG_UNIQUEID : 0;
    if (!nidsd_socket_set(fd, SOL_PACKET, PACKET_FANOUT, (int)(mode << 16 | group->fanout_id))) {
        if (errno == EINVAL && !group->interface.is_up)
            errno = ENETDOWN;
        if (errno != EINVAL || needs_id)
            return nidsd_group_fail(group, "joining the fanout group", err);
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s: cluster-id %u is in use elsewhere; give another, or none",
                               group->port->name, group->fanout_id);
    }
    if (index > 0)
        return true;

    uint32_t joined;
    socklen_t size = sizeof(joined);
    if (getsockopt(fd, SOL_PACKET, PACKET_FANOUT, &joined, &size) < 0)
        return nidsd_group_fail(group, "reading the fanout group's id", err);
    group->fanout_id = (uint16_t)joined;
    return group->fanout_type != PACKET_FANOUT_CBPF || steer(group, fd, err);
}

bool nidsd_group_join(struct nidsd_packet_group *group, int fd, unsigned index,
                      struct nidsd_error *err)
{
    if (!reject_all(fd))
        return nidsd_group_fail(group, "setting a filter", err);
    /* It only spares the kernel a copy, so a kernel without it will do. */
    if (group->ignores_outgoing)
        nidsd_socket_set(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1);
    struct sockaddr_ll address = { .sll_family = AF_PACKET,
                                   .sll_protocol = htons(ETH_P_ALL),
                                   .sll_ifindex = group->interface.index };
    if (bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
        return nidsd_group_fail(group, "bind", err);
    return group->size == 1 || join_fanout(group, fd, index, err);
}

bool nidsd_group_admit(struct nidsd_packet_group *group, int fd, struct nidsd_error *err)
{
    nidsd_interface_missed(group->port->name, &group->card_reading);
    return attach(fd, &group->filter) || nidsd_group_fail(group, "setting the filter", err);
}

void nidsd_group_free(struct nidsd_packet_group *group)
{
    free(group->filter.filter);
}

/* Reading resets the kernel's counts. Its number of packets includes the drops. */
static void read_counts(struct nidsd_packet_socket *socket)
{
    struct tpacket_stats counts;
    socklen_t size = sizeof(counts);
    if (getsockopt(socket->fd, SOL_PACKET, PACKET_STATISTICS, &counts, &size) < 0)
        return;
    socket->admitted += counts.tp_packets - counts.tp_drops;
    socket->dropped += counts.tp_drops;
}

/* The last frames can be in a block that the kernel has yet to hand over. */
static bool is_drained(struct nidsd_packet_socket *socket)
{
    if (socket->taken >= socket->admitted_at_stop)
        return true;
    uint64_t now = nidsd_clock_ns(CLOCK_MONOTONIC);
    if (socket->give_up_ns == 0)
        socket->give_up_ns = now + DRAIN_PATIENCE_SECONDS * NIDSD_SECOND;
    return now > socket->give_up_ns;
}

enum nidsd_capture_status nidsd_group_status(const struct nidsd_packet_group *group,
                                             struct nidsd_packet_socket *socket, size_t lent,
                                             struct nidsd_error *err)
{
    if (lent) {
        socket->give_up_ns = 0;
        return NIDSD_CAPTURE_FRAMES;
    }
    if (socket->is_stopped) {
        socket->has_ended = socket->has_ended || is_drained(socket);
        return socket->has_ended ? NIDSD_CAPTURE_END : NIDSD_CAPTURE_IDLE;
    }
    if (!socket->is_gone || socket->taken < socket->admitted)
        return NIDSD_CAPTURE_IDLE;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: the interface has been removed", group->port->name);
    return NIDSD_CAPTURE_FAILED;
}

static void check_interface(struct nidsd_packet_socket *socket)
{
    /* A link that goes down leaves an error, which keeps waking the reader until it is read. */
    int pending;
    socklen_t size = sizeof(pending);
    getsockopt(socket->fd, SOL_SOCKET, SO_ERROR, &pending, &size);

    struct sockaddr_ll address = { 0 };
    size = sizeof(address);
    if (getsockname(socket->fd, (struct sockaddr *)&address, &size) == 0)
        socket->is_gone = address.sll_ifindex < 0;
}

void nidsd_group_count(struct nidsd_packet_group *group, struct nidsd_packet_socket *socket,
                       unsigned index, uint64_t counters[NIDSD_PORT_COUNTER_COUNT])
{
    check_interface(socket);
    read_counts(socket);
    counters[NIDSD_PORT_RING_FULL] = socket->dropped;
    counters[NIDSD_PORT_TOO_LONG] = socket->too_long;
    if (socket->has_ended && socket->admitted > socket->taken)
        counters[NIDSD_PORT_LEFT_AT_STOP] = socket->admitted - socket->taken;
    if (index != 0)
        return;
    if (!socket->is_gone && !socket->is_stopped)
        group->missed += nidsd_interface_missed(group->port->name, &group->card_reading);
    counters[NIDSD_PORT_CARD_MISSED] = group->missed;
}

void nidsd_group_stop(struct nidsd_packet_socket *socket)
{
    reject_all(socket->fd);
    read_counts(socket);
    socket->admitted_at_stop = socket->admitted;
    socket->is_stopped = true;
}
