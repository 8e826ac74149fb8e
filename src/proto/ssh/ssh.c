/* Reads what SSH sends in the clear (RFC 4253): a banner, then records up to NEWKEYS. */
#include "proto/ssh/ssh.h"

#include "base/cursor.h"
#include "proto/frame.h"
#include "proto/probe.h"

enum {
    PREFIX_LENGTH = 4, /* "SSH-" */
    LONG_BANNER = 256,
    LONGEST_KEPT_BANNER = 4096,
    LONGEST_PREAMBLE = 8192,

    HEADER_SIZE = 6,       /* the length, the padding's length, and the message code */
    COUNTED_IN_HEADER = 2, /* the last two count towards the length */
    KEXINIT = 20,
    NEWKEYS = 21,
    KEX_REPLY = 31,
    GROUP_KEX_REPLY = 33,
    LONG_KEXINIT = 65535,
    COOKIE_SIZE = 16,
    LANGUAGE_LISTS = 2,
};

enum event {
    INVALID_BANNER,
    LONG_BANNER_EVENT,
    INVALID_RECORD,
    LONG_KEX_RECORD,
};

enum frame {
    FRAME_HEADER,
    FRAME_DATA,
    FRAME_PDU,
};

enum encryption_handling {
    TRACK_ONLY,
    BYPASS,
    FULL,
};

static enum nidsd_probe_result probe_ssh(const struct nidsd_probe *probe)
{
    if (nidsd_lower(probe->data.data[0]) != 's')
        return NIDSD_PROBE_NO;
    return nidsd_probe_words(probe->data, "SSH-", NIDSD_PROBE_EITHER);
}

static struct nidsd_ssh_side *sender(const struct nidsd_parser *parser)
{
    return nidsd_ssh_side_of(parser->app->first, parser->direction);
}

static void note(struct nidsd_parser *parser, enum event event)
{
    nidsd_tx_event_both_ways(parser, parser->app->first, event);
}

static void fail(struct nidsd_parser *parser, enum event event)
{
    note(parser, event);
    parser->requests |= NIDSD_PARSER_FAILED;
}

static bool is_valid_banner(struct nidsd_slice line)
{
    struct nidsd_slice rest =
        nidsd_slice_after(nidsd_slice_first(line, LONGEST_KEPT_BANNER), PREFIX_LENGTH);
    size_t dash = nidsd_slice_find(rest, '-');
    return nidsd_slice_starts(line, "SSH-") && dash > 0 && dash < rest.length;
}

/* A server may send other lines first, and its client will go on, so the parser does too. */
static bool is_preamble(const struct nidsd_parser *parser, struct nidsd_slice line)
{
    return parser->direction == NIDSD_TO_CLIENT && !nidsd_slice_starts_nocase(line, "SSH-");
}

static void end_line(struct nidsd_parser *parser, uint64_t end)
{
    struct nidsd_ssh_side *side = sender(parser);
    struct nidsd_slice line = nidsd_bytes_slice(&side->banner);
    if (is_valid_banner(line)) {
        parser->app->first->stage[parser->direction] = NIDSD_SSH_BANNER_DONE;
        parser->requests |= NIDSD_PARSER_MESSAGE_END;
        parser->message_end = end;
    } else if (is_preamble(parser, line) && side->preamble + line.length < LONGEST_PREAMBLE) {
        note(parser, INVALID_BANNER);
        side->preamble += line.length + 1;
        side->banner.length = 0;
    } else {
        fail(parser, INVALID_BANNER);
    }
}

static void check_long_line(struct nidsd_parser *parser)
{
    struct nidsd_slice line = nidsd_bytes_slice(&sender(parser)->banner);
    if (is_valid_banner(line)) {
        note(parser, LONG_BANNER_EVENT);
        parser->app->first->stage[parser->direction] = NIDSD_SSH_BANNER_WAIT_EOL;
    } else if (line.length == LONGEST_KEPT_BANNER) {
        fail(parser, INVALID_BANNER);
    }
}

