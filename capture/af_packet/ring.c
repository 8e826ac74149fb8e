#include "capture/af_packet/ring.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/virtio_net.h>
#include <pcap/sll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

enum {
    TAG_SIZE = 4,
    OFFLOAD_SIZE = sizeof(struct virtio_net_hdr),
    SLOT_OVERHEAD = 128,               /* the kernel's header, ours, and a link header with tags */
    HEADROOM = SLL_HDR_LEN + TAG_SIZE, /* before a frame that is copied */
    LONGEST_FRAME = 1 << 20,
    SPOOL_SIZE = 8 << 20,
    MIN_BLOCKS = 4,
    CACHE_LINE = 64,
    PREFETCH_AHEAD = 4,
};

/* What the two versions' headers have in common. */
struct arrival {
    uint8_t *data;
    uint32_t length;
    uint32_t status;
    uint64_t time_ns;
    uint16_t tag_type;
    uint16_t tag;
    const struct sockaddr_ll *origin;
};

size_t nidsd_packet_ring_slot_size(unsigned mtu)
{
    /* An odd number of cache lines, so that the slots' headers spread over the cache's sets. */
    return ((mtu + SLOT_OVERHEAD + CACHE_LINE - 1) / CACHE_LINE | 1) * CACHE_LINE;
}

static bool set_options(const struct nidsd_packet_ring *ring)
{
    const struct nidsd_ring_plan *plan = &ring->plan;
    int fd = ring->socket.fd;
    if (!nidsd_socket_set(fd, SOL_PACKET, PACKET_RESERVE, TAG_SIZE))
        return false;
    if (plan->has_blocks)
        return nidsd_socket_set(fd, SOL_PACKET, PACKET_VERSION, TPACKET_V3);
    nidsd_socket_set_buffer(fd, SO_RCVBUF, plan->overflow_bytes);
    return nidsd_socket_set(fd, SOL_PACKET, PACKET_VERSION, TPACKET_V2) &&
           nidsd_socket_set(fd, SOL_PACKET, PACKET_COPY_THRESH, 1) &&
           nidsd_socket_set(fd, SOL_PACKET, PACKET_VNET_HDR, plan->keeps_offloads);
}

bool nidsd_packet_ring_map(struct nidsd_packet_ring *ring, const struct nidsd_ring_plan *plan,
                           const struct nidsd_packet_group *group, struct nidsd_error *err)
{
    ring->plan = *plan;
    if (!set_options(ring))
        return nidsd_group_fail(group, "setting up the ring", err);
    size_t blocks = nidsd_max((plan->bytes + plan->block_size - 1) / plan->block_size, MIN_BLOCKS);
    size_t slots_per_block = plan->block_size / plan->slot_size;
    ring->units_per_block = plan->has_blocks ? 1 : slots_per_block;
    ring->unit_count = blocks * ring->units_per_block;

    struct tpacket_req3 request = { .tp_block_size = plan->block_size,
                                    .tp_block_nr = blocks,
                                    .tp_frame_size = plan->slot_size,
                                    .tp_frame_nr = blocks * slots_per_block,
                                    .tp_retire_blk_tov = plan->timeout_ms };
    size_t size = blocks * plan->block_size;
    void *memory = MAP_FAILED;
    if (setsockopt(ring->socket.fd, SOL_PACKET, PACKET_RX_RING, &request, sizeof(request)) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->socket.fd, 0);
    if (memory == MAP_FAILED)
        return nidsd_error_set(
            err, NIDSD_ERR_SYSTEM,
            "%s: cannot make a ring of %zu MiB (%s); lower af-packet's ring-size",
            group->port->name, size >> 20, strerror(errno));
    ring->memory = memory;
    ring->mapped = size;
    return plan->has_blocks || nidsd_spool_init(&ring->long_frames, SPOOL_SIZE, err);
}

void nidsd_packet_ring_close(struct nidsd_packet_ring *ring)
{
    if (ring->memory)
        munmap(ring->memory, ring->mapped);
    if (ring->socket.fd >= 0)
        close(ring->socket.fd);
    nidsd_spool_free(&ring->long_frames);
}

static inline void *unit_at(const struct nidsd_packet_ring *ring, uint64_t number)
{
    uint32_t unit = number % ring->unit_count;
    return ring->memory + unit / ring->units_per_block * ring->plan.block_size +
           unit % ring->units_per_block * ring->plan.slot_size;
}

static inline uint32_t *status_of(const struct nidsd_packet_ring *ring, void *unit)
{
    if (ring->plan.has_blocks)
        return &((struct tpacket_block_desc *)unit)->hdr.bh1.block_status;
    return &((struct tpacket2_hdr *)unit)->tp_status;
}

