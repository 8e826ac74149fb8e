/* Streaming gzip and zstd. Members that follow each other read as one stream. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/cursor.h"

enum nidsd_compression {
    NIDSD_COMPRESSION_NONE,
    NIDSD_COMPRESSION_GZIP,
    NIDSD_COMPRESSION_ZSTD,
};

enum {
    NIDSD_COMPRESSION_MAGIC_SIZE = 4
};

struct nidsd_decompressor;

enum nidsd_compression nidsd_compression_of(struct nidsd_slice start);

/* NULL when memory runs out. */
struct nidsd_decompressor *nidsd_decompressor_new(enum nidsd_compression compression);
void nidsd_decompressor_free(struct nidsd_decompressor *decompressor);

/* Takes what it can from the cursor. *produced counts sound bytes, even after a failure. */
bool nidsd_decompress(struct nidsd_decompressor *decompressor, struct nidsd_cursor *packed,
                      uint8_t *out, size_t room, size_t *produced, struct nidsd_error *err);
/* True if the stream would be cut off, were it to end here. */
bool nidsd_decompressor_in_member(const struct nidsd_decompressor *decompressor);
