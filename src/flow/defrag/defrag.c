/* The table of unfinished datagrams, and the IP headers of finished ones. */
#include "flow/defrag/defrag.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/hash.h"
#include "decode/checksum.h"
#include "decode/decode.h"
#include "decode/events.h"
#include "flow/defrag/pieces.h"

enum {
    MAX_LENGTH = 65535, /* of an IPv4 datagram, and of what follows IPv6's fixed header */
    IPV6_FRAGMENT_HEADER_SIZE = 8,
    LENGTH_UNKNOWN = MAX_LENGTH + 1,

    MEMCAP_PER_BUCKET = 512,
    MIN_BUCKETS = 256,
    MAX_BUCKETS = 1 << 20,
};

/* Hashed and compared as bytes, so it has no padding. */
struct key {
    struct nidsd_address addresses[2];
    uint32_t id;
    uint16_t vlans[NIDSD_MAX_VLANS];
    uint16_t protocol;
    uint8_t ip_version;
    bool damaged; /* a host discards such a fragment, so it must not displace a sound one */
    uint16_t depth;
};

struct datagram {
    struct key key;
    LIST_ENTRY(datagram) bucket;
    TAILQ_ENTRY(datagram) by_age;
    uint64_t last_time_ns; /* steady */
    uint64_t last_stamp_ns;
    struct nidsd_bytes header; /* of the fragment at offset 0 */
    struct nidsd_pieces pieces;
    uint32_t length; /* of the data, from the last fragment */
    uint8_t blocked; /* an enum nidsd_drop */
};

LIST_HEAD(bucket, datagram);

struct nidsd_defrag {
    struct nidsd_defrag_config config;
    struct nidsd_pool pool;
    struct nidsd_pool lent; /* finished datagrams: outside the memcap, so that none is lost to it */
    TAILQ_HEAD(, datagram) by_age; /* the one that has waited longest for a fragment is first */
    size_t bucket_count;
    struct bucket buckets[];
};

struct nidsd_defrag *nidsd_defrag_new(const struct nidsd_defrag_config *config)
{
    size_t count = nidsd_max(config->memcap / MEMCAP_PER_BUCKET, MIN_BUCKETS);
    count = config->memcap ? nidsd_min(count, MAX_BUCKETS) : MAX_BUCKETS;
    struct nidsd_defrag *defrag = calloc(1, sizeof(*defrag) + count * sizeof(struct bucket));
    if (!defrag)
        return NULL;
    defrag->config = *config;
    defrag->pool.limit = config->memcap;
    defrag->pool.failures = defrag->lent.failures = &config->counters[NIDSD_COUNTER_NO_MEMORY];
    defrag->bucket_count = count;
    TAILQ_INIT(&defrag->by_age);
    return defrag;
}

void nidsd_defrag_renew(struct nidsd_defrag *defrag, const struct nidsd_os_policies *policies,
                        bool guards)
{
    defrag->config.policies = policies;
    defrag->config.guards = guards;
}

static void drop(struct nidsd_defrag *defrag, struct datagram *datagram)
{
    LIST_REMOVE(datagram, bucket);
    TAILQ_REMOVE(&defrag->by_age, datagram, by_age);
    nidsd_bytes_release(&defrag->pool, &datagram->header);
    nidsd_pieces_release(&datagram->pieces, &defrag->pool);
    nidsd_pool_give(&defrag->pool, datagram, sizeof(*datagram));
}

const struct nidsd_pool *nidsd_defrag_pool(const struct nidsd_defrag *defrag)
{
    return &defrag->pool;
}

void nidsd_defrag_free(struct nidsd_defrag *defrag)
{
    if (!defrag)
        return;
    while (!TAILQ_EMPTY(&defrag->by_age))
        drop(defrag, TAILQ_FIRST(&defrag->by_age));
    nidsd_pool_drain(&defrag->pool);
    nidsd_pool_drain(&defrag->lent);
    free(defrag);
}

static uint64_t time_of(const struct nidsd_defrag *defrag, const struct nidsd_packet *fragment)
{
    return nidsd_steady_time(defrag->config.clock, fragment->time_ns);
}

static bool drop_if_timed_out(struct nidsd_defrag *defrag, struct datagram *datagram,
                              uint64_t time_ns)
{
    bool late =
        time_ns > datagram->last_time_ns &&
        time_ns - datagram->last_time_ns > defrag->config.timeout_ns &&
        !nidsd_is_recent(defrag->config.clock, datagram->last_stamp_ns, defrag->config.timeout_ns);
    if (!late && time_ns != UINT64_MAX)
        return false;
    defrag->config.counters[NIDSD_COUNTER_DEFRAG_TIMEOUT] += !datagram->blocked;
    drop(defrag, datagram);
    return true;
}

