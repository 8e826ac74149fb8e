/* SMTP (RFC 5321): recognises it, cuts both streams into lines, and opens and ends transactions. */
#include "proto/probe.h"
#include "proto/smtp/mime.h"
#include "proto/smtp/session.h"
#include "proto/tls/wire.h"

/* FTP greets in the same way, so on any other port the client's first command decides. */
static enum nidsd_probe_result probe_greeting(const struct nidsd_probe *probe)
{
    enum nidsd_probe_result result =
        nidsd_probe_words(probe->data, "220 |220-", NIDSD_PROBE_SERVER);
    uint16_t port = probe->tuple->ports[probe->direction == NIDSD_TO_CLIENT];
    if (result != NIDSD_PROBE_SERVER || port == 25 || port == 465 || port == 587)
        return result;
    return NIDSD_PROBE_MAYBE;
}

static enum nidsd_probe_result probe(const struct nidsd_probe *probe)
{
    switch (nidsd_lower(probe->data.data[0])) {
    case '2':
        return probe_greeting(probe);
    case 'e':
    case 'h':
    case 'm':
        return nidsd_probe_words(probe->data, "EHLO|HELO|MAIL FROM:", NIDSD_PROBE_CLIENT);
    case 'q':
        if (probe->tuple->ports[1] == 21)
            return NIDSD_PROBE_NO;
        return nidsd_probe_words(probe->data, "QUIT", NIDSD_PROBE_CLIENT);
    default:
        return NIDSD_PROBE_NO;
    }
}

static void end_awaited(struct nidsd_smtp_session *session)
{
    session->awaited->base.stage[NIDSD_TO_CLIENT] = NIDSD_SMTP_COMPLETE;
    session->awaited = (struct nidsd_smtp_tx *)session->awaited->base.next;
}

/* A server that is not seen, or is far behind, is not waited for. */
static void make_room(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    uint64_t most = nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_MAX_TX);
    while (session->awaited) {
        bool is_full = parser->app->next_id - session->awaited->base.id >= most;
        if (session->server_heard && !is_full)
            return;
        parser->counters[NIDSD_COUNTER_APP_TX_LIMIT] += session->server_heard;
        session->awaited->base.absent |= 1 << NIDSD_TO_CLIENT;
        end_awaited(session);
    }
}

struct nidsd_smtp_tx *nidsd_smtp_current(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (session->current)
        return session->current;
    make_room(parser);
    session->current = (struct nidsd_smtp_tx *)nidsd_tx_new(parser);
    if (!session->awaited)
        session->awaited = session->current;
    return session->current;
}

void nidsd_smtp_end_request(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    nidsd_smtp_end_message(parser, NIDSD_FILE_TRUNCATED);
    if (!session->current)
        return;
    session->current->last_command = session->commands;
    nidsd_smtp_reach(parser, session->current, NIDSD_SMTP_COMPLETE);
    session->current = NULL;
}

void nidsd_smtp_end_answered(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    while (session->awaited && session->awaited != session->current &&
           session->awaited->last_command <= session->replies)
        end_awaited(session);
}

void nidsd_smtp_start_tls(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (session->current)
        session->current->starts_tls = true;
    nidsd_smtp_end_request(parser);
    session->replies = session->commands;
    session->tls_command = 0;
    nidsd_smtp_end_answered(parser);
    parser->requests |= NIDSD_PARSER_HAND_OVER | NIDSD_PARSER_EXPECT_TLS;
}

/* Returns how many bytes it took, which is none while the line is unfinished. */
static size_t read_line(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset)
{
    struct nidsd_smtp_session *session = parser->app->own;
    bool *skips = &session->skips_line[parser->direction];
    input = nidsd_slice_first(input, NIDSD_SMTP_MAX_LINE);
    struct nidsd_smtp_line line = { nidsd_slice_first(input, nidsd_slice_find(input, '\n')),
                                    offset };
    line.truncated = line.text.length == input.length;
    line.length = line.text.length + !line.truncated;
    if (*skips) {
        *skips = line.truncated;
        return line.length;
    }
    if (line.truncated && input.length < NIDSD_SMTP_MAX_LINE)
        return 0;
    *skips = line.truncated;
    if (!line.truncated && line.text.length && line.text.data[line.text.length - 1] == '\r')
        line.text.length--;
    parser->requests |= NIDSD_PARSER_MESSAGE_END;
    parser->message_end = offset + line.length;
    if (parser->direction == NIDSD_TO_SERVER)
        nidsd_smtp_read_command(parser, &line);
    else
        nidsd_smtp_read_reply(parser, &line);
    return line.length;
}

