/* conn.log: a row for each connection, when it has ended. */
#include "rows/makers/conn/conn.h"

#include "rows/annex.h"

enum {
    PROTO = NIDSD_COMMON_COLUMN_COUNT,
    SERVICE,
    DURATION,
    ORIG_BYTES,
    RESP_BYTES,
    CONN_STATE,
    LOCAL_ORIG,
    LOCAL_RESP,
    MISSED_BYTES,
    HISTORY,
    ORIG_PKTS,
    ORIG_IP_BYTES,
    RESP_PKTS,
    RESP_IP_BYTES,
    TUNNEL_PARENTS,
    IP_PROTO,
};

static const struct nidsd_column columns[] = {
    NIDSD_COMMON_COLUMNS,
    [PROTO] = { "proto", NIDSD_CELL_ENUM },
    [SERVICE] = { "service", NIDSD_CELL_STRING },
    [DURATION] = { "duration", NIDSD_CELL_INTERVAL },
    [ORIG_BYTES] = { "orig_bytes", NIDSD_CELL_COUNT },
    [RESP_BYTES] = { "resp_bytes", NIDSD_CELL_COUNT },
    [CONN_STATE] = { "conn_state", NIDSD_CELL_STRING },
    [LOCAL_ORIG] = { "local_orig", NIDSD_CELL_BOOL },
    [LOCAL_RESP] = { "local_resp", NIDSD_CELL_BOOL },
    [MISSED_BYTES] = { "missed_bytes", NIDSD_CELL_COUNT },
    [HISTORY] = { "history", NIDSD_CELL_STRING },
    [ORIG_PKTS] = { "orig_pkts", NIDSD_CELL_COUNT },
    [ORIG_IP_BYTES] = { "orig_ip_bytes", NIDSD_CELL_COUNT },
    [RESP_PKTS] = { "resp_pkts", NIDSD_CELL_COUNT },
    [RESP_IP_BYTES] = { "resp_ip_bytes", NIDSD_CELL_COUNT },
    [TUNNEL_PARENTS] = { "tunnel_parents", NIDSD_CELL_STRING, NIDSD_SET },
    [IP_PROTO] = { "ip_proto", NIDSD_CELL_COUNT },
};

enum {
    SERVICE_SIZE = 32
};

struct local {
    struct nidsd_strays *strays;
    /* A tunnel's packet is inspected after the one inside it, whose connection waits here. */
    const struct nidsd_packet *carrier;
    struct nidsd_history *carried;
};

/* A row, and the bytes that it borrows. */
struct draft {
    struct nidsd_row row;
    struct nidsd_connection connection;
    char service[SERVICE_SIZE];
    char history[NIDSD_HISTORY_LETTERS + 1];
    struct nidsd_cell tunnels[NIDSD_HISTORY_TUNNELS];
};

static const char *service_name(enum nidsd_app_id app, uint8_t protocol)
{
    switch (app) {
    case NIDSD_APP_HTTP2:
        return "http";
    case NIDSD_APP_DOH2:
        return "dns";
    case NIDSD_APP_TLS:
        return "ssl";
    case NIDSD_APP_QUIC:
        return "quic,ssl";
    case NIDSD_APP_DCERPC:
        return "dce_rpc";
    case NIDSD_APP_KRB5:
        return protocol == IPPROTO_TCP ? "krb_tcp" : "krb";
    case NIDSD_APP_DNP3:
        return protocol == IPPROTO_TCP ? "dnp3_tcp" : "dnp3_udp";
    default:
        return app >= NIDSD_APP_FIRST ? nidsd_protocols[app]->name : NULL;
    }
}

/* Such as "smtp,ssl"; empty if no protocol was recognised. */
static struct nidsd_slice service_of(const struct nidsd_flow *flow, char space[SERVICE_SIZE])
{
    const char *first = service_name(flow->earlier_app_id, flow->tuple.protocol);
    const struct nidsd_annex *annex = nidsd_annex_of(flow);
    unsigned app = flow->app_id < NIDSD_APP_FIRST && annex ? annex->found_app : flow->app_id;
    const char *last = service_name(app, flow->tuple.protocol);
    if (!first || !last || strcmp(first, last) == 0) {
        const char *only = last ? last : first;
        return only ? nidsd_slice_text(only) : nidsd_slice_of(NULL, 0);
    }
    char *end = stpcpy(space, first);
    *end++ = ',';
    return nidsd_slice_of(space, stpcpy(end, last) - space);
}

