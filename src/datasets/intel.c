/* An indicator and a value from traffic are brought into one form, the key, and compared whole. */
#include "datasets/intel.h"

#include "base/address.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

enum {
    IPV4_BITS = 32,
    MAPPING_BITS = NIDSD_INTEL_ADDRESS_BITS - IPV4_BITS,
};

struct key {
    size_t length;
    uint8_t bytes[NIDSD_MAX_INDICATOR];
};

struct network {
    struct nidsd_address address;
    uint8_t length;
};

static const char type_prefix[] = "Intel::";

static const struct {
    const char *name;
    const char *form;
} types[NIDSD_INTEL_TYPES] = {
    [NIDSD_INTEL_ADDR] = { "Intel::ADDR", "an IP address" },
    [NIDSD_INTEL_SUBNET] = { "Intel::SUBNET", "a network, as in 192.0.2.0/24" },
    [NIDSD_INTEL_DOMAIN] = { "Intel::DOMAIN", "a domain name" },
    [NIDSD_INTEL_URL] = { "Intel::URL", "a URL" },
    [NIDSD_INTEL_EMAIL] = { "Intel::EMAIL", "a mail address" },
    [NIDSD_INTEL_FILE_HASH] = { "Intel::FILE_HASH", "an MD5, SHA-1 or SHA-256 in hexadecimal" },
    [NIDSD_INTEL_CERT_HASH] = { "Intel::CERT_HASH", "a SHA-1 or SHA-256 in hexadecimal" },
    [NIDSD_INTEL_PUBKEY_HASH] = { "Intel::PUBKEY_HASH", "a key's fingerprint" },
    [NIDSD_INTEL_FILE_NAME] = { "Intel::FILE_NAME", "a file's name" },
    [NIDSD_INTEL_SOFTWARE] = { "Intel::SOFTWARE", "a program's name" },
    [NIDSD_INTEL_USER_NAME] = { "Intel::USER_NAME", "a user's name" },
};

enum nidsd_intel_type nidsd_intel_type_named(struct nidsd_slice name)
{
    if (nidsd_slice_starts_nocase(name, type_prefix))
        name = nidsd_slice_after(name, strlen(type_prefix));
    enum nidsd_intel_type type = 0;
    while (type < NIDSD_INTEL_TYPES &&
           !nidsd_slice_is_nocase(name, types[type].name + strlen(type_prefix)))
        type++;
    return type;
}

const char *nidsd_intel_type_name(enum nidsd_intel_type type)
{
    return types[type].name;
}

/* Keys. */

static struct nidsd_slice key_bytes(const struct key *key)
{
    return nidsd_slice_of(key->bytes, key->length);
}

static bool ends_with(struct nidsd_slice text, uint8_t byte)
{
    return text.length && text.data[text.length - 1] == byte;
}

/* Returns the IP version, or 0. Zeek writes IPv6 in brackets. */
static unsigned parse_address(struct nidsd_slice text, struct nidsd_address *address)
{
    if (nidsd_slice_starts(text, "[") && ends_with(text, ']'))
        text = nidsd_slice_of(text.data + 1, text.length - 2);
    return nidsd_address_parse(text, address);
}

static bool parse_network(struct nidsd_slice text, struct network *network)
{
    unsigned version = parse_address(nidsd_slice_split(&text, '/'), &network->address);
    unsigned implied = version == 4 ? MAPPING_BITS : 0;
    uint64_t length;
    if (!version || !nidsd_text_unsigned(text, 10, &length) ||
        length > NIDSD_INTEL_ADDRESS_BITS - implied)
        return false;
    network->length = implied + length;
    return true;
}

static bool is_ipv6(const struct network *network)
{
    struct nidsd_address mapped = nidsd_address_v4(network->address.bytes + MAPPING_BITS / 8);
    return network->length < MAPPING_BITS || !nidsd_address_equal(&mapped, &network->address);
}

