#include "capture/af_packet/link.h"

#include <stdlib.h>

#include "base/error.h"

void *nidsd_packet_link_new(size_t size, const struct nidsd_live_ops *ops,
                            const struct nidsd_link_config *config, struct nidsd_error *err)
{
    struct nidsd_packet_link *link = calloc(1, size);
    if (!link) {
        nidsd_error_memory(err);
        return NULL;
    }
    for (unsigned port = 0; port < config->port_count; port++) {
        if (!nidsd_group_init(&link->groups[port], config, port, err)) {
            free(link);
            return NULL;
        }
    }
    link->config = config;
    link->base = (struct nidsd_link){
        .ops = ops, .queue_count = link->groups[0].size, .keeps_flows = true, .reports_loss = true
    };
    return link;
}

void *nidsd_packet_link_add_queue(struct nidsd_packet_link *link, size_t size, unsigned port,
                                  unsigned index, struct nidsd_error *err)
{
    struct nidsd_packet_queue *queue = calloc(1, size);
    if (!queue) {
        nidsd_error_memory(err);
        return NULL;
    }
    queue->base.link = &link->base;
    queue->index = index;
    queue->group = &link->groups[port];
    link->queues[port][index] = queue;
    return queue;
}

bool nidsd_packet_link_start(struct nidsd_link *base, struct nidsd_error *err)
{
    struct nidsd_packet_link *link = (struct nidsd_packet_link *)base;
    for (unsigned port = 0; port < link->config->port_count; port++) {
        for (unsigned index = 0; index < base->queue_count; index++) {
            struct nidsd_packet_queue *queue = link->queues[port][index];
            queue->peer = link->queues[!port][index];
            if (!nidsd_group_admit(queue->group, queue->base.fd, err))
                return false;
        }
    }
    return true;
}

void nidsd_packet_link_free(struct nidsd_packet_link *link,
                            void (*release)(struct nidsd_packet_queue *queue))
{
    for (unsigned port = 0; port < link->config->port_count; port++) {
        for (unsigned index = 0; index < link->base.queue_count; index++) {
            struct nidsd_packet_queue *queue = link->queues[port][index];
            if (queue)
                release(queue);
            free(queue);
        }
        nidsd_group_free(&link->groups[port]);
    }
    free(link);
}
