/* The TLS keywords. Each value is worked out from the kept messages when it is asked for. */
#include "base/hex.h"
#include "proto/tls/tls.h"

enum {
    RANDOM_TIME_SIZE = 4
};

static struct nidsd_tls_side *side_of(struct nidsd_parser *parser,
                                      const struct nidsd_field_query *query)
{
    return &nidsd_tls_session(parser)->sides[query->direction];
}

static bool get_server_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                            struct nidsd_slice *value)
{
    *value = nidsd_tls_session(parser)->server_name;
    return value->length > 0;
}

static bool get_random(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    *value = side_of(parser, query)->hello.random;
    if (query->argument == NIDSD_TLS_FIELD_RANDOM_TIME)
        *value = nidsd_slice_first(*value, RANDOM_TIME_SIZE);
    else if (query->argument == NIDSD_TLS_FIELD_RANDOM_BYTES)
        *value = nidsd_slice_after(*value, RANDOM_TIME_SIZE);
    return value->length > 0;
}

static bool may_fingerprint(struct nidsd_parser *parser, const struct nidsd_tls_side *side,
                            enum nidsd_setting setting)
{
    return side->hello.has_basics && nidsd_setting(parser->settings, setting) != NIDSD_NO;
}

static bool get_ja3_string(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           struct nidsd_slice *value)
{
    const struct nidsd_tls_side *side = side_of(parser, query);
    return may_fingerprint(parser, side, NIDSD_SETTING_TLS_JA3) &&
           nidsd_parser_had_memory(parser, nidsd_ja3_string(&side->hello, parser->scratch, value));
}

static bool get_ja3_hash(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    struct nidsd_tls_side *side = side_of(parser, query);
    if (!side->has_ja3_hash && get_ja3_string(parser, query, value)) {
        nidsd_ja3_hash(*value, side->ja3_hash);
        side->has_ja3_hash = true;
    }
    *value = nidsd_slice_of(side->ja3_hash, sizeof(side->ja3_hash));
    return side->has_ja3_hash;
}

static bool get_ja4(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                    struct nidsd_slice *value)
{
    const struct nidsd_tls_side *side = side_of(parser, query);
    if (!may_fingerprint(parser, side, NIDSD_SETTING_TLS_JA4))
        return false;
    char *hash = nidsd_arena_take(parser->scratch, NIDSD_JA4_LENGTH);
    *value = nidsd_slice_of(hash, NIDSD_JA4_LENGTH);
    return nidsd_parser_had_memory(parser,
                                   hash && nidsd_ja4(&side->hello, 't', parser->scratch, hash));
}

typedef bool item_reader(struct nidsd_cursor *list, struct nidsd_der *item);

static bool find_item(struct nidsd_parser *parser, struct nidsd_slice list, item_reader *next,
                      uint32_t index, struct nidsd_der *item)
{
    struct nidsd_tls_bookmark *mark = &nidsd_tls_session(parser)->bookmark;
    if (mark->list != list.data || mark->index > index)
        *mark = (struct nidsd_tls_bookmark){ .list = list.data };
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(list, mark->offset));
    while (next(&cursor, item)) {
        mark->offset = list.length - cursor.left;
        if (mark->index++ == index)
            return true;
    }
    return false;
}

static bool next_protocol(struct nidsd_cursor *list, struct nidsd_der *item)
{
    return nidsd_tls_next_protocol(list, &item->content);
}

static bool next_certificate(struct nidsd_cursor *list, struct nidsd_der *item)
{
    item->content = nidsd_cursor_take(list, nidsd_cursor_be24(list));
    return !list->failed;
}

static bool get_protocol(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    struct nidsd_slice list = side_of(parser, query)->hello.protocols;
    struct nidsd_der item;
    if (!find_item(parser, list, next_protocol, query->index, &item))
        return false;
    *value = item.content;
    return true;
}

static bool get_certificate(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                            struct nidsd_slice *value)
{
    struct nidsd_der item;
    if (!find_item(parser, side_of(parser, query)->chain, next_certificate, query->index, &item))
        return false;
    *value = item.content;
    return true;
}

