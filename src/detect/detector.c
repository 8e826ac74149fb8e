/* Setting a detector up, and the steps that all its phases share. */
#include <stdlib.h>

#include "detect/explain/explain.h"
#include "detect/noted.h"
#include "detect/phases.h"
#include "flow/variables.h"
#include "ruleset/regex.h"

enum {
    USUAL_MAX_ALERTS = 15
};

static bool prepare_for_index(struct nidsd_detector *detector, const struct nidsd_index *index,
                              size_t *most_patterns)
{
    *most_patterns = nidsd_max(*most_patterns, index->pattern_count);
    return !index->matcher || nidsd_scratch_fit(&detector->matcher_scratch, index->matcher);
}

static bool allocate(struct nidsd_detector *detector)
{
    const struct nidsd_plan *plan = detector->plan;
    size_t patterns = 1;
    bool ok = prepare_for_index(detector, &plan->payload, &patterns);
    for (size_t i = 0; ok && i < plan->field_indexes.count; i++)
        ok = prepare_for_index(detector, plan->field_indexes.items[i], &patterns);
    size_t words = NIDSD_BITSET_WORDS(nidsd_rules_count(plan->rules) + 1);
    detector->candidates.words = calloc(words, sizeof(uint64_t));
    detector->candidates.summary = calloc(NIDSD_BITSET_WORDS(words), sizeof(uint64_t));
    detector->hits = calloc(patterns, sizeof(*detector->hits));
    detector->hit_of_pattern = calloc(patterns, sizeof(*detector->hit_of_pattern));
    detector->values = calloc(2 * plan->rules->buffers.things.count + 1, sizeof(*detector->values));
    detector->match.regex = nidsd_regex_scratch_new(plan->rules->settings);
    return ok && detector->candidates.words && detector->candidates.summary && detector->hits &&
           detector->hit_of_pattern && detector->values && detector->match.regex;
}

struct nidsd_detector *nidsd_detector_new(const struct nidsd_detector_config *config)
{
    const struct nidsd_settings *settings = config->plan->rules->settings;
    struct nidsd_detector *detector = calloc(1, sizeof(*detector));
    if (!detector)
        return NULL;
    detector->plan = detector->profiles.plan = config->plan;
    detector->thresholds = config->thresholds;
    detector->stream_pool = &config->tracker->data;
    detector->inline_mode = config->tracker->inline_mode;
    detector->enforces = nidsd_setting(settings, NIDSD_SETTING_INLINE);
    detector->max_alerts = nidsd_setting(settings, NIDSD_SETTING_PACKET_ALERT_MAX);
    detector->max_alerts = detector->max_alerts ? detector->max_alerts : USUAL_MAX_ALERTS;
    detector->chunk_sizes[NIDSD_TO_SERVER] = nidsd_setting(settings, NIDSD_SETTING_CHUNK_TO_SERVER);
    detector->chunk_sizes[NIDSD_TO_CLIENT] = nidsd_setting(settings, NIDSD_SETTING_CHUNK_TO_CLIENT);
    detector->look_back = nidsd_setting(settings, NIDSD_SETTING_LOOK_BACK);
    detector->guess_tx = nidsd_setting(settings, NIDSD_SETTING_GUESS_TX);

    struct nidsd_match *match = &detector->match;
    uint64_t step_limit = nidsd_setting(settings, NIDSD_SETTING_RECURSION_LIMIT);
    match->step_limit = step_limit ? step_limit : UINT64_MAX;
    match->scratch = config->scratch;
    match->flow_pool = config->flow_pool;
    detector->pool.failures = &config->counters[NIDSD_COUNTER_NO_MEMORY];
    match->clock = config->clock;
    match->host_bits = config->host_bits;
    match->counters = config->counters;
    if (config->rule_clock)
        detector->meter = nidsd_meter_new(config->rule_clock, config->counters,
                                          nidsd_rules_count(config->plan->rules));
    if (allocate(detector) && (detector->meter || !config->rule_clock))
        return detector;
    nidsd_detector_free(detector);
    return NULL;
}

