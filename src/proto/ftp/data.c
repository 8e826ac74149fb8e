/* FTP's data channel: one transaction, whose file is all that a direction carries. */
#include "flow/expectations.h"
#include "flow/tcp.h"
#include "proto/copy.h"
#include "proto/ftp/commands.h"

enum {
    STAGE_DONE = 1,
    MAX_EARLY = 64 << 10,
    FIELD_COMMAND = NIDSD_FILE_FIELD_COUNT,
};

struct transfer {
    struct nidsd_tx head;
    /* NULL until the control connection has left its note, which the first bytes may overtake. */
    const struct nidsd_ftp_command *command;
    struct nidsd_bytes name;
    struct nidsd_bytes early[2]; /* bytes that wait for the note, as they may be a listing */
    uint64_t missed[2];          /* bytes before the first that were seen */
    uint64_t taken[2];           /* up to where in the stream */
    bool began[2];
};

/* Nothing in its bytes tells: it is known only by its announcement. */
static enum nidsd_probe_result probe(const struct nidsd_probe *probe)
{
    return NIDSD_PROBE_NO;
}

static bool is_listing(const struct transfer *transfer)
{
    return transfer->command && transfer->command->kind == NIDSD_FTP_LISTING;
}

static bool take_note(struct nidsd_parser *parser, struct transfer *transfer)
{
    uint8_t note[NIDSD_MAX_NOTE];
    struct nidsd_slice name =
        nidsd_slice_of(note, nidsd_expectation_take_note(parser->expectations, parser->flow, note));
    if (name.length == 0)
        return false;
    transfer->command = nidsd_ftp_command_named(nidsd_slice_split(&name, ' '));
    if (name.length == 0 && !is_listing(transfer))
        name = nidsd_slice_text("<stou>");
    nidsd_parser_append(parser, &transfer->name, name);
    transfer->head.revised = 3;
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_file *file = nidsd_file_at(&transfer->head, side, 0);
        if (file)
            nidsd_parser_append(parser, &file->name, name);
    }
    return true;
}

/* A file is taken from either end, so that a stray byte from the receiver hides nothing. */
static struct nidsd_file *file_of(struct nidsd_parser *parser, struct transfer *transfer,
                                  enum nidsd_direction direction)
{
    if (transfer->began[direction] || is_listing(transfer))
        return nidsd_file_at(&transfer->head, direction, 0);
    transfer->began[direction] = true;
    struct nidsd_file *file =
        nidsd_file_open(parser, &transfer->head, direction, nidsd_bytes_slice(&transfer->name));
    nidsd_file_gap(parser, file, transfer->missed[direction]);
    return file;
}

static void stop_waiting(struct nidsd_parser *parser, struct transfer *transfer,
                         enum nidsd_direction direction)
{
    struct nidsd_bytes *early = &transfer->early[direction];
    if (early->length)
        nidsd_file_add(parser, &transfer->head, file_of(parser, transfer, direction),
                       nidsd_bytes_slice(early));
    nidsd_bytes_release(parser->pool, early);
}

/* NULL for want of memory. */
static struct transfer *transfer_of(struct nidsd_parser *parser)
{
    struct transfer *transfer =
        (struct transfer *)(parser->app->next_id ? parser->app->first : nidsd_tx_new(parser));
    if (transfer && !transfer->command && parser->expectations && take_note(parser, transfer)) {
        stop_waiting(parser, transfer, NIDSD_TO_SERVER);
        stop_waiting(parser, transfer, NIDSD_TO_CLIENT);
    }
    return transfer;
}

/* Inline, no byte waits: it would reach the receiver before the rules had seen it. */
static void take_bytes(struct nidsd_parser *parser, struct transfer *transfer,
                       struct nidsd_slice bytes)
{
    enum nidsd_direction direction = parser->direction;
    uint64_t end = parser->offset + bytes.length;
    if (!transfer || bytes.length == 0 || end <= transfer->taken[direction])
        return;
    bytes = nidsd_slice_after(bytes, nidsd_max(transfer->taken[direction], parser->offset) -
                                         parser->offset);
    transfer->taken[direction] = end;
    struct nidsd_bytes *early = &transfer->early[direction];
    if (!transfer->began[direction] && early->length == 0)
        transfer->missed[direction] = parser->offset;
    bool waits = !transfer->command && !transfer->began[direction] && !parser->inline_mode &&
                 early->length + bytes.length <= MAX_EARLY;
    if (waits && nidsd_bytes_append(parser->pool, early, bytes))
        return;
    stop_waiting(parser, transfer, direction);
    nidsd_file_add(parser, &transfer->head, file_of(parser, transfer, direction), bytes);
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    /* An announcement must not hide a protocol that shows late, or only at the other end. */
    unsigned looks_like = parser->flow->side_app_id[parser->direction];
    if (looks_like != NIDSD_APP_UNKNOWN && looks_like != NIDSD_APP_FTP_DATA) {
        parser->requests |= NIDSD_PARSER_HAND_OVER;
        return 0;
    }
    take_bytes(parser, transfer_of(parser), input);
    return looks_like == NIDSD_APP_UNKNOWN ? 0 : input.length; /* the probes may need them again */
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct transfer *transfer = transfer_of(parser);
    take_bytes(parser, transfer, unconsumed);
    if (!transfer)
        return;
    stop_waiting(parser, transfer, parser->direction);
    nidsd_file_gap(parser, file_of(parser, transfer, parser->direction), length);
}

