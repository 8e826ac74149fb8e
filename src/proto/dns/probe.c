/* Recognises DNS: leniently on its own ports, and elsewhere only if nothing is amiss. */
#include "proto/dns/dns.h"

enum {
    PORT_NETBIOS = 137,
    PORT_MDNS = 5353,
    PORT_LLMNR = 5355,
    CLASS_INTERNET = 1,
    CLASS_CHAOS = 3,
    CLASS_ANY = 255,
    OPCODE_QUERY = 0,
    OPCODE_NOTIFY = 4,
    OPCODE_UPDATE = 5,
    LENGTH_SIZE = 2,
    QUERY_COUNT_OFFSET = 4,
};

static bool has_port(const struct nidsd_tuple *tuple, uint16_t port)
{
    return tuple->ports[0] == port || tuple->ports[1] == port;
}

/* True also when the count is not there yet. */
static bool may_have_one_query(struct nidsd_slice wire)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(wire);
    nidsd_cursor_skip(&cursor, QUERY_COUNT_OFFSET);
    return nidsd_cursor_be16(&cursor) == 1 || cursor.failed;
}

static bool has_usual_header(const struct nidsd_dns_message *message)
{
    unsigned opcode = nidsd_dns_opcode(message);
    if (message->flags & NIDSD_DNS_Z)
        return false;
    if (opcode != OPCODE_QUERY)
        return opcode == OPCODE_NOTIFY || opcode == OPCODE_UPDATE;
    return (message->flags & NIDSD_DNS_RESPONSE) ||
           (nidsd_dns_rcode(message) == 0 && message->counts[NIDSD_DNS_ANSWERS] == 0);
}

static bool is_flawless(const struct nidsd_dns_message *message)
{
    struct nidsd_dns_walk walk = nidsd_dns_walk(message, NIDSD_DNS_QUERIES);
    struct nidsd_dns_record query;
    if (message->faults || message->end != message->wire.length ||
        !nidsd_dns_next(message, &walk, &query))
        return false;
    return query.type != 0 && (query.class == CLASS_INTERNET || query.class == CLASS_CHAOS ||
                               query.class == CLASS_ANY);
}

/* "wire" holds all of the message's "length" bytes, or the first of them. */
static enum nidsd_probe_result probe_message(struct nidsd_slice wire, size_t length, bool strict)
{
    struct nidsd_dns_message message;
    if (length < NIDSD_DNS_HEADER_SIZE)
        return NIDSD_PROBE_NO;
    if (wire.length < NIDSD_DNS_HEADER_SIZE)
        return NIDSD_PROBE_MAYBE;
    if (!nidsd_dns_read_header(&message, wire, length) || (strict && !has_usual_header(&message)))
        return NIDSD_PROBE_NO;
    if (wire.length < length && strict)
        return NIDSD_PROBE_MAYBE;
    message.is_probed = true;
    if (wire.length == length && !nidsd_dns_read_sections(&message))
        return NIDSD_PROBE_NO;
    if (strict && !is_flawless(&message))
        return NIDSD_PROBE_NO;
    return message.flags & NIDSD_DNS_RESPONSE ? NIDSD_PROBE_SERVER : NIDSD_PROBE_CLIENT;
}

enum nidsd_probe_result nidsd_dns_probe_stream(struct nidsd_slice data, bool strict)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(data);
    size_t length = nidsd_cursor_be16(&cursor);
    if (cursor.failed)
        return NIDSD_PROBE_MAYBE;
    return probe_message(nidsd_slice_first(nidsd_cursor_rest(&cursor), length), length, strict);
}

enum nidsd_probe_result nidsd_dns_probe(const struct nidsd_probe *probe)
{
    const struct nidsd_tuple *tuple = probe->tuple;
    bool stream = tuple->protocol == IPPROTO_TCP;
    bool strict = !probe->ports_given && !has_port(tuple, NIDSD_DNS_PORT);
    if (strict) {
        if (!may_have_one_query(nidsd_slice_after(probe->data, stream ? LENGTH_SIZE : 0)))
            return NIDSD_PROBE_NO;
        /* These protocols have the same format. */
        if (has_port(tuple, PORT_MDNS) || has_port(tuple, PORT_LLMNR) ||
            has_port(tuple, PORT_NETBIOS))
            return NIDSD_PROBE_NO;
    }
    if (stream)
        return nidsd_dns_probe_stream(probe->data, strict);
    return probe_message(probe->data, probe->data.length, strict);
}
