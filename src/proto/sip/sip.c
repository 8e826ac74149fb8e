/* Cuts datagrams and streams into SIP messages, and makes a transaction of each. */
#include "proto/sip/sip.h"

#include "base/text.h"
#include "proto/frame.h"

enum {
    MAX_HEAD = 64 << 10,
    MAX_BODY = 64 << 10, /* that is kept */
};

enum event {
    INVALID_DATA,
    INCOMPLETE_DATA,
    HEADERS_TOO_LONG,
    INVALID_HEADER_VALUE,
    BODY_TOO_LONG,
};

static const char *const events[] = {
    [INVALID_DATA] = "invalid_data",         [INCOMPLETE_DATA] = "incomplete_data",
    [HEADERS_TOO_LONG] = "headers_too_long", [INVALID_HEADER_VALUE] = "invalid_header_value",
    [BODY_TOO_LONG] = "body_too_long",
};

/* A response's frame follows the request's. */
enum frame {
    FRAME_PDU = 0,
    FRAME_LINE = 1,
    FRAME_HEADERS = 3,
    FRAME_BODY = 5,
};

static const char *const frames[] = {
    "pdu",          "request.line",  "response.line", "request.headers", "response.headers",
    "request.body", "response.body",
};

/* One direction of a stream. */
struct side {
    struct nidsd_sip_tx *open; /* the message whose body is arriving */
    uint32_t body_left;
    uint32_t searched; /* unconsumed bytes that hold no end of the line, or then of the head */
    bool has_line;     /* the unconsumed bytes begin with a start line */
    bool lost;         /* lines are skipped, without an event, up to a start line */
};

struct state {
    struct side sides[2];
    bool has_requester;
    uint8_t requester; /* the direction of the requests in the flow's first exchange */
};

static struct nidsd_sip_tx *add_tx(struct nidsd_parser *parser, uint8_t stage)
{
    return (struct nidsd_sip_tx *)nidsd_tx_new_one_way(parser, stage);
}

/* Checks the headers, and returns what Content-Length says. */
static uint32_t survey_headers(struct nidsd_parser *parser, struct nidsd_sip_tx *tx)
{
    bool checks = parser->wanted.events[0] != 0;
    uint64_t length = 0;
    if (!checks && parser->flow->tuple.protocol != IPPROTO_TCP)
        return 0;
    struct nidsd_slice headers = nidsd_sip_headers_of(tx);
    for (struct nidsd_sip_header header; nidsd_sip_next_header(&headers, &header);) {
        if (header.name.length == 0)
            nidsd_tx_event(parser, &tx->head, INVALID_DATA);
        else if (checks && !nidsd_sip_value_is_valid(header.value))
            nidsd_tx_event(parser, &tx->head, INVALID_HEADER_VALUE);
        if (nidsd_sip_header_is(&header, "Content-Length", 'l') &&
            (!nidsd_text_unsigned(header.value, 10, &length) || length > UINT32_MAX))
            length = 0;
    }
    return length;
}

/* The length of the empty line at the end of the head, which one that was cut short lacks. */
static size_t empty_line_length(struct nidsd_slice head)
{
    struct nidsd_slice end = nidsd_slice_after(head, nidsd_max(head.length, 3) - 3);
    if (nidsd_slice_is(end, "\n\r\n"))
        return 2;
    return nidsd_slice_is(nidsd_slice_after(end, 1), "\n\n");
}

/* The text has a start line, and at least the whole head. */
static struct nidsd_sip_tx *open_message(struct nidsd_parser *parser, struct nidsd_slice text,
                                         size_t head_length)
{
    struct nidsd_sip_tx *tx = add_tx(parser, NIDSD_SIP_STAGE_HEAD);
    if (!tx)
        return NULL;
    nidsd_parser_append(parser, &tx->text, text);
    struct nidsd_slice head = nidsd_slice_first(text, head_length);
    tx->headers_start = nidsd_min(nidsd_slice_find(head, '\n') + 1, head.length);
    tx->headers_end = head.length - empty_line_length(head);
    tx->body_start = head.length;
    tx->is_response = nidsd_slice_starts_nocase(text, "SIP/");

    struct state *state = parser->app->own;
    uint8_t requester = parser->direction ^ tx->is_response;
    if (!state->has_requester)
        state->requester = requester;
    state->has_requester = true;
    tx->is_reversed = requester != state->requester;
    return tx;
}

