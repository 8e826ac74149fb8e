#include "proto/smb/handles.h"

#include "proto/smb/payload.h"

static void unlist(struct nidsd_smb_handles *list, const struct nidsd_smb_handle *handle)
{
    *(handle->previous ? &handle->previous->next : &list->first) = handle->next;
    *(handle->next ? &handle->next->previous : &list->last) = handle->previous;
}

static void put_first(struct nidsd_smb_handles *list, struct nidsd_smb_handle *handle)
{
    handle->previous = NULL;
    handle->next = list->first;
    *(list->first ? &list->first->previous : &list->last) = handle;
    list->first = handle;
}

static bool is_handle(const struct nidsd_smb_handle *handle, struct nidsd_smb_key key)
{
    return nidsd_smb_same_key(handle->key, key) || nidsd_smb_same_key(handle->alias, key);
}

struct nidsd_smb_handle *nidsd_smb_handle_find(struct nidsd_smb_handles *list,
                                               struct nidsd_smb_key key)
{
    for (struct nidsd_smb_handle *handle = list->first; handle; handle = handle->next) {
        if (!is_handle(handle, key))
            continue;
        unlist(list, handle);
        put_first(list, handle);
        return handle;
    }
    return NULL;
}

void nidsd_smb_handle_drop(struct nidsd_parser *parser, struct nidsd_smb_handles *list,
                           struct nidsd_smb_handle *handle)
{
    unlist(list, handle);
    list->count--;
    for (size_t side = 0; side < 2; side++) {
        if (handle->transfers[side])
            nidsd_smb_tx_end(parser, handle->transfers[side]);
    }
    nidsd_smb_pipe_free(parser, handle->pipe);
    nidsd_bytes_release(parser->pool, &handle->name);
    nidsd_bytes_release(parser->pool, &handle->utf8_name);
    nidsd_pool_give(parser->pool, handle, sizeof(*handle));
}

static void forget(struct nidsd_parser *parser, struct nidsd_smb_handles *list,
                   struct nidsd_smb_key key)
{
    struct nidsd_smb_handle *handle = nidsd_smb_handle_find(list, key);
    if (handle)
        nidsd_smb_handle_drop(parser, list, handle);
}

/* The key must be new. In a full list, the handle that has lain unused longest makes room. */
static struct nidsd_smb_handle *add(struct nidsd_parser *parser, struct nidsd_smb_handles *list,
                                    struct nidsd_smb_key key, enum nidsd_setting most)
{
    if (list->first && list->count >= nidsd_setting(parser->settings, most)) {
        nidsd_smb_handle_drop(parser, list, list->last);
        parser->counters[NIDSD_COUNTER_SMB_FORGOTTEN]++;
    }
    struct nidsd_smb_handle *handle = nidsd_parser_take(parser, sizeof(*handle));
    if (!handle)
        return NULL;
    *handle = (struct nidsd_smb_handle){
        .key = key,
        .alias = key,
        .serial = nidsd_smb_state(parser)->serial++,
    };
    put_first(list, handle);
    list->count++;
    return handle;
}

/* Replaces any handle with this key by one with the transaction's name. */
static struct nidsd_smb_handle *add_named(struct nidsd_parser *parser,
                                          struct nidsd_smb_handles *list, struct nidsd_smb_key key,
                                          const struct nidsd_smb_tx *tx)
{
    bool is_tree = list == &nidsd_smb_state(parser)->trees;
    forget(parser, list, key);
    struct nidsd_smb_handle *handle =
        add(parser, list, key, is_tree ? NIDSD_SETTING_SMB_MAX_TREES : NIDSD_SETTING_SMB_MAX_FILES);
    if (!handle)
        return NULL;
    handle->has_name =
        nidsd_parser_append(parser, &handle->name, nidsd_smb_text(tx, NIDSD_SMB_NAME));
    nidsd_bytes_append(parser->pool, &handle->utf8_name, nidsd_smb_text(tx, NIDSD_SMB_UTF8_NAME));
    return handle;
}

struct nidsd_smb_handle *nidsd_smb_file_handle(struct nidsd_parser *parser,
                                               struct nidsd_smb_key key)
{
    struct nidsd_smb_handles *files = &nidsd_smb_state(parser)->files;
    struct nidsd_smb_handle *handle = nidsd_smb_handle_find(files, key);
    return handle ? handle : add(parser, files, key, NIDSD_SETTING_SMB_MAX_FILES);
}

