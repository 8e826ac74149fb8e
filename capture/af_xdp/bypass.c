/* Hands bypassed flows to the XDP program, and tells it how their frames can be sent on. */
#include <bpf/bpf.h>

#include "capture/af_xdp/af_xdp.h"
#include "capture/af_xdp/card.h"

void nidsd_xdp_bypass(struct nidsd_xdp_queue *queue, const struct nidsd_frame *frame,
                      struct nidsd_xdp_stamp stamp)
{
    struct nidsd_xdp_link *link = queue->link;
    if (stamp.is_listed || !link->bypass_flows)
        return;
    struct nidsd_xdp_key key;
    bool is_syn;
    if (!nidsd_xdp_read_key(frame->data, frame->data + frame->captured, &key, &is_syn))
        return;
    uint32_t hash = nidsd_xdp_hash_key(&key);
    struct nidsd_xdp_recent *recent = &queue->recent[hash % NIDSD_XDP_RECENT_FLOWS];
    if (recent->hash == hash && stamp.arrival_ns < recent->added_ns)
        return;

    uint64_t now = nidsd_clock_ns(CLOCK_MONOTONIC);
    uint64_t queued = queue->onward ? now : 0;
    const struct nidsd_xdp_flow flow = {
        .asked_ns = stamp.arrival_ns,
        .added_ns = now,
        .seen_ns = now,
        .queued_ns = { queued, queued },
    };
    link->program.shared->has_flows = true;
    /* If this fails, the flow is there already, or its next frame asks again. */
    bpf_map_update_elem(link->program.flows_fd, &key, &flow, BPF_NOEXIST);
    *recent = (struct nidsd_xdp_recent){ .hash = hash, .added_ns = now };
}

/* The kernel drops a redirected frame silently, so a route is used only if it is known to work. */
static enum nidsd_xdp_route find_route(struct nidsd_xdp_link *link, unsigned port,
                                       const struct nidsd_interface *onward)
{
    const struct nidsd_xdp_attachment *attachment = &link->ports[port].attachment;
    if (!onward->is_up || !onward->has_carrier)
        return NIDSD_XDP_ROUTE_UP;
    if (!attachment->is_native)
        return NIDSD_XDP_ROUTE_REDIRECT;
    if (link->ports[!port].attachment.is_native &&
        nidsd_card_takes_redirects(onward->index, link->is_multi_buffer))
        return NIDSD_XDP_ROUTE_REDIRECT;
    if (attachment->tc_fd >= 0)
        return NIDSD_XDP_ROUTE_TC;
    if (link->program.shared->has_flows && !link->ports[port].has_told_of_bypass) {
        link->ports[port].has_told_of_bypass = true;
        nidsd_xdp_warn(link,
                       "%s: bypassed flows still pass through nidsd; keeping them in the kernel "
                       "needs Linux 6.6",
                       link->ports[port].config->name);
    }
    return NIDSD_XDP_ROUTE_UP;
}

void nidsd_xdp_choose_route(struct nidsd_xdp_link *link, unsigned port)
{
    volatile struct nidsd_xdp_shared_port *shared = &link->program.shared->ports[port];
    if (link->config.port_count == 1) {
        shared->longest_onward = link->longest_frame;
        shared->route = NIDSD_XDP_ROUTE_DROP;
        return;
    }
    struct nidsd_interface onward;
    struct nidsd_error unused;
    if (!nidsd_interface_read(link->ports[!port].config->name, &onward, &unused)) {
        shared->route = NIDSD_XDP_ROUTE_UP;
        return;
    }
    /* The kernel allows for one VLAN tag. Longer frames go up, where a failure is counted. */
    shared->longest_onward = onward.mtu + ETH_HLEN + 4;
    shared->route = find_route(link, port, &onward);
}
