/* The QUIC keywords. Each value is worked out from the kept hello when it is asked for. */
#include "proto/quic/google.h"
#include "proto/quic/quic.h"
#include "proto/tls/fingerprint.h"

bool nidsd_quic_hash(struct nidsd_parser *parser, struct nidsd_slice text, struct nidsd_slice *hash)
{
    char *room = nidsd_parser_scratch(parser, NIDSD_JA3_HASH_LENGTH);
    *hash = nidsd_slice_of(room, NIDSD_JA3_HASH_LENGTH);
    if (room)
        nidsd_ja3_hash(text, room);
    return room;
}

static bool read_version(struct nidsd_parser *parser, const struct nidsd_quic_tx *tx,
                         struct nidsd_slice *value)
{
    uint8_t bytes[] = { tx->version >> 24, tx->version >> 16, tx->version >> 8, tx->version };
    *value = nidsd_slice_of(nidsd_arena_copy(parser->scratch, bytes, sizeof(bytes)), sizeof(bytes));
    return nidsd_parser_had_memory(parser, value->data != NULL);
}

/* CYU was defined for Q043, Q044 and Q046, and takes Q045 for Q044. */
static bool read_cyu_string(struct nidsd_parser *parser, const struct nidsd_quic_tx *tx,
                            struct nidsd_slice *value)
{
    unsigned number = nidsd_quic_google_number(tx->version);
    return tx->google_hello.length && number >= 43 && number <= 46 &&
           nidsd_parser_had_memory(parser, nidsd_gquic_cyu_string(tx->google_hello,
                                                                  number == 45 ? 44 : number,
                                                                  parser->scratch, value));
}

static bool read_ja3_string(struct nidsd_parser *parser, const struct nidsd_quic_tx *tx,
                            bool of_server, struct nidsd_slice *value)
{
    return tx->hello.has_basics && tx->hello.from_server == of_server &&
           nidsd_parser_had_memory(parser,
                                   nidsd_ja3_greased_string(&tx->hello, parser->scratch, value));
}

static uint16_t highest_version(const struct nidsd_tls_hello *hello)
{
    uint16_t highest = 0;
    for (struct nidsd_cursor list = nidsd_cursor_of(hello->extensions); list.left;) {
        uint16_t type = nidsd_cursor_be16(&list);
        struct nidsd_slice data = nidsd_cursor_take(&list, nidsd_cursor_be16(&list));
        struct nidsd_cursor versions = nidsd_cursor_of(nidsd_slice_after(data, 1));
        uint16_t version;
        while (type == NIDSD_TLS_SUPPORTED_VERSIONS && nidsd_tls_next_number(&versions, &version))
            highest = nidsd_max(highest, version);
    }
    return highest;
}

static bool read_ja4(struct nidsd_parser *parser, const struct nidsd_quic_tx *tx,
                     struct nidsd_slice *value)
{
    if (!tx->hello.has_basics || tx->hello.from_server)
        return false;
    struct nidsd_tls_hello hello = tx->hello;
    hello.legacy_version = 0; /* in QUIC only the extension counts, and a draft is above 1.3 */
    hello.supported_version = highest_version(&hello);
    char *hash = nidsd_arena_take(parser->scratch, NIDSD_JA4_LENGTH);
    *value = nidsd_slice_of(hash, NIDSD_JA4_LENGTH);
    return nidsd_parser_had_memory(parser, hash && nidsd_ja4(&hello, 'q', parser->scratch, hash));
}

bool nidsd_quic_value(struct nidsd_parser *parser, const struct nidsd_quic_tx *tx,
                      enum nidsd_quic_field field, struct nidsd_slice *value)
{
    switch (field) {
    case NIDSD_QUIC_FIELD_VERSION:
        return read_version(parser, tx, value);
    case NIDSD_QUIC_FIELD_SNI:
        *value = tx->hello.server_name;
        return value->length || nidsd_gquic_tag_value(tx->google_hello, "SNI", value);
    case NIDSD_QUIC_FIELD_UA:
        return nidsd_gquic_tag_value(tx->google_hello, "UAID", value);
    case NIDSD_QUIC_FIELD_CYU_STRING:
        return read_cyu_string(parser, tx, value);
    case NIDSD_QUIC_FIELD_CYU_HASH:
        return read_cyu_string(parser, tx, value) && nidsd_quic_hash(parser, *value, value);
    case NIDSD_QUIC_FIELD_JA3_STRING:
    case NIDSD_QUIC_FIELD_JA3S_STRING:
        return read_ja3_string(parser, tx, field == NIDSD_QUIC_FIELD_JA3S_STRING, value);
    case NIDSD_QUIC_FIELD_JA3_HASH:
    case NIDSD_QUIC_FIELD_JA3S_HASH:
        return read_ja3_string(parser, tx, field == NIDSD_QUIC_FIELD_JA3S_HASH, value) &&
               nidsd_quic_hash(parser, *value, value);
    case NIDSD_QUIC_FIELD_JA4_HASH:
        return read_ja4(parser, tx, value);
    default:
        return false;
    }
}

