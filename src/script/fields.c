#include "script/fields.h"

#include "base/text.h"
#include "ruleset/rule_info.h"

/* Each pair is the originator's, then the responder's. */
enum connection_field {
    TS,
    UID,
    HOST,
    PORT = HOST + 2,
    IS_LOCAL = PORT + 2,
    PACKETS = IS_LOCAL + 2,
    BYTES = PACKETS + 2,
    PROTO = BYTES + 2,
    APP_PROTO,
    START_TIME,
    DURATION,
    TCP_FLAGS,
};

static const struct nidsd_column connection_fields[] = {
    [TS] = { "ts", NIDSD_CELL_TIME },
    [UID] = { "uid", NIDSD_CELL_STRING },
    [HOST] = { "orig_h", NIDSD_CELL_ADDR },
    { "resp_h", NIDSD_CELL_ADDR },
    [PORT] = { "orig_p", NIDSD_CELL_PORT },
    { "resp_p", NIDSD_CELL_PORT },
    [IS_LOCAL] = { "local_orig", NIDSD_CELL_BOOL },
    { "local_resp", NIDSD_CELL_BOOL },
    [PACKETS] = { "orig_pkts", NIDSD_CELL_COUNT },
    { "resp_pkts", NIDSD_CELL_COUNT },
    [BYTES] = { "orig_l2_bytes", NIDSD_CELL_COUNT },
    { "resp_l2_bytes", NIDSD_CELL_COUNT },
    [PROTO] = { "proto", NIDSD_CELL_ENUM },
    [APP_PROTO] = { "app_proto", NIDSD_CELL_STRING },
    [START_TIME] = { "start_time", NIDSD_CELL_TIME },
    [DURATION] = { "duration", NIDSD_CELL_INTERVAL },
    [TCP_FLAGS] = { "tcp_flags", NIDSD_CELL_COUNT },
};

enum alert_column {
    GID,
    SID,
    REV,
    MSG,
    CATEGORY,
    PRIORITY,
    ACTION,
    BLOCKED,
    SOURCE,
    DESTINATION,
};

static const struct nidsd_column alert_columns[] = {
    [GID] = { "gid", NIDSD_CELL_COUNT },
    [SID] = { "sid", NIDSD_CELL_COUNT },
    [REV] = { "rev", NIDSD_CELL_COUNT },
    [MSG] = { "msg", NIDSD_CELL_STRING },
    [CATEGORY] = { "category", NIDSD_CELL_STRING },
    [PRIORITY] = { "priority", NIDSD_CELL_COUNT },
    [ACTION] = { "action", NIDSD_CELL_ENUM },
    [BLOCKED] = { "blocked", NIDSD_CELL_BOOL },
    [SOURCE] = { "src", NIDSD_CELL_ADDR },
    [DESTINATION] = { "dst", NIDSD_CELL_ADDR },
};

static const struct nidsd_row_kind alert_kind = { NIDSD_ROW_CUSTOM, "alert", alert_columns,
                                                  NIDSD_COUNT_OF(alert_columns) };

void nidsd_alert_row(struct nidsd_row *row, const struct nidsd_script_event *event,
                     const struct nidsd_rule_info *rule, const char *action, bool blocked)
{
    nidsd_row_start(row, &alert_kind, event->flow);
    nidsd_row_count(row, GID, rule->gid);
    nidsd_row_count(row, SID, rule->sid);
    nidsd_row_count(row, REV, rule->rev);
    nidsd_row_text(row, MSG, rule->message);
    nidsd_row_bytes_if_any(row, CATEGORY, nidsd_slice_text(rule->category));
    nidsd_row_count(row, PRIORITY, rule->priority);
    nidsd_row_text(row, ACTION, action);
    nidsd_row_bool(row, BLOCKED, blocked);
    for (unsigned end = 0; event->packet->tuple.ip_version && end < 2; end++)
        nidsd_row_address(row, SOURCE + end, &event->packet->tuple.addresses[end]);
}

const struct nidsd_row_kind *nidsd_topic_kind(enum nidsd_topic topic)
{
    if (topic < NIDSD_TOPIC_START)
        return nidsd_row_kind((enum nidsd_row_id)topic);
    return topic == NIDSD_TOPIC_ALERT ? &alert_kind : NULL;
}

/* "id.orig_h" is also "orig_h". */
static struct nidsd_slice short_name(struct nidsd_slice name)
{
    return nidsd_slice_after(name, nidsd_slice_starts(name, "id.") ? strlen("id.") : 0);
}