static inline bool is_filled(const struct nidsd_packet_ring *ring, void *unit)
{
    return __atomic_load_n(status_of(ring, unit), __ATOMIC_ACQUIRE) & TP_STATUS_USER;
}

/* NULL if the kernel has yet to fill it, or if it is still ours from the last time round. */
static inline void *next_unit(const struct nidsd_packet_ring *ring)
{
    void *unit = unit_at(ring, ring->reading);
    return ring->reading - ring->oldest < ring->unit_count && is_filled(ring, unit) ? unit : NULL;
}

static void give_back_units(struct nidsd_packet_ring *ring)
{
    bool none_lent = ring->released == ring->lent;
    uint64_t end = none_lent ? ring->reading : ring->unit_of_lent[ring->released % NIDSD_MAX_LENT];
    for (; ring->oldest < end; ring->oldest++) {
        uint32_t *status = status_of(ring, unit_at(ring, ring->oldest));
        __atomic_store_n(status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);
    }
}

static void add_cooked_header(struct arrival *arrival)
{
    const struct sockaddr_ll *origin = arrival->origin;
    struct sll_header header = { .sll_pkttype = htons(origin->sll_pkttype),
                                 .sll_hatype = htons(origin->sll_hatype),
                                 .sll_halen = htons(origin->sll_halen),
                                 .sll_protocol = origin->sll_protocol };
    memcpy(header.sll_addr, origin->sll_addr, nidsd_min(origin->sll_halen, SLL_ADDRLEN));
    arrival->data -= sizeof(header);
    arrival->length += sizeof(header);
    memcpy(arrival->data, &header, sizeof(header));
}

static void shift_offloads(uint8_t *from, uint8_t *to)
{
    struct virtio_net_hdr offloads;
    memcpy(&offloads, from, sizeof(offloads));
    if (offloads.flags & VIRTIO_NET_HDR_F_NEEDS_CSUM)
        offloads.csum_start += TAG_SIZE;
    memcpy(to, &offloads, sizeof(offloads));
}

/* The kernel takes the outer VLAN tag out of every frame. */
static void restore_tag(const struct nidsd_ring_plan *plan, struct arrival *arrival)
{
    size_t before = plan->link_type == NIDSD_LINKTYPE_COOKED ? SLL_HDR_LEN - 2 : 2 * ETH_ALEN;
    if (plan->link_type == NIDSD_LINKTYPE_RAW_IP || arrival->length < before)
        return;
    uint8_t *start = arrival->data - TAG_SIZE;
    if (plan->keeps_offloads)
        shift_offloads(arrival->data - OFFLOAD_SIZE, start - OFFLOAD_SIZE);
    memmove(start, arrival->data, before);
    bool has_type = arrival->status & TP_STATUS_VLAN_TPID_VALID;
    uint16_t tag[] = { htons(has_type ? arrival->tag_type : ETH_P_8021Q), htons(arrival->tag) };
    memcpy(start + before, tag, sizeof(tag));
    arrival->data = start;
    arrival->length += TAG_SIZE;
}

static inline void lend(struct nidsd_packet_ring *ring, struct arrival *arrival,
                        struct nidsd_frame *frame)
{
    if (ring->plan.link_type == NIDSD_LINKTYPE_COOKED)
        add_cooked_header(arrival);
    if (arrival->status & TP_STATUS_VLAN_VALID)
        restore_tag(&ring->plan, arrival);
    bool trusted = arrival->status & (TP_STATUS_CSUMNOTREADY | TP_STATUS_CSUM_VALID);
    *frame = (struct nidsd_frame){ .data = arrival->data,
                                   .captured = arrival->length,
                                   .length = arrival->length,
                                   .time_ns = arrival->time_ns,
                                   .link_type = ring->plan.link_type,
                                   .hints = trusted ? NIDSD_HINT_CHECKSUM_GOOD : 0 };
    ring->unit_of_lent[ring->lent++ % NIDSD_MAX_LENT] = ring->reading;
}

/* Another core wrote the ring, so a frame's header and first bytes are in no cache of ours. */
static inline void prefetch_frame(const uint8_t *header)
{
    __builtin_prefetch(header);
    __builtin_prefetch(header + CACHE_LINE);
    __builtin_prefetch(header + 2 * CACHE_LINE);
}

static bool enter_block(struct nidsd_packet_ring *ring)
{
    while (ring->block_left == 0) {
        struct tpacket_block_desc *block = next_unit(ring);
        if (!block)
            return false;
        ring->block_left = block->hdr.bh1.num_pkts;
        ring->block_next = (uint8_t *)block + block->hdr.bh1.offset_to_first_pkt;
        ring->reading += ring->block_left == 0;
    }
    return true;
}

