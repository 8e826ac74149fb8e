/*
 * Decodes one direction's header blocks. nghttp2 refuses all input after its first error, while a
 * sensor must go on, as when it has missed the start of a connection. So each instruction is
 * measured and checked here, and handed to nghttp2 alone.
 */
#pragma once

#include "base/pool.h"

/* All zeros is a decoder with the initial, empty table. */
struct nidsd_hpack {
    struct nidsd_hpack_table *table; /* made when first needed */
    uint32_t announced;              /* the largest size that either end has named for the table */
};

enum nidsd_hpack_result {
    NIDSD_HPACK_HEADER,
    NIDSD_HPACK_SIZE_UPDATE,
    NIDSD_HPACK_INDEX_ZERO,
    NIDSD_HPACK_NOT_INDEXED, /* the table has no such entry */
    NIDSD_HPACK_OVERFLOW,    /* a number has too many bits */
    NIDSD_HPACK_UNDECODABLE, /* a string is too long, or is no Huffman code */
    NIDSD_HPACK_NO_MEMORY,
    NIDSD_HPACK_INCOMPLETE, /* nothing was consumed */
};

struct nidsd_hpack_item {
    struct nidsd_slice name; /* these two last until the next call, and as long as the input */
    struct nidsd_slice value;
    uint64_t size;       /* of an update */
    bool table_overflow; /* an entry that the sender keeps did not fit within the limit */
};

/* Consumes one instruction. "limit" is the most that the table may hold, the same in every call. */
enum nidsd_hpack_result nidsd_hpack_next(struct nidsd_hpack *hpack, struct nidsd_pool *pool,
                                         uint32_t limit, struct nidsd_slice *input,
                                         struct nidsd_hpack_item *item);

static inline void nidsd_hpack_announce(struct nidsd_hpack *hpack, uint64_t size)
{
    hpack->announced = nidsd_max(hpack->announced, nidsd_min(size, UINT32_MAX));
}

/* Gives a bit-for-bit copy of a decoder its own table. False for want of memory. */
bool nidsd_hpack_copy(struct nidsd_hpack *hpack, struct nidsd_pool *pool);

/* Frees the table. After lost blocks, no entry is better than a wrong one; new ones are right. */
void nidsd_hpack_forget(struct nidsd_hpack *hpack, struct nidsd_pool *pool);
