/* The "flow" record, written when a flow ends. */
#include "base/hex.h"
#include "output/eve/eve.h"

static void write_protocol(const char *key, uint8_t id, uint8_t unless, struct nidsd_json *json)
{
    if (id != NIDSD_APP_UNKNOWN && id != unless)
        nidsd_eve_word(json, key, nidsd_protocols[id]->name);
}

void nidsd_eve_app_protocols(const struct nidsd_flow *flow, struct nidsd_json *json)
{
    const uint8_t *sides = flow->side_app_id;
    uint8_t id = flow->app_id;
    /* A UDP flow counts as failed as soon as one side has, though the other may still tell. */
    if (id == NIDSD_APP_UNKNOWN && flow->tuple.protocol == IPPROTO_UDP)
        id = sides[NIDSD_TO_SERVER] ? sides[NIDSD_TO_SERVER] : sides[NIDSD_TO_CLIENT];
    if (id != NIDSD_APP_UNKNOWN) {
        nidsd_eve_word(json, "app_proto", nidsd_protocols[id]->name);
        write_protocol("app_proto_ts", sides[NIDSD_TO_SERVER], id, json);
        write_protocol("app_proto_tc", sides[NIDSD_TO_CLIENT], id, json);
    }
    write_protocol("app_proto_orig", flow->earlier_app_id, id, json);
    if (flow->expects_tls)
        write_protocol("app_proto_expected", NIDSD_APP_TLS, id, json);
}

void nidsd_eve_flow_counts(struct nidsd_eve *eve, const struct nidsd_flow *flow,
                           struct nidsd_json *json)
{
    nidsd_json_number(json, "pkts_toserver", flow->packets[NIDSD_TO_SERVER]);
    nidsd_json_number(json, "pkts_toclient", flow->packets[NIDSD_TO_CLIENT]);
    nidsd_json_number(json, "bytes_toserver", flow->bytes[NIDSD_TO_SERVER]);
    nidsd_json_number(json, "bytes_toclient", flow->bytes[NIDSD_TO_CLIENT]);
    nidsd_eve_time(eve, "start", flow->first_ns, json);
}

static void write_identity(const struct nidsd_flow *flow, struct nidsd_json *json)
{
    const struct nidsd_tuple *tuple = &flow->tuple;
    size_t vlan_count = NIDSD_MAX_VLANS;
    while (vlan_count && flow->vlans[vlan_count - 1] == 0)
        vlan_count--;
    nidsd_eve_vlans(flow->vlans, vlan_count, json);

    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(tuple, false, &ends);
    nidsd_eve_addresses(&ends, json);
    nidsd_json_number(json, "ip_v", tuple->ip_version);
    nidsd_eve_protocol(tuple->protocol, json);

    if (tuple->protocol == IPPROTO_ESP)
        nidsd_json_number(json, "spi", (uint32_t)tuple->ports[0] << 16 | tuple->ports[1]);
    if (tuple->protocol != IPPROTO_ICMP && tuple->protocol != IPPROTO_ICMPV6)
        return;
    nidsd_json_number(json, "icmp_type", flow->icmp_type[NIDSD_TO_SERVER]);
    nidsd_json_number(json, "icmp_code", flow->icmp_code[NIDSD_TO_SERVER]);
    if (flow->packets[NIDSD_TO_CLIENT]) {
        nidsd_json_number(json, "response_icmp_type", flow->icmp_type[NIDSD_TO_CLIENT]);
        nidsd_json_number(json, "response_icmp_code", flow->icmp_code[NIDSD_TO_CLIENT]);
    }
}

