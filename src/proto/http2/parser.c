/* Cuts a direction's bytes into frames. Bodies and header blocks are passed on as they come. */
#include "proto/frame.h"
#include "proto/http2/http2.h"

enum {
    HEADER_TABLE_SIZE = 1, /* a setting */
    GOAWAY_SIZE = 8,
};

static bool is_block(const struct nidsd_http2_frame *frame)
{
    return frame->type == NIDSD_HTTP2_HEADERS || frame->type == NIDSD_HTTP2_PUSH_PROMISE ||
           frame->type == NIDSD_HTTP2_CONTINUATION;
}

static bool is_padded(const struct nidsd_http2_frame *frame)
{
    return (frame->flags & NIDSD_HTTP2_PADDED) && frame->type != NIDSD_HTTP2_CONTINUATION &&
           (frame->type == NIDSD_HTTP2_DATA || is_block(frame));
}

/* How much of the payload must be there before the frame is begun. */
static size_t lead_of(const struct nidsd_http2_frame *frame)
{
    switch (frame->type) {
    case NIDSD_HTTP2_DATA:
        return is_padded(frame);
    case NIDSD_HTTP2_HEADERS:
        return is_padded(frame) +
               (frame->flags & NIDSD_HTTP2_HAS_PRIORITY ? NIDSD_HTTP2_PRIORITY_SIZE : 0);
    case NIDSD_HTTP2_PUSH_PROMISE:
        return is_padded(frame) + sizeof(uint32_t);
    case NIDSD_HTTP2_PRIORITY:
        return NIDSD_HTTP2_PRIORITY_SIZE;
    case NIDSD_HTTP2_RST_STREAM:
    case NIDSD_HTTP2_WINDOW_UPDATE:
        return sizeof(uint32_t);
    case NIDSD_HTTP2_GOAWAY:
        return GOAWAY_SIZE;
    case NIDSD_HTTP2_SETTINGS:
        return nidsd_min(frame->length, NIDSD_HTTP2_USUAL_FRAME);
    default:
        return 0;
    }
}

static bool has_valid_length(const struct nidsd_http2_frame *frame)
{
    bool fixed = frame->type == NIDSD_HTTP2_PRIORITY || frame->type == NIDSD_HTTP2_RST_STREAM ||
                 frame->type == NIDSD_HTTP2_WINDOW_UPDATE;
    return fixed ? frame->length == lead_of(frame) : frame->length >= lead_of(frame);
}

void nidsd_http2_take_settings(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                               struct nidsd_slice payload)
{
    struct nidsd_http2_reader *peer = &nidsd_http2_state_of(parser)->readers[!parser->direction];
    struct nidsd_cursor cursor = nidsd_cursor_of(payload);
    if (tx)
        tx->has_settings |= 1 << parser->direction;
    while (cursor.left >= NIDSD_HTTP2_SETTING_SIZE) {
        uint64_t id = nidsd_cursor_be16(&cursor);
        uint32_t value = nidsd_cursor_be32(&cursor);
        if (id == HEADER_TABLE_SIZE)
            nidsd_hpack_announce(&peer->hpack, value);
        nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_SETTING, id << 32 | value);
    }
}

static void read_priority(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                          struct nidsd_cursor *lead)
{
    nidsd_cursor_skip(lead, sizeof(uint32_t));
    nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_PRIORITY, nidsd_cursor_u8(lead));
}

/* A reset stream stays open, as what the peer has sent meanwhile still belongs to it. */
static void read_reset(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                       struct nidsd_cursor *lead)
{
    nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_ERROR, nidsd_cursor_be32(lead));
    if (tx)
        nidsd_http2_content_end(parser, tx, parser->direction, NIDSD_FILE_TRUNCATED);
}

