/* Rules, thresholds and labels that came in a settings file, and wait for the rule set. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"
#include "base/vector.h"

struct nidsd_settings_text {
    enum nidsd_text_kind kind;
    char *name;
    struct nidsd_json text;
};

/* All zeros is an empty list. */
struct nidsd_settings_texts {
    NIDSD_VECTOR(struct nidsd_settings_text) list;
    bool names_rules; /* even if only an empty file, so that the starter set is not wanted */
};

/* Takes the text over, even when it fails, and leaves *text empty. */
bool nidsd_settings_texts_take(struct nidsd_settings_texts *texts, enum nidsd_text_kind kind,
                               const char *name, struct nidsd_json *text, struct nidsd_error *err);
/* Adds those of one kind to the rule set, and frees them. */
bool nidsd_settings_texts_give(struct nidsd_settings_texts *texts, enum nidsd_text_kind kind,
                               struct nidsd_ruleset *ruleset, struct nidsd_error *err);
void nidsd_settings_texts_release(struct nidsd_settings_texts *texts);
