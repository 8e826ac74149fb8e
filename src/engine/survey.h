/* What a worker learns about its traffic as a whole, from the start and the end of each flow. */
#pragma once

#include "base/ranges.h"
#include "flow/flow.h"

enum {
    NIDSD_SURVEY_NETWORKS = 16,
    NIDSD_SURVEY_IDLE = 4096,
    NIDSD_SURVEY_IPV4_PREFIX = 24,
    NIDSD_SURVEY_IPV6_PREFIX = 48,
};

struct nidsd_home_net {
    struct nidsd_ranges ranges; /* empty if it is malformed and no rule depends on it */
    size_t rules;               /* those that do */
    bool has_ipv6;
};

struct nidsd_network_tally {
    struct nidsd_address network;
    uint64_t weight; /* at most its flows; 0 for a free place */
};

/* The networks that the most flows outside HOME_NET have an end in, by Misra and Gries's method. */
struct nidsd_busy_networks {
    struct nidsd_network_tally tallies[NIDSD_SURVEY_NETWORKS];
    uint64_t flows;
};

struct nidsd_survey {
    const struct nidsd_home_net *home;
    uint64_t *counters;
    struct nidsd_busy_networks outside[2]; /* IPv4, IPv6 */
    uint32_t idle[NIDSD_SURVEY_IDLE]; /* hashes of open connections that timed out, client first */
};

struct nidsd_rules;

/* Once the rules are finished. The caller releases the ranges. */
bool nidsd_home_net_init(struct nidsd_home_net *home, const struct nidsd_rules *rules,
                         struct nidsd_error *err);

const struct nidsd_survey *nidsd_worker_survey(const struct nidsd_worker *worker);

void nidsd_survey_new_flow(struct nidsd_survey *survey, const struct nidsd_flow *flow);
void nidsd_survey_ended_flow(struct nidsd_survey *survey, const struct nidsd_flow *flow,
                             enum nidsd_flow_end reason);
/* Whether a segment without a flow goes on with a connection that timed out, and which way. */
bool nidsd_survey_resumes(struct nidsd_survey *survey, const struct nidsd_tuple *tuple,
                          enum nidsd_direction *direction);

void nidsd_busy_networks_add(struct nidsd_busy_networks *busy, struct nidsd_network_tally tally);
