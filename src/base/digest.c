#include "base/digest.h"

#include <openssl/evp.h>
#include <stdlib.h>

struct nidsd_digests {
    EVP_MD *algorithms[NIDSD_DIGEST_KINDS];
    EVP_MD_CTX *contexts[NIDSD_DIGEST_KINDS];
};

struct nidsd_digests *nidsd_digests_new(void)
{
    static const char *const names[] = { "MD5", "SHA1", "SHA256" };
    struct nidsd_digests *digests = calloc(1, sizeof(*digests));
    for (size_t kind = 0; digests && kind < NIDSD_DIGEST_KINDS; kind++) {
        /* Fingerprints protect nothing, so a system's FIPS policy need not withhold MD5. */
        digests->algorithms[kind] = EVP_MD_fetch(NULL, names[kind], "-fips");
        digests->contexts[kind] = EVP_MD_CTX_new();
        if (!digests->contexts[kind]) {
            nidsd_digests_free(digests);
            return NULL;
        }
    }
    return digests;
}

void nidsd_digests_free(struct nidsd_digests *digests)
{
    for (size_t kind = 0; digests && kind < NIDSD_DIGEST_KINDS; kind++) {
        EVP_MD_CTX_free(digests->contexts[kind]);
        EVP_MD_free(digests->algorithms[kind]);
    }
    free(digests);
}

bool nidsd_digest(struct nidsd_digests *digests, enum nidsd_digest_kind kind,
                  struct nidsd_slice bytes, uint8_t *out)
{
    if (!digests || !digests->algorithms[kind])
        return false;
    EVP_MD_CTX *context = digests->contexts[kind];
    return EVP_DigestInit_ex2(context, digests->algorithms[kind], NULL) &&
           EVP_DigestUpdate(context, bytes.data, bytes.length) &&
           EVP_DigestFinal_ex(context, out, NULL);
}
