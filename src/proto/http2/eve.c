/* The record of a transaction: of type "http", or "dns" if it has carried a DNS message. */
#include "base/text.h"
#include "proto/eve_values.h"
#include "proto/http2/http2.h"

enum {
    LONGEST_NAME = 32
};

static const char *error_of(enum nidsd_hpack_result result)
{
    switch (result) {
    case NIDSD_HPACK_INDEX_ZERO:
        return "HTTP2HeaderDecodeIndex0";
    case NIDSD_HPACK_NOT_INDEXED:
        return "HTTP2HeaderDecodeNotIndexed";
    case NIDSD_HPACK_OVERFLOW:
        return "HTTP2HeaderDecodeIntegerOverflow";
    default:
        return "HTTP2HeaderDecodeError";
    }
}

/* Leaves the last value of each known kind in "known". */
static void put_headers(struct nidsd_json *json, const char *key,
                        const struct nidsd_http2_message *message, struct nidsd_slice *known)
{
    if (nidsd_http2_entry_count(message) == 0)
        return;
    nidsd_json_array(json, key);
    for (size_t i = 0; i < nidsd_http2_entry_count(message); i++) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(message, i);
        nidsd_json_object(json, NULL);
        if (entry->result == NIDSD_HPACK_HEADER) {
            known[entry->kind] = nidsd_http2_value(message, entry);
            nidsd_json_bytes(json, "name", nidsd_http2_name(message, entry));
            nidsd_json_bytes(json, "value", known[entry->kind]);
        } else if (entry->result == NIDSD_HPACK_SIZE_UPDATE) {
            nidsd_json_number(json, "table_size_update", entry->value_length);
        } else {
            nidsd_json_text(json, "error", error_of(entry->result));
        }
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void put_text(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    if (value.data)
        nidsd_json_bytes(json, key, value);
}

static void put_number(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    uint64_t number;
    if (value.length && nidsd_text_unsigned(value, 10, &number))
        nidsd_json_number(json, key, number);
}

static void put_summary(struct nidsd_json *json, const struct nidsd_slice *known)
{
    put_text(json, "hostname",
             known[known[NIDSD_HTTP2_AUTHORITY].data ? NIDSD_HTTP2_AUTHORITY : NIDSD_HTTP2_HOST]);
    put_text(json, "url", known[NIDSD_HTTP2_PATH]);
    put_text(json, "http_user_agent", known[NIDSD_HTTP2_USER_AGENT]);
    put_text(json, "http_method", known[NIDSD_HTTP2_METHOD]);
    put_number(json, "status", known[NIDSD_HTTP2_STATUS]);
    put_number(json, "length", known[NIDSD_HTTP2_CONTENT_LENGTH]);
}

static void put_in_capitals(struct nidsd_json *json, const char *key, const char *name)
{
    uint8_t capitals[LONGEST_NAME];
    size_t length = nidsd_min(strlen(name), sizeof(capitals));
    for (size_t i = 0; i < length; i++)
        capitals[i] = nidsd_is_letter(name[i]) ? name[i] & ~0x20 : name[i];
    nidsd_json_bytes(json, key, nidsd_slice_of(capitals, length));
}

static void put_settings(struct nidsd_json *json, const struct nidsd_http2_message *message)
{
    size_t count;
    const uint64_t *settings = nidsd_http2_notes_of(message, NIDSD_HTTP2_NOTE_SETTING, &count);
    nidsd_json_array(json, "settings");
    for (size_t i = 0; i < count; i++) {
        const char *name = nidsd_http2_setting_name(settings[i] >> 32);
        if (!name)
            continue;
        nidsd_json_object(json, NULL);
        put_in_capitals(json, "settings_id", name);
        nidsd_json_number(json, "settings_value", (uint32_t)settings[i]);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

/* Suricata spells GOAWAY's codes in capitals, and RST_STREAM's in mixed case. */
static void put_error(struct nidsd_json *json, uint32_t code, bool in_capitals)
{
    const char *name = nidsd_http2_error_name(code);
    if (name && in_capitals)
        put_in_capitals(json, "error_code", name);
    else
        nidsd_json_code(json, "error_code", name, code);
}

/* False if the direction's frames have nothing to show. */
static bool put_frames(struct nidsd_json *json, const char *key, const struct nidsd_http2_tx *tx,
                       enum nidsd_direction direction)
{
    const struct nidsd_http2_message *message = &tx->messages[direction];
    size_t error_count;
    size_t priority_count;
    const uint64_t *errors = nidsd_http2_notes_of(message, NIDSD_HTTP2_NOTE_ERROR, &error_count);
    const uint64_t *priorities =
        nidsd_http2_notes_of(message, NIDSD_HTTP2_NOTE_PRIORITY, &priority_count);
    bool has_settings = tx->has_settings >> direction & 1;
    if (!has_settings && !error_count && !priority_count)
        return false;
    nidsd_json_object(json, key);
    if (has_settings)
        put_settings(json, message);
    if (priority_count)
        nidsd_json_number(json, "priority", priorities[0]);
    if (error_count)
        put_error(json, errors[0], tx->stream_id == 0);
    if (priority_count > 1 || error_count > 1)
        nidsd_json_text(json, "has_multiple", priority_count > 1 ? "priority" : "error_code");
    nidsd_json_end_object(json);
    return true;
}

/* The response, which repeats the question, or else the request. */
static struct nidsd_tx *dns_to_show(const struct nidsd_parser *parser,
                                    const struct nidsd_http2_tx *tx)
{
    if (parser->protocol != &nidsd_protocol_doh2)
        return NULL;
    struct nidsd_tx *response = nidsd_http2_dns_of(tx, NIDSD_TO_CLIENT);
    return response ? response : nidsd_http2_dns_of(tx, NIDSD_TO_SERVER);
}

const char *nidsd_http2_record_type(const struct nidsd_parser *parser, const struct nidsd_tx *base)
{
    return dns_to_show(parser, (const struct nidsd_http2_tx *)base) ? "dns" : "http";
}

bool nidsd_http2_describe(struct nidsd_parser *parser, struct nidsd_tx *base,
                          const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_http2_tx *tx = nidsd_http2_tx_of(base);
    const struct nidsd_http2_message *request = &tx->messages[NIDSD_TO_SERVER];
    const struct nidsd_http2_message *response = &tx->messages[NIDSD_TO_CLIENT];
    struct nidsd_slice known[NIDSD_HTTP2_OTHER_HEADER + 1] = { 0 };
    nidsd_json_object(json, "http");
    nidsd_json_text(json, "version", "2");
    put_headers(json, "request_headers", request, known);
    put_headers(json, "response_headers", response, known);
    put_summary(json, known);
    nidsd_json_object(json, "http2");
    nidsd_json_number(json, "stream_id", tx->stream_id);
    bool worth_logging = request->entries.length || response->entries.length;
    worth_logging |= put_frames(json, "request", tx, NIDSD_TO_SERVER);
    worth_logging |= put_frames(json, "response", tx, NIDSD_TO_CLIENT);
    nidsd_json_end_object(json);
    nidsd_json_end_object(json);

    struct nidsd_tx *dns = dns_to_show(parser, tx);
    struct nidsd_describe inner = { .for_alert = how->for_alert || how->for_file };
    size_t start = json->length;
    if (dns && !nidsd_dns_describe(parser, dns, &inner, json))
        json->length = start;
    return worth_logging || inner.for_alert;
}
