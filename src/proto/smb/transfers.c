/* Puts the chunks of a file in order. */
#include "proto/smb/handles.h"
#include "proto/smb/payload.h"

/* Whatever the settings say, as each new chunk is compared with those that wait. */
enum {
    MAX_CHUNKS = 1024
};

struct nidsd_smb_chunk {
    struct nidsd_smb_chunk *next;
    uint64_t offset;
    uint32_t length;
    struct nidsd_bytes bytes; /* empty if only the file's size is wanted */
};

/* Records give a file what Suricata's do, which differs by version and direction. */
static void describe(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                     const struct nidsd_smb_handle *handle, const struct nidsd_smb_handle *tree)
{
    bool is_read = parser->direction == NIDSD_TO_CLIENT;
    bool is_smb1 = tx->header.version == 1;
    if (is_smb1) {
        tx->header.command = is_read ? NIDSD_SMB1_READ_ANDX : NIDSD_SMB1_WRITE_ANDX;
        tx->header.session = tx->header.tree = 0;
    }
    if (handle->has_name || is_read != is_smb1)
        nidsd_smb_name_file(parser, tx, handle->key);
    tx->key = handle->key;
    tx->has_key = true;
    nidsd_smb_note_share(parser, tx, tree);
    if (tree && (is_read || is_smb1))
        nidsd_parser_append(parser, &tx->texts[NIDSD_SMB_SHARE], nidsd_bytes_slice(&tree->name));
}

struct nidsd_smb_tx *nidsd_smb_transfer_of(struct nidsd_parser *parser,
                                           const struct nidsd_smb_header *header,
                                           struct nidsd_smb_handle *handle,
                                           const struct nidsd_smb_handle *tree)
{
    if (handle->transfers[parser->direction])
        return handle->transfers[parser->direction];
    struct nidsd_smb_tx *tx = nidsd_smb_tx_new(parser, header, NIDSD_SMB_FILE);
    if (!tx)
        return NULL;
    describe(parser, tx, handle, tree);
    handle->transfers[parser->direction] = tx;
    tx->transfer.handle = handle;
    tx->transfer.direction = parser->direction;
    tx->transfer.file =
        nidsd_file_open(parser, &tx->head, parser->direction, nidsd_smb_text(tx, NIDSD_SMB_NAME));
    return tx;
}

bool nidsd_smb_transfer_admit(struct nidsd_parser *parser, struct nidsd_smb_tx *tx, uint64_t offset,
                              uint32_t length)
{
    struct nidsd_smb_transfer *transfer = &tx->transfer;
    transfer->growing = NULL;
    if (offset < transfer->next)
        nidsd_tx_event(parser, &tx->head, NIDSD_SMB_FILE_OVERLAP);
    if (offset <= transfer->next)
        return false;
    bool is_read = transfer->direction == NIDSD_TO_CLIENT;
    uint64_t most_bytes =
        nidsd_setting(parser->settings, is_read ? NIDSD_SETTING_SMB_READ_QUEUE_SIZE
                                                : NIDSD_SETTING_SMB_WRITE_QUEUE_SIZE);
    uint64_t most_chunks =
        nidsd_setting(parser->settings, is_read ? NIDSD_SETTING_SMB_READ_QUEUE_COUNT
                                                : NIDSD_SETTING_SMB_WRITE_QUEUE_COUNT);
    if (most_bytes && transfer->queued_bytes + length > most_bytes) {
        nidsd_tx_event(parser, &tx->head,
                       is_read ? NIDSD_SMB_READ_QUEUE_SIZE : NIDSD_SMB_WRITE_QUEUE_SIZE);
        return false;
    }
    if (transfer->queued_chunks >= nidsd_min(most_chunks ? most_chunks : MAX_CHUNKS, MAX_CHUNKS)) {
        nidsd_tx_event(parser, &tx->head,
                       is_read ? NIDSD_SMB_READ_QUEUE_COUNT : NIDSD_SMB_WRITE_QUEUE_COUNT);
        return false;
    }
    return true;
}

/* Their turn may never come, so rules see them at once, apart from the file. */
static void add_strays(struct nidsd_parser *parser, struct nidsd_smb_transfer *transfer,
                       uint64_t offset, struct nidsd_slice bytes)
{
    const struct nidsd_file *file = transfer->file;
    if (bytes.length == 0 || !file ||
        !nidsd_field_wanted(parser, transfer->direction, NIDSD_FILE_FIELD_DATA))
        return;
    if (!transfer->strays.window) {
        /* They start at their own offset, so that they cannot pass for the file's start. */
        transfer->strays = (struct nidsd_body){
            .minimum = file->body.minimum,
            .window = file->body.window,
            .at_once = file->body.at_once,
            .size = offset,
            .inspected = offset,
        };
    }
    nidsd_body_append(parser, &transfer->strays, bytes);
}

