/* Reads dcerpc.iface and dcerpc.opnum as Suricata, Snort 2 and Snort 3 write them. */
#include "proto/dcerpc/keywords.h"

#include "base/error.h"
#include "base/text.h"

enum {
    MAX_RANGES = 128
};

struct range {
    uint16_t low;
    uint16_t high;
    bool negated;
};

struct iface_test {
    uint8_t uuid[NIDSD_DCERPC_UUID_SIZE];
    struct range version;
    bool any_fragment;
};

struct opnum_test {
    size_t count;
    struct range ranges[MAX_RANGES];
};

static bool range_holds(const struct range *range, uint16_t value)
{
    return (value >= range->low && value <= range->high) != range->negated;
}

static bool take_prefix(struct nidsd_slice *text, const char *prefix)
{
    if (!nidsd_slice_starts(*text, prefix))
        return false;
    *text = nidsd_slice_trim(nidsd_slice_after(*text, strlen(prefix)));
    return true;
}

static bool take_number(struct nidsd_slice *text, uint16_t *number)
{
    size_t length = 0;
    while (length < text->length &&
           (nidsd_is_digit(text->data[length]) || nidsd_is_letter(text->data[length])))
        length++;
    uint64_t value;
    if (!nidsd_text_unsigned(nidsd_slice_first(*text, length), 0, &value) || value > UINT16_MAX)
        return false;
    *number = value;
    *text = nidsd_slice_trim(nidsd_slice_after(*text, length));
    return true;
}

/* "5", "=5", "!5", "<5", ">=5", "1-9" and "1<=>9" with their ends, or "1<>9" without. */
static bool take_range(struct nidsd_slice *text, struct range *range)
{
    *range = (struct range){ .high = UINT16_MAX };
    if (take_prefix(text, "<="))
        return take_number(text, &range->high);
    if (take_prefix(text, ">="))
        return take_number(text, &range->low);
    range->negated = true;
    if (take_prefix(text, "<"))
        return take_number(text, &range->low);
    if (take_prefix(text, ">"))
        return take_number(text, &range->high);
    range->negated = take_prefix(text, "!");
    take_prefix(text, "=");
    if (!take_number(text, &range->low))
        return false;
    range->high = range->low;
    if (take_prefix(text, "-") || take_prefix(text, "<=>"))
        return take_number(text, &range->high) && range->low <= range->high;
    if (!take_prefix(text, "<>"))
        return true;
    if (!take_number(text, &range->high) || range->high - range->low < 2)
        return false;
    range->low++;
    range->high--;
    return true;
}

static struct nidsd_slice unquoted(struct nidsd_slice text)
{
    text = nidsd_slice_trim(text);
    if (text.length < 2 || text.data[0] != '"' || text.data[text.length - 1] != '"')
        return text;
    return nidsd_slice_trim(nidsd_slice_of(text.data + 1, text.length - 2));
}

static bool parse_uuid(struct nidsd_slice text, uint8_t *uuid)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (text.length != sizeof(shape) - 1)
        return false;
    size_t digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = nidsd_hex_value(text.data[i]);
        if (shape[i] == '-' ? text.data[i] != '-' : digit < 0)
            return false;
        if (digit >= 0) {
            uuid[digits / 2] = uuid[digits / 2] << 4 | digit;
            digits++;
        }
    }
    return true;
}

static bool parse_iface(struct nidsd_slice value, void *parsed, struct nidsd_error *err)
{
    struct iface_test *test = parsed;
    bool has_uuid = false;
    bool has_version = false;
    test->version.high = UINT16_MAX;
    for (value = unquoted(value); value.length;) {
        struct nidsd_slice item = nidsd_slice_trim(nidsd_slice_split(&value, ','));
        if (nidsd_slice_is(item, "any_frag")) {
            test->any_fragment = true;
        } else if (!has_uuid && !nidsd_slice_starts(item, "version")) {
            take_prefix(&item, "uuid");
            has_uuid = parse_uuid(unquoted(item), test->uuid);
            if (!has_uuid)
                return false;
        } else {
            take_prefix(&item, "version");
            item = unquoted(item);
            if (has_version || !take_range(&item, &test->version) || item.length)
                return false;
            has_version = true;
        }
    }
    return has_uuid;
}

static bool parse_opnum(struct nidsd_slice value, void *parsed, struct nidsd_error *err)
{
    struct opnum_test *test = parsed;
    value = unquoted(value);
    do {
        if (test->count == MAX_RANGES)
            return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "the list has more than %d items",
                                   MAX_RANGES);
        if (!take_range(&value, &test->ranges[test->count++]))
            return false;
    } while (take_prefix(&value, ",") || value.length);
    return true;
}

const struct nidsd_test_syntax nidsd_dcerpc_iface_syntax = {
    .example = "dcerpc.iface:367abb81-9844-35f1-ad32-98f038001003,>1;",
    .size = sizeof(struct iface_test),
    .parse = parse_iface,
};

const struct nidsd_test_syntax nidsd_dcerpc_opnum_syntax = {
    .example = "dcerpc.opnum:12,15-18;",
    .size = sizeof(struct opnum_test),
    .parse = parse_opnum,
};

bool nidsd_dcerpc_iface_matches(const void *test, const struct nidsd_dcerpc_interface *interface,
                                bool first)
{
    const struct iface_test *wanted = test;
    return interface && (first || wanted->any_fragment) &&
           memcmp(wanted->uuid, interface->uuid, sizeof(wanted->uuid)) == 0 &&
           range_holds(&wanted->version, interface->major);
}

bool nidsd_dcerpc_opnum_matches(const void *test, uint16_t opnum)
{
    const struct opnum_test *wanted = test;
    for (size_t i = 0; i < wanted->count; i++) {
        if (range_holds(&wanted->ranges[i], opnum))
            return true;
    }
    return false;
}

bool nidsd_dcerpc_byte_order_named(struct nidsd_slice name, uint64_t *value)
{
    int choice = nidsd_text_choice(name, "big|little");
    *value = choice == 1;
    return choice >= 0;
}
