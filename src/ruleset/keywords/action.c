/* Snort's own actions, and the keywords that have later packets logged. */
#include "base/error.h"
#include "base/text.h"
#include "ruleset/keyword.h"
#include "ruleset/sequel.h"

enum {
    BARE_TAG_PACKETS = 256,
    LOGS_ONLY = NIDSD_RULE_LOGS | NIDSD_RULE_LOGS_ONLY | NIDSD_RULE_NO_ALERT,
};

static const struct {
    const char *names;
    enum nidsd_action action;
    uint32_t flags;
} snort_actions[] = {
    { "log", NIDSD_ACTION_ALERT, LOGS_ONLY },
    { "dynamic", NIDSD_ACTION_ALERT, LOGS_ONLY | NIDSD_RULE_DYNAMIC },
    { "activate", NIDSD_ACTION_ALERT, NIDSD_RULE_ACTIVATE },
    { "block", NIDSD_ACTION_DROP, NIDSD_RULE_COVERS_FLOW },
    { "sdrop|sblock", NIDSD_ACTION_DROP, NIDSD_RULE_SILENT | NIDSD_RULE_NO_ALERT },
};

bool nidsd_draft_snort_action(struct nidsd_draft *draft, struct nidsd_slice word)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(snort_actions); i++) {
        if (nidsd_text_choice(word, snort_actions[i].names) >= 0) {
            draft->rule.info.action = snort_actions[i].action;
            draft->rule.flags |= snort_actions[i].flags;
            return true;
        }
    }
    return false;
}

/* The rule's own, made when it is first asked for. NULL fills the draft's error. */
static struct nidsd_sequel *sequel_of(struct nidsd_draft *draft)
{
    struct nidsd_rules *rules = draft->rules;
    if (draft->rule.sequel)
        return nidsd_rules_sequel(rules, &draft->rule);
    if (rules->sequels.count == UINT16_MAX) {
        nidsd_draft_unsupported(draft, "at most %d rules can tag or activate", UINT16_MAX);
        return NULL;
    }
    struct nidsd_sequel *sequel =
        nidsd_draft_keep(draft, &(struct nidsd_sequel){ 0 }, sizeof(*sequel));
    if (!sequel || !NIDSD_VECTOR_PUSH(&rules->sequels, &sequel)) {
        nidsd_error_memory(draft->err);
        return NULL;
    }
    draft->rule.sequel = rules->sequels.count;
    draft->rule.flags |= NIDSD_RULE_LOGS;
    return sequel;
}

/* In the order of their spellings below. */
enum metric {
    PACKETS,
    BYTES,
    SECONDS
};

static int metric_named(struct nidsd_slice word)
{
    return nidsd_text_choice(word, "packets|bytes|seconds");
}

/* "5, packets", or Snort 3's "packets 5". Returns the metric, or -1. */
static int parse_tag_limit(struct nidsd_slice item, struct nidsd_slice *rest, struct nidsd_tag *tag)
{
    struct nidsd_slice digits = item;
    int metric = metric_named(nidsd_value_word(&digits));
    if (metric < 0) {
        digits = item;
        metric = metric_named(nidsd_value_item(rest));
    }
    uint64_t number;
    if (metric < 0 || !nidsd_text_unsigned(digits, 10, &number) || number > UINT32_MAX)
        return -1;
    uint32_t *limits[] = { &tag->packets, &tag->bytes, &tag->seconds };
    *limits[metric] = number;
    return metric;
}

static bool read_tag(struct nidsd_slice rest, uint32_t packet_limit, struct nidsd_tag *tag)
{
    static const enum nidsd_tag_scope scopes[] = { NIDSD_TAG_SESSION, NIDSD_TAG_DESTINATION,
                                                   NIDSD_TAG_SOURCE, NIDSD_TAG_DESTINATION };
    int type = nidsd_text_choice(nidsd_value_item(&rest), "session|host|host_src|host_dst");
    if (type < 0)
        return false;
    *tag = (struct nidsd_tag){ .scope = scopes[type] };
    unsigned given = 0;
    while (rest.length) {
        struct nidsd_slice item = nidsd_value_item(&rest);
        int side = nidsd_text_choice(item, "src|dst");
        if (side >= 0 && tag->scope != NIDSD_TAG_SESSION)
            tag->scope = side;
        if (side >= 0 || nidsd_slice_is_nocase(item, "exclusive"))
            continue;
        int metric = parse_tag_limit(item, &rest, tag);
        if (metric < 0 || (given & 1U << metric))
            return false;
        given |= 1U << metric;
    }
    if (!given)
        tag->packets = BARE_TAG_PACKETS;
    bool ends = tag->packets || tag->bytes || tag->seconds;
    if (given && !(given & 1U << PACKETS))
        tag->packets = packet_limit;
    return ends;
}

static bool parse_tag(struct nidsd_draft *draft, struct nidsd_slice value)
{
    uint64_t limit = nidsd_setting(draft->rules->settings, NIDSD_SETTING_TAGGED_PACKET_LIMIT);
    struct nidsd_tag tag;
    if (!read_tag(value, nidsd_min(limit, UINT32_MAX), &tag))
        return nidsd_draft_bad_value(draft, value);
    struct nidsd_sequel *sequel = sequel_of(draft);
    if (!sequel)
        return false;
    if (sequel->tag_count == NIDSD_MAX_RULE_TAGS)
        return nidsd_draft_invalid(draft, "a rule has at most %d", NIDSD_MAX_RULE_TAGS);
    sequel->tags[sequel->tag_count++] = tag;
    return true;
}

