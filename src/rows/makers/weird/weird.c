/* weird.log: traffic that breaks its protocol's rules, thinned out so that it cannot flood the log.
 */
#include "rows/makers/weird/weird.h"

#include "base/hash.h"
#include "decode/decode.h"
#include "decode/events.h"
#include "flow/stream_events.h"
#include "proto/app.h"

enum {
    NAME = NIDSD_COMMON_COLUMN_COUNT,
    ADDL,
    NOTICE,
    PEER,
    SOURCE,
};

static const struct nidsd_column columns[] = {
    NIDSD_COMMON_COLUMNS,
    [NAME] = { "name", NIDSD_CELL_STRING },
    [ADDL] = { "addl", NIDSD_CELL_STRING },
    [NOTICE] = { "notice", NIDSD_CELL_BOOL },
    [PEER] = { "peer", NIDSD_CELL_STRING },
    [SOURCE] = { "source", NIDSD_CELL_STRING },
};

/* Every anomaly has a number, from one of these on. */
enum {
    FIRST_DECODE = 0,
    FIRST_STREAM = FIRST_DECODE + NIDSD_DECODE_EVENT_COUNT,
    BAD_TCP_CHECKSUM = FIRST_STREAM + NIDSD_STREAM_EVENT_COUNT,
    BAD_UDP_CHECKSUM,
    FIRST_DETECTION,
    FIRST_PARSER = FIRST_DETECTION + NIDSD_DETECTION_EVENT_COUNT,
    ANOMALY_COUNT = FIRST_PARSER + NIDSD_APP_COUNT * NIDSD_MAX_APP_EVENTS,
};

enum {
    MOST_IN_A_FLOW = 23,
    /* Zeek's sampling, for one anomaly between two hosts. */
    PAIR_THRESHOLD = 25,
    PAIR_SECONDS = 600,
    SAMPLING_RATE = 1000,
    PAIR_PLACES = 4096,
    /* For one anomaly from any hosts, as their addresses may be made up. */
    WORKER_THRESHOLD = 500,
    WORKER_SECONDS = 60,
    LONGEST_SOURCE = 16,
};

/* Every network has these. conn.log tells of them, in its history and conn_state. */
static const uint64_t ordinary_stream_events =
    1ULL << NIDSD_STREAM_FIN_BUT_NO_SESSION | 1ULL << NIDSD_STREAM_RST_BUT_NO_SESSION |
    1ULL << NIDSD_STREAM_PKT_RETRANSMISSION | 1ULL << NIDSD_STREAM_PKT_SPURIOUS_RETRANSMISSION |
    1ULL << NIDSD_STREAM_EST_PKT_BEFORE_LAST_ACK |
    1ULL << NIDSD_STREAM_CLOSEWAIT_PKT_BEFORE_LAST_ACK | 1ULL << NIDSD_STREAM_REASSEMBLY_SEQ_GAP |
    1ULL << NIDSD_STREAM_REASSEMBLY_DEPTH_REACHED;

struct state {
    uint16_t count;
    uint16_t logged[MOST_IN_A_FLOW];
};

struct tally {
    uint32_t since; /* a second */
    uint32_t count;
};

struct local {
    struct tally anomalies[ANOMALY_COUNT];
    struct pair {
        uint64_t key;
        struct tally tally;
    } pairs[PAIR_PLACES];
};

static bool is_repeat(const struct state *state, unsigned anomaly)
{
    for (size_t i = 0; i < state->count; i++) {
        if (state->logged[i] == anomaly)
            return true;
    }
    return state->count == MOST_IN_A_FLOW;
}

static bool is_sampled(struct tally *tally, uint32_t second, uint32_t threshold, uint32_t period)
{
    uint32_t apart = nidsd_max(second, tally->since) - nidsd_min(second, tally->since);
    if (tally->count == 0 || apart >= period)
        *tally = (struct tally){ .since = second };
    tally->count++;
    return tally->count <= threshold || (tally->count - threshold) % SAMPLING_RATE == 0;
}

/* It has no secret seed, so that every run logs the same rows. A collision only logs more. */
static struct tally *tally_of_pair(struct local *local, const struct nidsd_tuple *tuple,
                                   unsigned anomaly)
{
    uint64_t key = 0;
    for (size_t side = 0; side < 2; side++) {
        const uint64_t *words = tuple->addresses[side].words;
        key += nidsd_hash_word(nidsd_hash_word(anomaly + 1, words[0]), words[1]);
    }
    struct pair *pair = &local->pairs[key % PAIR_PLACES];
    if (pair->key != key)
        *pair = (struct pair){ key };
    return &pair->tally;
}

static bool is_to_be_logged(struct nidsd_making *making, const struct nidsd_packet *packet,
                            unsigned anomaly)
{
    struct local *local = making->local;
    struct state *state = making->flow ? nidsd_making_find_state(making, NIDSD_ROW_WEIRD) : NULL;
    uint32_t second = packet->time_ns / NIDSD_NS_PER_SECOND;
    if ((state && is_repeat(state, anomaly)) ||
        !is_sampled(tally_of_pair(local, &packet->tuple, anomaly), second, PAIR_THRESHOLD,
                    PAIR_SECONDS) ||
        !is_sampled(&local->anomalies[anomaly], second, WORKER_THRESHOLD, WORKER_SECONDS))
        return false;
    state = making->flow ? nidsd_making_state(making) : NULL;
    if (state)
        state->logged[state->count++] = anomaly;
    return true;
}

