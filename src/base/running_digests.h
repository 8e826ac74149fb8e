/* Digests of bytes that come in pieces. All their state is in the struct, so a pool can cap it. */
#pragma once

#include <openssl/md5.h>
#include <openssl/sha.h>

#include "base/digest.h"

struct nidsd_running_digests {
    unsigned kinds; /* a bit for each enum nidsd_digest_kind */
    MD5_CTX md5;
    SHA_CTX sha1;
    SHA256_CTX sha256;
    uint8_t results[NIDSD_DIGEST_KINDS][NIDSD_SHA256_SIZE];
};

void nidsd_running_digests_start(struct nidsd_running_digests *digests, unsigned kinds);
void nidsd_running_digests_add(struct nidsd_running_digests *digests, struct nidsd_slice bytes);
/* Fills the results. */
void nidsd_running_digests_end(struct nidsd_running_digests *digests);
