#include "rows/makers/tls/known_certificates.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"

enum {
    BUCKETS = 1 << 15,
    WAYS = 8,
    /* An entry is a keyed hash of the digest, and below it the time of the row. */
    TIME_BITS = 24,
    TIME_MASK = (1 << TIME_BITS) - 1,
    UNIT_SECONDS = 300,
    DAY = 86400 / UNIT_SECONDS,
};

struct nidsd_known_certificates {
    _Atomic uint64_t buckets[BUCKETS][WAYS];
    uint64_t hash_seed;
};

struct nidsd_known_certificates *nidsd_known_certificates_new(uint64_t hash_seed)
{
    struct nidsd_known_certificates *known = calloc(1, sizeof(*known));
    if (known)
        known->hash_seed = hash_seed;
    return known;
}

void nidsd_known_certificates_free(struct nidsd_known_certificates *known)
{
    free(known);
}

/* The way that has this tag, or else the oldest. */
static size_t choose_way(_Atomic uint64_t *bucket, uint64_t tag, uint64_t *entry)
{
    size_t chosen = 0;
    *entry = TIME_MASK;
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t found = atomic_load_explicit(&bucket[way], memory_order_relaxed);
        bool matches = found >> TIME_BITS == tag;
        if (way == 0 || matches || (found & TIME_MASK) < (*entry & TIME_MASK)) {
            *entry = found;
            chosen = way;
        }
        if (matches)
            break;
    }
    return chosen;
}

bool nidsd_known_certificates_add(struct nidsd_known_certificates *known,
                                  const uint8_t digest[NIDSD_SHA256_SIZE], unsigned role,
                                  uint64_t time_ns)
{
    uint64_t words[NIDSD_SHA256_SIZE / sizeof(uint64_t)];
    memcpy(words, digest, sizeof(words));
    /* Every run forgets the same ones, but none can be made to pass for another. */
    _Atomic uint64_t *bucket = known->buckets[words[role] % BUCKETS];
    uint64_t seed = nidsd_hash_word(known->hash_seed, role);
    uint64_t tag = nidsd_hash_bytes(seed, nidsd_slice_of(words, sizeof(words))) >> TIME_BITS;
    uint64_t now = nidsd_min(time_ns / 1000000000 / UNIT_SECONDS + 1, TIME_MASK);
    for (;;) {
        uint64_t entry;
        size_t way = choose_way(bucket, tag, &entry);
        if (entry && entry >> TIME_BITS == tag && now < (entry & TIME_MASK) + DAY &&
            (entry & TIME_MASK) < now + DAY)
            return false;
        if (atomic_compare_exchange_strong(&bucket[way], &entry, tag << TIME_BITS | now))
            return true;
    }
}
