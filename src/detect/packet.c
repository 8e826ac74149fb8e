/* The order of the phases, and the two that concern the packet itself. */
#include "detect/phases.h"
#include "flow/variables.h"

/*
 * Bytes beyond a hole are blocked at once, or the receiver would hold them. A verdict that the
 * hole's bytes could change waits for the packet that fills it.
 */
static bool island_matches(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                           const struct nidsd_section *section)
{
    const unsigned needed = NIDSD_RULE_IN_STREAM | NIDSD_RULE_FLOATING;
    struct nidsd_view view = { detector->inspection->island, .provisional = true };
    return nidsd_action_blocks(rule->info.action) && (rule->flags & needed) == needed &&
           !rule->limits && !rule->checks && !rule->scripts &&
           nidsd_section_match(section, &detector->match, &view) &&
           !nidsd_detect_may_pass_by_content(detector);
}

static bool payload_matches(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                            const struct nidsd_section *section, bool *in_stream)
{
    if ((rule->flags & NIDSD_RULE_IN_STREAM) && detector->chunk.bytes.length &&
        nidsd_detect_in_chunk(detector, rule, section, &detector->chunk)) {
        *in_stream = true;
        return true;
    }
    if (detector->inspection->island.length && island_matches(detector, rule, section))
        return true;
    bool is_tcp = detector->match.packet->tuple.protocol == IPPROTO_TCP;
    if (detector->payload.length == 0 || (is_tcp && (rule->flags & NIDSD_RULE_ONLY_STREAM)) ||
        (detector->inspection->in_stream && !(rule->flags & NIDSD_RULE_IN_PACKET)))
        return false;
    struct nidsd_view view = { detector->payload };
    return nidsd_section_match(section, &detector->match, &view);
}

/* The transaction that a packet rule's alert is about, if there is only one that it could be. */
static void guess_transaction(const struct nidsd_detector *detector, struct nidsd_alert *alert)
{
    const struct nidsd_flow *flow = detector->match.flow;
    if (!flow || !flow->app || (alert->rule->flags & NIDSD_RULE_NO_ALERT))
        return;
    bool is_udp = flow->tuple.protocol == IPPROTO_UDP;
    bool names_app = is_udp && alert->rule->header.apps != UINT64_MAX;
    if (!names_app && !detector->guess_tx)
        return;
    struct nidsd_tx *only = NULL;
    for (struct nidsd_tx *tx = flow->app->state.first; tx; tx = tx->next) {
        if (tx->absent >> detector->match.direction & 1)
            continue;
        if (only)
            return;
        only = tx;
    }
    alert->tx = only;
    alert->tx_guessed = only && !is_udp;
}

/* Inline, data that comes before the handshake ends counts as established. Its packet does not. */
static bool is_too_early(const struct nidsd_detector *detector, const struct nidsd_rule *rule)
{
    return !detector->inspection->established &&
           (rule->flags & (NIDSD_RULE_ESTABLISHED | NIDSD_RULE_PAYLOAD)) == NIDSD_RULE_ESTABLISHED;
}

static bool evaluate(struct nidsd_detector *detector, uint32_t index)
{
    const struct nidsd_rule *rule = nidsd_rules_at(detector->plan->rules, index);
    if (is_too_early(detector, rule) || !nidsd_detect_begin_rule(detector, rule))
        return false;
    struct nidsd_alert alert = { rule };
    const struct nidsd_section *payload = nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD);
    if (payload && !payload_matches(detector, rule, payload, &alert.in_stream))
        return false;
    if (rule->phase == NIDSD_PHASE_PACKET)
        guess_transaction(detector, &alert);
    return nidsd_detect_matched(detector, alert);
}

NIDSD_RARE static void evaluate_metered(struct nidsd_detector *detector, uint32_t index)
{
    nidsd_meter_start(detector->meter);
    nidsd_meter_stop(detector->meter, index, evaluate(detector, index));
}

static inline void add_direct(struct nidsd_detector *detector, enum nidsd_direct_list list,
                              uint32_t first)
{
    const uint16_t *sizes = detector->profile->direct_sizes[list];
    if (detector->payload_size < sizes[0] || detector->payload_size > sizes[1])
        return;
    const struct nidsd_rule_list *rules = &detector->profile->direct[list];
    for (size_t i = 0; i < rules->count; i++) {
        uint32_t rule = rules->items[i];
        if (nidsd_gate_opens(detector, nidsd_gate_of(detector, rule)) && rule >= first)
            nidsd_candidates_add(&detector->candidates, rule);
    }
}

/* Whether a candidate runs in this phase. One for the transactions is carried over to them. */
static inline bool runs_now(struct nidsd_detector *detector, uint32_t index, enum nidsd_phase phase)
{
    const struct nidsd_gate *gate = nidsd_gate_of(detector, index);
    if (gate->phase == NIDSD_PHASE_TX)
        nidsd_detect_append(detector, &detector->carried, &index, sizeof(index));
    return gate->phase == phase && nidsd_gate_opens(detector, gate);
}