static size_t lend_from_blocks(struct nidsd_packet_ring *ring, struct nidsd_frame *frames,
                               size_t max)
{
    size_t count = 0;
    for (size_t tried = 0; tried < max && enter_block(ring); tried++) {
        uint8_t *start = ring->block_next;
        const struct tpacket3_hdr *header = (const void *)start;
        ring->block_next += header->tp_next_offset;
        /* A guess: frames tend to come in runs of one size. */
        prefetch_frame(start + PREFETCH_AHEAD * header->tp_next_offset);
        struct arrival arrival = {
            .data = start + header->tp_mac,
            .length = header->tp_len,
            .status = header->tp_status,
            .time_ns = (uint64_t)header->tp_sec * NIDSD_SECOND + header->tp_nsec,
            .tag_type = header->hv1.tp_vlan_tpid,
            .tag = header->hv1.tp_vlan_tci,
            .origin = (const void *)(start + TPACKET_ALIGN(sizeof(*header))),
        };
        if (header->tp_snaplen == header->tp_len)
            lend(ring, &arrival, &frames[count++]);
        else
            ring->socket.too_long++;
        ring->socket.taken++;
        ring->reading += --ring->block_left == 0;
    }
    return count;
}

/* Fetches the whole of a frame that its slot holds the start of. The spool has room for it. */
static bool fetch_long_frame(struct nidsd_packet_ring *ring, struct arrival *arrival)
{
    struct nidsd_spool *spool = &ring->long_frames;
    size_t before = ring->plan.keeps_offloads ? OFFLOAD_SIZE : 0;
    size_t size = before + nidsd_min(arrival->length, LONGEST_FRAME);
    uint8_t *data = spool->bytes + spool->head + HEADROOM;
    ssize_t got;
    do {
        got = recv(ring->socket.fd, data - before, size, MSG_DONTWAIT);
    } while (got < 0 && errno == ENETDOWN); /* said once, ahead of the frames that wait */
    if (got != (ssize_t)(before + arrival->length))
        return false;
    arrival->data = nidsd_spool_take(spool, HEADROOM + arrival->length) + HEADROOM;
    return true;
}

static size_t lend_from_slots(struct nidsd_packet_ring *ring, struct nidsd_frame *frames,
                              size_t max)
{
    size_t count = 0;
    for (size_t tried = 0; tried < max; tried++) {
        uint8_t *start = next_unit(ring);
        if (!start)
            break;
        const struct tpacket2_hdr *header = (const void *)start;
        prefetch_frame(start + PREFETCH_AHEAD * ring->plan.slot_size);
        struct arrival arrival = {
            .data = start + header->tp_mac,
            .length = header->tp_len,
            .status = header->tp_status,
            .time_ns = (uint64_t)header->tp_sec * NIDSD_SECOND + header->tp_nsec,
            .tag_type = header->tp_vlan_tpid,
            .tag = header->tp_vlan_tci,
            .origin = (const void *)(start + TPACKET_ALIGN(sizeof(*header))),
        };
        bool is_whole = header->tp_snaplen == header->tp_len;
        if (arrival.status & TP_STATUS_COPY) {
            size_t needed = HEADROOM + nidsd_min(arrival.length, LONGEST_FRAME);
            if (nidsd_spool_room(&ring->long_frames, needed) == 0)
                break;
            is_whole = fetch_long_frame(ring, &arrival);
        }
        if (is_whole)
            lend(ring, &arrival, &frames[count++]);
        else
            ring->socket.too_long++;
        ring->socket.taken++;
        ring->reading++;
    }
    return count;
}

size_t nidsd_packet_ring_lend(struct nidsd_packet_ring *ring, struct nidsd_frame *frames,
                              size_t max)
{
    size_t count = ring->plan.has_blocks ? lend_from_blocks(ring, frames, max)
                                         : lend_from_slots(ring, frames, max);
    if (count == 0)
        give_back_units(ring); /* those that held nothing to lend */
    return count;
}

void nidsd_packet_ring_release(struct nidsd_packet_ring *ring, const struct nidsd_frame *frames,
                               size_t count)
{
    for (size_t i = 0; i < count && ring->long_frames.count; i++) {
        if (nidsd_spool_holds(&ring->long_frames, frames[i].data))
            nidsd_spool_give_back(&ring->long_frames, frames[i].data + frames[i].captured);
    }
    ring->released += count;
    give_back_units(ring);
}

bool nidsd_packet_ring_is_crowded(const struct nidsd_packet_ring *ring)
{
    return is_filled(ring, unit_at(ring, ring->oldest + (uint64_t)ring->unit_count * 3 / 4));
}
