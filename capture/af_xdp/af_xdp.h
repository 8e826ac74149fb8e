/* The state of an AF_XDP link, and the functions that its files share. */
#pragma once

#include <stdatomic.h>
#include <time.h>
#include <xdp/xsk.h>

#include "base/clock.h"
#include "capture/af_xdp/program.h"
#include "capture/host/interface.h"
#include "capture/live/live.h"

/* Linux 6.6 has these; older headers do not. */
#ifndef XDP_USE_SG
#define XDP_USE_SG (1 << 4)
#define XDP_PKT_CONTD (1 << 0)
#endif

enum {
    NIDSD_XDP_SPARE_CHUNKS = 64, /* of each socket, for injected frames */
    NIDSD_XDP_JOINED_FRAMES = 256,
    NIDSD_XDP_RECENT_FLOWS = 256,
    NIDSD_XDP_HEADERS = ETH_HLEN + 2 * 4, /* what a frame may have beyond the MTU */
};

/*
 * The memory of the sockets that forward to each other, all of which one thread uses. Each socket
 * owns a run of chunks, which return to it once sent, so one direction cannot starve the other.
 */
struct nidsd_xdp_area {
    struct xsk_umem *umem;
    uint8_t *bytes;
    size_t size;
    struct nidsd_xdp_queue **owners; /* of each run */
    unsigned owner_count;
};

/* A flow just given to the kernel, whose frames in the ring need not ask again. */
struct nidsd_xdp_recent {
    uint32_t hash;
    uint64_t added_ns;
};

struct nidsd_xdp_queue {
    _Alignas(64) struct nidsd_queue base;
    struct nidsd_xdp_link *link;
    unsigned port;
    unsigned index;
    struct nidsd_xdp_area *area; /* NULL if only the other port has a queue with this index */
    uint64_t first_chunk;
    struct xsk_socket *socket;
    struct nidsd_xdp_queue *onward; /* sends what this one receives; NULL if passive */
    volatile struct nidsd_xdp_shared_queue *shared;

    /*
     * A lent frame's descriptors are read again at its release. The kernel cannot overwrite them
     * before, because it has no more chunks than the ring has places.
     */
    struct xsk_ring_cons receive;
    uint32_t next_to_lend;
    uint32_t next_to_release;
    struct xsk_ring_prod fill;
    struct xsk_ring_prod transmit;
    struct xsk_ring_cons completion;
    uint32_t sending; /* chunks in the last two rings */
    uint64_t spares[NIDSD_XDP_SPARE_CHUNKS];
    unsigned spare_count;

    /* A ring of copies of the frames that span several chunks. */
    uint8_t *joined;
    uint32_t joined_lent;
    uint32_t joined_released;

    struct nidsd_xdp_recent recent[NIDSD_XDP_RECENT_FLOWS];

    bool is_polled;
    bool is_down; /* the kernel refuses to send */
    bool is_gone;
    bool has_ended;
    uint32_t batched; /* frames in the onward ring that are not counted yet */
    uint64_t forwarded;
    uint64_t forward_failed;
};

struct nidsd_xdp_port {
    const struct nidsd_port_config *config;
    struct nidsd_interface interface;
    struct nidsd_xdp_attachment attachment;
    int promiscuous_fd;
    uint64_t card_total; /* of missed frames, when last read */
    uint64_t missed;
    bool has_told_of_bypass;
    struct nidsd_xdp_queue *queues; /* as many as the link has */
};

struct nidsd_xdp_link {
    struct nidsd_link base;
    struct nidsd_link_config config;
    struct nidsd_xdp_port ports[2];
    struct nidsd_xdp_program program;
    struct nidsd_xdp_area *areas;
    unsigned area_count;
    uint32_t ring_size;
    uint32_t chunk_size;
    uint32_t longest_frame;
    uint32_t bypass_flows;
    bool is_multi_buffer;
    bool is_zero_copy;
    /* Wall-clock time less monotonic time. One for all queues, so that their frames compare. */
    _Atomic uint64_t clock_offset_ns;
    char detail[64];
};

/* Bytes in the run of chunks that one socket owns. */
static inline uint64_t nidsd_xdp_run_size(const struct nidsd_xdp_link *link)
{
    return (uint64_t)(link->ring_size + NIDSD_XDP_SPARE_CHUNKS) * link->chunk_size;
}

/* link.c */
__attribute__((format(printf, 2, 3))) void nidsd_xdp_warn(const struct nidsd_xdp_link *link,
                                                          const char *format, ...);

/* socket.c */
bool nidsd_xdp_offers_zero_copy(const struct nidsd_xdp_link *link, unsigned port);
bool nidsd_xdp_socket_open(struct nidsd_xdp_queue *queue, struct nidsd_error *err);
void nidsd_xdp_socket_close(struct nidsd_xdp_queue *queue);
void nidsd_xdp_area_close(struct nidsd_xdp_area *area);

/* queue.c */
enum nidsd_capture_status nidsd_xdp_receive(struct nidsd_queue *base, struct nidsd_frame *frames,
                                            size_t max, size_t *count, struct nidsd_error *err);
void nidsd_xdp_release(struct nidsd_queue *base, const struct nidsd_frame *frames, size_t count);
bool nidsd_xdp_inject(struct nidsd_queue *base, enum nidsd_way way, struct nidsd_slice frame);
bool nidsd_xdp_is_crowded(struct nidsd_queue *base);
void nidsd_xdp_count_queue(struct nidsd_xdp_queue *queue,
                           uint64_t counters[NIDSD_PORT_COUNTER_COUNT]);

/* bypass.c */
void nidsd_xdp_bypass(struct nidsd_xdp_queue *queue, const struct nidsd_frame *frame,
                      struct nidsd_xdp_stamp stamp);
/* Decides how the port's bypassed flows travel, which changes with the other port's state. */
void nidsd_xdp_choose_route(struct nidsd_xdp_link *link, unsigned port);
