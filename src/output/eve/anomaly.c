/* The "anomaly" record: traffic that breaks its protocol's rules. */
#include "output/eve/eve.h"

enum {
    PACKET_BYTES_SHOWN = 32,
    LONGEST_NAME = 128
};

static void write_name(const char *prefix, const char *name, bool capitals, struct nidsd_json *json)
{
    char text[LONGEST_NAME];
    size_t length = stpcpy(text, prefix) - text;
    for (; *name && length < sizeof(text); name++)
        text[length++] =
            (char)(capitals && *name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name);
    nidsd_eve_plain(json, "event", text, length);
}

static void write_packet_anomaly(const struct nidsd_eve *eve, const struct nidsd_event *event,
                                 struct nidsd_json *json)
{
    bool decode = event->anomaly.layer == NIDSD_ANOMALY_DECODE;
    nidsd_json_object(json, "anomaly");
    nidsd_eve_word(json, "type", decode ? "decode" : "stream");
    write_name(decode ? "decoder." : "stream.", event->anomaly.name, false, json);
    nidsd_json_end_object(json);
    if (eve->anomalies.packet)
        nidsd_eve_packet(event->packet, PACKET_BYTES_SHOWN, json);
}

static void write_app_anomaly(const struct nidsd_event *event, struct nidsd_json *json)
{
    const struct nidsd_protocol *protocol =
        event->parser ? event->parser->protocol : nidsd_protocols[event->flow->app_id];
    bool parser = event->anomaly.layer == NIDSD_ANOMALY_PARSER;
    bool capitals = !parser || protocol->logs_capitals;
    if (event->tx)
        nidsd_json_number(json, "tx_id", event->tx->id);
    nidsd_json_object(json, "anomaly");
    if (protocol != nidsd_protocols[NIDSD_APP_UNKNOWN])
        nidsd_eve_word(json, "app_proto", protocol->name);
    nidsd_eve_word(json, "type", "applayer");
    write_name("", event->anomaly.name, capitals, json);
    nidsd_eve_word(json, "layer", parser ? "proto_parser" : "proto_detect");
    nidsd_json_end_object(json);
}

bool nidsd_eve_anomaly(struct nidsd_eve *eve, const struct nidsd_event *event,
                       struct nidsd_json *json)
{
    enum nidsd_anomaly_layer layer = event->anomaly.layer;
    if (!(eve->anomalies.layers & 1U << layer))
        return false;
    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(&event->packet->tuple, false, &ends);
    nidsd_eve_header(eve, event, "anomaly", &ends, json);
    if (layer == NIDSD_ANOMALY_DECODE || layer == NIDSD_ANOMALY_STREAM)
        write_packet_anomaly(eve, event, json);
    else
        write_app_anomaly(event, json);
    nidsd_eve_footer(eve, json);
    return true;
}
