#include "flow/tags.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/vector.h"
#include "flow/host_table.h"
#include "flow/packet_clock.h"

enum {
    BUCKET_ENTRIES = 8,
    BUCKETS = NIDSD_MAX_TAGS / BUCKET_ENTRIES
};

#define UNLIMITED UINT64_MAX
#define IDLE_NS (NIDSD_TAG_IDLE_SECONDS * NIDSD_NS_PER_SECOND)

struct entry {
    struct nidsd_host_key key;
    uint64_t since_ns; /* a worker that is behind the others must not log what came before */
    uint64_t until_ns; /* 0 in a free entry */
    uint64_t packets_left;
    uint64_t bytes_left;
    bool ends_when_idle;
};

struct nidsd_tags {
    uint64_t hash_seed;
    pthread_mutex_t lock; /* for every write, and to read an entry */
    /* The latest until_ns of all entries, and of each bucket's. */
    _Atomic uint64_t until_ns;
    _Atomic uint64_t bucket_until_ns[BUCKETS];
    struct entry buckets[BUCKETS][BUCKET_ENTRIES];
};

struct nidsd_tags *nidsd_tags_new(uint64_t hash_seed)
{
    struct nidsd_tags *tags = calloc(1, sizeof(*tags));
    if (!tags)
        return NULL;
    tags->hash_seed = hash_seed;
    pthread_mutex_init(&tags->lock, NULL);
    return tags;
}

void nidsd_tags_free(struct nidsd_tags *tags)
{
    if (tags)
        pthread_mutex_destroy(&tags->lock);
    free(tags);
}

/* A session's is the same in both directions. A host's has no owner. */
static struct nidsd_host_key key_of(enum nidsd_tag_scope scope, const struct nidsd_tuple *tuple)
{
    if (scope != NIDSD_TAG_SESSION)
        return (struct nidsd_host_key){ .addresses = { tuple->addresses[scope] } };
    int order = NIDSD_COMPARE(nidsd_address_number(&tuple->addresses[0]),
                              nidsd_address_number(&tuple->addresses[1]));
    bool turned = order ? order > 0 : tuple->ports[0] > tuple->ports[1];
    uint64_t ports = (uint64_t)tuple->ports[turned] << 16 | tuple->ports[!turned];
    return nidsd_host_pair_key(tuple->addresses, (tuple->protocol + 1ULL) << 32 | ports);
}

static size_t bucket_of(const struct nidsd_tags *tags, const struct nidsd_host_key *key)
{
    return nidsd_hash_bytes(tags->hash_seed, nidsd_slice_of(key, sizeof(*key))) % BUCKETS;
}

/* A tag also ends when time jumps back to well before its start. */
static uint64_t end_of(const struct entry *entry, uint64_t now)
{
    return nidsd_is_far_ahead(entry->since_ns, now) ? nidsd_min(entry->until_ns, now)
                                                    : entry->until_ns;
}

static struct entry *find_live(struct entry *bucket, const struct nidsd_host_key *key, uint64_t now)
{
    for (struct entry *entry = bucket; entry < bucket + BUCKET_ENTRIES; entry++) {
        if (now < end_of(entry, now) && entry->key.owner == key->owner &&
            nidsd_address_equal(&entry->key.addresses[0], &key->addresses[0]) &&
            nidsd_address_equal(&entry->key.addresses[1], &key->addresses[1]))
            return entry;
    }
    return NULL;
}

static struct entry *first_to_end(struct entry *bucket, uint64_t now)
{
    struct entry *first = bucket;
    for (struct entry *entry = bucket; entry < bucket + BUCKET_ENTRIES; entry++) {
        if (end_of(entry, now) < end_of(first, now))
            first = entry;
    }
    return first;
}

/* After a change to a bucket. Only when the last of all ends sooner are the others looked at. */
static void publish(struct nidsd_tags *tags, size_t bucket)
{
    uint64_t until = 0;
    for (size_t i = 0; i < BUCKET_ENTRIES; i++)
        until = nidsd_max(until, tags->buckets[bucket][i].until_ns);
    uint64_t before = atomic_exchange(&tags->bucket_until_ns[bucket], until);
    if (until < before && before == tags->until_ns) {
        for (size_t i = 0; i < BUCKETS; i++)
            until = nidsd_max(until, atomic_load(&tags->bucket_until_ns[i]));
        tags->until_ns = until;
    } else if (until > tags->until_ns) {
        tags->until_ns = until;
    }
}