static void read_lead(struct nidsd_parser *parser, struct nidsd_http2_reader *reader,
                      struct nidsd_cursor *lead)
{
    struct nidsd_http2_tx *tx = reader->tx;
    switch (reader->frame.type) {
    case NIDSD_HTTP2_DATA:
        if (reader->frame.stream_id == 0)
            nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_DATA_ON_STREAM_ZERO);
        break;
    case NIDSD_HTTP2_HEADERS:
        if (reader->frame.flags & NIDSD_HTTP2_HAS_PRIORITY)
            read_priority(parser, tx, lead);
        break;
    case NIDSD_HTTP2_PRIORITY:
        read_priority(parser, tx, lead);
        break;
    case NIDSD_HTTP2_RST_STREAM:
        read_reset(parser, tx, lead);
        break;
    case NIDSD_HTTP2_SETTINGS:
        nidsd_http2_take_settings(parser, tx, nidsd_cursor_rest(lead));
        break;
    case NIDSD_HTTP2_GOAWAY:
        nidsd_cursor_skip(lead, sizeof(uint32_t));
        nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_ERROR, nidsd_cursor_be32(lead));
        break;
    case NIDSD_HTTP2_WINDOW_UPDATE:
        nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_WINDOW, nidsd_http2_read_31_bits(lead));
        break;
    default:
        break;
    }
}

/* Lets go of the transaction, once its frame or its header block is over. */
static void leave_tx(struct nidsd_parser *parser, struct nidsd_http2_reader *reader)
{
    struct nidsd_http2_tx *tx = reader->tx;
    if (tx && !tx->is_listed)
        nidsd_http2_close(parser, tx);
    else if (tx && reader->ends_stream)
        nidsd_http2_end_message(parser, tx, NIDSD_FILE_CLOSED);
    reader->tx = NULL;
    reader->in_block = reader->block_lost = reader->ends_stream = false;
}

static void mark_frames(struct nidsd_parser *parser, const struct nidsd_http2_reader *reader,
                        uint64_t offset)
{
    const struct nidsd_tx *tx = reader->tx ? &reader->tx->base : NULL;
    uint64_t payload = offset + NIDSD_HTTP2_HEADER_SIZE;
    uint64_t end = payload + reader->frame.length;
    nidsd_frame_mark(parser, NIDSD_HTTP2_FRAME_HDR, offset, payload, tx);
    nidsd_frame_mark(parser, NIDSD_HTTP2_FRAME_DATA, payload, end, tx);
    nidsd_frame_mark(parser, NIDSD_HTTP2_FRAME_PDU, offset, end, tx);
}

static void enter_tx(struct nidsd_parser *parser, struct nidsd_http2_reader *reader,
                     struct nidsd_cursor *lead)
{
    const struct nidsd_http2_frame *frame = &reader->frame;
    if (reader->in_block && frame->type == NIDSD_HTTP2_CONTINUATION)
        return;
    if (reader->in_block) {
        nidsd_http2_raise(parser, reader->tx, NIDSD_HTTP2_EVENT_EXTRA_HEADER_DATA);
        nidsd_http2_take_fragment(parser, nidsd_slice_text(""), true);
        leave_tx(parser, reader);
    }
    if (frame->type == NIDSD_HTTP2_SETTINGS && frame->length == 0)
        return;
    bool is_promise = frame->type == NIDSD_HTTP2_PUSH_PROMISE;
    uint32_t id = is_promise ? nidsd_http2_read_31_bits(lead) : frame->stream_id;
    reader->in_block = is_block(frame);
    reader->tx = nidsd_http2_stream(parser, id, is_block(frame) || frame->type == NIDSD_HTTP2_DATA);
    reader->ends_stream = (frame->flags & NIDSD_HTTP2_END_STREAM) &&
                          (frame->type == NIDSD_HTTP2_DATA || frame->type == NIDSD_HTTP2_HEADERS);
    if (frame->type == NIDSD_HTTP2_CONTINUATION)
        nidsd_http2_raise(parser, reader->tx, NIDSD_HTTP2_EVENT_STRAY_CONTINUATION);
}

