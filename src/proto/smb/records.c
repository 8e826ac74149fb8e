/* Cuts a stream into NetBIOS records and those into messages, and finds its place after a gap. */
#include "proto/frame.h"
#include "proto/probe.h"
#include "proto/smb/payload.h"

enum {
    RECORD_HEADER_SIZE = 4,
    MAGIC_SIZE = 4,
    TRANSFORM_HEADER_SIZE = 52,
    /* Enough for an offset and a length of 16 bits each, and for an SMB 1 chain. */
    MAX_HEAD = 132 << 10,
    NETBIOS_PORT = 139,
    DIRECT_PORT = 445,
    SMB1_FLAGS_PLACE = 9,
    SMB2_FLAGS_PLACE = 16,
};

enum record_type {
    SESSION_MESSAGE = 0x00,
    SESSION_REQUEST = 0x81,
    KEEP_ALIVE = 0x85,
};

/* The byte before "SMB". */
enum magic {
    NOT_SMB = 0,
    COMPRESSED = 0xfc,
    ENCRYPTED = 0xfd,
    SMB2 = 0xfe,
    SMB1 = 0xff,
};

/* The first of each layer's frames, which are its whole, its header and its data. */
enum layer {
    NBSS_FRAMES = 0,
    SMB1_FRAMES = 3,
    SMB2_FRAMES = 6,
    SMB3_FRAMES = 9,
};

static enum magic magic_of(struct nidsd_slice message)
{
    if (!nidsd_slice_starts(nidsd_slice_after(message, 1), "SMB") || message.data[0] < COMPRESSED)
        return NOT_SMB;
    return message.data[0];
}

/* The offset of the first record that holds SMB, or the length of the bytes. */
static size_t find_record(struct nidsd_slice bytes)
{
    size_t letters = RECORD_HEADER_SIZE + 1;
    for (size_t place = letters; place < bytes.length; place++) {
        place += nidsd_slice_find(nidsd_slice_after(bytes, place), 'S');
        struct nidsd_cursor record = nidsd_cursor_of(nidsd_slice_after(bytes, place - letters));
        if (nidsd_cursor_u8(&record) == SESSION_MESSAGE &&
            nidsd_cursor_be24(&record) > NIDSD_SMB1_HEADER_SIZE &&
            magic_of(nidsd_cursor_rest(&record)))
            return place - letters;
    }
    return bytes.length;
}

static bool is_own_port(uint16_t port)
{
    return port == NETBIOS_PORT || port == DIRECT_PORT;
}

/* An encrypted message does not say who sent it, but the ports may. */
static enum nidsd_probe_result sender_of(const struct nidsd_probe *probe,
                                         struct nidsd_slice message)
{
    const uint16_t *ports = probe->tuple->ports;
    enum magic magic = magic_of(message);
    struct nidsd_cursor cursor = nidsd_cursor_of(message);
    nidsd_cursor_skip(&cursor, magic == SMB1 ? SMB1_FLAGS_PLACE : SMB2_FLAGS_PLACE);
    bool is_response = nidsd_cursor_u8(&cursor) & (magic == SMB1 ? 0x80 : 0x01);
    if (cursor.failed || magic < SMB2) {
        if (is_own_port(ports[0]) == is_own_port(ports[1]))
            return NIDSD_PROBE_EITHER;
        is_response = is_own_port(ports[probe->direction]);
    }
    return is_response ? NIDSD_PROBE_SERVER : NIDSD_PROBE_CLIENT;
}

