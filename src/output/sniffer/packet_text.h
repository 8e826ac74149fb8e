/* A frame as text for a person: a headline, a line for each header, and an empty line. */
#pragma once

#include "base/json.h"
#include "decode/decode.h"
#include "output/common/calendar.h"

/* All of the text is printable ASCII or a newline, and its only empty line is the last. */
void nidsd_packet_text(struct nidsd_json *out, const struct nidsd_decoder *decoder,
                       struct nidsd_calendar *calendar, const struct nidsd_frame *frame,
                       bool dumps);
