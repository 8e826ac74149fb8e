/* Help for a protocol's log_options(). The reader remembers its first error, as a cursor does. */
#pragma once

#include "base/settings.h"

struct nidsd_log_settings {
    const struct nidsd_settings *settings;
    const char *prefix;
    struct nidsd_error *err;
    bool failed;
};

bool nidsd_log_switch(struct nidsd_log_settings *log, const char *name, bool fallback);
/* The position of the value among choices written as "a|b"; 0 if none is given. */
unsigned nidsd_log_choice(struct nidsd_log_settings *log, const char *name, const char *choices);
/* Hands each word of a list to add(), which returns false for one that it does not know. */
void nidsd_log_list(struct nidsd_log_settings *log, const char *name,
                    bool (*add)(void *options, struct nidsd_slice word), void *options);
/* A copy of the options on the heap, or NULL after an error. */
void *nidsd_log_result(struct nidsd_log_settings *log, const void *options, size_t size);
