/* Saves a JSON document in the log folder. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"

/* The file appears whole or not at all. Fails too if the writer ran out of memory. */
bool nidsd_json_file_save(const char *folder, const char *name, const struct nidsd_json *json,
                          struct nidsd_error *err);
