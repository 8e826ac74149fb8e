/* asn1: looks for the encodings that have overflowed BER decoders. */
#include "base/der.h"
#include "base/settings.h"
#include "base/text.h"
#include "ruleset/keyword.h"

enum {
    REAL = 0x09,
    REAL_FORM_MASK = 0xc0, /* both bits are clear in the decimal form */
    MAX_DECIMAL_REAL = 256,
    LONG_FORM = 0x80,
};

struct asn1_test {
    uint64_t max_length; /* UINT64_MAX for any */
    uint64_t max_elements;
    int64_t offset;
    bool relative;
    bool bitstring_overflow;
    bool double_overflow;
    bool believes_lengths; /* an element counts though the packet holds only its start */
};

struct element {
    uint8_t tag;
    bool indefinite;
    uint64_t length;
};

/* Unlike DER's, a BER header may have a tag of several bytes, and need not give a length. */
static bool read_header(struct nidsd_cursor *cursor, struct element *element)
{
    *element = (struct element){ .tag = nidsd_cursor_u8(cursor) };
    bool tag_continues = (element->tag & NIDSD_DER_NUMBER_MASK) == NIDSD_DER_NUMBER_MASK;
    while (tag_continues)
        tag_continues = nidsd_cursor_u8(cursor) & LONG_FORM;
    uint8_t first = nidsd_cursor_u8(cursor);
    element->indefinite = first == LONG_FORM;
    if (first < LONG_FORM)
        element->length = first;
    struct nidsd_slice digits =
        nidsd_cursor_take(cursor, first < LONG_FORM ? 0 : first - LONG_FORM);
    for (size_t i = 0; i < digits.length && element->length <= UINT32_MAX; i++)
        element->length = element->length << 8 | digits.data[i];
    return !cursor->failed && (!element->indefinite || (element->tag & NIDSD_DER_CONSTRUCTED));
}

static bool is_suspect(const struct asn1_test *test, const struct element *element,
                       struct nidsd_cursor content)
{
    if (element->length > content.left && !test->believes_lengths)
        return false;
    if (element->length > test->max_length)
        return true;
    uint8_t first = nidsd_cursor_u8(&content);
    if (element->length == 0 || content.failed)
        return false;
    if (element->tag == NIDSD_DER_BITS) /* its first byte counts the bits that are not used */
        return test->bitstring_overflow && first > 8 * element->length;
    return element->tag == REAL && test->double_overflow && !(first & REAL_FORM_MASK) &&
           element->length > MAX_DECIMAL_REAL;
}

/* Visits every element at any depth, in the order of the bytes, until one cannot be read. */
static bool holds_suspect(const struct asn1_test *test, struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    struct element element;
    while (read_header(&cursor, &element)) {
        if (is_suspect(test, &element, cursor))
            return true;
        if (!(element.tag & NIDSD_DER_CONSTRUCTED))
            nidsd_cursor_skip(&cursor, element.length);
    }
    return false;
}

static bool match_asn1(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                       struct nidsd_position *position)
{
    const struct asn1_test *test = data;
    int64_t start = test->offset + (test->relative ? (int64_t)position->cursor : 0);
    if (start < 0)
        return false;
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(view->bytes, start));
    struct element element;
    for (uint64_t i = 0; i < test->max_elements && read_header(&cursor, &element); i++) {
        if (is_suspect(test, &element, cursor))
            return true;
        if (element.length > cursor.left && !test->believes_lengths)
            return false;
        struct nidsd_slice content = nidsd_cursor_take(
            &cursor, element.indefinite ? cursor.left : nidsd_min(element.length, cursor.left));
        if ((element.tag & NIDSD_DER_CONSTRUCTED) && holds_suspect(test, content))
            return true;
    }
    return false;
}

/* Commas and spaces both separate. */
static struct nidsd_slice next_word(struct nidsd_slice *rest)
{
    while (rest->length && (rest->data[0] == ',' || nidsd_is_space(rest->data[0])))
        *rest = nidsd_slice_after(*rest, 1);
    size_t length = 0;
    while (length < rest->length && rest->data[length] != ',' &&
           !nidsd_is_space(rest->data[length]))
        length++;
    struct nidsd_slice word = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_after(*rest, length);
    return word;
}

static bool parse_option(struct nidsd_draft *draft, struct nidsd_slice word,
                         struct nidsd_slice *rest, struct asn1_test *test)
{
    if (nidsd_slice_is(word, "bitstring_overflow")) {
        test->bitstring_overflow = true;
        return true;
    }
    if (nidsd_slice_is(word, "double_overflow")) {
        test->double_overflow = true;
        return true;
    }
    if (nidsd_slice_is(word, "oversize_length"))
        return nidsd_draft_number(draft, next_word(rest), UINT32_MAX, &test->max_length);
    int place = nidsd_text_choice(word, "absolute_offset|relative_offset");
    if (place < 0)
        return nidsd_draft_bad_value(draft, word);
    test->relative = place == 1;
    struct nidsd_slice number = next_word(rest);
    bool ok = nidsd_text_signed(number, &test->offset) && test->offset <= UINT16_MAX &&
              test->offset >= (test->relative ? -UINT16_MAX : 0);
    return ok || nidsd_draft_bad_value(draft, number);
}

static bool parse_asn1(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct asn1_test test = {
        .max_length = UINT64_MAX,
        .max_elements = nidsd_setting(draft->rules->settings, NIDSD_SETTING_ASN1_MAX_FRAMES),
        .believes_lengths = draft->dialect != NIDSD_DIALECT_SURICATA,
    };
    for (struct nidsd_slice word = next_word(&value); word.length; word = next_word(&value)) {
        if (!parse_option(draft, word, &value, &test))
            return false;
    }
    if (!draft->sticky)
        draft->scopes |= 1U << NIDSD_SCOPE_PACKET;
    struct nidsd_step step = { match_asn1, &test,
                               test.relative ? NIDSD_STEP_RELATIVE : NIDSD_STEP_ANCHORED };
    return nidsd_draft_step(draft, NULL, test.relative, step, sizeof(test)) != NULL;
}

const struct nidsd_keyword nidsd_keywords_asn1[] = {
    { "asn1", "Find a BER element that is too long, or a bit string or real that overflows",
      "asn1:bitstring_overflow, oversize_length 2048, relative_offset 4;", parse_asn1 },
    { 0 },
};