void nidsd_defrag_expire(struct nidsd_defrag *defrag, uint64_t time_ns)
{
    while (!TAILQ_EMPTY(&defrag->by_age)) {
        if (!drop_if_timed_out(defrag, TAILQ_FIRST(&defrag->by_age), time_ns))
            return;
    }
}

/* False if there is none to drop but the one that needs the room. */
static bool evict_oldest(struct nidsd_defrag *defrag, const struct datagram *needy,
                         uint64_t time_ns)
{
    struct datagram *oldest = TAILQ_FIRST(&defrag->by_age);
    if (!oldest || oldest == needy)
        return false;
    if (drop_if_timed_out(defrag, oldest, time_ns))
        return true;
    if (defrag->config.never_evicts)
        return false;
    defrag->config.counters[NIDSD_COUNTER_DEFRAG_EVICTED]++;
    drop(defrag, oldest);
    return true;
}

static struct key key_of(const struct nidsd_defrag *defrag, const struct nidsd_packet *fragment)
{
    struct key key = {
        .addresses = { fragment->tuple.addresses[0], fragment->tuple.addresses[1] },
        .id = fragment->ip_id,
        .protocol = fragment->tuple.protocol,
        .ip_version = fragment->tuple.ip_version,
        .damaged = defrag->config.checks_headers && fragment->tuple.ip_version == 4 &&
                   !nidsd_ipv4_checksum_valid(fragment),
        .depth = defrag->config.join_tunnel_levels ? 0 : fragment->depth,
    };
    if (defrag->config.track_vlan)
        memcpy(key.vlans, fragment->vlans, sizeof(key.vlans));
    return key;
}

/* The fragment's datagram, old or new. NULL without memory. */
static struct datagram *datagram_of(struct nidsd_defrag *defrag,
                                    const struct nidsd_packet *fragment)
{
    struct key key = key_of(defrag, fragment);
    uint64_t hash = nidsd_hash_bytes(defrag->config.hash_seed, nidsd_slice_of(&key, sizeof(key)));
    struct bucket *bucket = &defrag->buckets[hash % defrag->bucket_count];
    struct datagram *datagram = LIST_FIRST(bucket);
    while (datagram && memcmp(&datagram->key, &key, sizeof(key)) != 0)
        datagram = LIST_NEXT(datagram, bucket);

    if (datagram && !drop_if_timed_out(defrag, datagram, time_of(defrag, fragment)))
        return datagram;
    while (!(datagram = nidsd_pool_take(&defrag->pool, sizeof(*datagram)))) {
        if (!evict_oldest(defrag, NULL, time_of(defrag, fragment)))
            return NULL;
    }
    *datagram = (struct datagram){ .key = key,
                                   .last_time_ns = time_of(defrag, fragment),
                                   .last_stamp_ns = fragment->time_ns,
                                   .length = LENGTH_UNKNOWN };
    LIST_INSERT_HEAD(bucket, datagram, bucket);
    TAILQ_INSERT_TAIL(&defrag->by_age, datagram, by_age);
    return datagram;
}

static void make_youngest(struct nidsd_defrag *defrag, struct datagram *datagram,
                          const struct nidsd_packet *fragment)
{
    TAILQ_REMOVE(&defrag->by_age, datagram, by_age);
    TAILQ_INSERT_TAIL(&defrag->by_age, datagram, by_age);
    datagram->last_time_ns = time_of(defrag, fragment);
    datagram->last_stamp_ns = fragment->time_ns;
}

static void raise_for_version(struct nidsd_packet *fragment, enum nidsd_decode_event ipv4,
                              enum nidsd_decode_event ipv6)
{
    nidsd_packet_raise(fragment, fragment->tuple.ip_version == 4 ? ipv4 : ipv6);
}

static bool ignore(struct nidsd_packet *fragment, enum nidsd_skip reason)
{
    raise_for_version(fragment, NIDSD_DECODE_IPV4_FRAG_IGNORED, NIDSD_DECODE_IPV6_FRAG_IGNORED);
    nidsd_packet_skip(fragment, reason);
    return false;
}

