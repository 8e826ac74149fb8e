/* The commands of SMB 2 and 3 (MS-SMB2, section 2.2). */
#include "proto/smb/handles.h"
#include "proto/smb/names.h"
#include "proto/smb/payload.h"

enum {
    FLAG_RESPONSE = 0x01,
    FLAG_ASYNC = 0x02,
    FLAG_RELATED = 0x04,
    WRITE_REQUEST_END = NIDSD_SMB2_HEADER_SIZE + 48,
    READ_RESPONSE_END = NIDSD_SMB2_HEADER_SIZE + 16,
    SHARE_TYPE_PIPE = 2,
    SHARE_TYPE_PRINTER = 3,
    PIPE_TRANSCEIVE = 0x11c017,
    INFO_OF_FILE = 1,
    RENAME_INFORMATION = 10,
    DISPOSITION_INFORMATION = 13,
};

void nidsd_smb2_read_header(struct nidsd_smb_message *message, struct nidsd_slice bytes)
{
    struct nidsd_smb_header *header = &message->header;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, 8); /* the magic, the header's size and the credit charge */
    header->version = 2;
    header->status = nidsd_cursor_le32(&cursor);
    header->command = nidsd_cursor_le16(&cursor);
    nidsd_cursor_skip(&cursor, 2);
    uint32_t flags = nidsd_cursor_le32(&cursor);
    uint32_t next = nidsd_cursor_le32(&cursor);
    header->message_id = nidsd_smb_le64(&cursor);
    uint64_t process_and_tree = nidsd_smb_le64(&cursor);
    header->tree = flags & FLAG_ASYNC ? 0 : process_and_tree >> 32;
    header->session = nidsd_smb_le64(&cursor);

    message->tree = (struct nidsd_smb_key){ header->session, header->tree };
    message->is_response = flags & FLAG_RESPONSE;
    message->is_related = flags & FLAG_RELATED;
    message->has_next = next >= NIDSD_SMB2_HEADER_SIZE && next < message->length;
    if (message->has_next)
        message->length = next;
}

static struct nidsd_cursor body_of(struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, NIDSD_SMB2_HEADER_SIZE + sizeof(uint16_t)); /* the body's size */
    return cursor;
}

static bool has_data(const struct nidsd_smb_message *response)
{
    return response->header.status == 0 ||
           response->header.status == NIDSD_SMB_STATUS_BUFFER_OVERFLOW;
}

/* Of a write request or a read response. */
static struct nidsd_smb_span read_span(struct nidsd_cursor *body, bool is_response)
{
    uint16_t start = nidsd_cursor_le16(body);
    struct nidsd_smb_span span = { nidsd_max(start, WRITE_REQUEST_END), nidsd_cursor_le32(body) };
    if (is_response)
        span.start = nidsd_max(start & UINT8_MAX, READ_RESPONSE_END);
    return span;
}

size_t nidsd_smb2_head_size(const struct nidsd_smb_message *message, struct nidsd_slice bytes)
{
    if (message->header.command != (message->is_response ? NIDSD_SMB2_READ : NIDSD_SMB2_WRITE))
        return message->length;
    struct nidsd_cursor body = body_of(bytes);
    return read_span(&body, message->is_response).start + NIDSD_SMB_DATA_PROBED;
}

static struct nidsd_smb_key read_key(struct nidsd_cursor *body)
{
    struct nidsd_smb_key key = { .first = nidsd_smb_le64(body) };
    key.second = nidsd_smb_le64(body);
    return key;
}

/* Of a request, where all ones mean the file of the command before. */
static struct nidsd_smb_key read_file(struct nidsd_parser *parser, struct nidsd_cursor *body)
{
    struct nidsd_smb_key key = read_key(body);
    struct nidsd_smb_key *related = &nidsd_smb_reader(parser)->related_file;
    if (key.first != UINT64_MAX || key.second != UINT64_MAX)
        *related = key;
    return *related;
}

/* What an offset and a length, of 16 bits each, point to. */
static struct nidsd_slice read_buffer(const struct nidsd_smb_message *message,
                                      struct nidsd_cursor *body)
{
    size_t offset = nidsd_cursor_le16(body);
    size_t length = nidsd_cursor_le16(body);
    return nidsd_smb_bytes_at(message, body, offset, length);
}

