/* The DNS keywords. */
#include "proto/dns/dns.h"

/* A field's argument: the sections that it covers. */
enum {
    QUERIES = 1 << NIDSD_DNS_QUERIES,
    ANSWERS = 1 << NIDSD_DNS_ANSWERS,
    AUTHORITIES = 1 << NIDSD_DNS_AUTHORITIES,
    ADDITIONALS = 1 << NIDSD_DNS_ADDITIONALS,
    TARGETS = 1 << NIDSD_DNS_SECTIONS, /* a name in a record's data is a second value */
    EVERY_NAME = QUERIES | ANSWERS | AUTHORITIES | ADDITIONALS | TARGETS,
};

enum {
    WHOLE_VALUES = 1024, /* Suricata inspects no more than these */
    LONGEST_VALID_NAME = 255,
};

static unsigned value_count(const struct nidsd_dns_record *record, unsigned sections)
{
    struct nidsd_cursor target;
    bool has_target =
        (sections & TARGETS) && record->type != NIDSD_DNS_SRV && nidsd_dns_target(record, &target);
    return has_target ? 2 : 1;
}

/* Finds the record that has the value with this index, and leaves the bookmark at it. */
static bool find_record(struct nidsd_dns_tx *tx, unsigned sections, uint32_t index,
                        struct nidsd_dns_record *record)
{
    struct nidsd_dns_bookmark *mark = &tx->bookmark;
    if (mark->sections != sections || mark->index > index) {
        *mark = (struct nidsd_dns_bookmark){
            .walk = nidsd_dns_walk(&tx->message, __builtin_ctz(sections)),
            .sections = sections,
        };
    }
    for (;;) {
        struct nidsd_dns_walk after = mark->walk;
        if (nidsd_dns_next(&tx->message, &after, record)) {
            uint32_t next_index = mark->index + value_count(record, sections);
            if (index < next_index)
                return true;
            mark->walk = after;
            mark->index = next_index;
            continue;
        }
        unsigned section = after.section + 1;
        if (section == NIDSD_DNS_SECTIONS || !(sections >> section & 1))
            return false;
        mark->walk = nidsd_dns_walk(&tx->message, section);
    }
}

/* Each name is copied to scratch memory, and a pointer of two bytes can stand for a thousand. */
static void bound_late_name(struct nidsd_parser *parser, struct nidsd_dns_tx *tx,
                            struct nidsd_slice *name)
{
    if (name->length <= LONGEST_VALID_NAME)
        return;
    name->length = LONGEST_VALID_NAME;
    bool is_counted = tx->has_cut_value || (tx->head.events[0] & parser->protocol->limit_events);
    parser->counters[NIDSD_COUNTER_APP_WORK_LIMIT] += !is_counted;
    tx->has_cut_value = true;
}

static bool get_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    struct nidsd_dns_tx *tx = (struct nidsd_dns_tx *)query->tx;
    struct nidsd_dns_record record;
    if (!find_record(tx, query->argument, query->index, &record))
        return false;
    struct nidsd_cursor cursor = record.owner;
    if (query->index > tx->bookmark.index)
        nidsd_dns_target(&record, &cursor);
    struct nidsd_dns_name name;
    *value = nidsd_dns_name(&tx->message, &cursor, &name);
    if (query->index >= WHOLE_VALUES)
        bound_late_name(parser, tx, value);
    value->data = nidsd_arena_copy(parser->scratch, value->data, value->length);
    return nidsd_parser_had_memory(parser, value->data || value->length == 0);
}

static bool get_type(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     uint64_t *value)
{
    unsigned sections = query->direction == NIDSD_TO_SERVER ? QUERIES : ANSWERS;
    struct nidsd_dns_record record;
    if (!find_record((struct nidsd_dns_tx *)query->tx, sections, query->index, &record))
        return false;
    *value = record.type;
    return true;
}

static bool get_opcode(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       uint64_t *value)
{
    *value = nidsd_dns_opcode(&((struct nidsd_dns_tx *)query->tx)->message);
    return true;
}

static bool get_rcode(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      uint64_t *value)
{
    *value = nidsd_dns_rcode(&((struct nidsd_dns_tx *)query->tx)->message);
    return true;
}

enum {
    DONE = NIDSD_DNS_STAGE_DONE
};

/* clang-format off */
const struct nidsd_field nidsd_dns_fields[] = {
    [NIDSD_DNS_FIELD_QUERY] = {
        .names = "dns.query|dns_query",
        .help = "Each name that a request asks about",
        .stage = { DONE, NIDSD_NEVER },
        .multiple = true,
        .argument = QUERIES,
        .bytes = get_name,
    },
    [NIDSD_DNS_FIELD_QUERIES] = {
        .names = "dns.queries.rrname|dns.query.name",
        .help = "Each name in the queries of a request or a response",
        .stage = { DONE, DONE },
        .multiple = true,
        .argument = QUERIES,
        .bytes = get_name,
    },
    [NIDSD_DNS_FIELD_ANSWERS] = {
        .names = "dns.answers.rrname|dns.answer.name",
        .help = "The name of each answer",
        .stage = { DONE, DONE },
        .multiple = true,
        .argument = ANSWERS,
        .bytes = get_name,
    },
    [NIDSD_DNS_FIELD_AUTHORITIES] = {
        .names = "dns.authorities.rrname",
        .help = "The name of each authority record",
        .stage = { DONE, DONE },
        .multiple = true,
        .argument = AUTHORITIES,
        .bytes = get_name,
    },
    [NIDSD_DNS_FIELD_ADDITIONALS] = {
        .names = "dns.additionals.rrname",
        .help = "The name of each additional record",
        .stage = { DONE, DONE },
        .multiple = true,
        .argument = ADDITIONALS,
        .bytes = get_name,
    },
    [NIDSD_DNS_FIELD_RESPONSE] = {
        .names = "dns.response.rrname",
        .help = "Each name in a response, with those in CNAME, PTR, MX, NS and SOA data",
        .stage = { NIDSD_NEVER, DONE },
        .multiple = true,
        .argument = EVERY_NAME,
        .bytes = get_name,
    },
    [NIDSD_DNS_FIELD_OPCODE] = {
        .names = "dns.opcode",
        .help = "Compare the header's opcode",
        .stage = { DONE, DONE },
        .number = get_opcode,
    },
    [NIDSD_DNS_FIELD_RCODE] = {
        .names = "dns.rcode",
        .help = "Compare the header's response code, as a number or a name such as NXDOMAIN",
        .stage = { DONE, DONE },
        .number = get_rcode,
        .number_named = nidsd_dns_rcode_named,
    },
    [NIDSD_DNS_FIELD_TYPE] = {
        .names = "dns.rrtype",
        .help = "Compare the type of each query in a request, or of each answer in a response",
        .stage = { DONE, DONE },
        .multiple = true,
        .number = get_type,
        .number_named = nidsd_dns_type_named,
    },
};
/* clang-format on */
