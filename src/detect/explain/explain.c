/* Keeps the fates of the rule's matches, and the flows that came closest. */
#include <stdlib.h>

#include "base/hash.h"
#include "detect/explain/attempt.h"

enum {
    MEMOS = 1 << 16
};

/* What is remembered of every flow, until another takes its place. */
struct memo {
    uint64_t flow_key;
    const struct nidsd_rule *passer;
    uint32_t skips;
    bool matched;
};

struct nidsd_explainer {
    struct nidsd_explanation result;
    struct memo memos[MEMOS];
    /* Of the packet in hand. */
    unsigned unsettled_matches;
    const struct nidsd_rule *passer;
    const struct nidsd_check *objector; /* since the last attempt */
    struct nidsd_trial trials[];
};

/* So that a literal can be shown to be in another buffer, and in flows that the header misses. */
static void want_fields(struct nidsd_rules *rules, const struct nidsd_rule *rule)
{
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_protocol *protocol = nidsd_protocols[app];
        uint64_t fields = 0;
        for (size_t i = 0; i < protocol->field_count; i++)
            fields |= (uint64_t)!protocol->fields[i].body << i;
        for (size_t i = 0; i < rule->section_count; i++) {
            const struct nidsd_field *field = rule->sections[i].buffer->fields[app];
            fields |= field ? 1ULL << (field - protocol->fields) : 0;
        }
        for (size_t direction = 0; rule->phase == NIDSD_PHASE_TX && direction < 2; direction++)
            rules->wanted[app].fields[direction] |= fields;
    }
}

struct nidsd_explainer *nidsd_explainer_new(struct nidsd_rules *rules,
                                            const struct nidsd_rule *rule,
                                            const struct nidsd_outline *outline)
{
    size_t trials = outline->conditions.count + 1;
    struct nidsd_explainer *explainer =
        calloc(1, sizeof(*explainer) + trials * sizeof(*explainer->trials));
    if (!explainer)
        return NULL;
    explainer->result.rule = rule;
    explainer->result.outline = outline;
    want_fields(rules, rule);
    return explainer;
}

void nidsd_explainer_free(struct nidsd_explainer *explainer)
{
    free(explainer);
}

static struct nidsd_occasion occasion_of(const struct nidsd_match *match)
{
    const struct nidsd_tuple *tuple = &match->packet->tuple;
    struct nidsd_occasion occasion = {
        .tuple = *tuple,
        .has_ports = match->packet->flags & NIDSD_PACKET_PORTS,
        .has_flow = match->flow != NULL,
        .direction = match->direction,
        .app = match->flow ? match->flow->app_id : NIDSD_APP_UNKNOWN,
        .time_ns = match->packet->time_ns,
    };
    if (match->flow) {
        occasion.flow_key = nidsd_flow_id(match->flow);
    } else {
        struct nidsd_slice addresses = nidsd_slice_of(tuple->addresses, sizeof(tuple->addresses));
        occasion.flow_key = nidsd_hash_bytes(tuple->protocol, addresses) | 1ULL << 63;
    }
    return occasion;
}

static struct memo *memo_of(struct nidsd_explainer *explainer, uint64_t flow_key)
{
    struct memo *memo = &explainer->memos[nidsd_hash_word(0, flow_key) % MEMOS];
    if (memo->flow_key != flow_key)
        *memo = (struct memo){ flow_key };
    return memo;
}

static struct nidsd_near_miss *miss_of(struct nidsd_explanation *result, uint64_t flow_key)
{
    for (size_t i = 0; i < result->miss_count; i++) {
        if (result->misses[i].occasion.flow_key == flow_key)
            return &result->misses[i];
    }
    return NULL;
}

/* Negative if the first is closer. */
static int compare_closeness(const struct nidsd_closeness *a, const struct nidsd_closeness *b)
{
    if (a->missing != b->missing)
        return NIDSD_COMPARE(a->missing, b->missing);
    if (a->evidence != b->evidence)
        return NIDSD_COMPARE(b->evidence, a->evidence);
    return NIDSD_COMPARE(b->substance, a->substance);
}

static int compare_misses(const void *a, const void *b)
{
    const struct nidsd_near_miss *left = a;
    const struct nidsd_near_miss *right = b;
    struct nidsd_closeness totals[] = { left->closeness, right->closeness };
    totals[0].evidence += left->later_evidence;
    totals[1].evidence += right->later_evidence;
    int order = compare_closeness(&totals[0], &totals[1]);
    return order ? order : NIDSD_COMPARE(left->occasion.time_ns, right->occasion.time_ns);
}