static bool negotiate_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_cursor *body)
{
    size_t count = nidsd_cursor_le16(body);
    nidsd_cursor_skip(body, 8); /* the security mode and the capabilities */
    struct nidsd_slice guid = nidsd_cursor_take(body, NIDSD_SMB_GUID_SIZE);
    nidsd_cursor_skip(body, 8);
    struct nidsd_cursor dialects = nidsd_cursor_of(nidsd_cursor_take(body, 2 * count));
    if (body->failed)
        return false;
    if (nidsd_smb_negotiation(parser, 2))
        return true;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_NEGOTIATE);
    if (!tx)
        return true;
    nidsd_smb_set_guid(parser, tx, guid);
    char digits[NIDSD_DECIMAL_SIZE];
    while (dialects.left)
        nidsd_smb_add_item(
            parser, &tx->texts[NIDSD_SMB_DIALECTS],
            nidsd_smb_name(&nidsd_smb2_dialects, nidsd_cursor_le16(&dialects), digits));
    return true;
}

static bool session_setup_request(struct nidsd_parser *parser,
                                  const struct nidsd_smb_message *message,
                                  struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 10); /* flags, the security mode, capabilities and the channel */
    struct nidsd_slice blob = read_buffer(message, body);
    if (body->failed)
        return false;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_SESSION_SETUP);
    if (tx)
        nidsd_smb_read_security(parser, tx, blob);
    return true;
}

static bool tree_connect_request(struct nidsd_parser *parser,
                                 const struct nidsd_smb_message *message, struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 2);
    struct nidsd_slice path = read_buffer(message, body);
    if (body->failed)
        return false;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_TREE_CONNECT);
    if (!tx)
        return true;
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_NAME], path);
    nidsd_smb_note_name(parser, message, &tx->texts[NIDSD_SMB_UTF8_NAME], path);
    return true;
}

static bool create_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                           struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 34); /* up to the share access */
    uint32_t disposition = nidsd_cursor_le32(body);
    uint32_t options = nidsd_cursor_le32(body);
    struct nidsd_slice name = read_buffer(message, body);
    if (body->failed)
        return false;
    nidsd_smb_create_request(parser, message, name, disposition, options);
    return true;
}

static bool close_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 6);
    struct nidsd_smb_key key = read_file(parser, body);
    if (!body->failed)
        nidsd_smb_close_request(parser, message, key);
    return !body->failed;
}

static bool read_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 2);
    uint32_t length = nidsd_cursor_le32(body);
    uint64_t offset = nidsd_smb_le64(body);
    struct nidsd_smb_key key = read_file(parser, body);
    if (body->failed)
        return false;
    uint64_t agreed = nidsd_smb_state(parser)->max_sizes[NIDSD_TO_CLIENT];
    uint64_t most =
        agreed ? agreed : nidsd_setting(parser->settings, NIDSD_SETTING_SMB_MAX_READ_SIZE);
    if (most && length > most)
        nidsd_smb_flow_event(parser, NIDSD_SMB_READ_REQUEST_TOO_LARGE);
    nidsd_smb_read_note(parser, message, key, offset);
    return true;
}

static bool write_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_cursor *body)
{
    struct nidsd_smb_span span = read_span(body, false);
    uint64_t offset = nidsd_smb_le64(body);
    struct nidsd_smb_key key = read_file(parser, body);
    if (!body->failed)
        nidsd_smb_take_write(parser, message, key, offset, span);
    return !body->failed;
}

static struct nidsd_smb_span read_wide_span(const struct nidsd_smb_message *message,
                                            struct nidsd_cursor *body)
{
    struct nidsd_smb_span span = { .start = nidsd_cursor_le32(body) };
    span.length = nidsd_cursor_le32(body);
    body->failed |= !nidsd_smb_span_fits(message, span);
    return span;
}

static bool ioctl_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 2);
    uint32_t function = nidsd_cursor_le32(body);
    struct nidsd_smb_key key = read_file(parser, body);
    struct nidsd_smb_span input = read_wide_span(message, body);
    if (body->failed)
        return false;
    if (function == PIPE_TRANSCEIVE && nidsd_smb_take_pipe_data(parser, message, key, input))
        return true;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_IOCTL);
    if (tx)
        tx->function = function;
    return true;
}

