#include "script/state/store.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    CACHE_LINE = 64,
    MAX_SHARDS = 16,
    SMALLEST_SHARD = 1024, /* smaller ones would fill too unevenly */
    RANKS = 8,
    SWEEP = 4, /* slots looked at for each new entry, so that at most a quarter have expired */
    SWEEP_TURN = 16,      /* new entries whose slots are looked at together, to save cache misses */
    SWEEP_WHEN_FULL = 16, /* as SWEEP, but saved up to sweep the whole shard */
    TWIN_BIT = 1,
    USED_BIT = 2,
};

/* Links hold an index plus one, so that untouched memory is an empty store. */
struct slot {
    uint64_t hash; /* 0 if it is free */
    uint64_t expires_ns;
    uint32_t next;
    uint32_t writes;
};

/* The lock guards all of it, and what it points to. */
struct nidsd_state_store_shard {
    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    uint32_t *buckets;
    struct slot *slots;
    uint8_t *entries;
    uint32_t used; /* the slots after these were never touched */
    uint32_t first_free;
    uint32_t sweeper, evictor;
    uint32_t inserted;
    uint32_t sweep_debt;    /* new entries until the whole shard may be swept again */
    uint32_t ranked[RANKS]; /* how many entries have each rank */
    uint64_t dice;
    uint64_t earliest_ns; /* no entry expires before this */
};

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static struct nidsd_state_store lay_out(const struct nidsd_state_store_shape *shape)
{
    struct nidsd_state_store store = { .shape = *shape, .shard_count = 1, .bucket_count = 1 };
    store.shape.entry_size = round_up(shape->entry_size, sizeof(uint64_t));
    while (store.shard_count < MAX_SHARDS && shape->limit / store.shard_count >= 2 * SMALLEST_SHARD)
        store.shard_count *= 2;
    store.shard_capacity = shape->limit / store.shard_count;
    while (store.bucket_count < store.shard_capacity)
        store.bucket_count *= 2;
    return store;
}

static size_t shard_memory(const struct nidsd_state_store *store)
{
    size_t each = sizeof(struct slot) + store->shape.entry_size;
    return round_up(store->shard_capacity * each + store->bucket_count * sizeof(uint32_t),
                    CACHE_LINE);
}

size_t nidsd_state_store_memory(const struct nidsd_state_store_shape *shape)
{
    struct nidsd_state_store store = lay_out(shape);
    return store.shard_count * (sizeof(struct nidsd_state_store_shard) + shard_memory(&store));
}

static void start_shard(const struct nidsd_state_store *store, size_t number)
{
    struct nidsd_state_store_shard *shard = &store->shards[number];
    *shard =
        (struct nidsd_state_store_shard){ .entries = store->memory + number * shard_memory(store) };
    shard->slots = (void *)(shard->entries + store->shard_capacity * store->shape.entry_size);
    shard->buckets = (void *)(shard->slots + store->shard_capacity);
    shard->dice = nidsd_state_store_hash_word(store, 0, number);
    pthread_mutex_init(&shard->lock, NULL);
}

static void free_memory(struct nidsd_state_store *store)
{
    free(store->memory);
    free(store->shards);
    free(store);
}

struct nidsd_state_store *nidsd_state_store_new(const struct nidsd_state_store_shape *shape,
                                                uint64_t seed)
{
    struct nidsd_state_store *store = malloc(sizeof(*store));
    if (!store)
        return NULL;
    *store = lay_out(shape);
    store->holders = 1;
    store->secrets[0] = nidsd_hash_word(nidsd_hash_word(seed, 1), 2);
    store->secrets[1] = nidsd_hash_word(nidsd_hash_word(seed, 3), 4);
    store->shards = aligned_alloc(CACHE_LINE, store->shard_count * sizeof(*store->shards));
    store->memory = calloc(store->shard_count, shard_memory(store));
    if (!store->shards || !store->memory) {
        free_memory(store);
        return NULL;
    }
    for (size_t i = 0; i < store->shard_count; i++)
        start_shard(store, i);
    return store;
}

struct nidsd_state_store *nidsd_state_store_share(struct nidsd_state_store *store)
{
    store->holders++;
    return store;
}

void nidsd_state_store_free(struct nidsd_state_store *store)
{
    if (!store || --store->holders)
        return;
    for (size_t i = 0; i < store->shard_count; i++)
        pthread_mutex_destroy(&store->shards[i].lock);
    free_memory(store);
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof(word));
    return word;
}