void nidsd_smb_name_file(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                         struct nidsd_smb_key key)
{
    const struct nidsd_smb_handle *handle =
        nidsd_smb_handle_find(&nidsd_smb_state(parser)->files, key);
    tx->key = key;
    tx->has_key = true;
    nidsd_parser_append(parser, &tx->texts[NIDSD_SMB_NAME],
                        handle && handle->has_name ? nidsd_bytes_slice(&handle->name)
                                                   : nidsd_slice_text("<unknown>"));
    if (handle)
        nidsd_bytes_append(parser->pool, &tx->texts[NIDSD_SMB_UTF8_NAME],
                           nidsd_bytes_slice(&handle->utf8_name));
}

struct nidsd_smb_tx *nidsd_smb_negotiation(struct nidsd_parser *parser, unsigned version)
{
    for (struct nidsd_smb_tx *tx = nidsd_smb_state(parser)->newest; tx; tx = tx->older) {
        if (tx->kind == NIDSD_SMB_NEGOTIATE && (!version || tx->header.version == version))
            return tx;
    }
    return NULL;
}

void nidsd_smb_set_dialect(struct nidsd_parser *parser, struct nidsd_slice name)
{
    struct nidsd_smb_state *state = nidsd_smb_state(parser);
    state->dialect.length = 0;
    state->has_dialect = nidsd_parser_append(parser, &state->dialect, name);
}

void nidsd_smb_set_guid(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                        struct nidsd_slice guid)
{
    if (guid.length != NIDSD_SMB_GUID_SIZE)
        return;
    memcpy(tx->negotiate.guids[parser->direction], guid.data, guid.length);
    tx->negotiate.has_guid[parser->direction] = true;
}

void nidsd_smb_tree_connected(struct nidsd_parser *parser, const struct nidsd_smb_message *response,
                              struct nidsd_smb_tx *tx)
{
    tx->header.tree = response->header.tree;
    tx->tree.connected = true;
    struct nidsd_smb_handle *tree =
        add_named(parser, &nidsd_smb_state(parser)->trees, response->tree, tx);
    if (!tree)
        return;
    tree->is_pipe = tx->tree.is_pipe;
    tree->is_printer = tx->tree.is_printer;
}

void nidsd_smb_tree_disconnected(struct nidsd_parser *parser,
                                 const struct nidsd_smb_message *response)
{
    forget(parser, &nidsd_smb_state(parser)->trees, response->tree);
}

struct nidsd_smb_tx *nidsd_smb_open_request(struct nidsd_parser *parser,
                                            const struct nidsd_smb_message *message,
                                            enum nidsd_smb_kind kind, struct nidsd_slice name)
{
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, kind);
    if (!tx)
        return NULL;
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_NAME], name);
    nidsd_smb_note_file(parser, message, tx, name);
    struct nidsd_smb_key alias = nidsd_smb_alias(message->header.message_id);
    nidsd_smb_reader(parser)->related_file = alias;
    if (message->has_next)
        add_named(parser, &nidsd_smb_state(parser)->files, alias, tx);
    return tx;
}

void nidsd_smb_create_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_slice name, uint32_t disposition, uint32_t options)
{
    struct nidsd_smb_tx *tx = nidsd_smb_open_request(parser, message, NIDSD_SMB_CREATE, name);
    if (tx) {
        tx->create.disposition = disposition;
        tx->create.options = options;
    }
}

void nidsd_smb_opened(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                      struct nidsd_smb_key key)
{
    struct nidsd_smb_handles *files = &nidsd_smb_state(parser)->files;
    struct nidsd_smb_key alias = nidsd_smb_alias(tx->header.message_id);
    tx->key = key;
    tx->has_key = true;
    forget(parser, files, key);
    struct nidsd_smb_handle *early = nidsd_smb_handle_find(files, alias);
    if (early && nidsd_smb_same_key(early->key, alias))
        early->key = key;
    else
        add_named(parser, files, key, tx);
}

