/* Reads JSON with jansson, and tells a want of memory from a fault in the text. */
#pragma once

#include <errno.h>
#include <jansson.h>
#include <stdio.h>

#include "base/slice.h"

/*
 * As json_loadb(), but a want of memory is always json_error_out_of_memory. jansson may call that a
 * fault in the text, or say nothing, or return a string with a byte missing.
 */
static inline json_t *nidsd_json_read(struct nidsd_slice text, size_t flags, json_error_t *error)
{
    errno = 0;
    json_t *value = json_loadb(nidsd_slice_chars(text), text.length, flags, error);
    if (errno != ENOMEM && (value || error->text[0]))
        return value;
    json_decref(value);
    snprintf(error->text, sizeof(error->text), "out of memory");
    error->text[sizeof(error->text) - 1] = json_error_out_of_memory;
    return NULL;
}
