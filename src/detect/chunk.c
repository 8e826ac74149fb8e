/* Matches a rule in a chunk and the bytes before it, so that no match is lost or raised twice. */
#include "detect/phases.h"

static bool matches_between(const struct nidsd_section *section, struct nidsd_match *match,
                            const struct nidsd_chunk *chunk, size_t from, size_t to)
{
    struct nidsd_view view = { nidsd_slice_after(nidsd_slice_first(chunk->bytes, to), from) };
    return from < to && nidsd_section_match(section, match, &view);
}

static bool counts_matches(const struct nidsd_rule *rule)
{
    for (const struct nidsd_limit *limit = rule->limits; limit; limit = limit->next) {
        if (limit->type != NIDSD_LIMIT_LIMIT && limit->type != NIDSD_LIMIT_SUPPRESS)
            return true;
    }
    return false;
}

/* Windows overlap. Bisects for the start of the last match already seen, and looks after it. */
static bool matches_anew(const struct nidsd_section *section, struct nidsd_match *match,
                         const struct nidsd_chunk *chunk)
{
    size_t low = 0;
    size_t high = matches_between(section, match, chunk, 0, chunk->seen) ? chunk->seen : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (matches_between(section, match, chunk, middle, chunk->seen))
            low = middle + 1;
        else
            high = middle;
    }
    return matches_between(section, match, chunk, low, chunk->bytes.length);
}

static bool matches_message(const struct nidsd_rule *rule, const struct nidsd_section *section,
                            struct nidsd_match *match, const struct nidsd_chunk *chunk)
{
    size_t start = chunk->bytes.length - chunk->message;
    return matches_between(section, match, chunk, start, chunk->bytes.length) &&
           (rule->phase == NIDSD_PHASE_TX ||
            !matches_between(section, match, chunk, start, chunk->seen));
}

bool nidsd_detect_in_chunk(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                           const struct nidsd_section *section, const struct nidsd_chunk *chunk)
{
    struct nidsd_match *match = &detector->match;
    struct nidsd_view own = { nidsd_slice_after(chunk->bytes, chunk->history) };
    bool floats = rule->flags & NIDSD_RULE_FLOATING;
    if (nidsd_section_match(section, match, &own))
        return !detector->inline_mode || !floats || rule->phase == NIDSD_PHASE_TX ||
               !counts_matches(rule) || matches_anew(section, match, chunk);
    if (!floats)
        return chunk->message && matches_message(rule, section, match, chunk);
    struct nidsd_view all = { chunk->bytes };
    struct nidsd_view earlier = { nidsd_slice_first(chunk->bytes, chunk->seen) };
    if (!chunk->history || !nidsd_section_match(section, match, &all))
        return false;
    if (rule->phase == NIDSD_PHASE_TX)
        return true;
    /* An earlier match stands for this one only if it is sure to have raised an alert. */
    if ((rule->flags & NIDSD_RULE_FLOW_VARIABLE) || counts_matches(rule))
        return matches_anew(section, match, chunk);
    return !nidsd_section_match(section, match, &earlier);
}
