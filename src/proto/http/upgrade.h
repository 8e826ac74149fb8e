/* The way from HTTP/1 to HTTP/2 by "Upgrade: h2c". */
#pragma once

#include "proto/protocol.h"

/*
 * Leaves HTTP/2 the request, if it was seen, as lines that end in "\n": the method, the target, and
 * then the name and the value of each header.
 */
enum nidsd_app_id nidsd_http_bequeath(struct nidsd_parser *parser, struct nidsd_bytes *bequest);
