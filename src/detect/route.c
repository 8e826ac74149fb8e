#include "detect/route.h"

#include <stdlib.h>

static void note_look_ups(const struct nidsd_index *index, struct nidsd_route *routes)
{
    for (size_t i = 0; i < index->looked_up.count; i++)
        routes[index->looked_up.items[i].rule].literal.use = NIDSD_LITERAL_LOOKUP;
}

/* Notes what only the plan can tell: which look-ups found room, and which rules are in no index. */
static void note_places(const struct nidsd_plan *plan, struct nidsd_route *routes)
{
    note_look_ups(&plan->payload, routes);
    for (size_t i = 0; i < plan->field_indexes.count; i++)
        note_look_ups(plan->field_indexes.items[i], routes);
    for (size_t i = 0; i < plan->direct.count; i++)
        routes[plan->direct.items[i]].kind = NIDSD_ROUTE_EVERY_PACKET;
}

static enum nidsd_route_kind kind_of(const struct nidsd_rule *rule, bool has_literal, bool direct)
{
    if (rule->flags & NIDSD_RULE_TX_EVENT)
        return NIDSD_ROUTE_EVENT;
    if (has_literal)
        return NIDSD_ROUTE_LITERAL;
    if (rule->phase == NIDSD_PHASE_TX)
        return NIDSD_ROUTE_EVERY_TRANSACTION;
    if (rule->phase == NIDSD_PHASE_FRAME)
        return NIDSD_ROUTE_EVERY_FRAME;
    if (!direct)
        return NIDSD_ROUTE_ADDRESSES;
    if (rule->flags & NIDSD_RULE_PACKET_EVENT)
        return NIDSD_ROUTE_EVENT;
    return rule->phase == NIDSD_PHASE_IP_ONLY ? NIDSD_ROUTE_EVERY_FLOW : NIDSD_ROUTE_EVERY_PACKET;
}

/* The plan does not keep its choices of literal, so they are made again. */
struct nidsd_route *nidsd_routes_new(const struct nidsd_plan *plan)
{
    size_t count = nidsd_rules_count(plan->rules);
    struct nidsd_literal_chooser *chooser = nidsd_literal_chooser_new(plan->rules);
    struct nidsd_route *routes = chooser ? calloc(count + 1, sizeof(*routes)) : NULL;
    if (routes)
        note_places(plan, routes);
    for (size_t i = 0; routes && i < count; i++) {
        const struct nidsd_rule *rule = nidsd_rules_at(plan->rules, i);
        struct nidsd_route *route = &routes[i];
        bool looked_up = route->literal.use == NIDSD_LITERAL_LOOKUP;
        bool direct = route->kind == NIDSD_ROUTE_EVERY_PACKET;
        route->literal = nidsd_literal_choose(chooser, rule, looked_up);
        route->kind = kind_of(rule, route->literal.use != NIDSD_LITERAL_NONE, direct);
    }
    free(chooser);
    return routes;
}
