#include "proto/smb/payload.h"

#include "proto/smb/handles.h"

static struct nidsd_slice data_in_head(const struct nidsd_smb_message *message,
                                       struct nidsd_smb_span span)
{
    return nidsd_slice_first(nidsd_slice_after(message->head, span.start), span.length);
}

void nidsd_smb_payload_add(struct nidsd_parser *parser, struct nidsd_smb_payload *payload,
                           struct nidsd_slice bytes)
{
    struct nidsd_smb_handle *handle = nidsd_smb_file_handle(parser, payload->key);
    payload->left -= bytes.length;
    if (!handle) {
        payload->left = 0;
    } else if (payload->to_pipe) {
        if (!nidsd_smb_pipe_add(parser, handle, &payload->header, bytes, payload->left == 0))
            payload->left = 0;
    } else {
        struct nidsd_smb_tx *tx = nidsd_smb_transfer_of(parser, &payload->header, handle, NULL);
        if (tx)
            nidsd_smb_transfer_add(parser, tx, payload, bytes);
        payload->offset += bytes.length;
    }
}

void nidsd_smb_payload_gap(struct nidsd_parser *parser, struct nidsd_smb_payload *payload,
                           uint32_t length)
{
    const struct nidsd_smb_handle *handle =
        nidsd_smb_handle_find(&nidsd_smb_state(parser)->files, payload->key);
    if (!payload->to_pipe && handle && handle->transfers[parser->direction])
        nidsd_smb_transfer_gap(parser, handle->transfers[parser->direction], payload->offset,
                               length);
    payload->offset += length;
    payload->left = payload->to_pipe ? 0 : payload->left - length;
    payload->may_queue = false;
}

static void start(struct nidsd_parser *parser, struct nidsd_smb_payload payload,
                  struct nidsd_slice first)
{
    nidsd_smb_payload_add(parser, &payload, first);
    if (payload.left)
        nidsd_smb_reader(parser)->payload = payload;
}

bool nidsd_smb_take_pipe_data(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb_key key, struct nidsd_smb_span span)
{
    struct nidsd_slice first = data_in_head(message, span);
    const struct nidsd_smb_handle *handle =
        nidsd_smb_handle_find(&nidsd_smb_state(parser)->files, key);
    if (first.length == 0 || !nidsd_smb_pipe_accepts(parser, handle, first))
        return false;
    start(parser,
          (struct nidsd_smb_payload){ message->header, key, .left = span.length, .to_pipe = true },
          first);
    return true;
}

/* Where the tree's connect was not seen, the first data tells. */
static bool is_pipe(const struct nidsd_smb_handle *tree, const struct nidsd_smb_handle *handle,
                    struct nidsd_slice first)
{
    struct nidsd_dcerpc_pdu pdu;
    if (tree)
        return tree->is_pipe;
    if (handle->pipe || handle->transfers[0] || handle->transfers[1])
        return handle->pipe;
    return nidsd_dcerpc_read_pdu(first, &pdu) && pdu.type <= NIDSD_DCERPC_RTS;
}

static void take_data(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                      const struct nidsd_smb_read *place, struct nidsd_smb_span span)
{
    struct nidsd_slice first = data_in_head(message, span);
    struct nidsd_smb_handles *trees = &nidsd_smb_state(parser)->trees;
    struct nidsd_smb_handle *handle = nidsd_smb_file_handle(parser, place->key);
    if (!handle)
        return;
    if (is_pipe(nidsd_smb_handle_find(trees, place->tree), handle, first)) {
        nidsd_smb_take_pipe_data(parser, message, place->key, span);
        return;
    }
    struct nidsd_smb_tx *tx = handle->transfers[parser->direction];
    if (tx && tx->transfer.at_end && span.length) /* it is read again, or has grown */
        nidsd_smb_transfer_close(parser, tx);
    tx = nidsd_smb_transfer_of(parser, &message->header, handle,
                               nidsd_smb_handle_find(trees, message->tree));
    if (!tx)
        return;
    /* The last offset of all means the file's end. No file reaches those from 2^63 on. */
    uint64_t offset = place->offset > INT64_MAX ? tx->transfer.next : place->offset;
    struct nidsd_smb_payload payload = { message->header, place->key, offset, span.length };
    payload.may_queue = nidsd_smb_transfer_admit(parser, tx, offset, span.length);
    start(parser, payload, first);
}

static bool is_too_large(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_smb_span span)
{
    bool is_read = parser->direction == NIDSD_TO_CLIENT;
    uint64_t agreed = nidsd_smb_state(parser)->max_sizes[parser->direction];
    uint64_t allowed = nidsd_setting(parser->settings, is_read ? NIDSD_SETTING_SMB_MAX_READ_SIZE
                                                               : NIDSD_SETTING_SMB_MAX_WRITE_SIZE);
    bool exceeds = (agreed && span.length > agreed) || (allowed && span.length > allowed);
    if (nidsd_smb_span_fits(message, span) && (!exceeds || message->header.version == 1))
        return false;
    nidsd_smb_flow_event(parser,
                         is_read ? NIDSD_SMB_READ_RESPONSE_TOO_LARGE : NIDSD_SMB_WRITE_TOO_LARGE);
    return true;
}

void nidsd_smb_take_write(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_smb_key key, uint64_t offset, struct nidsd_smb_span span)
{
    struct nidsd_smb_read place = { .key = key, .tree = message->tree, .offset = offset };
    if (!is_too_large(parser, message, span))
        take_data(parser, message, &place, span);
}

static void reach_end_of_file(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              const struct nidsd_smb_read *read)
{
    const struct nidsd_smb_handle *handle =
        nidsd_smb_handle_find(&nidsd_smb_state(parser)->files, read->key);
    struct nidsd_smb_tx *tx = handle ? handle->transfers[NIDSD_TO_CLIENT] : NULL;
    if (!tx || read->offset > tx->transfer.next) /* earlier reads may be answered later */
        return;
    nidsd_smb_set_status(tx, &message->header);
    tx->transfer.at_end = true;
    nidsd_file_close(parser, &tx->head, tx->transfer.file, NIDSD_FILE_CLOSED);
}

void nidsd_smb_take_read(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_smb_span span)
{
    /* Responses whose requests are unknown are taken for one file, in the order they come. */
    struct nidsd_smb_read read = { .tree = message->tree, .offset = UINT64_MAX };
    bool known = nidsd_smb_read_find(parser, message, true, &read);
    uint32_t status = message->header.status;
    if (status == NIDSD_SMB_STATUS_END_OF_FILE && message->header.version == 2 && known)
        reach_end_of_file(parser, message, &read);
    if ((status && span.length == 0) || is_too_large(parser, message, span))
        return;
    if (known || nidsd_smb_state(parser)->forgot_reads || nidsd_smb_is_one_sided(parser))
        take_data(parser, message, &read, span);
}