static void mark_frames(struct nidsd_parser *parser, const struct nidsd_sip_tx *tx, uint64_t start,
                        uint64_t body_length)
{
    uint64_t end = start + tx->body_start + body_length;
    nidsd_frame_mark(parser, FRAME_PDU, start, end, &tx->head);
    nidsd_frame_mark(parser, FRAME_LINE + tx->is_response, start, start + tx->headers_start,
                     &tx->head);
    nidsd_frame_mark(parser, FRAME_HEADERS + tx->is_response, start + tx->headers_start,
                     start + tx->headers_end, &tx->head);
    if (body_length)
        nidsd_frame_mark(parser, FRAME_BODY + tx->is_response, start + tx->body_start, end,
                         &tx->head);
}

static size_t leading_line_ends(struct nidsd_slice text)
{
    size_t count = 0;
    while (count < text.length && (text.data[count] == '\r' || text.data[count] == '\n'))
        count++;
    return count;
}

/* What has no start line is left alone: keep-alives and STUN share the port. */
static void parse_datagram(struct nidsd_parser *parser, struct nidsd_slice input)
{
    size_t start = leading_line_ends(input);
    struct nidsd_slice text = nidsd_slice_after(input, start);
    struct nidsd_sip_line line;
    if (!nidsd_sip_read_line(text, &line)) {
        nidsd_frame_mark(parser, FRAME_PDU, 0, input.length, NULL);
        return;
    }
    size_t head_length = nidsd_sip_head_length(text, 0);
    struct nidsd_sip_tx *tx = open_message(parser, text, head_length ? head_length : text.length);
    if (!tx)
        return;
    if (!head_length)
        nidsd_tx_event(parser, &tx->head, INCOMPLETE_DATA);
    survey_headers(parser, tx);
    mark_frames(parser, tx, start, text.length - tx->body_start);
    tx->head.stage[parser->direction] = NIDSD_SIP_STAGE_DONE;
}

static struct side *side_of(const struct nidsd_parser *parser)
{
    return &((struct state *)parser->app->own)->sides[parser->direction];
}

static void close_message(struct nidsd_parser *parser, struct side *side)
{
    if (side->open)
        side->open->head.stage[parser->direction] = NIDSD_SIP_STAGE_DONE;
    side->open = NULL;
    parser->requests |= NIDSD_PARSER_MESSAGE_END;
}

static size_t take_body(struct nidsd_parser *parser, struct side *side, struct nidsd_slice text)
{
    text = nidsd_slice_first(text, side->body_left);
    side->body_left -= text.length;
    struct nidsd_sip_tx *tx = side->open;
    if (!tx)
        return text.length;
    size_t room = MAX_BODY - nidsd_sip_body_of(tx).length;
    bool kept = nidsd_parser_append(parser, &tx->text, nidsd_slice_first(text, room));
    if (text.length > room)
        nidsd_tx_event(parser, &tx->head, BODY_TOO_LONG);
    if (!kept || text.length > room || side->body_left == 0)
        close_message(parser, side);
    return text.length;
}

/* Rules still see what there is of a head that does not end. */
static void take_broken_head(struct nidsd_parser *parser, struct side *side,
                             struct nidsd_slice text, enum event event)
{
    side->open = open_message(parser, text, text.length);
    if (side->open)
        nidsd_tx_event(parser, &side->open->head, event);
    close_message(parser, side);
    *side = (struct side){ .lost = true };
}