/* The prefix as far as it goes, after its length. */
static void make_network_key(const struct network *network, struct key *key)
{
    size_t size = (network->length + 7) / 8;
    key->bytes[0] = network->length;
    memcpy(key->bytes + 1, network->address.bytes, size);
    if (network->length % 8)
        key->bytes[size] &= 0xff << (8 - network->length % 8);
    key->length = 1 + size;
}

/* The digest's bytes. Its digits may have colons between them. */
static bool make_digest_key(struct nidsd_slice text, struct key *key)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == ':')
            continue;
        int value = nidsd_hex_value(text.data[i]);
        if (value < 0 || digits / 2 == NIDSD_SHA256_SIZE)
            return false;
        key->bytes[digits / 2] = digits % 2 ? key->bytes[digits / 2] | value : value << 4;
        digits++;
    }
    key->length = digits / 2;
    return digits % 2 == 0;
}

/* NIDSD_DIGEST_KINDS if none has the key's size. */
static enum nidsd_digest_kind digest_kind(const struct key *key)
{
    enum nidsd_digest_kind kind = 0;
    while (kind < NIDSD_DIGEST_KINDS && nidsd_digest_size(kind) != key->length)
        kind++;
    return kind;
}

/* "http://example.com/" is "example.com". */
static struct nidsd_slice bare_url(struct nidsd_slice url)
{
    size_t scheme = 0;
    while (scheme < url.length && nidsd_is_letter(url.data[scheme]))
        scheme++;
    if (nidsd_slice_starts(nidsd_slice_after(url, scheme), "://"))
        url = nidsd_slice_after(url, scheme + strlen("://"));
    if (nidsd_slice_find(url, '/') + 1 == url.length)
        url.length--;
    return url;
}

/* For all types but addresses and networks. */
static bool make_key(enum nidsd_intel_type type, struct nidsd_slice text, struct key *key)
{
    if (type == NIDSD_INTEL_FILE_HASH || type == NIDSD_INTEL_CERT_HASH)
        return make_digest_key(text, key) && digest_kind(key) != NIDSD_DIGEST_KINDS &&
               (type == NIDSD_INTEL_FILE_HASH || digest_kind(key) != NIDSD_MD5);
    if (type == NIDSD_INTEL_DOMAIN && ends_with(text, '.'))
        text.length--;
    if (type == NIDSD_INTEL_URL)
        text = bare_url(text);
    if (text.length == 0 || text.length > sizeof(key->bytes))
        return false;
    for (size_t i = 0; i < text.length; i++)
        key->bytes[i] = nidsd_lower(text.data[i]);
    key->length = text.length;
    return true;
}

/* The tables. */

static uint32_t hash_of(const struct nidsd_intel *intel, const struct key *key)
{
    return nidsd_hash_word(nidsd_hash_bytes(intel->seed, key_bytes(key)), intel->seed) >> 32;
}

static struct nidsd_intel_item *first_item(const struct nidsd_intel *intel,
                                           enum nidsd_intel_type type, const struct key *key)
{
    struct nidsd_slice note;
    void *item = NULL;
    if (nidsd_packed_find(&intel->tables[type], hash_of(intel, key), key_bytes(key), &note))
        memcpy(&item, note.data, sizeof(item));
    return item;
}

/* Makes the key, and notes what look-ups must try for its sake. */
static bool enrol(struct nidsd_intel *intel, enum nidsd_intel_type type,
                  struct nidsd_slice indicator, struct key *key)
{
    struct network network = { .length = NIDSD_INTEL_ADDRESS_BITS };
    if (type == NIDSD_INTEL_ADDR) {
        if (!parse_address(indicator, &network.address))
            return false;
        make_network_key(&network, key);
    } else if (type == NIDSD_INTEL_SUBNET) {
        if (!parse_network(indicator, &network))
            return false;
        make_network_key(&network, key);
        nidsd_prefix_lengths_add(&intel->prefixes[is_ipv6(&network)], network.length);
    } else if (!make_key(type, indicator, key)) {
        return false;
    }
    if (type == NIDSD_INTEL_FILE_HASH)
        intel->digests |= 1U << digest_kind(key);
    return true;
}

