/* The "smb" object of a record. */
#include <inttypes.h>
#include <stdio.h>

#include "proto/eve_values.h"
#include "proto/log_settings.h"
#include "proto/smb/message.h"
#include "proto/smb/names.h"

#define KINDS \
    "generic|negotiate|session_setup|tree_connect|create|file|dcerpc|ioctl|rename|" \
    "set_file_path_info"
#define FILETIME_OF_1970 116444736000000000ULL
#define FILETIMES_A_SECOND 10000000

enum {
    DOS_CLASS = 1,
    SERVER_CLASS = 2,
    DIRECTORY_FILE = 0x0001, /* a create's options */
    DELETE_ON_CLOSE = 0x1000,
    TEXT_SIZE = 48,
};

struct options {
    unsigned kinds; /* 0 for all */
};

static bool add_kind(void *options, struct nidsd_slice word)
{
    int kind = nidsd_text_choice(word, KINDS);
    if (kind >= 0)
        ((struct options *)options)->kinds |= 1U << kind;
    return kind >= 0;
}

void *nidsd_smb_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err)
{
    struct nidsd_log_settings log = { settings, prefix, err };
    struct options options = { 0 };
    nidsd_log_list(&log, "types", add_kind, &options);
    return nidsd_log_result(&log, &options, sizeof(options));
}

static void write_list(struct nidsd_parser *parser, struct nidsd_json *json, const char *key,
                       struct nidsd_slice list)
{
    nidsd_json_array(json, key);
    while (list.length)
        nidsd_json_utf8(parser, json, NULL, nidsd_slice_split(&list, 0));
    nidsd_json_end_array(json);
}

static void write_name(struct nidsd_json *json, const char *key,
                       const struct nidsd_smb_names *names, uint32_t value)
{
    char digits[NIDSD_DECIMAL_SIZE];
    nidsd_json_bytes(json, key, nidsd_smb_name(names, value, digits));
}

/* In Suricata's order of bytes, which is not that of a GUID's usual text. */
static void write_guid(struct nidsd_json *json, const char *key, const uint8_t *guid)
{
    static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 9, 8, 11, 10, 15, 14, 13, 12 };
    uint8_t ordered[NIDSD_SMB_GUID_SIZE];
    for (size_t i = 0; i < NIDSD_SMB_GUID_SIZE; i++)
        ordered[i] = guid[order[i]];
    nidsd_dcerpc_json_uuid(json, key, ordered);
}

static void write_file_id(const struct nidsd_smb_tx *tx, struct nidsd_json *json)
{
    struct nidsd_smb_key key = tx->key;
    if (key.first == UINT64_MAX)
        key.second = UINT64_MAX;
    uint8_t id[NIDSD_SMB_GUID_SIZE];
    for (size_t i = 0; i < sizeof(uint64_t); i++) {
        id[i] = key.first >> 8 * i;
        id[sizeof(uint64_t) + i] = key.second >> 8 * i;
    }
    char text[TEXT_SIZE] = "";
    if (tx->has_key && tx->header.version == 2) {
        write_guid(json, "fuid", id);
        return;
    }
    if (tx->has_key)
        snprintf(text, sizeof(text), "%04x", (uint16_t)key.second);
    nidsd_json_text(json, "fuid", text);
}

static void write_status(const struct nidsd_smb_header *header, struct nidsd_json *json)
{
    char text[TEXT_SIZE];
    unsigned class = header->status & UINT8_MAX;
    unsigned code = header->status >> 16;
    if (!header->dos_status) {
        write_name(json, "status", &nidsd_smb_statuses, header->status);
        snprintf(text, sizeof(text), "0x%" PRIx32, header->status);
        nidsd_json_text(json, "status_code", text);
        return;
    }
    if (class == DOS_CLASS || class == SERVER_CLASS) {
        write_name(json, "status",
                   class == DOS_CLASS ? &nidsd_smb_dos_errors : &nidsd_smb_server_errors, code);
    } else {
        snprintf(text, sizeof(text), "UNKNOWN_%02x_%04x", class, code);
        nidsd_json_text(json, "status", text);
    }
    snprintf(text, sizeof(text), "0x%04x", code);
    nidsd_json_text(json, "status_code", text);
}

