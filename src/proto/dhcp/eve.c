/* The "dhcp" record. The plain one has just enough to tie an address to a machine. */
#include "base/bitset.h"
#include "proto/dhcp/dhcp.h"
#include "proto/eve_values.h"
#include "proto/log_settings.h"

enum {
    ADDRESS_SIZE = 4,
    HARDWARE_ADDRESS_SIZE = 16,
    TYPE_ACK = 5,
};

struct options {
    bool extended;
};

typedef void value_writer(struct nidsd_json *json, const char *key, struct nidsd_slice value);

static void write_address(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    nidsd_json_address(json, key, value.length == ADDRESS_SIZE ? value : nidsd_slice_text(""));
}

static void write_addresses(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    nidsd_json_array(json, key);
    for (struct nidsd_cursor cursor = nidsd_cursor_of(value); cursor.left >= ADDRESS_SIZE;)
        write_address(json, NULL, nidsd_cursor_take(&cursor, ADDRESS_SIZE));
    nidsd_json_end_array(json);
}

/* Its first byte is the kind of identifier. */
static void write_client_id(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    nidsd_json_hex(json, key, nidsd_slice_after(value, 1), NIDSD_HEX_COLONS);
}

static void write_text(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    if (value.length)
        nidsd_json_bytes(json, key, value);
}

static void write_seconds(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(value);
    nidsd_json_number(json, key, nidsd_cursor_be32(&cursor));
}

static void write_type(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    static const char *const names[] = { "unknown", "discover", "offer",   "request", "decline",
                                         "ack",     "nak",      "release", "inform" };
    if (value.length)
        nidsd_json_text(json, key,
                        names[value.data[0] < NIDSD_COUNT_OF(names) ? value.data[0] : 0]);
}

static void write_parameters(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    static const char *const names[UINT8_MAX + 1] = {
        [1] = "subnet_mask",       [3] = "router",           [6] = "dns_server",
        [15] = "domain",           [35] = "arp_timeout",     [42] = "ntp_server",
        [66] = "tftp_server_name", [150] = "tftp_server_ip",
    };
    nidsd_json_array(json, key);
    for (size_t i = 0; i < value.length; i++) {
        if (names[value.data[i]])
            nidsd_json_text(json, NULL, names[value.data[i]]);
    }
    nidsd_json_end_array(json);
}

static const struct logged_option {
    const char *key;
    value_writer *write;
    bool plain;
} logged_options[] = {
    [NIDSD_DHCP_SUBNET_MASK] = { "subnet_mask", write_address },
    [NIDSD_DHCP_ROUTERS] = { "routers", write_addresses },
    [NIDSD_DHCP_DNS_SERVERS] = { "dns_servers", write_addresses },
    [NIDSD_DHCP_HOSTNAME] = { "hostname", write_text, true },
    [NIDSD_DHCP_REQUESTED_ADDRESS] = { "requested_ip", write_address },
    [NIDSD_DHCP_LEASE_TIME] = { "lease_time", write_seconds },
    [NIDSD_DHCP_MESSAGE_TYPE] = { "dhcp_type", write_type, true },
    [NIDSD_DHCP_PARAMETERS] = { "params", write_parameters },
    [NIDSD_DHCP_RENEWAL_TIME] = { "renewal_time", write_seconds, true },
    [NIDSD_DHCP_REBINDING_TIME] = { "rebinding_time", write_seconds },
    [NIDSD_DHCP_VENDOR_CLASS] = { "vendor_class_identifier", write_text },
    [NIDSD_DHCP_CLIENT_ID] = { "client_id", write_client_id, true },
};

/* Of an option that is repeated, the first counts, as it does for rules. */
static void write_options(const struct nidsd_dhcp_tx *tx, bool extended, struct nidsd_json *json)
{
    uint64_t written[(UINT8_MAX + 1) / 64] = { 0 };
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_bytes_slice(&tx->options));
    for (struct nidsd_dhcp_option option; nidsd_dhcp_next_option(&cursor, &option);) {
        if (option.code >= NIDSD_COUNT_OF(logged_options) || nidsd_bit_test(written, option.code) ||
            nidsd_dhcp_option_is_malformed(&option))
            continue;
        const struct logged_option *logged = &logged_options[option.code];
        size_t before = json->length;
        if (logged->key && (extended || logged->plain))
            logged->write(json, logged->key, option.value);
        if (json->length != before)
            nidsd_bit_set(written, option.code);
    }
}

static void write_fixed(const struct nidsd_dhcp_tx *tx, bool extended, struct nidsd_json *json)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_of(tx->fixed, sizeof(tx->fixed)));
    uint8_t operation = nidsd_cursor_u8(&cursor);
    nidsd_cursor_skip(&cursor, 1); /* hardware type */
    uint8_t hardware_length = nidsd_cursor_u8(&cursor);
    nidsd_cursor_skip(&cursor, 1); /* hops */
    uint32_t id = nidsd_cursor_be32(&cursor);
    nidsd_cursor_skip(&cursor, 4); /* seconds and flags */
    struct nidsd_slice client = nidsd_cursor_take(&cursor, ADDRESS_SIZE);
    struct nidsd_slice assigned = nidsd_cursor_take(&cursor, ADDRESS_SIZE);
    struct nidsd_slice next_server = nidsd_cursor_take(&cursor, ADDRESS_SIZE);
    struct nidsd_slice relay = nidsd_cursor_take(&cursor, ADDRESS_SIZE);
    struct nidsd_slice hardware = nidsd_cursor_take(&cursor, HARDWARE_ADDRESS_SIZE);

    static const char *const types[] = { "<unknown>", "request", "reply" };
    nidsd_json_text(json, "type", types[operation <= NIDSD_DHCP_REPLY ? operation : 0]);
    nidsd_json_number(json, "id", id);
    nidsd_json_hex(json, "client_mac", nidsd_slice_first(hardware, hardware_length),
                   NIDSD_HEX_COLONS);
    write_address(json, "assigned_ip", assigned);
    if (extended)
        write_address(json, "client_ip", client);
    if (extended && operation == NIDSD_DHCP_REPLY) {
        write_address(json, "relay_ip", relay);
        write_address(json, "next_server_ip", next_server);
    }
}

static bool is_ack(const struct nidsd_dhcp_tx *tx)
{
    struct nidsd_cursor type;
    return nidsd_dhcp_find_option(tx, NIDSD_DHCP_MESSAGE_TYPE, &type) &&
           nidsd_cursor_u8(&type) == TYPE_ACK;
}

bool nidsd_dhcp_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                         const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_dhcp_tx *message = (const struct nidsd_dhcp_tx *)tx;
    const struct options *options = how->options;
    bool extended = options && options->extended;
    if (how->for_alert || (!extended && !is_ack(message)))
        return false;
    nidsd_json_object(json, "dhcp");
    write_fixed(message, extended, json);
    write_options(message, extended, json);
    nidsd_json_end_object(json);
    return true;
}

void *nidsd_dhcp_log_options(const struct nidsd_settings *settings, const char *prefix,
                             struct nidsd_error *err)
{
    struct nidsd_log_settings log = { settings, prefix, err };
    struct options options = { nidsd_log_switch(&log, "extended", false) };
    return nidsd_log_result(&log, &options, sizeof(options));
}
