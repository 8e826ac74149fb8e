#include "base/search.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bitset.h"

unsigned nidsd_byte_rarity(uint8_t byte)
{
    /* clang-format off */
    static const uint8_t everyday[256] = {
        [0] = 2,
        [' '] = 4, ['e'] = 4, ['t'] = 4, ['a'] = 4, ['o'] = 4, ['i'] = 4, ['n'] = 4, ['s'] = 4,
        ['r'] = 4,
        [1] = 5, [0xff] = 5, ['\r'] = 5, ['\n'] = 5, ['.'] = 5, ['/'] = 5, ['0'] = 5, ['"'] = 5,
        ['='] = 5, ['-'] = 5,
        ['<'] = 6, ['>'] = 6, [':'] = 6, [';'] = 6, [','] = 6, ['('] = 6, [')'] = 6, ['_'] = 6,
        ['&'] = 6,
    };
    /* clang-format on */
    if (everyday[byte])
        return everyday[byte];
    if (byte >= 'a' && byte <= 'z')
        return 5;
    if (byte < 9 || nidsd_is_digit(byte) || nidsd_is_letter(byte))
        return 6;
    return byte < 0x80 ? 7 : 8;
}

struct nidsd_needle nidsd_needle_of(uint8_t *bytes, uint16_t length, bool nocase)
{
    struct nidsd_needle needle = { .bytes = bytes, .length = length, .nocase = nocase };
    for (size_t i = 0; nocase && i < length; i++)
        bytes[i] = nidsd_lower(bytes[i]);
    for (uint16_t i = 1; i < length; i++) {
        if (nidsd_byte_rarity(bytes[i]) > nidsd_byte_rarity(bytes[needle.rare[0]]))
            needle.rare[0] = i;
    }
    unsigned best = 0;
    needle.rare[1] = length - 1;
    for (uint16_t i = 0; i < length; i++) {
        if (bytes[i] != bytes[needle.rare[0]] && nidsd_byte_rarity(bytes[i]) >= best) {
            best = nidsd_byte_rarity(bytes[i]);
            needle.rare[1] = i;
        }
    }
    return needle;
}

/* What to OR into a byte of the buffer before comparing it with the needle's at "position". */
static uint8_t case_bit(const struct nidsd_needle *needle, size_t position)
{
    return needle->nocase && nidsd_is_letter(needle->bytes[position]) ? 0x20 : 0;
}

const uint8_t *nidsd_needle_find(const struct nidsd_needle *needle, struct nidsd_slice buffer)
{
    if (buffer.length < needle->length)
        return NULL;
    size_t places = buffer.length - needle->length + 1;
    const uint8_t *first = buffer.data + needle->rare[0];
    uint8_t first_byte = needle->bytes[needle->rare[0]];
    uint8_t first_case = case_bit(needle, needle->rare[0]);
    size_t at = 0;
#ifdef __SSE2__
    const uint8_t *second = buffer.data + needle->rare[1];
    __m128i wanted[2] = { _mm_set1_epi8((char)first_byte),
                          _mm_set1_epi8((char)needle->bytes[needle->rare[1]]) };
    __m128i cases[2] = { _mm_set1_epi8((char)first_case),
                         _mm_set1_epi8((char)case_bit(needle, needle->rare[1])) };
    while (places >= 16 && at < places) {
        at = nidsd_min(at, places - 16);
        __m128i a = _mm_or_si128(_mm_loadu_si128((const __m128i *)(first + at)), cases[0]);
        __m128i b = _mm_or_si128(_mm_loadu_si128((const __m128i *)(second + at)), cases[1]);
        uint64_t hits = (uint32_t)_mm_movemask_epi8(
            _mm_and_si128(_mm_cmpeq_epi8(a, wanted[0]), _mm_cmpeq_epi8(b, wanted[1])));
        while (hits) {
            const uint8_t *place = buffer.data + at + nidsd_bit_pop(&hits);
            if (nidsd_needle_at(needle, place))
                return place;
        }
        at += 16;
    }
#endif
    for (; at < places; at++) {
        if ((first[at] | first_case) == first_byte && nidsd_needle_at(needle, buffer.data + at))
            return buffer.data + at;
    }
    return NULL;
}