static bool get_value(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      struct nidsd_slice *value)
{
    return query->index == 0 &&
           nidsd_quic_value(parser, (struct nidsd_quic_tx *)query->tx, query->argument, value);
}

static bool get_fingerprint(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                            struct nidsd_slice *value)
{
    enum nidsd_setting setting = query->argument == NIDSD_QUIC_FIELD_JA4_HASH
                                     ? NIDSD_SETTING_TLS_JA4
                                     : NIDSD_SETTING_TLS_JA3;
    return nidsd_setting(parser->settings, setting) != NIDSD_NO && get_value(parser, query, value);
}

/* clang-format off */
const struct nidsd_field nidsd_quic_fields[] = {
    [NIDSD_QUIC_FIELD_VERSION] = {
        .names = "quic.version",
        .help = "The four bytes of the version in a packet's header",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_QUIC_COMPLETE },
        .weak = true,
        .argument = NIDSD_QUIC_FIELD_VERSION,
        .bytes = get_value,
    },
    [NIDSD_QUIC_FIELD_SNI] = {
        .names = "quic.sni",
        .help = "The server name that the client asks for",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_NEVER },
        .argument = NIDSD_QUIC_FIELD_SNI,
        .bytes = get_value,
    },
    [NIDSD_QUIC_FIELD_UA] = {
        .names = "quic.ua",
        .help = "The user agent in a hello of Google's QUIC",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_NEVER },
        .argument = NIDSD_QUIC_FIELD_UA,
        .bytes = get_value,
    },
    [NIDSD_QUIC_FIELD_CYU_HASH] = {
        .names = "quic.cyu.hash",
        .help = "The CYU fingerprint of such a hello",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_NEVER },
        .multiple = true,
        .lower_case = true,
        .argument = NIDSD_QUIC_FIELD_CYU_HASH,
        .bytes = get_value,
    },
    [NIDSD_QUIC_FIELD_CYU_STRING] = {
        .names = "quic.cyu.string",
        .help = "The text that CYU is the digest of",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_NEVER },
        .multiple = true,
        .argument = NIDSD_QUIC_FIELD_CYU_STRING,
        .bytes = get_value,
    },
    [NIDSD_QUIC_FIELD_JA3_HASH] = {
        .names = "ja3.hash|ja3_hash",
        .help = "The JA3 fingerprint of the client's hello",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_NEVER },
        .lower_case = true,
        .digest = true,
        .argument = NIDSD_QUIC_FIELD_JA3_HASH,
        .bytes = get_fingerprint,
    },
    [NIDSD_QUIC_FIELD_JA3_STRING] = {
        .names = "ja3.string|ja3_string",
        .help = "The text that JA3 is the digest of",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_NEVER },
        .lower_case = true,
        .argument = NIDSD_QUIC_FIELD_JA3_STRING,
        .bytes = get_fingerprint,
    },
    [NIDSD_QUIC_FIELD_JA3S_HASH] = {
        .names = "ja3s.hash",
        .help = "The JA3S fingerprint of the server's hello",
        .stage = { NIDSD_NEVER, NIDSD_QUIC_COMPLETE },
        .lower_case = true,
        .digest = true,
        .argument = NIDSD_QUIC_FIELD_JA3S_HASH,
        .bytes = get_fingerprint,
    },
    [NIDSD_QUIC_FIELD_JA3S_STRING] = {
        .names = "ja3s.string",
        .help = "The text that JA3S is the digest of",
        .stage = { NIDSD_NEVER, NIDSD_QUIC_COMPLETE },
        .lower_case = true,
        .argument = NIDSD_QUIC_FIELD_JA3S_STRING,
        .bytes = get_fingerprint,
    },
    [NIDSD_QUIC_FIELD_JA4_HASH] = {
        .names = "ja4.hash|ja4_hash",
        .help = "The JA4 fingerprint of the client's hello",
        .stage = { NIDSD_QUIC_COMPLETE, NIDSD_NEVER },
        .argument = NIDSD_QUIC_FIELD_JA4_HASH,
        .bytes = get_fingerprint,
    },
};
/* clang-format on */