static unsigned opener_of(const struct nidsd_flow *flow)
{
    return nidsd_annex_end(nidsd_annex_of(flow), nidsd_flow_originator(flow));
}

static void begin(const struct nidsd_rows *rows, const struct nidsd_flow *flow, struct draft *draft)
{
    struct nidsd_row *row = &draft->row;
    const struct nidsd_connection *connection = &draft->connection;
    nidsd_row_start(row, &nidsd_maker_conn.kind, flow);
    nidsd_connection_of(flow, &draft->connection);
    nidsd_row_connection(row, NIDSD_COLUMN_UID, connection);
    nidsd_row_text(row, PROTO, connection->proto);
    nidsd_row_bool(row, LOCAL_ORIG, nidsd_rows_is_local(rows, &connection->addresses[0]));
    nidsd_row_bool(row, LOCAL_RESP, nidsd_rows_is_local(rows, &connection->addresses[1]));
    nidsd_row_count(row, IP_PROTO, flow->tuple.protocol);
}

static void add_extras(const struct nidsd_history_extras *extras, struct draft *draft)
{
    nidsd_row_count(&draft->row, MISSED_BYTES, extras ? extras->missed_bytes : 0);
    if (!extras)
        return;
    for (size_t i = 0; i < extras->tunnel_count; i++)
        draft->tunnels[i].text = nidsd_uid_slice(&extras->tunnels[i]);
    nidsd_row_list_if_any(&draft->row, TUNNEL_PARENTS, draft->tunnels, extras->tunnel_count);
}

static void add_history(const struct nidsd_flow *flow, struct draft *draft)
{
    const struct nidsd_history *history = &nidsd_annex_of(flow)->history;
    struct nidsd_row *row = &draft->row;
    unsigned opener = opener_of(flow);
    const struct nidsd_history_end *orig = &history->ends[opener];
    const struct nidsd_history_end *resp = &history->ends[!opener];
    nidsd_row_time(row, NIDSD_COLUMN_TS, history->first_ns);
    if (history->last_ns > history->first_ns) {
        nidsd_row_interval(row, DURATION, (int64_t)(history->last_ns - history->first_ns));
        nidsd_row_count(row, ORIG_BYTES, orig->bytes);
        nidsd_row_count(row, RESP_BYTES, resp->bytes);
    }
    if (orig->bytes || resp->bytes)
        nidsd_row_bytes_if_any(row, SERVICE, service_of(flow, draft->service));
    nidsd_row_text(row, CONN_STATE, nidsd_history_state(history, flow->tuple.protocol, opener));
    size_t length = nidsd_history_text(history, opener, draft->history);
    nidsd_row_bytes_if_any(row, HISTORY, nidsd_slice_of(draft->history, length));
    nidsd_row_count(row, ORIG_PKTS, orig->packets);
    nidsd_row_count(row, ORIG_IP_BYTES, orig->ip_bytes);
    nidsd_row_count(row, RESP_PKTS, resp->packets);
    nidsd_row_count(row, RESP_IP_BYTES, resp->ip_bytes);
    add_extras(history->extras, draft);
}

/* For a flow that had no room for a history, or that began before one was wanted. */
static void add_bare_counts(const struct nidsd_flow *flow, struct draft *draft)
{
    struct nidsd_row *row = &draft->row;
    unsigned originator = nidsd_flow_originator(flow);
    nidsd_row_time(row, NIDSD_COLUMN_TS, flow->first_ns);
    if (flow->last_ns > flow->first_ns)
        nidsd_row_interval(row, DURATION, (int64_t)(flow->last_ns - flow->first_ns));
    nidsd_row_bytes_if_any(row, SERVICE, service_of(flow, draft->service));
    nidsd_row_count(row, ORIG_PKTS, flow->packets[originator]);
    nidsd_row_count(row, RESP_PKTS, flow->packets[!originator]);
}

/*
 * A flow may span several of Zeek's connections. Its uid, which its other rows and events have,
 * goes to the first that carried data, or else to the last.
 */
