/* The "http" member of EVE records. */
#pragma once

#include "proto/protocol.h"

bool nidsd_http_describe(struct nidsd_parser *parser, struct nidsd_tx *base,
                         const struct nidsd_describe *how, struct nidsd_json *json);
void *nidsd_http_log_options(const struct nidsd_settings *settings, const char *prefix,
                             struct nidsd_error *err);
