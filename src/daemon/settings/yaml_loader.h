/* Reads YAML into settings, under dotted keys. An item of a list is keyed by its position. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/slice.h"

enum {
    NIDSD_MAX_SETTINGS_FILE = 16 << 20
};

/* Reads the text of this file, and follows "include". An error reads "PATH:LINE: cause". */
bool nidsd_yaml_load_file(struct nidsd_settings *settings, const char *path,
                          struct nidsd_slice text, struct nidsd_error *err);
/* The same for a text that may include no file. The name is for messages. */
bool nidsd_yaml_load_text(struct nidsd_settings *settings, const char *name,
                          struct nidsd_slice text, struct nidsd_error *err);
