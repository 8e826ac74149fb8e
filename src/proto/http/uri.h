/* A request's target and host, taken apart and normalised. Results may be in parser->scratch. */
#pragma once

#include "proto/http/transaction.h"

/* The path, query and fragment, decoded. */
struct nidsd_slice nidsd_http_uri(struct nidsd_parser *parser, const struct nidsd_http_tx *tx);
struct nidsd_slice nidsd_http_path(struct nidsd_parser *parser, const struct nidsd_http_tx *tx);
/* The same two, of a target that is given as it was sent. */
struct nidsd_slice nidsd_http_target_uri(struct nidsd_parser *parser, struct nidsd_slice target);
struct nidsd_slice nidsd_http_target_path(struct nidsd_parser *parser, struct nidsd_slice target);
/* Each name=value of the query, then of the body. Beyond 256 in either, the rest is one value. */
bool nidsd_http_parameter_at(struct nidsd_slice target, struct nidsd_slice body, uint32_t index,
                             struct nidsd_slice *value);
/* Whether a second round of decoding, where the settings ask for one, changes anything. */
bool nidsd_http_doubly_encoded(struct nidsd_parser *parser, const struct nidsd_http_tx *tx);

struct nidsd_http_host {
    struct nidsd_slice name; /* in lower case; empty if there is none */
    uint16_t port;           /* 0 if there is none */
    bool malformed;          /* the port is no port, or something else follows the name */
};

struct nidsd_http_host nidsd_http_target_host(struct nidsd_parser *parser,
                                              const struct nidsd_http_tx *tx);
struct nidsd_http_host nidsd_http_authority_host(struct nidsd_parser *parser,
                                                 struct nidsd_slice authority);
struct nidsd_http_host nidsd_http_header_host(struct nidsd_parser *parser,
                                              const struct nidsd_http_tx *tx);
/* The target's host, or failing that the header's. */
struct nidsd_http_host nidsd_http_host(struct nidsd_parser *parser, const struct nidsd_http_tx *tx);

/* The one byte that a Windows server takes a character for; '?' if there is none. */
uint8_t nidsd_http_best_fit(uint32_t character);
