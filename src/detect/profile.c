#include "detect/profile.h"

#include <stdlib.h>

#include "base/hash.h"

/* A key has two address classes and two port classes, and above them these. */
enum {
    KIND_SHIFT = 4 * NIDSD_CLASS_BITS,
    IPV6_SHIFT = KIND_SHIFT + 3,
    DIRECTION_SHIFT = IPV6_SHIFT + 1,
    APP_SHIFT = DIRECTION_SHIFT + 1,
    APP_MASK = 63,
};

enum nidsd_transport_kind nidsd_tuple_kind(const struct nidsd_tuple *tuple)
{
    if (!tuple->ip_version)
        return NIDSD_KIND_NOT_IP;
    switch (tuple->protocol) {
    case IPPROTO_TCP:
        return NIDSD_KIND_TCP;
    case IPPROTO_UDP:
        return NIDSD_KIND_UDP;
    case IPPROTO_ICMP:
        return NIDSD_KIND_ICMPV4;
    case IPPROTO_ICMPV6:
        return NIDSD_KIND_ICMPV6;
    case IPPROTO_SCTP:
        return NIDSD_KIND_SCTP;
    default:
        return NIDSD_KIND_OTHER;
    }
}

uint64_t nidsd_tuple_class(const struct nidsd_plan *plan, const struct nidsd_tuple *tuple,
                           bool has_ports)
{
    uint64_t class = 1ULL << 63 | (uint64_t)nidsd_tuple_kind(tuple) << KIND_SHIFT |
                     (uint64_t)(tuple->ip_version == 6) << IPV6_SHIFT;
    for (size_t side = 0; tuple->ip_version && side < 2; side++) {
        uint64_t address = nidsd_address_class(&plan->classifier, &tuple->addresses[side]);
        uint64_t port = has_ports ? plan->classifier.ports.class_of_port[tuple->ports[side]]
                                  : NIDSD_NO_PORT_CLASS;
        class |= address << (side * NIDSD_CLASS_BITS) | port << ((2 + side) * NIDSD_CLASS_BITS);
        if (nidsd_address_index_find(&plan->listed[NIDSD_PHASE_PACKET], &tuple->addresses[side],
                                     NULL, NULL))
            class |= NIDSD_CLASS_LISTED;
    }
    return class;
}

static struct nidsd_packet_class unpack(uint64_t key)
{
    const uint64_t mask = (1 << NIDSD_CLASS_BITS) - 1;
    struct nidsd_packet_class class = {
        .kind = key >> KIND_SHIFT & 7,
        .ipv6 = key >> IPV6_SHIFT & 1,
        .direction = key >> DIRECTION_SHIFT & 1,
        .app = key >> APP_SHIFT & APP_MASK,
    };
    for (size_t side = 0; side < 2; side++) {
        class.addresses[side ^ class.direction] = key >> (side * NIDSD_CLASS_BITS) & mask;
        class.ports[side ^ class.direction] = key >> ((2 + side) * NIDSD_CLASS_BITS) & mask;
    }
    return class;
}

/* The row may be NULL. */
static bool rows_meet(const struct nidsd_plan *plan, const uint64_t *row, const uint64_t *headers)
{
    for (size_t i = 0; row && i < plan->classifier.words; i++) {
        if (row[i] & headers[i])
            return true;
    }
    return false;
}

static uint64_t live_spots(const struct nidsd_plan *plan, const struct nidsd_index *index,
                           const uint64_t *headers)
{
    uint64_t spots = 0;
    for (size_t i = 0; i < index->spot_count; i++)
        spots |= (uint64_t)rows_meet(plan, index->spot_headers[i], headers) << i;
    return spots;
}

static enum nidsd_direct_list list_for(const struct nidsd_gate *gate)
{
    if (gate->phase == NIDSD_PHASE_IP_ONLY)
        return NIDSD_DIRECT_FIRST_PACKET;
    if (gate->phase == NIDSD_PHASE_TX)
        return NIDSD_DIRECT_TX;
    if (gate->needs & NIDSD_RULE_PACKET_EVENT)
        return NIDSD_DIRECT_WITH_EVENT;
    if (gate->needs & NIDSD_RULE_FLOW_VARIABLE)
        return NIDSD_DIRECT_WITH_VARIABLE;
    return gate->needs & NIDSD_RULE_PAYLOAD ? NIDSD_DIRECT_WITH_PAYLOAD : NIDSD_DIRECT_ALWAYS;
}

static bool take_direct(struct nidsd_profile *profile, const struct nidsd_plan *plan,
                        const struct nidsd_rule_list *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct nidsd_gate *gate = &plan->gates[rules->items[i]];
        if (!nidsd_gate_fits(gate, profile->headers))
            continue;
        uint16_t *sizes = profile->direct_sizes[list_for(gate)];
        sizes[0] = nidsd_min(sizes[0], gate->payload_sizes[0]);
        sizes[1] = nidsd_max(sizes[1], gate->payload_sizes[1]);
        if (!NIDSD_VECTOR_PUSH(&profile->direct[list_for(gate)], &rules->items[i]))
            return false;
    }
    return true;
}