uint64_t nidsd_state_store_hash_bytes(const struct nidsd_state_store *store, uint64_t hash,
                                      struct nidsd_slice bytes)
{
    uint64_t last = 0;
    hash = nidsd_state_store_hash_word(store, hash, bytes.length);
    if (bytes.length < sizeof(last)) {
        for (size_t i = 0; i < bytes.length; i++)
            last = last << 8 | bytes.data[i];
        return nidsd_state_store_hash_word(store, hash, last);
    }
    size_t last_at = bytes.length - sizeof(last);
    for (size_t at = 0; at < last_at; at += sizeof(last))
        hash = nidsd_state_store_hash_word(store, hash, word_at(bytes.data + at));
    return nidsd_state_store_hash_word(store, hash, word_at(bytes.data + last_at));
}

static uint32_t *bucket_of(const struct nidsd_hold *hold, uint64_t hash)
{
    return &hold->shard->buckets[hash >> 8 & (hold->store->bucket_count - 1)];
}

static void settle_on(struct nidsd_hold *hold, uint32_t index)
{
    hold->index = index;
    hold->entry = hold->shard->entries + index * hold->store->shape.entry_size;
}

static void find(struct nidsd_hold *hold)
{
    const struct slot *slots = hold->shard->slots;
    uint32_t link = *bucket_of(hold, hold->hash);
    while (link && slots[link - 1].hash != hold->hash)
        link = slots[link - 1].next;
    hold->entry = NULL;
    if (link)
        settle_on(hold, link - 1);
}

struct nidsd_hold nidsd_state_store_lock(struct nidsd_state_store *store, uint64_t hash)
{
    struct nidsd_hold hold = {
        .store = store,
        .shard = &store->shards[hash >> 56 & (store->shard_count - 1)],
        .hash = (hash | USED_BIT) & ~(uint64_t)TWIN_BIT,
    };
    pthread_mutex_lock(&hold.shard->lock);
    find(&hold);
    return hold;
}

void nidsd_state_store_unlock(const struct nidsd_hold *hold)
{
    pthread_mutex_unlock(&hold->shard->lock);
}

void nidsd_state_store_turn_to_twin(struct nidsd_hold *hold)
{
    hold->hash ^= TWIN_BIT;
    find(hold);
}

/* One, two and three writes have a rank each. From there, a rank takes twice as many. */
static unsigned rank_of(const struct slot *slot)
{
    return slot->writes < 4 ? slot->writes - 1 : 32 - (unsigned)__builtin_clz(slot->writes);
}

static void release(const struct nidsd_hold *hold, uint32_t index)
{
    struct nidsd_state_store_shard *shard = hold->shard;
    struct slot *slot = &shard->slots[index];
    uint32_t *link = bucket_of(hold, slot->hash);
    while (*link != index + 1)
        link = &shard->slots[*link - 1].next;
    *link = slot->next;
    shard->ranked[rank_of(slot)]--;
    *slot = (struct slot){ .next = shard->first_free };
    shard->first_free = index + 1;
}

static uint32_t advance(const struct nidsd_state_store_shard *shard, uint32_t *hand)
{
    *hand = *hand + 1 < shard->used ? *hand + 1 : 0;
    return *hand;
}

static void sweep(const struct nidsd_hold *hold, uint32_t count, uint64_t expired_by_ns)
{
    struct nidsd_state_store_shard *shard = hold->shard;
    for (count = nidsd_min(count, shard->used); count; count--) {
        const struct slot *slot = &shard->slots[advance(shard, &shard->sweeper)];
        if (slot->hash && slot->expires_ns <= expired_by_ns)
            release(hold, shard->sweeper);
    }
}

static void sweep_all(const struct nidsd_hold *hold, uint64_t expired_by_ns)
{
    struct nidsd_state_store_shard *shard = hold->shard;
    sweep(hold, shard->used, expired_by_ns);
    shard->earliest_ns = UINT64_MAX;
    for (uint32_t i = 0; i < shard->used; i++) {
        if (shard->slots[i].hash)
            shard->earliest_ns = nidsd_min(shard->earliest_ns, shard->slots[i].expires_ns);
    }
}

static uint64_t kept_since(const struct nidsd_state_store *store, uint64_t time_ns)
{
    return time_ns - nidsd_min(store->shape.lifetime_ns, time_ns);
}

void nidsd_state_store_purge(struct nidsd_state_store *store, uint64_t time_ns)
{
    for (size_t i = 0; i < store->shard_count; i++) {
        struct nidsd_hold hold = { store, &store->shards[i] };
        pthread_mutex_lock(&hold.shard->lock);
        if (hold.shard->earliest_ns <= kept_since(store, time_ns))
            sweep_all(&hold, kept_since(store, time_ns));
        nidsd_state_store_unlock(&hold);
    }
}

