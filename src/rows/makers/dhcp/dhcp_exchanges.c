#include "rows/makers/dhcp/dhcp_exchanges.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/hash.h"
#include "flow/packet_clock.h"

enum {
    BUCKETS = 8192,
    MOST_BYTES = 8 << 20,
    ID_PLACE = 4,
    HARDWARE_PLACE = 28,
    HARDWARE_SIZE = 6,
};

static const uint64_t span_ns = NIDSD_DHCP_EXCHANGE_SECONDS * NIDSD_NS_PER_SECOND;

struct key {
    uint8_t id[4];
    uint8_t hardware[HARDWARE_SIZE];
};

/* The messages of one key. Those that come later than the span are the next exchange. */
struct entry {
    struct entry *next_in_bucket;
    struct entry *older;
    struct entry *newer;
    struct nidsd_dhcp_message *first; /* never NULL */
    struct nidsd_dhcp_message *last;
    uint32_t count;
    struct key key;
};

/* The lock guards all of it. */
struct nidsd_dhcp_exchanges {
    pthread_mutex_t lock;
    uint64_t hash_seed;
    struct nidsd_pool pool;
    struct entry **buckets;
    struct entry *oldest;
    struct entry *newest;
    uint64_t earliest_ns; /* no message is earlier */
    uint64_t latest_ns;   /* nor later */
    struct nidsd_dhcp_clock *clocks;
    unsigned joined; /* so far, with those that have left */
};

struct nidsd_dhcp_exchanges *nidsd_dhcp_exchanges_new(uint64_t hash_seed)
{
    struct nidsd_dhcp_exchanges *table = calloc(1, sizeof(*table));
    if (!table)
        return NULL;
    pthread_mutex_init(&table->lock, NULL);
    table->hash_seed = hash_seed;
    return table;
}

static struct entry **link_to(struct nidsd_dhcp_exchanges *table, const struct key *key)
{
    uint64_t hash = nidsd_hash_bytes(table->hash_seed, nidsd_slice_of(key, sizeof(*key)));
    struct entry **link = &table->buckets[hash % BUCKETS];
    while (*link && memcmp(&(*link)->key, key, sizeof(*key)) != 0)
        link = &(*link)->next_in_bucket;
    return link;
}

/* Takes the entry's first exchange out, and frees the entry if it had no other. */
static struct nidsd_dhcp_message *detach(struct nidsd_dhcp_exchanges *table, struct entry *entry)
{
    struct nidsd_dhcp_message *first = entry->first;
    struct nidsd_dhcp_message *last = first;
    for (entry->count--; last->next && last->next->time_ns - first->time_ns < span_ns;
         entry->count--)
        last = last->next;
    entry->first = last->next;
    last->next = NULL;
    if (entry->first)
        return first;
    *link_to(table, &entry->key) = entry->next_in_bucket;
    *(entry->older ? &entry->older->newer : &table->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &table->newest) = entry->older;
    nidsd_pool_give(&table->pool, entry, sizeof(*entry));
    return first;
}

static void give_back(struct nidsd_dhcp_exchanges *table, struct nidsd_dhcp_message *message)
{
    for (struct nidsd_dhcp_message *next; message; message = next) {
        next = message->next;
        nidsd_pool_give(&table->pool, message, sizeof(*message) + message->options_length);
    }
}

void nidsd_dhcp_exchanges_free(struct nidsd_dhcp_exchanges *table)
{
    if (!table)
        return;
    while (table->oldest)
        give_back(table, detach(table, table->oldest));
    nidsd_pool_drain(&table->pool);
    pthread_mutex_destroy(&table->lock);
    free(table->buckets);
    free(table);
}

/* Lets go of the lock meanwhile, as a reader may run a script or wait for an output. */
static void hand_out(struct nidsd_dhcp_exchanges *table, struct nidsd_dhcp_message *first,
                     struct nidsd_dhcp_reader reader)
{
    pthread_mutex_unlock(&table->lock);
    reader.read(reader.user, first);
    pthread_mutex_lock(&table->lock);
    give_back(table, first);
}

/* The order must not depend on which worker came first. */
static bool precedes(const struct nidsd_dhcp_message *a, const struct nidsd_dhcp_message *b)
{
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;
    return a->type != b->type ? a->type < b->type : memcmp(&a->uid, &b->uid, sizeof(a->uid)) <= 0;
}

/* NULL for want of memory. The caller must give a new one its first message. */
static struct entry *entry_for(struct nidsd_dhcp_exchanges *table, const uint8_t *fixed)
{
    struct key key;
    memcpy(key.id, fixed + ID_PLACE, sizeof(key.id));
    memcpy(key.hardware, fixed + HARDWARE_PLACE, sizeof(key.hardware));
    if (!table->buckets)
        table->buckets = calloc(BUCKETS, sizeof(void *));
    if (!table->buckets)
        return NULL;
    struct entry **link = link_to(table, &key);
    if (*link)
        return *link;
    struct entry *entry = nidsd_pool_take(&table->pool, sizeof(*entry));
    if (!entry)
        return NULL;
    *entry = (struct entry){ .older = table->newest, .key = key };
    *(table->newest ? &table->newest->newer : &table->oldest) = entry;
    *link = table->newest = entry;
    return entry;
}

