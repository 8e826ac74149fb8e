#include "flow/expectations.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "flow/packet_clock.h"

enum {
    BUCKET_ENTRIES = 8,
    BUCKETS = NIDSD_MAX_EXPECTATIONS / BUCKET_ENTRIES,
    BUCKETS_OF_A_PAIR = 8, /* so that two hosts cannot push everyone else's entries out */
    FIRST_UNPRIVILEGED_PORT = 1024,
};

struct key {
    struct nidsd_address hosts[2]; /* the one that connects, then the listener */
    uint16_t port;
};

struct entry {
    struct key key;
    uint64_t until_ns; /* 0 in a free one */
    uint64_t parent_id;
    uint64_t child_id;
    uint16_t note_length;
    uint8_t app_id;
    bool claimed;
};

struct nidsd_expectations {
    uint64_t hash_seed;
    /* When the last entry ends, of all and of each bucket. Written under the lock, read without. */
    _Atomic uint64_t until_ns;
    _Atomic uint64_t bucket_until_ns[BUCKETS];
    pthread_mutex_t lock;
    struct entry entries[NIDSD_MAX_EXPECTATIONS];
    uint8_t notes[NIDSD_MAX_EXPECTATIONS][NIDSD_MAX_NOTE]; /* apart, so unused pages stay so */
};

