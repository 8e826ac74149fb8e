/*
 * Attempts that lead to no conversation, for scripts. A conn row would tell the same a minute
 * later, and never while a flood keeps its one flow alive.
 */
#include "rows/makers/conn/connection_failure.h"

#include "base/cursor.h"
#include "rows/annex.h"
#include "rows/maker.h"

enum {
    WAIT_SECONDS = 3, /* from the start of a packet's second, so it has two at least */
    MOST_FLAGS = 5,
    RTP_VERSION = 2,
    RTP_MOST_LOST = 16,
};

enum {
    LOCAL_ORIG = NIDSD_COMMON_COLUMN_COUNT,
    LOCAL_RESP,
    REASON,
    FLAGS,
    FIRST,
    PACKETS,
    DURATION,
};

static const struct nidsd_column columns[] = {
    NIDSD_COMMON_COLUMNS,
    [LOCAL_ORIG] = { "local_orig", NIDSD_CELL_BOOL },
    [LOCAL_RESP] = { "local_resp", NIDSD_CELL_BOOL },
    [REASON] = { "reason", NIDSD_CELL_ENUM },
    [FLAGS] = { "flags", NIDSD_CELL_STRING },
    [FIRST] = { "first", NIDSD_CELL_BOOL },
    [PACKETS] = { "packets", NIDSD_CELL_COUNT },
    [DURATION] = { "duration", NIDSD_CELL_INTERVAL },
};

/* It is in the queue exactly while it has packets to report. */
struct attempt {
    struct attempt *previous, *next;
    struct nidsd_flow *flow;
    uint64_t first_ns, last_ns; /* of those packets */
    uint32_t packets;
    uint32_t rtp_source;
    uint16_t rtp_sequence;
    uint8_t sender;       /* an end */
    uint8_t tcp_flags[2]; /* the sender's, then the answers' */
    bool is_reported;
};

/* Oldest first. */
struct queue {
    struct attempt *head, *tail;
};

static void enqueue(struct queue *queue, struct attempt *attempt)
{
    attempt->previous = queue->tail;
    attempt->next = NULL;
    *(queue->tail ? &queue->tail->next : &queue->head) = attempt;
    queue->tail = attempt;
}

static void dequeue(struct queue *queue, struct attempt *attempt)
{
    *(attempt->previous ? &attempt->previous->next : &queue->head) = attempt->next;
    *(attempt->next ? &attempt->next->previous : &queue->tail) = attempt->previous;
    attempt->packets = 0;
}

static const char *reason_of(const struct attempt *attempt)
{
    if (attempt->tcp_flags[1] & NIDSD_TCP_SYN)
        return "half_open";
    return attempt->tcp_flags[1] & NIDSD_TCP_RST ? "refused" : "unanswered";
}

static struct nidsd_slice spell_flags(uint8_t flags, char text[static MOST_FLAGS])
{
    static const struct {
        uint8_t flag;
        char letter;
    } letters[] = {
        { NIDSD_TCP_SYN, 'S' }, { NIDSD_TCP_FIN, 'F' }, { NIDSD_TCP_PSH, 'P' },
        { NIDSD_TCP_URG, 'U' }, { NIDSD_TCP_ACK, 'A' },
    };
    size_t length = 0;
    for (size_t i = 0; i < NIDSD_COUNT_OF(letters); i++) {
        if (flags & letters[i].flag)
            text[length++] = letters[i].letter;
    }
    return nidsd_slice_of(text, length);
}

/* Whoever sent the packets is the originator here, even from a server's port. */
static void set_ends(struct nidsd_making *making, const struct attempt *attempt,
                     struct nidsd_row *row)
{
    const struct nidsd_tuple *tuple = &attempt->flow->tuple;
    unsigned from = nidsd_annex_end(nidsd_annex_of(attempt->flow), attempt->sender);
    nidsd_row_address(row, NIDSD_COLUMN_ORIG_H, &tuple->addresses[from]);
    nidsd_row_count(row, NIDSD_COLUMN_ORIG_P, tuple->ports[from]);
    nidsd_row_address(row, NIDSD_COLUMN_RESP_H, &tuple->addresses[!from]);
    nidsd_row_count(row, NIDSD_COLUMN_RESP_P, tuple->ports[!from]);
    nidsd_row_bool(row, LOCAL_ORIG, nidsd_rows_is_local(making->rows, &tuple->addresses[from]));
    nidsd_row_bool(row, LOCAL_RESP, nidsd_rows_is_local(making->rows, &tuple->addresses[!from]));
}

static void report(struct nidsd_rows *rows, struct attempt *attempt)
{
    struct nidsd_making making;
    struct nidsd_row row;
    char flags[MOST_FLAGS];
    nidsd_making_init(&making, rows, NIDSD_ROW_CONNECTION_FAILURE, attempt->flow, NULL);
    nidsd_row_begin(&making, &row, attempt->first_ns);
    set_ends(&making, attempt, &row);
    nidsd_row_text(&row, REASON, reason_of(attempt));
    if (attempt->flow->tuple.protocol == IPPROTO_TCP)
        nidsd_row_bytes(&row, FLAGS, spell_flags(attempt->tcp_flags[0], flags));
    nidsd_row_bool(&row, FIRST, !attempt->is_reported);
    nidsd_row_count(&row, PACKETS, attempt->packets);
    nidsd_row_interval(&row, DURATION, (int64_t)(attempt->last_ns - attempt->first_ns));
    attempt->is_reported = true;
    dequeue(making.local, attempt);
    nidsd_rows_emit_to(rows, NIDSD_ROWS_FOR_SCRIPTS, &row);
}

