#include "base/base64.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

size_t nidsd_base64_encode(char *out, struct nidsd_slice bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t written = 0;
    for (size_t at = 0; at < bytes.length; at += 3) {
        size_t count = nidsd_min(bytes.length - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            out[written++] = (char)(i <= count ? alphabet[group >> (18 - 6 * i) & 63] : '=');
    }
    return written;
}

/* The value of each digit; -1 for any other byte. */
/* clang-format off */
static const int8_t sextets[256] = {
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 62, -1, -1, -1, 63,
    52, 53, 54, 55, 56, 57, 58, 59, 60, 61, -1, -1, -1, -1, -1, -1,
    -1,  0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14,
    15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, -1, -1, -1, -1, -1,
    -1, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40,
    41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
};
/* clang-format on */

static int32_t sextet_of(uint8_t byte)
{
    return sextets[byte];
}

static bool is_well_formed(struct nidsd_slice text)
{
    if (text.length % 4)
        return false;
    for (int i = 0; i < 2 && text.length && text.data[text.length - 1] == '='; i++)
        text.length--;
    for (size_t i = 0; i < text.length; i++) {
        if (sextet_of(text.data[i]) < 0)
            return false;
    }
    return true;
}

#ifdef __x86_64__
enum {
    VECTOR_GROUPS = 8
};

__attribute__((target("avx2"))) static inline __m256i in_range(__m256i text, char low, char high)
{
    return _mm256_and_si256(_mm256_cmpgt_epi8(text, _mm256_set1_epi8((char)(low - 1))),
                            _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(high + 1)), text));
}

/* Decodes eight groups at a time, for as long as all are digits. Returns how many. */
__attribute__((target("avx2"))) static size_t decode_vectors(uint8_t *out, const uint8_t *text,
                                                             size_t most)
{
    const __m256i byte_order = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
    size_t count = 0;
    for (; count + VECTOR_GROUPS <= most; count += VECTOR_GROUPS) {
        __m256i digits = _mm256_loadu_si256((const __m256i *)(text + 4 * count));
        /* What to add to each digit for its value; 0 for any other byte. */
        __m256i steps = in_range(digits, 'A', 'Z') & _mm256_set1_epi8(0 - 'A');
        steps |= in_range(digits, 'a', 'z') & _mm256_set1_epi8(26 - 'a');
        steps |= in_range(digits, '0', '9') & _mm256_set1_epi8(52 - '0');
        steps |= _mm256_cmpeq_epi8(digits, _mm256_set1_epi8('+')) & _mm256_set1_epi8(62 - '+');
        steps |= _mm256_cmpeq_epi8(digits, _mm256_set1_epi8('/')) & _mm256_set1_epi8(63 - '/');
        if (_mm256_movemask_epi8(_mm256_cmpeq_epi8(steps, _mm256_setzero_si256())))
            break;
        /* Sextets join into 12 bits, those into 24, and the gaps between groups close. */
        __m256i bits = _mm256_add_epi8(digits, steps);
        bits = _mm256_maddubs_epi16(bits, _mm256_set1_epi16(1 << 8 | 1 << 6));
        bits = _mm256_madd_epi16(bits, _mm256_set1_epi32(1 << 16 | 1 << 12));
        bits = _mm256_shuffle_epi8(bits, byte_order);
        bits = _mm256_permutevar8x32_epi32(bits, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7));
        _mm_storeu_si128((__m128i *)(out + 3 * count), _mm256_castsi256_si128(bits));
        _mm_storel_epi64((__m128i *)(out + 3 * count + 16), _mm256_extracti128_si256(bits, 1));
    }
    return count;
}
#endif

/* Decodes groups of four digits for as long as the text has them. Returns how many. */
static size_t decode_groups(uint8_t *out, const uint8_t *text, size_t most)
{
    size_t count = 0;
#ifdef __x86_64__
    if (most >= VECTOR_GROUPS && sextet_of(text[0]) >= 0 && __builtin_cpu_supports("avx2"))
        count = decode_vectors(out, text, most);
#endif
    for (text += 4 * count, out += 3 * count; count < most; count++, text += 4, out += 3) {
        /* A byte that is no digit sets the top bit. */
        uint32_t group = (uint32_t)sextet_of(text[0]) << 18 | (uint32_t)sextet_of(text[1]) << 12 |
                         (uint32_t)sextet_of(text[2]) << 6 | (uint32_t)sextet_of(text[3]);
        if (group >> 31)
            break;
        out[0] = (uint8_t)(group >> 16);
        out[1] = (uint8_t)(group >> 8);
        out[2] = (uint8_t)group;
    }
    return count;
}

static size_t decode(struct nidsd_base64_stream *stream, uint8_t *out, struct nidsd_slice text,
                     bool skips_others)
{
    size_t written = 0;
    uint32_t group = stream->group;
    unsigned bits = stream->bits;
    for (size_t i = 0; i < text.length; i++) {
        if (bits == 0) {
            size_t groups = decode_groups(out + written, text.data + i, (text.length - i) / 4);
            written += 3 * groups;
            i += 4 * groups;
            if (i == text.length)
                break;
        }
        int32_t sextet = sextet_of(text.data[i]);
        /* Padding cannot follow the first character of a group. */
        if (text.data[i] == '=' && bits != 6) {
            bits = 0;
        } else if (sextet >= 0) {
            group = group << 6 | (uint32_t)sextet;
            bits += 6;
        } else if (!skips_others) {
            break;
        }
        if (bits >= 8) {
            bits -= 8;
            out[written++] = (uint8_t)(group >> bits);
        }
    }
    *stream = (struct nidsd_base64_stream){ (uint8_t)group, (uint8_t)bits };
    return written;
}

size_t nidsd_base64_decode(uint8_t *out, struct nidsd_slice text, enum nidsd_base64_mode mode)
{
    struct nidsd_base64_stream stream = { 0 };
    if (mode == NIDSD_BASE64_STRICT && !is_well_formed(text))
        return 0;
    return decode(&stream, out, text, mode == NIDSD_BASE64_RFC2045);
}

size_t nidsd_base64_decode_more(struct nidsd_base64_stream *stream, uint8_t *out,
                                struct nidsd_slice text)
{
    return decode(stream, out, text, true);
}