bool nidsd_tags_start(struct nidsd_tags *tags, const struct nidsd_tag *tag,
                      const struct nidsd_packet *packet, uint64_t now)
{
    struct nidsd_host_key key = key_of(tag->scope, &packet->tuple);
    size_t bucket = bucket_of(tags, &key);
    bool evicts = false;
    pthread_mutex_lock(&tags->lock);
    struct entry *entry = find_live(tags->buckets[bucket], &key, now);
    if (!entry) {
        entry = first_to_end(tags->buckets[bucket], now);
        evicts = now < end_of(entry, now);
        *entry = (struct entry){ .key = key, .since_ns = now };
    }
    uint64_t lasts = tag->seconds ? tag->seconds * NIDSD_NS_PER_SECOND : IDLE_NS;
    entry->since_ns = nidsd_min(entry->since_ns, now);
    entry->until_ns = nidsd_max(entry->until_ns, now + lasts);
    entry->packets_left = nidsd_max(entry->packets_left, tag->packets ? tag->packets : UNLIMITED);
    entry->bytes_left = nidsd_max(entry->bytes_left, tag->bytes ? tag->bytes : UNLIMITED);
    entry->ends_when_idle |= !tag->seconds;
    publish(tags, bucket);
    pthread_mutex_unlock(&tags->lock);
    return !evicts;
}

static void count_packet(struct entry *entry, const struct nidsd_packet *packet, uint64_t now)
{
    entry->packets_left--;
    entry->bytes_left -= nidsd_min(entry->bytes_left, packet->bytes.length);
    if (entry->packets_left == 0 || entry->bytes_left == 0)
        entry->until_ns = 0;
    else if (entry->ends_when_idle)
        entry->until_ns = nidsd_max(entry->until_ns, now + IDLE_NS);
}

static bool take(struct nidsd_tags *tags, enum nidsd_tag_scope scope,
                 const struct nidsd_packet *packet, uint64_t now, bool counts)
{
    struct nidsd_host_key key = key_of(scope, &packet->tuple);
    size_t bucket = bucket_of(tags, &key);
    if (now >= tags->bucket_until_ns[bucket])
        return false;
    pthread_mutex_lock(&tags->lock);
    struct entry *entry = find_live(tags->buckets[bucket], &key, now);
    bool covers = entry && now >= entry->since_ns;
    if (covers && counts) {
        count_packet(entry, packet, now);
        publish(tags, bucket);
    }
    pthread_mutex_unlock(&tags->lock);
    return covers;
}

/* A fragment shows its hosts, and only the whole datagram its session. */
static bool cover(struct nidsd_tags *tags, const struct nidsd_packet *packet, uint64_t now,
                  bool counts)
{
    const struct nidsd_address *addresses = packet->tuple.addresses;
    bool covered = !(packet->flags & NIDSD_PACKET_FRAGMENT) &&
                   take(tags, NIDSD_TAG_SESSION, packet, now, counts);
    if (packet->flags & NIDSD_PACKET_REASSEMBLED)
        return covered;
    covered |= take(tags, NIDSD_TAG_SOURCE, packet, now, counts);
    if (!nidsd_address_equal(&addresses[0], &addresses[1]))
        covered |= take(tags, NIDSD_TAG_DESTINATION, packet, now, counts);
    return covered;
}

bool nidsd_tags_take(struct nidsd_tags *tags, const struct nidsd_packet *packet, uint64_t now)
{
    return cover(tags, packet, now, true);
}

bool nidsd_tags_cover(struct nidsd_tags *tags, const struct nidsd_packet *packet, uint64_t now)
{
    return cover(tags, packet, now, false);
}

bool nidsd_tags_are_live(const struct nidsd_tags *tags, uint64_t time_ns)
{
    return time_ns < tags->until_ns;
}
