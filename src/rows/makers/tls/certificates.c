#include "rows/makers/tls/certificates.h"

#include <stdlib.h>

#include "base/hash.h"
#include "proto/tls/certificate_details.h"
#include "rows/phrase.h"

enum {
    SLOTS = 2048,
    MEMORY = 8 << 20,
    LONGEST_KEPT = 16 << 10,
    HASHED_TAIL = 24, /* of the signature */
    FINGERPRINT_LENGTH = 2 * NIDSD_SHA256_SIZE,
};

struct slot {
    struct nidsd_bytes text; /* the fingerprint, the subject, the issuer and the certificate */
    uint32_t subject_length;
    uint32_t issuer_length;
    uint8_t digest[NIDSD_SHA256_SIZE];
};

struct nidsd_certificate_cache {
    struct nidsd_pool pool;
    struct slot slots[SLOTS];
};

static struct nidsd_certificate_cache *cache_of(struct nidsd_rows *rows)
{
    if (!rows->certificates)
        rows->certificates = calloc(1, sizeof(*rows->certificates));
    uint64_t *failures = &rows->counters[NIDSD_COUNTER_NO_MEMORY];
    if (rows->certificates)
        rows->certificates->pool.failures = failures;
    else
        ++*failures;
    return rows->certificates;
}

void nidsd_certificate_cache_free(struct nidsd_certificate_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < SLOTS; i++)
        nidsd_bytes_release(&cache->pool, &cache->slots[i].text);
    nidsd_pool_drain(&cache->pool);
    free(cache);
}

static size_t facts_length(const struct slot *slot)
{
    return FINGERPRINT_LENGTH + slot->subject_length + slot->issuer_length;
}

static uint32_t add_name(struct nidsd_pool *pool, struct slot *slot, struct nidsd_slice name)
{
    uint32_t before = slot->text.length;
    nidsd_certificate_append_name(pool, &slot->text, name);
    return slot->text.length - before;
}

/* Leaves out the certificate's own bytes. */
static bool derive(struct nidsd_certificate_cache *cache, struct slot *slot,
                   struct nidsd_slice bytes)
{
    char fingerprint[FINGERPRINT_LENGTH];
    nidsd_bytes_release(&cache->pool, &slot->text);
    *slot = (struct slot){ 0 };
    nidsd_digest(NIDSD_SHA256, bytes, slot->digest);
    nidsd_hex_encode(fingerprint, nidsd_slice_of(slot->digest, sizeof(slot->digest)), 0);
    if (!nidsd_bytes_append(&cache->pool, &slot->text,
                            nidsd_slice_of(fingerprint, sizeof(fingerprint))))
        return false;
    uint64_t failures = *cache->pool.failures;
    struct nidsd_certificate certificate;
    if (nidsd_certificate_read(&certificate, bytes) == NIDSD_CERTIFICATE_SOUND) {
        slot->subject_length = add_name(&cache->pool, slot, certificate.subject);
        slot->issuer_length = add_name(&cache->pool, slot, certificate.issuer);
    }
    return *cache->pool.failures == failures; /* half an answer must not be remembered */
}

static bool copy_facts(const struct slot *slot, struct nidsd_arena *scratch,
                       struct nidsd_certificate_facts *facts)
{
    const uint8_t *text = nidsd_arena_copy(scratch, slot->text.data, facts_length(slot));
    if (!text)
        return false;
    memcpy(facts->digest, slot->digest, sizeof(facts->digest));
    facts->fingerprint = nidsd_slice_of(text, FINGERPRINT_LENGTH);
    facts->subject = nidsd_slice_of(text + FINGERPRINT_LENGTH, slot->subject_length);
    facts->issuer = nidsd_slice_of(facts->subject.data + slot->subject_length, slot->issuer_length);
    return true;
}

bool nidsd_certificate_facts(struct nidsd_rows *rows, struct nidsd_slice bytes,
                             struct nidsd_certificate_facts *facts)
{
    struct nidsd_certificate_cache *cache = bytes.length ? cache_of(rows) : NULL;
    if (!cache)
        return false;
    struct nidsd_slice tail =
        nidsd_slice_after(bytes, bytes.length - nidsd_min(bytes.length, HASHED_TAIL));
    /* No secret seed is needed: a collision only costs the work that the cache would save. */
    struct slot *slot = &cache->slots[nidsd_hash_bytes(bytes.length, tail) % SLOTS];
    if (nidsd_slice_equal(nidsd_slice_after(nidsd_bytes_slice(&slot->text), facts_length(slot)),
                          bytes))
        return copy_facts(slot, rows->scratch, facts);
    bool ok = derive(cache, slot, bytes) && copy_facts(slot, rows->scratch, facts);
    if (!ok || bytes.length > LONGEST_KEPT || cache->pool.used > MEMORY ||
        !nidsd_bytes_append(&cache->pool, &slot->text, bytes))
        nidsd_bytes_release(&cache->pool, &slot->text);
    return ok;
}