static bool get_alt_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    const struct nidsd_tls_side *side = side_of(parser, query);
    struct nidsd_der name;
    return side->has_leaf && query->index < side->leaf.alt_name_count &&
           find_item(parser, side->leaf.alt_names, nidsd_der_next, query->index, &name) &&
           nidsd_parser_had_memory(parser,
                                   nidsd_certificate_alt_name_text(&name, parser->scratch, value));
}

static bool get_chain_length(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                             uint64_t *value)
{
    *value = side_of(parser, query)->chain_length;
    return side_of(parser, query)->has_leaf;
}

static bool get_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    const struct nidsd_tls_side *side = side_of(parser, query);
    struct nidsd_slice name =
        query->argument == NIDSD_TLS_FIELD_SUBJECT ? side->leaf.subject : side->leaf.issuer;
    return side->has_leaf && nidsd_parser_had_memory(
                                 parser, nidsd_certificate_name_text(name, parser->scratch, value));
}

static bool as_hex(struct nidsd_parser *parser, struct nidsd_slice bytes, unsigned style,
                   struct nidsd_slice *value)
{
    char *text = nidsd_parser_scratch(parser, nidsd_hex_room(bytes.length) + 1);
    if (text)
        *value = nidsd_slice_of(text, nidsd_hex_encode(text, bytes, style));
    return text;
}

static bool get_serial(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    const struct nidsd_tls_side *side = side_of(parser, query);
    return side->has_leaf &&
           as_hex(parser, side->leaf.serial, NIDSD_HEX_COLONS | NIDSD_HEX_CAPITALS, value);
}

static bool get_fingerprint(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                            struct nidsd_slice *value)
{
    struct nidsd_tls_side *side = side_of(parser, query);
    if (side->has_leaf && !side->has_sha1) {
        nidsd_digest(NIDSD_SHA1, side->leaf.bytes, side->sha1);
        side->has_sha1 = true;
    }
    return side->has_sha1 &&
           as_hex(parser, nidsd_slice_of(side->sha1, sizeof(side->sha1)), NIDSD_HEX_COLONS, value);
}

bool nidsd_tls_value(struct nidsd_parser *parser, enum nidsd_tls_field field,
                     enum nidsd_direction direction, uint32_t index, struct nidsd_slice *value)
{
    struct nidsd_field_query query = { NULL, direction, index, nidsd_tls_fields[field].argument };
    return nidsd_tls_fields[field].bytes(parser, &query, value);
}

