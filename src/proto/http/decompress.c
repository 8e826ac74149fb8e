#include "proto/http/decompress.h"

#include <brotli/decode.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "proto/library_memory.h"

enum {
    OUTPUT_STEP = 16 * 1024,
    MAX_HELD = 4096,
    LEAST_PROOF = 64,
    BOMB_RATIO = 1000, /* a little under the most that one layer of deflate can reach */
    HOLLOW_RATIO = 16,
    MAGIC_LENGTH = 2,
};

enum coding {
    DEFLATE, /* raw, or in a gzip or zlib wrapper: servers mix them up */
    BROTLI,
};

enum layer_state {
    UNOPENED,
    DECODING,
    PASSING,
    ENDED,
};

struct nidsd_http_layer {
    enum layer_state state;
    bool proven;             /* it has given output, so the bytes are compressed indeed */
    struct nidsd_bytes held; /* the input until then */
    bool zlib_open;
    bool is_gzip;
    bool had_member; /* of gzip, which may have any number in a row */
    z_stream zlib;
    BrotliDecoderState *brotli;
};

/* One call's way through the layers. */
struct pass {
    struct nidsd_parser *parser;
    struct nidsd_http_tx *tx;
    struct nidsd_http_decompressor *decompressor;
    struct nidsd_http_sink sink;
};

enum step {
    STEP_OK,
    STEP_END,
    STEP_ERROR,
    STEP_NO_MEMORY,
};

static void *take_items(void *pool, unsigned count, unsigned size)
{
    return nidsd_library_take(pool, (size_t)count * size);
}

static int window_bits_for(const uint8_t magic[MAGIC_LENGTH])
{
    if (magic[0] == 0x1f && magic[1] == 0x8b)
        return MAX_WBITS + 16;
    bool zlib_wrapper = (magic[0] & 0x8f) == Z_DEFLATED && (magic[0] << 8 | magic[1]) % 31 == 0;
    return zlib_wrapper ? MAX_WBITS : -MAX_WBITS;
}

static bool open_layer(struct nidsd_pool *pool, struct nidsd_http_layer *layer, enum coding coding,
                       const uint8_t magic[MAGIC_LENGTH])
{
    layer->state = DECODING;
    if (coding == BROTLI) {
        layer->brotli = BrotliDecoderCreateInstance(nidsd_library_take, nidsd_library_give, pool);
        return layer->brotli;
    }
    layer->zlib = (z_stream){ .zalloc = take_items, .zfree = nidsd_library_give, .opaque = pool };
    layer->is_gzip = window_bits_for(magic) > MAX_WBITS;
    layer->zlib_open = inflateInit2(&layer->zlib, window_bits_for(magic)) == Z_OK;
    /* The output is inspected whatever its checksum, so none is computed. */
    return layer->zlib_open && inflateValidate(&layer->zlib, 0) == Z_OK;
}

static void stop_layer(struct nidsd_pool *pool, struct nidsd_http_layer *layer,
                       enum layer_state state)
{
    if (layer->zlib_open)
        inflateEnd(&layer->zlib);
    if (layer->brotli)
        BrotliDecoderDestroyInstance(layer->brotli);
    nidsd_bytes_release(pool, &layer->held);
    *layer = (struct nidsd_http_layer){ .state = state };
}

static enum step step_zlib(z_stream *zlib, struct nidsd_slice *input, uint8_t *out, size_t *length)
{
    zlib->next_in = input->data;
    zlib->avail_in = input->length;
    zlib->next_out = out;
    zlib->avail_out = OUTPUT_STEP;
    int result = inflate(zlib, Z_SYNC_FLUSH);
    *input = nidsd_slice_after(*input, input->length - zlib->avail_in);
    *length = OUTPUT_STEP - zlib->avail_out;
    if (result == Z_OK || result == Z_BUF_ERROR)
        return STEP_OK;
    if (result == Z_STREAM_END)
        return STEP_END;
    return result == Z_MEM_ERROR ? STEP_NO_MEMORY : STEP_ERROR;
}

