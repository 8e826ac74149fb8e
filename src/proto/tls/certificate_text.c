/* A certificate's names as text. Rules match this text, so it is Suricata's to the letter. */
#include "base/hex.h"
#include "base/text.h"
#include "base/utf8.h"
#include "proto/tls/certificate.h"

/* No element's text is longer than this many times its encoding, with the fixed room added. */
enum {
    ROOM_PER_BYTE = 5,
    FIXED_ROOM = 64,
};

struct text {
    char *start;
    char *next;
};

static bool open_text(struct text *text, struct nidsd_arena *arena, size_t encoded_length)
{
    text->start = text->next = nidsd_arena_take(arena, FIXED_ROOM + ROOM_PER_BYTE * encoded_length);
    return text->start != NULL;
}

static void put_bytes(struct text *text, struct nidsd_slice bytes)
{
    if (bytes.length)
        text->next = mempcpy(text->next, bytes.data, bytes.length);
}

static void put(struct text *text, const char *words)
{
    put_bytes(text, nidsd_slice_text(words));
}

static void put_number(struct text *text, uint64_t number)
{
    char digits[NIDSD_DECIMAL_SIZE];
    put_bytes(text, nidsd_slice_of(digits, nidsd_text_decimal(digits, number) - digits));
}

static void put_oid(struct text *text, struct nidsd_slice oid)
{
    if (oid.length == 0)
        return;
    put_number(text, oid.data[0] / 40);
    put(text, ".");
    put_number(text, oid.data[0] % 40);
    uint64_t arc = 0;
    for (size_t i = 1; i < oid.length; i++) {
        arc = arc << 7 | (oid.data[i] & 0x7f);
        if ((oid.data[i] & 0x80) && i + 1 < oid.length)
            continue;
        put(text, ".");
        put_number(text, arc);
        arc = 0;
    }
}

static const char *const directory_attributes[] = {
    [0] = "objectClass",
    [1] = "aliasedEntryName",
    [2] = "knowledgeInformation",
    [3] = "CN",
    [4] = "surname",
    [5] = "serialNumber",
    [6] = "C",
    [7] = "L",
    [8] = "ST",
    [9] = "streetAddress",
    [10] = "O",
    [11] = "OU",
    [12] = "title",
    [13] = "description",
    [14] = "searchGuide",
    [15] = "businessCategory",
    [16] = "postalAddress",
    [17] = "postalCode",
    [41] = "name",
    [42] = "givenName",
    [43] = "initials",
    [44] = "generationQualifier",
    [45] = "uniqueIdentifier",
    [46] = "dnQualifier",
};

static const char *const pkcs9_attributes[] = {
    [1] = "Email",
    [2] = "unstructuredName",
    [3] = "contentType",
    [4] = "id-messageDigest",
    [5] = "signing-time",
    [7] = "challengePassword",
    [14] = "extensionRequest",
    [15] = "smimeCapabilities",
    [20] = "friendlyName",
};

static const char *const pilot_attributes[] = { [1] = "uid", [25] = "DC" };

static const char *const jurisdiction_attributes[] = {
    [1] = "msJurisdictionLocality",
    [2] = "msJurisdictionStateOrProvince",
    [3] = "msJurisdictionCountry",
};

static const char *const extension_attributes[] = { [17] = "subjectAltName" };

/* NULL for an attribute that has no name. */
static const char *attribute_name(struct nidsd_slice oid)
{
    static const struct {
        const char *parent;
        const char *const *names; /* by the last number */
        size_t count;
    } families[] = {
        { "\x55\x04", directory_attributes, NIDSD_COUNT_OF(directory_attributes) },
        { "\x2a\x86\x48\x86\xf7\x0d\x01\x09", pkcs9_attributes, NIDSD_COUNT_OF(pkcs9_attributes) },
        { "\x09\x92\x26\x89\x93\xf2\x2c\x64\x01", pilot_attributes,
          NIDSD_COUNT_OF(pilot_attributes) },
        { "\x2b\x06\x01\x04\x01\x82\x37\x3c\x02\x01", jurisdiction_attributes,
          NIDSD_COUNT_OF(jurisdiction_attributes) },
        { "\x55\x1d", extension_attributes, NIDSD_COUNT_OF(extension_attributes) },
    };
    for (size_t i = 0; oid.length && i < NIDSD_COUNT_OF(families); i++) {
        uint8_t last = oid.data[oid.length - 1];
        if (nidsd_slice_is(nidsd_slice_first(oid, oid.length - 1), families[i].parent))
            return last < families[i].count ? families[i].names[last] : NULL;
    }
    return NULL;
}