/* -1 if there is none of that name. */
static int find_field(enum nidsd_topic topic, struct nidsd_slice name)
{
    const struct nidsd_row_kind *kind = nidsd_topic_kind(topic);
    name = short_name(name);
    for (size_t i = 0; kind && i < kind->column_count; i++) {
        if (nidsd_slice_equal(name, short_name(nidsd_slice_text(kind->columns[i].name))))
            return (int)i;
    }
    for (size_t i = 0; i < NIDSD_COUNT_OF(connection_fields); i++) {
        if (nidsd_slice_is(name, connection_fields[i].name))
            return NIDSD_MAX_COLUMNS + (int)i;
    }
    return -1;
}

unsigned nidsd_topic_field_need(lua_State *lua, enum nidsd_topic topic, struct nidsd_slice name)
{
    int field = find_field(topic, name);
    if (field >= 0)
        return field;
    const struct nidsd_row_kind *kind = nidsd_topic_kind(topic);
    struct nidsd_nearest nearest = { name };
    for (size_t i = 0; kind && i < kind->column_count; i++)
        nidsd_nearest_offer(&nearest, kind->columns[i].name);
    for (size_t i = 0; i < NIDSD_COUNT_OF(connection_fields); i++)
        nidsd_nearest_offer(&nearest, connection_fields[i].name);
    const char *hint = nearest.best ? lua_pushfstring(lua, "; did you mean %s?", nearest.best) : "";
    return luaL_error(lua, "%s has no field '%s'%s", kind ? kind->name : "the event",
                      nidsd_slice_chars(name), hint);
}

const struct nidsd_column *nidsd_topic_field(enum nidsd_topic topic, unsigned field)
{
    if (field >= NIDSD_MAX_COLUMNS)
        return &connection_fields[field - NIDSD_MAX_COLUMNS];
    return &nidsd_topic_kind(topic)->columns[field];
}

static const struct nidsd_connection *connection_of(struct nidsd_occasion *occasion)
{
    if (!occasion->has_connection)
        nidsd_connection_ends_of(occasion->event.flow, &occasion->connection);
    occasion->has_connection = true;
    return &occasion->connection;
}

static void read_of_end(struct nidsd_occasion *occasion, unsigned field, struct nidsd_cell *cell)
{
    const struct nidsd_flow *flow = occasion->event.flow;
    unsigned role = (field - HOST) % 2;
    unsigned side = role ^ nidsd_flow_originator(flow);
    switch (field - role) {
    case HOST:
        cell->address = flow->tuple.addresses[side];
        break;
    case PORT:
        cell->count = connection_of(occasion)->ports[role];
        break;
    case IS_LOCAL:
        cell->truth = nidsd_rows_is_local(occasion->rows, &flow->tuple.addresses[side]);
        break;
    case PACKETS:
        cell->count = flow->packets[side];
        break;
    default:
        cell->count = flow->bytes[side];
    }
}

static bool read_of_flow(struct nidsd_occasion *occasion, unsigned field, struct nidsd_cell *cell)
{
    const struct nidsd_flow *flow = occasion->event.flow;
    switch (field) {
    case UID:
        occasion->connection.uid = nidsd_flow_uid(flow);
        cell->text = nidsd_uid_slice(&occasion->connection.uid);
        return true;
    case PROTO:
        cell->text = nidsd_slice_text(connection_of(occasion)->proto);
        return true;
    case APP_PROTO:
        cell->text = nidsd_slice_text(nidsd_protocols[flow->app_id]->name);
        return flow->app_id >= NIDSD_APP_FIRST;
    case START_TIME:
        cell->time_ns = flow->first_ns;
        return true;
    case DURATION:
        cell->interval_ns = (int64_t)(nidsd_flow_end_ns(flow) - flow->first_ns);
        return true;
    default:
        read_of_end(occasion, field, cell);
        return true;
    }
}

const struct nidsd_cell *nidsd_occasion_read(struct nidsd_occasion *occasion, unsigned field,
                                             struct nidsd_cell *space)
{
    if (field < NIDSD_MAX_COLUMNS)
        return nidsd_row_has(occasion->row, field) ? &occasion->row->cells[field] : NULL;
    const struct nidsd_packet *packet = occasion->event.packet;
    field -= NIDSD_MAX_COLUMNS;
    if (field == TS) {
        space->time_ns = packet ? packet->time_ns : occasion->event.time_ns;
        return space;
    }
    if (field != TCP_FLAGS)
        return occasion->event.flow && read_of_flow(occasion, field, space) ? space : NULL;
    if (!packet || !nidsd_packet_is(packet, IPPROTO_TCP) || (packet->flags & NIDSD_PACKET_PSEUDO))
        return NULL;
    space->count = packet->tcp.flags;
    return space;
}