static void drop_first_chunk(struct nidsd_parser *parser, struct nidsd_smb_transfer *transfer)
{
    struct nidsd_smb_chunk *chunk = transfer->queue;
    transfer->queue = chunk->next;
    transfer->growing = NULL;
    transfer->queued_bytes -= chunk->length;
    transfer->queued_chunks--;
    nidsd_bytes_release(parser->pool, &chunk->bytes);
    nidsd_pool_give(parser->pool, chunk, sizeof(*chunk));
}

static void drain(struct nidsd_parser *parser, struct nidsd_smb_tx *tx)
{
    struct nidsd_smb_transfer *transfer = &tx->transfer;
    while (transfer->queue && transfer->queue->offset <= transfer->next) {
        const struct nidsd_smb_chunk *chunk = transfer->queue;
        size_t known = nidsd_min(transfer->next - chunk->offset, chunk->length);
        if (chunk->bytes.length == chunk->length)
            nidsd_file_add(parser, &tx->head, transfer->file,
                           nidsd_slice_after(nidsd_bytes_slice(&chunk->bytes), known));
        else
            nidsd_file_count(transfer->file, chunk->length - known);
        transfer->next += chunk->length - known;
        drop_first_chunk(parser, transfer);
    }
}

/* The chunk that a payload has begun, or a new one. Only one payload is under way at a time. */
static struct nidsd_smb_chunk *chunk_for(struct nidsd_parser *parser,
                                         struct nidsd_smb_transfer *transfer, uint64_t offset)
{
    if (transfer->growing)
        return transfer->growing;
    struct nidsd_smb_chunk *chunk = nidsd_parser_take(parser, sizeof(*chunk));
    if (!chunk)
        return NULL;
    struct nidsd_smb_chunk **link = &transfer->queue;
    while (*link && (*link)->offset <= offset)
        link = &(*link)->next;
    *chunk = (struct nidsd_smb_chunk){ .next = *link, .offset = offset };
    *link = transfer->growing = chunk;
    transfer->queued_chunks++;
    return chunk;
}

static bool enqueue(struct nidsd_parser *parser, struct nidsd_smb_transfer *transfer,
                    uint64_t offset, struct nidsd_slice bytes)
{
    struct nidsd_smb_chunk *chunk = chunk_for(parser, transfer, offset);
    if (!chunk || (nidsd_file_wants_bytes(transfer->file) &&
                   !nidsd_parser_append(parser, &chunk->bytes, bytes)))
        return false;
    chunk->length += bytes.length;
    transfer->queued_bytes += bytes.length;
    return true;
}

void nidsd_smb_transfer_add(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                            struct nidsd_smb_payload *payload, struct nidsd_slice bytes)
{
    struct nidsd_smb_transfer *transfer = &tx->transfer;
    if (payload->offset > transfer->next) {
        add_strays(parser, transfer, payload->offset, bytes);
        if (payload->may_queue && bytes.length)
            payload->may_queue = enqueue(parser, transfer, payload->offset, bytes);
        return;
    }
    struct nidsd_slice again = nidsd_slice_first(bytes, transfer->next - payload->offset);
    struct nidsd_slice fresh = nidsd_slice_after(bytes, again.length);
    add_strays(parser, transfer, payload->offset, again);
    nidsd_file_add(parser, &tx->head, transfer->file, fresh);
    transfer->next += fresh.length;
    if (payload->left == 0)
        drain(parser, tx);
}

void nidsd_smb_transfer_gap(struct nidsd_parser *parser, struct nidsd_smb_tx *tx, uint64_t offset,
                            uint32_t length)
{
    struct nidsd_smb_transfer *transfer = &tx->transfer;
    if (offset > transfer->next || offset + length <= transfer->next)
        return;
    nidsd_file_gap(parser, transfer->file, offset + length - transfer->next);
    transfer->next = offset + length;
    drain(parser, tx);
}

void nidsd_smb_transfer_close(struct nidsd_parser *parser, struct nidsd_smb_tx *tx)
{
    if (!tx)
        return;
    nidsd_file_close(parser, &tx->head, tx->transfer.file, NIDSD_FILE_CLOSED);
    if (tx->header.version == 2)
        nidsd_smb_set_status(tx, &(struct nidsd_smb_header){ .status = 0 });
    nidsd_smb_tx_end(parser, tx);
}

static void detach(struct nidsd_parser *parser, struct nidsd_smb_transfer *transfer)
{
    while (transfer->queue)
        drop_first_chunk(parser, transfer);
    if (transfer->handle)
        transfer->handle->transfers[transfer->direction] = NULL;
    transfer->handle = NULL;
}

void nidsd_smb_transfer_stop(struct nidsd_parser *parser, struct nidsd_smb_tx *tx)
{
    nidsd_file_close(parser, &tx->head, tx->transfer.file, NIDSD_FILE_TRUNCATED);
    detach(parser, &tx->transfer);
}

void nidsd_smb_transfer_release(struct nidsd_parser *parser, struct nidsd_smb_tx *tx)
{
    detach(parser, &tx->transfer);
    nidsd_body_release(parser->pool, &tx->transfer.strays);
}