/* These take the bytes at a stream offset, and return how many they consumed; 0 to wait. */

static size_t read_line(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset)
{
    struct nidsd_bytes *line = &sender(parser)->banner;
    size_t length = 0;
    while (length < input.length && input.data[length] != '\r' && input.data[length] != '\n')
        length++;
    if (length) {
        size_t kept = nidsd_min(length, LONGEST_KEPT_BANNER - line->length);
        if (!nidsd_parser_append(parser, line, nidsd_slice_first(input, kept)))
            parser->requests |= NIDSD_PARSER_DONE;
        else if (kept && line->length >= LONG_BANNER)
            check_long_line(parser);
        return length;
    }
    /* Some devices end the line with a lone CR, which only the next byte can show. */
    if (nidsd_slice_is(input, "\r"))
        return 0;
    if (nidsd_slice_starts(input, "\r\r"))
        return 1;
    length = nidsd_slice_starts(input, "\r\n") ? 2 : 1;
    end_line(parser, offset + length);
    return length;
}

/* HASSH has the key exchanges, and the ciphers, MACs and compressions for what the sender sends. */
static void read_kexinit(struct nidsd_parser *parser, struct nidsd_slice body, bool whole)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(body);
    struct nidsd_slice lists[NIDSD_SSH_LIST_COUNT];
    nidsd_cursor_skip(&cursor, COOKIE_SIZE);
    for (size_t i = 0; i < NIDSD_SSH_LIST_COUNT; i++)
        lists[i] = nidsd_cursor_take(&cursor, nidsd_cursor_be32(&cursor));
    for (size_t i = 0; whole && i < LANGUAGE_LISTS; i++)
        nidsd_cursor_skip(&cursor, nidsd_cursor_be32(&cursor));
    if (cursor.failed)
        return;
    /* Its loss is only a row's, and must not count as the parser's. */
    if (parser->wanted.rows && !sender(parser)->proposal.length)
        nidsd_bytes_append(parser->pool, &sender(parser)->proposal,
                           nidsd_slice_after(body, COOKIE_SIZE));
    struct nidsd_bytes *text = &sender(parser)->algorithms;
    bool kept = nidsd_parser_append(parser, text, lists[0]);
    for (size_t i = NIDSD_SSH_CIPHERS + parser->direction; kept && i < NIDSD_SSH_LIST_COUNT; i += 2)
        kept = nidsd_parser_append(parser, text, nidsd_slice_text(";")) &&
               nidsd_parser_append(parser, text, lists[i]);
    if (!kept)
        text->length = 0;
    else if (nidsd_ssh_uses_hassh(parser))
        parser->app->first->revised |= 1 << parser->direction;
}

struct nidsd_slice nidsd_ssh_list_of(const struct nidsd_ssh_side *side, enum nidsd_ssh_list list)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_bytes_slice(&side->proposal));
    for (size_t i = 0; i < list; i++)
        nidsd_cursor_skip(&cursor, nidsd_cursor_be32(&cursor));
    return nidsd_cursor_take(&cursor, nidsd_cursor_be32(&cursor));
}

static bool wants_host_key(const struct nidsd_parser *parser)
{
    uint8_t message = sender(parser)->message;
    return parser->wanted.rows && parser->direction == NIDSD_TO_CLIENT &&
           (message == KEX_REPLY || message == GROUP_KEX_REPLY) &&
           !((const struct nidsd_ssh_tx *)parser->app->first)->has_host_key;
}

