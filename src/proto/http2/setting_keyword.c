/* http2.settings: a name, and perhaps a comparison. */
#include "base/text.h"
#include "proto/http2/http2.h"

struct setting_test {
    uint64_t id;
    uint64_t low;
    uint64_t high;
    bool negated;
};

/* A range leaves out its ends, as in every other keyword. */
static bool parse_range(struct nidsd_slice text, struct setting_test *test)
{
    struct nidsd_slice low = nidsd_slice_split(&text, '-');
    if (!nidsd_text_unsigned(nidsd_slice_trim(low), 0, &test->low) || test->low > UINT32_MAX)
        return false;
    test->high = test->low;
    if (text.length == 0)
        return true;
    if (!nidsd_text_unsigned(nidsd_slice_trim(text), 0, &test->high) || test->high <= test->low)
        return false;
    test->low++;
    test->high--;
    return true;
}

/* Takes the leading bytes that are, or that are not, blanks and signs. */
static struct nidsd_slice take_while(struct nidsd_slice *text, bool signs)
{
    size_t length = 0;
    while (length < text->length && (strchr(" <>=!", text->data[length]) != NULL) == signs)
        length++;
    struct nidsd_slice taken = nidsd_slice_first(*text, length);
    *text = nidsd_slice_after(*text, length);
    return taken;
}

static bool parse_setting(struct nidsd_slice value, void *parsed, struct nidsd_error *err)
{
    enum {
        EQUAL,
        NOT_EQUAL,
        AT_MOST,
        ABOVE,
        AT_LEAST,
        BELOW
    };
    struct setting_test *test = parsed;
    struct nidsd_slice name = take_while(&value, false);
    struct nidsd_slice signs = nidsd_slice_trim(take_while(&value, true));
    if (!nidsd_http2_setting_named(name, &test->id))
        return false;
    test->high = UINT32_MAX;
    if (signs.length == 0 && value.length == 0)
        return true;
    int sign = signs.length ? nidsd_text_choice(signs, "=|!=|<=|>|>=|<") : EQUAL;
    if (sign < 0 || !parse_range(value, test))
        return false;
    test->negated = sign == NOT_EQUAL || sign == ABOVE || sign == BELOW;
    if (sign == AT_MOST || sign == ABOVE)
        test->low = 0;
    if (sign == AT_LEAST || sign == BELOW)
        test->high = UINT32_MAX;
    return true;
}

bool nidsd_http2_test_setting(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                              const void *parsed)
{
    const struct setting_test *test = parsed;
    size_t count;
    const uint64_t *settings =
        nidsd_http2_notes_of(&nidsd_http2_tx_of(query->tx)->messages[query->direction],
                             NIDSD_HTTP2_NOTE_SETTING, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t value = settings[i];
        if (settings[i] >> 32 == test->id &&
            (value >= test->low && value <= test->high) != test->negated)
            return true;
    }
    return false;
}

const struct nidsd_test_syntax nidsd_http2_setting_syntax = {
    "http2.settings:SETTINGS_HEADER_TABLE_SIZE>4096;",
    sizeof(struct setting_test),
    parse_setting,
};
