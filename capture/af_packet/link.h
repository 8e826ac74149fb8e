/* A link of packet sockets, as far as it is the same for AF_PACKET and for libpcap. */
#pragma once

#include "capture/af_packet/group.h"

/* A back end's own state begins with one of these two. */
struct nidsd_packet_queue {
    struct nidsd_queue base;
    unsigned index;
    struct nidsd_packet_group *group;
    void *peer; /* the back end's queue of this index on the other port; NULL when passive */
};

struct nidsd_packet_link {
    struct nidsd_link base;
    const struct nidsd_link_config *config;
    struct nidsd_packet_group groups[2];
    struct nidsd_packet_queue *queues[2][NIDSD_GROUP_MAX_SOCKETS];
};

/* Each returns "size" bytes, which are zero after the common part. NULL fills *err. */
void *nidsd_packet_link_new(size_t size, const struct nidsd_live_ops *ops,
                            const struct nidsd_link_config *config, struct nidsd_error *err);
void *nidsd_packet_link_add_queue(struct nidsd_packet_link *link, size_t size, unsigned port,
                                  unsigned index, struct nidsd_error *err);
/* The operation start(). */
bool nidsd_packet_link_start(struct nidsd_link *base, struct nidsd_error *err);
/* Frees the link and its queues, each after "release" has ended what the back end keeps in it. */
void nidsd_packet_link_free(struct nidsd_packet_link *link,
                            void (*release)(struct nidsd_packet_queue *queue));
