/* SMB 1's reads, writes and transactions. */
#include "proto/smb/handles.h"
#include "proto/smb/payload.h"

enum {
    LONG_READ_WORDS = 12,
    LONG_WRITE_WORDS = 14,
    RAW_MESSAGE_START = 0x0c, /* in a write's mode */
    OLD_DATA_PREFIX = 3,      /* a format and a length */
    SET_PATH_INFORMATION = 6,
    SET_FILE_INFORMATION = 8,
    RENAME_INFORMATION = 1010,
    DISPOSITION_INFORMATION = 1013,
};

enum pipe_function {
    RAW_READ_PIPE = 0x11,
    TRANSACT_PIPE = 0x26,
    RAW_WRITE_PIPE = 0x31,
    READ_PIPE = 0x36,
    WRITE_PIPE = 0x37,
    CALL_PIPE = 0x54,
};

struct transaction {
    struct nidsd_smb_span parameters;
    struct nidsd_smb_span data;
    struct nidsd_cursor setup;
};

bool nidsd_smb1_read_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                             struct nidsd_smb1_block *block)
{
    struct nidsd_cursor *words = &block->words;
    bool is_andx = message->header.command == NIDSD_SMB1_READ_ANDX;
    uint16_t fid = nidsd_cursor_le16(words);
    nidsd_cursor_skip(words, is_andx ? 0 : 2);
    uint64_t offset = nidsd_cursor_le32(words);
    if (is_andx && block->word_count == LONG_READ_WORDS) {
        nidsd_cursor_skip(words, 10); /* counts and a time-out */
        offset |= (uint64_t)nidsd_cursor_le32(words) << 32;
    }
    if (!words->failed)
        nidsd_smb_read_note(parser, message, nidsd_smb1_file(parser, message, fid), offset);
    return !words->failed;
}

/* Of the commands from before AndX, whose data follows a prefix among their bytes. */
static uint32_t old_data_start(const struct nidsd_smb_message *message,
                               const struct nidsd_smb1_block *block, size_t prefix)
{
    return block->bytes.pos - message->head.data + prefix;
}

/* The high half is a reserved field unless both sides can do large transfers. */
static void widen(const struct nidsd_smb_message *message, struct nidsd_smb_span *span,
                  uint16_t high)
{
    struct nidsd_smb_span wide = { span->start, span->length | (uint32_t)high << 16 };
    if (nidsd_smb_span_fits(message, wide))
        *span = wide;
}

bool nidsd_smb1_read_response(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block)
{
    struct nidsd_cursor *words = &block->words;
    struct nidsd_smb_span span = { 0 };
    if (block->word_count == 0 && message->header.status) {
        nidsd_smb_take_read(parser, message, span);
        return true;
    }
    if (message->header.command == NIDSD_SMB1_READ_ANDX) {
        nidsd_cursor_skip(words, 6);
        span.length = nidsd_cursor_le16(words);
        span.start = nidsd_cursor_le16(words);
        widen(message, &span, nidsd_cursor_le16(words));
    } else {
        span.length = nidsd_cursor_le16(words);
        span.start = old_data_start(message, block, OLD_DATA_PREFIX);
    }
    if (!words->failed)
        nidsd_smb_take_read(parser, message, span);
    return !words->failed;
}

static bool write_andx_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                               struct nidsd_smb1_block *block)
{
    struct nidsd_cursor *words = &block->words;
    struct nidsd_smb_key key = nidsd_smb1_file(parser, message, nidsd_cursor_le16(words));
    uint64_t offset = nidsd_cursor_le32(words);
    nidsd_cursor_skip(words, 4);
    uint16_t mode = nidsd_cursor_le16(words);
    nidsd_cursor_skip(words, 2);
    uint16_t high = nidsd_cursor_le16(words);
    struct nidsd_smb_span span = { .length = nidsd_cursor_le16(words) };
    span.start = nidsd_cursor_le16(words);
    if (block->word_count == LONG_WRITE_WORDS)
        offset |= (uint64_t)nidsd_cursor_le32(words) << 32;
    if (words->failed)
        return false;
    widen(message, &span, high);

    const struct nidsd_smb_handle *tree =
        nidsd_smb_handle_find(&nidsd_smb_state(parser)->trees, message->tree);
    if ((mode & RAW_MESSAGE_START) == RAW_MESSAGE_START && tree && tree->is_pipe &&
        span.length >= sizeof(uint16_t)) {
        span.start += sizeof(uint16_t);
        span.length -= sizeof(uint16_t);
    }
    nidsd_smb_take_write(parser, message, key, offset, span);
    return true;
}

bool nidsd_smb1_write_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block)
{
    if (message->header.command == NIDSD_SMB1_WRITE_ANDX)
        return write_andx_request(parser, message, block);
    bool closes = message->header.command == NIDSD_SMB1_WRITE_AND_CLOSE;
    struct nidsd_cursor *words = &block->words;
    struct nidsd_smb_key key = nidsd_smb1_file(parser, message, nidsd_cursor_le16(words));
    struct nidsd_smb_span span = { old_data_start(message, block, closes ? 1 : OLD_DATA_PREFIX),
                                   nidsd_cursor_le16(words) };
    uint32_t offset = nidsd_cursor_le32(words);
    if (words->failed)
        return false;
    if (span.length) /* without data, it sets the file's size */
        nidsd_smb_take_write(parser, message, key, offset, span);
    if (closes)
        nidsd_smb_close_request(parser, message, key);
    return true;
}