/* It starts with the called name, in which each half of a byte is a letter (RFC 1002, 4.1). */
static enum nidsd_probe_result probe_session_request(struct nidsd_slice data)
{
    enum {
        NAME_LETTERS = 32,
        SHORTEST_REQUEST = 2 * (NAME_LETTERS + 2),
    };
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(data, 1));
    uint32_t length = nidsd_cursor_be24(&cursor);
    bool fits = length >= SHORTEST_REQUEST && length <= UINT8_MAX &&
                nidsd_cursor_u8(&cursor) == NAME_LETTERS;
    for (size_t i = 0; fits && i < NAME_LETTERS; i++) {
        uint8_t letter = nidsd_cursor_u8(&cursor);
        fits = letter >= 'A' && letter <= 'P';
    }
    if (cursor.failed)
        return NIDSD_PROBE_MAYBE;
    return fits ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_NO;
}

enum nidsd_probe_result nidsd_smb_probe(const struct nidsd_probe *probe)
{
    struct nidsd_slice data = probe->data;
    struct nidsd_slice message = nidsd_slice_after(data, RECORD_HEADER_SIZE);
    if (data.data[0] == SESSION_MESSAGE) {
        if (magic_of(message))
            return sender_of(probe, message);
        if (nidsd_probe_words(message, "\xffSMB|\xfeSMB|\xfdSMB|\xfcSMB", NIDSD_PROBE_NO))
            return NIDSD_PROBE_MAYBE;
    }
    if (data.data[0] == SESSION_REQUEST) {
        enum nidsd_probe_result result = probe->tuple->ports[1] == NETBIOS_PORT
                                             ? NIDSD_PROBE_CLIENT
                                             : probe_session_request(data);
        if (result != NIDSD_PROBE_NO)
            return result;
    }
    if (!is_own_port(probe->tuple->ports[0]) && !is_own_port(probe->tuple->ports[1]))
        return NIDSD_PROBE_NO;
    /* On its own ports, a flow that is picked up within a record counts too. */
    size_t start = find_record(data);
    if (start == data.length)
        return NIDSD_PROBE_NO;
    return sender_of(probe, nidsd_slice_after(data, start + RECORD_HEADER_SIZE));
}

static void mark_frames(struct nidsd_parser *parser, enum layer layer, uint64_t start,
                        size_t header_size, size_t length)
{
    nidsd_frame_mark(parser, layer, start, start + length, NULL);
    nidsd_frame_mark(parser, layer + 1, start, start + header_size, NULL);
    if (length > header_size)
        nidsd_frame_mark(parser, layer + 2, start + header_size, start + length, NULL);
}

/* The functions below return how many bytes they consume, and 0 to wait for more. */

static size_t begin_record(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t position)
{
    struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    struct nidsd_cursor cursor = nidsd_cursor_of(input);
    uint8_t type = nidsd_cursor_u8(&cursor);
    uint32_t length = nidsd_cursor_be24(&cursor);
    bool is_message = type == SESSION_MESSAGE && length > 0;
    struct nidsd_slice magic =
        nidsd_cursor_take(&cursor, is_message ? nidsd_min(length, MAGIC_SIZE) : 0);
    if (cursor.failed)
        return 0;
    bool is_control = length <= UINT8_MAX && type >= SESSION_REQUEST && type <= KEEP_ALIVE;
    if (is_message ? !magic_of(magic) : type != SESSION_MESSAGE && !is_control) {
        /* Its length cannot be trusted either. */
        if (reader->has_begun)
            nidsd_smb_flow_event(parser, NIDSD_SMB_MALFORMED_DATA);
        reader->lost = true;
        return 1;
    }
    mark_frames(parser, NBSS_FRAMES, position, RECORD_HEADER_SIZE, RECORD_HEADER_SIZE + length);
    reader->has_begun = true;
    *(is_message ? &reader->record_left : &reader->message_left) = length;
    return RECORD_HEADER_SIZE;
}

static size_t find_place(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t position)
{
    size_t start = find_record(input);
    if (start == input.length)
        return input.length - nidsd_min(input.length, RECORD_HEADER_SIZE + MAGIC_SIZE - 1);
    nidsd_smb_reader(parser)->lost = false;
    return start + begin_record(parser, nidsd_slice_after(input, start), position + start);
}

