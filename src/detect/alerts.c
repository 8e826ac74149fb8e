/* From matches to alerts: order, suppressions, thresholds, actions and the limit per packet. */
#include "base/hash.h"
#include "detect/explain/explain.h"
#include "detect/phases.h"
#include "ruleset/sequel.h"

enum {
    BACKOFF_MEMORY_SECONDS = 3600
};

enum admission {
    ADMITTED,
    SILENT,   /* the rule's action holds, without an alert */
    WITHHELD, /* the rule has not matched often enough to count */
};

static bool covers(const struct nidsd_limit *limit, const struct nidsd_packet *packet)
{
    if (!limit->addresses)
        return true;
    for (size_t side = 0; side < 2; side++) {
        if ((limit->track == NIDSD_TRACK_EITHER || limit->track == side) &&
            nidsd_ranges_contain(&limit->addresses->ranges,
                                 nidsd_address_number(&packet->tuple.addresses[side])))
            return true;
    }
    return false;
}

/* It names no index, so that the counts outlast a reload. "place" tells rate filters apart. */
static struct nidsd_host_key key_of(const struct nidsd_rule *rule, const struct nidsd_limit *limit,
                                    size_t place, const struct nidsd_match *match)
{
    const struct nidsd_address *addresses = match->packet->tuple.addresses;
    uint64_t which = (uint64_t)place << 16 | limit->type << 8 | limit->track;
    uint64_t whose = nidsd_hash_word(0, nidsd_rule_identity(rule));
    struct nidsd_host_key key = { .owner = nidsd_hash_word(whose, which) };
    if (limit->track == NIDSD_TRACK_BOTH)
        return nidsd_host_pair_key(addresses, key.owner);
    if (limit->track <= NIDSD_TRACK_DESTINATION)
        key.addresses[0] = addresses[limit->track];
    else if (limit->track == NIDSD_TRACK_FLOW && match->flow)
        key.addresses[0].words[0] = nidsd_flow_id(match->flow);
    return key;
}

static enum admission count_match(const struct nidsd_limit *limit, struct nidsd_host_entry *entry,
                                  uint64_t now)
{
    if (!entry->expires_ns) {
        entry->expires_ns = now + limit->seconds * NIDSD_NS_PER_SECOND;
        entry->next_count = limit->count;
    }
    entry->count += entry->count < UINT32_MAX;
    switch (limit->type) {
    case NIDSD_LIMIT_LIMIT:
        return entry->count <= limit->count ? ADMITTED : SILENT;
    case NIDSD_LIMIT_THRESHOLD:
        if (entry->count < limit->count)
            return WITHHELD;
        entry->count = 0;
        return ADMITTED;
    case NIDSD_LIMIT_BOTH:
        if (entry->count < limit->count)
            return WITHHELD;
        /* It remembers its alert, as a reload may change the count that it waits for. */
        if (!entry->next_count)
            return SILENT;
        entry->next_count = 0;
        return ADMITTED;
    case NIDSD_LIMIT_BACKOFF:
        entry->expires_ns = now + BACKOFF_MEMORY_SECONDS * NIDSD_NS_PER_SECOND;
        if (entry->count != entry->next_count)
            return SILENT;
        entry->next_count = nidsd_min((uint64_t)entry->count * limit->multiplier, UINT32_MAX);
        return ADMITTED;
    default:
        return entry->count > limit->count ? ADMITTED : WITHHELD;
    }
}

/* Whether the filter's action holds. Once it does, the entry lasts for the time-out instead. */
static bool exceeds_rate(const struct nidsd_limit *limit, struct nidsd_host_entry *entry,
                         uint64_t now)
{
    if (!entry->expires_ns)
        entry->expires_ns = now + limit->seconds * NIDSD_NS_PER_SECOND;
    if (entry->count == limit->count)
        entry->expires_ns = now + limit->timeout * NIDSD_NS_PER_SECOND;
    entry->count += entry->count < UINT32_MAX;
    return entry->count > limit->count;
}

static uint64_t longest_memory(const struct nidsd_limit *limit)
{
    if (limit->type == NIDSD_LIMIT_BACKOFF)
        return BACKOFF_MEMORY_SECONDS;
    return limit->type == NIDSD_LIMIT_RATE_FILTER ? nidsd_max(limit->seconds, limit->timeout)
                                                  : limit->seconds;
}