static struct nidsd_smb_span read_span(const struct nidsd_smb_message *message,
                                       struct nidsd_cursor *words)
{
    struct nidsd_smb_span span = { .length = nidsd_cursor_le16(words) };
    span.start = nidsd_cursor_le16(words);
    words->failed |= !nidsd_smb_span_fits(message, span);
    return span;
}

static bool read_transaction(const struct nidsd_smb_message *message, struct nidsd_cursor *words,
                             struct transaction *transaction)
{
    nidsd_cursor_skip(words, 18); /* totals, limits, flags and a time-out */
    transaction->parameters = read_span(message, words);
    transaction->data = read_span(message, words);
    size_t setup_words = nidsd_cursor_le16(words) & UINT8_MAX;
    transaction->setup = nidsd_cursor_of(nidsd_cursor_take(words, 2 * setup_words));
    return !words->failed;
}

bool nidsd_smb1_trans_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block)
{
    struct transaction transaction;
    if (!read_transaction(message, &block->words, &transaction))
        return false;
    uint16_t function = nidsd_cursor_le16(&transaction.setup);
    struct nidsd_smb_key key =
        nidsd_smb1_file(parser, message, nidsd_cursor_le16(&transaction.setup));
    if (transaction.setup.failed)
        return true;
    if (function == TRANSACT_PIPE || function == CALL_PIPE || function == READ_PIPE ||
        function == RAW_READ_PIPE || function == WRITE_PIPE || function == RAW_WRITE_PIPE) {
        nidsd_smb_read_note(parser, message, key, 0);
        nidsd_smb_take_pipe_data(parser, message, key, transaction.data);
    }
    return true;
}

bool nidsd_smb1_trans_secondary(struct nidsd_parser *parser,
                                const struct nidsd_smb_message *message,
                                struct nidsd_smb1_block *block)
{
    struct nidsd_smb_read first;
    nidsd_cursor_skip(&block->words, 10); /* the totals and the parameters */
    struct nidsd_smb_span data = read_span(message, &block->words);
    if (!block->words.failed && nidsd_smb_read_find(parser, message, false, &first))
        nidsd_smb_take_pipe_data(parser, message, first.key, data);
    return !block->words.failed;
}

static void fail_transaction(struct nidsd_parser *parser, const struct nidsd_smb_message *message)
{
    struct nidsd_smb_read request;
    struct nidsd_smb_tx *tx = nidsd_smb_request_of(parser, &message->header);
    nidsd_smb_read_find(parser, message, true, &request);
    if (tx) {
        nidsd_smb_set_status(tx, &message->header);
        nidsd_smb_tx_end(parser, tx);
    }
}

bool nidsd_smb1_trans_response(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                               struct nidsd_smb1_block *block)
{
    struct nidsd_cursor *words = &block->words;
    if (block->word_count == 0) { /* an error, or the call for a request's further parts */
        if (message->header.status)
            fail_transaction(parser, message);
        return true;
    }
    nidsd_cursor_skip(words, 2);
    size_t total = nidsd_cursor_le16(words);
    nidsd_cursor_skip(words, 8); /* the parameters */
    struct nidsd_smb_span data = read_span(message, words);
    size_t end = nidsd_cursor_le16(words) + data.length;
    struct nidsd_smb_read request;
    if (!words->failed && nidsd_smb_read_find(parser, message, end >= total, &request))
        nidsd_smb_take_pipe_data(parser, message, request.key, data);
    return !words->failed;
}

static struct nidsd_cursor cursor_at(const struct nidsd_smb_message *message,
                                     struct nidsd_smb_span span)
{
    return nidsd_cursor_of(
        nidsd_slice_first(nidsd_slice_after(message->head, span.start), span.length));
}

/* Only renaming and deleting make a transaction. */
bool nidsd_smb1_trans2_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                               struct nidsd_smb1_block *block)
{
    struct transaction transaction;
    if (!read_transaction(message, &block->words, &transaction))
        return false;
    uint16_t function = nidsd_cursor_le16(&transaction.setup);
    bool by_path = function == SET_PATH_INFORMATION;
    if (!by_path && function != SET_FILE_INFORMATION)
        return true;
    struct nidsd_cursor parameters = cursor_at(message, transaction.parameters);
    uint16_t fid = by_path ? 0 : nidsd_cursor_le16(&parameters);
    uint16_t level = nidsd_cursor_le16(&parameters);
    bool renames = level == RENAME_INFORMATION;
    if (!renames && level != DISPOSITION_INFORMATION)
        return true;

    struct nidsd_cursor data = cursor_at(message, transaction.data);
    struct nidsd_smb_tx *tx = nidsd_smb_set_info_request(parser, message, renames, &data);
    if (!tx)
        return !data.failed;
    struct nidsd_slice name = { 0 };
    if (by_path) {
        name = nidsd_slice_after(nidsd_cursor_rest(&parameters), sizeof(uint32_t));
        nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_NAME], name);
    } else {
        nidsd_smb_name_file(parser, tx, nidsd_smb1_file(parser, message, fid));
    }
    nidsd_smb_note_file(parser, message, tx, name);
    tx->disposition.by_path = by_path;
    return true;
}
