#include "base/text.h"

#include <endian.h>

enum {
    MAX_COMPARED_WORD = 120
};

bool nidsd_text_unsigned(struct nidsd_slice text, unsigned base, uint64_t *value)
{
    if ((base == 0 || base == 16) && nidsd_slice_starts_nocase(text, "0x")) {
        text = nidsd_slice_after(text, 2);
        base = 16;
    }
    if (base == 0)
        base = 10;
    *value = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = nidsd_hex_value(text.data[i]);
        if (digit < 0 || (unsigned)digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return text.length > 0;
}

bool nidsd_text_signed(struct nidsd_slice text, int64_t *value)
{
    bool negative = nidsd_slice_starts(text, "-");
    if (negative || nidsd_slice_starts(text, "+"))
        text = nidsd_slice_after(text, 1);
    uint64_t magnitude;
    if (!nidsd_text_unsigned(text, 0, &magnitude) || magnitude > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

bool nidsd_text_size(struct nidsd_slice text, uint64_t *value)
{
    text = nidsd_slice_trim(text);
    if (nidsd_text_unsigned(text, 0, value))
        return true;

    size_t digits = 0;
    while (digits < text.length && (nidsd_is_digit(text.data[digits]) || text.data[digits] == '.'))
        digits++;
    struct nidsd_slice unit = nidsd_slice_trim(nidsd_slice_after(text, digits));
    int choice = nidsd_text_choice(unit, "k|kb|kib|m|mb|mib|g|gb|gib");
    if (choice < 0 && !nidsd_slice_is_nocase(unit, "b"))
        return false;
    uint64_t scale = choice < 0 ? 1 : 1ULL << (10 * (choice / 3 + 1));

    struct nidsd_slice fraction = nidsd_slice_first(text, digits);
    if (!nidsd_text_unsigned(nidsd_slice_split(&fraction, '.'), 10, value) || *value >> 32)
        return false;
    double total = (double)*value;
    double weight = 0.1;
    for (size_t i = 0; i < fraction.length; i++) {
        if (!nidsd_is_digit(fraction.data[i]))
            return false;
        total += weight * (fraction.data[i] - '0');
        weight /= 10;
    }
    *value = (uint64_t)(total * (double)scale);
    return true;
}

/* Eight digits, with leading zeros, as the values of a word's bytes, the first in the lowest. */
static uint64_t eight_digits(uint32_t number)
{
    /* Each round divides all of the word's lanes at once, and splits each lane in two. */
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

static char *put_digits(char *out, uint64_t digits, unsigned skipped)
{
    uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * skipped);
    memcpy(out, &text, sizeof(text));
    return out + sizeof(text) - skipped;
}

char *nidsd_text_decimal(char *out, uint64_t number)
{
    enum {
        GROUP = 100000000
    };
    if (number < 10) {
        *out = (char)('0' + number);
        return out + 1;
    }
    if (number >= GROUP)
        return put_digits(nidsd_text_decimal(out, number / GROUP), eight_digits(number % GROUP), 0);
    uint64_t digits = eight_digits(number);
    return put_digits(out, digits, digits ? __builtin_ctzll(digits) / 8 : 7);
}

int nidsd_text_choice(struct nidsd_slice word, const char *choices)
{
    for (int index = 0; *choices; index++) {
        const char *end = strchrnul(choices, '|');
        if (nidsd_slice_equal_nocase(nidsd_slice_of(choices, end - choices), word))
            return index;
        choices = *end ? end + 1 : end;
    }
    return -1;
}

size_t nidsd_text_utf8_length(struct nidsd_slice text)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    if (text.length == 0)
        return 0;
    uint8_t lead = text.data[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4)
        return 0;
    size_t length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    if (length > text.length)
        return 0;
    uint32_t point = lead & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text.data[i] & 0x3f);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

void nidsd_text_printable(char *out, size_t size, struct nidsd_slice text)
{
    static const char hex[] = "0123456789abcdef";
    size_t used = 0;
    while (text.length) {
        uint8_t byte = text.data[0];
        size_t length = nidsd_text_utf8_length(text);
        bool c1_control = length == 2 && byte == 0xc2 && text.data[1] < 0xa0;
        bool escaped = length == 0 || byte < 0x20 || byte == 0x7f || c1_control;
        const char escape[] = { '\\', 'x', hex[byte >> 4], hex[byte & 15] };
        struct nidsd_slice piece =
            escaped ? nidsd_slice_of(escape, sizeof(escape)) : nidsd_slice_first(text, length);
        if (used + piece.length >= size)
            break;
        memcpy(out + used, piece.data, piece.length);
        used += piece.length;
        text = nidsd_slice_after(text, escaped ? 1 : length);
    }
    out[used] = '\0';
}

size_t nidsd_text_line_at(struct nidsd_slice text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < nidsd_min(offset, text.length); i++)
        line += text.data[i] == '\n';
    return line;
}

const char *nidsd_text_look_alike(struct nidsd_slice text, size_t *offset)
{
    static const char *const look_alikes[][2] = {
        { "\u00a0", "a no-break space" },   { "\u202f", "a no-break space" },
        { "\u200b", "a zero-width space" }, { "\u2018", "a curly quote" },
        { "\u2019", "a curly quote" },      { "\u201c", "a curly quote" },
        { "\u201d", "a curly quote" },      { "\u201e", "a curly quote" },
        { "\u2033", "a curly quote" },      { "\u2013", "a typographic dash" },
        { "\u2014", "a typographic dash" }, { "\u2212", "a typographic dash" },
    };
    for (size_t at = 0; at < text.length; at++) {
        for (size_t i = 0; text.data[at] >= 0x80 && i < NIDSD_COUNT_OF(look_alikes); i++) {
            if (!nidsd_slice_starts(nidsd_slice_after(text, at), look_alikes[i][0]))
                continue;
            if (offset)
                *offset = at;
            return look_alikes[i][1];
        }
    }
    return NULL;
}

static size_t edit_distance(struct nidsd_slice a, struct nidsd_slice b)
{
    size_t rows[3][MAX_COMPARED_WORD + 1];
    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        uint8_t letter = nidsd_lower(a.data[i - 1]);
        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            uint8_t other = nidsd_lower(b.data[j - 1]);
            row[j] =
                nidsd_min(above[j - 1] + (letter != other), nidsd_min(above[j], row[j - 1]) + 1);
            /* Two letters that changed places are one slip. */
            if (i > 1 && j > 1 && letter == nidsd_lower(b.data[j - 2]) &&
                other == nidsd_lower(a.data[i - 2]))
                row[j] = nidsd_min(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void nidsd_nearest_offer(struct nidsd_nearest *nearest, const char *known)
{
    struct nidsd_slice candidate = nidsd_slice_text(known);
    if (candidate.length > MAX_COMPARED_WORD || nearest->word.length > MAX_COMPARED_WORD)
        return;
    size_t close = nearest->word.length < 5 ? 1 : 2;
    if (candidate.length > nearest->word.length + close ||
        nearest->word.length > candidate.length + close)
        return;
    size_t distance = edit_distance(nearest->word, candidate);
    if (distance <= close && (!nearest->best || distance < nearest->distance)) {
        nearest->best = known;
        nearest->distance = distance;
    }
}
