/* What a caller can read of an event. */
#include "engine/event.h"

#include "base/json.h"
#include "engine/ruleset.h"

enum nidsd_event_type nidsd_event_type(const struct nidsd_event *event)
{
    return event->type;
}

uint64_t nidsd_event_time_ns(const struct nidsd_event *event)
{
    return event->time_ns;
}

uint32_t nidsd_event_sid(const struct nidsd_event *event)
{
    return event->type == NIDSD_EVENT_ALERT ? event->alert.rule->sid : 0;
}

const char *nidsd_event_message(const struct nidsd_event *event)
{
    return event->type == NIDSD_EVENT_ALERT ? event->alert.rule->message : NULL;
}

const struct nidsd_frame *nidsd_event_frame(const struct nidsd_event *event)
{
    return event->type == NIDSD_EVENT_PACKET ? event->logged.frame : NULL;
}

const char *nidsd_event_variable_name(const struct nidsd_event *event,
                                      const struct nidsd_variable *variable)
{
    return event->ruleset->rules.variables.things.items[variable->id];
}

enum nidsd_direction nidsd_event_record_direction(const struct nidsd_event *event)
{
    if (event->type == NIDSD_EVENT_FILE)
        return event->file->direction;
    if (event->type != NIDSD_EVENT_TRANSACTION || event->parser->protocol->logs_as_packet)
        return event->direction;
    /* A record is from the client, unless only the server had a part in the transaction. */
    bool lacks_client = event->tx->absent & (1U << NIDSD_TO_SERVER);
    return lacks_client && !event->parser->protocol->logs_as_flow ? NIDSD_TO_CLIENT
                                                                  : NIDSD_TO_SERVER;
}

static const struct nidsd_tuple *tuple_of(const struct nidsd_event *event)
{
    return event->packet ? &event->packet->tuple : &event->flow->tuple;
}

/* The index of the source in that tuple. */
static unsigned source_side(const struct nidsd_event *event)
{
    return nidsd_event_record_direction(event) != event->direction;
}

size_t nidsd_event_addresses(const struct nidsd_event *event, uint8_t source[16],
                             uint8_t destination[16])
{
    const struct nidsd_tuple *tuple = tuple_of(event);
    if (!tuple->ip_version)
        return 0;
    size_t length = tuple->ip_version == 4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    size_t start = sizeof(tuple->addresses[0].bytes) - length;
    unsigned side = source_side(event);
    memcpy(source, tuple->addresses[side].bytes + start, length);
    memcpy(destination, tuple->addresses[!side].bytes + start, length);
    return length;
}

static uint16_t port_of(const struct nidsd_tuple *tuple, unsigned side)
{
    uint8_t protocol = tuple->protocol;
    bool has_ports = protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP;
    return has_ports ? tuple->ports[side] : 0;
}

uint64_t nidsd_event_number(const struct nidsd_event *event, enum nidsd_number which)
{
    const struct nidsd_flow *flow = event->flow;
    bool is_alert = event->type == NIDSD_EVENT_ALERT;
    switch (which) {
    case NIDSD_NUMBER_IP_PROTOCOL:
        return tuple_of(event)->protocol;
    case NIDSD_NUMBER_SOURCE_PORT:
        return port_of(tuple_of(event), source_side(event));
    case NIDSD_NUMBER_DESTINATION_PORT:
        return port_of(tuple_of(event), !source_side(event));
    case NIDSD_NUMBER_FRAME:
        return event->packet && event->packet->frame ? event->packet->frame->number : 0;
    case NIDSD_NUMBER_FLOW_ID:
        return flow ? nidsd_flow_id(flow) : 0;
    case NIDSD_NUMBER_PACKETS_TO_SERVER:
        return flow ? flow->packets[NIDSD_TO_SERVER] : 0;
    case NIDSD_NUMBER_PACKETS_TO_CLIENT:
        return flow ? flow->packets[NIDSD_TO_CLIENT] : 0;
    case NIDSD_NUMBER_BYTES_TO_SERVER:
        return flow ? flow->bytes[NIDSD_TO_SERVER] : 0;
    case NIDSD_NUMBER_BYTES_TO_CLIENT:
        return flow ? flow->bytes[NIDSD_TO_CLIENT] : 0;
    case NIDSD_NUMBER_GID:
        return is_alert ? event->alert.rule->gid : 0;
    case NIDSD_NUMBER_REV:
        return is_alert ? event->alert.rule->rev : 0;
    case NIDSD_NUMBER_PRIORITY:
        return is_alert ? event->alert.rule->priority : 0;
    case NIDSD_NUMBER_BLOCKED:
        return is_alert && event->alert.blocked;
    }
    return 0;
}

static const char *app_protocol(const struct nidsd_flow *flow)
{
    if (!flow)
        return NULL;
    const uint8_t *sides = flow->side_app_id;
    uint8_t id = flow->app_id;
    if (id == NIDSD_APP_UNKNOWN && flow->tuple.protocol == IPPROTO_UDP)
        id = sides[NIDSD_TO_SERVER] ? sides[NIDSD_TO_SERVER] : sides[NIDSD_TO_CLIENT];
    return id == NIDSD_APP_UNKNOWN ? NULL : nidsd_protocols[id]->name;
}

const char *nidsd_event_label(const struct nidsd_event *event, enum nidsd_label which)
{
    static const char *const actions[] = {
        [NIDSD_ACTION_PASS] = "pass",     [NIDSD_ACTION_DROP] = "drop",
        [NIDSD_ACTION_REJECT] = "reject", [NIDSD_ACTION_ALERT] = "alert",
        [NIDSD_ACTION_CONFIG] = "alert",
    };
    bool is_alert = event->type == NIDSD_EVENT_ALERT;
    switch (which) {
    case NIDSD_LABEL_APP_PROTOCOL:
        return app_protocol(event->flow);
    case NIDSD_LABEL_ACTION:
        return is_alert ? actions[event->alert.action] : NULL;
    case NIDSD_LABEL_CATEGORY:
        return is_alert ? event->alert.rule->category : NULL;
    case NIDSD_LABEL_ANOMALY:
        return event->type == NIDSD_EVENT_ANOMALY ? event->anomaly.name : NULL;
    }
    return NULL;
}

bool nidsd_event_write_transaction(const struct nidsd_event *event, nidsd_data_sink *sink,
                                   void *user)
{
    if (!event->tx || !event->parser->protocol->describe)
        return false;
    const struct nidsd_describe how = {
        .for_alert = event->type != NIDSD_EVENT_TRANSACTION && event->type != NIDSD_EVENT_FILE,
        .for_file = event->type == NIDSD_EVENT_FILE,
        .direction = nidsd_event_record_direction(event),
    };
    struct nidsd_json json = { 0 };
    nidsd_json_object(&json, NULL);
    bool described = event->parser->protocol->describe(event->parser, event->tx, &how, &json);
    nidsd_json_end_record(&json);
    bool written = described && !json.failed && sink(user, json.data, json.length);
    nidsd_json_release(&json);
    return written;
}

uint32_t nidsd_event_generation(const struct nidsd_event *event)
{
    return event->ruleset->rules.generation;
}
