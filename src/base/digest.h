/* The digests that fingerprints are made of. */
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
    NIDSD_SHA512_SIZE = 64,
};

static inline size_t nidsd_digest_size(enum nidsd_digest_kind kind)
{
    static const uint8_t sizes[] = { NIDSD_MD5_SIZE, NIDSD_SHA1_SIZE, NIDSD_SHA256_SIZE };
    return sizes[kind];
}

/* "out" has the digest's size. It needs no memory, and so cannot fail. */
void nidsd_digest(enum nidsd_digest_kind kind, struct nidsd_slice bytes, uint8_t *out);
/* Only one keyword uses it, so files and lists do not have it as a kind. */
void nidsd_digest_sha512(struct nidsd_slice bytes, uint8_t out[NIDSD_SHA512_SIZE]);