/* Whether the length field can say the size of a datagram with such a header and so much data. */
static bool fits(struct nidsd_packet *fragment, size_t header_size, size_t length)
{
    size_t uncounted = fragment->tuple.ip_version == 6 ? NIDSD_IPV6_SIZE : 0;
    if (header_size - uncounted + length <= MAX_LENGTH)
        return true;
    raise_for_version(fragment, NIDSD_DECODE_IPV4_FRAG_PKT_TOO_LARGE,
                      NIDSD_DECODE_IPV6_FRAG_PKT_TOO_LARGE);
    nidsd_packet_skip(fragment, NIDSD_SKIP_DEFRAG_INVALID);
    return false;
}

/* The part of the fragment's IP header that the whole datagram keeps. */
static struct nidsd_slice lasting_header(const struct nidsd_packet *fragment)
{
    size_t left_out = fragment->tuple.ip_version == 6 ? IPV6_FRAGMENT_HEADER_SIZE : 0;
    return nidsd_slice_first(fragment->ip_header, fragment->ip_header.length - left_out);
}

static void keep_header(struct datagram *datagram, const struct nidsd_packet *fragment)
{
    struct nidsd_slice header = lasting_header(fragment);
    memcpy(datagram->header.data, header.data, header.length);
    datagram->header.length = header.length;
    /* What named the fragment header must now name what follows it. */
    if (fragment->tuple.ip_version == 6)
        datagram->header.data[fragment->fragment_named_at] = header.data[header.length];
}

static struct nidsd_span span_of(const struct nidsd_packet *fragment)
{
    return (struct nidsd_span){ fragment->fragment_offset,
                                fragment->fragment_offset + fragment->transport.length };
}

/* Receivers differ in which bytes, and which end, they would believe. */
static bool contradicts(const struct datagram *datagram, const struct nidsd_packet *fragment)
{
    struct nidsd_span span = span_of(fragment);
    if (span.end > datagram->length ||
        nidsd_pieces_differ(&datagram->pieces, span, fragment->transport.data))
        return true;
    if (fragment->flags & NIDSD_PACKET_MORE_FRAGMENTS)
        return false;
    return (datagram->length != LENGTH_UNKNOWN && datagram->length != span.end) ||
           nidsd_pieces_overlapping(&datagram->pieces, (struct nidsd_span){ span.end, MAX_LENGTH });
}

static bool may_pass(const struct nidsd_defrag *defrag, const struct datagram *datagram,
                     struct nidsd_packet *fragment)
{
    if (datagram->blocked) {
        nidsd_packet_skip(fragment, NIDSD_SKIP_FLOW_DROPPED);
        nidsd_packet_drop(fragment, datagram->blocked);
        return false;
    }
    if (contradicts(datagram, fragment))
        raise_for_version(fragment, NIDSD_DECODE_IPV4_FRAG_OVERLAP, NIDSD_DECODE_IPV6_FRAG_OVERLAP);
    else if (!defrag->config.guards || fragment->tuple.ip_version == 6 ||
             nidsd_ipv4_checksum_valid(fragment))
        return true;
    nidsd_packet_skip(fragment, NIDSD_SKIP_DEFRAG_INVALID);
    nidsd_packet_drop(fragment, NIDSD_DROP_DEFRAG_ERROR);
    return false;
}

static bool store(struct nidsd_defrag *defrag, struct datagram *datagram,
                  struct nidsd_packet *fragment)
{
    struct nidsd_span span = span_of(fragment);
    struct nidsd_pieces *pieces = &datagram->pieces;
    size_t overlapping = nidsd_pieces_overlapping(pieces, span);
    enum nidsd_os_policy policy = NIDSD_OS_FIRST;
    if (overlapping) {
        raise_for_version(fragment, NIDSD_DECODE_IPV4_FRAG_OVERLAP, NIDSD_DECODE_IPV6_FRAG_OVERLAP);
        policy = nidsd_os_policy_of(defrag->config.policies, &fragment->tuple.addresses[1]);
    }
    if (nidsd_pieces_full(pieces))
        return ignore(fragment, NIDSD_SKIP_DEFRAG_INVALID);

    bool is_first = span.start == 0 && span.end > 0;
    size_t header_size = is_first ? fragment->ip_header.length : 0;
    while (!nidsd_bytes_reserve(&defrag->pool, &datagram->header, header_size) ||
           !nidsd_pieces_reserve(pieces, &defrag->pool, span, overlapping)) {
        if (!evict_oldest(defrag, datagram, time_of(defrag, fragment)))
            return ignore(fragment, NIDSD_SKIP_DEFRAG_MEMCAP);
    }
    if (nidsd_pieces_add(pieces, span, fragment->transport.data, policy) && is_first)
        keep_header(datagram, fragment);
    if (!(fragment->flags & NIDSD_PACKET_MORE_FRAGMENTS))
        datagram->length = nidsd_min(datagram->length, span.end);
    return true;
}