static void end_direction(struct nidsd_parser *parser, struct transfer *transfer,
                          enum nidsd_direction direction)
{
    const struct nidsd_tcp *tcp = parser->flow->tcp;
    bool is_cut = tcp->sides[direction].flags & NIDSD_SIDE_PAST_DEPTH;
    stop_waiting(parser, transfer, direction);
    nidsd_file_close(parser, &transfer->head, nidsd_file_at(&transfer->head, direction, 0),
                     is_cut ? NIDSD_FILE_TRUNCATED : NIDSD_FILE_CLOSED);
    transfer->head.stage[direction] = STAGE_DONE;
}

/* Without its note, a file stays open for as long as the connection does. */
static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    struct transfer *transfer = transfer_of(parser);
    take_bytes(parser, transfer, unconsumed);
    bool peer_has_ended = parser->flow->tcp->streams[!parser->direction].finished;
    if (!transfer || (!transfer->command && !peer_has_ended))
        return;
    end_direction(parser, transfer, parser->direction);
    if (peer_has_ended)
        end_direction(parser, transfer, !parser->direction);
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct transfer *transfer = (struct transfer *)tx;
    nidsd_bytes_release(parser->pool, &transfer->name);
    nidsd_bytes_release(parser->pool, &transfer->early[NIDSD_TO_SERVER]);
    nidsd_bytes_release(parser->pool, &transfer->early[NIDSD_TO_CLIENT]);
}

static void copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from)
{
    struct transfer *transfer = (struct transfer *)to;
    nidsd_copy_bytes(copy, &transfer->name);
    nidsd_copy_bytes(copy, &transfer->early[NIDSD_TO_SERVER]);
    nidsd_copy_bytes(copy, &transfer->early[NIDSD_TO_CLIENT]);
}

static bool parse_command(struct nidsd_slice value, void *test, struct nidsd_error *err)
{
    const struct nidsd_ftp_command *command = nidsd_ftp_command_named(value);
    *(const struct nidsd_ftp_command **)test = command;
    return command && nidsd_ftp_is_transfer(command->kind);
}

static bool test_command(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         const void *test)
{
    return ((struct transfer *)query->tx)->command == *(const struct nidsd_ftp_command **)test;
}

static const struct nidsd_test_syntax command_syntax = { "ftpdata_command:retr;", sizeof(void *),
                                                         parse_command };

static const struct nidsd_field fields[] = {
    NIDSD_FILE_FIELDS(0, 0),
    [FIELD_COMMAND] = { "ftpdata_command", "Test which command the data channel serves",
                        .syntax = &command_syntax, .test = test_command },
};

static const char *record_type(const struct nidsd_parser *parser, const struct nidsd_tx *tx)
{
    return "ftp_data";
}

static bool describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                     const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct transfer *transfer = (const struct transfer *)tx;
    nidsd_json_object(json, "ftp_data");
    if (transfer->name.length)
        nidsd_json_bytes(json, "filename", nidsd_bytes_slice(&transfer->name));
    if (transfer->command)
        nidsd_json_text(json, "command", transfer->command->name);
    nidsd_json_end_object(json);
    return true;
}

const struct nidsd_protocol nidsd_protocol_ftp_data = {
    .name = "ftp-data",
    .transports = NIDSD_OVER_TCP,
    .probe = probe,
    .tx_size = sizeof(struct transfer),
    .done_stage = { STAGE_DONE, STAGE_DONE },
    .log_stage = { STAGE_DONE, STAGE_DONE },
    .parse = parse,
    .gap = gap,
    .finish = finish,
    .release_tx = release_tx,
    .copy_tx = copy_tx,
    .fields = fields,
    .field_count = NIDSD_COUNT_OF(fields),
    .describe = describe,
    .log_type = "ftp",
    .record_type = record_type,
};