/* Bytes after a member that start no other are ignored, as clients do. */
static enum step step_members(struct nidsd_http_layer *layer, struct nidsd_slice *input,
                              uint8_t *out, size_t *length)
{
    enum step step = step_zlib(&layer->zlib, input, out, length);
    if (step == STEP_ERROR && layer->had_member && layer->zlib.total_out == 0)
        return STEP_END;
    if (step != STEP_END || !layer->is_gzip)
        return step;
    layer->had_member = layer->proven = true;
    return inflateReset(&layer->zlib) == Z_OK ? STEP_OK : STEP_END;
}

static enum step step_brotli(BrotliDecoderState *brotli, struct nidsd_slice *input, uint8_t *out,
                             size_t *length)
{
    size_t room = OUTPUT_STEP;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(brotli, &input->length, &input->data, &room, &out, NULL);
    *length = OUTPUT_STEP - room;
    if (result != BROTLI_DECODER_RESULT_ERROR)
        return result == BROTLI_DECODER_RESULT_SUCCESS ? STEP_END : STEP_OK;
    BrotliDecoderErrorCode error = BrotliDecoderGetErrorCode(brotli);
    bool no_memory = error <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES &&
                     error >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES;
    return no_memory ? STEP_NO_MEMORY : STEP_ERROR;
}

static void raise_event(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                        enum nidsd_http_event event)
{
    if (tx)
        nidsd_http_raise(parser, tx, event);
}

/* An inner layer can be empty blocks, which cost time and bring no limit on a body nearer. */
static bool is_hollow(const struct nidsd_http_decompressor *decompressor, uint64_t limit)
{
    uint64_t inner =
        decompressor->produced - nidsd_min(decompressor->produced, decompressor->given);
    return inner > limit && inner / HOLLOW_RATIO > decompressor->taken &&
           inner / decompressor->count / 2 > decompressor->given + OUTPUT_STEP;
}

static bool is_bomb(const struct pass *pass)
{
    const struct nidsd_http_decompressor *decompressor = pass->decompressor;
    uint64_t limit = nidsd_setting(pass->parser->settings, NIDSD_SETTING_HTTP_BOMB_LIMIT);
    return decompressor->produced > limit &&
           (decompressor->produced / BOMB_RATIO > decompressor->taken ||
            is_hollow(decompressor, limit));
}

bool nidsd_http_bomb_is_awaited(const struct nidsd_parser *parser,
                                const struct nidsd_http_decompressor *decompressor)
{
    const unsigned event = NIDSD_HTTP_EVENT_COMPRESSION_BOMB;
    const uint64_t *events =
        parser->wanted.events_for_rows ? parser->ruled_events : parser->wanted.events;
    uint64_t limit = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_BOMB_LIMIT);
    return (events[event / 64] >> event % 64 & 1) && limit / BOMB_RATIO > decompressor->taken &&
           decompressor->produced <= limit;
}

static bool may_be_bomb(const struct pass *pass)
{
    return pass->tx && nidsd_http_bomb_is_awaited(pass->parser, pass->decompressor);
}

static bool out_of_memory(const struct pass *pass)
{
    pass->parser->requests |= NIDSD_PARSER_NO_MEMORY;
    return false;
}

/* "depth" counts the layers that the input is still wrapped in. */
static bool feed(const struct pass *pass, size_t depth, struct nidsd_slice input);

/* Gives up on a layer, and passes on the bytes that it held. */
static bool pass_held(const struct pass *pass, size_t depth)
{
    struct nidsd_http_layer *layer = pass->decompressor->layers[depth - 1];
    bool wanted = feed(pass, depth - 1, nidsd_bytes_slice(&layer->held));
    stop_layer(pass->parser->pool, layer, PASSING);
    return wanted;
}

