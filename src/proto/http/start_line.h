/* Request lines and status lines. */
#pragma once

#include "proto/http/transaction.h"

/* Whether a message begins with these bytes: NO, MAYBE, CLIENT or SERVER. MAYBE needs few more. */
enum nidsd_probe_result nidsd_http_starts_request(struct nidsd_slice data);
/* "METHOD target HTTP/1.", whatever the method. At the last chance, an unfinished path will do. */
enum nidsd_probe_result nidsd_http_has_request_form(struct nidsd_slice data, bool last_chance);
enum nidsd_probe_result nidsd_http_starts_response(struct nidsd_slice data);

/* Parses the one line that the text of this direction's message holds. */
void nidsd_http_parse_start_line(struct nidsd_parser *parser, struct nidsd_http_tx *tx);
/* Whether it has only the characters that a method may have. */
bool nidsd_http_is_token(struct nidsd_slice word);
