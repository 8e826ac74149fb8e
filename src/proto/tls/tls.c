/* Recognises TLS, hands its bytes to the record readers, and decides when no more are needed. */
#include "proto/tls/tls.h"

#include "proto/tls/wire.h"

enum {
    PORT_HTTPS = 443,
    SSLV2_MARKS = 0xc0, /* either bit, in a record's first byte */
    SSLV2_CLIENT_HELLO = 1,
};

enum encryption_handling {
    TRACK_ONLY,
    BYPASS,
    FULL,
};

static bool is_record_version(uint16_t version)
{
    return version >= NIDSD_SSL_3 && version <= NIDSD_TLS_1_2;
}

static enum nidsd_probe_result probe_sslv2(const struct nidsd_probe *probe)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(probe->data);
    nidsd_cursor_be16(&cursor);
    uint8_t type = nidsd_cursor_u8(&cursor);
    if (cursor.failed)
        return NIDSD_PROBE_MAYBE;
    if (type != SSLV2_CLIENT_HELLO)
        return NIDSD_PROBE_NO;
    if (probe->ports_given || probe->tuple->ports[1] == PORT_HTTPS)
        return NIDSD_PROBE_CLIENT;
    uint16_t version = nidsd_cursor_be16(&cursor);
    if (cursor.failed)
        return NIDSD_PROBE_MAYBE;
    return version == 2 || is_record_version(version) ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_NO;
}

static enum nidsd_probe_result probe_tls(const struct nidsd_probe *probe)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(probe->data);
    uint8_t type = nidsd_cursor_u8(&cursor);
    if (type & 0x80)
        return probe_sslv2(probe);
    if (type < NIDSD_TLS_RECORD_ALERT || type > NIDSD_TLS_RECORD_DATA)
        return NIDSD_PROBE_NO;
    uint16_t version = nidsd_cursor_be16(&cursor);
    if (cursor.failed)
        return NIDSD_PROBE_MAYBE;
    if (!is_record_version(version))
        return NIDSD_PROBE_NO;
    return type == NIDSD_TLS_RECORD_HANDSHAKE ? NIDSD_PROBE_EITHER : NIDSD_PROBE_SERVER;
}

void nidsd_tls_begin_encryption(struct nidsd_parser *parser)
{
    uint64_t handling = nidsd_setting(parser->settings, NIDSD_SETTING_TLS_ENCRYPTION_HANDLING);
    nidsd_tls_session(parser)->encrypted = true;
    if (handling != FULL)
        parser->requests |= NIDSD_PARSER_ENCRYPTED;
    if (handling == BYPASS)
        parser->requests |= NIDSD_PARSER_BYPASS;
}

/* The certificates are the last that can be learnt, so the handshake counts as done with them. */
static void close_handshake(struct nidsd_parser *parser)
{
    const struct nidsd_tls_session *session = nidsd_tls_session(parser);
    int last = session->client_certificate_asked ? NIDSD_TO_SERVER : NIDSD_TO_CLIENT;
    if (session->sides[last].has_leaf) {
        nidsd_tls_reach(parser, NIDSD_TO_SERVER, NIDSD_TLS_CLIENT_HANDSHAKE_DONE);
        nidsd_tls_reach(parser, NIDSD_TO_CLIENT, NIDSD_TLS_SERVER_HANDSHAKE_DONE);
    }
}

/* Whether a later record can still matter to a rule or a log. */
static bool needs_more(const struct nidsd_parser *parser)
{
    const struct nidsd_tx *tx = parser->app->first;
    /* With "full", records go on deciding when stream rules run. */
    if (!nidsd_tls_session(parser)->encrypted || parser->wanted.frames ||
        nidsd_setting(parser->settings, NIDSD_SETTING_TLS_ENCRYPTION_HANDLING) == FULL)
        return true;
    return tx && (parser->wanted.event_rules ||
                  tx->stage[NIDSD_TO_SERVER] < NIDSD_TLS_CLIENT_HANDSHAKE_DONE ||
                  tx->stage[NIDSD_TO_CLIENT] < NIDSD_TLS_SERVER_HANDSHAKE_DONE);
}

static bool rows_need_more(const struct nidsd_parser *parser)
{
    const struct nidsd_tls_session *session = nidsd_tls_session(parser);
    return session->progress && parser->wanted.rows &&
           !nidsd_tls_is_established(session->progress) &&
           session->sides[NIDSD_TO_CLIENT].said_hello;
}