static bool decode(const struct pass *pass, size_t depth, struct nidsd_slice input)
{
    struct nidsd_http_layer *layer = pass->decompressor->layers[depth - 1];
    struct nidsd_slice rest = input;
    uint8_t out[OUTPUT_STEP];
    size_t length;
    enum step step;
    do {
        step = layer->brotli ? step_brotli(layer->brotli, &rest, out, &length)
                             : step_members(layer, &rest, out, &length);
        /* Plain text can pass for a few symbols of deflate that has no wrapper. */
        if (step == STEP_ERROR && !layer->proven && length < LEAST_PROOF)
            length = 0;
        layer->proven |= length > 0;
        pass->decompressor->produced += length;
        if (is_bomb(pass)) {
            pass->decompressor->found_bomb = true;
            if (!pass->decompressor->is_for_rows)
                raise_event(pass->parser, pass->tx, NIDSD_HTTP_EVENT_COMPRESSION_BOMB);
            return false;
        }
        if (!feed(pass, depth - 1, nidsd_slice_of(out, length)))
            return false;
    } while (step == STEP_OK && (rest.length || length == OUTPUT_STEP));

    if (step == STEP_NO_MEMORY)
        return out_of_memory(pass);
    if (step == STEP_END) {
        stop_layer(pass->parser->pool, layer, ENDED);
        return true;
    }
    if (layer->proven || layer->held.length + input.length > MAX_HELD)
        nidsd_bytes_release(pass->parser->pool, &layer->held);
    else if (step == STEP_OK)
        return nidsd_parser_append(pass->parser, &layer->held, input);
    if (step == STEP_OK)
        return true;

    pass->decompressor->failed = true;
    struct nidsd_slice undecoded = layer->proven ? rest : input;
    return pass_held(pass, depth) && feed(pass, depth - 1, undecoded);
}

/* The first two bytes choose the decoder, and may come one at a time. */
static bool begin(const struct pass *pass, size_t depth, struct nidsd_slice input)
{
    struct nidsd_http_layer *layer = pass->decompressor->layers[depth - 1];
    if (layer->held.length + input.length < MAGIC_LENGTH)
        return nidsd_parser_append(pass->parser, &layer->held, input);

    size_t early = layer->held.length;
    uint8_t magic[MAGIC_LENGTH] = { early ? layer->held.data[0] : input.data[0],
                                    input.data[1 - early] };
    layer->held.length = 0;
    if (!open_layer(pass->parser->pool, layer, pass->decompressor->codings[depth - 1], magic))
        return out_of_memory(pass);
    return feed(pass, depth, nidsd_slice_of(magic, early)) && feed(pass, depth, input);
}

static bool feed(const struct pass *pass, size_t depth, struct nidsd_slice input)
{
    if (input.length == 0)
        return true;
    if (depth == 0) {
        pass->decompressor->given += input.length;
        return pass->sink.take(pass->parser, pass->sink.context, input) || may_be_bomb(pass);
    }

    struct nidsd_http_layer **layer = &pass->decompressor->layers[depth - 1];
    if (!*layer)
        *layer = nidsd_pool_take_zeroed(pass->parser->pool, sizeof(**layer));
    if (!*layer)
        return out_of_memory(pass);
    switch ((*layer)->state) {
    case UNOPENED:
        return begin(pass, depth, input);
    case DECODING:
        return decode(pass, depth, input);
    case PASSING:
        return feed(pass, depth - 1, input);
    default:
        return true;
    }
}

bool nidsd_http_decompress(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                           struct nidsd_http_decompressor *decompressor, struct nidsd_slice input,
                           struct nidsd_http_sink sink)
{
    decompressor->taken += input.length;
    return feed(&(struct pass){ parser, tx, decompressor, sink }, decompressor->count, input);
}

