/* A TLS connection as an EVE record. */
#include <time.h>

#include "base/text.h"
#include "proto/eve_values.h"
#include "proto/log_settings.h"
#include "proto/tls/tls.h"

/* In the order of their names in the "custom" setting. */
#define PART_NAMES \
    "subject|issuer|session_resumed|serial|fingerprint|sni|version|not_before|not_after|" \
    "certificate|chain|ja3|ja3s|ja4|subjectaltname|client|client_certificate|client_chain|" \
    "client_alpns|server_alpns|client_handshake|server_handshake"

enum part {
    SUBJECT = 1 << 0,
    ISSUER = 1 << 1,
    SESSION_RESUMED = 1 << 2,
    SERIAL = 1 << 3,
    FINGERPRINT = 1 << 4,
    SNI = 1 << 5,
    VERSION = 1 << 6,
    NOT_BEFORE = 1 << 7,
    NOT_AFTER = 1 << 8,
    CERTIFICATE = 1 << 9,
    CHAIN = 1 << 10,
    JA3 = 1 << 11,
    JA3S = 1 << 12,
    JA4 = 1 << 13,
    ALT_NAMES = 1 << 14,
    CLIENT = 1 << 15,
    CLIENT_CERTIFICATE = 1 << 16,
    CLIENT_CHAIN = 1 << 17,
    CLIENT_ALPNS = 1 << 18,
    SERVER_ALPNS = 1 << 19,
    CLIENT_HANDSHAKE = 1 << 20,
    SERVER_HANDSHAKE = 1 << 21,

    PLAIN = SUBJECT | ISSUER | ALT_NAMES,
    OF_CLIENT = SUBJECT | ISSUER | SERIAL | FINGERPRINT | NOT_BEFORE | NOT_AFTER,
    EXTENDED = PLAIN | OF_CLIENT | SESSION_RESUMED | SNI | VERSION | JA3 | JA3S | JA4 | CLIENT |
               CLIENT_ALPNS | SERVER_ALPNS,
};

struct options {
    unsigned parts;
    bool log_resumed;
};

struct writer {
    struct nidsd_parser *parser;
    const struct nidsd_tls_session *session;
    struct nidsd_json *json;
};

static void put_field(const struct writer *writer, const char *key, enum nidsd_tls_field field,
                      enum nidsd_direction direction)
{
    struct nidsd_slice value;
    if (nidsd_tls_value(writer->parser, field, direction, 0, &value))
        nidsd_json_bytes(writer->json, key, value);
}

static void put_list(const struct writer *writer, const char *key, enum nidsd_tls_field field,
                     enum nidsd_direction direction)
{
    struct nidsd_slice value;
    uint32_t count = 0;
    for (; nidsd_tls_value(writer->parser, field, direction, count, &value); count++) {
        if (count == 0)
            nidsd_json_array(writer->json, key);
        if (field == NIDSD_TLS_FIELD_CERTS)
            nidsd_json_base64(writer->json, NULL, value);
        else
            nidsd_json_bytes(writer->json, NULL, value);
    }
    if (count)
        nidsd_json_end_array(writer->json);
}

static void put_digits(char out[2], int number)
{
    out[0] = (char)('0' + number / 10 % 10);
    out[1] = (char)('0' + number % 10);
}

static void put_time(struct nidsd_json *json, const char *key, int64_t seconds)
{
    char text[] = "YYYY-MM-DDThh:mm:ss";
    struct tm date;
    if (!gmtime_r(&(time_t){ seconds }, &date) || date.tm_year < -1900)
        return;
    put_digits(text, (date.tm_year + 1900) / 100);
    put_digits(text + 2, date.tm_year + 1900);
    put_digits(text + 5, date.tm_mon + 1);
    put_digits(text + 8, date.tm_mday);
    put_digits(text + 11, date.tm_hour);
    put_digits(text + 14, date.tm_min);
    put_digits(text + 17, date.tm_sec);
    nidsd_json_text(json, key, text);
}

static void put_version(struct nidsd_json *json, uint16_t version)
{
    char text[NIDSD_TLS_VERSION_TEXT_SIZE];
    nidsd_json_text(json, "version", nidsd_tls_version_text(version, text));
}