static void run_candidates(struct nidsd_detector *detector, enum nidsd_phase phase)
{
    while (detector->candidates.count) {
        uint32_t index = nidsd_candidates_pop(&detector->candidates);
        if (!runs_now(detector, index, phase))
            continue;
        uint64_t had = detector->variable_filter;
        if (detector->meter)
            evaluate_metered(detector, index);
        else
            evaluate(detector, index);
        if (phase == NIDSD_PHASE_PACKET && detector->variable_filter != had) {
            add_direct(detector, NIDSD_DIRECT_WITH_VARIABLE, index + 1);
            add_direct(detector, NIDSD_DIRECT_WITH_EVENT, index + 1);
        }
    }
}

static void add_listed(struct nidsd_detector *detector, enum nidsd_phase phase)
{
    const struct nidsd_address *addresses = detector->match.packet->tuple.addresses;
    for (size_t side = 0; side < 2; side++)
        nidsd_address_index_find(&detector->plan->listed[phase], &addresses[side],
                                 nidsd_detect_consider, detector);
}

/* The others have had their turn with this direction of the flow, before a reload. */
NIDSD_RARE static void run_newer_ip_only(struct nidsd_detector *detector)
{
    const struct nidsd_rules *rules = detector->plan->rules;
    unsigned lag = nidsd_flow_lag(detector->match.flow, detector->match.direction);
    nidsd_flow_set_lag(detector->match.flow, detector->match.direction, 0);
    while (lag && detector->candidates.count) {
        uint32_t index = nidsd_candidates_pop(&detector->candidates);
        if (nidsd_rules_at(rules, index)->changed > rules->generation - lag &&
            nidsd_gate_opens(detector, nidsd_gate_of(detector, index)))
            evaluate(detector, index);
    }
}

static void run_ip_only(struct nidsd_detector *detector)
{
    struct nidsd_flow *flow = detector->match.flow;
    if (flow)
        flow->ip_rules_done |= 1 << detector->match.direction;
    add_direct(detector, NIDSD_DIRECT_FIRST_PACKET, 0);
    add_listed(detector, NIDSD_PHASE_IP_ONLY);
    if (flow && flow->ip_rules_lags)
        run_newer_ip_only(detector);
    run_candidates(detector, NIDSD_PHASE_IP_ONLY);
}

static void run_packet_rules(struct nidsd_detector *detector, bool listed)
{
    nidsd_detect_prefilter_payload(detector);
    if (detector->payload.length || detector->chunk.bytes.length) {
        detector->has |= NIDSD_RULE_PAYLOAD;
        /* Inline, data that comes before the handshake ends is inspected now or never. */
        if (detector->inline_mode &&
            (detector->inspection->in_stream || detector->chunk.bytes.length))
            detector->has |= NIDSD_RULE_ESTABLISHED;
    }
    add_direct(detector, NIDSD_DIRECT_ALWAYS, 0);
    if (detector->has & NIDSD_RULE_FLOW_VARIABLE)
        add_direct(detector, NIDSD_DIRECT_WITH_VARIABLE, 0);
    if (detector->has & NIDSD_RULE_PACKET_EVENT)
        add_direct(detector, NIDSD_DIRECT_WITH_EVENT, 0);
    if (detector->has & NIDSD_RULE_PAYLOAD)
        add_direct(detector, NIDSD_DIRECT_WITH_PAYLOAD, 0);
    if (listed)
        add_listed(detector, NIDSD_PHASE_PACKET);
    run_candidates(detector, NIDSD_PHASE_PACKET);
}

static unsigned packet_has(const struct nidsd_inspection *inspection)
{
    const struct nidsd_packet *packet = inspection->packet;
    unsigned has = inspection->established ? NIDSD_RULE_ESTABLISHED : NIDSD_RULE_NOT_ESTABLISHED;
    if (inspection->flow)
        has |= NIDSD_RULE_FLOW | (inspection->flow->variables ? NIDSD_RULE_FLOW_VARIABLE : 0);
    if (!(packet->flags & NIDSD_PACKET_PSEUDO))
        has |= NIDSD_RULE_REAL_PACKET;
    if (packet->event_count || inspection->stream_events || inspection->detection_events)
        has |= NIDSD_RULE_PACKET_EVENT;
    return has | (inspection->app_decided ? NIDSD_RULE_APP_DECIDED : 0);
}

