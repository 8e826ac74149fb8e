/* The server's replies, and what they mean for the commands that they answer. */
#include "proto/frame.h"
#include "proto/smtp/session.h"

enum {
    CODE_LENGTH = 3,
    READY = 220,
    SEND_CREDENTIALS = 334,
    SEND_MESSAGE = 354,
    FIRST_FAILURE = 400,
    CLOSING = 421,
    LONGEST_REPLY = 512,
};

/* Suricata takes any other for an invalid reply. */
static bool is_known(unsigned code)
{
    static const uint16_t codes[] = { 250, 354, 220, 221, 211, 214, 235, 251, 252, 334,
                                      401, 402, 421, 435, 450, 451, 452, 454, 455, 500,
                                      501, 502, 503, 504, 511, 521, 522, 525, 530, 534,
                                      535, 541, 543, 550, 551, 552, 553, 554, 555 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(codes); i++) {
        if (codes[i] == code)
            return true;
    }
    return false;
}

/* 0 if the line has none. */
static unsigned code_of(struct nidsd_slice line)
{
    unsigned code = 0;
    for (size_t i = 0; i < CODE_LENGTH; i++) {
        if (i == line.length || !nidsd_is_digit(line.data[i]))
            return 0;
        code = 10 * code + (line.data[i] - '0');
    }
    return code;
}

static void raise_event(struct nidsd_parser *parser, enum nidsd_smtp_event event)
{
    struct nidsd_smtp_session *session = parser->app->own;
    struct nidsd_smtp_tx *tx = session->awaited ? session->awaited : nidsd_smtp_current(parser);
    if (tx)
        nidsd_smtp_event(parser, tx, event);
}

/* An event may open a transaction, which one that nobody reads should not. */
static void raise_if_wanted(struct nidsd_parser *parser, enum nidsd_smtp_event event)
{
    if (nidsd_smtp_event_wanted(parser, event))
        raise_event(parser, event);
}

/* The server is the judge of where a message starts, also if DATA was lost or misread. */
static void read_go_ahead(struct nidsd_parser *parser)
{
    struct nidsd_smtp_session *session = parser->app->own;
    struct nidsd_smtp_tx *tx = session->awaited;
    while (tx && !tx->data_command)
        tx = (struct nidsd_smtp_tx *)tx->base.next;
    if (tx) {
        session->replies = tx->data_command;
    } else {
        if (session->in_message)
            nidsd_smtp_end_request(parser);
        session->replies = session->commands;
        nidsd_smtp_begin_data(parser);
        tx = session->current;
    }
    if (tx) {
        tx->data_command = 0;
        tx->base.stage[NIDSD_TO_CLIENT] = NIDSD_SMTP_DATA;
    }
}

static void read_data_refusal(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx)
{
    struct nidsd_smtp_session *session = parser->app->own;
    tx->data_command = 0;
    nidsd_smtp_event(parser, tx, NIDSD_SMTP_DATA_COMMAND_REJECTED);
    if (tx == session->current && session->mode == NIDSD_SMTP_IN_DATA)
        nidsd_smtp_end_message(parser, NIDSD_FILE_TRUNCATED);
}

static void read_unasked(struct nidsd_parser *parser, unsigned code)
{
    struct nidsd_smtp_session *session = parser->app->own;
    bool is_excused = code == CLOSING || session->has_gap || session->commands == 0 ||
                      session->mode != NIDSD_SMTP_IN_COMMANDS;
    if (!is_excused)
        raise_if_wanted(parser, NIDSD_SMTP_UNABLE_TO_MATCH_REPLY_WITH_REQUEST);
    /* The end of a message that has a gap may have been lost in it. */
    session->answered_early = session->mode == NIDSD_SMTP_IN_DATA;
    if (session->answered_early && session->message_has_gap)
        nidsd_smtp_end_request(parser);
}

static void read_answer(struct nidsd_parser *parser, unsigned code)
{
    struct nidsd_smtp_session *session = parser->app->own;
    struct nidsd_smtp_tx *tx = session->awaited;
    uint64_t command = session->replies + 1;
    if (tx && tx->data_command == command) {
        if (code < FIRST_FAILURE)
            return; /* no answer to DATA, so the count is ahead */
        read_data_refusal(parser, tx);
    } else if (tx && tx->base.stage[NIDSD_TO_SERVER] >= NIDSD_SMTP_DATA && !tx->data_command &&
               code < FIRST_FAILURE) {
        tx->base.stage[NIDSD_TO_CLIENT] = NIDSD_SMTP_DATA;
    }
    if (command == session->tls_command) {
        session->tls_command = 0;
        raise_event(parser, NIDSD_SMTP_TLS_REJECTED);
    }
    session->replies = command;
    session->awaits_credentials = code == SEND_CREDENTIALS && command == session->commands;
}

void nidsd_smtp_read_reply(struct nidsd_parser *parser, const struct nidsd_smtp_line *line)
{
    struct nidsd_smtp_session *session = parser->app->own;
    unsigned code = code_of(line->text);
    bool is_greeting = !session->greeted && (session->commands == 0 || code == READY);
    nidsd_frame_mark(parser, NIDSD_SMTP_FRAME_REPLY, line->offset, line->offset + line->length,
                     session->awaited ? &session->awaited->base : NULL);
    session->server_heard = true;
    if (line->truncated)
        raise_event(parser, NIDSD_SMTP_TRUNCATED_LINE);
    if (line->length > LONGEST_REPLY && code != SEND_CREDENTIALS)
        raise_if_wanted(parser, NIDSD_SMTP_MAX_REPLY_LINE_LEN_EXCEEDED);
    if (!is_known(code) || (is_greeting && (code != READY || session->commands)))
        raise_event(parser, NIDSD_SMTP_INVALID_REPLY);
    if (code == 0 || nidsd_slice_starts(nidsd_slice_after(line->text, CODE_LENGTH), "-"))
        return;

    if (parser->wanted.rows && session->awaited) {
        session->awaited->last_reply.length = 0;
        nidsd_bytes_append(parser->pool, &session->awaited->last_reply, line->text);
    }
    session->greeted = true;
    if (code != READY && session->tls_command <= session->replies)
        session->tls_command = 0; /* its refusal was lost in a gap */
    if (code == SEND_MESSAGE)
        read_go_ahead(parser);
    else if (is_greeting)
        return;
    else if (code == READY && session->tls_command)
        nidsd_smtp_start_tls(parser);
    else if (session->replies == session->commands)
        read_unasked(parser, code);
    else
        read_answer(parser, code);
    nidsd_smtp_end_answered(parser);
}
