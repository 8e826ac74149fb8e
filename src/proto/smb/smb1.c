/* SMB 1's chains of commands, and those that carry no data (MS-CIFS and MS-SMB, section 2.2). */
#include "proto/smb/handles.h"
#include "proto/smb/payload.h"

enum {
    FLAG_RESPONSE = 0x80,
    FLAG2_NT_STATUS = 0x4000,
    FLAG2_UNICODE = 0x8000,
    MAX_CHAIN = 32,
    DIALECT_FORMAT = 2,
    NT_NEGOTIATE_WORDS = 17,
    EXTENDED_SETUP_WORDS = 12,
    NT_SETUP_WORDS = 13,
    EXTENDED_SETUP_RESPONSE_WORDS = 4,
    /* From the end of the chaining words of a write request and a read response. */
    WRITE_DATA_OFFSET_PLACE = 18,
    READ_DATA_OFFSET_PLACE = 8,
    LONGEST_DATA_HEAD = NIDSD_SMB1_HEADER_SIZE + 31,
};

void nidsd_smb1_read_header(struct nidsd_smb_message *message, struct nidsd_slice bytes)
{
    struct nidsd_smb_header *header = &message->header;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, 4);
    header->version = 1;
    header->command = nidsd_cursor_u8(&cursor);
    header->status = nidsd_cursor_le32(&cursor);
    message->is_response = nidsd_cursor_u8(&cursor) & FLAG_RESPONSE;
    uint16_t flags = nidsd_cursor_le16(&cursor);
    header->dos_status = !(flags & FLAG2_NT_STATUS);
    message->unicode = flags & FLAG2_UNICODE;
    nidsd_cursor_skip(&cursor, 12); /* the high half of the process ID, and the signature */
    header->tree = nidsd_cursor_le16(&cursor);
    header->message_id = (uint64_t)nidsd_cursor_le16(&cursor) << 16;
    header->session = nidsd_cursor_le16(&cursor);
    header->message_id |= nidsd_cursor_le16(&cursor);
    message->tree = (struct nidsd_smb_key){ 0, header->tree };
}

/* Only a lone read or write is taken as it comes. In a chain, commands may lie after the data. */
size_t nidsd_smb1_head_size(const struct nidsd_smb_message *message, struct nidsd_slice bytes)
{
    bool is_read = message->is_response;
    if (message->header.command != (is_read ? NIDSD_SMB1_READ_ANDX : NIDSD_SMB1_WRITE_ANDX))
        return message->length;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, NIDSD_SMB1_HEADER_SIZE + 1);
    uint8_t next = nidsd_cursor_u8(&cursor);
    nidsd_cursor_skip(&cursor, 3 + (is_read ? READ_DATA_OFFSET_PLACE : WRITE_DATA_OFFSET_PLACE));
    size_t start = nidsd_cursor_le16(&cursor);
    if (cursor.failed || next != NIDSD_SMB1_NO_COMMAND)
        return message->length;
    /* A write to a pipe may start with its message's length. */
    return nidsd_max(start, LONGEST_DATA_HEAD) + sizeof(uint16_t) + NIDSD_SMB_DATA_PROBED;
}

static struct nidsd_slice take_string(struct nidsd_cursor *cursor, size_t width)
{
    struct nidsd_slice rest = nidsd_cursor_rest(cursor);
    size_t length = 0;
    while (length + width <= rest.length && (rest.data[length] || rest.data[length + width - 1]))
        length += width;
    nidsd_cursor_skip(cursor, nidsd_min(length + width, rest.length));
    return nidsd_slice_first(rest, length);
}

/* A string in the message's encoding, up to its NUL or the cursor's end. */
static struct nidsd_slice take_text(const struct nidsd_smb_message *message,
                                    struct nidsd_cursor *cursor)
{
    if (message->unicode && cursor->left && (cursor->pos - message->head.data) % 2)
        nidsd_cursor_skip(cursor, 1);
    return take_string(cursor, message->unicode ? 2 : 1);
}

