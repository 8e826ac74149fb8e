/* Finds a message's bytes, after DATA or in BDAT's chunks, and passes them to what reads them. */
#include "proto/frame.h"
#include "proto/smtp/mime.h"
#include "proto/smtp/session.h"

/* An alert shows its transaction's message, so any rule about a transaction counts. */
static bool is_read(const struct nidsd_parser *parser)
{
    const struct nidsd_wanted *wanted = &parser->wanted;
    return wanted->log || wanted->rows || wanted->files || wanted->fields[NIDSD_TO_SERVER] ||
           wanted->events[0] || wanted->frames;
}

static bool begin_message(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    struct nidsd_smtp_tx *tx = nidsd_smtp_current(parser);
    if (!tx)
        return false;
    session->in_message = true;
    nidsd_smtp_reach(parser, tx, NIDSD_SMTP_DATA);
    tx->has_email = nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_DECODE_MIME);
    if (tx->has_email ? is_read(parser)
                      : nidsd_field_wanted(parser, NIDSD_TO_SERVER, NIDSD_SMTP_FIELD_PART))
        session->mime = nidsd_mime_new(parser, tx);
    return true;
}

void nidsd_smtp_begin_data(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    nidsd_smtp_end_message(parser, NIDSD_FILE_TRUNCATED);
    if (begin_message(parser))
        session->mode = NIDSD_SMTP_IN_DATA;
}

static void end_chunk(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    session->mode = NIDSD_SMTP_IN_COMMANDS;
    parser->requests |= NIDSD_PARSER_MESSAGE_END;
    if (!session->last_chunk)
        return;
    nidsd_smtp_end_message(parser, NIDSD_FILE_CLOSED);
    nidsd_smtp_end_request(parser);
}

void nidsd_smtp_begin_chunk(struct nidsd_parser *parser, uint64_t size, bool last)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (!session->in_message && !begin_message(parser))
        return;
    session->mode = NIDSD_SMTP_IN_CHUNK;
    session->chunk_left = size;
    session->last_chunk = last;
    if (size == 0) {
        end_chunk(parser);
        return;
    }
    uint64_t start = session->client_offset;
    nidsd_frame_mark(parser, NIDSD_SMTP_FRAME_DATA, start,
                     start + nidsd_min(size, NIDSD_FRAME_OPEN - 1 - start),
                     &session->current->base);
}

/* The file opens with its first bytes, as a DATA that is refused has none. */
static void add_raw(struct nidsd_parser *parser, struct nidsd_slice bytes)
{
    struct nidsd_smtp_session *session = parser->app->own;
    struct nidsd_smtp_tx *tx = session->current;
    if (tx->has_email || !nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_RAW))
        return;
    if (!session->raw_file)
        session->raw_file = nidsd_mime_open_file(parser, tx, nidsd_slice_text("rawmsg"));
    nidsd_file_add(parser, &tx->base, session->raw_file, bytes);
}

static void add(struct nidsd_parser *parser, struct nidsd_slice bytes)
{
    struct nidsd_smtp_session *session = parser->app->own;
    add_raw(parser, bytes);
    if (session->mime)
        nidsd_mime_take(parser, session->mime, bytes);
}

static size_t read_chunk(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_smtp_session *session = parser->app->own;
    input = nidsd_slice_first(input, session->chunk_left);
    add(parser, input);
    session->chunk_left -= input.length;
    if (session->chunk_left == 0) {
        parser->message_end = session->client_offset + input.length;
        end_chunk(parser);
    }
    return input.length;
}

static void close_frame(struct nidsd_parser *parser, uint64_t end)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (session->has_frame) {
        nidsd_frame_close(parser, NIDSD_SMTP_FRAME_DATA, end);
        session->has_frame = false;
    }
}

/* A dot by itself ends the message, and counts as a command. Any other was added by the client. */
static size_t read_dot(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (nidsd_slice_is(input, ".") || nidsd_slice_is(input, ".\r"))
        return 0;
    if (!nidsd_slice_starts(input, ".\r\n") && !nidsd_slice_starts(input, ".\n")) {
        session->mid_line = true;
        add_raw(parser, nidsd_slice_first(input, 1));
        if (session->mime)
            nidsd_mime_digest(session->mime, nidsd_slice_first(input, 1));
        return 1;
    }
    size_t length = nidsd_slice_find(input, '\n') + 1;
    if (session->current->data_command && session->server_heard)
        nidsd_smtp_event(parser, session->current, NIDSD_SMTP_INVALID_PIPELINED_SEQUENCE);
    session->commands++;
    parser->requests |= NIDSD_PARSER_MESSAGE_END;
    parser->message_end = session->client_offset + length;
    close_frame(parser, parser->message_end);
    nidsd_smtp_end_message(parser, NIDSD_FILE_CLOSED);
    nidsd_smtp_end_request(parser);
    return length;
}

size_t nidsd_smtp_read_message(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (session->mode == NIDSD_SMTP_IN_CHUNK)
        return read_chunk(parser, input);
    if (!session->data_began) {
        nidsd_smtp_close_data_frame(parser);
        nidsd_frame_mark(parser, NIDSD_SMTP_FRAME_DATA, session->client_offset, NIDSD_FRAME_OPEN,
                         &session->current->base);
        session->data_began = session->has_frame = true;
        session->current->has_client = true;
    }
    if (!session->mid_line && input.data[0] == '.')
        return read_dot(parser, input);
    input = nidsd_slice_first(input, nidsd_mime_next_line_with(input, '.'));
    session->mid_line = input.data[input.length - 1] != '\n';
    add(parser, input);
    return input.length;
}

void nidsd_smtp_close_data_frame(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    close_frame(parser, session->client_offset);
}

void nidsd_smtp_message_gap(struct nidsd_parser *parser, uint64_t length)
{
    struct nidsd_smtp_session *session = parser->app->own;
    bool in_chunk = session->mode == NIDSD_SMTP_IN_CHUNK;
    if (in_chunk)
        length = nidsd_min(length, session->chunk_left);
    session->message_has_gap = true;
    session->mid_line = false;
    nidsd_file_gap(parser, session->raw_file, length);
    if (session->mime)
        nidsd_mime_gap(parser, session->mime, length);
    if (session->answered_early) {
        nidsd_smtp_end_request(parser);
        nidsd_smtp_end_answered(parser);
    } else if (in_chunk) {
        session->chunk_left -= length;
        if (session->chunk_left == 0)
            end_chunk(parser);
    }
}

void nidsd_smtp_end_message(struct nidsd_parser *parser, enum nidsd_file_state state)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (!session->in_message)
        return;
    if (session->mime)
        nidsd_mime_end(parser, session->mime, state);
    if (session->raw_file)
        nidsd_file_close(parser, &session->current->base, session->raw_file, state);
    nidsd_mime_free(parser->pool, session->mime);
    session->mime = NULL;
    session->raw_file = NULL;
    session->mode = NIDSD_SMTP_IN_COMMANDS;
    session->in_message = session->data_began = session->mid_line = false;
    session->message_has_gap = session->answered_early = false;
}
