#include "flow/table.h"

#include <netinet/ip_icmp.h>

#include "flow/copies.h"
#include "flow/variables.h"
#include "flow/wheel.h"

enum {
    FIRST_SLOTS = 1024,
    MAX_PROBES = 1024,
    MAX_TWINS = 8,     /* flows of one tuple on different VLANs that may share a hash */
    RESERVED_PART = 8, /* of the memory, for the variables of the flows that are there */
};

bool nidsd_flow_table_init(struct nidsd_flow_table *table, const struct nidsd_settings *settings,
                           size_t memcap, uint64_t seed)
{
    *table = (struct nidsd_flow_table){
        .mask = FIRST_SLOTS - 1,
        .track_vlan = nidsd_setting(settings, NIDSD_SETTING_TRACK_VLAN),
        .track_depth = nidsd_setting(settings, NIDSD_SETTING_TRACK_TUNNEL_LEVEL),
        .shelf.size = sizeof(struct nidsd_flow),
        .pool.huge_pages = nidsd_setting(settings, NIDSD_SETTING_HUGE_PAGES),
        .settings = settings,
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(table->seeds); i++)
        table->seeds[i] = nidsd_hash_word(seed, i + 1) | 1;
    table->slots = nidsd_pool_take_zeroed(&table->pool, FIRST_SLOTS * sizeof(*table->slots));
    table->pool.limit = memcap ? table->pool.used + memcap : 0;
    return table->slots != NULL;
}

void nidsd_flow_table_release(struct nidsd_flow_table *table)
{
    nidsd_pool_give(&table->pool, table->slots, (table->mask + 1) * sizeof(*table->slots));
    nidsd_pool_drain(&table->pool);
    nidsd_shelf_release(&table->shelf);
}

/* The type that answers an ICMP request, or that an answer belongs to; else the type itself. */
static uint8_t icmp_counterpart(uint8_t protocol, uint8_t type)
{
    static const uint8_t v4[][2] = { { 8, 0 }, { 10, 9 }, { 13, 14 }, { 15, 16 }, { 17, 18 } };
    static const uint8_t v6[][2] = {
        { 128, 129 }, { 130, 131 }, { 133, 134 }, { 135, 136 }, { 139, 140 },
    };
    const uint8_t(*pairs)[2] = protocol == IPPROTO_ICMP ? v4 : v6;
    for (size_t i = 0; i < NIDSD_COUNT_OF(v4); i++) {
        if (pairs[i][0] == type || pairs[i][1] == type)
            return pairs[i][pairs[i][0] == type];
    }
    return type;
}

static bool is_icmpv4_error(const struct nidsd_packet *packet)
{
    uint8_t type = packet->icmp.type;
    return packet->tuple.protocol == IPPROTO_ICMP &&
           (type == ICMP_DEST_UNREACH || type == ICMP_SOURCE_QUENCH || type == ICMP_REDIRECT ||
            type == ICMP_TIME_EXCEEDED || type == ICMP_PARAMETERPROB);
}

static uint64_t hash_end(const uint64_t seeds[3], const struct nidsd_tuple *tuple, size_t side)
{
    const uint64_t *words = tuple->addresses[side].words;
    uint64_t address = nidsd_hash_mix(words[0] ^ seeds[0], words[1] ^ seeds[1]);
    return nidsd_hash_mix(address ^ tuple->ports[side], seeds[2]);
}

static bool is_tagged(const struct nidsd_packet *packet)
{
    static const uint16_t none[NIDSD_MAX_VLANS];
    return memcmp(packet->vlans, none, sizeof(none)) != 0;
}

static uint64_t hash_tags(uint64_t hash, const struct nidsd_packet *packet)
{
    return nidsd_hash_bytes(hash, nidsd_slice_of(packet->vlans, sizeof(packet->vlans)));
}

