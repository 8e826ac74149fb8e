#include "rows/makers/dns/dns_text.h"

#include "rows/cell_text.h"
#include "rows/phrase.h"

enum type {
    WKS = 11,
    LOC = 29,
    NETBIOS_NAME = 32,
    NETBIOS_STATUS = 33,
    NAPTR = 35,
    DS = 43,
    RRSIG = 46,
    NSEC = 47,
    DNSKEY = 48,
    NSEC3 = 50,
    NSEC3PARAM = 51,
    SPF = 99,
    BIND_SIGNAL = 65534,
};

enum {
    NETBIOS_LETTERS = 32,
    RRSIG_NUMBERS_SIZE = 16, /* after the covered type */
    FIXED_ROOM = 64,
    ROOM_PER_BYTE = 7, /* an empty string becomes " TXT 0 " */
    LONGEST_ANSWER = 8192,
};

static struct nidsd_slice lower_name(const struct nidsd_dns_message *message,
                                     struct nidsd_cursor *cursor, struct nidsd_dns_name *room)
{
    struct nidsd_slice name = nidsd_dns_name(message, cursor, room);
    for (size_t i = 0; i < name.length; i++)
        room->text[i] = nidsd_lower(room->text[i]);
    return name;
}

/* Each letter is half a byte. The last byte names a service, and blanks pad the others. */
static struct nidsd_slice decode_netbios(struct nidsd_dns_name *name)
{
    struct nidsd_slice encoded = nidsd_slice_of(name->text, name->length);
    if (nidsd_slice_find(encoded, '.') != NETBIOS_LETTERS)
        return encoded;
    for (size_t i = 0; i < NETBIOS_LETTERS; i++) {
        if (name->text[i] < 'a' || name->text[i] > 'p')
            return encoded;
    }
    size_t length = 0;
    for (size_t i = 0; i < NETBIOS_LETTERS / 2 - 1; i++) {
        uint8_t byte = (name->text[2 * i] - 'a') << 4 | (name->text[2 * i + 1] - 'a');
        name->text[i] = nidsd_is_letter(byte) ? byte & ~0x20 : byte;
        if (byte != ' ' && byte != '\0')
            length = i + 1;
    }
    return nidsd_slice_of(name->text, length);
}

struct nidsd_slice nidsd_dns_owner_text(const struct nidsd_dns_message *message,
                                        const struct nidsd_dns_record *record, bool is_netbios,
                                        struct nidsd_dns_name *room)
{
    struct nidsd_cursor owner = record->owner;
    struct nidsd_slice name = lower_name(message, &owner, room);
    return is_netbios ? decode_netbios(room) : name;
}

static void add_name(struct nidsd_phrase *text, const struct nidsd_dns_message *message,
                     struct nidsd_cursor cursor)
{
    struct nidsd_dns_name room;
    struct nidsd_slice name = lower_name(message, &cursor, &room);
    nidsd_phrase_put(text, " ");
    nidsd_phrase_add(text, name.length ? name : nidsd_slice_text("<Root>"));
}

static void add_strings(struct nidsd_phrase *text, const char *label, struct nidsd_cursor data)
{
    while (data.left) {
        struct nidsd_slice string = nidsd_cursor_take(&data, nidsd_cursor_u8(&data));
        nidsd_phrase_put(text, text->length ? " " : "");
        nidsd_phrase_number(text, label, string.length);
        nidsd_phrase_put(text, " ");
        nidsd_phrase_add(text, string);
    }
}

static void add_naming_rule(struct nidsd_phrase *text, const struct nidsd_dns_message *message,
                            struct nidsd_cursor data)
{
    nidsd_phrase_number(text, "NAPTR ", nidsd_cursor_be16(&data));
    nidsd_phrase_number(text, " ", nidsd_cursor_be16(&data));
    for (size_t i = 0; i < 3; i++) { /* flags, service and expression */
        struct nidsd_slice string = nidsd_cursor_take(&data, nidsd_cursor_u8(&data));
        nidsd_phrase_put(text, string.length ? " " : "");
        nidsd_phrase_add(text, string);
    }
    if (data.left > 1)
        add_name(text, message, data);
}

