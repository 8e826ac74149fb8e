/*
 * Whether a pass rule could still apply to a flow, which makes some verdicts wait. A profile knows
 * that of the rules whose headers it settles; the others are tested here, when it matters.
 */
#include "detect/phases.h"

static bool fits(const struct nidsd_detector *detector, uint32_t index, const uint64_t *headers,
                 enum nidsd_direction direction, uint32_t apps)
{
    const struct nidsd_match *match = &detector->match;
    return nidsd_gate_fits(nidsd_gate_of(detector, index), headers) &&
           nidsd_header_fits_turned(&nidsd_rules_at(detector->plan->rules, index)->header,
                                    match->packet, direction != match->direction, apps);
}

bool nidsd_detect_may_pass_by_content(const struct nidsd_detector *detector)
{
    const struct nidsd_rule_list *rules = &detector->plan->inexact_passes;
    bool may_pass = detector->profile->passes_by_content;
    for (size_t i = 0; !may_pass && i < rules->count; i++)
        may_pass = fits(detector, rules->items[i], detector->profile->headers_of_any_app,
                        detector->match.direction, UINT32_MAX);
    return may_pass;
}

bool nidsd_detect_awaits_pass(struct nidsd_detector *detector, enum nidsd_direction direction,
                              unsigned next_stage)
{
    const struct nidsd_plan *plan = detector->plan;
    struct nidsd_flow *flow = detector->match.flow;
    const struct nidsd_profile *profile = nidsd_detect_profile(detector, flow, direction);
    if (!profile)
        return false;
    bool awaits = next_stage < profile->pass_stages;
    for (size_t i = 0; !awaits && i < plan->inexact_passes.count; i++) {
        uint32_t index = plan->inexact_passes.items[i];
        awaits = fits(detector, index, profile->headers, direction, 1U << flow->app_id) &&
                 next_stage < nidsd_plan_pass_stages(plan, index, flow->app_id, direction);
    }
    return awaits;
}
