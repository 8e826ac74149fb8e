/* Recognises QUIC, and follows each direction's Initial packets up to its hello. */
#include "proto/quic/quic.h"

#include "proto/quic/google.h"
#include "proto/quic/protection.h"
#include "proto/quic/reassembly.h"
#include "proto/tls/wire.h"

enum {
    PORT_HTTP = 80,
    PORT_HTTPS = 443,
    MANY_TRANSACTIONS = 32,
};

enum frame_type {
    FRAME_PADDING = 0x00,
    FRAME_PING = 0x01,
    FRAME_ACK = 0x02,
    FRAME_ACK_WITH_ECN = 0x03,
    FRAME_CRYPTO = 0x06,
    FRAME_CONNECTION_CLOSE = 0x1c,
};

enum event {
    FAILED_DECRYPT,
    ERROR_ON_DATA,
    CRYPTO_FRAG_TOO_LONG,
};

struct side {
    struct nidsd_quic_stream stream;
    uint64_t next_number;
    bool said_hello;
};

/* The flow's latest connection. */
struct connection {
    struct side sides[2];
    uint32_t version;                  /* of the client's first authentic packet; 0 until then */
    uint8_t id[NIDSD_QUIC_LONGEST_ID]; /* its destination, which all Initial keys come from */
    uint8_t id_length;
    bool told_to_restart;
};

static bool is_usual_port(uint16_t port)
{
    return port == PORT_HTTPS || port == PORT_HTTP;
}

static enum nidsd_probe_result probe_quic(const struct nidsd_probe *probe)
{
    const uint16_t *ports = probe->tuple->ports;
    bool expected = !probe->is_retry && (probe->ports_given || is_usual_port(ports[1]));
    uint8_t first = probe->data.data[0];
    /* A short header looks like anything, so only the port speaks for it. */
    if (expected && !(first & NIDSD_QUIC_LONG_HEADER))
        return NIDSD_PROBE_EITHER;
    struct nidsd_quic_packet packet;
    if (!nidsd_quic_may_name_version(first) || !nidsd_quic_packet_read(&packet, probe->data) ||
        (!expected && !packet.family))
        return NIDSD_PROBE_NO;
    /* The sender's port is the server's, so the flow was picked up at an answer. */
    if (probe->direction == NIDSD_TO_SERVER && ports[0] == PORT_HTTPS && !is_usual_port(ports[1]))
        return NIDSD_PROBE_SERVER;
    return NIDSD_PROBE_EITHER;
}

static struct connection *connection_of(const struct nidsd_parser *parser)
{
    return parser->app->own;
}

static struct side *sender(const struct nidsd_parser *parser)
{
    return &connection_of(parser)->sides[parser->direction];
}

static void release_state(struct nidsd_parser *parser)
{
    struct connection *connection = connection_of(parser);
    for (size_t i = 0; i < NIDSD_COUNT_OF(connection->sides); i++)
        nidsd_quic_stream_release(parser->pool, &connection->sides[i].stream);
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    nidsd_bytes_release(parser->pool, &((struct nidsd_quic_tx *)tx)->message);
}

/* In a datagram of very many packets, those that add no hello share a transaction. */
static struct nidsd_quic_tx *tx_for(struct nidsd_parser *parser, uint32_t version)
{
    struct nidsd_quic_tx *tx = (struct nidsd_quic_tx *)parser->app->last;
    if (parser->app->open >= MANY_TRANSACTIONS && !tx->message.length && !tx->head.logged &&
        !tx->head.next_stage[parser->direction] && tx->head.stage[parser->direction]) {
        tx->version = version;
        return tx;
    }
    tx = (struct nidsd_quic_tx *)nidsd_tx_new_one_way(parser, NIDSD_QUIC_COMPLETE);
    if (tx)
        tx->version = version;
    return tx;
}

/* The bytes go to the transaction, so that a later message starts on an empty stream. */
static void move_message(struct nidsd_parser *parser, struct nidsd_quic_tx *tx)
{
    struct nidsd_quic_stream *stream = &sender(parser)->stream;
    tx->message = stream->data;
    stream->data = (struct nidsd_bytes){ 0 };
    nidsd_quic_stream_release(parser->pool, stream);
}