/* A string after the byte that gives its format. */
static struct nidsd_slice take_path(const struct nidsd_smb_message *message,
                                    struct nidsd_cursor *cursor)
{
    nidsd_cursor_skip(cursor, 1);
    return take_text(message, cursor);
}

struct nidsd_smb_key nidsd_smb1_file(struct nidsd_parser *parser,
                                     const struct nidsd_smb_message *message, uint16_t fid)
{
    if (message->is_related)
        return nidsd_smb_reader(parser)->related_file;
    return (struct nidsd_smb_key){ 0, fid };
}

static bool negotiate_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block)
{
    struct nidsd_smb_tx *tx = nidsd_smb_negotiation(parser, 1);
    if (tx) {
        nidsd_smb_flow_event(parser, NIDSD_SMB_DUPLICATE_NEGOTIATE);
        return true;
    }
    tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_NEGOTIATE);
    bool has_dialects = block->bytes.left;
    while (tx && block->bytes.left) {
        uint8_t format = nidsd_cursor_u8(&block->bytes);
        struct nidsd_slice dialect = take_string(&block->bytes, 1);
        if (format != DIALECT_FORMAT || dialect.length == 0)
            nidsd_tx_event(parser, &tx->head, NIDSD_SMB_MALFORMED_DIALECTS);
        nidsd_smb_add_item(parser, &tx->texts[NIDSD_SMB_DIALECTS], dialect);
    }
    return has_dialects;
}

static bool negotiate_response(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                               struct nidsd_smb1_block *block)
{
    size_t index = nidsd_cursor_le16(&block->words);
    if (block->words.failed)
        return false;
    for (struct nidsd_slice rest = nidsd_smb_text(tx, NIDSD_SMB_DIALECTS); rest.length; index--) {
        struct nidsd_slice dialect = nidsd_slice_split(&rest, 0);
        if (index == 0)
            nidsd_smb_set_dialect(parser, dialect);
    }
    if (block->word_count == NT_NEGOTIATE_WORDS)
        nidsd_smb_set_guid(parser, tx, nidsd_cursor_take(&block->bytes, NIDSD_SMB_GUID_SIZE));
    return true;
}

static void read_natives(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_smb_tx *tx, struct nidsd_cursor *bytes)
{
    struct nidsd_bytes *texts = tx->texts + parser->direction;
    tx->session.has_natives[parser->direction] = true;
    nidsd_smb_add_text(parser, &texts[NIDSD_SMB_NATIVE_OS], take_text(message, bytes));
    nidsd_smb_add_text(parser, &texts[NIDSD_SMB_NATIVE_LM], take_text(message, bytes));
}

static bool session_setup_request(struct nidsd_parser *parser,
                                  const struct nidsd_smb_message *message,
                                  struct nidsd_smb1_block *block)
{
    nidsd_cursor_skip(&block->words, 10); /* limits and the session's key */
    size_t length = nidsd_cursor_le16(&block->words);
    if (block->word_count == NT_SETUP_WORDS)
        length += nidsd_cursor_le16(&block->words); /* a second password */
    struct nidsd_slice secret = nidsd_cursor_take(&block->bytes, length);
    if (block->words.failed || block->bytes.failed)
        return false;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_SESSION_SETUP);
    if (!tx)
        return true;
    if (block->word_count == EXTENDED_SETUP_WORDS) {
        nidsd_smb_read_security(parser, tx, secret);
    } else {
        take_text(message, &block->bytes); /* the account */
        take_text(message, &block->bytes); /* its domain */
    }
    read_natives(parser, message, tx, &block->bytes);
    return true;
}

static void session_setup_response(struct nidsd_parser *parser,
                                   const struct nidsd_smb_message *message, struct nidsd_smb_tx *tx,
                                   struct nidsd_smb1_block *block)
{
    tx->header.session = message->header.session;
    if (block->word_count == EXTENDED_SETUP_RESPONSE_WORDS) {
        nidsd_cursor_skip(&block->words, 2);
        nidsd_cursor_skip(&block->bytes, nidsd_cursor_le16(&block->words));
    }
    if (block->word_count)
        read_natives(parser, message, tx, &block->bytes);
}

