#include "proto/http/framing.h"

#include "proto/http/headers.h"

static bool mentions(struct nidsd_slice text, const char *word)
{
    for (; text.length; text = nidsd_slice_after(text, 1)) {
        if (nidsd_slice_starts_nocase(text, word))
            return true;
    }
    return false;
}

static bool header_mentions(const struct nidsd_http_message *message,
                            enum nidsd_http_header_kind kind, const char *word)
{
    struct nidsd_slice value;
    return nidsd_http_find(message, kind, &value) && mentions(value, word);
}

static void expect_sized_body(struct nidsd_parser *parser, struct nidsd_http_reader *reader,
                              struct nidsd_slice content_length)
{
    if (!nidsd_http_content_length(content_length, &reader->left)) {
        nidsd_http_give_up(parser, nidsd_http_sided(parser, NIDSD_HTTP_EVENT_BAD_CONTENT_LENGTH));
        return;
    }
    reader->content.declared = reader->left;
    reader->phase = reader->left ? NIDSD_HTTP_IN_SIZED_BODY : NIDSD_HTTP_AT_END;
}

static void frame_request(struct nidsd_parser *parser, struct nidsd_http_reader *reader)
{
    const struct nidsd_http_message *request = nidsd_http_request(reader->tx);
    struct nidsd_slice value;
    reader->tx->host_settled = true;
    if (reader->tx->method == NIDSD_HTTP_CONNECT) {
        bool answered = reader->tx->status;
        nidsd_http_end_message(parser);
        reader->phase = answered ? NIDSD_HTTP_AT_MESSAGE : NIDSD_HTTP_AT_TUNNEL;
    } else if (nidsd_http_find(request, NIDSD_HTTP_TRANSFER_ENCODING, &value)) {
        if (mentions(value, "chunked"))
            reader->phase = NIDSD_HTTP_AT_CHUNK_SIZE;
        else
            nidsd_http_give_up(parser, NIDSD_HTTP_EVENT_BAD_TRANSFER_ENCODING);
    } else if (nidsd_http_find(request, NIDSD_HTTP_CONTENT_LENGTH, &value)) {
        expect_sized_body(parser, reader, value);
    } else {
        reader->phase = NIDSD_HTTP_AT_END;
    }
}

static void hand_over(struct nidsd_parser *parser)
{
    nidsd_http_end_message(parser);
    parser->requests |= NIDSD_PARSER_HAND_OVER;
}

/* The final response takes this one's place; its status line stays until then. */
static void await_final_response(struct nidsd_parser *parser, struct nidsd_http_reader *reader)
{
    struct nidsd_http_message *response = &reader->tx->messages[NIDSD_TO_CLIENT];
    struct nidsd_http_tx *tx = reader->tx;
    if (tx->status == 100 && tx->interim_status == 100)
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_SECOND_CONTINUE);
    tx->interim_status = tx->status;
    tx->interim_reason.length = 0;
    if (parser->wanted.rows)
        nidsd_bytes_append(parser->pool, &tx->interim_reason,
                           nidsd_http_word(response, NIDSD_HTTP_REASON));
    response->text.length = response->headers_start;
    response->headers_end = response->headers_start;
    response->headers.length = 0;
    response->joined.length = 0;
    memset(response->known, 0, sizeof(response->known));
    reader->phase = NIDSD_HTTP_AT_STATUS_LINE;
}

/* A client that asked before sending its body, and is refused, does not send it. */
static void apply_refusal(struct nidsd_parser *parser, const struct nidsd_http_tx *tx)
{
    const struct nidsd_http_reader *client = &nidsd_http_state_of(parser)->readers[NIDSD_TO_SERVER];
    const struct nidsd_http_message *request = nidsd_http_request(tx);
    if (tx->status / 100 == 4 && client->tx == tx && client->phase == NIDSD_HTTP_IN_SIZED_BODY &&
        request->length == 0 && header_mentions(request, NIDSD_HTTP_EXPECT, "100-continue"))
        nidsd_http_abandon_request(parser);
}

