#include "flow/host_table.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/hash.h"
#include "flow/packet_clock.h"

enum {
    BUCKET_ENTRIES = 8,
    LOCKS = 64
};

struct bucket {
    struct nidsd_host_entry entries[BUCKET_ENTRIES];
};

struct nidsd_host_table {
    uint64_t hash_seed;
    size_t bucket_count;
    pthread_mutex_t locks[LOCKS]; /* bucket N is under lock N % LOCKS */
    struct bucket buckets[];
};

struct nidsd_host_table *nidsd_host_table_new(size_t memcap, uint64_t hash_seed)
{
    size_t count = nidsd_max(memcap / sizeof(struct bucket), 1);
    struct nidsd_host_table *table = calloc(1, sizeof(*table) + count * sizeof(struct bucket));
    if (!table)
        return NULL;
    table->hash_seed = hash_seed;
    table->bucket_count = count;
    for (size_t i = 0; i < LOCKS; i++)
        pthread_mutex_init(&table->locks[i], NULL);
    return table;
}

void nidsd_host_table_free(struct nidsd_host_table *table)
{
    for (size_t i = 0; table && i < LOCKS; i++)
        pthread_mutex_destroy(&table->locks[i]);
    free(table);
}

static struct bucket *lock_bucket(struct nidsd_host_table *table, const struct nidsd_host_key *key)
{
    uint64_t hash = nidsd_hash_bytes(table->hash_seed, nidsd_slice_of(key, sizeof(*key)));
    size_t index = hash % table->bucket_count;
    pthread_mutex_lock(&table->locks[index % LOCKS]);
    return &table->buckets[index];
}

static bool is_live(const struct nidsd_host_entry *entry, uint64_t time_ns)
{
    return entry->expires_ns && time_ns <= entry->expires_ns;
}

static struct nidsd_host_entry *find(struct bucket *bucket, const struct nidsd_host_key *key)
{
    for (size_t i = 0; i < BUCKET_ENTRIES; i++) {
        const struct nidsd_host_key *held = &bucket->entries[i].key;
        if (held->owner == key->owner &&
            nidsd_address_equal(&held->addresses[0], &key->addresses[0]) &&
            nidsd_address_equal(&held->addresses[1], &key->addresses[1]))
            return &bucket->entries[i];
    }
    return NULL;
}

/* How much of a full bucket an entry's owner would have, with the newcomer. */
static size_t share_of(const struct bucket *bucket, uint64_t owner, uint64_t newcomer)
{
    size_t share = owner == newcomer;
    for (size_t i = 0; i < BUCKET_ENTRIES; i++)
        share += bucket->entries[i].key.owner == owner;
    return share;
}

/* What is a month from its end is most likely from before time jumped back. */
static bool is_stranded(const struct nidsd_host_entry *entry, uint64_t time_ns)
{
    return entry->expires_ns > time_ns + 31 * NIDSD_NS_PER_SECOND * 24 * 3600;
}

static bool is_worth_less(const struct nidsd_host_entry *a, const struct nidsd_host_entry *b,
                          uint64_t time_ns)
{
    if (is_stranded(a, time_ns) != is_stranded(b, time_ns))
        return is_stranded(a, time_ns);
    return a->count != b->count ? a->count < b->count : a->expires_ns < b->expires_ns;
}

static struct nidsd_host_entry *least_valuable(struct bucket *bucket, uint64_t newcomer,
                                               uint64_t time_ns)
{
    for (size_t i = 0; i < BUCKET_ENTRIES; i++) {
        if (!is_live(&bucket->entries[i], time_ns))
            return &bucket->entries[i];
    }
    struct nidsd_host_entry *victim = bucket->entries;
    size_t largest = 0;
    for (size_t i = 0; i < BUCKET_ENTRIES; i++) {
        struct nidsd_host_entry *entry = &bucket->entries[i];
        size_t share = share_of(bucket, entry->key.owner, newcomer);
        if (share > largest || (share == largest && is_worth_less(entry, victim, time_ns))) {
            victim = entry;
            largest = share;
        }
    }
    return victim;
}

void nidsd_host_entry_follow_time(struct nidsd_host_entry *entry, uint64_t time_ns,
                                  uint64_t seconds)
{
    uint64_t latest_ns = time_ns + seconds * NIDSD_NS_PER_SECOND;
    if (nidsd_is_far_ahead(entry->expires_ns, latest_ns))
        entry->expires_ns = latest_ns;
}

struct nidsd_host_entry *nidsd_host_table_lock(struct nidsd_host_table *table,
                                               const struct nidsd_host_key *key, uint64_t time_ns,
                                               bool *evicted)
{
    struct bucket *bucket = lock_bucket(table, key);
    struct nidsd_host_entry *entry = find(bucket, key);
    *evicted = false;
    if (entry && is_live(entry, time_ns))
        return entry;
    if (!entry) {
        entry = least_valuable(bucket, key->owner, time_ns);
        *evicted = is_live(entry, time_ns);
    }
    *entry = (struct nidsd_host_entry){ .key = *key };
    return entry;
}

void nidsd_host_table_unlock(struct nidsd_host_table *table, struct nidsd_host_entry *entry)
{
    size_t index = (size_t)((char *)entry - (char *)table->buckets) / sizeof(struct bucket);
    pthread_mutex_unlock(&table->locks[index % LOCKS]);
}

bool nidsd_host_table_has(struct nidsd_host_table *table, const struct nidsd_host_key *key,
                          uint64_t time_ns)
{
    struct bucket *bucket = lock_bucket(table, key);
    struct nidsd_host_entry *entry = find(bucket, key);
    if (entry)
        nidsd_host_entry_follow_time(entry, time_ns, entry->seconds);
    bool has = entry && is_live(entry, time_ns);
    nidsd_host_table_unlock(table, bucket->entries);
    return has;
}