static void look_for_tls_hello(struct nidsd_parser *parser, struct nidsd_quic_tx *tx)
{
    struct side *side = sender(parser);
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_quic_stream_start(&side->stream));
    uint8_t type = nidsd_cursor_u8(&cursor);
    size_t length = nidsd_cursor_be24(&cursor);
    struct nidsd_slice body = nidsd_cursor_take(&cursor, length);
    if (length >= NIDSD_QUIC_LONGEST_STREAM) /* it can never be whole, but another may follow */
        nidsd_quic_stream_release(parser->pool, &side->stream);
    if (cursor.failed)
        return;
    bool from_server = parser->direction == NIDSD_TO_CLIENT;
    struct nidsd_tls_hello hello;
    nidsd_tls_hello_read(&hello, body, from_server);
    side->said_hello =
        type == (from_server ? NIDSD_TLS_MESSAGE_SERVER_HELLO : NIDSD_TLS_MESSAGE_CLIENT_HELLO) &&
        hello.has_basics;
    if (side->said_hello) {
        tx->hello = hello;
        move_message(parser, tx);
    } else {
        nidsd_tx_event(parser, &tx->head, ERROR_ON_DATA);
        nidsd_quic_stream_release(parser->pool, &side->stream);
    }
}

static void add_piece(struct nidsd_parser *parser, struct nidsd_quic_tx *tx, uint64_t offset,
                      struct nidsd_slice piece)
{
    if (offset > NIDSD_QUIC_LONGEST_STREAM || offset + piece.length > NIDSD_QUIC_LONGEST_STREAM)
        nidsd_tx_event(parser, &tx->head, CRYPTO_FRAG_TOO_LONG);
    else if (!nidsd_quic_stream_add(parser->pool, &sender(parser)->stream, offset, piece))
        parser->requests |= NIDSD_PARSER_NO_MEMORY;
}

static void skip_varints(struct nidsd_cursor *frames, uint64_t count)
{
    for (; count && !frames->failed; count--)
        nidsd_quic_varint(frames);
}

/* Padding is most of many packets. */
static void skip_padding(struct nidsd_cursor *frames)
{
    static const uint8_t zeros[32];
    while (frames->left >= sizeof(zeros) && memcmp(frames->pos, zeros, sizeof(zeros)) == 0)
        nidsd_cursor_skip(frames, sizeof(zeros));
    while (frames->left && frames->pos[0] == FRAME_PADDING)
        nidsd_cursor_skip(frames, 1);
}

/* As nidsd_gquic_next_piece(), for the frames of RFC 9000. */
static bool next_piece(struct nidsd_cursor *frames, uint64_t *offset, struct nidsd_slice *piece)
{
    for (skip_padding(frames); frames->left; skip_padding(frames)) {
        uint64_t type = nidsd_quic_varint(frames);
        switch (type) {
        case FRAME_PADDING:
        case FRAME_PING:
            break;
        case FRAME_ACK:
        case FRAME_ACK_WITH_ECN:
            skip_varints(frames, 2);
            skip_varints(frames, 2 * nidsd_quic_varint(frames) + 1);
            skip_varints(frames, type == FRAME_ACK_WITH_ECN ? 3 : 0);
            break;
        case FRAME_CONNECTION_CLOSE:
            skip_varints(frames, 2);
            nidsd_cursor_skip(frames, nidsd_quic_varint(frames));
            break;
        case FRAME_CRYPTO:
            *offset = nidsd_quic_varint(frames);
            *piece = nidsd_cursor_take(frames, nidsd_quic_varint(frames));
            return !frames->failed;
        default:
            return false;
        }
    }
    return false;
}

