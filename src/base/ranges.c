#include "base/ranges.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/address.h"
#include "base/error.h"
#include "base/text.h"

enum {
    MAX_NESTING = 32,
    MAX_WORK = 32 << 20, /* bytes of text read for one list, with its variables expanded */
    LEVEL_COST = 16,     /* counted as bytes, so that short texts cannot multiply for free */
    KEY_SIZE = 256,
};

static const struct nidsd_range all_of_ipv4 = { 0xffff00000000, 0xffffffffffff };

/* Suricata's stock variables, and Snort's. */
static const struct nidsd_stock_variable stock_variables[] = {
    { NIDSD_RANGE_ADDRESSES, "HOME_NET", "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]" },
    { NIDSD_RANGE_ADDRESSES, "EXTERNAL_NET", "!$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "AIM_SERVERS", "$EXTERNAL_NET" },
    { NIDSD_RANGE_ADDRESSES, "HTTP_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "SMTP_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "SQL_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "DNS_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "TELNET_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "DC_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "SIP_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "SSH_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "FTP_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "SNMP_SERVERS", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "DNP3_SERVER", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "DNP3_CLIENT", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "MODBUS_CLIENT", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "MODBUS_SERVER", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "ENIP_CLIENT", "$HOME_NET" },
    { NIDSD_RANGE_ADDRESSES, "ENIP_SERVER", "$HOME_NET" },
    { NIDSD_RANGE_PORTS, "HTTP_PORTS", "80" },
    { NIDSD_RANGE_PORTS, "SHELLCODE_PORTS", "!80" },
    { NIDSD_RANGE_PORTS, "ORACLE_PORTS", "1521" },
    { NIDSD_RANGE_PORTS, "SSH_PORTS", "22" },
    { NIDSD_RANGE_PORTS, "DNP3_PORTS", "20000" },
    { NIDSD_RANGE_PORTS, "MODBUS_PORTS", "502" },
    { NIDSD_RANGE_PORTS, "FILE_DATA_PORTS", "[$HTTP_PORTS,110,143]" },
    { NIDSD_RANGE_PORTS, "FTP_PORTS", "21" },
    { NIDSD_RANGE_PORTS, "GENEVE_PORTS", "6081" },
    { NIDSD_RANGE_PORTS, "VXLAN_PORTS", "4789" },
    { NIDSD_RANGE_PORTS, "TEREDO_PORTS", "3544" },
    { NIDSD_RANGE_PORTS, "SIP_PORTS", "[5060,5061]" },
    { NIDSD_RANGE_PORTS, "MAIL_PORTS", "[110,143]" },
    { NIDSD_RANGE_PORTS, "GTP_PORTS", "[2123,2152,3386]" },
};

struct reader {
    enum nidsd_range_kind kind;
    const struct nidsd_settings *settings;
    struct nidsd_error *err;
    unsigned depth;
    size_t work;
    size_t expansion;
    bool variable_blamed;
    bool negated;
    bool negated_any;
    bool names_home;
};

struct list {
    struct nidsd_ranges plain;
    struct nidsd_ranges holes;
    bool has_plain;
};

static bool read_list(struct reader *reader, struct nidsd_slice text, struct nidsd_ranges *out);

const struct nidsd_stock_variable *nidsd_stock_variable(size_t index)
{
    return index < NIDSD_COUNT_OF(stock_variables) ? &stock_variables[index] : NULL;
}

static struct nidsd_range everything(enum nidsd_range_kind kind)
{
    return (struct nidsd_range){ 0, kind == NIDSD_RANGE_PORTS ? UINT16_MAX : ~(__uint128_t)0 };
}

static bool add(struct reader *reader, struct nidsd_ranges *set, struct nidsd_range range)
{
    return NIDSD_VECTOR_PUSH(&set->list, &range) || nidsd_error_memory(reader->err);
}

static bool add_all(struct reader *reader, struct nidsd_ranges *set,
                    const struct nidsd_ranges *more)
{
    for (size_t i = 0; i < more->list.count; i++) {
        if (!add(reader, set, more->list.items[i]))
            return false;
    }
    return true;
}

static int compare_lows(const void *a, const void *b)
{
    const struct nidsd_range *left = a;
    const struct nidsd_range *right = b;
    return NIDSD_COMPARE(left->low, right->low);
}

static void normalise(struct nidsd_ranges *set)
{
    struct nidsd_range *items = set->list.items;
    nidsd_sort(items, set->list.count, sizeof(*items), compare_lows);
    size_t kept = 0;
    for (size_t i = 0; i < set->list.count; i++) {
        bool touches = kept && (items[i].low == 0 || items[i].low - 1 <= items[kept - 1].high);
        if (!touches)
            items[kept++] = items[i];
        else if (items[i].high > items[kept - 1].high)
            items[kept - 1].high = items[i].high;
    }
    set->list.count = kept;
}

/* Adds to *out what is in "range" and not in the normalised set "holes". */
static bool add_except(struct reader *reader, struct nidsd_ranges *out, struct nidsd_range range,
                       const struct nidsd_ranges *holes, size_t *next_hole)
{
    for (; *next_hole < holes->list.count; ++*next_hole) {
        struct nidsd_range hole = holes->list.items[*next_hole];
        if (hole.high < range.low)
            continue;
        if (hole.low > range.high)
            break;
        if (hole.low > range.low &&
            !add(reader, out, (struct nidsd_range){ range.low, hole.low - 1 }))
            return false;
        if (hole.high >= range.high)
            return true;
        range.low = hole.high + 1;
    }
    return add(reader, out, range);
}

static bool read_ports(struct reader *reader, struct nidsd_slice text, struct nidsd_ranges *out)
{
    bool is_range = nidsd_slice_find(text, ':') < text.length;
    struct nidsd_slice high_text = text;
    struct nidsd_slice low_text = nidsd_slice_trim(nidsd_slice_split(&high_text, ':'));
    high_text = is_range ? nidsd_slice_trim(high_text) : low_text;
    uint64_t low = 0;
    uint64_t high = UINT16_MAX;
    if ((low_text.length && !nidsd_text_unsigned(low_text, 10, &low)) ||
        (high_text.length && !nidsd_text_unsigned(high_text, 10, &high)) || low > high ||
        high > UINT16_MAX)
        return nidsd_error_set(reader->err, NIDSD_ERR_INVALID,
                               "'%.*s' is not a port or a range of ports", NIDSD_SLICE_ARGS(text));
    return add(reader, out, (struct nidsd_range){ low, high });
}

/* A prefix length, or an IPv4 netmask, as the bits that it leaves free. */
static bool read_host_bits(struct nidsd_slice text, unsigned version, __uint128_t *host_bits)
{
    uint64_t width = version == 4 ? 32 : 128;
    uint64_t prefix;
    if (nidsd_text_unsigned(text, 10, &prefix) && prefix <= width) {
        *host_bits = prefix == width ? 0 : ~(__uint128_t)0 >> (128 - width + prefix);
        return true;
    }
    struct nidsd_address mask;
    if (version != 4 || nidsd_address_parse(text, &mask) != 4)
        return false;
    *host_bits = ~nidsd_address_number(&mask) & UINT32_MAX;
    return (*host_bits & (*host_bits + 1)) == 0;
}

/* A wide IPv6 network such as ::/0 does not take in the place where IPv4 is kept. */
static bool add_ipv6(struct reader *reader, struct nidsd_ranges *set, struct nidsd_range range)
{
    if (range.low >= all_of_ipv4.low || range.high <= all_of_ipv4.high)
        return add(reader, set, range);
    return add(reader, set, (struct nidsd_range){ range.low, all_of_ipv4.low - 1 }) &&
           add(reader, set, (struct nidsd_range){ all_of_ipv4.high + 1, range.high });
}

static bool read_addresses(struct reader *reader, struct nidsd_slice text, struct nidsd_ranges *out)
{
    uint8_t separator = nidsd_slice_find(text, '-') < text.length ? '-' : '/';
    struct nidsd_slice second = text;
    struct nidsd_slice first = nidsd_slice_split(&second, separator);
    struct nidsd_address address = { 0 };
    unsigned version = nidsd_address_parse(first, &address);
    struct nidsd_range range = { nidsd_address_number(&address), nidsd_address_number(&address) };

    bool valid = version != 0;
    if (valid && separator == '-') {
        valid = nidsd_address_parse(second, &address) == version;
        range.high = nidsd_address_number(&address);
    } else if (valid && first.length < text.length) {
        __uint128_t host_bits = 0;
        valid = read_host_bits(second, version, &host_bits);
        range = (struct nidsd_range){ range.low & ~host_bits, range.low | host_bits };
    }
    if (!valid || range.low > range.high)
        return nidsd_error_set(reader->err, NIDSD_ERR_INVALID,
                               "'%.*s' is not an address, a network or a range",
                               NIDSD_SLICE_ARGS(text));
    return version == 6 ? add_ipv6(reader, out, range) : add(reader, out, range);
}

static const char *group_word(enum nidsd_range_kind kind)
{
    return kind == NIDSD_RANGE_PORTS ? "port" : "address";
}

const char *nidsd_variable_value(const struct nidsd_settings *settings, enum nidsd_range_kind kind,
                                 struct nidsd_slice name)
{
    char key[KEY_SIZE];
    if (name.length >= sizeof(key) ||
        snprintf(key, sizeof(key), "vars.%s-groups.%.*s", group_word(kind), (int)name.length,
                 nidsd_slice_chars(name)) >= KEY_SIZE)
        return NULL;
    const char *value = nidsd_settings_lookup(settings, key);
    for (size_t i = 0; !value && i < NIDSD_COUNT_OF(stock_variables); i++) {
        const struct nidsd_stock_variable *stock = &stock_variables[i];
        if (stock->kind == kind && nidsd_slice_is(name, stock->name))
            value = stock->value;
    }
    return value;
}

static bool read_variable(struct reader *reader, struct nidsd_slice name, struct nidsd_ranges *out)
{
    const char *value = nidsd_variable_value(reader->settings, reader->kind, name);
    if (!value)
        return nidsd_error_set(
            reader->err, NIDSD_ERR_INVALID, "$%.*s is not defined; set vars.%s-groups.%.*s",
            NIDSD_SLICE_ARGS(name), group_word(reader->kind), NIDSD_SLICE_ARGS(name));
    reader->names_home |= nidsd_slice_is(name, "HOME_NET");
    struct nidsd_slice text = nidsd_slice_text(value);
    reader->expansion += text.length + LEVEL_COST;
    if (reader->expansion > NIDSD_MAX_EXPANSION) {
        reader->variable_blamed = true;
        return nidsd_error_set(reader->err, NIDSD_ERR_INVALID,
                               "the variables in all lists stand for more than %d MiB",
                               NIDSD_MAX_EXPANSION >> 20);
    }
    if (read_list(reader, text, out))
        return true;
    if (!reader->variable_blamed)
        nidsd_error_prefix(reader->err, "in $%.*s", NIDSD_SLICE_ARGS(name));
    reader->variable_blamed = true;
    return false;
}

static bool strip_brackets(struct nidsd_slice *text)
{
    if (!nidsd_slice_starts(*text, "[") || text->data[text->length - 1] != ']')
        return false;
    *text = nidsd_slice_of(text->data + 1, text->length - 2);
    return true;
}

static bool read_item(struct reader *reader, struct nidsd_slice text, struct nidsd_ranges *out)
{
    if (text.length == 0)
        return nidsd_error_set(reader->err, NIDSD_ERR_INVALID, "a list has an empty item");
    if (text.data[0] == '$')
        return read_variable(reader, nidsd_slice_after(text, 1), out);
    if (strip_brackets(&text))
        return read_list(reader, text, out);
    if (nidsd_slice_is_nocase(text, "any"))
        return add(reader, out, everything(reader->kind));
    if (reader->kind == NIDSD_RANGE_PORTS)
        return read_ports(reader, text, out);
    return read_addresses(reader, text, out);
}

static struct nidsd_slice next_item(struct nidsd_slice *rest)
{
    size_t length = 0;
    for (int nesting = 0; length < rest->length; length++) {
        uint8_t byte = rest->data[length];
        nesting += (byte == '[') - (byte == ']');
        if (byte == ',' && nesting == 0)
            break;
    }
    struct nidsd_slice item = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_trim(nidsd_slice_after(*rest, length + 1));
    return nidsd_slice_trim(item);
}

static bool read_negated(struct reader *reader, struct nidsd_slice text, struct nidsd_ranges *holes)
{
    struct nidsd_ranges item = { 0 };
    bool ok = read_item(reader, text, &item);
    normalise(&item);
    if (nidsd_slice_starts(text, "$") && nidsd_ranges_are_all(&item, reader->kind))
        reader->negated_any = true;
    else if (ok)
        ok = add_all(reader, holes, &item);
    reader->negated = true;
    nidsd_ranges_release(&item);
    return ok;
}

/* Inner brackets only group: what is negated in them is taken from the whole list. */
static bool read_items(struct reader *reader, struct nidsd_slice text, struct list *list)
{
    reader->work += text.length + LEVEL_COST;
    if (reader->depth > MAX_NESTING)
        return nidsd_error_set(reader->err, NIDSD_ERR_INVALID,
                               "a list is nested more than %d deep, or refers to itself",
                               MAX_NESTING);
    if (reader->work > MAX_WORK)
        return nidsd_error_set(reader->err, NIDSD_ERR_INVALID,
                               "a list is longer than %d MiB with its variables, or refers to "
                               "itself",
                               MAX_WORK >> 20);
    reader->depth++;
    bool ok;
    do {
        struct nidsd_slice item = next_item(&text);
        if (nidsd_slice_starts(item, "!")) {
            ok = read_negated(reader, nidsd_slice_trim(nidsd_slice_after(item, 1)), &list->holes);
        } else if (strip_brackets(&item)) {
            ok = read_items(reader, item, list);
        } else {
            ok = read_item(reader, item, &list->plain);
            list->has_plain = true;
        }
    } while (ok && text.length);
    reader->depth--;
    return ok;
}

/* As in Suricata, negating addresses of one IP version takes in none of the other. */
static bool add_what_is_negated_from(struct reader *reader, struct list *list)
{
    if (reader->kind == NIDSD_RANGE_PORTS || list->holes.list.count == 0)
        return add(reader, &list->plain, everything(reader->kind));
    bool ipv4 = false;
    bool ipv6 = false;
    for (size_t i = 0; i < list->holes.list.count; i++) {
        struct nidsd_range hole = list->holes.list.items[i];
        ipv4 |= hole.low <= all_of_ipv4.high && hole.high >= all_of_ipv4.low;
        ipv6 |= hole.low < all_of_ipv4.low || hole.high > all_of_ipv4.high;
    }
    return (!ipv4 || add(reader, &list->plain, all_of_ipv4)) &&
           (!ipv6 || add_ipv6(reader, &list->plain, everything(reader->kind)));
}

/* A list is its plain items, or everything if it has none, less its negated items. */
static bool read_list(struct reader *reader, struct nidsd_slice text, struct nidsd_ranges *out)
{
    struct list list = { 0 };
    bool ok = read_items(reader, text, &list) &&
              (list.has_plain || add_what_is_negated_from(reader, &list));
    normalise(&list.plain);
    normalise(&list.holes);
    size_t next_hole = 0;
    for (size_t i = 0; ok && i < list.plain.list.count; i++)
        ok = add_except(reader, out, list.plain.list.items[i], &list.holes, &next_hole);
    nidsd_ranges_release(&list.plain);
    nidsd_ranges_release(&list.holes);
    return ok;
}

bool nidsd_ranges_parse(struct nidsd_ranges *ranges, enum nidsd_range_kind kind,
                        struct nidsd_slice text, const struct nidsd_settings *settings,
                        struct nidsd_error *err)
{
    size_t expansion = 0;
    return nidsd_ranges_parse_next(ranges, kind, text, settings, &expansion, err);
}

bool nidsd_ranges_parse_next(struct nidsd_ranges *ranges, enum nidsd_range_kind kind,
                             struct nidsd_slice text, const struct nidsd_settings *settings,
                             size_t *expansion, struct nidsd_error *err)
{
    struct reader reader = { kind, settings, err, .expansion = *expansion };
    *ranges = (struct nidsd_ranges){ 0 };
    bool ok = read_list(&reader, text, ranges);
    *expansion = reader.expansion;
    if (ok && ranges->list.count == 0)
        ok = nidsd_error_set(err, NIDSD_ERR_INVALID, "'%.*s' leaves nothing to match",
                             NIDSD_SLICE_ARGS(text));
    if (!ok)
        nidsd_ranges_release(ranges);
    ranges->negated = reader.negated;
    ranges->negated_any = reader.negated_any;
    ranges->names_home = reader.names_home;
    return ok;
}

void nidsd_ranges_release(struct nidsd_ranges *ranges)
{
    free(ranges->list.items);
    *ranges = (struct nidsd_ranges){ 0 };
}

bool nidsd_ranges_contain(const struct nidsd_ranges *ranges, __uint128_t value)
{
    size_t low = 0;
    size_t high = ranges->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->list.items[middle].high < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->list.count && ranges->list.items[low].low <= value;
}

bool nidsd_ranges_are_all(const struct nidsd_ranges *ranges, enum nidsd_range_kind kind)
{
    return ranges->list.count == 1 && ranges->list.items[0].low == 0 &&
           ranges->list.items[0].high == everything(kind).high;
}

bool nidsd_ranges_have_ipv6(const struct nidsd_ranges *ranges)
{
    size_t count = ranges->list.count;
    return count && (ranges->list.items[0].low < all_of_ipv4.low ||
                     ranges->list.items[count - 1].high > all_of_ipv4.high);
}

bool nidsd_port_map_parse(struct nidsd_port_map *map, const char *text,
                          const struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct nidsd_ranges ports;
    if (!nidsd_ranges_parse(&ports, NIDSD_RANGE_PORTS, nidsd_slice_text(text), settings, err))
        return false;
    for (size_t i = 0; i < ports.list.count; i++) {
        for (size_t port = ports.list.items[i].low; port <= ports.list.items[i].high; port++)
            nidsd_bit_set(map->words, port);
    }
    nidsd_ranges_release(&ports);
    return true;
}
