/* Recognises FTP's control connection, and cuts it into lines. */
#include "proto/ftp/ftp.h"

#include <stdlib.h>

#include "proto/probe.h"
#include "proto/tls/wire.h"

enum {
    FTP_PORT = 21,
    POP3_PORT = 110,
    LEAST_LINE_LIMIT = 32,
    MOST_LINE_LIMIT = 1 << 20,
};

static const char *const events[] = {
    [NIDSD_FTP_REQUEST_TOO_LONG] = "request_command_too_long",
    [NIDSD_FTP_RESPONSE_TOO_LONG] = "response_command_too_long",
    [NIDSD_FTP_TOO_MANY_TRANSACTIONS] = "too_many_transactions",
    [NIDSD_FTP_FILE_BEFORE_PORT] = "file_before_port",
    [NIDSD_FTP_FILE_WITHOUT_NAME] = "file_without_name",
    [NIDSD_FTP_TOO_MANY_PRELIMINARY] = "too_many_preliminary_responses",
};

/* The greeting and the login have gone by, so on FTP's own port any command or reply will do. */
static enum nidsd_probe_result probe_in_mid_stream(const struct nidsd_probe *probe)
{
    struct nidsd_slice line = nidsd_slice_first(probe->data, nidsd_slice_find(probe->data, '\r'));
    if (probe->tuple->ports[probe->direction] == FTP_PORT)
        return nidsd_ftp_is_last_line(line) ? NIDSD_PROBE_SERVER : NIDSD_PROBE_NO;
    return nidsd_ftp_command_named(nidsd_slice_split(&line, ' ')) ? NIDSD_PROBE_CLIENT
                                                                  : NIDSD_PROBE_NO;
}

/* SMTP greets with the same code, so on other ports it is mostly the client that tells. */
static enum nidsd_probe_result probe_greeting(const struct nidsd_probe *probe)
{
    enum nidsd_probe_result code = nidsd_probe_words(probe->data, "220", NIDSD_PROBE_SERVER);
    if (code != NIDSD_PROBE_SERVER || probe->tuple->ports[1] == FTP_PORT ||
        nidsd_slice_starts(probe->data, "220 ("))
        return code;
    return probe->direction == NIDSD_TO_CLIENT || probe->data.length < strlen("220 (")
               ? NIDSD_PROBE_MAYBE
               : NIDSD_PROBE_NO;
}

static enum nidsd_probe_result probe(const struct nidsd_probe *probe)
{
    const uint16_t *ports = probe->tuple->ports;
    if (probe->midstream && (ports[0] == FTP_PORT || ports[1] == FTP_PORT)) {
        enum nidsd_probe_result result = probe_in_mid_stream(probe);
        if (result != NIDSD_PROBE_NO)
            return result;
    }
    if (ports[1] == POP3_PORT) /* it opens with the same commands */
        return NIDSD_PROBE_NO;
    switch (nidsd_lower(probe->data.data[0])) {
    case '2':
        return probe_greeting(probe);
    case 'a':
        return nidsd_probe_words(probe->data, "AUTH TLS|AUTH SSL", NIDSD_PROBE_CLIENT);
    case 'f':
        return nidsd_probe_words(probe->data, "FEAT", NIDSD_PROBE_CLIENT);
    case 'o':
        return nidsd_probe_words(probe->data, "OPTS UTF8", NIDSD_PROBE_CLIENT);
    case 'p':
        return nidsd_probe_words(probe->data, "PASS |PORT ", NIDSD_PROBE_CLIENT);
    case 'u':
        return nidsd_probe_words(probe->data, "USER ", NIDSD_PROBE_CLIENT);
    default:
        return NIDSD_PROBE_NO;
    }
}