void nidsd_detector_free(struct nidsd_detector *detector)
{
    if (!detector)
        return;
    nidsd_variables_release(detector->match.flow_pool, &detector->match.packet_variables);
    nidsd_regex_scratch_free(detector->match.regex);
    nidsd_profiles_release(&detector->profiles);
    nidsd_scratch_release(&detector->matcher_scratch);
    nidsd_bytes_release(&detector->pool, &detector->carried);
    nidsd_bytes_release(&detector->pool, &detector->early);
    nidsd_bytes_release(&detector->pool, &detector->alerts);
    nidsd_bytes_release(&detector->pool, &detector->next_rules);
    for (size_t i = 0; detector->values && i < 2 * detector->plan->rules->buffers.things.count; i++)
        nidsd_bytes_release(&detector->pool, &detector->values[i].list);
    nidsd_pool_drain(&detector->pool);
    free(detector->candidates.words);
    free(detector->candidates.summary);
    free(detector->hits);
    free(detector->hit_of_pattern);
    free(detector->values);
    free(detector->meter);
    free(detector);
}

const struct nidsd_profile *nidsd_detect_profile(struct nidsd_detector *detector,
                                                 struct nidsd_flow *flow,
                                                 enum nidsd_direction direction)
{
    if (!flow->rule_class) {
        uint8_t protocol = flow->tuple.protocol;
        bool has_ports =
            protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP;
        flow->rule_class = nidsd_tuple_class(detector->plan, &flow->tuple, has_ports);
    }
    const struct nidsd_profile *profile =
        nidsd_profile_get(&detector->profiles, flow->rule_class, direction, flow->app_id);
    if (!profile)
        detector->match.counters[NIDSD_COUNTER_NO_MEMORY]++;
    return profile;
}

void nidsd_detect_convert(const struct nidsd_detector *detector, struct nidsd_flow *flow,
                          uint32_t since)
{
    const struct nidsd_rules *rules = detector->plan->rules;
    flow->rule_class = 0;
    for (size_t side = 0; side < 2; side++) {
        uint64_t lag = nidsd_flow_lag(flow, side);
        if (lag || ((flow->ip_rules_done >> side & 1) && rules->last_change > since)) {
            /* A direction that has been silent for too many reloads meets them all again. */
            lag += rules->generation - since;
            nidsd_flow_set_lag(flow, side, lag <= NIDSD_MAX_LAG ? lag : 0);
            flow->ip_rules_done &= ~(1 << side);
        }
        if (flow->tcp)
            nidsd_detect_forget_hits(detector, &flow->tcp->streams[side], side);
        for (struct nidsd_tx *tx = flow->app ? flow->app->state.first : NULL; tx; tx = tx->next)
            nidsd_noted_renumber(&tx->rules[side], rules, since);
    }
}

struct scan {
    struct nidsd_detector *detector;
    size_t seen;
};

static void note_hit(void *user, uint32_t pattern, size_t end)
{
    const struct scan *scan = user;
    struct nidsd_detector *detector = scan->detector;
    if (end <= scan->seen)
        return;
    uint32_t position = detector->hit_of_pattern[pattern];
    struct nidsd_hit *hit = &detector->hits[position];
    if (position < detector->hit_count && hit->pattern == pattern) {
        hit->first = nidsd_min(hit->first, end);
        hit->last = nidsd_max(hit->last, end);
        return;
    }
    detector->hit_of_pattern[pattern] = detector->hit_count;
    detector->hits[detector->hit_count++] = (struct nidsd_hit){ end, end, pattern };
}

void nidsd_detect_scan(struct nidsd_detector *detector, const struct nidsd_index *index,
                       unsigned group, struct nidsd_slice bytes, size_t seen)
{
    size_t skipped = seen - nidsd_min(seen, NIDSD_MAX_LITERAL - 1);
    struct scan scan = { detector, seen - skipped };
    bytes = nidsd_slice_after(bytes, skipped);
    detector->hit_count = 0;
    detector->match.counters[NIDSD_COUNTER_BYTES_SCANNED] += bytes.length;
    index->matcher->ops->scan(index->matcher, &detector->matcher_scratch, group, bytes, note_hit,
                              &scan);
    for (size_t i = 0; skipped && i < detector->hit_count; i++) {
        detector->hits[i].first += skipped;
        detector->hits[i].last += skipped;
    }
}

