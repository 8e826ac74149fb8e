#include "proto/log_settings.h"

#include <stdlib.h>

#include "base/error.h"

/* What follows the prefix and the name in the entry's key; NULL if it starts otherwise. */
static const char *key_tail(const struct nidsd_log_settings *log, size_t entry, const char *name)
{
    const char *key = log->settings->entries[entry].key;
    size_t length = strlen(log->prefix);
    if (strncmp(key, log->prefix, length) != 0 || strncmp(key + length, name, strlen(name)) != 0)
        return NULL;
    return key + length + strlen(name);
}

static void fail(struct nidsd_log_settings *log, const char *name)
{
    log->failed = true;
    nidsd_error_prefix(log->err, "%s%s", log->prefix, name);
}

static uint64_t read_choice(struct nidsd_log_settings *log, const char *name, const char *choices,
                            uint64_t number)
{
    struct nidsd_setting_info info = { .type = NIDSD_SETTING_TYPE_CHOICE, .choices = choices };
    for (size_t i = 0; i < log->settings->count && !log->failed; i++) {
        const char *tail = key_tail(log, i, name);
        const char *value = log->settings->entries[i].value;
        if (tail && !*tail && !nidsd_setting_parse(&info, value, &number, log->err))
            fail(log, name);
    }
    return number;
}

bool nidsd_log_switch(struct nidsd_log_settings *log, const char *name, bool fallback)
{
    return read_choice(log, name, "no|yes", fallback);
}

unsigned nidsd_log_choice(struct nidsd_log_settings *log, const char *name, const char *choices)
{
    return read_choice(log, name, choices, 0);
}

/* A list comes as numbered keys, or as one value: "[a, b]". */
void nidsd_log_list(struct nidsd_log_settings *log, const char *name,
                    bool (*add)(void *options, struct nidsd_slice word), void *options)
{
    for (size_t i = 0; i < log->settings->count; i++) {
        const char *tail = key_tail(log, i, name);
        if (!tail || (*tail && *tail != '.'))
            continue;
        const char *rest = log->settings->entries[i].value;
        while (!log->failed && *(rest += strspn(rest, "[], \t"))) {
            struct nidsd_slice word = nidsd_slice_of(rest, strcspn(rest, "[], \t"));
            rest += word.length;
            if (add(options, word))
                continue;
            nidsd_error_set(log->err, NIDSD_ERR_INVALID, "'%.*s' is not known",
                            NIDSD_SLICE_ARGS(word));
            fail(log, name);
        }
    }
}

void *nidsd_log_result(struct nidsd_log_settings *log, const void *options, size_t size)
{
    if (log->failed)
        return NULL;
    void *copy = malloc(size);
    if (!copy) {
        nidsd_error_memory(log->err);
        return NULL;
    }
    return memcpy(copy, options, size);
}
