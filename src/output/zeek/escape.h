/* Bytes from traffic as text in Zeek's logs. UTF-8 passes; any other odd byte reads as \xNN. */
#pragma once

#include "base/slice.h"

/* A text needs this many bytes for each of its own, and so many more. */
enum {
    NIDSD_ZEEK_LONGEST_ESCAPE = 5,
    NIDSD_ZEEK_TEXT_EXTRA = 16,
};

/* Each returns the end of what it wrote. */
char *nidsd_zeek_put_field(char *out, struct nidsd_slice text);
/* Of a set or a vector. */
char *nidsd_zeek_put_element(char *out, struct nidsd_slice text);
/* With its quotes. */
char *nidsd_zeek_put_json_string(char *out, struct nidsd_slice text);
/* As \xNN. */
char *nidsd_zeek_put_hex(char *out, uint8_t byte);