static bool put_utf16(struct text *text, struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    while (cursor.left) {
        uint32_t point = cursor.left > 1 ? nidsd_cursor_be16(&cursor) : nidsd_cursor_u8(&cursor);
        if (point >= 0xd800 && point <= 0xdfff) {
            uint32_t low = nidsd_cursor_be16(&cursor);
            if (point >= 0xdc00 || low < 0xdc00 || low > 0xdfff)
                return false;
            point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
        }
        text->next += nidsd_utf8_put(text->next, point);
    }
    return true;
}

/* False if a string is not valid text. */
static bool put_value(struct text *text, const struct nidsd_der *value)
{
    /* ObjectDescriptor, UTF8, Numeric to IA5, and Graphic to General. */
    static const uint32_t strings = 1U << 7 | 1U << 12 | 0x1fU << 18 | 0x7U << 25;
    unsigned number = value->tag & NIDSD_DER_NUMBER_MASK;
    if (number == NIDSD_DER_BMP_STRING)
        return put_utf16(text, value->content);
    if (strings >> number & 1) {
        put_bytes(text, value->content);
        return nidsd_certificate_is_utf8(value->content);
    }
    text->next += nidsd_hex_encode(text->next, value->content, NIDSD_HEX_CAPITALS);
    return true;
}

static bool next_attribute(struct nidsd_cursor *set, struct nidsd_der *oid, struct nidsd_der *value)
{
    struct nidsd_cursor attribute;
    return nidsd_der_enter(set, NIDSD_DER_SEQUENCE, &attribute) &&
           nidsd_der_next(&attribute, oid) && nidsd_der_next(&attribute, value);
}

static bool put_attribute(struct text *text, struct nidsd_slice oid, const struct nidsd_der *value)
{
    const char *name = attribute_name(oid);
    if (name) {
        put(text, name);
    } else {
        put(text, "OID(");
        put_oid(text, oid);
        put(text, ")");
    }
    put(text, "=");
    return put_value(text, value);
}

/* The name ends at the first part that has no attribute that can be read. */
static void put_name(struct text *text, struct nidsd_slice name)
{
    char *start = text->next;
    struct nidsd_cursor parts = nidsd_cursor_of(name);
    struct nidsd_cursor set;
    for (bool found = true; found && nidsd_der_enter(&parts, NIDSD_DER_SET, &set);) {
        struct nidsd_der oid, value;
        for (found = false; next_attribute(&set, &oid, &value); found = true) {
            if (text->next != start)
                put(text, found ? " + " : ", ");
            if (!put_attribute(text, oid.content, &value)) {
                text->next = start;
                put(text, "<X509Error: Invalid X.509 name>");
                return;
            }
        }
    }
}

bool nidsd_certificate_name_text(struct nidsd_slice name, struct nidsd_arena *arena,
                                 struct nidsd_slice *text)
{
    struct text out;
    if (!open_text(&out, arena, name.length))
        return false;
    put_name(&out, name);
    *text = nidsd_slice_of(out.start, out.next - out.start);
    return true;
}

static void put_byte_list(struct text *text, struct nidsd_slice bytes)
{
    put(text, "[");
    for (size_t i = 0; i < bytes.length; i++) {
        if (i)
            put(text, ", ");
        put_number(text, bytes.data[i]);
    }
    put(text, "]");
}

static void put_alt_name(struct text *text, unsigned kind, struct nidsd_slice content)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(content);
    struct nidsd_slice inner = { 0 };
    switch (kind) {
    case NIDSD_ALT_NAME_ADDRESS:
        put_byte_list(text, content);
        return;
    case NIDSD_ALT_NAME_EMAIL:
        put(text, "RFC822Name(");
        put_bytes(text, content);
        break;
    case NIDSD_ALT_NAME_OTHER:
        nidsd_der_take(&cursor, NIDSD_DER_OID, &inner);
        put(text, "OtherName(");
        put_oid(text, inner);
        put(text, ", [...]");
        break;
    case NIDSD_ALT_NAME_DIRECTORY:
        nidsd_der_take(&cursor, NIDSD_DER_SEQUENCE, &inner);
        put(text, "DirectoryName(");
        put_name(text, inner);
        break;
    case NIDSD_ALT_NAME_REGISTERED:
        put(text, "RegisteredID(");
        put_oid(text, content);
        break;
    default:
        put(text, kind == NIDSD_ALT_NAME_X400 ? "X400Address(" : "EDIPartyName(");
        put(text, "<unparsed>");
        break;
    }
    put(text, ")");
}

bool nidsd_certificate_alt_name_text(const struct nidsd_der *name, struct nidsd_arena *arena,
                                     struct nidsd_slice *text)
{
    unsigned kind = name->tag & NIDSD_DER_NUMBER_MASK;
    *text = name->content;
    if (kind == NIDSD_ALT_NAME_DNS || kind == NIDSD_ALT_NAME_URI)
        return true;
    struct text out;
    if (!open_text(&out, arena, name->content.length))
        return false;
    put_alt_name(&out, kind, name->content);
    *text = nidsd_slice_of(out.start, out.next - out.start);
    return true;
}