/* clang-format off */
const struct nidsd_field nidsd_tls_fields[] = {
    [NIDSD_TLS_FIELD_JA3_HASH] = {
        .names = "ja3.hash|ja3_hash",
        .help = "The JA3 fingerprint of the client's hello",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_NEVER },
        .lower_case = true,
        .digest = true,
        .bytes = get_ja3_hash,
    },
    [NIDSD_TLS_FIELD_JA3_STRING] = {
        .names = "ja3.string|ja3_string",
        .help = "The text that JA3 is the digest of",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_NEVER },
        .lower_case = true,
        .bytes = get_ja3_string,
    },
    [NIDSD_TLS_FIELD_JA3S_HASH] = {
        .names = "ja3s.hash",
        .help = "The JA3S fingerprint of the server's hello",
        .stage = { NIDSD_NEVER, NIDSD_TLS_SERVER_HELLO },
        .lower_case = true,
        .digest = true,
        .bytes = get_ja3_hash,
    },
    [NIDSD_TLS_FIELD_JA3S_STRING] = {
        .names = "ja3s.string",
        .help = "The text that JA3S is the digest of",
        .stage = { NIDSD_NEVER, NIDSD_TLS_SERVER_HELLO },
        .lower_case = true,
        .bytes = get_ja3_string,
    },
    [NIDSD_TLS_FIELD_JA4_HASH] = {
        .names = "ja4.hash|ja4_hash",
        .help = "The JA4 fingerprint of the client's hello",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_NEVER },
        .bytes = get_ja4,
    },
    [NIDSD_TLS_FIELD_SNI] = {
        .names = "tls.sni|tls_sni",
        .help = "The server name that the client asks for",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_NEVER },
        .bytes = get_server_name,
    },
    [NIDSD_TLS_FIELD_ALPN] = {
        .names = "tls.alpn",
        .help = "Each application protocol that the client offers, or the server's choice",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_TLS_SERVER_HELLO },
        .multiple = true,
        .weak = true,
        .bytes = get_protocol,
    },
    [NIDSD_TLS_FIELD_RANDOM] = {
        .names = "tls.random",
        .help = "The 32 random bytes of a hello",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_TLS_SERVER_HELLO },
        .argument = NIDSD_TLS_FIELD_RANDOM,
        .bytes = get_random,
    },
    [NIDSD_TLS_FIELD_RANDOM_TIME] = {
        .names = "tls.random_time",
        .help = "The first 4 of them",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_TLS_SERVER_HELLO },
        .argument = NIDSD_TLS_FIELD_RANDOM_TIME,
        .bytes = get_random,
    },
    [NIDSD_TLS_FIELD_RANDOM_BYTES] = {
        .names = "tls.random_bytes",
        .help = "The last 28 of them",
        .stage = { NIDSD_TLS_CLIENT_HELLO_DONE, NIDSD_TLS_SERVER_HELLO },
        .argument = NIDSD_TLS_FIELD_RANDOM_BYTES,
        .bytes = get_random,
    },
    [NIDSD_TLS_FIELD_CERTS] = {
        .names = "tls.certs",
        .help = "Each certificate of the chain, as DER",
        .stage = { NIDSD_TLS_CLIENT_CERT_DONE, NIDSD_TLS_SERVER_CERT_DONE },
        .multiple = true,
        .bytes = get_certificate,
    },
    [NIDSD_TLS_FIELD_CHAIN_LENGTH] = {
        .names = "tls.cert_chain_len",
        .help = "Compare the number of certificates in the server's chain",
        .stage = { NIDSD_NEVER, NIDSD_TLS_SERVER_CERT_DONE },
        .number = get_chain_length,
    },
    [NIDSD_TLS_FIELD_SUBJECT] = {
        .names = "tls.cert_subject|tls_cert_subject",
        .help = "The subject of the first certificate",
        .stage = { NIDSD_TLS_CLIENT_CERT_DONE, NIDSD_TLS_SERVER_CERT_DONE },
        .argument = NIDSD_TLS_FIELD_SUBJECT,
        .bytes = get_name,
    },
    [NIDSD_TLS_FIELD_ISSUER] = {
        .names = "tls.cert_issuer|tls_cert_issuer",
        .help = "The issuer of the first certificate",
        .stage = { NIDSD_TLS_CLIENT_CERT_DONE, NIDSD_TLS_SERVER_CERT_DONE },
        .argument = NIDSD_TLS_FIELD_ISSUER,
        .bytes = get_name,
    },
    [NIDSD_TLS_FIELD_SERIAL] = {
        .names = "tls.cert_serial|tls_cert_serial",
        .help = "The serial number of the first certificate, as in 0A:1B",
        .stage = { NIDSD_TLS_CLIENT_CERT_DONE, NIDSD_TLS_SERVER_CERT_DONE },
        .bytes = get_serial,
    },
    [NIDSD_TLS_FIELD_FINGERPRINT] = {
        .names = "tls.cert_fingerprint|tls_cert_fingerprint",
        .help = "The SHA-1 digest of the first certificate, as in 0a:1b",
        .stage = { NIDSD_TLS_CLIENT_CERT_DONE, NIDSD_TLS_SERVER_CERT_DONE },
        .lower_case = true,
        .bytes = get_fingerprint,
    },
    [NIDSD_TLS_FIELD_ALT_NAME] = {
        .names = "tls.subjectaltname",
        .help = "Each alternative name in the server's certificate",
        .stage = { NIDSD_NEVER, NIDSD_TLS_SERVER_CERT_DONE },
        .multiple = true,
        .bytes = get_alt_name,
    },
};
/* clang-format on */
