/* Base64, in the modes that rules and mail need. */
#pragma once

#include "base/slice.h"

enum nidsd_base64_mode {
    NIDSD_BASE64_RFC4648, /* stops at the first byte outside the alphabet */
    NIDSD_BASE64_RFC2045, /* passes over such bytes */
    NIDSD_BASE64_STRICT,  /* yields nothing unless all of the input is well formed */
};

static inline size_t nidsd_base64_encoded_length(size_t length)
{
    return (length + 2) / 3 * 4;
}

/* Both return how many bytes they wrote. Decoding writes no more than it reads. */
size_t nidsd_base64_encode(char *out, struct nidsd_slice bytes);
size_t nidsd_base64_decode(uint8_t *out, struct nidsd_slice text, enum nidsd_base64_mode mode);

/* The bits that make no whole byte yet, of text that comes in pieces. All zeros at its start. */
struct nidsd_base64_stream {
    uint8_t group;
    uint8_t bits;
};

/* Decodes the next piece, as NIDSD_BASE64_RFC2045 does. */
size_t nidsd_base64_decode_more(struct nidsd_base64_stream *stream, uint8_t *out,
                                struct nidsd_slice text);