static void put_certificates(const struct writer *writer, enum nidsd_direction direction,
                             unsigned parts)
{
    const struct nidsd_tls_side *side = &writer->session->sides[direction];
    if (parts & SUBJECT)
        put_field(writer, "subject", NIDSD_TLS_FIELD_SUBJECT, direction);
    if (parts & ISSUER)
        put_field(writer, "issuerdn", NIDSD_TLS_FIELD_ISSUER, direction);
    if (parts & ALT_NAMES)
        put_list(writer, "subjectaltname", NIDSD_TLS_FIELD_ALT_NAME, direction);
    if (parts & SERIAL)
        put_field(writer, "serial", NIDSD_TLS_FIELD_SERIAL, direction);
    if (parts & FINGERPRINT)
        put_field(writer, "fingerprint", NIDSD_TLS_FIELD_FINGERPRINT, direction);
    if ((parts & NOT_BEFORE) && side->has_leaf && side->leaf.not_before)
        put_time(writer->json, "notbefore", side->leaf.not_before);
    if ((parts & NOT_AFTER) && side->has_leaf && side->leaf.not_after)
        put_time(writer->json, "notafter", side->leaf.not_after);
    if ((parts & CERTIFICATE) && side->chain_length)
        nidsd_json_base64(writer->json, "certificate", side->leaf.bytes);
    if (parts & CHAIN)
        put_list(writer, "chain", NIDSD_TLS_FIELD_CERTS, direction);
}

static void put_client(const struct writer *writer, unsigned parts)
{
    if (!writer->session->sides[NIDSD_TO_SERVER].has_leaf)
        return;
    nidsd_json_object(writer->json, "client");
    put_certificates(writer, NIDSD_TO_SERVER,
                     OF_CLIENT | (parts & CLIENT_CERTIFICATE ? CERTIFICATE : 0) |
                         (parts & CLIENT_CHAIN ? CHAIN : 0));
    nidsd_json_end_object(writer->json);
}

static bool logs_ja3(const struct nidsd_parser *parser)
{
    uint64_t fields = 1 << NIDSD_TLS_FIELD_JA3_HASH | 1 << NIDSD_TLS_FIELD_JA3_STRING |
                      1 << NIDSD_TLS_FIELD_JA3S_HASH | 1 << NIDSD_TLS_FIELD_JA3S_STRING;
    return nidsd_setting(parser->settings, NIDSD_SETTING_TLS_JA3) == NIDSD_YES ||
           ((parser->wanted.fields[0] | parser->wanted.fields[1]) & fields);
}

static void put_ja3(const struct writer *writer, const char *key, enum nidsd_direction direction)
{
    struct nidsd_slice hash;
    if (!nidsd_tls_value(writer->parser, NIDSD_TLS_FIELD_JA3_HASH, direction, 0, &hash))
        return;
    nidsd_json_object(writer->json, key);
    nidsd_json_bytes(writer->json, "hash", hash);
    put_field(writer, "string", NIDSD_TLS_FIELD_JA3_STRING, direction);
    nidsd_json_end_object(writer->json);
}

static void put_fingerprints(const struct writer *writer, unsigned parts)
{
    if ((parts & JA3) && logs_ja3(writer->parser))
        put_ja3(writer, "ja3", NIDSD_TO_SERVER);
    if ((parts & JA3S) && logs_ja3(writer->parser))
        put_ja3(writer, "ja3s", NIDSD_TO_CLIENT);
    if (parts & JA4)
        put_field(writer, "ja4", NIDSD_TLS_FIELD_JA4_HASH, NIDSD_TO_SERVER);
}

static void put_numbers(struct nidsd_json *json, const char *key, struct nidsd_slice list,
                        bool (*next)(struct nidsd_cursor *list, uint16_t *number))
{
    struct nidsd_cursor cursor = nidsd_cursor_of(list);
    nidsd_json_array(json, key);
    for (uint16_t number; next(&cursor, &number);)
        nidsd_json_number(json, NULL, number);
    nidsd_json_end_array(json);
}