static void take_line(struct nidsd_parser *parser, struct nidsd_slice text, bool truncated)
{
    struct nidsd_ftp_session *session = parser->app->own;
    while (text.length && nidsd_is_space(text.data[text.length - 1]))
        text.length--;
    struct nidsd_ftp_line line = { text, truncated };
    if (parser->direction == NIDSD_TO_SERVER)
        nidsd_ftp_take_command(parser, line);
    else
        nidsd_ftp_take_reply(parser, line);
    session->heard[parser->direction] = true;
}

/* Returns how many bytes it took: 0 until the line is whole, or has reached the limit. */
static size_t read_line(struct nidsd_parser *parser, struct nidsd_slice input, size_t limit)
{
    struct nidsd_ftp_session *session = parser->app->own;
    uint32_t *searched = &session->searched[parser->direction];
    bool *in_long_line = &session->in_long_line[parser->direction];
    size_t end = *searched + nidsd_slice_find(nidsd_slice_after(input, *searched), '\n');
    bool is_whole = end < input.length;
    size_t length = end + is_whole;
    if (!*in_long_line && !is_whole && length < limit) {
        *searched = length;
        return 0;
    }
    if (!*in_long_line)
        take_line(parser, nidsd_slice_first(input, nidsd_min(end, limit)), length >= limit);
    *searched = 0;
    *in_long_line = !is_whole;
    return length;
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    uint64_t limit = nidsd_setting(parser->settings, NIDSD_SETTING_FTP_MAX_LINE);
    limit = nidsd_min(nidsd_max(limit, LEAST_LINE_LIMIT), MOST_LINE_LIMIT);
    struct nidsd_slice rest = input;
    while (rest.length && !(parser->requests & NIDSD_PARSER_HAND_OVER)) {
        if (rest.data[0] == NIDSD_TLS_RECORD_HANDSHAKE && nidsd_ftp_may_start_tls(parser) &&
            parser->direction == NIDSD_TO_SERVER) {
            parser->requests |= NIDSD_PARSER_HAND_OVER | NIDSD_PARSER_EXPECT_TLS;
            break;
        }
        size_t length = read_line(parser, rest, limit);
        if (length == 0)
            break;
        rest = nidsd_slice_after(rest, length);
    }
    if (parser->direction == NIDSD_TO_CLIENT)
        nidsd_ftp_pause_reply(parser);
    return input.length - rest.length;
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct nidsd_ftp_session *session = parser->app->own;
    session->searched[parser->direction] = 0;
    session->in_long_line[parser->direction] = false;
    session->after_gap[parser->direction] = true;
    /* A gap shows when more has come after it, which will be the answer to the latest command. */
    if (parser->direction == NIDSD_TO_CLIENT)
        nidsd_ftp_abandon(parser, 1);
}

static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    if (parser->direction == NIDSD_TO_CLIENT)
        nidsd_ftp_abandon(parser, 0);
}

/* The bytes of commands and replies that a worker's flows hold. */
static void *local_new(void)
{
    return calloc(1, sizeof(uint64_t));
}

const struct nidsd_protocol nidsd_protocol_ftp = {
    .name = "ftp",
    .transports = NIDSD_OVER_TCP,
    .needs_replies = true,
    .probe = probe,
    .state_size = sizeof(struct nidsd_ftp_session),
    .tx_size = sizeof(struct nidsd_ftp_tx),
    .done_stage = { NIDSD_FTP_STAGE_DONE, NIDSD_FTP_STAGE_DONE },
    .log_stage = { NIDSD_FTP_STAGE_DONE, NIDSD_FTP_STAGE_DONE },
    .parse = parse,
    .gap = gap,
    .finish = finish,
    .release_tx = nidsd_ftp_release_tx,
    .local_new = local_new,
    .local_free = free,
    .fields = nidsd_ftp_fields,
    .field_count = NIDSD_FTP_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << NIDSD_FTP_REQUEST_TOO_LONG | 1ULL << NIDSD_FTP_RESPONSE_TOO_LONG |
                    1ULL << NIDSD_FTP_TOO_MANY_PRELIMINARY,
    .describe = nidsd_ftp_describe,
};
