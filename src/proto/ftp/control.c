/* Pairs commands with their replies, and announces the data channels that they set up. */
#include "base/text.h"
#include "proto/ftp/endpoints.h"
#include "proto/ftp/ftp.h"

enum {
    MAX_REPLY_BYTES = 64 << 10, /* in a transaction; a longer reply goes on in another */
    MAX_UNINSPECTED = 8192,     /* transactions beyond max-tx that wait for the rules */
};

static uint64_t max_waiting(const struct nidsd_parser *parser)
{
    return nidsd_max(nidsd_setting(parser->settings, NIDSD_SETTING_FTP_MAX_TX), 1);
}

static bool keep(struct nidsd_parser *parser, struct nidsd_bytes *bytes, struct nidsd_slice more)
{
    uint64_t *held = parser->local;
    uint64_t most = nidsd_setting(parser->settings, NIDSD_SETTING_FTP_MEMCAP);
    if (most && *held + more.length > most) {
        parser->requests |= NIDSD_PARSER_NO_MEMORY;
        return false;
    }
    if (!nidsd_parser_append(parser, bytes, more))
        return false;
    *held += more.length;
    return true;
}

static void raise_event(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx,
                        enum nidsd_ftp_event event)
{
    if (tx)
        nidsd_tx_event(parser, &tx->head, event);
}

/* NULL if too many are open. The session is then still followed, for its data channels. */
static struct nidsd_ftp_tx *new_tx(struct nidsd_parser *parser)
{
    if (parser->app->open >= MAX_UNINSPECTED &&
        parser->app->open - MAX_UNINSPECTED >= max_waiting(parser)) {
        parser->counters[NIDSD_COUNTER_APP_TX_LIMIT]++;
        nidsd_tx_event(parser, parser->app->last, NIDSD_FTP_TOO_MANY_TRANSACTIONS);
        return NULL;
    }
    struct nidsd_tx *tx = nidsd_tx_new(parser);
    if (tx)
        tx->stage[NIDSD_TO_SERVER] = NIDSD_FTP_STAGE_DONE;
    return (struct nidsd_ftp_tx *)tx;
}

static void stop_waiting(struct nidsd_ftp_session *session)
{
    struct nidsd_tx *next = --session->waiting ? session->oldest->head.next : NULL;
    while (next && (next->stage[NIDSD_TO_CLIENT] || next == (struct nidsd_tx *)session->answering))
        next = next->next;
    session->oldest = (struct nidsd_ftp_tx *)next;
}

static void end_tx(struct nidsd_ftp_session *session, struct nidsd_ftp_tx *tx, bool answered)
{
    if (tx == session->oldest)
        stop_waiting(session);
    if (tx == session->answering)
        session->answering = NULL;
    tx->answered = answered;
    tx->abandoned = !answered;
    tx->head.stage[NIDSD_TO_CLIENT] = NIDSD_FTP_STAGE_DONE;
    tx->head.revised |= 1 << NIDSD_TO_CLIENT;
}

void nidsd_ftp_abandon(struct nidsd_parser *parser, uint32_t spared)
{
    struct nidsd_ftp_session *session = parser->app->own;
    if (session->answering)
        end_tx(session, session->answering, false);
    while (session->oldest && session->waiting > spared)
        end_tx(session, session->oldest, false);
    session->in_reply = false;
    session->owes_result = false;
}

void nidsd_ftp_release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct nidsd_ftp_session *session = parser->app->own;
    struct nidsd_ftp_tx *own = (struct nidsd_ftp_tx *)tx;
    if (own == session->oldest)
        stop_waiting(session);
    if (own == session->answering)
        session->answering = NULL;
    *(uint64_t *)parser->local -= (uint64_t)own->argument.length + own->replies.length;
    nidsd_bytes_release(parser->pool, &own->argument);
    nidsd_bytes_release(parser->pool, &own->replies);
}

/* The address that was named plays no part: it is private behind NAT, or someone else's. */
static void announce(struct nidsd_parser *parser, struct nidsd_rendezvous place)
{
    if (!nidsd_expectation_add(parser->expectations, parser->flow, place, NIDSD_APP_FTP_DATA))
        parser->counters[NIDSD_COUNTER_EXPECTATIONS_EVICTED]++;
}

