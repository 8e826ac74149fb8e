/* Printing into memory. open_memstream() would lose bytes in silence when there is none left. */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* Appends to the text. NULL for want of memory. */
FILE *nidsd_text_stream_open(struct nidsd_json *text);
/* Puts a NUL after the text, and returns true. Or releases it, if any of it is missing. */
bool nidsd_text_stream_close(FILE *stream, struct nidsd_json *text);
