/* Help for a protocol's describe(): kinds of value that several records have. */
#pragma once

#include "base/hex.h"
#include "proto/protocol.h"

/* The name or, if that is NULL, the number as a string. */
void nidsd_json_code(struct nidsd_json *json, const char *key, const char *name, uint64_t number);
void nidsd_json_hex(struct nidsd_json *json, const char *key, struct nidsd_slice bytes,
                    enum nidsd_hex_style style);
/* Of 4 or 16 bytes. Any other length gives an empty string. */
void nidsd_json_address(struct nidsd_json *json, const char *key, struct nidsd_slice bytes);
/* Each byte that is not part of a UTF-8 character becomes U+FFFD, as in some of Suricata's texts.
 */
void nidsd_json_utf8(struct nidsd_parser *parser, struct nidsd_json *json, const char *key,
                     struct nidsd_slice text);
/* "ts_progress" and "tc_progress", for a protocol whose stages all have names. */
void nidsd_json_progress(const struct nidsd_parser *parser, struct nidsd_json *json,
                         const struct nidsd_tx *tx);