/* The note is the command, and for a file a space and its name. */
static void leave_note(struct nidsd_parser *parser, struct nidsd_rendezvous place,
                       const struct nidsd_ftp_command *command, struct nidsd_slice argument)
{
    uint8_t note[NIDSD_MAX_NOTE];
    size_t length = strlen(command->name);
    memcpy(note, command->name, length);
    if (command->kind != NIDSD_FTP_LISTING && argument.length) {
        argument = nidsd_slice_first(argument, sizeof(note) - length - 1);
        note[length++] = ' ';
        memcpy(note + length, argument.data, argument.length);
        length += argument.length;
    }
    nidsd_expectation_leave_note(parser->expectations, parser->flow, place,
                                 nidsd_slice_of(note, length));
}

static void begin_transfer(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx,
                           const struct nidsd_ftp_command *command, struct nidsd_slice argument)
{
    struct nidsd_ftp_session *session = parser->app->own;
    if (command->kind == NIDSD_FTP_NAMED_FILE && argument.length == 0) {
        raise_event(parser, tx, NIDSD_FTP_FILE_WITHOUT_NAME);
        return;
    }
    if (!session->channel.port || session->channel_is_used)
        raise_event(parser, tx, NIDSD_FTP_FILE_BEFORE_PORT);
    if (!session->channel.port || session->channel_has_note)
        return;
    leave_note(parser, session->channel, command, argument);
    session->channel_is_used = session->channel_has_note = true;
    if (tx)
        tx->channel = session->channel;
}

/* A passive channel has port 0 until the server has answered. */
static void change_channel(struct nidsd_ftp_session *session, struct nidsd_ftp_tx *tx,
                           struct nidsd_rendezvous place)
{
    if (tx && !session->channel_has_note)
        tx->channel = session->channel;
    session->channel = place;
    session->channel_is_used = session->channel_has_note = false;
}

static void set_up_active(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx,
                          enum nidsd_ftp_kind kind, struct nidsd_slice argument)
{
    struct nidsd_ftp_endpoint endpoint;
    if (!nidsd_ftp_active_endpoint(kind, argument, &endpoint))
        return;
    struct nidsd_rendezvous place = { endpoint.port, NIDSD_TO_SERVER };
    change_channel(parser->app->own, tx, place);
    announce(parser, place);
    if (!tx)
        return;
    tx->port = endpoint.port;
    tx->is_bounce = !nidsd_address_equal(&endpoint.address, &parser->flow->tuple.addresses[0]);
}

static void wait_for_answer(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx)
{
    struct nidsd_ftp_session *session = parser->app->own;
    if (session->oldest && session->waiting >= max_waiting(parser)) {
        parser->counters[NIDSD_COUNTER_APP_TX_LIMIT]++;
        raise_event(parser, session->oldest, NIDSD_FTP_TOO_MANY_TRANSACTIONS);
        end_tx(session, session->oldest, false);
    }
    if (!session->oldest)
        session->oldest = tx;
    session->waiting++;
}

void nidsd_ftp_take_command(struct nidsd_parser *parser, struct nidsd_ftp_line line)
{
    struct nidsd_ftp_session *session = parser->app->own;
    struct nidsd_slice argument;
    const struct nidsd_ftp_command *command = nidsd_ftp_command_read(line.text, &argument);
    bool is_remnant = session->after_gap[NIDSD_TO_SERVER] && !command;
    session->after_gap[NIDSD_TO_SERVER] = false;
    if (is_remnant)
        return;
    session->client_went_on = true;
    struct nidsd_ftp_tx *tx = new_tx(parser);
    if (tx) {
        tx->command = command;
        tx->command_truncated = line.truncated;
        if (command)
            keep(parser, &tx->argument, argument);
        wait_for_answer(parser, tx);
    }
    if (line.truncated)
        raise_event(parser, tx, NIDSD_FTP_REQUEST_TOO_LONG);
    if (!command)
        return;
    if (nidsd_ftp_is_active(command->kind))
        set_up_active(parser, tx, command->kind, argument);
    else if (nidsd_ftp_is_passive(command->kind))
        change_channel(session, tx, (struct nidsd_rendezvous){ 0, NIDSD_TO_CLIENT });
    else if (nidsd_ftp_is_transfer(command->kind))
        begin_transfer(parser, tx, command, argument);
}

