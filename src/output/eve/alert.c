/* The "alert" record. */
#include <stdlib.h>

#include "base/vector.h"
#include "output/eve/eve.h"

struct metadata_item {
    struct nidsd_slice key;
    struct nidsd_slice value;
};

/* By key, and within a key the last written first. */
static int compare_metadata(const void *left, const void *right)
{
    const struct metadata_item *a = left;
    const struct metadata_item *b = right;
    int order = memcmp(a->key.data, b->key.data, nidsd_min(a->key.length, b->key.length));
    if (order == 0)
        order = NIDSD_COMPARE(a->key.length, b->key.length);
    return order ? order : NIDSD_COMPARE(b->key.data, a->key.data);
}

static void write_metadata_items(const struct metadata_item *items, size_t count,
                                 struct nidsd_json *json)
{
    nidsd_json_object(json, "metadata");
    for (size_t i = 0; i < count;) {
        struct nidsd_slice key = items[i].key;
        nidsd_json_escaped_key(json, key);
        nidsd_json_array(json, NULL);
        for (; i < count && nidsd_slice_equal(items[i].key, key); i++)
            nidsd_json_bytes(json, NULL, items[i].value);
        nidsd_json_end_array(json);
    }
    nidsd_json_end_object(json);
}

static void write_metadata(struct nidsd_slice text, struct nidsd_json *json)
{
    NIDSD_VECTOR(struct metadata_item) list = { 0 };
    while (text.length) {
        struct nidsd_slice rest = nidsd_slice_trim(nidsd_slice_split(&text, ','));
        struct metadata_item item = { .key = nidsd_slice_split(&rest, ' ') };
        item.value = nidsd_slice_trim(rest);
        if (item.value.length && !NIDSD_VECTOR_PUSH(&list, &item))
            json->failed = true;
    }
    nidsd_sort(list.items, list.count, sizeof(*list.items), compare_metadata);
    if (list.count)
        write_metadata_items(list.items, list.count, json);
    free(list.items);
}

static void write_references(struct nidsd_slice lines, struct nidsd_json *json)
{
    nidsd_json_array(json, "references");
    while (lines.length)
        nidsd_json_bytes(json, NULL, nidsd_slice_split(&lines, '\n'));
    nidsd_json_end_array(json);
}

void nidsd_eve_rule(const struct nidsd_rule_info *rule, struct nidsd_json *json)
{
    nidsd_json_number(json, "gid", rule->gid);
    nidsd_json_number(json, "signature_id", rule->sid);
    nidsd_json_number(json, "rev", rule->rev);
    nidsd_json_text(json, "signature", rule->message);
    nidsd_json_text(json, "category", rule->category);
    nidsd_json_number(json, "severity", rule->priority);
}

static void render_rule(const void *options, const struct nidsd_rule_info *rule,
                        struct nidsd_json *json)
{
    const struct nidsd_eve_alerts *alerts = options;
    nidsd_eve_rule(rule, json);
    if (alerts->rule_references && *rule->references)
        write_references(nidsd_slice_text(rule->references), json);
    if (alerts->rule_metadata)
        write_metadata(nidsd_slice_text(rule->metadata), json);
    if (alerts->rule_text)
        nidsd_json_text(json, "rule", rule->text);
}

bool nidsd_eve_alerts_init(struct nidsd_eve_alerts *alerts, const struct nidsd_list_item *section,
                           const struct nidsd_ruleset *ruleset)
{
    bool context = nidsd_option(section, NIDSD_OPTION_CONTEXT);
    *alerts = (struct nidsd_eve_alerts){
        .enabled = true,
        .payload = nidsd_option(section, NIDSD_OPTION_PAYLOAD),
        .payload_printable = nidsd_option(section, NIDSD_OPTION_PAYLOAD_PRINTABLE),
        .payload_length = nidsd_option(section, NIDSD_OPTION_PAYLOAD_LENGTH),
        .payload_limit = nidsd_option(section, NIDSD_OPTION_PAYLOAD_LIMIT),
        .packet = nidsd_option(section, NIDSD_OPTION_PACKET),
        .verdict = nidsd_option(section, NIDSD_OPTION_VERDICT),
        .transaction = context && nidsd_option(section, NIDSD_OPTION_CONTEXT_APP),
        .flow = context && nidsd_option(section, NIDSD_OPTION_CONTEXT_FLOW),
        .rule_metadata = context && nidsd_option(section, NIDSD_OPTION_RULE_METADATA),
        .rule_text = nidsd_option(section, NIDSD_OPTION_RULE_TEXT),
        .rule_references = nidsd_option(section, NIDSD_OPTION_RULE_REFERENCES),
    };
    return nidsd_rule_texts_init(&alerts->rules, ruleset, render_rule, alerts);
}

static void write_party(const char *key, const struct nidsd_eve_ends *ends, unsigned side,
                        struct nidsd_json *json)
{
    nidsd_json_object(json, key);
    nidsd_eve_plain(json, "ip", ends->addresses[side], ends->lengths[side]);
    if (ends->has_ports)
        nidsd_json_number(json, "port", ends->ports[side]);
    nidsd_json_end_object(json);
}