static void begin_packet(struct nidsd_detector *detector, const struct nidsd_inspection *inspection)
{
    struct nidsd_packet *packet = inspection->packet;
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_match *match = &detector->match;
    match->packet = packet;
    match->flow = flow;
    match->direction = inspection->direction;
    match->stream_events = inspection->stream_events;
    match->detection_events = inspection->detection_events;
    match->parser = inspection->parser;
    match->bypass = false;
    if (match->packet_variables)
        nidsd_variables_release(match->flow_pool, &match->packet_variables);

    bool is_tcp = nidsd_packet_is(packet, IPPROTO_TCP);
    bool readable = !(packet->flags & NIDSD_PACKET_CARRIER) && !inspection->refused &&
                    !(flow && (flow->flags & NIDSD_FLOW_ENCRYPTED));
    detector->inspection = inspection;
    detector->has = packet_has(inspection);
    detector->variable_filter = (flow ? flow->variable_filter : 0) | 1;
    detector->payload_size = nidsd_min(packet->payload.length, UINT16_MAX);
    detector->tcp_flags = is_tcp ? packet->tcp.flags : 0;
    detector->payload = nidsd_slice_first(packet->payload, readable ? SIZE_MAX : 0);
    detector->stream =
        is_tcp && flow && flow->tcp && readable ? &flow->tcp->streams[inspection->direction] : NULL;
    detector->chunk = (struct nidsd_chunk){ 0 };
    detector->alerts.length = 0;
    detector->carried.length = 0;
}

NIDSD_RARE void nidsd_detect_take_up(struct nidsd_detector *detector,
                                     const struct nidsd_inspection *inspection)
{
    begin_packet(detector, inspection);
}

/* Returns the class of the packet's tuple. For want of memory, the profile is NULL. */
static uint64_t find_profile(struct nidsd_detector *detector)
{
    const struct nidsd_match *match = &detector->match;
    const struct nidsd_packet *packet = match->packet;
    if (match->flow && !(packet->flags & NIDSD_PACKET_ICMP_ERROR)) {
        detector->profile = nidsd_detect_profile(detector, match->flow, match->direction);
        return match->flow->rule_class;
    }
    /* A class is of a tuple from client to server. */
    struct nidsd_tuple tuple = packet->tuple;
    tuple.addresses[0] = packet->tuple.addresses[match->direction];
    tuple.addresses[1] = packet->tuple.addresses[!match->direction];
    uint64_t class = nidsd_tuple_class(detector->plan, &tuple, packet->flags & NIDSD_PACKET_PORTS);
    detector->profile =
        nidsd_profile_get(&detector->profiles, class, match->direction, NIDSD_APP_UNKNOWN);
    if (!detector->profile)
        match->counters[NIDSD_COUNTER_NO_MEMORY]++;
    return class;
}

void nidsd_detect(struct nidsd_detector *detector, const struct nidsd_inspection *inspection)
{
    const struct nidsd_flow *flow = inspection->flow;
    begin_packet(detector, inspection);
    bool listed = find_profile(detector) & NIDSD_CLASS_LISTED;
    if (!detector->profile)
        return;
    if ((detector->has & NIDSD_RULE_REAL_PACKET) &&
        (!flow || !(flow->ip_rules_done >> inspection->direction & 1)))
        run_ip_only(detector);
    run_packet_rules(detector, listed);
    if (flow && flow->app && inspection->parser) {
        if (flow->app->frames[inspection->direction].length)
            nidsd_detect_frames(detector);
        if ((flow->app->changed >> inspection->direction & 1) || detector->chunk.bytes.length)
            nidsd_detect_transactions(detector);
    }
    if (detector->chunk.bytes.length)
        nidsd_detect_finish_chunk(detector);
}

/*
 * Nothing records which stream rules have matched, so only those with a new identity look back.
 * An anchor needs the stream's first byte.
 */
static bool is_due_for_review(const struct nidsd_detector *detector, const struct nidsd_rule *rule,
                              uint32_t since)
{
    if (rule->flags & NIDSD_RULE_APP_DECIDED)
        return rule->changed > since;
    return rule->added > since && detector->chunk.bytes.length &&
           (rule->flags & NIDSD_RULE_IN_STREAM) && nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD) &&
           ((rule->flags & NIDSD_RULE_FLOATING) || nidsd_stream_start(detector->stream) == 0);
}

NIDSD_RARE void nidsd_detect_review(struct nidsd_detector *detector,
                                    const struct nidsd_inspection *inspection, uint32_t since)
{
    begin_packet(detector, inspection);
    find_profile(detector);
    if (!detector->profile)
        return;
    if (detector->stream)
        nidsd_detect_prefilter_held(detector);
    if (detector->chunk.bytes.length)
        detector->has |= NIDSD_RULE_PAYLOAD;
    add_direct(detector, NIDSD_DIRECT_ALWAYS, 0);
    add_direct(detector, NIDSD_DIRECT_WITH_VARIABLE, 0);
    add_direct(detector, NIDSD_DIRECT_WITH_PAYLOAD, 0);
    while (detector->candidates.count) {
        uint32_t index = nidsd_candidates_pop(&detector->candidates);
        if (runs_now(detector, index, NIDSD_PHASE_PACKET) &&
            is_due_for_review(detector, nidsd_rules_at(detector->plan->rules, index), since))
            evaluate(detector, index);
    }
    if (!inspection->parser)
        return;
    /* Bytes in the history match only a rule without an anchor. */
    if (detector->stream && nidsd_stream_start(detector->stream) > 0)
        detector->chunk.history = detector->chunk.bytes.length;
    nidsd_detect_review_transactions(detector, since);
    detector->chunk.history = 0;
}
