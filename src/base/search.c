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

#ifdef __SSE2__
enum {
    VECTOR = sizeof(__m128i),
    STRETCH = 4 * VECTOR,
};

/* One of the needle's two rare bytes, as it would stand if the needle began the buffer. */
struct clue {
    const uint8_t *data;
    __m128i byte;
    __m128i case_bit;
};

static inline struct clue clue_of(const struct nidsd_needle *needle, size_t which,
                                  const uint8_t *data)
{
    size_t position = needle->rare[which];
    return (struct clue){ data + position, _mm_set1_epi8((char)needle->bytes[position]),
                          _mm_set1_epi8((char)case_bit(needle, position)) };
}

static inline __m128i where_found(struct clue clue, size_t at)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)(clue.data + at));
    return _mm_cmpeq_epi8(bytes | clue.case_bit, clue.byte);
}

/* A bit for each of VECTOR places at which the needle may stand. */
static inline uint64_t likely_places(struct clue first, struct clue second, size_t at)
{
    return (uint32_t)_mm_movemask_epi8(where_found(first, at) & where_found(second, at));
}

static inline const uint8_t *first_of(const struct nidsd_needle *needle, const uint8_t *data,
                                      uint64_t places)
{
    while (places) {
        const uint8_t *place = data + nidsd_bit_pop(&places);
        if (nidsd_needle_at(needle, place))
            return place;
    }
    return NULL;
}

/* There are at least VECTOR places. */
static const uint8_t *find_by_vectors(const struct nidsd_needle *needle, const uint8_t *data,
                                      size_t places)
{
    struct clue first = clue_of(needle, 0, data);
    struct clue second = clue_of(needle, 1, data);
    const uint8_t *found = NULL;
    size_t at = 0;
    for (; !found && at + STRETCH <= places; at += STRETCH) {
        uint64_t likely = 0;
        for (size_t part = 0; part < STRETCH; part += VECTOR)
            likely |= likely_places(first, second, at + part) << part;
        found = first_of(needle, data + at, likely);
    }
    for (; !found && at < places; at += VECTOR) {
        at = nidsd_min(at, places - VECTOR);
        found = first_of(needle, data + at, likely_places(first, second, at));
    }
    return found;
}
#endif

const uint8_t *nidsd_needle_find(const struct nidsd_needle *needle, struct nidsd_slice buffer)
{
    if (buffer.length < needle->length)
        return NULL;
    size_t places = buffer.length - needle->length + 1;
#ifdef __SSE2__
    if (places >= VECTOR)
        return find_by_vectors(needle, buffer.data, places);
#endif
    const uint8_t *first = buffer.data + needle->rare[0];
    uint8_t first_byte = needle->bytes[needle->rare[0]];
    uint8_t first_case = case_bit(needle, needle->rare[0]);
    for (size_t at = 0; at < places; at++) {
        if ((first[at] | first_case) == first_byte && nidsd_needle_at(needle, buffer.data + at))
            return buffer.data + at;
    }
    return NULL;
}