static void add_summary(struct nidsd_phrase *text, const struct nidsd_dns_message *message,
                        const struct nidsd_dns_record *record, struct nidsd_arena *arena)
{
    struct nidsd_cursor data = nidsd_cursor_of(record->data);
    switch (record->type) {
    case NIDSD_DNS_TXT:
    case SPF:
        add_strings(text, record->type == SPF ? "SPF " : "TXT ", data);
        break;
    case NAPTR:
        add_naming_rule(text, message, data);
        break;
    case RRSIG:
        nidsd_phrase_number(text, "RRSIG ", nidsd_cursor_be16(&data));
        nidsd_cursor_skip(&data, RRSIG_NUMBERS_SIZE);
        add_name(text, message, data);
        break;
    case NSEC:
        nidsd_phrase_put(text, "NSEC");
        add_name(text, message, record->owner);
        add_name(text, message, data);
        break;
    case DNSKEY:
        nidsd_cursor_skip(&data, 3);
        nidsd_phrase_number(text, "DNSKEY ", nidsd_cursor_u8(&data));
        break;
    case DS:
        nidsd_cursor_skip(&data, 2);
        nidsd_phrase_number(text, "DS ", nidsd_cursor_u8(&data));
        nidsd_phrase_number(text, " ", nidsd_cursor_u8(&data));
        break;
    case LOC:
        nidsd_cursor_skip(&data, 1);
        nidsd_phrase_number(text, "LOC: ", nidsd_cursor_u8(&data));
        nidsd_phrase_number(text, " ", nidsd_cursor_u8(&data));
        nidsd_phrase_number(text, " ", nidsd_cursor_u8(&data));
        break;
    case NIDSD_DNS_SSHFP:
        nidsd_phrase_put(text, "SSHFP: ");
        nidsd_phrase_add(text, nidsd_hex_text(nidsd_slice_after(record->data, 2), 0, arena));
        break;
    case NSEC3:
    case NSEC3PARAM:
        nidsd_phrase_put(text, nidsd_dns_type_name(record->type));
        break;
    case BIND_SIGNAL:
        nidsd_phrase_put(text, "BIND9 signing signal");
        break;
    case WKS:
    case NETBIOS_NAME:
        break;
    default:
        nidsd_phrase_number(text, "<unknown type=", record->type);
        nidsd_phrase_put(text, ">");
        break;
    }
}

static struct nidsd_slice address_text(struct nidsd_slice data, struct nidsd_arena *arena)
{
    char *text = nidsd_arena_take(arena, NIDSD_CELL_TEXT_SIZE);
    bool is_v4 = data.length == 4;
    if (!text || (!is_v4 && data.length != sizeof(struct nidsd_address)))
        return nidsd_slice_of(NULL, 0);
    struct nidsd_cell cell;
    cell.address = is_v4 ? nidsd_address_v4(data.data) : nidsd_address_v6(data.data);
    return nidsd_slice_of(text, nidsd_cell_text(text, NIDSD_CELL_ADDR, &cell) - text);
}

struct nidsd_slice nidsd_dns_answer_text(const struct nidsd_dns_message *message,
                                         const struct nidsd_dns_record *record,
                                         struct nidsd_arena *arena)
{
    if (record->type == NIDSD_DNS_A || record->type == NIDSD_DNS_AAAA)
        return address_text(record->data, arena);
    struct nidsd_cursor target;
    struct nidsd_phrase text;
    if (nidsd_dns_target(record, &target)) {
        struct nidsd_dns_name room;
        struct nidsd_slice name = lower_name(message, &target, &room);
        text = nidsd_phrase_new(arena, name.length + 1);
        nidsd_phrase_add(&text, name);
    } else {
        size_t room = FIXED_ROOM + 2 * NIDSD_DNS_LONGEST_NAME + ROOM_PER_BYTE * record->data.length;
        text = nidsd_phrase_new(arena, nidsd_min(room, LONGEST_ANSWER));
        add_summary(&text, message, record, arena);
    }
    return nidsd_phrase_slice(&text);
}

struct nidsd_slice nidsd_dns_class_text(uint16_t class, struct nidsd_arena *arena)
{
    static const char *const names[] = {
        [1] = "C_INTERNET", [2] = "C_CSNET",  [3] = "C_CHAOS",
        [4] = "C_HESIOD",   [254] = "C_NONE", [255] = "C_ANY",
    };
    return nidsd_name_or_number(class < NIDSD_COUNT_OF(names) ? names[class] : NULL, "qclass-",
                                class, arena);
}

/* Where Zeek has another name than the rules, or they have none. */
static const char *own_type_name(uint16_t type)
{
    static const struct {
        uint16_t type;
        const char *name;
    } names[] = {
        { 23, "NSAP-PTR" }, { 31, "EID" },   { 32, "NIMLOC" },     { 40, "SINK" },
        { 53, "SMIMEA" },   { 56, "NINFO" }, { 61, "OPENPGPKEY" }, { 62, "CSYNC" },
        { 63, "ZONEMD" },   { 64, "SVCB" },  { 108, "EUI48" },     { 109, "EUI64" },
        { 251, "IXFR" },    { 252, "AXFR" }, { 253, "MAILB" },     { 255, "*" },
        { 257, "CAA" },     { 32768, "TA" }, { 32769, "DLV" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(names) && names[i].type <= type; i++) {
        if (names[i].type == type)
            return names[i].name;
    }
    return NULL;
}

struct nidsd_slice nidsd_dns_type_text(uint16_t type, bool is_netbios, struct nidsd_arena *arena)
{
    if (is_netbios && (type == NETBIOS_NAME || type == NETBIOS_STATUS))
        return nidsd_slice_text(type == NETBIOS_NAME ? "NB" : "NBSTAT");
    const char *name = own_type_name(type);
    return nidsd_name_or_number(name ? name : nidsd_dns_type_name(type), "query-", type, arena);
}

struct nidsd_slice nidsd_dns_rcode_text(unsigned rcode, struct nidsd_arena *arena)
{
    return nidsd_name_or_number(nidsd_dns_rcode_name(rcode), "unassigned-", rcode, arena);
}
