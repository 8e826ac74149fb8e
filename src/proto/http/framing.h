/* Decides from a message's head where its body ends, and sets the reader's phase for it. */
#pragma once

#include "proto/http/reader.h"

void nidsd_http_frame_body(struct nidsd_parser *parser);