/* Also sets the alert's action. */
static enum admission admit(struct nidsd_detector *detector, struct nidsd_alert *alert)
{
    struct nidsd_match *match = &detector->match;
    const struct nidsd_limit *limit = alert->rule->limits;
    alert->action = alert->rule->info.action;
    for (; limit && limit->type == NIDSD_LIMIT_SUPPRESS; limit = limit->next) {
        if (covers(limit, match->packet))
            return SILENT;
    }
    enum admission admission = ADMITTED;
    bool filtered = false;
    for (size_t filters = 0; limit; limit = limit->next) {
        size_t place = limit->type == NIDSD_LIMIT_RATE_FILTER ? filters++ : 0;
        if (!covers(limit, match->packet))
            continue;
        uint64_t now = nidsd_match_time(match);
        struct nidsd_host_key key = key_of(alert->rule, limit, place, match);
        bool evicted;
        struct nidsd_host_entry *entry =
            nidsd_host_table_lock(detector->thresholds, &key, now, &evicted);
        nidsd_host_entry_follow_time(entry, now, longest_memory(limit));
        if (limit->type != NIDSD_LIMIT_RATE_FILTER) {
            admission = count_match(limit, entry, now);
        } else if (exceeds_rate(limit, entry, now) && !filtered) {
            alert->action = limit->new_action;
            filtered = true;
        }
        nidsd_host_table_unlock(detector->thresholds, entry);
        match->counters[NIDSD_COUNTER_STATE_MEMCAP] += evicted;
    }
    return filtered && admission == WITHHELD ? SILENT : admission;
}

/* A pass rule covers the flow, so the flow's first transaction decides. */
static bool may_yet_be_passed(struct nidsd_detector *detector)
{
    struct nidsd_flow *flow = detector->match.flow;
    if (!flow || !flow->app || (flow->flags & (NIDSD_FLOW_APP_DONE | NIDSD_FLOW_ENCRYPTED)) ||
        detector->inspection->ended)
        return false;
    const struct nidsd_app_state *state = &flow->app->state;
    const struct nidsd_tx *tx = state->first;
    while (tx && tx->id < state->preamble)
        tx = tx->next;
    if ((tx ? tx->id : state->next_id) != state->preamble)
        return false;
    for (size_t side = 0; side < 2; side++) {
        if (!(tx && (tx->absent >> side & 1)) &&
            nidsd_detect_awaits_pass(detector, side, tx ? tx->next_stage[side] : 0))
            return true;
    }
    return false;
}

static void pass(struct nidsd_detector *detector, const struct nidsd_alert *alert)
{
    struct nidsd_flow *flow = detector->match.flow;
    if (!flow || detector->match.packet->dropped)
        return;
    if ((alert->rule->flags & NIDSD_RULE_COVERS_FLOW) || alert->in_stream)
        flow->flags |= NIDSD_FLOW_PASSED;
    if (alert->rule->phase == NIDSD_PHASE_IP_ONLY)
        flow->flags |= NIDSD_FLOW_EXEMPT;
}

static bool blocks_flow(const struct nidsd_detector *detector, const struct nidsd_alert *alert)
{
    if (alert->rule->flags & NIDSD_RULE_COVERS_FLOW)
        return true;
    if (detector->inspection->opens)
        return false;
    /* A stream rule's bytes could come again, cut so that no packet matches by itself. */
    return alert->in_stream ||
           (detector->match.flow->tcp && (alert->rule->flags & NIDSD_RULE_IN_STREAM) &&
            detector->match.packet->dropped != NIDSD_DROP_STREAM_ERROR);
}

static void block(struct nidsd_detector *detector, const struct nidsd_alert *alert)
{
    const struct nidsd_rule *rule = alert->rule;
    struct nidsd_packet *packet = detector->match.packet;
    struct nidsd_flow *flow = detector->match.flow;
    if (alert->action == NIDSD_ACTION_REJECT)
        packet->requests |= rule->info.rejects ? rule->info.rejects : NIDSD_REQUEST_REJECT_SOURCE;
    if (!detector->enforces)
        return;
    if (!packet->dropped)
        detector->blocker = rule;
    nidsd_packet_drop(packet, alert->action == rule->info.action ? NIDSD_DROP_RULES
                                                                 : NIDSD_DROP_RATE_FILTER);
    if (!flow || !blocks_flow(detector, alert))
        return;
    flow->flags |= NIDSD_FLOW_DROPPED;
    if (detector->blocker == rule && (rule->flags & NIDSD_RULE_SILENT))
        flow->flags |= 3 * NIDSD_FLOW_DROP_REPORTED;
}

