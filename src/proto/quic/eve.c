/* A QUIC packet, with the hello that it completed, as an EVE record. */
#include <stdio.h>

#include "base/text.h"
#include "proto/quic/packet.h"
#include "proto/quic/quic.h"

enum {
    NEXT_PROTOCOL_NEGOTIATION = 13172,
    RENEGOTIATION_INFO = 65281,
    TLS_DRAFT_18 = 0x7f12,
    TLS_DRAFT_23 = 0x7f17,
    TEXT_ROOM = 32,
};

static const char *const extension_names[] = {
    [0] = "server_name",
    [1] = "max_fragment_length",
    [2] = "client_certificate_url",
    [3] = "trusted_ca_keys",
    [4] = "truncated_hmac",
    [5] = "status_request",
    [6] = "user_mapping",
    [7] = "client_authz",
    [8] = "server_authz",
    [9] = "cert_type",
    [10] = "supported_groups",
    [11] = "ec_point_formats",
    [12] = "srp",
    [13] = "signature_algorithms",
    [14] = "use_srtp",
    [15] = "heartbeat",
    [16] = "alpn",
    [17] = "status_request_v2",
    [18] = "signed_certificate_timestamp",
    [19] = "client_certificate_type",
    [20] = "server_certificate_type",
    [21] = "padding",
    [22] = "encrypt_then_mac",
    [23] = "extended_master_secret",
    [24] = "token_binding",
    [25] = "cached_info",
    [26] = "tls_lts",
    [27] = "compress_certificate",
    [28] = "record_size_limit",
    [29] = "pwd_protect",
    [30] = "pwd_clear",
    [31] = "password_salt",
    [32] = "ticket_pinning",
    [33] = "tls_cert_with_extern_psk",
    [34] = "delegated_credentials",
    [35] = "session_ticket",
    [36] = "tlmsp",
    [37] = "tlmsp_proxying",
    [38] = "tlmsp_delegate",
    [39] = "supported_ekt_ciphers",
    [41] = "pre_shared_key",
    [42] = "early_data",
    [43] = "supported_versions",
    [44] = "cookie",
    [45] = "psk_key_exchange_modes",
    [47] = "certificate_authorities",
    [48] = "oid_filters",
    [49] = "post_handshake_auth",
    [50] = "signature_algorithms_cert",
    [51] = "key_share",
    [52] = "transparency_info",
    [53] = "connection_id_deprecated",
    [54] = "connection_id",
    [55] = "external_id_hash",
    [56] = "external_session_id",
    [57] = "quic_transport_parameters",
    [58] = "ticket_request",
    [59] = "dnssec_chain",
};

static const char *extension_name(uint16_t type)
{
    if (type == NEXT_PROTOCOL_NEGOTIATION)
        return "next_protocol_negotiation";
    if (type == RENEGOTIATION_INFO)
        return "renegotiation_info";
    return type < NIDSD_COUNT_OF(extension_names) ? extension_names[type] : NULL;
}

static void put_tls_version(struct nidsd_json *json, uint16_t version)
{
    static const char *const releases[] = { "Ssl30", "Tls10", "Tls11", "Tls12", "Tls13" };
    char text[TEXT_ROOM];
    if (version >= NIDSD_SSL_3 && version <= NIDSD_TLS_1_3) {
        nidsd_json_text(json, NULL, releases[version - NIDSD_SSL_3]);
        return;
    }
    if (version == TLS_DRAFT_18 || version == TLS_DRAFT_23)
        snprintf(text, sizeof(text), "Tls13Draft%d", version & 0xff);
    else
        snprintf(text, sizeof(text), "TlsVersion(%d / 0x%x)", version, version);
    nidsd_json_text(json, NULL, text);
}

/* Writes the next item of an extension's list. False if that is cut short. */
static bool put_item(struct nidsd_json *json, uint16_t type, struct nidsd_cursor *list)
{
    char digits[NIDSD_DECIMAL_SIZE];
    struct nidsd_slice text;
    if (type == NIDSD_TLS_SERVER_NAME) {
        nidsd_cursor_u8(list);
        text = nidsd_cursor_take(list, nidsd_cursor_be16(list));
    } else if (type == NIDSD_TLS_ALPN) {
        text = nidsd_cursor_take(list, nidsd_cursor_u8(list));
    } else {
        uint16_t number = nidsd_cursor_be16(list);
        if (type == NIDSD_TLS_SUPPORTED_VERSIONS && !list->failed) {
            put_tls_version(json, number);
            return true;
        }
        text = nidsd_slice_of(digits, nidsd_text_decimal(digits, number) - digits);
    }
    if (!list->failed)
        nidsd_json_bytes(json, NULL, text);
    return !list->failed;
}