static bool begin(struct nidsd_parser *parser)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    if (parser->wanted.rows)
        session->progress = nidsd_pool_take_zeroed(parser->pool, sizeof(*session->progress));
    return nidsd_tx_new(parser);
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (parser->app->next_id == 0 && !begin(parser)) {
        parser->requests |= NIDSD_PARSER_DONE;
        return input.length;
    }
    const struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    if (side->record_type == 0)
        nidsd_tls_session(parser)->step = 0;

    size_t consumed = 0;
    for (size_t step = 1; step && consumed < input.length; consumed += step) {
        struct nidsd_slice rest = nidsd_slice_after(input, consumed);
        if (side->record_type == 0 && (rest.data[0] & SSLV2_MARKS))
            step = nidsd_tls_read_sslv2(parser, rest, parser->offset + consumed);
        else
            step = nidsd_tls_read_record(parser, rest, parser->offset + consumed);
        if (nidsd_tls_failed(parser)) {
            /* What follows the first record of data is no TLS, so it need not be encrypted. */
            parser->requests &= ~(NIDSD_PARSER_ENCRYPTED | NIDSD_PARSER_BYPASS);
            return input.length;
        }
    }
    close_handshake(parser);
    if (!needs_more(parser) && !rows_need_more(parser))
        parser->requests |= NIDSD_PARSER_DONE;
    return consumed;
}

static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    nidsd_tls_sender(parser)->ended = true;
    if (nidsd_tls_session(parser)->sides[!parser->direction].ended && needs_more(parser)) {
        nidsd_tls_reach(parser, NIDSD_TO_SERVER, NIDSD_TLS_CLIENT_FINISHED);
        nidsd_tls_reach(parser, NIDSD_TO_CLIENT, NIDSD_TLS_SERVER_FINISHED);
    }
}

/* A connection outlives its transaction by far, and nothing reads the kept messages after it. */
static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    for (size_t i = 0; i < NIDSD_COUNT_OF(session->sides); i++) {
        struct nidsd_tls_side *side = &session->sides[i];
        nidsd_bytes_release(parser->pool, &side->hello_bytes);
        nidsd_bytes_release(parser->pool, &side->chain_bytes);
        side->hello = (struct nidsd_tls_hello){ 0 };
        side->chain = (struct nidsd_slice){ 0 };
        side->chain_length = 0;
        side->has_leaf = false;
    }
    nidsd_bytes_release(parser->pool, &session->late_name);
    session->server_name = (struct nidsd_slice){ 0 };
    nidsd_pool_give(parser->pool, session->progress, sizeof(*session->progress));
    session->progress = NULL;
}

static void release_state(struct nidsd_parser *parser)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    release_tx(parser, NULL);
    for (size_t i = 0; i < NIDSD_COUNT_OF(session->sides); i++)
        nidsd_bytes_release(parser->pool, &session->sides[i].message);
}

#define X(id) #id,
static const char *const events[] = { NIDSD_TLS_EVENTS(X) };
#undef X

static const char *const frames[] = {
    [NIDSD_TLS_FRAME_PDU] = "pdu",
    [NIDSD_TLS_FRAME_HEADER] = "hdr",
    [NIDSD_TLS_FRAME_DATA] = "data",
    [NIDSD_TLS_FRAME_ALERT] = "alert",
    [NIDSD_TLS_FRAME_HEARTBEAT] = "heartbeat",
    [NIDSD_TLS_FRAME_SSLV2_HEADER] = "ssl2.hdr",
    [NIDSD_TLS_FRAME_SSLV2_PDU] = "ssl2.pdu",
};

const struct nidsd_protocol nidsd_protocol_tls = {
    .name = "tls",
    .transports = NIDSD_OVER_TCP,
    .needs_replies = true,
    .probe = probe_tls,
    .state_size = sizeof(struct nidsd_tls_session),
    .tx_size = sizeof(struct nidsd_tx),
    .done_stage = { NIDSD_TLS_CLIENT_FINISHED, NIDSD_TLS_SERVER_FINISHED },
    .stage_names = {
        "client_in_progress|client_hello_done|client_cert_done|client_handshake_done|"
        "client_finished",
        "server_in_progress|server_hello|server_cert_done|server_hello_done|"
        "server_handshake_done|server_finished",
    },
    .log_stage = { NIDSD_TLS_CLIENT_HANDSHAKE_DONE, NIDSD_TLS_SERVER_HANDSHAKE_DONE },
    .logs_capitals = true,
    .parse = parse,
    .finish = finish,
    .release_tx = release_tx,
    .release_state = release_state,
    .fields = nidsd_tls_fields,
    .field_count = NIDSD_TLS_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << NIDSD_TLS_TOO_MANY_SUBJECT_ALTERNATIVE_NAMES,
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_tls_describe,
    .log_options = nidsd_tls_log_options,
};