/* Sound and video often go one way. Their packets have one source, and are numbered. */
static bool continues_rtp(struct attempt *attempt, struct nidsd_slice payload)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(payload);
    unsigned version = nidsd_cursor_be16(&cursor) >> 14;
    uint16_t sequence = nidsd_cursor_be16(&cursor);
    nidsd_cursor_skip(&cursor, sizeof(uint32_t));
    uint32_t source = nidsd_cursor_be32(&cursor);
    if (cursor.failed || version != RTP_VERSION)
        return false;
    uint16_t lost = sequence - attempt->rtp_sequence - 1;
    bool continues = source == attempt->rtp_source && lost <= RTP_MOST_LOST;
    attempt->rtp_source = source;
    attempt->rtp_sequence = sequence;
    return continues;
}

static bool is_bare_ack(const struct nidsd_packet *packet)
{
    return packet->tcp.flags == NIDSD_TCP_ACK && !packet->payload.length;
}

static bool is_attempt(const struct nidsd_packet *packet)
{
    if (nidsd_packet_is(packet, IPPROTO_TCP))
        return !(packet->tcp.flags & (NIDSD_TCP_ACK | NIDSD_TCP_RST)) || is_bare_ack(packet);
    return nidsd_packet_is(packet, IPPROTO_UDP) && !(packet->flags & NIDSD_PACKET_CARRIER) &&
           !nidsd_goes_to_many(&packet->tuple);
}

static bool shows_success(struct attempt *attempt, const struct nidsd_packet *packet,
                          bool is_answer)
{
    if (packet->tuple.protocol == IPPROTO_UDP)
        return is_answer || continues_rtp(attempt, packet->payload);
    if (packet->tcp.flags & NIDSD_TCP_RST)
        return false;
    /* A probe for a firewall, unless either end goes on as in a connection joined late. */
    if (attempt->tcp_flags[0] == NIDSD_TCP_ACK)
        return is_answer || !is_bare_ack(packet);
    return is_answer ? packet->payload.length != 0 : (packet->tcp.flags & NIDSD_TCP_ACK) != 0;
}

static void count_packet(struct queue *queue, struct attempt *attempt,
                         const struct nidsd_packet *packet, bool is_answer)
{
    uint8_t flags = packet->tuple.protocol == IPPROTO_TCP ? packet->tcp.flags : 0;
    if (!is_answer && (flags & NIDSD_TCP_RST))
        return;
    attempt->tcp_flags[is_answer] |= flags;
    if (is_answer)
        return;
    if (!attempt->packets) {
        attempt->first_ns = attempt->last_ns = packet->time_ns;
        enqueue(queue, attempt);
    }
    attempt->packets += attempt->packets < UINT32_MAX;
    attempt->last_ns = nidsd_max(attempt->last_ns, packet->time_ns);
}

bool nidsd_failure_hear(struct nidsd_rows *rows, struct nidsd_flow *flow,
                        const struct nidsd_packet *packet, enum nidsd_direction direction)
{
    struct nidsd_making making;
    nidsd_making_init(&making, rows, NIDSD_ROW_CONNECTION_FAILURE, flow, NULL);
    unsigned end = nidsd_annex_end(nidsd_annex_of(flow), direction);
    struct attempt *attempt = nidsd_making_find_state(&making, NIDSD_ROW_CONNECTION_FAILURE);
    if (!attempt) {
        attempt = is_attempt(packet) ? nidsd_making_state(&making) : NULL;
        if (!attempt)
            return false;
        attempt->flow = flow;
        attempt->sender = end;
        attempt->tcp_flags[0] = packet->tuple.protocol == IPPROTO_TCP ? packet->tcp.flags : 0;
    }
    bool is_answer = end != attempt->sender;
    if (!shows_success(attempt, packet, is_answer)) {
        count_packet(making.local, attempt, packet, is_answer);
        return true;
    }
    if (attempt->packets)
        dequeue(making.local, attempt);
    nidsd_making_drop_state(&making);
    return false;
}

/* So is one from the future, lest it hold up the queue after the time has jumped back. */
static bool is_due(const struct attempt *attempt, uint64_t now_ns)
{
    uint64_t second = attempt->first_ns / NIDSD_NS_PER_SECOND;
    uint64_t now = now_ns / NIDSD_NS_PER_SECOND;
    return now >= second + WAIT_SECONDS || second > now + WAIT_SECONDS;
}

static void tick(struct nidsd_making *making, bool last)
{
    const struct queue *queue = making->local;
    while (queue->head && is_due(queue->head, making->time_ns))
        report(making->rows, queue->head);
}

void nidsd_failure_flush(struct nidsd_rows *rows)
{
    const struct queue *queue = rows->locals[NIDSD_ROW_CONNECTION_FAILURE];
    while (queue && queue->head)
        report(rows, queue->head);
}

static void flow_end(struct nidsd_making *making, void *state)
{
    struct attempt *attempt = state;
    if (attempt->packets)
        report(making->rows, attempt);
}

const struct nidsd_row_maker nidsd_maker_connection_failure = {
    .kind = { NIDSD_ROW_CONNECTION_FAILURE, "connection_failure", columns,
              NIDSD_COUNT_OF(columns) },
    .state_size = sizeof(struct attempt),
    .local_size = sizeof(struct queue),
    .tick = tick,
    .flow_end = flow_end,
};