static bool tree_connect_request(struct nidsd_parser *parser,
                                 const struct nidsd_smb_message *message,
                                 struct nidsd_smb1_block *block)
{
    nidsd_cursor_skip(&block->words, 2);
    nidsd_cursor_skip(&block->bytes, nidsd_cursor_le16(&block->words)); /* the password */
    struct nidsd_slice path = take_text(message, &block->bytes);
    if (block->words.failed || block->bytes.failed)
        return false;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_TREE_CONNECT);
    if (!tx)
        return true;
    tx->header.tree = 0;
    nidsd_smb_note_name(parser, message, &tx->texts[NIDSD_SMB_UTF8_NAME], path);
    /* Rules written for Suricata expect only one of the two leading backslashes. */
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_NAME],
                       nidsd_slice_after(path, nidsd_slice_starts(path, "\\")));
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_SERVICE], take_string(&block->bytes, 1));
    return true;
}

static void tree_connect_response(struct nidsd_parser *parser,
                                  const struct nidsd_smb_message *message, struct nidsd_smb_tx *tx,
                                  struct nidsd_smb1_block *block)
{
    struct nidsd_slice service = take_string(&block->bytes, 1);
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_SERVICE + NIDSD_TO_CLIENT], service);
    tx->tree.is_pipe = nidsd_slice_is(service, "IPC");
    tx->tree.is_printer = nidsd_slice_starts(service, "LPT");
    nidsd_smb_tree_connected(parser, message, tx);
}

static bool nt_create_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block)
{
    nidsd_cursor_skip(&block->words, 31); /* up to the share access */
    uint32_t disposition = nidsd_cursor_le32(&block->words);
    uint32_t options = nidsd_cursor_le32(&block->words);
    if (block->words.failed)
        return false;
    nidsd_smb_create_request(parser, message, take_text(message, &block->bytes), disposition,
                             options);
    return true;
}

static bool is_old_open(uint16_t command)
{
    return command == NIDSD_SMB1_OPEN_ANDX || command == NIDSD_SMB1_OPEN ||
           command == NIDSD_SMB1_CREATE || command == NIDSD_SMB1_CREATE_NEW;
}

static void old_open_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                             struct nidsd_smb1_block *block)
{
    struct nidsd_slice name = message->header.command == NIDSD_SMB1_OPEN_ANDX
                                  ? take_text(message, &block->bytes)
                                  : take_path(message, &block->bytes);
    nidsd_smb_open_request(parser, message, NIDSD_SMB_GENERIC, name);
}

static bool open_response(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                          struct nidsd_cursor *words)
{
    bool is_nt = tx->kind == NIDSD_SMB_CREATE;
    nidsd_cursor_skip(words, is_nt); /* the oplock */
    uint16_t fid = nidsd_cursor_le16(words);
    if (is_nt) {
        nidsd_cursor_skip(words, 4);
        for (size_t i = 0; i < NIDSD_COUNT_OF(tx->create.times); i++)
            tx->create.times[i] = nidsd_smb_le64(words);
        nidsd_cursor_skip(words, 4);
        tx->create.size = nidsd_smb_le64(words);
        struct nidsd_cursor rest = *words;
        tx->create.end_of_file = nidsd_smb_le64(&rest);
    }
    if (!words->failed)
        nidsd_smb_opened(parser, tx, (struct nidsd_smb_key){ 0, fid });
    return !words->failed;
}

static bool close_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_smb1_block *block)
{
    uint16_t fid = nidsd_cursor_le16(&block->words);
    if (!block->words.failed)
        nidsd_smb_close_request(parser, message, nidsd_smb1_file(parser, message, fid));
    return !block->words.failed;
}

