/* Tries the header and the options that read no buffer, and sums the attempt up. */
#include "detect/explain/attempt.h"

static enum nidsd_trial_result result_of(bool holds)
{
    return holds ? NIDSD_TRIAL_HOLDS : NIDSD_TRIAL_FAILS;
}

static unsigned app_of(const struct nidsd_attempt *attempt)
{
    const struct nidsd_match *match = &attempt->detector->match;
    bool is_own = match->flow && !(match->packet->flags & NIDSD_PACKET_ICMP_ERROR);
    return is_own ? match->flow->app_id : NIDSD_APP_UNKNOWN;
}

bool nidsd_attempt_app_fits(const struct nidsd_attempt *attempt)
{
    return nidsd_apps_of(attempt->rule) >> app_of(attempt) & 1;
}

bool nidsd_attempt_transport_fits(const struct nidsd_attempt *attempt)
{
    const struct nidsd_header *header = &attempt->rule->header;
    const struct nidsd_tuple *tuple = &attempt->detector->match.packet->tuple;
    return (header->kinds >> nidsd_tuple_kind(tuple) & 1) &&
           (!header->ip_version || header->ip_version == tuple->ip_version);
}

/* Whether the reason for which the engine passed over the packet keeps this rule from it. */
static bool is_hidden(const struct nidsd_attempt *attempt)
{
    const struct nidsd_rule *rule = attempt->rule;
    const struct nidsd_match *match = &attempt->detector->match;
    if (!attempt->ran || attempt->joined)
        return true;
    if (match->tx || attempt->frame)
        return false;
    bool needs_parser = rule->phase > NIDSD_PHASE_PACKET;
    switch (match->packet->skipped) {
    case NIDSD_SKIP_ENCRYPTED:
        return needs_parser || (rule->flags & NIDSD_RULE_PAYLOAD);
    case NIDSD_SKIP_APP_MEMCAP:
        return needs_parser;
    case NIDSD_SKIP_BAD_CHECKSUM:
    case NIDSD_SKIP_NO_SESSION:
    case NIDSD_SKIP_STREAM_INVALID:
    case NIDSD_SKIP_STREAM_DEPTH:
    case NIDSD_SKIP_STREAM_MEMCAP:
        return needs_parser || (rule->flags & NIDSD_RULE_ONLY_STREAM);
    default:
        return false;
    }
}

static bool end_fits(const struct nidsd_attempt *attempt, const struct nidsd_condition *condition,
                     bool turned)
{
    const struct nidsd_header *header = &attempt->rule->header;
    const struct nidsd_packet *packet = attempt->detector->match.packet;
    unsigned side = condition->side;
    if (condition->kind == NIDSD_CONDITION_ADDRESS)
        return nidsd_ranges_contain(&header->addresses[side]->ranges,
                                    nidsd_address_number(&packet->tuple.addresses[side ^ turned]));
    return header->ports[side]->any || (header->services >> app_of(attempt) & 1) ||
           ((packet->flags & NIDSD_PACKET_PORTS) &&
            nidsd_ranges_contain(&header->ports[side]->ranges, packet->tuple.ports[side ^ turned]));
}

static bool is_end(const struct nidsd_condition *condition)
{
    return condition->kind == NIDSD_CONDITION_ADDRESS || condition->kind == NIDSD_CONDITION_PORT;
}

static unsigned count_misfits(const struct nidsd_attempt *attempt, bool turned)
{
    unsigned count = 0;
    for (size_t i = 0; i < attempt->outline->conditions.count; i++) {
        const struct nidsd_condition *condition = &attempt->outline->conditions.items[i];
        count += is_end(condition) && !end_fits(attempt, condition, turned);
    }
    return count;
}

static enum nidsd_trial_result try_option(const struct nidsd_attempt *attempt,
                                          const struct nidsd_condition *condition)
{
    struct nidsd_detector *detector = attempt->detector;
    struct nidsd_match *match = &detector->match;
    if (!(condition->directions >> match->direction & 1) || (condition->needs & ~detector->has))
        return NIDSD_TRIAL_FAILS;
    if (!condition->checks)
        return NIDSD_TRIAL_HOLDS;
    if (attempt->joined && condition->reads_packet && strcasecmp(condition->keyword, "dsize") != 0)
        return NIDSD_TRIAL_LIKELY;
    /* A check relies on the gate and the header for what it reads. */
    if (condition->reads_packet ? !nidsd_attempt_transport_fits(attempt)
                                : attempt->rule->flags & NIDSD_RULE_FLOW & ~detector->has)
        return NIDSD_TRIAL_UNTESTED;
    if (condition->reads_tx && !match->tx)
        return nidsd_attempt_app_fits(attempt) && !is_hidden(attempt) ? NIDSD_TRIAL_FAILS
                                                                      : NIDSD_TRIAL_UNTESTED;
    const struct nidsd_check *check = condition->checks;
    for (unsigned i = 0; i < condition->check_count; i++, check = check->next) {
        if (!check->match(check->data, match))
            return NIDSD_TRIAL_FAILS;
    }
    return NIDSD_TRIAL_HOLDS;
}

