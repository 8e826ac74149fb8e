/* Says in plain words why a rule cost what it did. */
#pragma once

#include "detect/meter.h"
#include "detect/route.h"

enum {
    NIDSD_MAX_REASONS = 5,
    NIDSD_REASON_SIZE = 400,
    NIDSD_LITERAL_TEXT_SIZE = 4 * NIDSD_MAX_LITERAL + 8,
};

struct nidsd_reason {
    const char *code; /* for programs */
    char text[NIDSD_REASON_SIZE];
};

struct nidsd_reasons {
    struct nidsd_reason items[NIDSD_MAX_REASONS];
    size_t count;
};

void nidsd_reasons_find(struct nidsd_reasons *reasons, const struct nidsd_rule *rule,
                        const struct nidsd_route *route, const struct nidsd_rule_cost *cost);

/* As a rule would have it, "GET|0d 0a|", so it is printable ASCII. A long one ends in "...". */
void nidsd_literal_text(char out[NIDSD_LITERAL_TEXT_SIZE], struct nidsd_slice bytes);
const char *nidsd_section_name(const struct nidsd_section *section);
