/* The client's commands. */
#include "base/text.h"
#include "proto/frame.h"
#include "proto/smtp/session.h"

enum {
    LONGEST_COMMAND = 1000 /* RFC 5321 has 512, to which extensions add */
};

/* Whether the line starts with this word, which is then taken off. */
static bool take_verb(struct nidsd_slice *line, const char *verb)
{
    struct nidsd_slice rest = nidsd_slice_after(*line, strlen(verb));
    if (!nidsd_slice_starts_nocase(*line, verb) || (rest.length && !nidsd_is_space(rest.data[0])))
        return false;
    *line = rest;
    return true;
}

/* The word after a command's name and the one byte, a colon or a space, that follows the name. */
static struct nidsd_slice argument_of(struct nidsd_slice line, const char *name)
{
    line = nidsd_slice_after(line, strlen(name) + 1);
    while (line.length && line.data[0] == ' ')
        line = nidsd_slice_after(line, 1);
    return nidsd_slice_split(&line, ' ');
}

static void read_helo(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                      struct nidsd_slice name)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (session->has_helo) {
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_DUPLICATE_FIELDS);
        return;
    }
    session->has_helo = nidsd_parser_append(parser, &session->helo, name);
    nidsd_smtp_revise(tx, 1);
}

static void read_sender(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                        struct nidsd_slice address)
{
    if (tx->has_sender) {
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_DUPLICATE_FIELDS);
        return;
    }
    tx->has_sender = nidsd_parser_append(parser, &tx->sender, address);
    nidsd_smtp_revise(tx, 1);
}

static void read_recipient(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                           struct nidsd_slice address)
{
    struct nidsd_smtp_session *session = parser->app->own;
    uint64_t most = nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_MAX_RCPT);
    uint64_t most_bytes = nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_MAX_RCPT_SIZE);
    if (most && session->recipient_count >= most) {
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_TOO_MANY_RECIPIENTS);
    } else if (most_bytes && session->recipient_bytes + address.length > most_bytes) {
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_MAX_RCPT_SIZE_EXCEEDED);
    } else if (nidsd_smtp_list_add(parser, &tx->recipients, address)) {
        session->recipient_count++;
        session->recipient_bytes += address.length;
        nidsd_smtp_revise(tx, nidsd_smtp_list_count(&tx->recipients));
    }
}

/* RFC 3030. */
static void read_bdat(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                      struct nidsd_slice arguments)
{
    arguments = nidsd_slice_trim(arguments);
    uint64_t size;
    bool has_size = nidsd_text_unsigned(nidsd_slice_split(&arguments, ' '), 10, &size);
    bool last = nidsd_slice_is_nocase(nidsd_slice_trim(arguments), "LAST");
    if (!has_size || (arguments.length && !last))
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_INVALID_BDAT);
    else
        nidsd_smtp_begin_chunk(parser, size, last);
}

static void obey(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx, struct nidsd_slice line)
{
    struct nidsd_smtp_session *session = parser->app->own;
    if (nidsd_slice_starts_nocase(line, "RCPT TO")) {
        read_recipient(parser, tx, argument_of(line, "RCPT TO"));
    } else if (nidsd_slice_starts_nocase(line, "MAIL FROM")) {
        read_sender(parser, tx, argument_of(line, "MAIL FROM"));
    } else if (nidsd_slice_starts_nocase(line, "EHLO") || nidsd_slice_starts_nocase(line, "HELO")) {
        read_helo(parser, tx, argument_of(line, "HELO"));
    } else if (take_verb(&line, "DATA")) {
        if (session->in_message)
            nidsd_smtp_event(parser, tx, NIDSD_SMTP_UNPARSABLE_CONTENT);
        tx->data_command = session->commands;
        nidsd_smtp_begin_data(parser);
    } else if (take_verb(&line, "BDAT")) {
        read_bdat(parser, tx, line);
    } else if (take_verb(&line, "STARTTLS")) {
        session->tls_command = session->commands;
    }
}

/* Rules written for Suricata expect each line twice: with its end, and without. */
static void mark_frames(struct nidsd_parser *parser, const struct nidsd_smtp_line *line,
                        const struct nidsd_smtp_tx *tx)
{
    nidsd_frame_mark(parser, NIDSD_SMTP_FRAME_COMMAND, line->offset, line->offset + line->length,
                     NULL);
    nidsd_frame_mark(parser, NIDSD_SMTP_FRAME_COMMAND, line->offset,
                     line->offset + line->text.length, tx ? &tx->base : NULL);
}

void nidsd_smtp_read_command(struct nidsd_parser *parser, const struct nidsd_smtp_line *line)
{
    struct nidsd_smtp_session *session = parser->app->own;
    struct nidsd_slice text = line->text;
    while (text.length && nidsd_is_space(text.data[0]))
        text = nidsd_slice_after(text, 1);
    bool is_command = !session->awaits_credentials;
    bool may_be_long = !is_command || nidsd_slice_starts_nocase(text, "AUTH "); /* RFC 4954 */
    bool ends = is_command && (take_verb(&text, "RSET") || take_verb(&text, "QUIT"));
    session->awaits_credentials = false;
    session->commands++;
    session->client_offset = line->offset + line->length;

    struct nidsd_smtp_tx *tx =
        ends && parser->app->next_id ? session->current : nidsd_smtp_current(parser);
    mark_frames(parser, line, tx);
    if (!tx)
        return;
    tx->has_client = true;
    if (line->truncated)
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_TRUNCATED_LINE);
    if (line->length > LONGEST_COMMAND && !may_be_long)
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_MAX_COMMAND_LINE_LEN_EXCEEDED);
    if (!session->greeted && session->commands == 1)
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_NO_SERVER_WELCOME_MESSAGE);
    if (session->tls_command && session->server_heard)
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_INVALID_PIPELINED_SEQUENCE);
    if (ends)
        nidsd_smtp_end_request(parser);
    else if (is_command)
        obey(parser, tx, text);
}
