/* Looks over a message's head for oddities that raise events and change nothing else. */
#pragma once

#include "proto/http/transaction.h"

void nidsd_http_check_head(struct nidsd_parser *parser, struct nidsd_http_tx *tx);