static void write_alert_object(struct nidsd_eve *eve, const struct nidsd_event *event,
                               const struct nidsd_eve_ends *ends, struct nidsd_slice xff,
                               struct nidsd_json *json)
{
    const struct nidsd_rule_info *rule = event->alert.rule;
    nidsd_json_object(json, "alert");
    nidsd_eve_word(json, "action", event->alert.blocked ? "blocked" : "allowed");
    nidsd_rule_texts_append(&eve->alerts.rules, rule, json);
    if (rule->target != NIDSD_TARGET_NONE && event->packet->tuple.ip_version) {
        unsigned target = rule->target == NIDSD_TARGET_DESTINATION;
        write_party("source", ends, !target, json);
        write_party("target", ends, target, json);
    }
    if (xff.length)
        nidsd_json_bytes(json, "xff", xff);
    if (event->alert.context) {
        nidsd_json_object(json, "context");
        nidsd_json_raw(json, event->alert.context, strlen(event->alert.context));
        nidsd_json_end_object(json);
    }
    nidsd_json_end_object(json);
}

static void write_transaction(const struct nidsd_event *event, struct nidsd_json *json)
{
    const struct nidsd_describe how = { .for_alert = true, .direction = event->direction };
    const struct nidsd_protocol *protocol = event->parser->protocol;
    size_t start = json->length;
    if (protocol->describe && !protocol->describe(event->parser, event->tx, &how, json))
        json->length = start;
    nidsd_eve_files(event, json);
}

static void write_flow(struct nidsd_eve *eve, const struct nidsd_event *event,
                       struct nidsd_json *json)
{
    const struct nidsd_flow *flow = event->flow;
    nidsd_eve_app_protocols(flow, json);
    nidsd_eve_word(json, "direction",
                   event->direction == NIDSD_TO_SERVER ? "to_server" : "to_client");
    if (!eve->alerts.flow)
        return;
    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(&flow->tuple, false, &ends);
    nidsd_json_object(json, "flow");
    nidsd_eve_flow_counts(eve, flow, json);
    nidsd_eve_plain(json, "src_ip", ends.addresses[0], ends.lengths[0]);
    nidsd_eve_plain(json, "dest_ip", ends.addresses[1], ends.lengths[1]);
    if (ends.has_ports && !nidsd_packet_is_icmp(event->packet)) {
        nidsd_json_number(json, "src_port", ends.ports[0]);
        nidsd_json_number(json, "dest_port", ends.ports[1]);
    }
    nidsd_json_end_object(json);
}

static void write_payload(const struct nidsd_eve_alerts *alerts, const struct nidsd_event *event,
                          struct nidsd_json *json)
{
    struct nidsd_slice payload = event->alert.payload;
    if (event->alert.in_stream)
        payload = nidsd_slice_first(payload, alerts->payload_limit);
    if (alerts->payload && payload.length)
        nidsd_json_base64(json, "payload", payload);
    if (alerts->payload_length)
        nidsd_json_number(json, "payload_length", payload.length);
    if (alerts->payload_printable && payload.length)
        nidsd_json_printable(json, "payload_printable", payload);
    nidsd_json_number(json, "stream", event->alert.in_stream);
}

static void write_frame(const struct nidsd_eve_alerts *alerts, const struct nidsd_event *event,
                        struct nidsd_json *json)
{
    const struct nidsd_app_frame *frame = event->alert.frame;
    struct nidsd_slice bytes = nidsd_slice_first(event->alert.frame_bytes, alerts->payload_limit);
    bool ended = frame->end != NIDSD_FRAME_OPEN;
    nidsd_json_object(json, "frame");
    nidsd_json_text(json, "type", event->alert.frame_name);
    nidsd_eve_word(json, "direction",
                   event->direction == NIDSD_TO_SERVER ? "toserver" : "toclient");
    if (event->packet->tuple.protocol == IPPROTO_TCP)
        nidsd_json_number(json, "stream_offset", frame->start);
    nidsd_json_number(json, "length",
                      ended ? frame->end - frame->start : event->alert.frame_bytes.length);
    nidsd_json_base64(json, "payload", bytes);
    nidsd_json_printable(json, "payload_printable", bytes);
    nidsd_json_bool(json, "complete", ended && bytes.length == frame->end - frame->start);
    if (frame->tx_id != UINT64_MAX)
        nidsd_json_number(json, "tx_id", frame->tx_id);
    nidsd_json_end_object(json);
}

bool nidsd_eve_alert(struct nidsd_eve *eve, const struct nidsd_event *event,
                     struct nidsd_json *json)
{
    const struct nidsd_eve_alerts *alerts = &eve->alerts;
    const struct nidsd_packet *packet = event->packet;
    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(&packet->tuple, false, &ends);
    struct nidsd_slice xff = nidsd_xff_apply(&eve->xff, event, event->direction, &ends);

    nidsd_eve_header(eve, event, "alert", &ends, json);
    if (event->tx)
        nidsd_json_number(json, "tx_id", event->tx->id);
    if (event->alert.tx_guessed)
        nidsd_json_bool(json, "tx_guessed", true);
    write_alert_object(eve, event, &ends, xff, json);
    nidsd_eve_tunnel(packet, json);
    if (event->tx && alerts->transaction)
        write_transaction(event, json);
    if (event->flow)
        write_flow(eve, event, json);
    if ((alerts->payload || alerts->payload_printable || alerts->payload_length) &&
        packet->tuple.ip_version)
        write_payload(alerts, event, json);
    if (event->alert.frame)
        write_frame(alerts, event, json);
    if (alerts->packet)
        nidsd_eve_packet(packet, SIZE_MAX, json);
    if (alerts->verdict)
        nidsd_eve_verdict(packet, event->alert.action == NIDSD_ACTION_PASS ? "pass" : "alert",
                          json);
    nidsd_eve_footer(eve, json);
    return true;
}