/* What was seen before the protocol was known must give way to what its parser made of it. */
static bool is_outdated(const struct nidsd_near_miss *miss, const struct nidsd_attempt *attempt,
                        const struct nidsd_occasion *now)
{
    if (miss->occasion.app == now->app || now->app == NIDSD_APP_UNKNOWN)
        return false;
    if (attempt->rule->phase > NIDSD_PHASE_PACKET && nidsd_attempt_app_fits(attempt))
        return !(nidsd_apps_of(attempt->rule) >> miss->occasion.app & 1);
    return compare_closeness(&attempt->closeness, &miss->closeness) == 0;
}

/* NULL if the attempt is not worth keeping. */
static struct nidsd_near_miss *find_room(struct nidsd_explanation *result,
                                         const struct nidsd_attempt *attempt,
                                         const struct nidsd_occasion *occasion)
{
    struct nidsd_near_miss *rival = miss_of(result, occasion->flow_key);
    if (rival && is_outdated(rival, attempt, occasion))
        return rival;
    if (!rival && result->miss_count < NIDSD_EXPLAIN_FLOWS)
        return &result->misses[result->miss_count++];
    if (!rival) {
        rival = result->misses;
        for (size_t i = 1; i < result->miss_count; i++)
            rival = compare_misses(&result->misses[i], rival) > 0 ? &result->misses[i] : rival;
    }
    return compare_closeness(&attempt->closeness, &rival->closeness) < 0 ? rival : NULL;
}

static void describe(struct nidsd_near_miss *miss, const struct nidsd_attempt *attempt)
{
    for (size_t i = 0; i < attempt->outline->conditions.count; i++) {
        enum nidsd_trial_result result = attempt->trials[i].result;
        if (attempt->outline->conditions.items[i].kind != NIDSD_CONDITION_INSPECTION) {
            miss->held += result == NIDSD_TRIAL_HOLDS;
            miss->failed += result == NIDSD_TRIAL_FAILS;
            miss->untested += result >= NIDSD_TRIAL_UNTESTED;
        }
        if (result == NIDSD_TRIAL_FAILS && miss->finding_count < NIDSD_EXPLAIN_FINDINGS)
            nidsd_finding_make(&miss->findings[miss->finding_count++], attempt, i);
    }
}

static void make_attempt(struct nidsd_detector *detector, struct nidsd_attempt attempt)
{
    struct nidsd_explainer *explainer = detector->explainer;
    struct nidsd_occasion occasion = occasion_of(&detector->match);
    attempt.detector = detector;
    attempt.rule = explainer->result.rule;
    attempt.outline = explainer->result.outline;
    attempt.trials = explainer->trials;
    attempt.objector = explainer->objector;
    explainer->objector = NULL;
    if (memo_of(explainer, occasion.flow_key)->matched || !nidsd_attempt_run(&attempt))
        return;
    struct nidsd_near_miss *miss = find_room(&explainer->result, &attempt, &occasion);
    if (!miss)
        return;
    *miss = (struct nidsd_near_miss){ occasion, attempt.closeness };
    describe(miss, &attempt);
}

static void record_fate(struct nidsd_detector *detector, enum nidsd_fate fate,
                        const struct nidsd_limit *limit)
{
    struct nidsd_explainer *explainer = detector->explainer;
    struct nidsd_fate_tally *tally = &explainer->result.fates[fate];
    struct nidsd_fate_example example = { occasion_of(&detector->match), limit,
                                          fate == NIDSD_FATE_PASSED ? explainer->passer : NULL };
    explainer->unsettled_matches--;
    tally->matches++;
    for (size_t i = 0; i < tally->example_count; i++) {
        if (tally->examples[i].occasion.flow_key == example.occasion.flow_key)
            return;
    }
    if (tally->example_count < NIDSD_EXPLAIN_EXAMPLES)
        tally->examples[tally->example_count++] = example;
}

/* Matches that never got as far as the thresholds. */
static void settle_the_rest(struct nidsd_detector *detector)
{
    struct nidsd_explainer *explainer = detector->explainer;
    const struct nidsd_rule *rule = explainer->result.rule;
    enum nidsd_fate fate = explainer->passer ? NIDSD_FATE_PASSED : NIDSD_FATE_AWAITED_PASS;
    if ((rule->flags & (NIDSD_RULE_NO_ALERT | NIDSD_RULE_LOGS_ONLY)) || explainer->passer == rule)
        fate = NIDSD_FATE_SILENT;
    while (explainer->unsettled_matches)
        record_fate(detector, fate, NULL);
    explainer->passer = NULL;
}

/* A literal that the buffer lacked may come later in the flow, as it does beyond a limit. */
static void look_out(struct nidsd_near_miss *miss, const struct nidsd_detector *detector)
{
    const struct nidsd_match *match = &detector->match;
    const struct nidsd_packet *packet = match->packet;
    for (size_t i = 0; i < miss->finding_count; i++) {
        struct nidsd_finding *finding = &miss->findings[i];
        if (!finding->sought || !(nidsd_needle_find(finding->sought, packet->payload) ||
                                  nidsd_needle_find(finding->sought, detector->chunk.bytes)))
            continue;
        nidsd_finding_say(finding, "It is in later bytes from the %s instead.",
                          nidsd_sender_name(match->direction));
        miss->later_evidence += finding->sought->length / 2;
        finding->sought = NULL;
    }
}