struct nidsd_expectations *nidsd_expectations_new(uint64_t hash_seed)
{
    struct nidsd_expectations *table = calloc(1, sizeof(*table));
    if (!table)
        return NULL;
    table->hash_seed = hash_seed;
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

void nidsd_expectations_free(struct nidsd_expectations *table)
{
    if (table)
        pthread_mutex_destroy(&table->lock);
    free(table);
}

static struct key key_of(const struct nidsd_flow *flow, unsigned listener, uint16_t port)
{
    const struct nidsd_address *addresses = flow->tuple.addresses;
    return (struct key){ { addresses[!listener], addresses[listener] }, port };
}

static size_t bucket_of(const struct nidsd_expectations *table, const struct key *key)
{
    uint64_t pair =
        nidsd_hash_bytes(table->hash_seed, nidsd_slice_of(key->hosts, sizeof(key->hosts)));
    return (pair + key->port % BUCKETS_OF_A_PAIR) % BUCKETS;
}

static struct entry *find(struct nidsd_expectations *table, size_t bucket, const struct key *key)
{
    for (size_t i = 0; i < BUCKET_ENTRIES; i++) {
        struct entry *entry = &table->entries[bucket * BUCKET_ENTRIES + i];
        if (entry->until_ns && entry->key.port == key->port &&
            nidsd_address_equal(&entry->key.hosts[0], &key->hosts[0]) &&
            nidsd_address_equal(&entry->key.hosts[1], &key->hosts[1]))
            return entry;
    }
    return NULL;
}

static struct entry *first_to_end(struct nidsd_expectations *table, size_t bucket)
{
    struct entry *entries = &table->entries[bucket * BUCKET_ENTRIES];
    struct entry *first = entries;
    for (size_t i = 1; i < BUCKET_ENTRIES; i++) {
        if (entries[i].until_ns < first->until_ns)
            first = &entries[i];
    }
    return first;
}

/* After a change to a bucket. */
static void publish(struct nidsd_expectations *table, size_t bucket)
{
    uint64_t until = 0;
    for (size_t i = 0; i < BUCKET_ENTRIES; i++)
        until = nidsd_max(until, table->entries[bucket * BUCKET_ENTRIES + i].until_ns);
    table->bucket_until_ns[bucket] = until;
    if (until > table->until_ns)
        table->until_ns = until;
}

void nidsd_expectations_rewind(struct nidsd_expectations *table, uint64_t time_ns)
{
    uint64_t latest_ns = time_ns + NIDSD_EXPECTATION_SECONDS * NIDSD_NS_PER_SECOND;
    if (!nidsd_is_far_ahead(table->until_ns, latest_ns))
        return;
    pthread_mutex_lock(&table->lock);
    for (size_t i = 0; i < NIDSD_MAX_EXPECTATIONS; i++) {
        if (table->entries[i].until_ns > latest_ns)
            table->entries[i].until_ns = latest_ns;
    }
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        publish(table, bucket);
    table->until_ns = latest_ns;
    pthread_mutex_unlock(&table->lock);
}

static uint64_t deadline(const struct nidsd_flow *parent)
{
    return parent->last_ns + NIDSD_EXPECTATION_SECONDS * NIDSD_NS_PER_SECOND;
}

bool nidsd_expectation_add(struct nidsd_expectations *table, const struct nidsd_flow *parent,
                           struct nidsd_rendezvous place, uint8_t app_id)
{
    if (place.port < FIRST_UNPRIVILEGED_PORT)
        return true;
    struct key key = key_of(parent, place.listener, place.port);
    size_t bucket = bucket_of(table, &key);
    bool evicts = false;
    pthread_mutex_lock(&table->lock);
    struct entry *entry = find(table, bucket, &key);
    if (!entry) {
        entry = first_to_end(table, bucket);
        evicts = parent->last_ns < entry->until_ns;
    }
    *entry = (struct entry){
        .key = key,
        .until_ns = deadline(parent),
        .parent_id = nidsd_flow_id(parent),
        .app_id = app_id,
    };
    publish(table, bucket);
    pthread_mutex_unlock(&table->lock);
    return !evicts;
}

void nidsd_expectation_leave_note(struct nidsd_expectations *table, const struct nidsd_flow *parent,
                                  struct nidsd_rendezvous place, struct nidsd_slice note)
{
    struct key key = key_of(parent, place.listener, place.port);
    size_t bucket = bucket_of(table, &key);
    pthread_mutex_lock(&table->lock);
    struct entry *entry = find(table, bucket, &key);
    if (entry && entry->parent_id == nidsd_flow_id(parent)) {
        entry->note_length = nidsd_min(note.length, NIDSD_MAX_NOTE);
        memcpy(table->notes[entry - table->entries], nidsd_slice_chars(note), entry->note_length);
        entry->until_ns = deadline(parent);
        publish(table, bucket);
    }
    pthread_mutex_unlock(&table->lock);
}

/* The entry for a flow to this end of it, if the flow began in time. It is returned locked. */
static struct entry *lock_entry(struct nidsd_expectations *table, const struct nidsd_flow *flow,
                                unsigned listener)
{
    uint64_t began_ns = nidsd_min(flow->first_ns, flow->last_ns); /* the first may be a stray */
    if (began_ns >= table->until_ns)
        return NULL;
    struct key key = key_of(flow, listener, flow->tuple.ports[listener]);
    size_t bucket = bucket_of(table, &key);
    if (began_ns >= table->bucket_until_ns[bucket])
        return NULL;
    pthread_mutex_lock(&table->lock);
    struct entry *entry = find(table, bucket, &key);
    if (entry && began_ns < entry->until_ns)
        return entry;
    pthread_mutex_unlock(&table->lock);
    return NULL;
}

static uint8_t claim_at(struct nidsd_expectations *table, const struct nidsd_flow *flow,
                        unsigned listener, uint64_t *parent_id)
{
    struct entry *entry = lock_entry(table, flow, listener);
    if (!entry)
        return 0;
    uint8_t app_id = 0;
    if (!entry->claimed) {
        entry->claimed = true;
        entry->child_id = nidsd_flow_id(flow);
        *parent_id = entry->parent_id;
        app_id = entry->app_id;
    }
    pthread_mutex_unlock(&table->lock);
    return app_id;
}

uint8_t nidsd_expectation_claim(struct nidsd_expectations *table, const struct nidsd_flow *flow,
                                bool roles_known, uint64_t *parent_id)
{
    uint8_t app_id = claim_at(table, flow, NIDSD_TO_CLIENT, parent_id);
    return app_id || roles_known ? app_id : claim_at(table, flow, NIDSD_TO_SERVER, parent_id);
}

size_t nidsd_expectation_take_note(struct nidsd_expectations *table, const struct nidsd_flow *flow,
                                   uint8_t note[NIDSD_MAX_NOTE])
{
    size_t length = 0;
    for (unsigned listener = 0; listener < 2 && length == 0; listener++) {
        struct entry *entry = lock_entry(table, flow, listener);
        if (!entry)
            continue;
        if (entry->claimed && entry->child_id == nidsd_flow_id(flow) && entry->note_length) {
            size_t index = entry - table->entries;
            length = entry->note_length;
            memcpy(note, table->notes[index], length);
            entry->until_ns = 0;
            publish(table, index / BUCKET_ENTRIES);
        }
        pthread_mutex_unlock(&table->lock);
    }
    return length;
}
