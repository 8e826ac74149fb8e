/* The settings of a run: the engine's, the outputs' and the program's, in one store. */
#pragma once

#include <stdio.h>

#include "base/settings.h"
#include "daemon/settings/setting_table.h"

#define X(id, ...) NIDSD_CONFIG_##id,
enum nidsd_config_id {
    NIDSD_DAEMON_SETTINGS(X) NIDSD_CONFIG_COUNT
};
#undef X

enum nidsd_runmode {
    NIDSD_RUNMODE_SINGLE,
    NIDSD_RUNMODE_WORKERS,
    NIDSD_RUNMODE_AUTOFP
};

enum nidsd_overload {
    NIDSD_OVERLOAD_BLOCK,
    NIDSD_OVERLOAD_PASS
};

enum {
    NIDSD_KEY_SIZE = 256
};

struct nidsd_config_table {
    const char *title;
    const struct nidsd_setting_info *rows;
    size_t count;
};

extern const struct nidsd_config_table nidsd_config_tables[4];

/* The row of any table that covers the key, or NULL. */
const struct nidsd_setting_info *nidsd_config_find(const char *key);
/* Whether the value suits the key's row, if it has one. */
bool nidsd_config_check(const char *key, const char *value, struct nidsd_error *err);
/* nidsd_settings_set(), with that check for every key but a back end's. */
bool nidsd_config_set(struct nidsd_settings *settings, const char *key, const char *value,
                      struct nidsd_error *err);
/* Unless the settings name outputs, adds fast.log and eve.json, placed as in suricata.yaml. */
bool nidsd_config_default_outputs(struct nidsd_settings *settings, struct nidsd_error *err);

bool nidsd_config_given(const struct nidsd_settings *settings, enum nidsd_config_id id);
const char *nidsd_config_text(const struct nidsd_settings *settings, enum nidsd_config_id id);
uint64_t nidsd_config_number(const struct nidsd_settings *settings, enum nidsd_config_id id);

/* What --dump-config would show for the key, or NULL. */
const char *nidsd_config_in_force(const struct nidsd_settings *settings, const char *key);
/* The value, or a word in its place if it may be a secret. For whatever prints settings. */
const char *nidsd_config_shown(const char *key, const char *value);
/* "key = value" lines: what was given, then the defaults of the rest. */
void nidsd_config_dump(const struct nidsd_settings *settings, FILE *out);
/* The reference page, in Markdown. */
void nidsd_config_describe(FILE *out);
