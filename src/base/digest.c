#define OPENSSL_SUPPRESS_DEPRECATED /* the newer interface calls malloc */

#include "base/running_digests.h"

void nidsd_digest(enum nidsd_digest_kind kind, struct nidsd_slice bytes, uint8_t *out)
{
    struct nidsd_running_digests digests;
    nidsd_running_digests_start(&digests, 1U << kind);
    nidsd_running_digests_add(&digests, bytes);
    nidsd_running_digests_end(&digests);
    memcpy(out, digests.results[kind], nidsd_digest_size(kind));
}

void nidsd_digest_sha512(struct nidsd_slice bytes, uint8_t out[NIDSD_SHA512_SIZE])
{
    SHA512_CTX context;
    SHA512_Init(&context);
    SHA512_Update(&context, bytes.data, bytes.length);
    SHA512_Final(out, &context);
}