static size_t take_head(struct nidsd_parser *parser, struct side *side, struct nidsd_slice text,
                        uint64_t offset)
{
    text = nidsd_slice_first(text, MAX_HEAD);
    size_t length = nidsd_sip_head_length(text, side->searched);
    side->searched = text.length;
    if (!length && text.length == MAX_HEAD) {
        take_broken_head(parser, side, text, HEADERS_TOO_LONG);
        return text.length;
    }
    if (!length)
        return 0;
    *side = (struct side){ .open = open_message(parser, nidsd_slice_first(text, length), length) };
    if (side->open) {
        side->body_left = survey_headers(parser, side->open);
        mark_frames(parser, side->open, offset, side->body_left);
    }
    if (side->body_left == 0)
        close_message(parser, side);
    return length;
}

/* Consumes a line that starts no message, or notes that it does. */
static size_t find_start_line(struct nidsd_parser *parser, struct side *side,
                              struct nidsd_slice text)
{
    size_t line_ends = leading_line_ends(text);
    if (line_ends)
        return line_ends;
    text = nidsd_slice_first(text, MAX_HEAD);
    size_t end = side->searched + nidsd_slice_find(nidsd_slice_after(text, side->searched), '\n');
    side->searched = end;
    if (end == text.length && end < MAX_HEAD)
        return 0;
    struct nidsd_sip_line line;
    side->has_line = nidsd_sip_read_line(text, &line);
    if (side->has_line)
        return 0;
    struct nidsd_sip_tx *tx = side->lost ? NULL : add_tx(parser, NIDSD_SIP_STAGE_DONE);
    if (tx)
        nidsd_tx_event(parser, &tx->head, end == MAX_HEAD ? HEADERS_TOO_LONG : INVALID_DATA);
    *side = (struct side){ .lost = true };
    parser->requests |= NIDSD_PARSER_MESSAGE_END;
    return end;
}

static size_t parse_stream(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct side *side = side_of(parser);
    size_t consumed = 0;
    while (consumed < input.length) {
        struct nidsd_slice text = nidsd_slice_after(input, consumed);
        size_t taken = 0;
        if (side->body_left)
            taken = take_body(parser, side, text);
        else if (!side->has_line)
            taken = find_start_line(parser, side, text);
        if (side->has_line)
            taken = take_head(parser, side, text, parser->offset + consumed);
        if (!taken)
            break;
        consumed += taken;
    }
    return consumed;
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (parser->flow->tuple.protocol == IPPROTO_TCP)
        return parse_stream(parser, input);
    parse_datagram(parser, input);
    return input.length;
}

static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    struct side *side = side_of(parser);
    if (side->has_line)
        take_broken_head(parser, side, unconsumed, INCOMPLETE_DATA);
    else if (side->open)
        close_message(parser, side);
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct side *side = side_of(parser);
    uint32_t body_left = side->body_left;
    finish(parser, unconsumed);
    if (length <= body_left)
        *side = (struct side){ .body_left = body_left - length };
    else
        *side = (struct side){ .lost = true };
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct state *state = parser->app->own;
    struct nidsd_sip_tx *message = (struct nidsd_sip_tx *)tx;
    for (size_t direction = 0; direction < 2; direction++) {
        if (state->sides[direction].open == message)
            state->sides[direction].open = NULL;
    }
    nidsd_bytes_release(parser->pool, &message->text);
}

const struct nidsd_protocol nidsd_protocol_sip = {
    .name = "sip",
    .transports = NIDSD_OVER_TCP | NIDSD_OVER_UDP,
    .udp_port = NIDSD_SIP_PORT,
    .probe = nidsd_sip_probe,
    .state_size = sizeof(struct state),
    .tx_size = sizeof(struct nidsd_sip_tx),
    .done_stage = { NIDSD_SIP_STAGE_DONE, NIDSD_SIP_STAGE_DONE },
    .log_stage = { NIDSD_SIP_STAGE_DONE, NIDSD_SIP_STAGE_DONE },
    .logs_as_packet = true,
    .parse = parse,
    .gap = gap,
    .finish = finish,
    .release_tx = release_tx,
    .fields = nidsd_sip_fields,
    .field_count = NIDSD_SIP_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << HEADERS_TOO_LONG | 1ULL << BODY_TOO_LONG,
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_sip_describe,
    .log_options = nidsd_sip_log_options,
};
