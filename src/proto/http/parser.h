/* Reads one direction's bytes into messages. The protocol's contract says what each is given. */
#pragma once

#include "proto/protocol.h"

size_t nidsd_http_parse(struct nidsd_parser *parser, struct nidsd_slice input);
void nidsd_http_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length);
void nidsd_http_finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed);