static bool is_tracked_tunnel(const struct nidsd_flow_table *table, const struct nidsd_tuple *tuple)
{
    if (tuple->protocol != IPPROTO_IPIP && tuple->protocol != IPPROTO_IPV6)
        return false;
    if (tuple->ip_version == 4)
        return nidsd_setting(table->settings, NIDSD_SETTING_TRACK_IP_IN_IPV4);
    return nidsd_setting(table->settings, tuple->protocol == IPPROTO_IPIP
                                              ? NIDSD_SETTING_TRACK_IPV4_IN_IPV6
                                              : NIDSD_SETTING_TRACK_IPV6_IN_IPV6);
}

static void complete_portless_key(const struct nidsd_flow_table *table,
                                  const struct nidsd_packet *packet, struct nidsd_flow_key *key)
{
    uint16_t *ports = key->tuple.ports;
    if (packet->flags & NIDSD_PACKET_ICMP_ERROR) {
        key->tuple = packet->quoted;
        key->only_joins = true;
    } else if (nidsd_packet_is_icmp(packet)) {
        key->exists = !is_icmpv4_error(packet);
        ports[0] = packet->icmp.type;
        ports[1] = icmp_counterpart(packet->tuple.protocol, packet->icmp.type);
    } else if (nidsd_packet_is(packet, IPPROTO_ESP)) {
        ports[0] = packet->esp_spi >> 16;
        ports[1] = packet->esp_spi;
    } else {
        key->exists = is_tracked_tunnel(table, &packet->tuple) &&
                      !(packet->flags & (NIDSD_PACKET_FRAGMENT | NIDSD_PACKET_INVALID));
    }
}

void nidsd_flow_key_of(const struct nidsd_flow_table *table, const struct nidsd_packet *packet,
                       struct nidsd_flow_key *key)
{
    key->tuple = packet->tuple;
    key->exists = true;
    key->only_joins = false;
    if (!(packet->flags & NIDSD_PACKET_PORTS))
        complete_portless_key(table, packet, key);
    uint64_t hash = hash_end(table->seeds, &key->tuple, 0) + hash_end(table->seeds, &key->tuple, 1);
    /* With one round after the port, a key in 200 would put a host's next ports in one run. */
    hash = nidsd_hash_mix(hash + key->tuple.protocol, table->seeds[0]);
    if (table->track_vlan == NIDSD_YES && packet->vlan_count)
        hash = hash_tags(hash, packet);
    key->hash = key->guess = (uint32_t)hash;
}

/* 0 if that side of the flow sent the packet. */
static inline uint64_t difference(const struct nidsd_tuple *flow, const struct nidsd_tuple *packet,
                                  size_t side)
{
    uint64_t bits = 0;
    for (size_t end = 0; end < 2; end++) {
        const uint64_t *known = flow->addresses[end ^ side].words;
        const uint64_t *seen = packet->addresses[end].words;
        bits |= (known[0] ^ seen[0]) | (known[1] ^ seen[1]) |
                (flow->ports[end ^ side] ^ packet->ports[end]);
    }
    return bits;
}

/* A direction may go without the other's tags, if it does so from its first packet on. */
static bool may_join(const struct nidsd_flow *flow, const struct nidsd_packet *packet, size_t side)
{
    if (flow->packets[side])
        return (flow->untagged >> side & 1) && !packet->vlans[0];
    return !flow->vlans[0] || !packet->vlans[0];
}

static void join(struct nidsd_flow *flow, const struct nidsd_packet *packet, size_t side)
{
    flow->untagged = 1 << (packet->vlans[0] ? !side : side);
    if (packet->vlans[0])
        memcpy(flow->vlans, packet->vlans, sizeof(flow->vlans));
}

static inline bool has_tuple(const struct nidsd_flow *flow, const struct nidsd_tuple *tuple,
                             size_t *side)
{
    *side = difference(&flow->tuple, tuple, 0) != 0;
    return difference(&flow->tuple, tuple, *side) == 0 && flow->tuple.protocol == tuple->protocol &&
           flow->tuple.ip_version == tuple->ip_version;
}