static size_t skip_record(struct nidsd_smb_reader *reader, struct nidsd_slice input)
{
    size_t count = nidsd_min(input.length, reader->record_left);
    reader->message_left = reader->record_left - count;
    reader->record_left = 0;
    return count;
}

static size_t take_message(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t position,
                           bool is_smb1)
{
    struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    size_t header_size = is_smb1 ? NIDSD_SMB1_HEADER_SIZE : NIDSD_SMB2_HEADER_SIZE;
    if (reader->record_left < header_size) {
        nidsd_smb_flow_event(parser, NIDSD_SMB_MALFORMED_DATA);
        return skip_record(reader, input);
    }
    if (input.length < header_size)
        return 0;
    struct nidsd_smb_message message = { .length = reader->record_left };
    (is_smb1 ? nidsd_smb1_read_header : nidsd_smb2_read_header)(&message, input);
    if (!reader->framed)
        mark_frames(parser, is_smb1 ? SMB1_FRAMES : SMB2_FRAMES, position, header_size,
                    message.length);
    reader->framed = true;

    size_t wanted = (is_smb1 ? nidsd_smb1_head_size : nidsd_smb2_head_size)(&message, input);
    wanted = nidsd_min(nidsd_min(wanted, MAX_HEAD), message.length);
    if (input.length < wanted)
        return 0;
    message.head = nidsd_slice_first(input, wanted);
    reader->framed = false;
    reader->record_left -= message.length;
    reader->message_left = message.length - wanted;
    (is_smb1 ? nidsd_smb1_take : nidsd_smb2_take)(parser, &message);
    return wanted;
}

static size_t begin_message(struct nidsd_parser *parser, struct nidsd_slice input,
                            uint64_t position)
{
    struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    if (input.length < nidsd_min(MAGIC_SIZE, reader->record_left))
        return 0;
    enum magic magic = magic_of(nidsd_slice_first(input, reader->record_left));
    if (magic == SMB1 || magic == SMB2)
        return take_message(parser, input, position, magic == SMB1);
    if (magic == ENCRYPTED && reader->record_left >= TRANSFORM_HEADER_SIZE)
        mark_frames(parser, SMB3_FRAMES, position, TRANSFORM_HEADER_SIZE, reader->record_left);
    else if (magic != COMPRESSED)
        nidsd_smb_flow_event(parser, NIDSD_SMB_MALFORMED_DATA);
    return skip_record(reader, input);
}

static size_t continue_message(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    struct nidsd_smb_payload *payload = &reader->payload;
    input = nidsd_slice_first(input, payload->left ? payload->left : reader->message_left);
    if (payload->left)
        nidsd_smb_payload_add(parser, payload, input);
    reader->message_left -= input.length;
    return input.length;
}

size_t nidsd_smb_parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    const struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    size_t consumed = 0;
    while (consumed < input.length) {
        struct nidsd_slice rest = nidsd_slice_after(input, consumed);
        uint64_t position = parser->offset + consumed;
        size_t count;
        if (reader->message_left)
            count = continue_message(parser, rest);
        else if (reader->record_left)
            count = begin_message(parser, rest, position);
        else if (reader->lost)
            count = find_place(parser, rest, position);
        else
            count = begin_record(parser, rest, position);
        if (count == 0)
            break;
        consumed += count;
    }
    return consumed;
}

void nidsd_smb_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    uint64_t missing = unconsumed.length + length;
    uint64_t known = (uint64_t)reader->message_left + reader->record_left;
    reader->gaps++;
    reader->framed = false;
    if (reader->payload.left)
        nidsd_smb_payload_gap(parser, &reader->payload, nidsd_min(missing, reader->payload.left));
    if (missing <= reader->message_left) {
        reader->message_left -= missing;
        return;
    }
    reader->lost = missing > known;
    reader->message_left = known - nidsd_min(missing, known);
    reader->record_left = 0;
}
