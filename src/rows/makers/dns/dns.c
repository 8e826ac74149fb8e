/* dns rows: a query joined with its response, or either by itself. */
#include "proto/dns/dns.h"

#include "rows/maker.h"
#include "rows/makers/dns/dns_text.h"

enum {
    PORT_NETBIOS = 137,
    PORT_MDNS = 5353,
    PORT_LLMNR = 5355,
    MAX_PENDING = 50, /* queries in one flow */
    MAX_ANSWERS = 256,
    MAX_WAIT_SECONDS = 30,
};

static const int64_t second_ns = 1000000000;

enum column {
    PROTO = NIDSD_COMMON_COLUMN_COUNT,
    TRANS_ID,
    RTT,
    QUERY,
    QCLASS,
    QCLASS_NAME,
    QTYPE,
    QTYPE_NAME,
    RCODE,
    RCODE_NAME,
    AA,
    TC,
    RD,
    RA,
    Z,
    ANSWERS,
    TTLS,
    REJECTED,
};

static const struct nidsd_column columns[] = {
    NIDSD_COMMON_COLUMNS,
    [PROTO] = { "proto", NIDSD_CELL_ENUM },
    [TRANS_ID] = { "trans_id", NIDSD_CELL_COUNT },
    [RTT] = { "rtt", NIDSD_CELL_INTERVAL },
    [QUERY] = { "query", NIDSD_CELL_STRING },
    [QCLASS] = { "qclass", NIDSD_CELL_COUNT },
    [QCLASS_NAME] = { "qclass_name", NIDSD_CELL_STRING },
    [QTYPE] = { "qtype", NIDSD_CELL_COUNT },
    [QTYPE_NAME] = { "qtype_name", NIDSD_CELL_STRING },
    [RCODE] = { "rcode", NIDSD_CELL_COUNT },
    [RCODE_NAME] = { "rcode_name", NIDSD_CELL_STRING },
    [AA] = { "AA", NIDSD_CELL_BOOL },
    [TC] = { "TC", NIDSD_CELL_BOOL },
    [RD] = { "RD", NIDSD_CELL_BOOL },
    [RA] = { "RA", NIDSD_CELL_BOOL },
    [Z] = { "Z", NIDSD_CELL_COUNT },
    [ANSWERS] = { "answers", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [TTLS] = { "TTLs", NIDSD_CELL_INTERVAL, NIDSD_VECTOR },
    [REJECTED] = { "rejected", NIDSD_CELL_BOOL },
};

struct query {
    struct query *next;
    uint64_t time_ns;
    struct nidsd_slice name; /* of one that is pending, it follows the struct */
    uint16_t id;
    uint16_t flags;
    uint16_t type;
    uint16_t class;
    bool has_question;
};

struct pending {
    struct query *oldest;
    unsigned count;
};

static bool has_port(const struct nidsd_flow *flow, uint16_t port)
{
    return flow->tuple.ports[0] == port || flow->tuple.ports[1] == port;
}

/* These have the format of DNS, but rules and EVE do not take them for it. */
static bool is_relative(const struct nidsd_flow *flow)
{
    return has_port(flow, PORT_MDNS) || has_port(flow, PORT_LLMNR) || has_port(flow, PORT_NETBIOS);
}

static bool is_netbios(const struct nidsd_making *making)
{
    return making->flow->tuple.ports[1] == PORT_NETBIOS;
}

static void begin_row(struct nidsd_making *making, struct nidsd_row *row, uint64_t time_ns,
                      uint16_t id)
{
    nidsd_row_begin(making, row, time_ns);
    nidsd_row_text(row, PROTO, making->connection.proto);
    nidsd_row_count(row, TRANS_ID, id);
    for (unsigned flag = AA; flag <= RA; flag++)
        nidsd_row_bool(row, flag, false);
    nidsd_row_count(row, Z, 0);
    nidsd_row_bool(row, REJECTED, false);
}

static void begin_with_query(struct nidsd_making *making, struct nidsd_row *row,
                             const struct query *query)
{
    struct nidsd_arena *scratch = making->rows->scratch;
    begin_row(making, row, query->time_ns, query->id);
    if (!query->has_question)
        return;
    nidsd_row_bytes(row, QUERY, query->name);
    nidsd_row_count(row, QCLASS, query->class);
    nidsd_row_bytes(row, QCLASS_NAME, nidsd_dns_class_text(query->class, scratch));
    nidsd_row_count(row, QTYPE, query->type);
    nidsd_row_bytes(row, QTYPE_NAME, nidsd_dns_type_text(query->type, is_netbios(making), scratch));
    nidsd_row_bool(row, TC, query->flags & NIDSD_DNS_TRUNCATED);
    nidsd_row_bool(row, RD, query->flags & NIDSD_DNS_RECURSION_DESIRED);
    nidsd_row_count(row, Z, query->flags >> 4 & 7);
}

static void emit_unanswered(struct nidsd_making *making, const struct query *query)
{
    struct nidsd_row row;
    begin_with_query(making, &row, query);
    nidsd_rows_emit(making->rows, &row);
}

static void forget(struct nidsd_making *making, struct pending *pending, struct query **link)
{
    struct query *query = *link;
    *link = query->next;
    pending->count--;
    nidsd_pool_give(&making->rows->pool, query, sizeof(*query) + query->name.length);
}

static void give_up_oldest(struct nidsd_making *making, struct pending *pending)
{
    emit_unanswered(making, pending->oldest);
    forget(making, pending, &pending->oldest);
}

static bool keep(struct nidsd_making *making, const struct query *query)
{
    struct pending *pending = nidsd_making_state(making);
    if (!pending)
        return false;
    while (pending->oldest &&
           (pending->count == MAX_PENDING ||
            pending->oldest->time_ns + MAX_WAIT_SECONDS * second_ns < query->time_ns))
        give_up_oldest(making, pending);
    struct query *kept = nidsd_making_take(making, sizeof(*kept) + query->name.length);
    if (!kept)
        return false;
    *kept = *query;
    if (query->name.length)
        kept->name.data = memcpy(kept + 1, query->name.data, query->name.length);
    struct query **link = &pending->oldest;
    while (*link)
        link = &(*link)->next;
    *link = kept;
    pending->count++;
    return true;
}

/* Answers to these come from other addresses, and those to the group belong to no one query. */
static bool is_multicast(const struct nidsd_flow *flow)
{
    static const uint8_t mapped[12] = { [10] = 0xff, [11] = 0xff };
    const uint8_t *server = flow->tuple.addresses[1].bytes;
    if (memcmp(server, mapped, sizeof(mapped)) == 0)
        return server[sizeof(mapped)] >> 4 == 0xe;
    return server[0] == 0xff;
}

static void take_query(struct nidsd_making *making, const struct nidsd_dns_message *message,
                       uint64_t time_ns)
{
    struct query query = { .time_ns = time_ns, .id = message->id, .flags = message->flags };
    struct nidsd_dns_walk walk = nidsd_dns_walk(message, NIDSD_DNS_QUERIES);
    struct nidsd_dns_record question;
    struct nidsd_dns_name room;
    /* Of several questions, Zeek shows the last. */
    while (nidsd_dns_next(message, &walk, &question))
        query.has_question = true;
    if (query.has_question) {
        query.name = nidsd_dns_owner_text(message, &question, is_netbios(making), &room);
        query.type = question.type;
        query.class = question.class;
    }
    if (is_multicast(making->flow) || !keep(making, &query))
        emit_unanswered(making, &query);
}

static void set_answers(struct nidsd_making *making, struct nidsd_row *row,
                        const struct nidsd_dns_message *message)
{
    size_t most = nidsd_min(message->counts[NIDSD_DNS_ANSWERS], MAX_ANSWERS);
    struct nidsd_cell *answers =
        nidsd_arena_take(making->rows->scratch, 2 * most * sizeof(*answers));
    if (!answers)
        return;
    struct nidsd_cell *lifetimes = answers + most;
    struct nidsd_dns_walk walk = nidsd_dns_walk(message, NIDSD_DNS_ANSWERS);
    struct nidsd_dns_record record;
    size_t count = 0;
    for (size_t i = 0; i < most && nidsd_dns_next(message, &walk, &record); i++) {
        answers[count].text = nidsd_dns_answer_text(message, &record, making->rows->scratch);
        lifetimes[count].interval_ns = record.ttl * second_ns;
        count += answers[count].text.length > 0;
    }
    nidsd_row_list_if_any(row, ANSWERS, answers, count);
    nidsd_row_list_if_any(row, TTLS, lifetimes, count);
}

/* As in Zeek, only a response with answers gives its flags and the round trip. */
static void set_response(struct nidsd_making *making, struct nidsd_row *row,
                         const struct nidsd_dns_message *message, uint64_t time_ns)
{
    const uint16_t *counts = message->counts;
    unsigned rcode = nidsd_dns_rcode(message);
    bool has_records =
        counts[NIDSD_DNS_ANSWERS] || counts[NIDSD_DNS_AUTHORITIES] || counts[NIDSD_DNS_ADDITIONALS];
    nidsd_row_count(row, RCODE, rcode);
    nidsd_row_bytes(row, RCODE_NAME, nidsd_dns_rcode_text(rcode, making->rows->scratch));
    nidsd_row_bool(row, REJECTED, counts[NIDSD_DNS_QUERIES] ? !has_records : rcode != 0);
    if (message->flags & NIDSD_DNS_TRUNCATED)
        nidsd_row_bool(row, TC, true);
    if (counts[NIDSD_DNS_ANSWERS] == 0)
        return;
    nidsd_row_bool(row, AA, message->flags & NIDSD_DNS_AUTHORITATIVE);
    nidsd_row_bool(row, RA, message->flags & NIDSD_DNS_RECURSION_AVAILABLE);
    uint64_t asked_ns = row->cells[NIDSD_COLUMN_TS].time_ns;
    if (time_ns > asked_ns)
        nidsd_row_interval(row, RTT, (int64_t)(time_ns - asked_ns));
    set_answers(making, row, message);
}

static void name_by_response(struct nidsd_making *making, struct nidsd_row *row,
                             const struct nidsd_dns_message *message, struct nidsd_dns_name *room)
{
    struct nidsd_dns_walk walk = nidsd_dns_walk(
        message, message->counts[NIDSD_DNS_ANSWERS] ? NIDSD_DNS_ANSWERS : NIDSD_DNS_QUERIES);
    struct nidsd_dns_record record;
    if (nidsd_dns_next(message, &walk, &record))
        nidsd_row_bytes(row, QUERY,
                        nidsd_dns_owner_text(message, &record, is_netbios(making), room));
}

static void take_response(struct nidsd_making *making, const struct nidsd_dns_message *message,
                          uint64_t time_ns)
{
    struct pending *pending = nidsd_making_find_state(making, NIDSD_ROW_DNS);
    struct query **link = pending ? &pending->oldest : NULL;
    while (link && *link && (*link)->id != message->id)
        link = &(*link)->next;
    const struct query *query = link ? *link : NULL;
    struct nidsd_row row;
    struct nidsd_dns_name room;
    if (query)
        begin_with_query(making, &row, query);
    else
        begin_row(making, &row, time_ns, message->id);
    if (!nidsd_row_has(&row, QUERY))
        name_by_response(making, &row, message, &room);
    set_response(making, &row, message, time_ns);
    nidsd_rows_emit(making->rows, &row);
    if (!query)
        return;
    forget(making, pending, link);
    if (pending->count == 0)
        nidsd_making_drop_state(making);
}

static void take_message(struct nidsd_making *making, const struct nidsd_dns_message *message,
                         uint64_t time_ns)
{
    if (making->rows->datagram_is_damaged && !making->flow->tcp)
        return;
    if (message->flags & NIDSD_DNS_RESPONSE)
        take_response(making, message, time_ns);
    else
        take_query(making, message, time_ns);
}

static void take_transaction(struct nidsd_making *making, struct nidsd_tx *tx)
{
    take_message(making, &((struct nidsd_dns_tx *)tx)->message, tx->started_ns);
}

static void take_datagram(struct nidsd_making *making, struct nidsd_slice payload)
{
    const struct nidsd_flow *flow = making->flow;
    struct nidsd_dns_message message;
    if (!is_relative(flow) || !nidsd_dns_read_header(&message, payload, payload.length))
        return;
    if (!nidsd_dns_read_sections(&message)) {
        /* A node's status has the number of SRV, but not its form. */
        if (!has_port(flow, PORT_NETBIOS) || !(message.flags & NIDSD_DNS_RESPONSE))
            return;
        memset(message.counts, 0, sizeof(message.counts));
    }
    nidsd_making_found(making, NIDSD_APP_DNS);
    take_message(making, &message, making->time_ns);
}

static void end_flow(struct nidsd_making *making, void *state)
{
    struct pending *pending = state;
    while (pending->oldest)
        give_up_oldest(making, pending);
}

const struct nidsd_row_maker nidsd_maker_dns = {
    .kind = { NIDSD_ROW_DNS, "dns", columns, NIDSD_COUNT_OF(columns) },
    .protocols = 1 << NIDSD_APP_DNS | 1 << NIDSD_APP_FAILED,
    .state_size = sizeof(struct pending),
    .datagram = take_datagram,
    .transaction = take_transaction,
    .flow_end = end_flow,
};