/* Returns false if a frame is cut short. */
static bool read_tls_frames(struct nidsd_parser *parser, struct nidsd_quic_tx *tx,
                            const struct nidsd_quic_packet *packet, struct nidsd_cursor frames)
{
    bool googles = packet->family->traits & NIDSD_QUIC_GOOGLE_FRAMES;
    uint64_t offset;
    struct nidsd_slice piece;
    while (googles ? nidsd_gquic_next_piece(&frames, packet, &offset, &piece)
                   : next_piece(&frames, &offset, &piece))
        add_piece(parser, tx, offset, piece);
    look_for_tls_hello(parser, tx);
    return !frames.failed;
}

static bool keep_google_hello(struct nidsd_parser *parser, struct nidsd_quic_tx *tx,
                              struct nidsd_slice bytes)
{
    struct nidsd_slice hello = nidsd_gquic_hello(bytes);
    if (hello.length && nidsd_parser_append(parser, &tx->message, hello))
        tx->google_hello = nidsd_bytes_slice(&tx->message);
    return hello.length > 0;
}

/* A client sends several hellos, each in one frame, but for the first of Q050. */
static bool read_google_frames(struct nidsd_parser *parser, struct nidsd_quic_tx *tx,
                               const struct nidsd_quic_packet *packet, struct nidsd_cursor frames)
{
    uint64_t offset;
    struct nidsd_slice piece;
    while (nidsd_gquic_next_piece(&frames, packet, &offset, &piece)) {
        if (parser->direction == NIDSD_TO_CLIENT)
            continue;
        if (keep_google_hello(parser, tx, piece))
            return true;
        if (packet->family->salt)
            add_piece(parser, tx, offset, piece);
    }
    struct nidsd_quic_stream *stream = &sender(parser)->stream;
    if (keep_google_hello(parser, tx, nidsd_quic_stream_start(stream)))
        nidsd_quic_stream_release(parser->pool, stream);
    /* With the first header, the packet may as well be encrypted. */
    return !frames.failed || !(packet->bytes.data[0] & NIDSD_QUIC_LONG_HEADER);
}

static struct nidsd_slice id_of(const struct connection *connection)
{
    return nidsd_slice_of(connection->id, connection->id_length);
}

static bool decrypt(struct nidsd_parser *parser, const struct nidsd_quic_packet *packet,
                    struct nidsd_quic_opening *opening)
{
    opening->from_server = parser->direction == NIDSD_TO_CLIENT;
    opening->room = nidsd_arena_take(parser->scratch, packet->bytes.length);
    if (parser->local && opening->room)
        return nidsd_quic_open(parser->local, packet, opening);
    parser->requests |= NIDSD_PARSER_NO_MEMORY;
    return false;
}

static bool may_start_connection(const struct nidsd_parser *parser,
                                 const struct nidsd_quic_packet *packet)
{
    const struct connection *connection = connection_of(parser);
    return parser->direction == NIDSD_TO_SERVER &&
           (packet->version != connection->version ||
            !nidsd_slice_equal(packet->destination_id, id_of(connection)));
}

static void start_connection(struct nidsd_parser *parser, const struct nidsd_quic_packet *packet)
{
    struct connection *connection = connection_of(parser);
    struct nidsd_slice id = packet->destination_id;
    release_state(parser);
    *connection = (struct connection){ .version = packet->version, .id_length = id.length };
    memcpy(connection->id, id.data, id.length);
}

/*
 * A client's packet that opens with keys from its own ID starts a connection: the first, the one
 * after a Retry, or a later one on the same ports. So a forged Retry changes nothing.
 * Returns whether there is something to report.
 */
static bool open_initial(struct nidsd_parser *parser, const struct nidsd_quic_packet *packet,
                         struct nidsd_slice *frames, bool *failed)
{
    struct connection *connection = connection_of(parser);
    struct side *side = sender(parser);
    struct nidsd_quic_opening opening = { id_of(connection), .next_number = side->next_number };
    if (!connection->version && parser->direction == NIDSD_TO_CLIENT)
        return true;
    if (side->said_hello || !connection->version || !decrypt(parser, packet, &opening)) {
        opening = (struct nidsd_quic_opening){ packet->destination_id };
        if (!may_start_connection(parser, packet) || !decrypt(parser, packet, &opening)) {
            *failed = true;
            return !side->said_hello;
        }
        /* Half a hello is given up, which two connections in turn could do on purpose. */
        *failed = side->stream.data.length && !connection->told_to_restart;
        start_connection(parser, packet);
    }
    side->next_number = opening.next_number;
    *frames = opening.frames;
    return true;
}