static bool have_one_source(const struct nidsd_intel_item *a, const struct nidsd_intel_item *b)
{
    return strcmp(a->source ? a->source : "", b->source ? b->source : "") == 0;
}

static enum nidsd_entry_outcome lack_memory(struct nidsd_error *cause)
{
    nidsd_error_memory(cause);
    return NIDSD_ENTRY_FATAL;
}

enum nidsd_entry_outcome nidsd_intel_add(struct nidsd_intel *intel, struct nidsd_slice indicator,
                                         const struct nidsd_intel_item *item,
                                         struct nidsd_error *cause)
{
    struct key key;
    if (indicator.length > NIDSD_MAX_INDICATOR)
        return nidsd_entry_lacks(cause, "an indicator of at most 4096 bytes");
    if (!enrol(intel, item->type, indicator, &key))
        return nidsd_entry_lacks(cause, types[item->type].form);

    struct nidsd_intel_item *last = NULL;
    size_t sources = 0;
    for (struct nidsd_intel_item *known = first_item(intel, item->type, &key); known;
         known = known->next) {
        if (have_one_source(known, item)) {
            struct nidsd_intel_item *next = known->next;
            *known = *item;
            known->next = next;
            return NIDSD_ENTRY_GOOD;
        }
        last = known;
        sources++;
    }
    if (sources == NIDSD_MAX_INTEL_SOURCES)
        return nidsd_entry_lacks(cause, "at most 32 sources for one indicator");

    void *kept = nidsd_arena_copy(&intel->arena, item, sizeof(*item));
    if (!kept)
        return lack_memory(cause);
    struct nidsd_packed_entry entry = { key_bytes(&key), nidsd_slice_of(&kept, sizeof(kept)) };
    if (last)
        last->next = kept;
    else if (!nidsd_packed_add(&intel->tables[item->type], hash_of(intel, &key), entry))
        return lack_memory(cause);
    return NIDSD_ENTRY_GOOD;
}

void nidsd_intel_release(struct nidsd_intel *intel)
{
    for (size_t type = 0; type < NIDSD_INTEL_TYPES; type++)
        nidsd_packed_release(&intel->tables[type]);
    nidsd_arena_release(&intel->arena);
}

/* Looking up. */

static bool is_for_addresses(enum nidsd_intel_type type)
{
    return type == NIDSD_INTEL_ADDR || type == NIDSD_INTEL_SUBNET;
}

bool nidsd_intel_has(const struct nidsd_intel *intel, enum nidsd_intel_type type)
{
    if (is_for_addresses(type))
        return intel->tables[NIDSD_INTEL_ADDR].count || intel->tables[NIDSD_INTEL_SUBNET].count;
    return intel->tables[type].count;
}

static void try_key(const struct nidsd_intel *intel, enum nidsd_intel_type type,
                    const struct key *key, struct nidsd_intel_hits *hits)
{
    const struct nidsd_intel_item *item = first_item(intel, type, key);
    if (item)
        hits->items[hits->count++] = item;
}

void nidsd_intel_find(const struct nidsd_intel *intel, enum nidsd_intel_type type,
                      struct nidsd_slice value, struct nidsd_intel_hits *hits)
{
    struct key key;
    hits->count = 0;
    if (!is_for_addresses(type)) {
        if (make_key(type, value, &key))
            try_key(intel, type, &key, hits);
        return;
    }
    struct network network = { .length = NIDSD_INTEL_ADDRESS_BITS };
    if (!parse_address(value, &network.address))
        return;
    make_network_key(&network, &key);
    try_key(intel, NIDSD_INTEL_ADDR, &key, hits);
    const struct nidsd_prefix_lengths *prefixes = &intel->prefixes[is_ipv6(&network)];
    for (size_t i = 0; i < prefixes->count; i++) {
        network.length = prefixes->items[i];
        make_network_key(&network, &key);
        try_key(intel, NIDSD_INTEL_SUBNET, &key, hits);
    }
}