static bool take_app(struct nidsd_profile *profile, const struct nidsd_plan *plan, unsigned app,
                     unsigned direction)
{
    const struct nidsd_app_plan *app_plan = &plan->apps[app][direction];
    profile->mixes_stream_and_body = rows_meet(plan, app_plan->mixing_headers, profile->headers);
    profile->scans_early =
        plan->early && rows_meet(plan, plan->early->scan_headers, profile->headers);
    profile->pass_stages = profile->field_stages = 0;
    for (size_t stage = 0; stage < NIDSD_MAX_STAGES; stage++) {
        if (rows_meet(plan, app_plan->pass_headers + stage * plan->classifier.words,
                      profile->headers))
            profile->pass_stages = stage + 1;
    }
    profile->wanted_fields = plan->rules->wanted[app].fields[direction];
    for (size_t i = 0; i < nidsd_protocols[app]->field_count; i++) {
        const uint64_t *readers = app_plan->field_headers + i * plan->classifier.words;
        profile->wanted_fields |= (uint64_t)rows_meet(plan, readers, profile->headers) << i;
    }
    for (size_t i = 0; i < app_plan->indexes.count; i++) {
        const struct nidsd_index *index = app_plan->indexes.items[i].index;
        bool scans = rows_meet(plan, index->scan_headers, profile->headers);
        struct nidsd_live_index live = {
            .index = index,
            .spots = live_spots(plan, index, profile->headers),
            .shortest = scans ? index->shortest : SIZE_MAX,
            .source = nidsd_value_source_of(app_plan->indexes.items[i].buffer, app, direction),
        };
        if (!live.spots && !scans)
            continue;
        if (!live.source.is_body)
            profile->field_stages = nidsd_max(profile->field_stages, live.source.stage + 1);
        if (!NIDSD_VECTOR_PUSH(&profile->indexes, &live))
            return false;
    }
    return take_direct(profile, plan, &app_plan->direct);
}

static bool fill(struct nidsd_profile *profile, const struct nidsd_plan *plan, uint64_t key)
{
    struct nidsd_packet_class class = unpack(key);
    size_t words = plan->classifier.words;
    if (!profile->headers)
        profile->headers = calloc(2 * words, sizeof(uint64_t));
    if (!profile->headers)
        return false;
    profile->headers_of_any_app = profile->headers + words;
    nidsd_classifier_headers(&plan->classifier, &class, profile->headers,
                             profile->headers_of_any_app);

    /* A stream's hits are kept for the protocol that it may turn out to have. */
    bool may_change = class.kind == NIDSD_KIND_TCP && class.app < NIDSD_APP_FIRST;
    profile->look_up_group = nidsd_group_of_transport(&class);
    profile->scan_group =
        nidsd_group_to_scan(&plan->groups, &plan->payload, &class,
                            may_change ? profile->headers_of_any_app : profile->headers);
    const uint64_t *possible =
        class.app == NIDSD_APP_UNKNOWN ? profile->headers_of_any_app : profile->headers;
    profile->scans_payload = rows_meet(plan, plan->payload.scan_headers, possible);
    profile->passes_by_content =
        rows_meet(plan, plan->content_pass_headers, profile->headers_of_any_app);
    profile->reads_stream = rows_meet(plan, plan->stream_headers, possible);
    profile->payload_spots = live_spots(plan, &plan->payload, profile->headers);
    profile->indexes.count = 0;
    for (size_t i = 0; i < NIDSD_DIRECT_LISTS; i++) {
        profile->direct[i].count = 0;
        profile->direct_sizes[i][0] = UINT16_MAX;
        profile->direct_sizes[i][1] = 0;
    }
    return take_direct(profile, plan, &plan->direct) &&
           take_app(profile, plan, class.app, class.direction);
}

/* Makes the key the set's first. Its second is either that key already, or gives way. */
static __attribute__((noinline)) const struct nidsd_profile *
bring_forward(struct nidsd_profiles *profiles, struct nidsd_profile_set *set, uint64_t key)
{
    if (!set->profiles[1])
        set->profiles[1] = &profiles->store[profiles->used++];
    if (set->keys[1] != key) {
        set->keys[1] = 0;
        if (!fill(set->profiles[1], profiles->plan, key))
            return NULL;
    }
    *set =
        (struct nidsd_profile_set){ { key, set->keys[0] }, { set->profiles[1], set->profiles[0] } };
    return set->profiles[0];
}

const struct nidsd_profile *nidsd_profile_get(struct nidsd_profiles *profiles, uint64_t tuple_class,
                                              enum nidsd_direction direction, unsigned app)
{
    uint64_t key = (tuple_class & ~NIDSD_CLASS_LISTED) | (uint64_t)direction << DIRECTION_SHIFT |
                   (uint64_t)app << APP_SHIFT;
    struct nidsd_profile_set *set = &profiles->sets[nidsd_hash_word(0, key) % NIDSD_PROFILE_SETS];
    return set->keys[0] == key ? set->profiles[0] : bring_forward(profiles, set, key);
}

void nidsd_profiles_release(struct nidsd_profiles *profiles)
{
    for (size_t i = 0; i < profiles->used; i++) {
        struct nidsd_profile *profile = &profiles->store[i];
        free(profile->headers);
        free(profile->indexes.items);
        for (size_t list = 0; list < NIDSD_DIRECT_LISTS; list++)
            free(profile->direct[list].items);
    }
}