static size_t read_from_client(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (session->mode != NIDSD_SMTP_IN_COMMANDS)
        return nidsd_smtp_read_message(parser, input);
    nidsd_smtp_close_data_frame(parser);
    if (session->tls_command && input.data[0] == NIDSD_TLS_RECORD_HANDSHAKE) {
        /* The hello waits for the server's consent, if that can be seen. */
        if (!session->server_heard)
            nidsd_smtp_start_tls(parser);
        if (!session->server_heard || input.length < NIDSD_SMTP_MAX_LINE)
            return 0;
    }
    return read_line(parser, input, session->client_offset);
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_smtp_session *session = parser->app->own;
    size_t consumed = 0;
    while (consumed < input.length && !(parser->requests & NIDSD_PARSER_HAND_OVER)) {
        struct nidsd_slice rest = nidsd_slice_after(input, consumed);
        size_t length;
        if (parser->direction == NIDSD_TO_SERVER) {
            session->client_offset = parser->offset + consumed;
            length = read_from_client(parser, rest);
            session->client_offset = parser->offset + consumed + length;
        } else {
            length = read_line(parser, rest, parser->offset + consumed);
        }
        if (length == 0)
            break;
        consumed += length;
    }
    return consumed;
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct nidsd_smtp_session *session = parser->app->own;
    /* Packets tend to start with a line, so what follows is taken for one. */
    session->skips_line[parser->direction] = false;
    session->has_gap = true;
    if (parser->direction == NIDSD_TO_CLIENT) {
        session->greeted = true;
        session->server_heard = false;
        session->replies = session->commands;
        nidsd_smtp_end_answered(parser);
        return;
    }
    if (session->mode != NIDSD_SMTP_IN_COMMANDS)
        nidsd_smtp_message_gap(parser, length);
    session->client_offset = parser->offset + unconsumed.length + length;
}

static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (parser->direction == NIDSD_TO_SERVER)
        nidsd_smtp_end_request(parser);
    else
        session->replies = session->commands;
    nidsd_smtp_end_answered(parser);
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *base)
{
    struct nidsd_smtp_session *session = parser->app->own;
    struct nidsd_smtp_tx *tx = (struct nidsd_smtp_tx *)base;
    if (session->awaited == tx)
        session->awaited = (struct nidsd_smtp_tx *)base->next;
    if (session->current == tx) {
        nidsd_mime_free(parser->pool, session->mime);
        session->mime = NULL;
        session->raw_file = NULL;
        session->current = NULL;
        session->in_message = false;
        session->mode = NIDSD_SMTP_IN_COMMANDS;
    }
    session->recipient_count -= nidsd_smtp_list_count(&tx->recipients);
    session->recipient_bytes -= tx->recipients.text.length;
    nidsd_smtp_tx_release(parser->pool, tx);
}

static void release_state(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    nidsd_bytes_release(parser->pool, &session->helo);
}

#define X(name) #name,
static const char *const events[] = { NIDSD_SMTP_EVENTS(X) };
#undef X

static const char *const frames[] = {
    [NIDSD_SMTP_FRAME_COMMAND] = "command_line",
    [NIDSD_SMTP_FRAME_DATA] = "data",
    [NIDSD_SMTP_FRAME_REPLY] = "response_line",
};

const struct nidsd_protocol nidsd_protocol_smtp = {
    .name = "smtp",
    .transports = NIDSD_OVER_TCP,
    .needs_replies = true,
    .probe = probe,
    .state_size = sizeof(struct nidsd_smtp_session),
    .tx_size = sizeof(struct nidsd_smtp_tx),
    .done_stage = { NIDSD_SMTP_COMPLETE, NIDSD_SMTP_COMPLETE },
    .stage_names = { "request_started|request_data|request_complete",
                     "response_started|response_data|response_complete" },
    .log_stage = { NIDSD_SMTP_COMPLETE, NIDSD_SMTP_COMPLETE },
    .parse = parse,
    .gap = gap,
    .finish = finish,
    .release_tx = release_tx,
    .release_state = release_state,
    .copy_tx = nidsd_smtp_copy_tx,
    .copy_state = nidsd_smtp_copy_state,
    .fields = nidsd_smtp_fields,
    .field_count = NIDSD_SMTP_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << NIDSD_SMTP_TRUNCATED_LINE | 1ULL << NIDSD_SMTP_TOO_MANY_RECIPIENTS |
                    1ULL << NIDSD_SMTP_MAX_RCPT_SIZE_EXCEEDED | 1ULL << NIDSD_SMTP_MIME_MAX_URLS |
                    1ULL << NIDSD_SMTP_MIME_MAX_BOUNDARIES | 1ULL << NIDSD_SMTP_MIME_LONG_FILENAME,
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_smtp_describe,
    .log_options = nidsd_smtp_log_options,
};
