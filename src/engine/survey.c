#include "engine/survey.h"

#include "base/hash.h"
#include "ruleset/rules.h"

enum {
    SAMPLED_FLOWS = 4096, /* for the busiest networks */
    IPV4_STARTS_AT = 12,
};

static bool names_home(const struct nidsd_rule *rule)
{
    const struct nidsd_set *const *sets = rule->header.addresses;
    return (sets[0]->ranges.names_home && !sets[0]->any) ||
           (sets[1]->ranges.names_home && !sets[1]->any);
}

bool nidsd_home_net_init(struct nidsd_home_net *home, const struct nidsd_rules *rules,
                         struct nidsd_error *err)
{
    *home = (struct nidsd_home_net){ 0 };
    for (size_t i = 0; i < nidsd_rules_count(rules); i++)
        home->rules += names_home(nidsd_rules_at(rules, i));
    if (!nidsd_ranges_parse(&home->ranges, NIDSD_RANGE_ADDRESSES, nidsd_slice_text("$HOME_NET"),
                            rules->settings, err)) {
        home->ranges = (struct nidsd_ranges){ 0 };
        return home->rules == 0;
    }
    home->has_ipv6 = nidsd_ranges_have_ipv6(&home->ranges);
    return true;
}

void nidsd_busy_networks_add(struct nidsd_busy_networks *busy, struct nidsd_network_tally tally)
{
    struct nidsd_network_tally *lightest = busy->tallies;
    for (size_t i = 0; i < NIDSD_SURVEY_NETWORKS; i++) {
        struct nidsd_network_tally *known = &busy->tallies[i];
        if (nidsd_address_equal(&known->network, &tally.network)) {
            known->weight += tally.weight;
            return;
        }
        if (known->weight < lightest->weight)
            lightest = known;
    }
    uint64_t toll = nidsd_min(lightest->weight, tally.weight);
    for (size_t i = 0; i < NIDSD_SURVEY_NETWORKS; i++)
        busy->tallies[i].weight -= toll;
    if (tally.weight > toll)
        *lightest = (struct nidsd_network_tally){ tally.network, tally.weight - toll };
}

static void tally_networks(struct nidsd_survey *survey, const struct nidsd_tuple *tuple)
{
    bool is_ipv6 = tuple->ip_version == 6;
    struct nidsd_busy_networks *busy = &survey->outside[is_ipv6];
    if (busy->flows == SAMPLED_FLOWS)
        return;
    busy->flows++;
    size_t kept =
        is_ipv6 ? NIDSD_SURVEY_IPV6_PREFIX / 8 : IPV4_STARTS_AT + NIDSD_SURVEY_IPV4_PREFIX / 8;
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_network_tally tally = { .weight = 1 };
        memcpy(tally.network.bytes, tuple->addresses[side].bytes, kept);
        nidsd_busy_networks_add(busy, tally);
    }
}

/* Broadcasts, multicast and link-local traffic are on every network, and tell nothing of it. */
static bool stays_on_link(const struct nidsd_tuple *tuple)
{
    const uint8_t *to = tuple->addresses[1].bytes;
    if (tuple->ip_version == 4)
        return to[IPV4_STARTS_AT] >= 224 ||
               (to[IPV4_STARTS_AT] == 169 && to[IPV4_STARTS_AT + 1] == 254);
    const uint8_t *from = tuple->addresses[0].bytes;
    return to[0] == 0xff || (to[0] == 0xfe && to[1] >= 0x80) ||
           (from[0] == 0xfe && from[1] >= 0x80);
}

static bool is_home(const struct nidsd_survey *survey, const struct nidsd_address *address)
{
    return nidsd_ranges_contain(&survey->home->ranges, nidsd_address_number(address));
}

void nidsd_survey_new_flow(struct nidsd_survey *survey, const struct nidsd_flow *flow)
{
    const struct nidsd_tuple *tuple = &flow->tuple;
    if (survey->home->rules == 0)
        return;
    if (is_home(survey, &tuple->addresses[0]) || is_home(survey, &tuple->addresses[1])) {
        survey->counters[NIDSD_COUNTER_FLOWS_HOME]++;
    } else if (!stays_on_link(tuple)) {
        survey->counters[NIDSD_COUNTER_FLOWS_OUTSIDE]++;
        survey->counters[NIDSD_COUNTER_FLOWS_OUTSIDE_IPV6] += tuple->ip_version == 6;
        tally_networks(survey, tuple);
    }
}

/* It has no secret seed, so that every run forgets the same connections. Never 0. */
static uint64_t hash_from(const struct nidsd_tuple *tuple, size_t client)
{
    uint64_t hash = 0;
    for (size_t end = 0; end < 2; end++) {
        const uint64_t *words = tuple->addresses[end ^ client].words;
        hash = nidsd_hash_word(hash, words[0] ^ tuple->ports[end ^ client]);
        hash = nidsd_hash_word(hash, words[1]);
    }
    return hash | 1;
}

static uint32_t *idle_place(struct nidsd_survey *survey, uint64_t hash)
{
    return &survey->idle[(hash >> 32) % NIDSD_SURVEY_IDLE];
}

/* An unanswered SYN or a stray segment is no sign of a missing direction. */
static bool is_one_way(const struct nidsd_flow *flow)
{
    return (flow->packets[0] == 0 || flow->packets[1] == 0) &&
           flow->packets[0] + flow->packets[1] > 1 &&
           ((flow->tcp_flags[0] | flow->tcp_flags[1]) & NIDSD_TCP_ACK);
}

void nidsd_survey_ended_flow(struct nidsd_survey *survey, const struct nidsd_flow *flow,
                             enum nidsd_flow_end reason)
{
    survey->counters[NIDSD_COUNTER_FLOWS_HALF_TAGGED] += flow->untagged != 0;
    if (!flow->tcp)
        return;
    survey->counters[NIDSD_COUNTER_TCP_ONE_WAY] += is_one_way(flow);
    if (reason == NIDSD_FLOW_END_TIMEOUT && flow->state == NIDSD_FLOW_ESTABLISHED) {
        uint64_t hash = hash_from(&flow->tuple, 0);
        *idle_place(survey, hash) = (uint32_t)hash;
    }
}

bool nidsd_survey_resumes(struct nidsd_survey *survey, const struct nidsd_tuple *tuple,
                          enum nidsd_direction *direction)
{
    for (size_t client = 0; client < 2; client++) {
        uint64_t hash = hash_from(tuple, client);
        uint32_t *place = idle_place(survey, hash);
        if (*place == (uint32_t)hash) {
            *place = 0;
            *direction = client;
            survey->counters[NIDSD_COUNTER_TCP_RESUMED]++;
            return true;
        }
    }
    return false;
}