static void put_values(struct nidsd_json *json, uint16_t type, struct nidsd_slice data,
                       bool from_server)
{
    struct nidsd_cursor list = nidsd_cursor_of(data);
    if (type == NIDSD_TLS_SUPPORTED_VERSIONS)
        nidsd_cursor_skip(&list, from_server ? 0 : 1);
    else if (type == NIDSD_TLS_SERVER_NAME || type == NIDSD_TLS_ALPN ||
             type == NIDSD_TLS_SIGNATURE_ALGORITHMS)
        nidsd_cursor_be16(&list);
    else
        return;
    if (list.left == 0)
        return;
    nidsd_json_array(json, "values");
    while (put_item(json, type, &list))
        continue;
    nidsd_json_end_array(json);
}

static void put_extensions(struct nidsd_json *json, const struct nidsd_tls_hello *hello)
{
    if (hello->extensions.length == 0)
        return;
    nidsd_json_array(json, "extensions");
    for (struct nidsd_cursor list = nidsd_cursor_of(hello->extensions); list.left;) {
        uint16_t type = nidsd_cursor_be16(&list);
        struct nidsd_slice data = nidsd_cursor_take(&list, nidsd_cursor_be16(&list));
        const char *name = extension_name(type);
        nidsd_json_object(json, NULL);
        if (name)
            nidsd_json_text(json, "name", name);
        nidsd_json_number(json, "type", nidsd_tls_fold_grease(type));
        put_values(json, type, data, hello->from_server);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void put_version(struct nidsd_json *json, uint32_t version)
{
    char text[TEXT_ROOM] = "v2";
    unsigned google = nidsd_quic_google_number(version);
    if (google == 39 || (google >= 43 && google <= 46))
        snprintf(text, sizeof(text), "Q0%u", google);
    else if (version != NIDSD_QUIC_VERSION_2)
        snprintf(text, sizeof(text), "%x", version);
    nidsd_json_text(json, "version", text);
}

static void put_field(struct nidsd_parser *parser, const struct nidsd_quic_tx *tx, const char *key,
                      enum nidsd_quic_field field, struct nidsd_json *json)
{
    struct nidsd_slice value;
    if (nidsd_quic_value(parser, tx, field, &value))
        nidsd_json_bytes(json, key, value);
}

static void put_fingerprint(struct nidsd_parser *parser, const char *key, struct nidsd_slice text,
                            struct nidsd_json *json)
{
    struct nidsd_slice hash;
    nidsd_json_object(json, key);
    if (nidsd_quic_hash(parser, text, &hash))
        nidsd_json_bytes(json, "hash", hash);
    nidsd_json_bytes(json, "string", text);
    nidsd_json_end_object(json);
}

bool nidsd_quic_describe(struct nidsd_parser *parser, struct nidsd_tx *head,
                         const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_quic_tx *tx = (struct nidsd_quic_tx *)head;
    struct nidsd_slice text;
    nidsd_json_object(json, "quic");
    put_version(json, tx->version);
    put_field(parser, tx, "sni", NIDSD_QUIC_FIELD_SNI, json);
    put_field(parser, tx, "ua", NIDSD_QUIC_FIELD_UA, json);
    if (nidsd_quic_value(parser, tx, NIDSD_QUIC_FIELD_CYU_STRING, &text)) {
        nidsd_json_array(json, "cyu");
        put_fingerprint(parser, NULL, text, json);
        nidsd_json_end_array(json);
    }
    if (nidsd_quic_value(parser, tx, NIDSD_QUIC_FIELD_JA3_STRING, &text))
        put_fingerprint(parser, "ja3", text, json);
    if (nidsd_quic_value(parser, tx, NIDSD_QUIC_FIELD_JA3S_STRING, &text))
        put_fingerprint(parser, "ja3s", text, json);
    put_field(parser, tx, "ja4", NIDSD_QUIC_FIELD_JA4_HASH, json);
    put_extensions(json, &tx->hello);
    nidsd_json_end_object(json);
    return true;
}