/* The slot's flow if it has the packet's tuple, whatever its VLAN tags. */
static inline struct nidsd_flow *flow_in(const struct nidsd_flow_table *table, size_t at,
                                         const struct nidsd_flow_key *key,
                                         const struct nidsd_packet *packet, size_t *side)
{
    const struct nidsd_flow_slot *slot = &table->slots[at & table->mask];
    struct nidsd_flow *flow = slot->flow;
    if (slot->hash != key->hash || !flow || !has_tuple(flow, &key->tuple, side) ||
        (table->track_depth && flow->depth != packet->depth))
        return NULL;
    *side ^= key->only_joins; /* an error travels against the packet that it quotes */
    return flow;
}

static bool tags_agree(const struct nidsd_flow_table *table, const struct nidsd_flow *flow,
                       const struct nidsd_packet *packet)
{
    return memcmp(flow->vlans, packet->vlans, sizeof(flow->vlans)) == 0 ||
           table->track_vlan == NIDSD_NO;
}

static struct nidsd_flow *search_by_tags(const struct nidsd_flow_table *table,
                                         struct nidsd_flow_key key,
                                         const struct nidsd_packet *packet,
                                         enum nidsd_direction *direction)
{
    key.hash = (uint32_t)hash_tags(table->seeds[0] ^ key.hash, packet);
    for (size_t at = key.hash; table->slots[at & table->mask].flow; at++) {
        size_t side;
        struct nidsd_flow *flow = flow_in(table, at, &key, packet, &side);
        if (flow && tags_agree(table, flow, packet)) {
            *direction = side;
            return flow;
        }
    }
    return NULL;
}

static struct nidsd_flow *search(struct nidsd_flow_table *table, const struct nidsd_flow_key *key,
                                 const struct nidsd_packet *packet, enum nidsd_direction *direction)
{
    struct nidsd_flow *joinable = NULL;
    for (size_t at = key->hash; table->slots[at & table->mask].flow; at++) {
        size_t side;
        struct nidsd_flow *flow = flow_in(table, at, key, packet, &side);
        if (!flow)
            continue;
        if (tags_agree(table, flow, packet)) {
            *direction = side;
            return flow;
        }
        if (!joinable && table->track_vlan == NIDSD_AUTO && may_join(flow, packet, side)) {
            *direction = side;
            joinable = flow;
        }
    }
    struct nidsd_flow *twin = table->has_twins && is_tagged(packet)
                                  ? search_by_tags(table, *key, packet, direction)
                                  : NULL;
    if (twin)
        return twin;
    if (joinable)
        join(joinable, packet, *direction);
    return joinable;
}

struct nidsd_flow *nidsd_flow_find(struct nidsd_flow_table *table, const struct nidsd_flow_key *key,
                                   const struct nidsd_packet *packet,
                                   enum nidsd_direction *direction)
{
    size_t side;
    struct nidsd_flow *flow = flow_in(table, key->guess, key, packet, &side);
    if (!flow || !tags_agree(table, flow, packet))
        return search(table, key, packet, direction);
    *direction = side;
    return flow;
}

static struct nidsd_flow_slot *free_slot(struct nidsd_flow_slot *slots, size_t mask, uint32_t hash,
                                         size_t max_probes)
{
    for (size_t probe = 0; probe < max_probes; probe++) {
        if (!slots[(hash + probe) & mask].flow)
            return &slots[(hash + probe) & mask];
    }
    return NULL;
}

static bool grow(struct nidsd_flow_table *table)
{
    size_t mask = 2 * table->mask + 1;
    struct nidsd_flow_slot *slots =
        nidsd_pool_take_zeroed(&table->pool, (mask + 1) * sizeof(*slots));
    if (!slots)
        return false;
    for (size_t i = 0; i <= table->mask; i++) {
        if (table->slots[i].flow)
            *free_slot(slots, mask, table->slots[i].hash, SIZE_MAX) = table->slots[i];
    }
    nidsd_pool_give(&table->pool, table->slots, (table->mask + 1) * sizeof(*slots));
    nidsd_pool_drain(&table->pool);
    table->slots = slots;
    table->mask = mask;
    return true;
}