static bool rename_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                           struct nidsd_smb1_block *block)
{
    struct nidsd_slice from = take_path(message, &block->bytes);
    struct nidsd_slice to = take_path(message, &block->bytes);
    if (block->bytes.failed)
        return false;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_RENAME);
    if (tx) {
        nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_NAME], from);
        nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_NEW_NAME], to);
        nidsd_smb_note_file(parser, message, tx, from);
        nidsd_smb_note_name(parser, message, &tx->texts[NIDSD_SMB_UTF8_NEW_NAME], to);
    }
    return true;
}

static void generic_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                            struct nidsd_smb1_block *block)
{
    uint16_t command = message->header.command;
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_GENERIC);
    if (tx && command == NIDSD_SMB1_DELETE)
        nidsd_smb_note_file(parser, message, tx, take_path(message, &block->bytes));
    /* These have no response, or need not have one. */
    if (tx && (command == NIDSD_SMB1_NT_CANCEL || command == NIDSD_SMB1_LOCKING_ANDX ||
               command == NIDSD_SMB1_TRANS_SECONDARY || command == NIDSD_SMB1_TRANS2_SECONDARY ||
               command == NIDSD_SMB1_NT_TRANS_SECONDARY))
        nidsd_smb_tx_end(parser, tx);
}

static bool take_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_smb1_block *block)
{
    bool is_sound = true;
    switch (message->header.command) {
    case NIDSD_SMB1_NEGOTIATE:
        return negotiate_request(parser, message, block);
    case NIDSD_SMB1_SESSION_SETUP_ANDX:
        return session_setup_request(parser, message, block);
    case NIDSD_SMB1_TREE_CONNECT_ANDX:
        return tree_connect_request(parser, message, block);
    case NIDSD_SMB1_NT_CREATE_ANDX:
        return nt_create_request(parser, message, block);
    case NIDSD_SMB1_CLOSE:
        return close_request(parser, message, block);
    case NIDSD_SMB1_RENAME:
        return rename_request(parser, message, block);
    case NIDSD_SMB1_READ_ANDX:
        return nidsd_smb1_read_request(parser, message, block);
    case NIDSD_SMB1_WRITE_ANDX:
    case NIDSD_SMB1_WRITE_AND_CLOSE:
        return nidsd_smb1_write_request(parser, message, block);
    case NIDSD_SMB1_TRANS:
        return nidsd_smb1_trans_request(parser, message, block);
    case NIDSD_SMB1_TRANS2:
        return nidsd_smb1_trans2_request(parser, message, block);
    case NIDSD_SMB1_READ:
    case NIDSD_SMB1_LOCK_AND_READ:
        is_sound = nidsd_smb1_read_request(parser, message, block);
        break;
    case NIDSD_SMB1_WRITE:
    case NIDSD_SMB1_WRITE_AND_UNLOCK:
        is_sound = nidsd_smb1_write_request(parser, message, block);
        break;
    case NIDSD_SMB1_TRANS_SECONDARY:
        is_sound = nidsd_smb1_trans_secondary(parser, message, block);
        break;
    default:
        break;
    }
    if (is_old_open(message->header.command))
        old_open_request(parser, message, block);
    else
        generic_request(parser, message, block);
    return is_sound;
}

static bool answer(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                   struct nidsd_smb_tx *tx, struct nidsd_smb1_block *block)
{
    uint16_t command = message->header.command;
    if (tx->kind == NIDSD_SMB_SESSION_SETUP)
        session_setup_response(parser, message, tx, block);
    if (command == NIDSD_SMB1_CLOSE || command == NIDSD_SMB1_WRITE_AND_CLOSE)
        nidsd_smb_close_response(parser, message, tx);
    /* In a chain, the status is that of the last command. */
    if (message->header.status && !message->has_next)
        return true;
    if (command == NIDSD_SMB1_TREE_DISCONNECT)
        nidsd_smb_tree_disconnected(parser, message);
    if (tx->kind == NIDSD_SMB_TREE_CONNECT)
        tree_connect_response(parser, message, tx, block);
    if (tx->kind == NIDSD_SMB_NEGOTIATE)
        return negotiate_response(parser, tx, block);
    if (tx->kind == NIDSD_SMB_CREATE || is_old_open(command))
        return open_response(parser, tx, &block->words);
    return true;
}