/* A group exchange sends its prime under the first code, but a key starts with a short name. */
static void read_host_key(struct nidsd_parser *parser, struct nidsd_slice body)
{
    struct nidsd_ssh_tx *tx = (struct nidsd_ssh_tx *)parser->app->first;
    struct nidsd_cursor cursor = nidsd_cursor_of(body);
    struct nidsd_slice key = nidsd_cursor_take(&cursor, nidsd_cursor_be32(&cursor));
    cursor = nidsd_cursor_of(key);
    struct nidsd_slice name = nidsd_cursor_take(&cursor, nidsd_cursor_be32(&cursor));
    if (name.length) {
        nidsd_digest(NIDSD_MD5, key, tx->host_key_md5);
        tx->has_host_key = true;
    }
}

static bool is_over(struct nidsd_tx *tx, enum nidsd_direction direction)
{
    const struct nidsd_ssh_side *side = nidsd_ssh_side_of(tx, direction);
    return side->encrypted || side->lost;
}

static void end_record(struct nidsd_parser *parser)
{
    struct nidsd_tx *tx = parser->app->first;
    if (sender(parser)->message != NEWKEYS)
        return;
    sender(parser)->encrypted = true;
    if (is_over(tx, !parser->direction))
        parser->requests |= NIDSD_PARSER_DONE;
    if (!nidsd_ssh_side_of(tx, !parser->direction)->encrypted)
        return;
    tx->stage[NIDSD_TO_SERVER] = tx->stage[NIDSD_TO_CLIENT] = NIDSD_SSH_FINISHED;
    uint64_t handling = nidsd_setting(parser->settings, NIDSD_SETTING_SSH_ENCRYPTION_HANDLING);
    if (handling == FULL)
        return;
    parser->requests |= NIDSD_PARSER_FLUSH | NIDSD_PARSER_ENCRYPTED;
    if (handling == BYPASS)
        parser->requests |= NIDSD_PARSER_BYPASS;
}

static size_t read_header(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset)
{
    struct nidsd_ssh_side *side = sender(parser);
    struct nidsd_cursor cursor = nidsd_cursor_of(input);
    uint32_t length = nidsd_cursor_be32(&cursor);
    nidsd_cursor_u8(&cursor);
    side->message = nidsd_cursor_u8(&cursor);
    if (cursor.failed)
        return 0;
    if (length < COUNTED_IN_HEADER) {
        fail(parser, INVALID_RECORD);
        return HEADER_SIZE;
    }
    side->record_left = length - COUNTED_IN_HEADER;
    side->wants_message =
        side->message == KEXINIT ? side->algorithms.length == 0 : wants_host_key(parser);
    if (side->message == KEXINIT && side->record_left >= LONG_KEXINIT &&
        nidsd_ssh_uses_hassh(parser))
        note(parser, LONG_KEX_RECORD);

    const struct nidsd_tx *tx = parser->app->first;
    uint64_t body = offset + HEADER_SIZE;
    nidsd_frame_mark(parser, FRAME_HEADER, offset, body, tx);
    nidsd_frame_mark(parser, FRAME_DATA, body, body + side->record_left, tx);
    nidsd_frame_mark(parser, FRAME_PDU, offset, body + side->record_left, tx);
    if (side->record_left == 0)
        end_record(parser);
    return HEADER_SIZE;
}

static void skip_body(struct nidsd_parser *parser, uint32_t length)
{
    struct nidsd_ssh_side *side = sender(parser);
    side->wants_message = false;
    side->record_left -= length;
    if (side->record_left == 0)
        end_record(parser);
}

static size_t read_body(struct nidsd_parser *parser, struct nidsd_slice input)
{
    const struct nidsd_ssh_side *side = sender(parser);
    struct nidsd_slice body = nidsd_slice_first(input, side->record_left);
    if (side->wants_message) {
        if (body.length < nidsd_min(side->record_left, LONG_KEXINIT))
            return 0;
        if (side->message == KEXINIT)
            read_kexinit(parser, nidsd_slice_first(body, LONG_KEXINIT),
                         side->record_left <= LONG_KEXINIT);
        else
            read_host_key(parser, body);
    }
    skip_body(parser, body.length);
    return body.length;
}