static void count_frame(struct nidsd_parser *parser, const struct nidsd_http2_reader *reader)
{
    struct nidsd_http2_tx *tx = reader->tx;
    if (!tx)
        return;
    if (++tx->messages[parser->direction].frame_count >
        nidsd_setting(parser->settings, NIDSD_SETTING_HTTP2_MAX_FRAMES))
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_TOO_MANY_FRAMES);
    if (reader->frame.type != NIDSD_HTTP2_DATA &&
        reader->frame.length > nidsd_setting(parser->settings, NIDSD_SETTING_HTTP2_MAX_BLOCK))
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_LONG_FRAME);
    nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_TYPE, reader->frame.type);
}

/* These steps consume from the input, and return false if they need more. */

static bool begin_frame(struct nidsd_parser *parser, struct nidsd_http2_reader *reader,
                        struct nidsd_slice *input, uint64_t offset)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(*input);
    struct nidsd_http2_frame frame = nidsd_http2_read_frame(&cursor);
    size_t lead_length = nidsd_min(lead_of(&frame), frame.length);
    struct nidsd_cursor lead = nidsd_cursor_of(nidsd_cursor_take(&cursor, lead_length));
    if (cursor.failed)
        return false;
    *input = nidsd_cursor_rest(&cursor);
    reader->frame = frame;
    reader->phase = NIDSD_HTTP2_IN_FRAME;
    reader->left = frame.length - lead_length;
    uint8_t padding = is_padded(&frame) ? nidsd_cursor_u8(&lead) : 0;
    reader->padding = padding <= reader->left ? padding : 0;
    reader->left -= reader->padding;

    enter_tx(parser, reader, &lead);
    count_frame(parser, reader);
    mark_frames(parser, reader, offset);
    if (padding != reader->padding)
        nidsd_http2_raise(parser, reader->tx, NIDSD_HTTP2_EVENT_BAD_FRAME_DATA);
    if (has_valid_length(&frame))
        read_lead(parser, reader, &lead);
    else
        nidsd_http2_raise(parser, reader->tx, NIDSD_HTTP2_EVENT_BAD_FRAME_LENGTH);
    return true;
}

static bool ends_block(const struct nidsd_http2_reader *reader)
{
    return reader->left == 0 && (reader->frame.flags & NIDSD_HTTP2_END_HEADERS);
}

static void take_payload(struct nidsd_parser *parser, struct nidsd_http2_reader *reader,
                         struct nidsd_slice bytes)
{
    reader->left -= bytes.length;
    if (reader->in_block)
        nidsd_http2_take_fragment(parser, bytes, ends_block(reader));
    else if (reader->frame.type == NIDSD_HTTP2_DATA && reader->tx && reader->tx->stream_id)
        nidsd_http2_content_take(parser, reader->tx, bytes);
}

/* What is left of the frame is padding. */
static void end_payload(struct nidsd_parser *parser, struct nidsd_http2_reader *reader)
{
    if (!reader->in_block || ends_block(reader))
        leave_tx(parser, reader);
    reader->phase = NIDSD_HTTP2_AT_FRAME;
}

static bool read_payload(struct nidsd_parser *parser, struct nidsd_http2_reader *reader,
                         struct nidsd_slice *input)
{
    if (reader->left && input->length == 0)
        return false;
    struct nidsd_slice bytes = nidsd_slice_first(*input, reader->left);
    *input = nidsd_slice_after(*input, bytes.length);
    take_payload(parser, reader, bytes);
    if (reader->left == 0)
        end_payload(parser, reader);
    return true;
}

static bool skip_padding(struct nidsd_http2_reader *reader, struct nidsd_slice *input)
{
    size_t count = nidsd_min(reader->padding, input->length);
    *input = nidsd_slice_after(*input, count);
    reader->padding -= count;
    return reader->padding == 0;
}

static void raise_for_connection(struct nidsd_parser *parser, enum nidsd_http2_event event)
{
    struct nidsd_http2_tx *tx = nidsd_http2_stream(parser, 0, false);
    nidsd_http2_raise(parser, tx, event);
    if (tx)
        nidsd_http2_close(parser, tx);
}

