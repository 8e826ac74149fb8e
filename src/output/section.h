/* Reads the outputs' settings, which sit in lists: "outputs.1.eve-log.types.0.alert.payload". */
#pragma once

#include "base/bitset.h"
#include "base/settings.h"
#include "output/setting_table.h"

#define X(id, ...) NIDSD_OPTION_##id,
enum nidsd_option {
    NIDSD_OUTPUT_SETTINGS(X) NIDSD_OPTION_COUNT
};
#undef X

extern const struct nidsd_setting_info nidsd_option_info[NIDSD_OPTION_COUNT];

enum {
    NIDSD_MAX_LIST_ITEMS = 1000,
    NIDSD_ITEM_NAME_SIZE = 48,
    NIDSD_PREFIX_SIZE = 192,
};

/* One item of a list, such as an output or a type of record. */
struct nidsd_list_item {
    const struct nidsd_settings *settings;
    char name[NIDSD_ITEM_NAME_SIZE]; /* "eve-log" */
    char prefix[NIDSD_PREFIX_SIZE];  /* "outputs.1.eve-log." */
    size_t item_length;              /* of "outputs.1" */
    bool is_implied;                 /* an output that is not enabled, but that scripts need */
};

/* The value given, or the default. It was checked when the settings were loaded. */
const char *nidsd_option_text(const struct nidsd_list_item *section, enum nidsd_option id);
uint64_t nidsd_option(const struct nidsd_list_item *section, enum nidsd_option id);

struct nidsd_list {
    const struct nidsd_settings *settings;
    char prefix[NIDSD_PREFIX_SIZE];
    size_t next_entry;
    uint64_t seen[NIDSD_BITSET_WORDS(NIDSD_MAX_LIST_ITEMS)];
};

struct nidsd_list nidsd_list_of_outputs(const struct nidsd_settings *settings);
struct nidsd_list nidsd_list_of_types(const struct nidsd_list_item *output);
/* Items come in the order first given. False at the end. */
bool nidsd_list_next(struct nidsd_list *list, struct nidsd_list_item *item);

/* Whether a part of a key is a position in a list. */
bool nidsd_list_position(struct nidsd_slice part, uint64_t *position);