static uint64_t id_of(const struct nidsd_flow *flow)
{
    uint64_t id = nidsd_hash_word(flow->first_ns, flow->depth << 8 | flow->tuple.protocol);
    for (size_t side = 0; side < 2; side++) {
        id = nidsd_hash_word(id, flow->tuple.addresses[side].words[0]);
        id = nidsd_hash_word(id, flow->tuple.addresses[side].words[1]);
        id = nidsd_hash_word(id, (uint64_t)flow->vlans[side] << 16 | flow->tuple.ports[side]);
    }
    return id >> 13;
}

static bool has_spare_slots(const struct nidsd_flow_table *table)
{
    return 4 * table->count <= 3 * table->mask;
}

bool nidsd_flow_table_is_full(const struct nidsd_flow_table *table)
{
    const struct nidsd_pool *pool = &table->pool;
    return !has_spare_slots(table) ||
           (pool->limit &&
            pool->used + sizeof(struct nidsd_flow) + pool->limit / RESERVED_PART > pool->limit);
}

bool nidsd_flow_variables_are_full(const struct nidsd_flow_table *table)
{
    const struct nidsd_pool *pool = &table->pool;
    return pool->limit &&
           pool->used + table->shelf.idle + pool->limit / RESERVED_PART / 2 > pool->limit;
}

/* A hash leaves the tags out, so that directions can join, until that would make a long run. */
static uint32_t hash_to_file_under(struct nidsd_flow_table *table, uint32_t hash,
                                   const struct nidsd_packet *packet)
{
    if (table->track_vlan != NIDSD_AUTO || !is_tagged(packet))
        return hash;
    size_t twins = 0;
    for (size_t at = hash; table->slots[at & table->mask].flow; at++)
        twins += table->slots[at & table->mask].hash == hash;
    if (twins < MAX_TWINS)
        return hash;
    table->has_twins = true;
    return (uint32_t)hash_tags(table->seeds[0] ^ hash, packet);
}

struct nidsd_flow *nidsd_flow_add(struct nidsd_flow_table *table, const struct nidsd_flow_key *key,
                                  const struct nidsd_packet *packet)
{
    if (2 * table->count > table->mask && !grow(table) && !has_spare_slots(table))
        return NULL;
    uint32_t hash = hash_to_file_under(table, key->hash, packet);
    struct nidsd_flow_slot *slot = free_slot(table->slots, table->mask, hash, MAX_PROBES);
    struct nidsd_flow *flow = slot ? nidsd_shelf_take(&table->shelf, &table->pool) : NULL;
    if (!flow)
        return NULL;
    *flow = (struct nidsd_flow){
        .tuple = key->tuple,
        .depth = packet->depth,
        .interface = packet->frame ? packet->frame->interface : 0,
        .hash = hash,
        .first_ns = packet->time_ns,
        .last_ns = packet->time_ns,
        .active_second = nidsd_steady_time(table->clock, packet->time_ns) / NIDSD_NS_PER_SECOND,
    };
    memcpy(flow->vlans, packet->vlans, sizeof(flow->vlans));
    flow->own_id = id_of(flow);
    *slot = (struct nidsd_flow_slot){ flow, hash, (uint32_t)flow->own_id };
    table->count++;
    nidsd_flow_schedule(table, flow);
    return flow;
}

void nidsd_flow_remove(struct nidsd_flow_table *table, struct nidsd_flow *flow)
{
    size_t hole = flow->hash & table->mask;
    while (table->slots[hole].flow != flow)
        hole = (hole + 1) & table->mask;
    /* Later slots move up, unless that would put them before their home. */
    for (size_t at = (hole + 1) & table->mask; table->slots[at].flow; at = (at + 1) & table->mask) {
        if (((at - table->slots[at].hash) & table->mask) >= ((at - hole) & table->mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].flow = NULL;
    table->count--;
    nidsd_flow_unschedule(table, flow);
    nidsd_variables_release(&table->pool, &flow->variables);
    if (flow->flags & NIDSD_FLOW_MIRRORED)
        nidsd_copies_release(&table->pool, flow);
    nidsd_shelf_give(&table->shelf, &table->pool, flow);
}