/* In mid-stream, a direction starts at any frame, or within one. */
static bool read_start(struct nidsd_parser *parser, struct nidsd_http2_reader *reader,
                       struct nidsd_slice *input)
{
    struct nidsd_slice preface = nidsd_slice_text(NIDSD_HTTP2_PREFACE);
    struct nidsd_slice start = nidsd_slice_first(*input, preface.length);
    bool from_client = parser->direction == NIDSD_TO_SERVER;
    if (from_client && nidsd_slice_equal(start, nidsd_slice_first(preface, start.length))) {
        if (start.length < preface.length)
            return false;
        *input = nidsd_slice_after(*input, preface.length);
        reader->phase = NIDSD_HTTP2_AT_FRAME;
        return true;
    }
    struct nidsd_cursor cursor = nidsd_cursor_of(*input);
    struct nidsd_http2_frame frame = nidsd_http2_read_frame(&cursor);
    if (cursor.failed)
        return false;
    uint32_t highest = nidsd_http2_state_of(parser)->highest_stream_id;
    bool is_frame = (frame.type == NIDSD_HTTP2_SETTINGS && frame.stream_id == 0) ||
                    nidsd_http2_is_plausible(frame, highest ? highest : frame.stream_id);
    if (!is_frame)
        raise_for_connection(parser, from_client ? NIDSD_HTTP2_EVENT_BAD_PREFACE
                                                 : NIDSD_HTTP2_EVENT_BAD_FRAME_HEADER);
    reader->phase = is_frame ? NIDSD_HTTP2_AT_FRAME : NIDSD_HTTP2_LOST;
    return true;
}

static bool find_frame(struct nidsd_parser *parser, struct nidsd_http2_reader *reader,
                       struct nidsd_slice *input)
{
    uint32_t highest = nidsd_http2_state_of(parser)->highest_stream_id;
    for (; input->length >= NIDSD_HTTP2_HEADER_SIZE; *input = nidsd_slice_after(*input, 1)) {
        struct nidsd_cursor cursor = nidsd_cursor_of(*input);
        if (input->data[0] == 0 &&
            nidsd_http2_is_plausible(nidsd_http2_read_frame(&cursor), highest)) {
            reader->phase = NIDSD_HTTP2_AT_FRAME;
            return true;
        }
    }
    return false;
}

size_t nidsd_http2_parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    struct nidsd_slice rest = input;
    for (bool more = true; more;) {
        switch (reader->phase) {
        case NIDSD_HTTP2_AT_START:
            more = read_start(parser, reader, &rest);
            break;
        case NIDSD_HTTP2_AT_FRAME:
            more = skip_padding(reader, &rest) &&
                   begin_frame(parser, reader, &rest, parser->offset + input.length - rest.length);
            break;
        case NIDSD_HTTP2_IN_FRAME:
            more = read_payload(parser, reader, &rest);
            if (reader->phase == NIDSD_HTTP2_AT_FRAME)
                parser->requests |= NIDSD_PARSER_MESSAGE_END;
            break;
        default:
            more = find_frame(parser, reader, &rest);
        }
    }
    return input.length - rest.length;
}

void nidsd_http2_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    if (reader->phase == NIDSD_HTTP2_IN_FRAME) {
        uint64_t lost = nidsd_min(length, reader->left);
        if (reader->in_block)
            nidsd_http2_lose_block(parser);
        else if (reader->frame.type == NIDSD_HTTP2_DATA && reader->tx)
            nidsd_http2_content_gap(parser, reader->tx, lost);
        reader->left -= lost;
        length -= lost;
        if (reader->left == 0)
            end_payload(parser, reader);
    }
    if (length <= reader->padding) {
        reader->padding -= length;
        return;
    }
    /* Whole frames may be gone, with parts of any body and changes to the table. */
    nidsd_http2_lose_block(parser);
    leave_tx(parser, reader);
    nidsd_http2_damage_all(parser);
    reader->padding = 0;
    reader->phase = NIDSD_HTTP2_LOST;
}

void nidsd_http2_finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    nidsd_http2_lose_block(parser);
    reader->ends_stream = false;
    leave_tx(parser, reader);
    nidsd_http2_end_all(parser);
}
