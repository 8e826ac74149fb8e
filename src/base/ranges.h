/* Sets of addresses or ports, and the list syntax that rules and settings share. */
#pragma once

#include "base/bitset.h"
#include "base/settings.h"
#include "base/vector.h"

enum {
    NIDSD_MAX_EXPANSION = 64 << 20 /* bytes that variables stand for, in a series of lists */
};

enum nidsd_range_kind {
    NIDSD_RANGE_ADDRESSES,
    NIDSD_RANGE_PORTS
};

/* Both ends belong to it. An address is its nidsd_address_number(). */
struct nidsd_range {
    __uint128_t low;
    __uint128_t high;
};

struct nidsd_ranges {
    NIDSD_VECTOR(struct nidsd_range) list; /* ascending, with gaps between them */
    bool negated;                          /* the text had a "!" */
    bool negated_any;                      /* it negated a variable that is "any", read as "any" */
    bool names_home;                       /* it depends on HOME_NET */
};

/*
 * Reads "any", "10.0.0.0/8", "1024:", "!$HOME_NET", "[80,!81,[$MORE]]" and the like. Variables come
 * from the settings, or have their stock values. On success the caller releases *ranges.
 */
bool nidsd_ranges_parse(struct nidsd_ranges *ranges, enum nidsd_range_kind kind,
                        struct nidsd_slice text, const struct nidsd_settings *settings,
                        struct nidsd_error *err);
/* The same for one of a series. Adds to *expansion, and fails once that has passed its limit. */
bool nidsd_ranges_parse_next(struct nidsd_ranges *ranges, enum nidsd_range_kind kind,
                             struct nidsd_slice text, const struct nidsd_settings *settings,
                             size_t *expansion, struct nidsd_error *err);
void nidsd_ranges_release(struct nidsd_ranges *ranges);

bool nidsd_ranges_contain(const struct nidsd_ranges *ranges, __uint128_t value);
bool nidsd_ranges_are_all(const struct nidsd_ranges *ranges, enum nidsd_range_kind kind);
bool nidsd_ranges_have_ipv6(const struct nidsd_ranges *ranges);

/* From the settings, or its stock value. NULL if it is not defined. */
const char *nidsd_variable_value(const struct nidsd_settings *settings, enum nidsd_range_kind kind,
                                 struct nidsd_slice name);

/* A variable that is defined unless the settings define it. */
struct nidsd_stock_variable {
    enum nidsd_range_kind kind;
    const char *name;
    const char *value;
};

/* NULL past the last. */
const struct nidsd_stock_variable *nidsd_stock_variable(size_t index);

/* Adds a port list, in which outer brackets are optional, to the map. */
bool nidsd_port_map_parse(struct nidsd_port_map *map, const char *text,
                          const struct nidsd_settings *settings, struct nidsd_error *err);
