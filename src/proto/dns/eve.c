/* DNS messages as EVE records. */
#include "base/bitset.h"
#include "base/text.h"
#include "proto/dns/dns.h"
#include "proto/eve_values.h"
#include "proto/log_settings.h"

enum {
    NAMED_TYPES = 257,
    LARGEST_RECORD = 1 << 20, /* name compression lets a small message ask for far more */
};

enum format {
    DETAILED = 1,
    GROUPED = 2,
};

struct options {
    bool version_2;
    bool skip[2]; /* requests, responses */
    unsigned formats;
    bool some_types;
    uint64_t types[NIDSD_BITSET_WORDS(NAMED_TYPES)];
};

struct writer {
    struct nidsd_json *json;
    const struct nidsd_dns_message *message;
    const struct options *options;
    bool for_alert;
    size_t limit; /* on the JSON's length */
};

static bool has_room(const struct writer *writer)
{
    return writer->json->length < writer->limit;
}

static bool next_record(const struct writer *writer, struct nidsd_dns_walk *walk,
                        struct nidsd_dns_record *record)
{
    return has_room(writer) && nidsd_dns_next(writer->message, walk, record);
}

static void put_name(const struct writer *writer, const char *key, const char *cut_key,
                     struct nidsd_cursor *cursor)
{
    struct nidsd_dns_name name;
    nidsd_json_bytes(writer->json, key, nidsd_dns_name(writer->message, cursor, &name));
    if (name.cut && key)
        nidsd_json_bool(writer->json, cut_key, true);
}

static void put_name_and_type(const struct writer *writer, const struct nidsd_dns_record *record)
{
    struct nidsd_cursor owner = record->owner;
    put_name(writer, "rrname", "rrname_truncated", &owner);
    nidsd_json_code(writer->json, "rrtype", nidsd_dns_type_name(record->type), record->type);
}

static void put_soa(const struct writer *writer, const char *key, struct nidsd_cursor *data)
{
    nidsd_json_object(writer->json, key);
    put_name(writer, "mname", "mname_truncated", data);
    put_name(writer, "rname", "rname_truncated", data);
    nidsd_json_number(writer->json, "serial", nidsd_cursor_be32(data));
    nidsd_json_number(writer->json, "refresh", nidsd_cursor_be32(data));
    nidsd_json_number(writer->json, "retry", nidsd_cursor_be32(data));
    nidsd_json_number(writer->json, "expire", nidsd_cursor_be32(data));
    nidsd_json_number(writer->json, "minimum", nidsd_cursor_be32(data));
    nidsd_json_end_object(writer->json);
}

static void put_srv(const struct writer *writer, const char *key, struct nidsd_cursor *data)
{
    nidsd_json_object(writer->json, key);
    nidsd_json_number(writer->json, "priority", nidsd_cursor_be16(data));
    nidsd_json_number(writer->json, "weight", nidsd_cursor_be16(data));
    nidsd_json_number(writer->json, "port", nidsd_cursor_be16(data));
    put_name(writer, "name", "name_truncated", data);
    nidsd_json_end_object(writer->json);
}

static void put_sshfp(struct nidsd_json *json, const char *key, struct nidsd_cursor *data)
{
    uint8_t algorithm = nidsd_cursor_u8(data);
    uint8_t type = nidsd_cursor_u8(data);
    nidsd_json_object(json, key);
    nidsd_json_hex(json, "fingerprint", nidsd_cursor_rest(data), NIDSD_HEX_COLONS);
    nidsd_json_number(json, "algo", algorithm);
    nidsd_json_number(json, "type", type);
    nidsd_json_end_object(json);
}

