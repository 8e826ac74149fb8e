/* Turns a text as some editor saved it into UTF-8 with a line feed after each line. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"

bool nidsd_is_tar(struct nidsd_slice bytes);

/*
 * Replaces *text, whose lines keep their numbers. Bytes that are not UTF-8 are Windows-1252, but
 * in a rule's pattern they stay as they are: *raw_line is the first line with such a pattern, or 0.
 */
bool nidsd_encoding_normalise(struct nidsd_json *text, size_t *raw_line, struct nidsd_error *err);