bool nidsd_detect_begin_rule(struct nidsd_detector *detector, const struct nidsd_rule *rule)
{
    struct nidsd_match *match = &detector->match;
    match->counters[NIDSD_COUNTER_RULES_EVALUATED]++;
    match->capture_count = 0;
    match->set_findings_left = 0;
    match->decoded_section =
        rule->flags & NIDSD_RULE_DECODES ? nidsd_rule_section(rule, NIDSD_BUFFER_DECODED) : NULL;
    if ((nidsd_gate_of(detector, rule->info.index)->flags & NIDSD_GATE_INEXACT) &&
        !nidsd_header_fits_exactly(&rule->header, match->packet,
                                   match->flow ? match->flow->app_id : NIDSD_APP_UNKNOWN))
        return false;
    for (const struct nidsd_check *check = rule->checks; check; check = check->next) {
        if (!check->match(check->data, match))
            return false;
    }
    for (size_t i = 0; (rule->flags & NIDSD_RULE_READS_HEADERS) && i < rule->section_count; i++) {
        const struct nidsd_section *section = &rule->sections[i];
        struct nidsd_view view = { 0 };
        if (section->buffer->kind == NIDSD_BUFFER_PACKET &&
            !(section->buffer->read_packet(match->packet, &view.bytes) &&
              nidsd_buffer_transform(section->buffer, match, &view.bytes) &&
              nidsd_section_match(section, match, &view)))
            return false;
    }
    return true;
}

static void note_variables(struct nidsd_detector *detector, struct nidsd_flow *flow)
{
    flow->variable_filter = 0;
    for (const struct nidsd_variable *variable = flow->variables; variable;
         variable = variable->next)
        flow->variable_filter |= 1ULL << nidsd_variable_bit(variable->id);
    detector->variable_filter = flow->variable_filter | 1;
    detector->has |= flow->variables ? NIDSD_RULE_FLOW_VARIABLE : 0;
}

static bool scripts_agree(struct nidsd_detector *detector, const struct nidsd_rule *rule)
{
    struct nidsd_match *match = &detector->match;
    const struct nidsd_check *script = rule->scripts;
    while (script && script->match(script->data, match))
        script = script->next;
    if (match->flow)
        note_variables(detector, match->flow);
    if (script && detector->explainer)
        nidsd_explain_objection(detector, rule, script);
    return !script;
}

bool nidsd_detect_matched(struct nidsd_detector *detector, struct nidsd_alert alert)
{
    struct nidsd_match *match = &detector->match;
    if (alert.rule->scripts && !scripts_agree(detector, alert.rule))
        return false;
    if (detector->explainer)
        nidsd_explain_match(detector, alert.rule);
    match->alert_context = NULL;
    for (const struct nidsd_effect *effect = alert.rule->effects; effect; effect = effect->next) {
        match->sid = alert.rule->info.sid;
        effect->apply(effect->data, match);
    }
    alert.context = match->alert_context;
    if (match->flow && alert.rule->effects)
        note_variables(detector, match->flow);
    bool acts =
        alert.rule->info.action < NIDSD_ACTION_ALERT || (alert.rule->flags & NIDSD_RULE_LOGS);
    alert.sequence = detector->alerts.length / sizeof(alert);
    if ((alert.rule->flags & NIDSD_RULE_NO_ALERT) && !acts)
        match->counters[NIDSD_COUNTER_ALERTS_SUPPRESSED]++;
    else if (!nidsd_bytes_append(&detector->pool, &detector->alerts,
                                 nidsd_slice_of(&alert, sizeof(alert))))
        match->counters[NIDSD_COUNTER_ALERT_OVERFLOW]++;
    return true;
}