static bool set_info_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                             struct nidsd_cursor *body)
{
    uint8_t type = nidsd_cursor_u8(body);
    uint8_t level = nidsd_cursor_u8(body);
    size_t length = nidsd_cursor_le32(body);
    size_t offset = nidsd_cursor_le32(body) & UINT16_MAX;
    nidsd_cursor_skip(body, 4);
    struct nidsd_smb_key key = read_file(parser, body);
    bool renames = level == RENAME_INFORMATION;
    if (body->failed || type != INFO_OF_FILE || (!renames && level != DISPOSITION_INFORMATION))
        return !body->failed;

    struct nidsd_cursor info = nidsd_cursor_of(nidsd_smb_bytes_at(message, body, offset, length));
    struct nidsd_smb_tx *tx = nidsd_smb_set_info_request(parser, message, renames, &info);
    if (!tx)
        return !info.failed;
    nidsd_smb_name_file(parser, tx, key);
    nidsd_smb_note_file(parser, message, tx, nidsd_slice_of(NULL, 0));
    return true;
}

static bool take_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_cursor *body)
{
    switch (message->header.command) {
    case NIDSD_SMB2_NEGOTIATE:
        return negotiate_request(parser, message, body);
    case NIDSD_SMB2_SESSION_SETUP:
        return session_setup_request(parser, message, body);
    case NIDSD_SMB2_TREE_CONNECT:
        return tree_connect_request(parser, message, body);
    case NIDSD_SMB2_CREATE:
        return create_request(parser, message, body);
    case NIDSD_SMB2_CLOSE:
        return close_request(parser, message, body);
    case NIDSD_SMB2_READ:
        return read_request(parser, message, body);
    case NIDSD_SMB2_WRITE:
        return write_request(parser, message, body);
    case NIDSD_SMB2_IOCTL:
        return ioctl_request(parser, message, body);
    case NIDSD_SMB2_SET_INFO:
        return set_info_request(parser, message, body);
    case NIDSD_SMB2_QUERY_INFO:
        return true;
    default:
        nidsd_smb_request(parser, &message->header, NIDSD_SMB_GENERIC);
        return true;
    }
}

static void check_size(struct nidsd_parser *parser, uint32_t size, enum nidsd_setting setting,
                       enum nidsd_smb_event event)
{
    uint64_t allowed = nidsd_setting(parser->settings, setting);
    if (allowed && size > allowed)
        nidsd_smb_flow_event(parser, event);
}

static bool negotiate_response(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                               struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 2);
    uint16_t dialect = nidsd_cursor_le16(body);
    nidsd_cursor_skip(body, 2);
    struct nidsd_slice guid = nidsd_cursor_take(body, NIDSD_SMB_GUID_SIZE);
    nidsd_cursor_skip(body, 8); /* the capabilities and the largest transaction */
    uint32_t max_read = nidsd_cursor_le32(body);
    uint32_t max_write = nidsd_cursor_le32(body);
    if (body->failed)
        return false;
    char digits[NIDSD_DECIMAL_SIZE];
    nidsd_smb_set_dialect(parser, nidsd_smb_name(&nidsd_smb2_dialects, dialect, digits));
    nidsd_smb_state(parser)->max_sizes[NIDSD_TO_CLIENT] = max_read;
    nidsd_smb_state(parser)->max_sizes[NIDSD_TO_SERVER] = max_write;
    check_size(parser, max_read, NIDSD_SETTING_SMB_MAX_READ_SIZE, NIDSD_SMB_MAX_READ_TOO_LARGE);
    check_size(parser, max_write, NIDSD_SETTING_SMB_MAX_WRITE_SIZE, NIDSD_SMB_MAX_WRITE_TOO_LARGE);
    if (tx)
        nidsd_smb_set_guid(parser, tx, guid);
    return true;
}

static bool tree_connect_response(struct nidsd_parser *parser,
                                  const struct nidsd_smb_message *message, struct nidsd_smb_tx *tx,
                                  struct nidsd_cursor *body)
{
    tx->tree.type = nidsd_cursor_u8(body);
    tx->tree.is_pipe = tx->tree.type == SHARE_TYPE_PIPE;
    tx->tree.is_printer = tx->tree.type == SHARE_TYPE_PRINTER;
    if (!body->failed)
        nidsd_smb_tree_connected(parser, message, tx);
    return !body->failed;
}