static void expect_chunks(struct nidsd_parser *parser, struct nidsd_http_reader *reader,
                          struct nidsd_slice transfer_encoding)
{
    const struct nidsd_http_message *response = nidsd_http_response(reader->tx);
    if (!nidsd_slice_is_nocase(transfer_encoding, "chunked"))
        nidsd_http_raise(parser, reader->tx, NIDSD_HTTP_EVENT_ODD_TRANSFER_ENCODING);
    if (!nidsd_slice_is(nidsd_http_word(response, NIDSD_HTTP_PROTOCOL), "HTTP/1.1"))
        nidsd_http_raise(parser, reader->tx, NIDSD_HTTP_EVENT_CHUNKS_IN_OLD_PROTOCOL);
    reader->phase = NIDSD_HTTP_AT_CHUNK_SIZE;
}

static void expect_response_body(struct nidsd_parser *parser, struct nidsd_http_reader *reader)
{
    const struct nidsd_http_message *response = nidsd_http_response(reader->tx);
    struct nidsd_slice value;
    if (nidsd_http_find(response, NIDSD_HTTP_TRANSFER_ENCODING, &value) &&
        mentions(value, "chunked")) {
        expect_chunks(parser, reader, value);
    } else if (nidsd_http_find(response, NIDSD_HTTP_CONTENT_LENGTH, &value)) {
        expect_sized_body(parser, reader, value);
    } else {
        if (header_mentions(response, NIDSD_HTTP_CONTENT_TYPE, "multipart/byteranges"))
            nidsd_http_raise(parser, reader->tx, NIDSD_HTTP_EVENT_BYTE_RANGES);
        reader->phase = NIDSD_HTTP_IN_ENDLESS_BODY;
    }
}

static bool promises_body(const struct nidsd_http_message *message)
{
    struct nidsd_slice value;
    uint64_t length;
    if (message->known[NIDSD_HTTP_TRANSFER_ENCODING])
        return true;
    return nidsd_http_find(message, NIDSD_HTTP_CONTENT_LENGTH, &value) &&
           nidsd_http_content_length(value, &length) && length;
}

static void frame_response(struct nidsd_parser *parser, struct nidsd_http_reader *reader)
{
    struct nidsd_http_tx *tx = reader->tx;
    struct nidsd_http_reader *client = &nidsd_http_state_of(parser)->readers[NIDSD_TO_SERVER];
    bool bodiless = tx->status / 100 == 1 || tx->status == 204 || tx->status == 304;
    bool promised = bodiless && promises_body(nidsd_http_response(tx));
    if (tx->status / 100 == 1 && tx->status != 101 && !promised) {
        await_final_response(parser, reader);
        return;
    }
    if (promised)
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_UNEXPECTED_RESPONSE_BODY);
    if (promised && tx->status == 101)
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_UPGRADE_WITH_BODY);
    nidsd_http_reach_anew(parser, NIDSD_HTTP_HEADERS);
    apply_refusal(parser, tx);
    if (tx->method == NIDSD_HTTP_CONNECT && client->phase == NIDSD_HTTP_AT_TUNNEL)
        client->phase = NIDSD_HTTP_AT_MESSAGE;

    bool tunnel = tx->method == NIDSD_HTTP_CONNECT && tx->status / 100 == 2;
    if (tunnel && tx->base.next) {
        nidsd_http_end_message(parser); /* the client has gone on in HTTP already */
    } else if (tunnel || (tx->status == 101 && !promised)) {
        hand_over(parser);
    } else if (tx->method == NIDSD_HTTP_HEAD || (bodiless && !promised)) {
        reader->phase = NIDSD_HTTP_AT_END;
    } else {
        expect_response_body(parser, reader);
    }
    if (promised && reader->tx && reader->phase != NIDSD_HTTP_AT_END) {
        reader->body_phase = reader->phase;
        reader->phase = NIDSD_HTTP_AT_DOUBTFUL_BODY;
    }
}

void nidsd_http_frame_body(struct nidsd_parser *parser)
{
    struct nidsd_http_reader *reader = nidsd_http_reader_of(parser);
    if (parser->direction == NIDSD_TO_SERVER)
        frame_request(parser, reader);
    else
        frame_response(parser, reader);
    if (reader->tx && reader->phase != NIDSD_HTTP_AT_STATUS_LINE)
        nidsd_http_reach(parser, NIDSD_HTTP_BODY);
}
