#include "script/backlog.h"

static void copy_flow(struct nidsd_kept_start *kept, const struct nidsd_flow *flow)
{
    kept->flow = *flow;
    kept->flow.tcp = NULL;
    kept->flow.app = NULL;
    kept->flow.variables = NULL;
    if (!flow->has_annex)
        return;
    memcpy(&kept->annex, nidsd_annex_of(flow), offsetof(struct nidsd_annex, history));
    kept->annex.states = NULL;
    kept->flow.annex = &kept->annex.base;
}

static void copy_packet(struct nidsd_packet *copy, const struct nidsd_packet *packet)
{
    copy->time_ns = packet->time_ns;
    copy->flags = packet->flags;
    copy->tuple = packet->tuple;
    copy->tcp.flags = nidsd_packet_is(packet, IPPROTO_TCP) ? packet->tcp.flags : 0;
}

void nidsd_script_backlog_add(struct nidsd_script_backlog *backlog,
                              const struct nidsd_script_event *start)
{
    struct nidsd_kept_start *kept = &backlog->starts[backlog->count++];
    copy_flow(kept, start->flow);
    copy_packet(&kept->packet, start->packet);
    kept->event = (struct nidsd_script_event){
        .time_ns = start->time_ns,
        .flow = &kept->flow,
        .packet = &kept->packet,
        .direction = start->direction,
    };
}