void nidsd_http_decompressor_flush(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                                   struct nidsd_http_decompressor *decompressor,
                                   struct nidsd_http_sink sink)
{
    struct pass pass = { parser, tx, decompressor, sink };
    for (size_t depth = decompressor->count; depth; depth--) {
        if (decompressor->layers[depth - 1] && !pass_held(&pass, depth))
            return;
    }
}

/* Of those that are not undone. */
static bool is_odd_coding(const struct nidsd_parser *parser, struct nidsd_slice name)
{
    if (parser->direction == NIDSD_TO_CLIENT && nidsd_slice_is_nocase(name, "identity"))
        return false;
    return name.length && nidsd_text_choice(name, "none|inflate|lzma") < 0;
}

void nidsd_http_decompressor_open(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                                  struct nidsd_http_decompressor *decompressor)
{
    struct nidsd_slice list;
    if (nidsd_http_find(&tx->messages[parser->direction], NIDSD_HTTP_CONTENT_ENCODING, &list))
        nidsd_http_decompressor_open_list(parser, tx, decompressor, list);
}

void nidsd_http_decompressor_open_list(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                                       struct nidsd_http_decompressor *decompressor,
                                       struct nidsd_slice list)
{
    if (!nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_DECOMPRESSION))
        return;
    uint64_t limit = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_DECOMPRESS_LAYERS);
    limit = limit ? nidsd_min(limit, NIDSD_HTTP_MAX_LAYERS) : NIDSD_HTTP_MAX_LAYERS;

    while (list.length) {
        struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&list, ','));
        bool brotli = nidsd_slice_is_nocase(name, "br");
        if (!brotli && nidsd_text_choice(name, "gzip|deflate|x-gzip|x-deflate") < 0) {
            if (is_odd_coding(parser, name))
                raise_event(parser, tx, NIDSD_HTTP_EVENT_ODD_CONTENT_ENCODING);
        } else if (decompressor->count < limit) {
            decompressor->codings[decompressor->count++] = brotli ? BROTLI : DEFLATE;
        } else {
            raise_event(parser, tx, NIDSD_HTTP_EVENT_TOO_MANY_LAYERS);
        }
    }
}

/* zlib takes the copy's memory from the original's allocator. */
static bool copy_zlib(struct nidsd_pool *pool, z_stream *to, z_stream *from)
{
    void *own_pool = from->opaque;
    from->opaque = pool;
    int result = inflateCopy(to, from);
    from->opaque = own_pool;
    return result == Z_OK;
}

bool nidsd_http_decompressor_copy(struct nidsd_copy *copy,
                                  struct nidsd_http_decompressor *decompressor)
{
    bool goes_on = true;
    for (size_t i = 0; i < decompressor->count; i++) {
        struct nidsd_http_layer *from = decompressor->layers[i];
        struct nidsd_http_layer *to = nidsd_copy_block(copy, from, sizeof(*to));
        decompressor->layers[i] = to;
        if (!to)
            continue;
        nidsd_copy_bytes(copy, &to->held);
        if (to->zlib_open) {
            to->zlib_open = copy_zlib(copy->parser->pool, &to->zlib, &from->zlib);
            copy->failed |= !to->zlib_open;
        } else if (to->brotli) {
            struct nidsd_http_layer *loser = decompressor->is_for_rows ? from : to;
            loser->brotli = NULL;
            loser->state = ENDED;
            goes_on &= loser == from;
        }
    }
    return goes_on;
}

void nidsd_http_decompressor_close(struct nidsd_pool *pool,
                                   struct nidsd_http_decompressor *decompressor)
{
    for (size_t i = 0; i < decompressor->count; i++) {
        if (decompressor->layers[i])
            stop_layer(pool, decompressor->layers[i], ENDED);
        nidsd_pool_give(pool, decompressor->layers[i], sizeof(struct nidsd_http_layer));
    }
    *decompressor = (struct nidsd_http_decompressor){ 0 };
}
