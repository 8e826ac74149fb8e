/* Indicators, as files in Zeek's intel format list them. Immutable once loaded. */
#pragma once

#include "base/arena.h"
#include "datasets/prefix_lengths.h"
#include "datasets/source.h"
#include "datasets/table.h"

enum nidsd_intel_type {
    NIDSD_INTEL_ADDR,
    NIDSD_INTEL_SUBNET,
    NIDSD_INTEL_DOMAIN,
    NIDSD_INTEL_URL,
    NIDSD_INTEL_EMAIL,
    NIDSD_INTEL_FILE_HASH,
    NIDSD_INTEL_CERT_HASH,
    NIDSD_INTEL_PUBKEY_HASH,
    NIDSD_INTEL_FILE_NAME,
    NIDSD_INTEL_SOFTWARE,
    NIDSD_INTEL_USER_NAME,
    NIDSD_INTEL_TYPES,
};

enum {
    NIDSD_MAX_INDICATOR = 4096,
    NIDSD_MAX_INTEL_SOURCES = 32, /* of one indicator */
    NIDSD_MAX_INTEL_HITS = 130,   /* an address, and a network of each length */
    NIDSD_INTEL_ADDRESS_BITS = 128,
};

/* What one source says of an indicator. A text is NULL where it says nothing. */
struct nidsd_intel_item {
    struct nidsd_intel_item *next; /* from another source */
    const char *source;
    const char *description;
    const char *url;
    const char *if_in; /* the only place in which it is worth a notice */
    uint8_t type;
    bool do_notice;
    bool whitelist;
};

/* Start from all zeros, and a secret seed. */
struct nidsd_intel {
    uint64_t seed;
    struct nidsd_packed_table tables[NIDSD_INTEL_TYPES]; /* a note points to the first item */
    struct nidsd_arena arena;
    struct nidsd_prefix_lengths prefixes[2]; /* of IPv4 and IPv6, both as in IPv6's form */
    unsigned digests; /* a bit for each enum nidsd_digest_kind that some FILE_HASH is */
};

/* For each indicator that fits a value, its first item. */
struct nidsd_intel_hits {
    size_t count;
    const struct nidsd_intel_item *items[NIDSD_MAX_INTEL_HITS];
};

/* With or without "Intel::", in any case. NIDSD_INTEL_TYPES if there is no such type. */
enum nidsd_intel_type nidsd_intel_type_named(struct nidsd_slice name);
/* As in "Intel::ADDR". */
const char *nidsd_intel_type_name(enum nidsd_intel_type type);

/* Copies the item, but not its texts. It replaces what the same source has said before. */
enum nidsd_entry_outcome nidsd_intel_add(struct nidsd_intel *intel, struct nidsd_slice indicator,
                                         const struct nidsd_intel_item *item,
                                         struct nidsd_error *cause);
/* Adds a file's indicators. The function hears of the lines that are left out. */
bool nidsd_intel_load(struct nidsd_intel *intel, struct nidsd_source *source,
                      nidsd_remark_fn *remark, void *user, struct nidsd_error *err);
void nidsd_intel_release(struct nidsd_intel *intel);

/* In these two, ADDR stands for SUBNET too. The value is text, and its case does not count. */
bool nidsd_intel_has(const struct nidsd_intel *intel, enum nidsd_intel_type type);
void nidsd_intel_find(const struct nidsd_intel *intel, enum nidsd_intel_type type,
                      struct nidsd_slice value, struct nidsd_intel_hits *hits);