/* A script may have effects, so it is not run again. */
static enum nidsd_trial_result recall_script(const struct nidsd_attempt *attempt,
                                             const struct nidsd_check *script)
{
    for (const struct nidsd_check *later = script; later; later = later->next) {
        if (later == attempt->objector)
            return result_of(later != script);
    }
    return NIDSD_TRIAL_UNTESTED;
}

static enum nidsd_trial_result try_condition(const struct nidsd_attempt *attempt,
                                             const struct nidsd_condition *condition)
{
    switch (condition->kind) {
    case NIDSD_CONDITION_INSPECTION:
        return result_of(!is_hidden(attempt));
    case NIDSD_CONDITION_PROTOCOL:
        return result_of(nidsd_attempt_transport_fits(attempt) && nidsd_attempt_app_fits(attempt));
    case NIDSD_CONDITION_ADDRESS:
    case NIDSD_CONDITION_PORT:
        return result_of(end_fits(attempt, condition, attempt->turned));
    case NIDSD_CONDITION_OPTION:
        return condition->script ? recall_script(attempt, condition->script)
                                 : try_option(attempt, condition);
    default:
        return NIDSD_TRIAL_HOLDS; /* until its section is tried */
    }
}

/* A direction that a buffer rules out has no condition to blame; one that an option does, has. */
static bool has_direction(const struct nidsd_attempt *attempt)
{
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_rule *rule = attempt->rule;
    if (rule->header.directions >> match->direction & 1)
        return true;
    if (rule->phase == NIDSD_PHASE_TX && nidsd_attempt_app_fits(attempt) && match->flow &&
        rule->stages[match->flow->app_id][match->direction] == NIDSD_NEVER)
        return false;
    for (size_t i = 0; i < attempt->outline->conditions.count; i++) {
        const struct nidsd_condition *condition = &attempt->outline->conditions.items[i];
        if (condition->kind == NIDSD_CONDITION_OPTION &&
            !(condition->directions >> match->direction & 1))
            return true;
    }
    return false;
}

static bool is_occasion(const struct nidsd_attempt *attempt)
{
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_rule *rule = attempt->rule;
    if (!has_direction(attempt) ||
        (!attempt->joined && (rule->flags & NIDSD_RULE_REAL_PACKET & ~attempt->detector->has)))
        return false;
    /* Such a rule is about the datagram, which has a turn of its own. */
    if ((match->packet->flags & NIDSD_PACKET_FRAGMENT) &&
        (rule->phase > NIDSD_PHASE_PACKET ||
         (rule->flags & (NIDSD_RULE_PAYLOAD | NIDSD_RULE_FLOW))))
        return false;
    if (!match->tx)
        return match->packet->tuple.ip_version || nidsd_attempt_transport_fits(attempt);
    if (rule->phase != NIDSD_PHASE_TX || !nidsd_attempt_app_fits(attempt))
        return false;
    unsigned stage = rule->stages[match->flow->app_id][match->direction];
    return stage != NIDSD_NEVER && (attempt->done || stage <= match->tx->stage[match->direction]);
}

static unsigned count_missing(const struct nidsd_attempt *attempt)
{
    unsigned missing = 0;
    unsigned misdirected = 0;
    for (size_t i = 0; i < attempt->outline->conditions.count; i++) {
        const struct nidsd_condition *condition = &attempt->outline->conditions.items[i];
        enum nidsd_trial_result result = attempt->trials[i].result;
        if (result == NIDSD_TRIAL_HOLDS || result == NIDSD_TRIAL_LIKELY)
            continue;
        bool faces_away = condition->kind == NIDSD_CONDITION_OPTION &&
                          !(condition->directions >> attempt->detector->match.direction & 1);
        if (attempt->wrong_way && (is_end(condition) || faces_away))
            misdirected = 1;
        else
            missing++;
    }
    return missing + misdirected;
}

bool nidsd_attempt_run(struct nidsd_attempt *attempt)
{
    if (!is_occasion(attempt))
        return false;
    unsigned misfits[2] = { count_misfits(attempt, false), count_misfits(attempt, true) };
    attempt->turned = attempt->rule->header.either_way && misfits[1] < misfits[0];
    attempt->wrong_way = misfits[attempt->turned] && !misfits[!attempt->turned];
    for (size_t i = 0; i < attempt->outline->conditions.count; i++) {
        attempt->trials[i] =
            (struct nidsd_trial){ try_condition(attempt, &attempt->outline->conditions.items[i]) };
    }
    nidsd_attempt_sections(attempt);
    attempt->closeness.missing = count_missing(attempt);
    return true;
}