static void report_part(struct nidsd_rows *rows, const struct nidsd_flow *flow, bool is_last)
{
    struct nidsd_annex *annex = nidsd_annex_of(flow);
    const struct nidsd_history_end *ends = annex->history.ends;
    struct draft draft;
    begin(rows, flow, &draft);
    add_history(flow, &draft);
    if (annex->uid_is_logged || !(is_last || ends[0].bytes || ends[1].bytes))
        draft.connection.uid = nidsd_flow_part_uid(flow, annex->history.first_ns);
    else
        annex->uid_is_logged = true;
    nidsd_rows_emit(rows, &draft.row);
}

void nidsd_conn_end(struct nidsd_rows *rows, const struct nidsd_flow *flow)
{
    struct local *local = rows->locals[NIDSD_ROW_CONN];
    const struct nidsd_annex *annex = nidsd_annex_of(flow);
    if (annex && annex->has_history) {
        if (local->carried == &annex->history)
            local->carrier = NULL;
        report_part(rows, flow, true);
        return;
    }
    struct draft draft;
    begin(rows, flow, &draft);
    add_bare_counts(flow, &draft);
    nidsd_rows_emit(rows, &draft.row);
}

static void note_tunnel(struct nidsd_rows *rows, struct nidsd_history *history,
                        const struct nidsd_flow *tunnel, const struct nidsd_packet *carrier)
{
    struct nidsd_history_extras *extras = nidsd_history_extras(rows, history);
    if (!extras || extras->tunnel_count == NIDSD_HISTORY_TUNNELS)
        return;
    struct nidsd_uid uid = tunnel ? nidsd_flow_uid(tunnel) : nidsd_tunnel_uid(&carrier->tuple);
    for (size_t i = 0; i < extras->tunnel_count; i++) {
        if (memcmp(&extras->tunnels[i], &uid, sizeof(uid)) == 0)
            return;
    }
    extras->tunnels[extras->tunnel_count++] = uid;
}

/* An ICMP error is a conversation of its own, and no answer to the packet that it quotes. */
static bool is_stray(const struct nidsd_flow *flow, const struct nidsd_packet *packet)
{
    if (flow)
        return packet->flags & NIDSD_PACKET_ICMP_ERROR;
    const unsigned others =
        NIDSD_PACKET_PORTS | NIDSD_PACKET_FRAGMENT | NIDSD_PACKET_INVALID | NIDSD_PACKET_CARRIER;
    uint8_t protocol = packet->tuple.protocol;
    return packet->tuple.ip_version && !(packet->flags & others) && protocol != IPPROTO_TCP &&
           protocol != IPPROTO_UDP && packet->skipped != NIDSD_SKIP_FLOW_MEMCAP;
}

void nidsd_conn_packet(struct nidsd_rows *rows, struct nidsd_flow *flow,
                       const struct nidsd_packet *packet, enum nidsd_direction direction)
{
    struct local *local = rows->locals[NIDSD_ROW_CONN];
    if (local->carrier == packet) {
        local->carrier = NULL;
        note_tunnel(rows, local->carried, flow, packet);
    }
    if (is_stray(flow, packet))
        flow = nidsd_strays_flow(rows, &local->strays, packet, &direction);
    struct nidsd_annex *annex = flow ? nidsd_annex_of(flow) : NULL;
    if (!annex || !annex->has_history)
        return;
    struct nidsd_history *history = &annex->history;
    unsigned sender = nidsd_annex_end(annex, direction);
    unsigned opener = opener_of(flow);
    if (nidsd_history_has_lapsed(history, opener, packet->time_ns)) {
        report_part(rows, flow, false);
        nidsd_history_clear(rows, history);
    }
    if (packet->parent && !history->ends[sender].packets) {
        local->carrier = packet->parent;
        local->carried = history;
    }
    nidsd_history_add(rows, history, packet, sender, opener);
}

static void tick(struct nidsd_making *making, bool last)
{
    const struct local *local = making->local;
    nidsd_strays_expire(making->rows, local->strays, last);
}

static void release(struct nidsd_making *making)
{
    const struct local *local = making->local;
    nidsd_strays_free(making->rows, local->strays);
}

const struct nidsd_row_maker nidsd_maker_conn = {
    .kind = { NIDSD_ROW_CONN, "conn", columns, NIDSD_COUNT_OF(columns) },
    .local_size = sizeof(struct local),
    .tick = tick,
    .release = release,
};
