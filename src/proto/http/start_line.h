/* Request lines and status lines. */
#pragma once

#include "proto/http/transaction.h"

/* Whether a message begins with these bytes: NO, MAYBE, CLIENT or SERVER. MAYBE needs few more. */
enum nidsd_probe_result nidsd_http_starts_request(struct nidsd_slice data);
enum nidsd_probe_result nidsd_http_starts_response(struct nidsd_slice data);

/* Parses the one line that the text of this direction's message holds. */
void nidsd_http_parse_start_line(struct nidsd_parser *parser, struct nidsd_http_tx *tx);
