/* libcrypto's newer interface calls malloc for each context, and so for each file. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "base/running_digests.h"

static bool has(const struct nidsd_running_digests *digests, enum nidsd_digest_kind kind)
{
    return digests->kinds >> kind & 1;
}

void nidsd_running_digests_start(struct nidsd_running_digests *digests, unsigned kinds)
{
    digests->kinds = kinds;
    if (has(digests, NIDSD_MD5))
        MD5_Init(&digests->md5);
    if (has(digests, NIDSD_SHA1))
        SHA1_Init(&digests->sha1);
    if (has(digests, NIDSD_SHA256))
        SHA256_Init(&digests->sha256);
}

void nidsd_running_digests_add(struct nidsd_running_digests *digests, struct nidsd_slice bytes)
{
    if (has(digests, NIDSD_MD5))
        MD5_Update(&digests->md5, bytes.data, bytes.length);
    if (has(digests, NIDSD_SHA1))
        SHA1_Update(&digests->sha1, bytes.data, bytes.length);
    if (has(digests, NIDSD_SHA256))
        SHA256_Update(&digests->sha256, bytes.data, bytes.length);
}

void nidsd_running_digests_end(struct nidsd_running_digests *digests)
{
    if (has(digests, NIDSD_MD5))
        MD5_Final(digests->results[NIDSD_MD5], &digests->md5);
    if (has(digests, NIDSD_SHA1))
        SHA1_Final(digests->results[NIDSD_SHA1], &digests->sha1);
    if (has(digests, NIDSD_SHA256))
        SHA256_Final(digests->results[NIDSD_SHA256], &digests->sha256);
}