/* False if the rule is dynamic, and other matches have used its count up since it was tested. */
static bool spend_activation(const struct nidsd_detector *detector, const struct nidsd_rule *rule)
{
    struct nidsd_sequel *sequel = nidsd_rules_sequel(detector->plan->rules, rule);
    if (!sequel || !sequel->activated_by)
        return true;
    uint32_t left = sequel->matches_left;
    while (left) {
        if (atomic_compare_exchange_weak(&sequel->matches_left, &left, left - 1))
            return true;
    }
    return false;
}

/* If not, counts the reason. */
static bool may_alert(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                      enum admission admission, size_t raised)
{
    uint64_t *counters = detector->match.counters;
    if (admission != ADMITTED || (rule->flags & NIDSD_RULE_NO_ALERT)) {
        counters[NIDSD_COUNTER_ALERTS_SUPPRESSED] += !(rule->flags & NIDSD_RULE_LOGS_ONLY);
        return false;
    }
    counters[NIDSD_COUNTER_ALERT_OVERFLOW] += raised == detector->max_alerts;
    return raised < detector->max_alerts;
}

/* Tells the explainer what is about to become of a match. */
NIDSD_RARE static void tell_fate(struct nidsd_detector *detector, const struct nidsd_alert *alert,
                                 enum admission admission, bool has_room)
{
    const struct nidsd_rule *rule = alert->rule;
    bool passes = admission != WITHHELD && alert->action == NIDSD_ACTION_PASS;
    if (passes)
        nidsd_explain_pass(detector, rule);
    if ((rule->flags & (NIDSD_RULE_NO_ALERT | NIDSD_RULE_LOGS_ONLY)) ||
        (passes && !(rule->flags & NIDSD_RULE_PASS_ALERTS)))
        return;
    enum nidsd_fate fate = has_room ? NIDSD_FATE_ALERTED : NIDSD_FATE_OVERFLOWED;
    const struct nidsd_limit *cause = NULL;
    for (const struct nidsd_limit *limit = rule->limits;
         limit && admission != ADMITTED && fate != NIDSD_FATE_SUPPRESSED; limit = limit->next) {
        bool suppresses = limit->type == NIDSD_LIMIT_SUPPRESS;
        if (suppresses ? covers(limit, detector->match.packet)
                       : limit->type != NIDSD_LIMIT_RATE_FILTER) {
            fate = suppresses ? NIDSD_FATE_SUPPRESSED : NIDSD_FATE_LIMITED;
            cause = limit;
        }
    }
    nidsd_explain_fate(detector, rule, fate, cause);
}

static int compare_alerts(const void *a, const void *b)
{
    const struct nidsd_alert *left = a;
    const struct nidsd_alert *right = b;
    int order = NIDSD_COMPARE(left->rule->info.index, right->rule->info.index);
    return order ? order : NIDSD_COMPARE(left->sequence, right->sequence);
}

struct nidsd_alert *nidsd_detect_settle(struct nidsd_detector *detector, size_t *count)
{
    struct nidsd_alert *alerts = (struct nidsd_alert *)detector->alerts.data;
    size_t matches = detector->alerts.length / sizeof(*alerts);
    nidsd_sort(alerts, matches, sizeof(*alerts), compare_alerts);
    size_t raised = 0;
    *count = 0;
    for (size_t i = 0; i < matches; i++) {
        const struct nidsd_rule *rule = alerts[i].rule;
        if ((rule->flags & NIDSD_RULE_AWAITS_PASS) && may_yet_be_passed(detector))
            continue;
        if (!spend_activation(detector, rule))
            continue;
        enum admission admission = admit(detector, &alerts[i]);
        if (detector->explainer)
            tell_fate(detector, &alerts[i], admission, raised < detector->max_alerts);
        if (admission != WITHHELD && nidsd_action_blocks(alerts[i].action))
            block(detector, &alerts[i]);
        bool passes = admission != WITHHELD && alerts[i].action == NIDSD_ACTION_PASS;
        if (passes) {
            pass(detector, &alerts[i]);
            matches = i; /* its own alert is the last */
        }
        bool alerts_too = (!passes || (rule->flags & NIDSD_RULE_PASS_ALERTS)) &&
                          may_alert(detector, rule, admission, raised);
        raised += alerts_too;
        alerts[i].only_logs = !alerts_too;
        if (alerts_too || (admission == ADMITTED && (rule->flags & NIDSD_RULE_LOGS)))
            alerts[(*count)++] = alerts[i];
    }
    detector->match.counters[NIDSD_COUNTER_ALERTS] += raised;
    return alerts;
}