void nidsd_state_store_rewind(struct nidsd_state_store *store, uint64_t time_ns)
{
    uint64_t latest_ns = nidsd_state_store_later(time_ns, store->shape.lifetime_ns);
    for (size_t i = 0; i < store->shard_count; i++) {
        struct nidsd_state_store_shard *shard = &store->shards[i];
        pthread_mutex_lock(&shard->lock);
        for (uint32_t index = 0; index < shard->used; index++)
            shard->slots[index].expires_ns = nidsd_min(shard->slots[index].expires_ns, latest_ns);
        shard->earliest_ns = nidsd_min(shard->earliest_ns, latest_ns);
        pthread_mutex_unlock(&shard->lock);
    }
}

static bool toss_coin(struct nidsd_state_store_shard *shard)
{
    shard->dice = shard->dice * 6364136223846793005 + 1442695040888963407;
    return shard->dice >> 63;
}

/*
 * The lowest rank that holds an eighth of the shard gives way: were newcomers left less than
 * that, each would push out the one before. The coin lets some outlast a flood that turns the
 * shard over faster than their key comes back.
 */
static void evict(const struct nidsd_hold *hold, struct nidsd_moment *now)
{
    struct nidsd_state_store_shard *shard = hold->shard;
    unsigned rank = 0;
    while (shard->ranked[rank] * RANKS < shard->used)
        rank++;
    const struct slot *slot;
    do
        slot = &shard->slots[advance(shard, &shard->evictor)];
    while (slot->expires_ns > now->time_ns && (rank_of(slot) != rank || toss_coin(shard)));
    now->evictions += slot->expires_ns > now->time_ns;
    release(hold, shard->evictor);
}

static uint32_t take_slot(const struct nidsd_hold *hold, struct nidsd_moment *now)
{
    struct nidsd_state_store_shard *shard = hold->shard;
    if (++shard->inserted % SWEEP_TURN == 0)
        sweep(hold, SWEEP_TURN * SWEEP, kept_since(hold->store, now->time_ns));
    if (!shard->first_free && shard->used < hold->store->shard_capacity)
        return shard->used++;
    if (shard->sweep_debt) {
        shard->sweep_debt--;
    } else if (!shard->first_free) {
        sweep(hold, shard->used, now->time_ns);
        shard->sweep_debt = shard->used / SWEEP_WHEN_FULL;
    }
    if (!shard->first_free)
        evict(hold, now);
    uint32_t index = shard->first_free - 1;
    shard->first_free = shard->slots[index].next;
    return index;
}

static void insert(struct nidsd_hold *hold, struct nidsd_moment *now)
{
    settle_on(hold, take_slot(hold, now));
    uint32_t *bucket = bucket_of(hold, hold->hash);
    hold->shard->slots[hold->index] = (struct slot){ hold->hash, .next = *bucket, .writes = 1 };
    hold->shard->ranked[0]++;
    *bucket = hold->index + 1;
}

void nidsd_state_store_write(struct nidsd_hold *hold, struct nidsd_moment *now)
{
    if (hold->entry) {
        struct slot *slot = &hold->shard->slots[hold->index];
        uint32_t earlier = slot->expires_ns > now->time_ns ? slot->writes : 0;
        hold->shard->ranked[rank_of(slot)]--;
        slot->writes = nidsd_min(earlier + 1, 1 << (RANKS - 2));
        hold->shard->ranked[rank_of(slot)]++;
    } else {
        insert(hold, now);
    }
    nidsd_state_store_extend(hold,
                             nidsd_state_store_later(now->time_ns, hold->store->shape.lifetime_ns));
}

void nidsd_state_store_extend(const struct nidsd_hold *hold, uint64_t expires_ns)
{
    struct slot *slot = &hold->shard->slots[hold->index];
    slot->expires_ns = nidsd_max(slot->expires_ns, expires_ns);
    hold->shard->earliest_ns = nidsd_min(hold->shard->earliest_ns, slot->expires_ns);
}

bool nidsd_state_store_is_live(const struct nidsd_hold *hold, uint64_t time_ns)
{
    return hold->entry && hold->shard->slots[hold->index].expires_ns > time_ns;
}

void nidsd_state_store_remove(struct nidsd_hold *hold)
{
    if (hold->entry)
        release(hold, hold->index);
    hold->entry = NULL;
}

bool nidsd_state_store_lock_next(struct nidsd_state_store *store, uint64_t *cursor,
                                 uint64_t time_ns, struct nidsd_hold *hold)
{
    for (uint64_t number = *cursor >> 32; number < store->shard_count; number++) {
        struct nidsd_state_store_shard *shard = &store->shards[number];
        pthread_mutex_lock(&shard->lock);
        for (uint32_t index = (uint32_t)*cursor; index < shard->used; index++) {
            if (shard->slots[index].expires_ns <= time_ns)
                continue;
            *hold = (struct nidsd_hold){ store, shard, shard->slots[index].hash };
            settle_on(hold, index);
            *cursor = number << 32 | (index + 1);
            return true;
        }
        pthread_mutex_unlock(&shard->lock);
        *cursor = (number + 1) << 32;
    }
    return false;
}
