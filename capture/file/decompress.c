#include "capture/file/decompress.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* the 16 asks zlib for gzip's wrapper */
    ZSTD_WINDOW_BITS = 27,
};

struct nidsd_decompressor {
    ZSTD_DStream *zstd; /* NULL for gzip */
    z_stream gzip;
    bool in_member;
};

enum nidsd_compression nidsd_compression_of(struct nidsd_slice start)
{
    if (nidsd_slice_starts(start, "\x1f\x8b"))
        return NIDSD_COMPRESSION_GZIP;
    struct nidsd_cursor cursor = nidsd_cursor_of(start);
    uint32_t magic = nidsd_cursor_le32(&cursor);
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return NIDSD_COMPRESSION_ZSTD;
    return NIDSD_COMPRESSION_NONE;
}

struct nidsd_decompressor *nidsd_decompressor_new(enum nidsd_compression compression)
{
    struct nidsd_decompressor *decompressor = calloc(1, sizeof(*decompressor));
    if (!decompressor)
        return NULL;
    if (compression == NIDSD_COMPRESSION_ZSTD) {
        decompressor->zstd = ZSTD_createDStream();
        if (decompressor->zstd) {
            ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
            return decompressor;
        }
    } else if (inflateInit2(&decompressor->gzip, GZIP_WINDOW_BITS) == Z_OK) {
        return decompressor;
    }
    free(decompressor);
    return NULL;
}

void nidsd_decompressor_free(struct nidsd_decompressor *decompressor)
{
    if (!decompressor)
        return;
    if (decompressor->zstd)
        ZSTD_freeDStream(decompressor->zstd);
    else
        inflateEnd(&decompressor->gzip);
    free(decompressor);
}

static bool decompress_gzip(struct nidsd_decompressor *decompressor, struct nidsd_cursor *packed,
                            uint8_t *out, size_t room, size_t *produced, struct nidsd_error *err)
{
    /* Archives that were written in whole blocks end with zeros, which gzip itself ignores. */
    while (!decompressor->in_member && packed->left && packed->pos[0] == 0)
        nidsd_cursor_skip(packed, 1);
    if (!decompressor->in_member && !packed->left)
        return true;

    z_stream *stream = &decompressor->gzip;
    stream->next_in = packed->pos;
    stream->avail_in = packed->left;
    stream->next_out = out;
    stream->avail_out = room;
    int result = inflate(stream, Z_NO_FLUSH);
    nidsd_cursor_skip(packed, packed->left - stream->avail_in);
    *produced = room - stream->avail_out;

    decompressor->in_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        result = inflateReset(stream);
    if (result == Z_OK || result == Z_BUF_ERROR)
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "gzip: %s",
                           stream->msg ? stream->msg : zError(result));
}

static bool decompress_zstd(struct nidsd_decompressor *decompressor, struct nidsd_cursor *packed,
                            uint8_t *out, size_t room, size_t *produced, struct nidsd_error *err)
{
    if (!decompressor->in_member && !packed->left)
        return true;
    ZSTD_inBuffer from = { .src = packed->pos, .size = packed->left };
    ZSTD_outBuffer to = { .dst = out, .size = room };
    size_t result = ZSTD_decompressStream(decompressor->zstd, &to, &from);
    nidsd_cursor_skip(packed, from.pos);
    *produced = to.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return nidsd_error_set(
            err, NIDSD_ERR_UNSUPPORTED,
            "zstd: the window is larger than %d MiB; unpack the file into a pipe",
            1 << (ZSTD_WINDOW_BITS - 20));
    if (ZSTD_isError(result))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "zstd: %s", ZSTD_getErrorName(result));
    decompressor->in_member = result != 0;
    return true;
}

bool nidsd_decompress(struct nidsd_decompressor *decompressor, struct nidsd_cursor *packed,
                      uint8_t *out, size_t room, size_t *produced, struct nidsd_error *err)
{
    *produced = 0;
    if (decompressor->zstd)
        return decompress_zstd(decompressor, packed, out, room, produced, err);
    return decompress_gzip(decompressor, packed, out, room, produced, err);
}

bool nidsd_decompressor_in_member(const struct nidsd_decompressor *decompressor)
{
    return decompressor->in_member;
}