static void write_exceptions(const struct nidsd_event *event, struct nidsd_json *json)
{
    nidsd_json_array(json, "exception_policy");
    for (uint64_t applied = event->flow->exceptions; applied;) {
        unsigned exception = nidsd_bit_pop(&applied);
        nidsd_json_object(json, NULL);
        nidsd_eve_word(json, "target", nidsd_exception_name(exception));
        nidsd_eve_word(json, "policy", nidsd_event_policy_name(event, exception));
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void write_flow_object(struct nidsd_eve *eve, const struct nidsd_event *event,
                              struct nidsd_json *json)
{
    static const char *const states[] = {
        [NIDSD_FLOW_NEW] = "new",
        [NIDSD_FLOW_ESTABLISHED] = "established",
        [NIDSD_FLOW_CLOSED] = "closed",
        [NIDSD_FLOW_BYPASSED] = "bypassed",
    };
    static const char *const reasons[] = {
        [NIDSD_FLOW_END_TIMEOUT] = "timeout",
        [NIDSD_FLOW_END_FORCED] = "forced",
        [NIDSD_FLOW_END_REUSED] = "tcp_reuse",
        [NIDSD_FLOW_END_SHUTDOWN] = "shutdown",
    };
    const struct nidsd_flow *flow = event->flow;
    uint64_t first = flow->first_ns / NIDSD_NS_PER_SECOND;
    uint64_t last = nidsd_flow_end_ns(flow) / NIDSD_NS_PER_SECOND;

    nidsd_json_object(json, "flow");
    nidsd_eve_flow_counts(eve, flow, json);
    nidsd_eve_time(eve, "end", nidsd_flow_end_ns(flow), json);
    nidsd_json_number(json, "age", last - first);
    if (flow->state == NIDSD_FLOW_BYPASSED)
        nidsd_eve_word(json, "bypass", "local");
    nidsd_eve_word(json, "state", states[flow->state]);
    nidsd_eve_word(json, "reason", reasons[event->flow_end]);
    nidsd_json_bool(json, "alerted", flow->flags & NIDSD_FLOW_ALERTED);
    if (flow->flags & (NIDSD_FLOW_DROPPED | NIDSD_FLOW_PASSED))
        nidsd_eve_word(json, "action", flow->flags & NIDSD_FLOW_DROPPED ? "drop" : "pass");
    if (flow->exceptions)
        write_exceptions(event, json);
    if (flow->tuple.protocol != IPPROTO_ICMP && flow->tuple.protocol != IPPROTO_ICMPV6 &&
        flow->tx_count)
        nidsd_json_number(json, "tx_cnt", flow->tx_count);
    nidsd_json_end_object(json);
}

static void write_flags(const char *key, uint8_t flags, struct nidsd_json *json)
{
    char text[2];
    nidsd_hex_encode(text, nidsd_slice_of(&flags, 1), NIDSD_HEX_PLAIN);
    nidsd_eve_plain(json, key, text, sizeof(text));
}

static void write_tcp(const struct nidsd_flow *flow, struct nidsd_json *json)
{
    static const struct {
        uint8_t bit;
        const char *name;
    } names[] = {
        { NIDSD_TCP_SYN, "syn" }, { NIDSD_TCP_FIN, "fin" }, { NIDSD_TCP_RST, "rst" },
        { NIDSD_TCP_PSH, "psh" }, { NIDSD_TCP_ACK, "ack" }, { NIDSD_TCP_URG, "urg" },
        { NIDSD_TCP_ECE, "ecn" }, { NIDSD_TCP_CWR, "cwr" },
    };
    uint8_t flags = flow->tcp_flags[NIDSD_TO_SERVER] | flow->tcp_flags[NIDSD_TO_CLIENT];
    nidsd_json_object(json, "tcp");
    write_flags("tcp_flags", flags, json);
    write_flags("tcp_flags_ts", flow->tcp_flags[NIDSD_TO_SERVER], json);
    write_flags("tcp_flags_tc", flow->tcp_flags[NIDSD_TO_CLIENT], json);
    for (size_t i = 0; i < NIDSD_COUNT_OF(names); i++) {
        if (flags & names[i].bit)
            nidsd_json_bool(json, names[i].name, true);
    }
    if (flow->tcp) {
        struct nidsd_tcp_summary summary;
        nidsd_tcp_summarise(flow->tcp, &summary);
        nidsd_eve_word(json, "state", summary.state);
        if (summary.gap[NIDSD_TO_CLIENT])
            nidsd_json_bool(json, "tc_gap", true);
        if (summary.gap[NIDSD_TO_SERVER])
            nidsd_json_bool(json, "ts_gap", true);
    }
    nidsd_json_end_object(json);
}

bool nidsd_eve_flow(struct nidsd_eve *eve, const struct nidsd_event *event, struct nidsd_json *json)
{
    const struct nidsd_flow *flow = event->flow;
    nidsd_json_object(json, NULL);
    nidsd_eve_time(eve, "timestamp", event->time_ns, json);
    nidsd_eve_flow_ids(eve, flow, json);
    nidsd_eve_interface(eve, flow->interface, json);
    nidsd_eve_word(json, "event_type", "flow");
    write_identity(flow, json);
    nidsd_eve_app_protocols(flow, json);
    write_flow_object(eve, event, json);
    if (eve->variables)
        nidsd_eve_variables(event, json);
    nidsd_eve_community_id(eve, flow, json);
    if (flow->tuple.protocol == IPPROTO_TCP)
        write_tcp(flow, json);
    nidsd_eve_footer(eve, json);
    return true;
}
