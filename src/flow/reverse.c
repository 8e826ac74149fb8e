/* Turns a flow round, when its first packet came from the server. */
#include "flow/table.h"

static uint8_t swap_bits(uint8_t pair)
{
    return (pair >> 1 & 1) | (pair & 1) << 1;
}

void nidsd_flow_reverse(struct nidsd_flow *flow)
{
    const struct nidsd_flow old = *flow;
    for (size_t side = 0; side < 2; side++) {
        flow->tuple.addresses[side] = old.tuple.addresses[!side];
        flow->tuple.ports[side] = old.tuple.ports[!side];
        flow->packets[side] = old.packets[!side];
        flow->bytes[side] = old.bytes[!side];
        flow->tcp_flags[side] = old.tcp_flags[!side];
        flow->side_app_id[side] = old.side_app_id[!side];
        nidsd_flow_set_lag(flow, side, nidsd_flow_lag(&old, !side));
    }
    flow->untagged = swap_bits(old.untagged);
    flow->ip_rules_done = swap_bits(old.ip_rules_done);
    flow->app_decided = swap_bits(old.app_decided);
    flow->rule_class = 0;
    if (flow->has_annex)
        flow->annex->turned = !flow->annex->turned;
}