/* The layer or protocol that a name starts with, in capitals: "IPV4" for "ipv4.trunc_pkt". */
static void write_source(const char *name, char source[LONGEST_SOURCE])
{
    size_t length = 0;
    for (; name[length] && name[length] != '.' && length < LONGEST_SOURCE - 1; length++)
        source[length] =
            (char)(nidsd_is_letter(name[length]) ? name[length] & ~0x20 : name[length]);
    source[length] = '\0';
}

static void begin_without_flow(struct nidsd_row *row, const struct nidsd_packet *packet)
{
    const struct nidsd_tuple *tuple = &packet->tuple;
    nidsd_row_start(row, &nidsd_maker_weird.kind, NULL);
    nidsd_row_time(row, NIDSD_COLUMN_TS, packet->time_ns);
    if (!tuple->ip_version)
        return;
    nidsd_row_address(row, NIDSD_COLUMN_ORIG_H, &tuple->addresses[0]);
    nidsd_row_count(row, NIDSD_COLUMN_ORIG_P, tuple->ports[0]);
    nidsd_row_address(row, NIDSD_COLUMN_RESP_H, &tuple->addresses[1]);
    nidsd_row_count(row, NIDSD_COLUMN_RESP_P, tuple->ports[1]);
}

static void report(struct nidsd_making *making, const struct nidsd_packet *packet, unsigned anomaly,
                   const char *layer, const char *event)
{
    if (!is_to_be_logged(making, packet, anomaly)) {
        making->rows->counters[NIDSD_COUNTER_WEIRD_SAMPLED]++;
        return;
    }
    struct nidsd_row row;
    if (making->flow)
        nidsd_row_begin(making, &row, packet->time_ns);
    else
        begin_without_flow(&row, packet);
    char source[LONGEST_SOURCE] = "";
    if (layer) {
        write_source(layer, source);
        nidsd_row_text(&row, SOURCE, source);
    }
    const char *counterpart = nidsd_weird_name(source, event);
    nidsd_row_text(&row, NAME, counterpart ? counterpart : event);
    nidsd_row_text(&row, ADDL, counterpart ? event : NULL);
    nidsd_row_bool(&row, NOTICE, false);
    nidsd_row_text(&row, PEER, "nidsd");
    nidsd_rows_emit(making->rows, &row);
}

static void report_decode_event(struct nidsd_making *making, const struct nidsd_packet *packet,
                                enum nidsd_decode_event event)
{
    const char *name = nidsd_decode_event_name(event);
    if (event != NIDSD_DECODE_ETHERNET_UNKNOWN_ETHERTYPE && event != NIDSD_DECODE_VLAN_UNKNOWN_TYPE)
        report(making, packet, FIRST_DECODE + event, strchr(name, '.') ? name : NULL, name);
}

void nidsd_weird_packet(struct nidsd_rows *rows, struct nidsd_flow *flow,
                        const struct nidsd_packet *packet, uint64_t stream_events,
                        uint64_t detection_events)
{
    bool is_damaged =
        flow && !(packet->flags & NIDSD_PACKET_PSEUDO) && nidsd_rows_is_damaged(rows, packet);
    stream_events &= ~ordinary_stream_events;
    if (!packet->event_count && !stream_events && !detection_events && !is_damaged)
        return;
    struct nidsd_making making;
    nidsd_making_init(&making, rows, NIDSD_ROW_WEIRD, flow, NULL);
    for (size_t i = 0; i < packet->event_count; i++)
        report_decode_event(&making, packet, packet->events[i]);
    if (is_damaged && packet->tuple.protocol == IPPROTO_TCP)
        report(&making, packet, BAD_TCP_CHECKSUM, "tcp", "bad_TCP_checksum");
    else if (is_damaged)
        report(&making, packet, BAD_UDP_CHECKSUM, "udp", "bad_UDP_checksum");
    while (stream_events) {
        unsigned event = nidsd_bit_pop(&stream_events);
        report(&making, packet, FIRST_STREAM + event, "tcp", nidsd_stream_event_name(event));
    }
    while (detection_events) {
        unsigned event = nidsd_bit_pop(&detection_events);
        report(&making, packet, FIRST_DETECTION + event, NULL, nidsd_detection_event_names[event]);
    }
}

void nidsd_weird_parser_event(struct nidsd_rows *rows, struct nidsd_flow *flow,
                              const struct nidsd_packet *packet, unsigned event)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[flow->app_id];
    struct nidsd_making making;
    nidsd_making_init(&making, rows, NIDSD_ROW_WEIRD, flow, NULL);
    report(&making, packet, FIRST_PARSER + flow->app_id * NIDSD_MAX_APP_EVENTS + event,
           protocol->name, protocol->events[event]);
}

const struct nidsd_row_maker nidsd_maker_weird = {
    .kind = { NIDSD_ROW_WEIRD, "weird", columns, NIDSD_COUNT_OF(columns) },
    .state_size = sizeof(struct state),
    .local_size = sizeof(struct local),
};