static struct entry *insert(struct nidsd_dhcp_exchanges *table,
                            const struct nidsd_dhcp_message *message, struct nidsd_slice options)
{
    size_t size = sizeof(*message) + options.length;
    struct nidsd_dhcp_message *copy = nidsd_pool_take(&table->pool, size);
    struct entry *entry = copy ? entry_for(table, message->fixed) : NULL;
    if (!entry) {
        nidsd_pool_give(&table->pool, copy, size);
        return NULL;
    }
    *copy = *message;
    copy->options_length = options.length;
    memcpy(copy->options, nidsd_slice_chars(options), options.length);
    struct nidsd_dhcp_message **link = &entry->first;
    if (entry->last && precedes(entry->last, copy))
        link = &entry->last->next;
    while (*link && precedes(*link, copy))
        link = &(*link)->next;
    copy->next = *link;
    *link = copy;
    if (!copy->next)
        entry->last = copy;
    entry->count++;
    table->earliest_ns = nidsd_min(table->earliest_ns, copy->time_ns);
    table->latest_ns = nidsd_max(table->latest_ns, copy->time_ns);
    return entry;
}

bool nidsd_dhcp_exchanges_add(struct nidsd_dhcp_exchanges *table,
                              const struct nidsd_dhcp_message *message, struct nidsd_slice options,
                              struct nidsd_dhcp_reader reader)
{
    pthread_mutex_lock(&table->lock);
    struct entry *entry = insert(table, message, nidsd_slice_first(options, UINT16_MAX));
    bool had_room = entry && entry->count < NIDSD_DHCP_MOST_MESSAGES;
    if (entry && !had_room)
        hand_out(table, detach(table, entry), reader);
    while (table->oldest && table->pool.used > MOST_BYTES) {
        had_room = false;
        hand_out(table, detach(table, table->oldest), reader);
    }
    pthread_mutex_unlock(&table->lock);
    return had_room;
}

static bool is_over(uint64_t first_ns, uint64_t now_ns)
{
    return now_ns == UINT64_MAX || (now_ns > first_ns && now_ns - first_ns >= span_ns);
}

/* The times of the workers that are furthest behind and ahead. */
struct present {
    uint64_t slowest_ns;
    uint64_t fastest_ns;
};

/* One that is far ahead of every worker began before time jumped back, or had a wrong stamp. */
static bool has_ended(uint64_t first_ns, struct present now)
{
    return is_over(first_ns, now.slowest_ns) || nidsd_is_far_ahead(first_ns, now.fastest_ns);
}

/* Returns how many of them it took out. Fewer than "room" means that no other has ended. */
static size_t detach_ended(struct nidsd_dhcp_exchanges *table, struct present now,
                           struct nidsd_dhcp_message **ended, size_t room)
{
    size_t count = 0;
    uint64_t earliest_ns = UINT64_MAX;
    uint64_t latest_ns = 0;
    for (struct entry *entry = table->oldest; entry && count < room;) {
        if (!has_ended(entry->first->time_ns, now)) {
            earliest_ns = nidsd_min(earliest_ns, entry->first->time_ns);
            latest_ns = nidsd_max(latest_ns, entry->last->time_ns);
            entry = entry->newer;
            continue;
        }
        struct entry *older = entry->older;
        ended[count++] = detach(table, entry);
        entry = older ? older->newer : table->oldest; /* the same again, if it has more */
    }
    if (count < room) {
        table->earliest_ns = earliest_ns;
        table->latest_ns = latest_ns;
    }
    return count;
}

static struct present present_of(const struct nidsd_dhcp_exchanges *table, unsigned workers)
{
    struct present now = { .slowest_ns = table->joined < workers ? 0 : UINT64_MAX };
    for (const struct nidsd_dhcp_clock *clock = table->clocks; clock; clock = clock->next) {
        now.slowest_ns = nidsd_min(now.slowest_ns, clock->time_ns);
        now.fastest_ns = nidsd_max(now.fastest_ns, clock->time_ns);
    }
    return now;
}

/* Other workers change the table while a reader runs, so no walk over it spans one. */
static void hand_out_ended(struct nidsd_dhcp_exchanges *table, struct present now,
                           struct nidsd_dhcp_reader reader)
{
    struct nidsd_dhcp_message *ended[256];
    size_t count;
    do {
        count = detach_ended(table, now, ended, NIDSD_COUNT_OF(ended));
        for (size_t i = 0; i < count; i++)
            hand_out(table, ended[i], reader);
    } while (count == NIDSD_COUNT_OF(ended));
}

void nidsd_dhcp_exchanges_advance(struct nidsd_dhcp_exchanges *table,
                                  struct nidsd_dhcp_clock *clock, unsigned workers,
                                  uint64_t time_ns, struct nidsd_dhcp_reader reader)
{
    pthread_mutex_lock(&table->lock);
    if (!clock->has_joined) {
        *clock = (struct nidsd_dhcp_clock){ .next = table->clocks, .has_joined = true };
        table->clocks = clock;
        table->joined++;
    }
    clock->time_ns = time_ns;
    struct present now = present_of(table, workers);
    if (is_over(table->earliest_ns, now.slowest_ns) ||
        nidsd_is_far_ahead(table->latest_ns, now.fastest_ns))
        hand_out_ended(table, now, reader);
    pthread_mutex_unlock(&table->lock);
}

void nidsd_dhcp_exchanges_leave(struct nidsd_dhcp_exchanges *table, struct nidsd_dhcp_clock *clock)
{
    pthread_mutex_lock(&table->lock);
    struct nidsd_dhcp_clock **link = &table->clocks;
    while (*link && *link != clock)
        link = &(*link)->next;
    if (*link)
        *link = clock->next;
    pthread_mutex_unlock(&table->lock);
}
