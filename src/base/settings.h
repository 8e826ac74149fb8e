/* The settings store: keys and values as given, and the known ones parsed. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/map.h"
#include "base/setting_table.h"
#include "base/slice.h"

#define X(id, ...) NIDSD_SETTING_##id,
enum nidsd_setting {
    NIDSD_SETTINGS(X) NIDSD_SETTING_COUNT
};
#undef X

enum nidsd_setting_type {
    NIDSD_SETTING_TYPE_TEXT,
    NIDSD_SETTING_TYPE_BOOL,
    NIDSD_SETTING_TYPE_NUMBER,
    NIDSD_SETTING_TYPE_SIZE,
    NIDSD_SETTING_TYPE_CHOICE,
};

/* The values of a "no|yes|auto" choice. */
enum nidsd_switch {
    NIDSD_NO,
    NIDSD_YES,
    NIDSD_AUTO
};

struct nidsd_setting_info {
    const char *key; /* one "*" in it stands for any text */
    enum nidsd_setting_type type;
    const char *fallback;
    const char *choices;
    const char *help;
};

extern const struct nidsd_setting_info nidsd_setting_info[NIDSD_SETTING_COUNT];

struct nidsd_setting_entry {
    char *key;
    char *value;
};

struct nidsd_settings {
    uint64_t numbers[NIDSD_SETTING_COUNT];
    struct nidsd_setting_entry *entries; /* in the order first given */
    size_t count;
    struct nidsd_map places; /* of the entries, by key */
};

struct nidsd_settings *nidsd_settings_copy(const struct nidsd_settings *settings);

/* A copy in which the keys that "is_renewed" chooses are those of "fresh", and no others. */
struct nidsd_settings *nidsd_settings_renew(const struct nidsd_settings *settings,
                                            const struct nidsd_settings *fresh,
                                            bool (*is_renewed)(const char *key),
                                            struct nidsd_error *err);

/* The row of a table that covers the key, or NULL. */
const struct nidsd_setting_info *nidsd_setting_find(const struct nidsd_setting_info *table,
                                                    size_t count, const char *key);
/* Checks a value against its row. For TEXT the number is 0. */
bool nidsd_setting_parse(const struct nidsd_setting_info *info, const char *value, uint64_t *number,
                         struct nidsd_error *err);

/* The value given for exactly this key, or NULL. */
const char *nidsd_settings_lookup(const struct nidsd_settings *settings, const char *key);

static inline bool nidsd_setting_given(const struct nidsd_settings *settings, enum nidsd_setting id)
{
    return nidsd_settings_lookup(settings, nidsd_setting_info[id].key) != NULL;
}

const char *nidsd_setting_text(const struct nidsd_settings *settings, enum nidsd_setting id);

/* Of a BOOL, NUMBER, SIZE or CHOICE. Cheap enough for the packet path. */
static inline uint64_t nidsd_setting(const struct nidsd_settings *settings, enum nidsd_setting id)
{
    return settings->numbers[id];
}
