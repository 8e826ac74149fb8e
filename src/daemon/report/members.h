/* Members of a JSON record that may be missing or of any type. A path is keys joined by dots. */
#pragma once

#include <jansson.h>

#include "base/slice.h"

/* To be ended with json_decref(). NULL if the text is damaged, or has too many values. */
json_t *nidsd_members_parse(struct nidsd_slice text, bool *out_of_memory);

/* NULL if there is none. Where the path meets an array, it goes on in the first item. */
json_t *nidsd_member(json_t *value, const char *path);
/* Empty for anything but a string. */
struct nidsd_slice nidsd_member_text(json_t *value, const char *path);
/* 0 for anything but a number from 0 to 2^56, so that a sum of many cannot wrap. */
uint64_t nidsd_member_count(json_t *value, const char *path);

/* A copy that is safe to show, and ends in an ellipsis if the text did not fit. */
void nidsd_member_copy(char *out, size_t size, struct nidsd_slice text);
