/*
 * What ssl and x509 rows both need of a certificate. A site sees the same few again and again, so
 * each worker keeps the digest and the names of the latest.
 */
#pragma once

#include "base/digest.h"
#include "rows/rows.h"

enum {
    NIDSD_MAX_CHAIN_IN_ROWS = 16
};

/* The texts last until the worker's scratch is reset. A name that cannot be read is empty. */
struct nidsd_certificate_facts {
    uint8_t digest[NIDSD_SHA256_SIZE];
    struct nidsd_slice fingerprint; /* that digest, in hexadecimal */
    struct nidsd_slice subject;
    struct nidsd_slice issuer;
};

/* False for want of memory. */
bool nidsd_certificate_facts(struct nidsd_rows *rows, struct nidsd_slice bytes,
                             struct nidsd_certificate_facts *facts);
void nidsd_certificate_cache_free(struct nidsd_certificate_cache *cache);

/* A row's time lies between 1970 and 2554. One outside becomes the nearest. */
static inline uint64_t nidsd_certificate_time_ns(int64_t seconds)
{
    const uint64_t second_ns = 1000000000;
    return seconds < 0 ? 0 : nidsd_min(seconds, UINT64_MAX / second_ns) * second_ns;
}
