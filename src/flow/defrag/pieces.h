/* The bytes of one datagram that have come so far. Memory grows with them, not with their offsets.
 */
#pragma once

#include "base/pool.h"
#include "flow/os_policy.h"

/* Offsets in a datagram's data. */
struct nidsd_span {
    uint16_t start;
    uint16_t end;
};

/* All zeros is an empty one. */
struct nidsd_pieces {
    struct nidsd_bytes list; /* in order of offset, and without overlaps */
    struct nidsd_bytes data; /* in order of arrival */
    uint16_t room_before;    /* unused places at the start of the list */
    uint16_t unbroken;       /* how many bytes from offset 0 on have come */
};

/* How many pieces hold bytes in the span. */
size_t nidsd_pieces_overlapping(const struct nidsd_pieces *pieces, struct nidsd_span span);
/* The fragment that the byte at this offset came from; an empty span if the byte is missing. */
struct nidsd_span nidsd_pieces_source(const struct nidsd_pieces *pieces, uint16_t offset);
/* Whether a byte that it holds differs from the fragment's. */
bool nidsd_pieces_differ(const struct nidsd_pieces *pieces, struct nidsd_span span,
                         const uint8_t *data);
/* True if no more can be added, whatever memory there is. */
bool nidsd_pieces_full(const struct nidsd_pieces *pieces);
/* Makes room for a fragment that overlaps so many. False at the pool's limit. */
bool nidsd_pieces_reserve(struct nidsd_pieces *pieces, struct nidsd_pool *pool,
                          struct nidsd_span span, size_t overlapping);
/* Adds a fragment, after reserving. Returns whether its first byte was kept. */
bool nidsd_pieces_add(struct nidsd_pieces *pieces, struct nidsd_span span, const uint8_t *data,
                      enum nidsd_os_policy policy);
/* Copies the first "length" bytes, which must be unbroken. */
void nidsd_pieces_copy(const struct nidsd_pieces *pieces, uint8_t *out, size_t length);
void nidsd_pieces_release(struct nidsd_pieces *pieces, struct nidsd_pool *pool);