static void put_be16(uint8_t *place, uint16_t value)
{
    place[0] = value >> 8;
    place[1] = (uint8_t)value;
}

static void finish_ipv4_header(uint8_t *header, size_t header_size, size_t size, bool damaged)
{
    const size_t length_at = 2;
    const size_t fragment_at = 6;
    const size_t checksum_at = 10;
    put_be16(header + length_at, size);
    put_be16(header + fragment_at, 0);
    put_be16(header + checksum_at, 0);
    uint16_t checksum = ~nidsd_checksum_sum(nidsd_slice_of(header, header_size));
    checksum ^= damaged;
    memcpy(header + checksum_at, &checksum, sizeof(checksum));
}

static bool assemble(struct nidsd_defrag *defrag, const struct datagram *datagram,
                     struct nidsd_packet *fragment, struct nidsd_slice *whole)
{
    size_t header_size = datagram->header.length;
    /* Where fragments disagree on the end, that which supplied the last byte is right. */
    size_t length = nidsd_pieces_source(&datagram->pieces, datagram->length - 1).end;
    if (!fits(fragment, header_size, length))
        return false;
    size_t size = header_size + length;
    uint8_t *bytes = nidsd_pool_take(&defrag->lent, size);
    if (!bytes)
        return ignore(fragment, NIDSD_SKIP_DEFRAG_MEMCAP);
    memcpy(bytes, datagram->header.data, header_size);
    nidsd_pieces_copy(&datagram->pieces, bytes + header_size, length);

    if (fragment->tuple.ip_version == 4) {
        finish_ipv4_header(bytes, header_size, size, datagram->key.damaged);
        defrag->config.counters[NIDSD_COUNTER_IPV4_REASSEMBLED]++;
    } else {
        const size_t payload_length_at = 4;
        put_be16(bytes + payload_length_at, size - NIDSD_IPV6_SIZE);
        defrag->config.counters[NIDSD_COUNTER_IPV6_REASSEMBLED]++;
    }
    *whole = nidsd_slice_of(bytes, size);
    return true;
}

bool nidsd_defrag_add(struct nidsd_defrag *defrag, struct nidsd_packet *fragment,
                      struct nidsd_slice *datagram)
{
    bool ipv6 = fragment->tuple.ip_version == 6;
    defrag->config.counters[ipv6 ? NIDSD_COUNTER_IPV6_FRAGMENTS : NIDSD_COUNTER_IPV4_FRAGMENTS]++;
    if (fragment->skipped == NIDSD_SKIP_TRUNCATED)
        return false;
    size_t length = fragment->transport.length;
    if (ipv6 && (fragment->flags & NIDSD_PACKET_MORE_FRAGMENTS) && length % 8)
        nidsd_packet_raise(fragment, NIDSD_DECODE_IPV6_FRAG_INVALID_LENGTH);
    if (!fits(fragment, lasting_header(fragment).length, fragment->fragment_offset + length))
        return false;

    struct datagram *unfinished = datagram_of(defrag, fragment);
    if (!unfinished)
        return ignore(fragment, NIDSD_SKIP_DEFRAG_MEMCAP);
    if (defrag->config.enforces && !may_pass(defrag, unfinished, fragment))
        return false;
    make_youngest(defrag, unfinished, fragment);
    if (!store(defrag, unfinished, fragment) || unfinished->pieces.unbroken < unfinished->length)
        return false;
    bool assembled = assemble(defrag, unfinished, fragment, datagram);
    drop(defrag, unfinished);
    return assembled;
}

void nidsd_defrag_block(struct nidsd_defrag *defrag, const struct nidsd_packet *fragment)
{
    struct datagram *datagram = datagram_of(defrag, fragment);
    if (!datagram || datagram->blocked)
        return;
    datagram->blocked = fragment->dropped;
    nidsd_bytes_release(&defrag->pool, &datagram->header);
    nidsd_pieces_release(&datagram->pieces, &defrag->pool);
}

void nidsd_defrag_give_back(struct nidsd_defrag *defrag, struct nidsd_slice datagram)
{
    nidsd_pool_give(&defrag->lent, (void *)datagram.data, datagram.length);
}