static bool sets_up_channel(enum nidsd_ftp_kind kind)
{
    return nidsd_ftp_is_active(kind) || nidsd_ftp_is_passive(kind);
}

/* For a client that did not wait for the answer: its next command about a data channel. */
static struct nidsd_ftp_tx *sent_ahead(const struct nidsd_ftp_tx *tx)
{
    for (struct nidsd_tx *next = tx ? tx->head.next : NULL; next; next = next->next) {
        enum nidsd_ftp_kind kind = nidsd_ftp_kind_of((struct nidsd_ftp_tx *)next);
        if (sets_up_channel(kind) || nidsd_ftp_is_transfer(kind))
            return (struct nidsd_ftp_tx *)next;
    }
    return NULL;
}

/* The channel is ready for a transfer, as of the answer to this transaction. */
static void offer_channel(struct nidsd_parser *parser, const struct nidsd_ftp_tx *tx,
                          struct nidsd_rendezvous place)
{
    struct nidsd_ftp_session *session = parser->app->own;
    struct nidsd_ftp_tx *next = sent_ahead(tx);
    if (!next) {
        session->channel = place;
        session->channel_has_note = false;
        return;
    }
    next->channel = place;
    if (nidsd_ftp_is_transfer(next->command->kind))
        leave_note(parser, place, next->command, nidsd_bytes_slice(&next->argument));
}

static void set_up_passive(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx,
                           struct nidsd_slice line, bool extended)
{
    struct nidsd_slice text = nidsd_slice_after(line, NIDSD_FTP_CODE_LENGTH);
    struct nidsd_rendezvous place = { nidsd_ftp_passive_port(text, extended), NIDSD_TO_CLIENT };
    if (!place.port)
        return;
    announce(parser, place);
    /* The command may have been lost, or be in a direction that the sensor does not see. */
    bool was_asked = nidsd_ftp_kind_of(tx) == (extended ? NIDSD_FTP_EPSV : NIDSD_FTP_PASV);
    if (was_asked)
        tx->port = place.port;
    offer_channel(parser, was_asked ? tx : NULL, place);
}

/* A command that is refused leaves the data channel as it was, for the next one to use. */
static void undo(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx)
{
    if (!tx->channel.port)
        return;
    if (nidsd_ftp_is_transfer(nidsd_ftp_kind_of(tx)))
        nidsd_expectation_leave_note(parser->expectations, parser->flow, tx->channel,
                                     nidsd_slice_of(NULL, 0));
    offer_channel(parser, tx, tx->channel);
}

static bool asks_for_tls(const struct nidsd_ftp_tx *tx)
{
    return nidsd_ftp_kind_of(tx) == NIDSD_FTP_AUTH &&
           nidsd_text_choice(nidsd_slice_trim(nidsd_bytes_slice(&tx->argument)),
                             "TLS|TLS-C|TLS-P|SSL") >= 0;
}

bool nidsd_ftp_may_start_tls(const struct nidsd_parser *parser)
{
    const struct nidsd_ftp_session *session = parser->app->own;
    return !session->heard[NIDSD_TO_CLIENT] &&
           asks_for_tls((const struct nidsd_ftp_tx *)parser->app->last);
}

/* Takes the last line of a final reply. */
static void act_on_result(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx,
                          struct nidsd_slice line)
{
    const struct nidsd_ftp_session *session = parser->app->own;
    bool expects_tls = asks_for_tls(tx) || !session->heard[NIDSD_TO_SERVER];
    if (nidsd_slice_starts(line, "227") || nidsd_slice_starts(line, "229"))
        set_up_passive(parser, tx, line, nidsd_slice_starts(line, "229"));
    else if (nidsd_slice_starts(line, "234") && expects_tls)
        parser->requests |= NIDSD_PARSER_HAND_OVER | NIDSD_PARSER_EXPECT_TLS;
    else if (tx && (line.data[0] == '4' || line.data[0] == '5'))
        undo(parser, tx);
}