static bool create_response(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                            struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 6); /* the oplock and the action */
    for (size_t i = 0; i < NIDSD_COUNT_OF(tx->create.times); i++)
        tx->create.times[i] = nidsd_smb_le64(body);
    nidsd_cursor_skip(body, 8); /* the allocated size */
    tx->create.size = tx->create.end_of_file = nidsd_smb_le64(body);
    nidsd_cursor_skip(body, 8);
    struct nidsd_smb_key key = read_key(body);
    if (!body->failed)
        nidsd_smb_opened(parser, tx, key);
    return !body->failed;
}

static bool read_response(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_cursor *body)
{
    struct nidsd_smb_span span = { 0 };
    if (has_data(message))
        span = read_span(body, true);
    if (!body->failed)
        nidsd_smb_take_read(parser, message, span);
    return !body->failed;
}

static bool transceive_response(struct nidsd_parser *parser,
                                const struct nidsd_smb_message *message, struct nidsd_cursor *body)
{
    nidsd_cursor_skip(body, 2);
    uint32_t function = nidsd_cursor_le32(body);
    struct nidsd_smb_key key = read_key(body);
    nidsd_cursor_skip(body, 8); /* the input */
    struct nidsd_smb_span output = read_wide_span(message, body);
    if (!body->failed && function == PIPE_TRANSCEIVE)
        nidsd_smb_take_pipe_data(parser, message, key, output);
    return !body->failed;
}

static bool answer(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                   struct nidsd_smb_tx *tx, struct nidsd_cursor *body)
{
    bool succeeded = message->header.status == 0;
    if (tx->kind == NIDSD_SMB_SESSION_SETUP)
        tx->header.session = message->header.session;
    if (message->header.command == NIDSD_SMB2_CLOSE)
        nidsd_smb_close_response(parser, message, tx);
    if (succeeded && message->header.command == NIDSD_SMB2_TREE_DISCONNECT)
        nidsd_smb_tree_disconnected(parser, message);
    if (succeeded && tx->kind == NIDSD_SMB_TREE_CONNECT)
        return tree_connect_response(parser, message, tx, body);
    if (succeeded && tx->kind == NIDSD_SMB_CREATE)
        return create_response(parser, tx, body);
    return true;
}

static bool take_response(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_cursor *body)
{
    const struct nidsd_smb_header *header = &message->header;
    bool is_final = header->status != NIDSD_SMB_STATUS_PENDING;
    if (header->command == NIDSD_SMB2_READ)
        return !is_final || read_response(parser, message, body);
    if (header->command == NIDSD_SMB2_WRITE) /* a call that it carried has an answer of its own */
        return true;
    bool negotiates = header->command == NIDSD_SMB2_NEGOTIATE;
    struct nidsd_smb_tx *tx =
        negotiates ? nidsd_smb_negotiation(parser, 0) : nidsd_smb_request_of(parser, header);
    if (header->command == NIDSD_SMB2_IOCTL && has_data(message) &&
        (!tx || tx->kind == NIDSD_SMB_DCERPC))
        return transceive_response(parser, message, body);
    bool is_sound = !negotiates || header->status || negotiate_response(parser, tx, body);
    if (!tx)
        return is_sound;
    nidsd_smb_set_status(tx, header);
    if (is_final) {
        is_sound &= answer(parser, message, tx, body);
        nidsd_smb_tx_end(parser, tx);
    }
    return is_sound;
}

void nidsd_smb2_take(struct nidsd_parser *parser, struct nidsd_smb_message *message)
{
    struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    struct nidsd_cursor body = body_of(message->head);
    if (message->is_response != (parser->direction == NIDSD_TO_CLIENT)) {
        nidsd_smb_flow_event(parser, message->is_response ? NIDSD_SMB_RESPONSE_TO_SERVER
                                                          : NIDSD_SMB_REQUEST_TO_CLIENT);
        return;
    }
    if (message->is_related && !message->is_response)
        message->tree = reader->related_tree;
    reader->related_tree = message->tree;
    if (!(message->is_response ? take_response : take_request)(parser, message, &body))
        nidsd_smb_malformed(parser, &message->header);
}
