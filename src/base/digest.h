/* The digests that fingerprints are made of, with their algorithms fetched once. */
#pragma once

#include "base/slice.h"

enum nidsd_digest_kind {
    NIDSD_MD5,
    NIDSD_SHA1,
    NIDSD_SHA256,
    NIDSD_DIGEST_KINDS,
};

enum {
    NIDSD_MD5_SIZE = 16,
    NIDSD_SHA1_SIZE = 20,
    NIDSD_SHA256_SIZE = 32,
};

static inline size_t nidsd_digest_size(enum nidsd_digest_kind kind)
{
    static const uint8_t sizes[] = { NIDSD_MD5_SIZE, NIDSD_SHA1_SIZE, NIDSD_SHA256_SIZE };
    return sizes[kind];
}

/* For one thread. NULL for want of memory. */
struct nidsd_digests *nidsd_digests_new(void);
void nidsd_digests_free(struct nidsd_digests *digests);

/* "out" has the digest's size. False if libcrypto lacks the algorithm, or has no memory. */
bool nidsd_digest(struct nidsd_digests *digests, enum nidsd_digest_kind kind,
                  struct nidsd_slice bytes, uint8_t *out);