static struct nidsd_ftp_tx *new_unasked_tx(struct nidsd_parser *parser)
{
    const struct nidsd_ftp_session *session = parser->app->own;
    struct nidsd_ftp_tx *tx = new_tx(parser);
    if (tx && !session->channel_is_used)
        tx->port = session->channel.port;
    return tx;
}

/* The transaction that the next line of a reply belongs to. */
static struct nidsd_ftp_tx *addressee(struct nidsd_parser *parser, struct nidsd_slice line)
{
    struct nidsd_ftp_session *session = parser->app->own;
    if (session->answering && session->answering->replies.length >= MAX_REPLY_BYTES)
        end_tx(session, session->answering, true);
    if (session->answering)
        return session->answering;
    /* A script may send its commands before the greeting. */
    bool is_greeting = !session->heard[NIDSD_TO_CLIENT] && nidsd_slice_starts(line, "220");
    bool is_unasked = is_greeting || session->in_reply || session->owes_result || !session->oldest;
    return is_unasked ? new_unasked_tx(parser) : session->oldest;
}

static void keep_reply(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx,
                       struct nidsd_ftp_line line)
{
    if (line.truncated) {
        tx->reply_truncated = true;
        raise_event(parser, tx, NIDSD_FTP_RESPONSE_TOO_LONG);
    }
    if (line.text.length && keep(parser, &tx->replies, line.text))
        keep(parser, &tx->replies, nidsd_slice_text("\n"));
}

static void take_preliminary(struct nidsd_parser *parser, struct nidsd_ftp_tx *tx,
                             struct nidsd_ftp_line line)
{
    if (tx->preliminary_count >=
            nidsd_setting(parser->settings, NIDSD_SETTING_FTP_MAX_PRELIMINARY) ||
        tx->replies.length >= MAX_REPLY_BYTES) {
        raise_event(parser, tx, NIDSD_FTP_TOO_MANY_PRELIMINARY);
        return;
    }
    tx->preliminary_count++;
    tx->head.revised |= 1 << NIDSD_TO_CLIENT;
    keep_reply(parser, tx, line);
}

/* Some servers close a reply with another code, which counts once the client has accepted that. */
static bool ends_reply(const struct nidsd_ftp_session *session, struct nidsd_slice line)
{
    if (!session->in_reply)
        return !nidsd_ftp_starts_with_code(line) ||
               !nidsd_slice_starts(nidsd_slice_after(line, NIDSD_FTP_CODE_LENGTH), "-");
    return nidsd_ftp_is_last_line(line) &&
           (session->client_went_on ||
            memcmp(line.data, session->open_code, NIDSD_FTP_CODE_LENGTH) == 0);
}

void nidsd_ftp_take_reply(struct nidsd_parser *parser, struct nidsd_ftp_line line)
{
    struct nidsd_ftp_session *session = parser->app->own;
    if (session->after_gap[NIDSD_TO_CLIENT] && !nidsd_ftp_starts_with_code(line.text))
        return;
    session->after_gap[NIDSD_TO_CLIENT] = false;
    bool has_code = nidsd_ftp_is_last_line(line.text);
    bool is_preliminary = has_code && line.text.data[0] == '1';
    struct nidsd_ftp_tx *tx = addressee(parser, line.text);
    if (is_preliminary && !session->in_reply && tx && tx == session->oldest) {
        take_preliminary(parser, tx, line);
        return;
    }
    if (tx)
        keep_reply(parser, tx, line);
    if (!ends_reply(session, line.text)) {
        if (!session->in_reply) {
            memcpy(session->open_code, line.text.data, NIDSD_FTP_CODE_LENGTH);
            session->client_went_on = false;
        }
        session->in_reply = true;
        session->answering = tx;
        return;
    }
    /* As in Suricata's records, a preliminary reply of several lines ends its transaction. */
    session->owes_result = is_preliminary;
    session->in_reply = false;
    if (has_code)
        act_on_result(parser, tx, line.text);
    if (tx)
        end_tx(session, tx, true);
}

/* A reply that no keyword reads, such as a greeting, is logged as it comes, as in Suricata. */
void nidsd_ftp_pause_reply(struct nidsd_parser *parser)
{
    struct nidsd_ftp_session *session = parser->app->own;
    if (session->answering && !session->answering->command)
        end_tx(session, session->answering, true);
}