static bool has_tx(struct nidsd_parser *parser)
{
    if (parser->app->next_id == 0 && nidsd_tx_new(parser))
        parser->app->first->logs_late = nidsd_ssh_uses_hassh(parser);
    if (!parser->app->first)
        parser->requests |= NIDSD_PARSER_DONE;
    return parser->app->first != NULL;
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (!has_tx(parser))
        return input.length;
    struct nidsd_tx *tx = parser->app->first;
    size_t consumed = 0;
    for (size_t step = 1; step && consumed < input.length; consumed += step) {
        if (is_over(tx, parser->direction) ||
            (parser->requests & (NIDSD_PARSER_FAILED | NIDSD_PARSER_DONE)))
            return input.length;
        struct nidsd_slice rest = nidsd_slice_after(input, consumed);
        if (tx->stage[parser->direction] < NIDSD_SSH_BANNER_DONE)
            step = read_line(parser, rest, parser->offset + consumed);
        else if (sender(parser)->record_left)
            step = read_body(parser, rest);
        else
            step = read_header(parser, rest, parser->offset + consumed);
    }
    return consumed;
}

/* Records have no mark to find them by, so only a gap within one can be crossed. */
static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    if (!has_tx(parser) || is_over(parser->app->first, parser->direction))
        return;
    struct nidsd_ssh_side *side = sender(parser);
    if (unconsumed.length + length <= side->record_left) {
        skip_body(parser, unconsumed.length + length);
        return;
    }
    side->lost = true;
    if (is_over(parser->app->first, !parser->direction))
        parser->requests |= NIDSD_PARSER_DONE;
}

static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    struct nidsd_tx *tx = parser->app->first;
    if (!tx || tx->stage[parser->direction] >= NIDSD_SSH_BANNER_DONE || sender(parser)->lost)
        return;
    struct nidsd_slice line = nidsd_bytes_slice(&sender(parser)->banner);
    if (nidsd_slice_is(unconsumed, "\r"))
        end_line(parser, parser->offset + 1);
    else if (line.length >= LONG_BANNER && !is_valid_banner(line))
        note(parser, INVALID_BANNER);
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    for (size_t direction = 0; direction < 2; direction++) {
        nidsd_bytes_release(parser->pool, &nidsd_ssh_side_of(tx, direction)->banner);
        nidsd_bytes_release(parser->pool, &nidsd_ssh_side_of(tx, direction)->algorithms);
        nidsd_bytes_release(parser->pool, &nidsd_ssh_side_of(tx, direction)->proposal);
    }
}

static const char *const events[] = {
    [INVALID_BANNER] = "invalid_banner",
    [LONG_BANNER_EVENT] = "long_banner",
    [INVALID_RECORD] = "invalid_record",
    [LONG_KEX_RECORD] = "long_kex_record",
};

static const char *const frames[] = {
    [FRAME_HEADER] = "record.hdr",
    [FRAME_DATA] = "record.data",
    [FRAME_PDU] = "record.pdu",
};

const struct nidsd_protocol nidsd_protocol_ssh = {
    .name = "ssh",
    .transports = NIDSD_OVER_TCP,
    .probe = probe_ssh,
    .tx_size = sizeof(struct nidsd_ssh_tx),
    .done_stage = { NIDSD_SSH_FINISHED, NIDSD_SSH_FINISHED },
    .stage_names = {
        "request_in_progress|request_banner_wait_eol|request_banner_done|request_finished",
        "response_in_progress|response_banner_wait_eol|response_banner_done|response_finished",
    },
    .log_stage = { NIDSD_SSH_BANNER_DONE, NIDSD_SSH_BANNER_DONE },
    .parse = parse,
    .gap = gap,
    .finish = finish,
    .release_tx = release_tx,
    .fields = nidsd_ssh_fields,
    .field_count = NIDSD_SSH_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_ssh_describe,
};