static bool set_number(struct nidsd_draft *draft, struct nidsd_slice value, uint32_t *member)
{
    uint64_t number;
    if (!nidsd_draft_number(draft, value, UINT32_MAX, &number))
        return false;
    if (*member)
        return nidsd_draft_invalid(draft, "is given twice");
    *member = number;
    return number || nidsd_draft_bad_value(draft, value);
}

static bool parse_activates(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_sequel *sequel = sequel_of(draft);
    return sequel && set_number(draft, value, &sequel->activates);
}

static bool parse_count(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_sequel *sequel = sequel_of(draft);
    return sequel && set_number(draft, value, &sequel->count);
}

struct sleeper {
    const struct nidsd_sequel *sequel;
};

/* A worker that is behind the others must not log what came before the activation. */
static bool is_awake(const void *data, struct nidsd_match *match)
{
    const struct nidsd_sequel *sequel = ((const struct sleeper *)data)->sequel;
    uint64_t now = nidsd_match_time(match);
    uint64_t woken_ns = sequel->woken_ns;
    return sequel->matches_left && (now >= woken_ns || nidsd_is_far_ahead(woken_ns, now));
}

static bool parse_activated_by(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_sequel *sequel = sequel_of(draft);
    if (!sequel)
        return false;
    sequel->file = nidsd_draft_text(draft, nidsd_slice_text(draft->rules->file));
    sequel->line = draft->rules->line;
    struct sleeper sleeper = { sequel };
    return sequel->file && set_number(draft, value, &sequel->activated_by) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_FLOW, is_awake, &sleeper, sizeof(sleeper));
}

static bool check_activation(struct nidsd_draft *draft)
{
    static const struct nidsd_sequel none;
    const struct nidsd_rule *rule = &draft->rule;
    const struct nidsd_sequel *sequel =
        rule->sequel ? nidsd_rules_sequel(draft->rules, rule) : &none;
    if ((rule->flags & NIDSD_RULE_ACTIVATE) && !sequel->activates)
        return nidsd_draft_invalid(draft, "an activate rule needs activates, as in activates:1;");
    bool sleeps = (rule->flags & NIDSD_RULE_DYNAMIC) || sequel->activated_by || sequel->count;
    return !sleeps || (sequel->activated_by && sequel->count) ||
           nidsd_draft_invalid(draft, "a dynamic rule needs both activated_by and count, as in "
                                      "activated_by:1; count:50;");
}

bool nidsd_draft_finish_action(struct nidsd_draft *draft)
{
    struct nidsd_rule *rule = &draft->rule;
    /* It is there for the packets: each that matches, and not one for a flow or a chunk. */
    if ((rule->flags & NIDSD_RULE_LOGS_ONLY) && !(draft->scopes & 1 << NIDSD_SCOPE_TX) &&
        !(rule->flags & NIDSD_RULE_ONLY_STREAM) && !nidsd_rule_section(rule, NIDSD_BUFFER_FRAME)) {
        rule->flags &= ~NIDSD_RULE_IN_STREAM;
        draft->scopes |= 1 << NIDSD_SCOPE_PACKET;
    }
    return check_activation(draft);
}

bool nidsd_activations_check(struct nidsd_rules *rules, struct nidsd_error *err)
{
    struct nidsd_map woken = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < nidsd_rules_count(rules); i++) {
        const struct nidsd_sequel *sequel = nidsd_rules_sequel(rules, nidsd_rules_at(rules, i));
        if (sequel && sequel->activates)
            ok = nidsd_map_intern(&woken, nidsd_slice_of(&sequel->activates, sizeof(uint32_t))) !=
                 NIDSD_MAP_NONE;
    }
    for (size_t i = 0; ok && i < rules->sequels.count; i++) {
        const struct nidsd_sequel *sequel = rules->sequels.items[i];
        struct nidsd_slice number = nidsd_slice_of(&sequel->activated_by, sizeof(uint32_t));
        if (!sequel->activated_by || nidsd_map_find(&woken, number) != NIDSD_MAP_NONE)
            continue;
        rules->file = sequel->file;
        rules->line = sequel->line;
        nidsd_rules_remark(rules, "no rule has activates:%u, so this one never wakes",
                           sequel->activated_by);
        rules->file = NULL;
    }
    nidsd_map_release(&woken);
    return ok || nidsd_error_memory(err);
}

const struct nidsd_keyword nidsd_keywords_action[] = {
    { "tag", "Log the packet, and later ones of its session or of one of its hosts",
      "tag:session,5,packets;", parse_tag },
    { "activates", "Wake the dynamic rules that have this number", "activates:1;",
      parse_activates },
    { "activated_by", "The number that wakes a dynamic rule", "activated_by:1; count:50;",
      parse_activated_by },
    { "count", "How many packets a dynamic rule logs once it is woken", "activated_by:1; count:50;",
      parse_count },
    { 0 },
};