static void write_negotiation(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                              struct nidsd_json *json)
{
    const uint32_t *max_sizes = nidsd_smb_state(parser)->max_sizes;
    write_list(parser, json, "client_dialects", nidsd_smb_text(tx, NIDSD_SMB_DIALECTS));
    if (tx->negotiate.has_guid[NIDSD_TO_SERVER])
        write_guid(json, "client_guid", tx->negotiate.guids[NIDSD_TO_SERVER]);
    if (tx->negotiate.has_guid[NIDSD_TO_CLIENT])
        write_guid(json, "server_guid", tx->negotiate.guids[NIDSD_TO_CLIENT]);
    else
        nidsd_json_text(json, "server_guid", "");
    if (max_sizes[NIDSD_TO_CLIENT])
        nidsd_json_number(json, "max_read_size", max_sizes[NIDSD_TO_CLIENT]);
    if (max_sizes[NIDSD_TO_SERVER])
        nidsd_json_number(json, "max_write_size", max_sizes[NIDSD_TO_SERVER]);
}

static void write_ntlmssp(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                          struct nidsd_json *json)
{
    nidsd_json_object(json, "ntlmssp");
    nidsd_json_utf8(parser, json, "domain", nidsd_smb_text(tx, NIDSD_SMB_DOMAIN));
    nidsd_json_utf8(parser, json, "user", nidsd_smb_text(tx, NIDSD_SMB_USER));
    nidsd_json_utf8(parser, json, "host", nidsd_smb_text(tx, NIDSD_SMB_HOST));
    if (tx->session.has_version) {
        const uint8_t *version = tx->session.version;
        char text[TEXT_SIZE];
        snprintf(text, sizeof(text), "%d.%d build %d rev %d", version[0], version[1],
                 version[2] | version[3] << 8, version[7]);
        nidsd_json_text(json, "version", text);
    }
    nidsd_json_end_object(json);
}

static void write_session(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                          struct nidsd_json *json)
{
    if (tx->session.has_ntlmssp)
        write_ntlmssp(parser, tx, json);
    if (tx->session.has_ticket) {
        nidsd_json_object(json, "kerberos");
        nidsd_json_utf8(parser, json, "realm", nidsd_smb_text(tx, NIDSD_SMB_REALM));
        write_list(parser, json, "snames", nidsd_smb_text(tx, NIDSD_SMB_SERVICE_NAMES));
        nidsd_json_end_object(json);
    }
    for (unsigned side = 0; side < 2; side++) {
        if (!tx->session.has_natives[side])
            continue;
        nidsd_json_object(json, side == NIDSD_TO_SERVER ? "request" : "response");
        nidsd_json_utf8(parser, json, "native_os", nidsd_smb_text(tx, NIDSD_SMB_NATIVE_OS + side));
        nidsd_json_utf8(parser, json, "native_lm", nidsd_smb_text(tx, NIDSD_SMB_NATIVE_LM + side));
        nidsd_json_end_object(json);
    }
}

static void write_tree(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                       struct nidsd_json *json)
{
    static const char *const types[] = { "UNKNOWN", "FILE", "PIPE", "PRINT" };
    nidsd_json_utf8(parser, json, tx->tree.is_pipe ? "named_pipe" : "share",
                    nidsd_smb_text(tx, NIDSD_SMB_NAME));
    if (tx->header.version == 2) {
        nidsd_json_text(json, "share_type",
                        types[tx->tree.type < NIDSD_COUNT_OF(types) ? tx->tree.type : 0]);
        return;
    }
    nidsd_json_object(json, "service");
    nidsd_json_utf8(parser, json, "request", nidsd_smb_text(tx, NIDSD_SMB_SERVICE));
    if (tx->tree.connected)
        nidsd_json_utf8(parser, json, "response",
                        nidsd_smb_text(tx, NIDSD_SMB_SERVICE + NIDSD_TO_CLIENT));
    nidsd_json_end_object(json);
}