static bool take_response(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_smb1_block *block)
{
    uint16_t command = message->header.command;
    bool is_sound = true;
    if (command == NIDSD_SMB1_TRANS)
        return nidsd_smb1_trans_response(parser, message, block);
    if (command == NIDSD_SMB1_READ_ANDX || command == NIDSD_SMB1_READ ||
        command == NIDSD_SMB1_LOCK_AND_READ)
        is_sound = nidsd_smb1_read_response(parser, message, block);
    struct nidsd_smb_tx *tx = command == NIDSD_SMB1_NEGOTIATE
                                  ? nidsd_smb_negotiation(parser, 1)
                                  : nidsd_smb_request_of(parser, &message->header);
    if (!tx || tx->kind == NIDSD_SMB_DCERPC)
        return is_sound;
    nidsd_smb_set_status(tx, &message->header);
    is_sound &= answer(parser, message, tx, block);
    nidsd_smb_tx_end(parser, tx);
    return is_sound;
}

static bool can_chain(uint16_t command)
{
    return command == NIDSD_SMB1_LOCKING_ANDX || command == NIDSD_SMB1_NT_CREATE_ANDX ||
           (command >= NIDSD_SMB1_OPEN_ANDX && command <= NIDSD_SMB1_WRITE_ANDX) ||
           (command >= NIDSD_SMB1_SESSION_SETUP_ANDX && command <= NIDSD_SMB1_TREE_CONNECT_ANDX);
}

/* Its bytes may be fewer than their count says. */
static bool read_block(const struct nidsd_smb_message *message, size_t offset,
                       struct nidsd_smb1_block *block)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(message->head);
    nidsd_cursor_skip(&cursor, offset);
    block->word_count = nidsd_cursor_u8(&cursor);
    block->words = nidsd_cursor_of(nidsd_cursor_take(&cursor, (size_t)2 * block->word_count));
    bool has_words = !cursor.failed;
    size_t count = nidsd_cursor_le16(&cursor);
    block->bytes = nidsd_cursor_of(nidsd_slice_first(nidsd_cursor_rest(&cursor), count));
    return has_words;
}

void nidsd_smb1_take(struct nidsd_parser *parser, struct nidsd_smb_message *message)
{
    bool to_client = parser->direction == NIDSD_TO_CLIENT;
    if (to_client && !message->is_response && message->header.command == NIDSD_SMB1_LOCKING_ANDX)
        return; /* this is how a server breaks an oplock */
    if (message->is_response != to_client) {
        nidsd_smb_flow_event(parser, to_client ? NIDSD_SMB_REQUEST_TO_CLIENT
                                               : NIDSD_SMB_RESPONSE_TO_SERVER);
        if (to_client) /* whereas a server may ignore the flag, and act on it */
            return;
    }
    size_t offset = NIDSD_SMB1_HEADER_SIZE;
    for (unsigned count = 0; count < MAX_CHAIN; count++) {
        struct nidsd_smb1_block block;
        uint16_t command = message->header.command;
        if (!read_block(message, offset, &block))
            break;
        uint8_t next = NIDSD_SMB1_NO_COMMAND;
        size_t next_offset = 0;
        if (can_chain(command) && block.word_count >= 2) {
            next = nidsd_cursor_le16(&block.words) & UINT8_MAX;
            next_offset = nidsd_cursor_le16(&block.words);
        }
        message->has_next = next != NIDSD_SMB1_NO_COMMAND && next_offset >= NIDSD_SMB1_HEADER_SIZE;
        if (!(to_client ? take_response : take_request)(parser, message, &block))
            break;
        if (!message->has_next)
            return;
        message->is_related |= command == NIDSD_SMB1_NT_CREATE_ANDX || is_old_open(command);
        message->header.command = next;
        offset = next_offset;
    }
    nidsd_smb_malformed(parser, &message->header);
}
