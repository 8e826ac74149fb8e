#include "flow/wheel.h"

static uint64_t timeout_seconds(const struct nidsd_flow_table *table, const struct nidsd_flow *flow)
{
    /* By enum nidsd_flow_state; only TCP flows are ever closed. */
    static const enum nidsd_setting tcp[] = {
        NIDSD_SETTING_TIMEOUT_TCP_NEW,
        NIDSD_SETTING_TIMEOUT_TCP_ESTABLISHED,
        NIDSD_SETTING_TIMEOUT_TCP_CLOSED,
        NIDSD_SETTING_TIMEOUT_TCP_BYPASSED,
    };
    static const enum nidsd_setting udp[] = {
        NIDSD_SETTING_TIMEOUT_UDP_NEW,
        NIDSD_SETTING_TIMEOUT_UDP_ESTABLISHED,
        [NIDSD_FLOW_BYPASSED] = NIDSD_SETTING_TIMEOUT_UDP_BYPASSED,
    };
    static const enum nidsd_setting icmp[] = {
        NIDSD_SETTING_TIMEOUT_ICMP_NEW,
        NIDSD_SETTING_TIMEOUT_ICMP_ESTABLISHED,
        [NIDSD_FLOW_BYPASSED] = NIDSD_SETTING_TIMEOUT_ICMP_BYPASSED,
    };
    static const enum nidsd_setting other[] = {
        NIDSD_SETTING_TIMEOUT_OTHER_NEW,
        NIDSD_SETTING_TIMEOUT_OTHER_ESTABLISHED,
        [NIDSD_FLOW_BYPASSED] = NIDSD_SETTING_TIMEOUT_OTHER_BYPASSED,
    };
    switch (flow->tuple.protocol) {
    case IPPROTO_TCP:
        return nidsd_setting(table->settings, tcp[flow->state]);
    case IPPROTO_UDP:
        return nidsd_setting(table->settings, udp[flow->state]);
    case IPPROTO_ICMP:
    case IPPROTO_ICMPV6:
        return nidsd_setting(table->settings, icmp[flow->state]);
    default:
        return nidsd_setting(table->settings, other[flow->state]);
    }
}

bool nidsd_flow_has_expired(const struct nidsd_flow_table *table, const struct nidsd_flow *flow,
                            uint64_t time_ns)
{
    uint64_t second = time_ns / NIDSD_NS_PER_SECOND;
    uint64_t timeout = timeout_seconds(table, flow);
    if (second < nidsd_flow_active_second(flow, second) + timeout)
        return false;
    /* The stamps settle the fraction of a second, and spare a flow that came with a jump. */
    uint64_t now_ns = table->clock ? table->clock->now_ns : time_ns;
    bool is_ahead = flow->last_ns > now_ns + NIDSD_JUMP_NS;
    return is_ahead || now_ns > flow->last_ns + timeout * NIDSD_NS_PER_SECOND;
}

/* A stray leaves the flow's time alone, unless that is as far from the clock. */
void nidsd_flow_note_odd_stamp(const struct nidsd_flow_table *table, struct nidsd_flow *flow,
                               uint64_t stamp_ns)
{
    bool is_out_of_order = flow->last_ns - stamp_ns <= NIDSD_JUMP_NS;
    bool is_stray = table->clock && table->clock->stamp == NIDSD_STAMP_STRAY &&
                    nidsd_is_recent(table->clock, flow->last_ns, NIDSD_WORKER_LAG_NS);
    if (!is_out_of_order && !is_stray)
        flow->last_ns = stamp_ns;
}

void nidsd_flow_unschedule(struct nidsd_flow_table *table, struct nidsd_flow *flow)
{
    for (size_t i = 0; i < NIDSD_SHORTAGE_COUNT; i++) {
        if (table->hands[i].next == flow)
            table->hands[i].next = flow->timer_next;
    }
    *flow->timer_link = flow->timer_next;
    if (flow->timer_next)
        flow->timer_next->timer_link = flow->timer_link;
}

static uint64_t due_second(const struct nidsd_flow_table *table, const struct nidsd_flow *flow)
{
    uint64_t second =
        nidsd_flow_active_second(flow, table->second) + timeout_seconds(table, flow) + 1;
    return nidsd_min(nidsd_max(second, table->second + 1), table->second + NIDSD_WHEEL_SECONDS - 1);
}

void nidsd_flow_schedule(struct nidsd_flow_table *table, struct nidsd_flow *flow)
{
    flow->timer_link = &table->wheel[due_second(table, flow) % NIDSD_WHEEL_SECONDS];
    flow->timer_next = *flow->timer_link;
    if (flow->timer_next)
        flow->timer_next->timer_link = &flow->timer_next;
    *flow->timer_link = flow;
}

static void reschedule(struct nidsd_flow_table *table, struct nidsd_flow *flow)
{
    nidsd_flow_unschedule(table, flow);
    nidsd_flow_schedule(table, flow);
}

void nidsd_flow_set_state(struct nidsd_flow_table *table, struct nidsd_flow *flow,
                          enum nidsd_flow_state state)
{
    uint64_t earlier_timeout = timeout_seconds(table, flow);
    flow->state = state;
    if (timeout_seconds(table, flow) < earlier_timeout)
        reschedule(table, flow);
}

struct nidsd_flow *nidsd_flow_next_expired(struct nidsd_flow_table *table, uint64_t time_ns)
{
    uint64_t now = time_ns / NIDSD_NS_PER_SECOND;
    /* Packets that are out of order lag by less, so the steady scale has started again. */
    if (now + NIDSD_JUMP_NS / NIDSD_NS_PER_SECOND < table->second)
        table->second = now;
    if (now > table->second + NIDSD_WHEEL_SECONDS)
        table->second = now - NIDSD_WHEEL_SECONDS;
    for (;; table->second++) {
        struct nidsd_flow **waiting = &table->wheel[table->second % NIDSD_WHEEL_SECONDS];
        while (*waiting) {
            struct nidsd_flow *flow = *waiting;
            if (nidsd_flow_has_expired(table, flow, time_ns))
                return flow;
            if (nidsd_flow_active_second(flow, now) + timeout_seconds(table, flow) + 1 < now)
                flow->active_second = now; /* only its stamp has spared it */
            reschedule(table, flow);
        }
        if (table->second >= now)
            return NULL;
    }
}
