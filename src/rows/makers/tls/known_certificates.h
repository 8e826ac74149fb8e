/*
 * The certificates that have had their x509 row within a day. All workers share it, without a lock.
 * Its size is fixed: a certificate that loses its place only gets its row again.
 */
#pragma once

#include "base/digest.h"

struct nidsd_known_certificates *nidsd_known_certificates_new(uint64_t hash_seed);
void nidsd_known_certificates_free(struct nidsd_known_certificates *known);

/* True, for one caller, if a row is due. A certificate counts by itself in each role, from 0 to 3.
 */
bool nidsd_known_certificates_add(struct nidsd_known_certificates *known,
                                  const uint8_t digest[NIDSD_SHA256_SIZE], unsigned role,
                                  uint64_t time_ns);
