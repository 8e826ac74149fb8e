/* What rules can test in an SMB transaction. */
#include "proto/dcerpc/keywords.h"
#include "proto/smb/smb.h"

static const struct nidsd_smb_tx *tx_of(const struct nidsd_field_query *query)
{
    return (const struct nidsd_smb_tx *)query->tx;
}

/* After the file come the bytes that did not fit into it in their turn. */
static struct nidsd_body *get_file_data(struct nidsd_parser *parser,
                                        const struct nidsd_field_query *query)
{
    struct nidsd_smb_tx *tx = (struct nidsd_smb_tx *)query->tx;
    if (query->index == 1 && tx->kind == NIDSD_SMB_FILE &&
        tx->transfer.direction == query->direction && tx->transfer.strays.window)
        return &tx->transfer.strays;
    return nidsd_file_get_data(parser, query);
}

static bool get_share(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      struct nidsd_slice *value)
{
    const struct nidsd_smb_tx *tx = tx_of(query);
    *value = nidsd_smb_text(tx, NIDSD_SMB_NAME);
    return tx->kind == NIDSD_SMB_TREE_CONNECT && !tx->tree.is_pipe;
}

/* Inline, a request is inspected before its response can say what the share is. */
static bool get_pipe(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    const struct nidsd_smb_tx *tx = tx_of(query);
    if (tx->kind != NIDSD_SMB_TREE_CONNECT)
        return false;
    *value = nidsd_smb_text(tx, NIDSD_SMB_NAME);
    if (tx->has_status)
        return tx->tree.is_pipe;
    struct nidsd_slice ipc = nidsd_slice_text("\\IPC$");
    return nidsd_slice_equal_nocase(
        nidsd_slice_after(*value, value->length - nidsd_min(value->length, ipc.length)), ipc);
}

static bool get_ntlmssp(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        struct nidsd_slice *value)
{
    const struct nidsd_smb_tx *tx = tx_of(query);
    *value = nidsd_smb_text(tx, query->argument);
    return tx->kind == NIDSD_SMB_SESSION_SETUP && tx->session.has_ntlmssp;
}

static bool parse_version(struct nidsd_slice value, void *test, struct nidsd_error *err)
{
    uint8_t *version = test;
    value = nidsd_slice_trim(value);
    *version = nidsd_slice_is(value, "1") ? 1 : 2;
    return *version == 1 || nidsd_slice_is(value, "2");
}

static const struct nidsd_test_syntax version_syntax = { "smb.version:1;", sizeof(uint8_t),
                                                         parse_version };

static bool test_version(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         const void *test)
{
    return tx_of(query)->header.version == *(const uint8_t *)test;
}

/* NULL unless the transaction is a call whose request was seen. */
static const struct nidsd_smb_call *request_of(const struct nidsd_field_query *query)
{
    const struct nidsd_smb_tx *tx = tx_of(query);
    return tx->kind == NIDSD_SMB_DCERPC && tx->call.fragments[NIDSD_TO_SERVER] ? &tx->call : NULL;
}

static bool names_interface(const struct nidsd_smb_target *target, const void *test)
{
    return target->has_interface && nidsd_dcerpc_iface_matches(test, &target->interface, true);
}

static bool test_interface(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           const void *test)
{
    const struct nidsd_smb_call *call = request_of(query);
    return call && (names_interface(&call->first, test) || names_interface(&call->latest, test));
}

static bool test_opnum(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       const void *test)
{
    const struct nidsd_smb_call *call = request_of(query);
    return call && (nidsd_dcerpc_opnum_matches(test, call->first.opnum) ||
                    nidsd_dcerpc_opnum_matches(test, call->latest.opnum));
}

static bool get_stub(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    const struct nidsd_smb_tx *tx = tx_of(query);
    if (tx->kind != NIDSD_SMB_DCERPC)
        return false;
    const struct nidsd_smb_stub *stubs = query->argument ? tx->call.bare_stubs : tx->call.stubs;
    *value = nidsd_bytes_slice(&stubs[query->direction].bytes);
    if (!tx->ended)
        *value = nidsd_slice_first(*value, stubs[query->direction].shown);
    return value->length;
}

static bool get_byte_order(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           uint64_t *value)
{
    const struct nidsd_smb_tx *tx = tx_of(query);
    if (tx->kind != NIDSD_SMB_DCERPC)
        return false;
    *value = tx->call.little_endian[query->direction];
    return tx->call.seen[query->direction];
}

#define IN_REQUEST .stage = { NIDSD_SMB_DONE, NIDSD_NEVER }

const struct nidsd_field nidsd_smb_fields[NIDSD_SMB_FIELD_COUNT] = {
    [NIDSD_FILE_FIELD_DATA] = { "file.data|file_data", "What is read from or written to a file",
                                .multiple = true, .body = get_file_data },
    [NIDSD_FILE_FIELD_NAME] = { "file.name", "The file's path in its share", .multiple = true,
                                .bytes = nidsd_file_get_name },
    [NIDSD_FILE_FIELD_MAGIC] = { "file.magic", "The file's type, as libmagic describes it",
                                 .multiple = true, .bytes = nidsd_file_get_magic },
    [NIDSD_SMB_FIELD_SHARE] = { "smb.share|smb_share", "The path of a share that is connected to",
                                IN_REQUEST, .bytes = get_share },
    [NIDSD_SMB_FIELD_PIPE] = { "smb.named_pipe|smb_named_pipe",
                               "The same for a share of named pipes", IN_REQUEST,
                               .bytes = get_pipe },
    [NIDSD_SMB_FIELD_USER] = { "smb.ntlmssp_user", "The user who logs on with NTLM", IN_REQUEST,
                               .argument = NIDSD_SMB_USER, .bytes = get_ntlmssp },
    [NIDSD_SMB_FIELD_DOMAIN] = { "smb.ntlmssp_domain", "That user's domain", IN_REQUEST,
                                 .argument = NIDSD_SMB_DOMAIN, .bytes = get_ntlmssp },
    [NIDSD_SMB_FIELD_VERSION] = { "smb.version", "The version of a request: 1, or 2 for 2 and 3",
                                  .syntax = &version_syntax, .test = test_version },
    [NIDSD_SMB_FIELD_IFACE] = { NIDSD_DCERPC_IFACE_FIELD, .test = test_interface },
    [NIDSD_SMB_FIELD_OPNUM] = { NIDSD_DCERPC_OPNUM_FIELD, .test = test_opnum },
    [NIDSD_SMB_FIELD_STUB] = { NIDSD_DCERPC_STUB_FIELD, .bytes = get_stub },
    [NIDSD_SMB_FIELD_BARE_STUB] = { NIDSD_DCERPC_BARE_STUB_FIELD, .argument = 1,
                                    .bytes = get_stub },
    [NIDSD_SMB_FIELD_BYTE_ORDER] = { NIDSD_DCERPC_BYTE_ORDER_FIELD, .number = get_byte_order },
};