static void write_file_name(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                            struct nidsd_json *json)
{
    struct nidsd_slice name = nidsd_smb_text(tx, NIDSD_SMB_NAME);
    bool is_directory = tx->kind == NIDSD_SMB_CREATE && (tx->create.options & DIRECTORY_FILE);
    nidsd_json_utf8(parser, json, is_directory && name.length ? "directory" : "filename",
                    name.length ? name : nidsd_slice_text("<share_root>"));
}

static void write_access(struct nidsd_json *json, bool deletes)
{
    nidsd_json_text(json, "access", deletes ? "delete on close" : "normal");
}

static void write_create(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                         struct nidsd_json *json)
{
    static const char *const dispositions[] = {
        "FILE_SUPERSEDE", "FILE_OPEN",         "FILE_CREATE", "FILE_OPEN_IF",
        "FILE_OVERWRITE", "FILE_OVERWRITE_IF", "UNKNOWN",
    };
    static const char *const times[] = { "created", "accessed", "modified", "changed" };
    write_file_name(parser, tx, json);
    nidsd_json_text(
        json, "disposition",
        dispositions[nidsd_min(tx->create.disposition, NIDSD_COUNT_OF(dispositions) - 1)]);
    write_access(json, tx->create.options & DELETE_ON_CLOSE);
    for (size_t i = 0; i < NIDSD_COUNT_OF(times); i++) {
        uint64_t since_1970 = nidsd_max(tx->create.times[i], FILETIME_OF_1970) - FILETIME_OF_1970;
        nidsd_json_number(json, times[i], since_1970 / FILETIMES_A_SECOND);
    }
    nidsd_json_number(json, "size", tx->create.size);
    write_file_id(tx, json);
}

static void write_rename(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                         struct nidsd_json *json)
{
    if (tx->header.version == 2) {
        nidsd_json_object(json, "set_info");
        nidsd_json_text(json, "class", "FILE_INFO");
        nidsd_json_text(json, "info_level", "SMB2_FILE_RENAME_INFO");
        nidsd_json_end_object(json);
    }
    nidsd_json_object(json, "rename");
    nidsd_json_utf8(parser, json, "from", nidsd_smb_text(tx, NIDSD_SMB_NAME));
    nidsd_json_utf8(parser, json, "to", nidsd_smb_text(tx, NIDSD_SMB_NEW_NAME));
    nidsd_json_end_object(json);
    write_file_id(tx, json);
}

static void write_disposition(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                              struct nidsd_json *json)
{
    write_file_name(parser, tx, json);
    write_access(json, tx->disposition.deletes);
    if (tx->header.version == 1) {
        nidsd_json_text(json, "subcmd",
                        tx->disposition.by_path ? "SET_PATH_INFO" : "SET_FILE_INFO");
        nidsd_json_text(json, "level_of_interest", "Set Disposition Information");
    }
    write_file_id(tx, json);
}

static void write_stub_size(const struct nidsd_smb_call *call, enum nidsd_direction direction,
                            struct nidsd_json *json)
{
    nidsd_json_object(json, direction == NIDSD_TO_SERVER ? "req" : "res");
    nidsd_json_number(json, "frag_cnt", call->fragments[direction]);
    nidsd_json_number(json, "stub_data_size", call->sizes[direction]);
    nidsd_json_end_object(json);
}