static void read_packet(struct nidsd_parser *parser, const struct nidsd_quic_packet *packet)
{
    struct nidsd_slice frames = { 0 };
    bool failed = false;
    if (packet->type == NIDSD_QUIC_RESTART && parser->direction == NIDSD_TO_CLIENT)
        connection_of(parser)->told_to_restart = true;
    if (packet->type == NIDSD_QUIC_INITIAL && packet->family->salt) {
        if (!open_initial(parser, packet, &frames, &failed))
            return;
    } else if (packet->type == NIDSD_QUIC_INITIAL) {
        frames = nidsd_gquic_clear_frames(packet);
    } else if (sender(parser)->said_hello) {
        return;
    }
    struct nidsd_quic_tx *tx = tx_for(parser, packet->version);
    if (tx && failed)
        nidsd_tx_event(parser, &tx->head, FAILED_DECRYPT);
    if (!tx || frames.length == 0)
        return;
    bool sound = packet->family->traits & NIDSD_QUIC_GOOGLE_HELLO
                     ? read_google_frames(parser, tx, packet, nidsd_cursor_of(frames))
                     : read_tls_frames(parser, tx, packet, nidsd_cursor_of(frames));
    if (!sound)
        nidsd_tx_event(parser, &tx->head, ERROR_ON_DATA);
}

/* A rule for TLS is none for QUIC, even if it tests JA3. */
static bool is_wanted(const struct nidsd_parser *parser)
{
    return parser->wanted.rules || parser->wanted.log || parser->wanted.events[0] ||
           nidsd_setting(parser->settings, NIDSD_SETTING_GUESS_TX);
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (!is_wanted(parser))
        parser->requests |= parser->wanted.rows ? NIDSD_PARSER_UNCOUNTED : NIDSD_PARSER_DONE;
    if (parser->requests & NIDSD_PARSER_DONE)
        return input.length;
    struct nidsd_quic_packet packet;
    for (struct nidsd_slice rest = input;
         rest.length && nidsd_quic_may_name_version(rest.data[0]) &&
         nidsd_quic_packet_read(&packet, rest);
         rest = nidsd_slice_after(rest, packet.bytes.length))
        read_packet(parser, &packet);
    return input.length;
}

static void local_free(void *ciphers)
{
    nidsd_quic_ciphers_free(ciphers);
}

static void *local_new(void)
{
    return nidsd_quic_ciphers_new();
}

static const char *const events[] = {
    [FAILED_DECRYPT] = "failed_decrypt",
    [ERROR_ON_DATA] = "error_on_data",
    [CRYPTO_FRAG_TOO_LONG] = "crypto_frag_too_long",
};

const struct nidsd_protocol nidsd_protocol_quic = {
    .name = "quic",
    .transports = NIDSD_OVER_UDP,
    .probe_needs_port = true,
    .probe_guesses = true,
    .udp_port = PORT_HTTPS,
    .probe = probe_quic,
    .state_size = sizeof(struct connection),
    .tx_size = sizeof(struct nidsd_quic_tx),
    .done_stage = { NIDSD_QUIC_COMPLETE, NIDSD_QUIC_COMPLETE },
    .log_stage = { NIDSD_QUIC_COMPLETE, NIDSD_QUIC_COMPLETE },
    .parse = parse,
    .release_tx = release_tx,
    .release_state = release_state,
    .local_new = local_new,
    .local_free = local_free,
    .fields = nidsd_quic_fields,
    .field_count = NIDSD_QUIC_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << CRYPTO_FRAG_TOO_LONG,
    .describe = nidsd_quic_describe,
};