static void put_options(struct nidsd_json *json, struct nidsd_cursor *data)
{
    nidsd_json_array(json, "opt");
    while (data->left) {
        nidsd_json_object(json, NULL);
        nidsd_json_number(json, "code", nidsd_cursor_be16(data));
        nidsd_json_hex(json, "data", nidsd_cursor_take(data, nidsd_cursor_be16(data)),
                       NIDSD_HEX_PLAIN);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

/*
 * Writes a record's data as a member, or as an array's item. Returns true if more is left at the
 * cursor: each string of a TXT record is logged as a record of its own.
 */
static bool put_data(const struct writer *writer, const struct nidsd_dns_record *record,
                     struct nidsd_cursor *data, bool member)
{
    const char *key = member ? "rdata" : NULL;
    switch (record->type) {
    case NIDSD_DNS_A:
    case NIDSD_DNS_AAAA:
        nidsd_json_address(writer->json, key, record->data);
        break;
    case NIDSD_DNS_NS:
    case NIDSD_DNS_CNAME:
    case NIDSD_DNS_PTR:
    case NIDSD_DNS_MX:
        nidsd_dns_target(record, data);
        put_name(writer, key, "rdata_truncated", data);
        break;
    case NIDSD_DNS_NULL:
        nidsd_json_bytes(writer->json, key, record->data);
        break;
    case NIDSD_DNS_TXT:
        nidsd_json_bytes(writer->json, key, nidsd_cursor_take(data, nidsd_cursor_u8(data)));
        return data->left && has_room(writer);
    case NIDSD_DNS_SOA:
        put_soa(writer, member ? "soa" : NULL, data);
        break;
    case NIDSD_DNS_SRV:
        put_srv(writer, member ? "srv" : NULL, data);
        break;
    case NIDSD_DNS_SSHFP:
        put_sshfp(writer->json, member ? "sshfp" : NULL, data);
        break;
    case NIDSD_DNS_OPT:
        put_options(writer->json, data);
        break;
    default:
        break;
    }
    return false;
}

static bool has_values(const struct nidsd_dns_record *record)
{
    return record->type != NIDSD_DNS_TXT || record->data.length > 0;
}

static void put_record(const struct writer *writer, const struct nidsd_dns_record *record)
{
    struct nidsd_cursor data = nidsd_cursor_of(record->data);
    for (bool more = has_values(record); more;) {
        nidsd_json_object(writer->json, NULL);
        put_name_and_type(writer, record);
        nidsd_json_number(writer->json, "ttl", record->ttl);
        more = put_data(writer, record, &data, true);
        nidsd_json_end_object(writer->json);
    }
}

static void put_section(const struct writer *writer, const char *key,
                        enum nidsd_dns_section section)
{
    struct nidsd_dns_walk walk = nidsd_dns_walk(writer->message, section);
    struct nidsd_dns_record record;
    bool opened = false;
    while (next_record(writer, &walk, &record)) {
        if (section == NIDSD_DNS_ADDITIONALS && record.type == NIDSD_DNS_OPT && !record.data.length)
            continue;
        if (!opened)
            nidsd_json_array(writer->json, key);
        opened = true;
        put_record(writer, &record);
    }
    if (opened)
        nidsd_json_end_array(writer->json);
}

/* The types that are grouped, each as a bit. */
static uint64_t group_of(const struct nidsd_dns_record *record)
{
    static const uint64_t grouped =
        1ULL << NIDSD_DNS_A | 1ULL << NIDSD_DNS_NS | 1ULL << NIDSD_DNS_CNAME |
        1ULL << NIDSD_DNS_SOA | 1ULL << NIDSD_DNS_NULL | 1ULL << NIDSD_DNS_PTR |
        1ULL << NIDSD_DNS_MX | 1ULL << NIDSD_DNS_TXT | 1ULL << NIDSD_DNS_AAAA |
        1ULL << NIDSD_DNS_SRV | 1ULL << NIDSD_DNS_SSHFP;
    return record->type < 64 ? grouped & 1ULL << record->type : 0;
}

/* The answers of one type, from the walk's place on. */
static void put_group(const struct writer *writer, struct nidsd_dns_walk walk, unsigned type)
{
    struct nidsd_dns_record record;
    nidsd_json_array(writer->json, nidsd_dns_type_name(type));
    while (next_record(writer, &walk, &record)) {
        struct nidsd_cursor data = nidsd_cursor_of(record.data);
        for (bool more = record.type == type && has_values(&record); more;)
            more = put_data(writer, &record, &data, false);
    }
    nidsd_json_end_array(writer->json);
}

static void put_groups(const struct writer *writer)
{
    struct nidsd_dns_walk walk = nidsd_dns_walk(writer->message, NIDSD_DNS_ANSWERS);
    struct nidsd_dns_record record;
    uint64_t written = 0;
    nidsd_json_object(writer->json, "grouped");
    for (struct nidsd_dns_walk from = walk; next_record(writer, &walk, &record); from = walk) {
        if (group_of(&record) & ~written)
            put_group(writer, from, record.type);
        written |= group_of(&record);
    }
    nidsd_json_end_object(writer->json);
}

static void put_records(const struct writer *writer)
{
    if (writer->options->formats & DETAILED)
        put_section(writer, "answers", NIDSD_DNS_ANSWERS);
    if ((writer->options->formats & GROUPED) && writer->message->counts[NIDSD_DNS_ANSWERS])
        put_groups(writer);
    put_section(writer, "authorities", NIDSD_DNS_AUTHORITIES);
    put_section(writer, "additionals", NIDSD_DNS_ADDITIONALS);
}

static void put_header(struct nidsd_json *json, const struct nidsd_dns_message *message)
{
    uint8_t flags[] = { message->flags >> 8, message->flags & 0xff };
    char digits[3 * sizeof(flags)];
    struct nidsd_slice text = nidsd_slice_of(
        digits, nidsd_hex_encode(digits, nidsd_slice_of(flags, sizeof(flags)), NIDSD_HEX_PLAIN));
    while (text.length > 1 && text.data[0] == '0')
        text = nidsd_slice_after(text, 1);

    nidsd_json_number(json, "id", message->id);
    nidsd_json_bytes(json, "flags", text);
    if (message->flags & NIDSD_DNS_RESPONSE)
        nidsd_json_bool(json, "qr", true);
    if (message->flags & NIDSD_DNS_AUTHORITATIVE)
        nidsd_json_bool(json, "aa", true);
    if (message->flags & NIDSD_DNS_TRUNCATED)
        nidsd_json_bool(json, "tc", true);
    if (message->flags & NIDSD_DNS_RECURSION_DESIRED)
        nidsd_json_bool(json, "rd", true);
    if (message->flags & NIDSD_DNS_RECURSION_AVAILABLE)
        nidsd_json_bool(json, "ra", true);
    if (message->flags & NIDSD_DNS_Z)
        nidsd_json_bool(json, "z", true);
    nidsd_json_number(json, "opcode", nidsd_dns_opcode(message));
    nidsd_json_code(json, "rcode", nidsd_dns_rcode_name(nidsd_dns_rcode(message)),
                    nidsd_dns_rcode(message));
}

static bool is_logged_type(const struct options *options, unsigned type)
{
    return !options->some_types || (type < NAMED_TYPES && nidsd_bit_test(options->types, type));
}

/* False if no query is of a type that is logged. */
static bool first_query(const struct writer *writer, struct nidsd_dns_record *query)
{
    struct nidsd_dns_walk walk = nidsd_dns_walk(writer->message, NIDSD_DNS_QUERIES);
    while (next_record(writer, &walk, query)) {
        if (is_logged_type(writer->options, query->type))
            return true;
    }
    return false;
}

static void put_queries(const struct writer *writer)
{
    struct nidsd_dns_walk walk = nidsd_dns_walk(writer->message, NIDSD_DNS_QUERIES);
    struct nidsd_dns_record query;
    if (walk.left == 0)
        return;
    nidsd_json_array(writer->json, "queries");
    while (next_record(writer, &walk, &query)) {
        if (!is_logged_type(writer->options, query.type))
            continue;
        nidsd_json_object(writer->json, NULL);
        put_name_and_type(writer, &query);
        nidsd_json_end_object(writer->json);
    }
    nidsd_json_end_array(writer->json);
}

static bool put_version_3(const struct writer *writer, uint64_t tx_id, bool response)
{
    struct nidsd_dns_record query;
    if (!first_query(writer, &query) && !writer->for_alert)
        return false;
    nidsd_json_number(writer->json, "version", 3);
    nidsd_json_text(writer->json, "type", response ? "response" : "request");
    nidsd_json_number(writer->json, "tx_id", tx_id);
    put_header(writer->json, writer->message);
    put_queries(writer);
    put_records(writer);
    return true;
}

static bool put_version_2(const struct writer *writer, uint64_t tx_id, bool response)
{
    struct nidsd_dns_record query;
    if (!first_query(writer, &query))
        return false;
    nidsd_json_number(writer->json, "version", 2);
    nidsd_json_text(writer->json, "type", response ? "answer" : "query");
    put_name_and_type(writer, &query);
    if (response) {
        put_header(writer->json, writer->message);
        put_records(writer);
        return true;
    }
    nidsd_json_number(writer->json, "id", writer->message->id);
    nidsd_json_number(writer->json, "tx_id", tx_id);
    if (writer->message->flags & NIDSD_DNS_Z)
        nidsd_json_bool(writer->json, "z", true);
    nidsd_json_number(writer->json, "opcode", nidsd_dns_opcode(writer->message));
    return true;
}

bool nidsd_dns_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json)
{
    static const struct options defaults = { .formats = DETAILED | GROUPED };
    static const struct options in_alerts = { .formats = DETAILED };
    struct writer writer = {
        .json = json,
        .message = &((struct nidsd_dns_tx *)tx)->message,
        .options = how->options ? how->options : &defaults,
        .for_alert = how->for_alert,
        .limit = json->length + LARGEST_RECORD,
    };
    if (how->for_alert)
        writer.options = &in_alerts;
    bool response = tx->absent >> NIDSD_TO_SERVER & 1;
    if (writer.options->skip[response])
        return false;
    nidsd_json_object(json, "dns");
    bool written = writer.options->version_2 ? put_version_2(&writer, tx->id, response)
                                             : put_version_3(&writer, tx->id, response);
    if (!has_room(&writer))
        nidsd_json_bool(json, "records_truncated", true);
    nidsd_json_end_object(json);
    return written;
}

static bool add_format(void *target, struct nidsd_slice word)
{
    struct options *options = target;
    int choice = nidsd_text_choice(word, "detailed|grouped");
    if (choice >= 0)
        options->formats |= 1U << choice;
    return choice >= 0;
}

static bool add_type(void *target, struct nidsd_slice word)
{
    struct options *options = target;
    uint64_t type;
    if (!nidsd_dns_type_named(word, &type))
        return false;
    nidsd_bit_set(options->types, type);
    options->some_types = true;
    return true;
}

void *nidsd_dns_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err)
{
    struct nidsd_log_settings log = { settings, prefix, err };
    struct options options = { 0 };
    options.version_2 = nidsd_log_choice(&log, "version", "3|2") == 1;
    options.skip[NIDSD_TO_SERVER] = !nidsd_log_switch(&log, "requests", true);
    options.skip[NIDSD_TO_CLIENT] = !nidsd_log_switch(&log, "responses", true);
    nidsd_log_list(&log, "formats", add_format, &options);
    nidsd_log_list(&log, "types", add_type, &options);
    if (options.formats == 0)
        options.formats = DETAILED | GROUPED;
    return nidsd_log_result(&log, &options, sizeof(options));
}