static void write_interfaces(const struct nidsd_dcerpc_context *contexts, size_t count,
                             struct nidsd_json *json)
{
    if (count == 0)
        return;
    nidsd_json_array(json, "interfaces");
    for (size_t i = 0; i < count; i++) {
        const struct nidsd_dcerpc_interface *interface = &contexts[i].interface;
        nidsd_json_object(json, NULL);
        nidsd_dcerpc_json_uuid(json, "uuid", interface->uuid);
        nidsd_dcerpc_json_version(json, "version", interface->major, interface->minor);
        if (contexts[i].answered) {
            nidsd_json_number(json, "ack_result", contexts[i].answer.result);
            nidsd_json_number(json, "ack_reason", 0); /* as in Suricata, whatever was sent */
        }
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void write_call(const struct nidsd_smb_call *call, struct nidsd_json *json)
{
    nidsd_json_object(json, "dcerpc");
    if (call->seen[NIDSD_TO_SERVER])
        nidsd_dcerpc_json_type(json, "request", call->types[NIDSD_TO_SERVER]);
    else
        nidsd_json_text(json, "request", "REQUEST_LOST");
    if (call->seen[NIDSD_TO_CLIENT])
        nidsd_dcerpc_json_type(json, "response", call->types[NIDSD_TO_CLIENT]);
    else
        nidsd_json_text(json, "response", "UNREPLIED");
    if (call->fragments[NIDSD_TO_SERVER]) {
        nidsd_json_number(json, "opnum", call->first.opnum);
        write_stub_size(call, NIDSD_TO_SERVER, json);
        write_interfaces(&(struct nidsd_dcerpc_context){ call->first.interface },
                         call->first.has_interface, json);
    }
    size_t count;
    const struct nidsd_dcerpc_context *offers = nidsd_dcerpc_contexts(&call->offers, &count);
    write_interfaces(offers, count, json);
    if (call->fragments[NIDSD_TO_CLIENT])
        write_stub_size(call, NIDSD_TO_CLIENT, json);
    nidsd_json_number(json, "call_id", call->id);
    nidsd_json_end_object(json);
}

static void write_details(struct nidsd_parser *parser, const struct nidsd_smb_tx *tx,
                          struct nidsd_json *json)
{
    switch ((enum nidsd_smb_kind)tx->kind) {
    case NIDSD_SMB_GENERIC:
        break;
    case NIDSD_SMB_NEGOTIATE:
        write_negotiation(parser, tx, json);
        break;
    case NIDSD_SMB_SESSION_SETUP:
        write_session(parser, tx, json);
        break;
    case NIDSD_SMB_TREE_CONNECT:
        write_tree(parser, tx, json);
        break;
    case NIDSD_SMB_CREATE:
        write_create(parser, tx, json);
        break;
    case NIDSD_SMB_FILE:
        nidsd_json_utf8(parser, json, "filename", nidsd_smb_text(tx, NIDSD_SMB_NAME));
        nidsd_json_utf8(parser, json, "share", nidsd_smb_text(tx, NIDSD_SMB_SHARE));
        write_file_id(tx, json);
        break;
    case NIDSD_SMB_DCERPC:
        write_call(&tx->call, json);
        break;
    case NIDSD_SMB_IOCTL:
        write_name(json, "function", &nidsd_smb_functions, tx->function);
        break;
    case NIDSD_SMB_RENAME:
        write_rename(parser, tx, json);
        break;
    case NIDSD_SMB_DISPOSITION:
        write_disposition(parser, tx, json);
        break;
    }
}

bool nidsd_smb_describe(struct nidsd_parser *parser, struct nidsd_tx *head,
                        const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_smb_state *state = nidsd_smb_state(parser);
    const struct nidsd_smb_tx *tx = (const struct nidsd_smb_tx *)head;
    const struct nidsd_smb_header *header = &tx->header;
    const struct options *options = how->for_alert ? NULL : how->options;
    if (tx->only_events || (options && options->kinds && !(options->kinds >> tx->kind & 1)))
        return false;
    if (!how->for_alert && !how->for_file)
        nidsd_json_number(json, "tx_id", head->id);
    nidsd_json_object(json, "smb");
    nidsd_json_number(json, "id", head->id + 1);
    nidsd_json_utf8(parser, json, "dialect",
                    state->has_dialect ? nidsd_bytes_slice(&state->dialect)
                                       : nidsd_slice_text("unknown"));
    write_name(json, "command", header->version == 1 ? &nidsd_smb1_commands : &nidsd_smb2_commands,
               header->command);
    if (tx->has_status)
        write_status(header, json);
    bool negotiates = tx->kind == NIDSD_SMB_NEGOTIATE;
    nidsd_json_number(json, "session_id", negotiates ? 0 : header->session);
    nidsd_json_number(json, "tree_id", negotiates ? 0 : header->tree);
    write_details(parser, tx, json);
    nidsd_json_end_object(json);
    return true;
}