/* No rule ran, so no pass over the transactions was made. */
static void try_transactions(struct nidsd_detector *detector)
{
    struct nidsd_match *match = &detector->match;
    if (!match->parser || !match->flow || !match->flow->app)
        return;
    for (match->tx = match->flow->app->state.first; match->tx; match->tx = match->tx->next) {
        detector->tx_pass++;
        if (!(match->tx->absent >> match->direction & 1))
            make_attempt(detector, (struct nidsd_attempt){ .ran = false });
    }
}

/* A rule that is tied to packets, or anchored in a chunk, misses what is split over several. */
static void try_as_one_packet(struct nidsd_detector *detector)
{
    const struct nidsd_rule *rule = detector->explainer->result.rule;
    const struct nidsd_chunk *chunk = &detector->chunk;
    bool in_stream = rule->flags & NIDSD_RULE_IN_STREAM;
    if (!chunk->bytes.length || !(rule->flags & NIDSD_RULE_PAYLOAD) ||
        (in_stream && (!chunk->history || (rule->flags & NIDSD_RULE_FLOATING))))
        return;
    struct nidsd_packet *real = detector->match.packet;
    struct nidsd_packet joined = *real;
    joined.payload = nidsd_slice_after(chunk->bytes, in_stream ? 0 : chunk->history);
    detector->match.packet = &joined;
    make_attempt(detector, (struct nidsd_attempt){ .ran = true, .joined = true });
    detector->match.packet = real;
}

void nidsd_explain_packet(struct nidsd_detector *detector,
                          const struct nidsd_inspection *inspection, bool ran)
{
    struct nidsd_explainer *explainer = detector->explainer;
    if (!ran) {
        nidsd_detect_take_up(detector, inspection);
        try_transactions(detector);
    }
    settle_the_rest(detector);
    make_attempt(detector, (struct nidsd_attempt){ .ran = ran });
    try_as_one_packet(detector);

    uint64_t flow_key = occasion_of(&detector->match).flow_key;
    struct memo *memo = memo_of(explainer, flow_key);
    struct nidsd_near_miss *miss = miss_of(&explainer->result, flow_key);
    memo->skips |= 1U << inspection->packet->skipped;
    if (!miss)
        return;
    miss->skips |= memo->skips;
    miss->passer = memo->passer ? memo->passer : miss->passer;
    look_out(miss, detector);
}

void nidsd_explain_objection(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                             const struct nidsd_check *script)
{
    if (rule == detector->explainer->result.rule)
        detector->explainer->objector = script;
}

void nidsd_explain_transaction(struct nidsd_detector *detector, bool done)
{
    make_attempt(detector, (struct nidsd_attempt){ .ran = true, .done = done });
}

void nidsd_explain_frame(struct nidsd_detector *detector, unsigned type,
                         const struct nidsd_view *view)
{
    const struct nidsd_section *section =
        nidsd_rule_section(detector->explainer->result.rule, NIDSD_BUFFER_FRAME);
    if (section && section->buffer->frame_type == type &&
        (nidsd_protocol_variants(section->buffer->frame_app) >> detector->match.flow->app_id & 1))
        make_attempt(detector, (struct nidsd_attempt){ .ran = true, .frame = view });
}

void nidsd_explain_match(struct nidsd_detector *detector, const struct nidsd_rule *rule)
{
    struct nidsd_explainer *explainer = detector->explainer;
    struct nidsd_explanation *result = &explainer->result;
    if (rule != result->rule)
        return;
    uint64_t flow_key = occasion_of(&detector->match).flow_key;
    struct nidsd_near_miss *miss = miss_of(result, flow_key);
    if (miss)
        memmove(miss, &result->misses[--result->miss_count], sizeof(*miss));
    memo_of(explainer, flow_key)->matched = true;
    explainer->unsettled_matches++;
}

void nidsd_explain_fate(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                        enum nidsd_fate fate, const struct nidsd_limit *limit)
{
    if (rule == detector->explainer->result.rule)
        record_fate(detector, fate, limit);
}

void nidsd_explain_pass(struct nidsd_detector *detector, const struct nidsd_rule *passer)
{
    struct nidsd_explainer *explainer = detector->explainer;
    explainer->passer = passer;
    memo_of(explainer, occasion_of(&detector->match).flow_key)->passer = passer;
}

const struct nidsd_explanation *nidsd_explainer_finish(struct nidsd_explainer *explainer)
{
    struct nidsd_explanation *result = &explainer->result;
    nidsd_sort(result->misses, result->miss_count, sizeof(*result->misses), compare_misses);
    return result;
}