static void put_hello(struct nidsd_json *json, const char *key, const struct nidsd_tls_hello *hello)
{
    if (hello->ciphers.length == 0)
        return;
    struct nidsd_cursor ciphers = nidsd_cursor_of(hello->ciphers);
    nidsd_json_object(json, key);
    put_version(json, nidsd_max(hello->legacy_version, hello->supported_version));
    if (hello->from_server)
        nidsd_json_number(json, "cipher", nidsd_cursor_be16(&ciphers));
    else
        put_numbers(json, "ciphers", hello->ciphers, nidsd_tls_next_number);
    put_numbers(json, "exts", hello->extensions, nidsd_tls_next_extension);
    if (!hello->from_server)
        put_numbers(json, "sig_algs", hello->signature_algorithms, nidsd_tls_next_number);
    nidsd_json_end_object(json);
}

static bool is_resumed(const struct nidsd_tls_session *session)
{
    const struct nidsd_tls_side *server = &session->sides[NIDSD_TO_CLIENT];
    return session->resumption_offered && server->said_hello && !server->has_leaf &&
           !session->hides_certificates;
}

static void put_session(const struct writer *writer, unsigned parts)
{
    const struct nidsd_tls_side *client = &writer->session->sides[NIDSD_TO_SERVER];
    const struct nidsd_tls_side *server = &writer->session->sides[NIDSD_TO_CLIENT];
    put_certificates(writer, NIDSD_TO_CLIENT, parts);
    if ((parts & SESSION_RESUMED) && is_resumed(writer->session))
        nidsd_json_bool(writer->json, "session_resumed", true);
    if (parts & SNI)
        put_field(writer, "sni", NIDSD_TLS_FIELD_SNI, NIDSD_TO_SERVER);
    if ((parts & VERSION) && (server->version || client->version))
        put_version(writer->json, server->version ? server->version : client->version);
    put_fingerprints(writer, parts);
    if (parts & CLIENT_ALPNS)
        put_list(writer, "client_alpns", NIDSD_TLS_FIELD_ALPN, NIDSD_TO_SERVER);
    if (parts & SERVER_ALPNS)
        put_list(writer, "server_alpns", NIDSD_TLS_FIELD_ALPN, NIDSD_TO_CLIENT);
    if (parts & CLIENT_HANDSHAKE)
        put_hello(writer->json, "client_handshake", &client->hello);
    if (parts & SERVER_HANDSHAKE)
        put_hello(writer->json, "server_handshake", &server->hello);
    if (parts & CLIENT)
        put_client(writer, parts);
}

bool nidsd_tls_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json)
{
    static const struct options extended = { .parts = EXTENDED, .log_resumed = true };
    const struct options *options = how->options && !how->for_alert ? how->options : &extended;
    const struct nidsd_tls_session *session = nidsd_tls_session(parser);
    bool worth_logging = session->sides[NIDSD_TO_CLIENT].has_leaf || session->hides_certificates ||
                         (options->log_resumed && session->resumption_offered);
    if (!worth_logging && !how->for_alert)
        return false;
    if (how->for_alert)
        nidsd_json_progress(parser, json, tx);
    nidsd_json_object(json, "tls");
    /* An alert may come before the certificate, when a session only looks resumed. */
    unsigned parts = how->for_alert ? options->parts & ~SESSION_RESUMED : options->parts;
    put_session(&(struct writer){ parser, session, json }, parts);
    if (parser->flow->earlier_app_id && !how->for_alert)
        nidsd_json_text(json, "from_proto", nidsd_protocols[parser->flow->earlier_app_id]->name);
    nidsd_json_end_object(json);
    return true;
}

static bool add_part(void *target, struct nidsd_slice word)
{
    struct options *options = target;
    int choice = nidsd_text_choice(word, PART_NAMES);
    if (choice >= 0)
        options->parts |= 1U << choice;
    return choice >= 0;
}

void *nidsd_tls_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err)
{
    struct nidsd_log_settings log = { settings, prefix, err };
    struct options options = { 0 };
    nidsd_log_list(&log, "custom", add_part, &options);
    if (options.parts == 0)
        options.parts = nidsd_log_switch(&log, "extended", false) ? EXTENDED : PLAIN;
    options.log_resumed = nidsd_log_switch(&log, "session-resumption", true);
    if (options.log_resumed)
        options.parts |= SESSION_RESUMED;
    return nidsd_log_result(&log, &options, sizeof(options));
}
