/* The types of a dataset's values, and how each is written in a file. */
#pragma once

#include "base/address.h"

enum nidsd_value_type {
    NIDSD_TYPE_NONE,
    NIDSD_TYPE_STRING,
    NIDSD_TYPE_MD5,
    NIDSD_TYPE_SHA256,
    NIDSD_TYPE_IPV4,
    NIDSD_TYPE_IP,
    NIDSD_TYPE_SHA1, /* only in the lists of filesha1 */
};

enum {
    NIDSD_MAX_VALUE = 64 << 10,
    NIDSD_MAX_VALUE_TEXT = (NIDSD_MAX_VALUE + 2) / 3 * 4,
};

/* NIDSD_TYPE_NONE if no dataset can have a type of that name. */
enum nidsd_value_type nidsd_value_type_named(struct nidsd_slice name);
const char *nidsd_value_type_name(enum nidsd_value_type type);
/* As in "an IPv4 address". */
const char *nidsd_value_type_form(enum nidsd_value_type type);

/* Whether the bytes can be a value of the type. Shortens an IPv4 address in IPv6's form. */
bool nidsd_value_normalise(enum nidsd_value_type type, struct nidsd_slice *bytes);
/* Puts the value in "room", which has NIDSD_MAX_VALUE_TEXT bytes. */
bool nidsd_value_parse(enum nidsd_value_type type, struct nidsd_slice text, uint8_t *room,
                       struct nidsd_slice *value);
/* Writes at most NIDSD_MAX_VALUE_TEXT characters, and returns their number. */
size_t nidsd_value_text(enum nidsd_value_type type, struct nidsd_slice value, char *out);
