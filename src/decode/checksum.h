/* The Internet checksum, RFC 1071. Sums are in the host's byte order, as that RFC allows. */
#pragma once

#include "base/slice.h"

/* The one's-complement sum of the bytes, by the fastest means that this processor has. */
uint16_t nidsd_checksum_sum(struct nidsd_slice bytes);
/* The same without vector instructions. */
uint16_t nidsd_checksum_sum_portable(struct nidsd_slice bytes);