struct nidsd_smb_tx *nidsd_smb_set_info_request(struct nidsd_parser *parser,
                                                const struct nidsd_smb_message *message,
                                                bool renames, struct nidsd_cursor *info)
{
    bool deletes = nidsd_cursor_u8(info) & 1;
    struct nidsd_slice new_name = { 0 };
    if (renames) {
        /* Padding and the root directory. */
        nidsd_cursor_skip(info, message->header.version == 1 ? 7 : 15);
        new_name = nidsd_cursor_take(info, nidsd_cursor_le32(info));
    }
    enum nidsd_smb_kind kind = renames ? NIDSD_SMB_RENAME : NIDSD_SMB_DISPOSITION;
    struct nidsd_smb_tx *tx =
        info->failed ? NULL : nidsd_smb_request(parser, &message->header, kind);
    if (!tx)
        return NULL;
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_NEW_NAME], new_name);
    nidsd_smb_note_name(parser, message, &tx->texts[NIDSD_SMB_UTF8_NEW_NAME], new_name);
    tx->disposition.deletes = deletes;
    return tx;
}

static bool awaits_data(const struct nidsd_smb_state *state, const struct nidsd_smb_handle *handle)
{
    const struct nidsd_smb_read *reads = (const struct nidsd_smb_read *)state->reads.data;
    for (size_t i = 0; i < state->reads.length / sizeof(*reads); i++) {
        if (is_handle(handle, reads[i].key))
            return true;
    }
    const struct nidsd_smb_payload *payload = &state->readers[NIDSD_TO_CLIENT].payload;
    return payload->left && is_handle(handle, payload->key);
}

/* A client need not wait for its reads before it closes the file. */
void nidsd_smb_close_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                             struct nidsd_smb_key key)
{
    struct nidsd_smb_state *state = nidsd_smb_state(parser);
    struct nidsd_smb_handle *handle = nidsd_smb_handle_find(&state->files, key);
    if (handle) {
        nidsd_smb_transfer_close(parser, handle->transfers[NIDSD_TO_SERVER]);
        if (!awaits_data(state, handle))
            nidsd_smb_transfer_close(parser, handle->transfers[NIDSD_TO_CLIENT]);
    }
    struct nidsd_smb_tx *tx = nidsd_smb_request(parser, &message->header, NIDSD_SMB_GENERIC);
    if (tx) {
        tx->key = key;
        tx->has_key = true;
    }
}

void nidsd_smb_close_response(struct nidsd_parser *parser, const struct nidsd_smb_message *response,
                              const struct nidsd_smb_tx *tx)
{
    struct nidsd_smb_handles *files = &nidsd_smb_state(parser)->files;
    struct nidsd_smb_handle *handle = tx->has_key ? nidsd_smb_handle_find(files, tx->key) : NULL;
    if (!handle)
        return;
    nidsd_smb_transfer_close(parser, handle->transfers[NIDSD_TO_CLIENT]);
    /* After a close that failed, the file is still open, if it ever was. */
    if (response->header.status == 0 || handle->key.first == UINT64_MAX)
        nidsd_smb_handle_drop(parser, files, handle);
}

void nidsd_smb_read_note(struct nidsd_parser *parser, const struct nidsd_smb_message *request,
                         struct nidsd_smb_key key, uint64_t offset)
{
    struct nidsd_smb_state *state = nidsd_smb_state(parser);
    struct nidsd_smb_read read = { request->header.message_id, key, request->tree, offset };
    uint64_t most = nidsd_setting(parser->settings, NIDSD_SETTING_SMB_MAX_READS);
    if (state->reads.length && state->reads.length / sizeof(read) >= most) {
        nidsd_bytes_drop_front(&state->reads, sizeof(read));
        state->forgot_reads = true;
        parser->counters[NIDSD_COUNTER_SMB_FORGOTTEN]++;
    }
    nidsd_parser_append(parser, &state->reads, nidsd_slice_of(&read, sizeof(read)));
}

bool nidsd_smb_read_find(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         bool is_last, struct nidsd_smb_read *read)
{
    struct nidsd_bytes *list = &nidsd_smb_state(parser)->reads;
    struct nidsd_smb_read *reads = (struct nidsd_smb_read *)list->data;
    size_t count = list->length / sizeof(*reads);
    for (size_t i = 0; i < count; i++) {
        if (reads[i].message_id != message->header.message_id)
            continue;
        *read = reads[i];
        if (is_last) {
            memmove(reads + i, reads + i + 1, (count - i - 1) * sizeof(*reads));
            list->length -= sizeof(*reads);
        }
        return true;
    }
    return false;
}
