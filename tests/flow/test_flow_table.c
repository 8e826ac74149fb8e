#include "flow/table.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

static const uint64_t epoch = 1700000000;

struct rig {
    struct nidsd_settings *settings;
    struct nidsd_flow_table table;
    enum nidsd_direction direction; /* of the last packet that was looked up */
};

static uint64_t at(int64_t second)
{
    return (epoch + second) * NIDSD_NS_PER_SECOND;
}

static void open_table(struct rig *rig, const char *vlan_tracking, size_t memcap)
{
    struct nidsd_error err;
    rig->settings = nidsd_settings_new();
    assert_true(nidsd_settings_set(rig->settings, "vlan.use-for-tracking", vlan_tracking, &err));
    assert_true(nidsd_flow_table_init(&rig->table, rig->settings, memcap, 1));
    assert_null(nidsd_flow_next_expired(&rig->table, at(0)));
}

static size_t expire(struct rig *rig, int64_t second)
{
    size_t count = 0;
    for (struct nidsd_flow *flow; (flow = nidsd_flow_next_expired(&rig->table, at(second)));
         count++)
        nidsd_flow_remove(&rig->table, flow);
    return count;
}

static void close_table(struct rig *rig)
{
    expire(rig, 1000000);
    assert_int_equal(rig->table.count, 0);
    nidsd_flow_table_release(&rig->table);
    assert_int_equal(rig->table.pool.used, 0);
    nidsd_settings_free(rig->settings);
}

static struct nidsd_packet datagram(uint16_t client_port, enum nidsd_direction direction,
                                    uint16_t vlan)
{
    struct nidsd_packet packet = {
        .tuple = { .protocol = IPPROTO_UDP, .ip_version = 6 },
        .time_ns = at(0),
        .flags = NIDSD_PACKET_TRANSPORT | NIDSD_PACKET_PORTS,
        .vlans = { vlan },
        .vlan_count = vlan != 0,
    };
    packet.tuple.addresses[direction].words[0] = 1;
    packet.tuple.ports[direction] = client_port;
    return packet;
}

static struct nidsd_flow *find(struct rig *rig, struct nidsd_packet packet)
{
    struct nidsd_flow_key key;
    nidsd_flow_key_of(&rig->table, &packet, &key);
    struct nidsd_flow *flow = nidsd_flow_find(&rig->table, &key, &packet, &rig->direction);
    if (flow)
        flow->packets[rig->direction]++;
    return flow;
}

static struct nidsd_flow *add(struct rig *rig, struct nidsd_packet packet)
{
    struct nidsd_flow_key key;
    nidsd_flow_key_of(&rig->table, &packet, &key);
    struct nidsd_flow *flow = nidsd_flow_add(&rig->table, &key, &packet);
    if (flow)
        flow->packets[NIDSD_TO_SERVER]++;
    return flow;
}

static void flows_are_found_through_growth_and_removal(void **state)
{
    static struct nidsd_flow *flows[10000];
    struct rig rig;
    uint64_t seed = 0;
    open_table(&rig, "auto", 0);
    for (size_t step = 0; step < 100000; step++) {
        uint16_t port = random_below(&seed, NIDSD_COUNT_OF(flows));
        enum nidsd_direction direction = random_below(&seed, 2);
        assert_ptr_equal(find(&rig, datagram(port, direction, 0)), flows[port]);
        if (flows[port]) {
            assert_int_equal(rig.direction, direction);
            nidsd_flow_remove(&rig.table, flows[port]);
            flows[port] = NULL;
        } else {
            flows[port] = add(&rig, datagram(port, NIDSD_TO_SERVER, 0));
        }
    }
    assert_true(rig.table.mask > 8000);
    close_table(&rig);
}

static void flows_expire_by_state_and_last_packet(void **state)
{
    struct rig rig;
    open_table(&rig, "auto", 0);
    add(&rig, datagram(1, NIDSD_TO_SERVER, 0));
    nidsd_flow_note_stamp(&rig.table, add(&rig, datagram(2, NIDSD_TO_SERVER, 0)), at(20));
    nidsd_flow_set_state(&rig.table, add(&rig, datagram(3, NIDSD_TO_SERVER, 0)),
                         NIDSD_FLOW_ESTABLISHED);
    for (int64_t second = 1; second < 2000; second++)
        assert_int_equal(expire(&rig, second), second == 31 || second == 51 || second == 301);
    close_table(&rig);
}

static void the_wheel_follows_a_clock_that_stays_back(void **state)
{
    struct rig rig;
    open_table(&rig, "auto", 0);
    add(&rig, datagram(1, NIDSD_TO_SERVER, 0));
    assert_int_equal(expire(&rig, -5000), 0);
    struct nidsd_packet early = datagram(2, NIDSD_TO_SERVER, 0);
    early.time_ns = at(-4990);
    add(&rig, early);
    assert_int_equal(expire(&rig, -4950), 1);
    assert_non_null(find(&rig, datagram(1, NIDSD_TO_SERVER, 0)));
    close_table(&rig);
}

/* Its ends have sent so many packets, and so many of them have sent data. */
static struct nidsd_flow *add_at(struct rig *rig, uint16_t port, uint64_t time_ns, uint64_t packets,
                                 size_t speakers)
{
    struct nidsd_packet packet = datagram(port, NIDSD_TO_SERVER, 0);
    packet.time_ns = time_ns;
    struct nidsd_flow *flow = add(rig, packet);
    flow->packets[NIDSD_TO_CLIENT] = packets - 1;
    for (size_t side = 0; side < speakers; side++)
        flow->tcp_flags[side] = NIDSD_TCP_PSH;
    if (packets > 1)
        nidsd_flow_set_state(&rig->table, flow, NIDSD_FLOW_ESTABLISHED);
    return flow;
}

/*
 * Floods a table whose first half, by port, are flows in which both ends spoke. Every 50th of the
 * flood is unanswered. Returns a digest of the order of the victims.
 */
static uint64_t flood(size_t capacity, uint64_t packets, size_t speakers, uint64_t seed)
{
    struct rig rig = { nidsd_settings_new() };
    assert_true(nidsd_flow_table_init(&rig.table, rig.settings, 0, seed));
    assert_null(nidsd_flow_next_expired(&rig.table, at(0)));
    uint64_t digest = 0;
    for (size_t port = 0; port < 4 * capacity; port++) {
        uint64_t now = at(0) + port * 1000;
        if (rig.table.count == capacity) {
            struct nidsd_flow *victim =
                nidsd_flow_least_valuable(&rig.table, NIDSD_SHORT_OF_FLOWS, now);
            assert_in_range(victim->tuple.ports[0], capacity / 2, port - capacity / 32);
            digest = nidsd_hash_word(digest, victim->tuple.ports[0]);
            nidsd_flow_remove(&rig.table, victim);
        }
        if (port < capacity / 2)
            add_at(&rig, port, now, 6, 2);
        else
            add_at(&rig, port, now, port % 50 ? packets : 1, speakers);
    }
    assert_null(nidsd_flow_least_valuable(&rig.table, NIDSD_SHORT_OF_SESSIONS, at(1)));
    close_table(&rig);
    return digest;
}

static void a_flood_costs_neither_talkers_nor_newcomers(void **state)
{
    flood(200, 1, 0, 1);
    flood(200, 3, 0, 1);
    flood(200, 5, 1, 1);
}

static void the_hash_key_does_not_change_the_victims(void **state)
{
    const size_t sampled = 5000;
    assert_int_equal(flood(sampled, 3, 0, 1), flood(sampled, 3, 0, 2));
}

static void among_equals_the_idler_half_goes(void **state)
{
    struct rig rig;
    open_table(&rig, "auto", 0);
    for (uint16_t port = 0; port < 128; port++)
        add_at(&rig, port, at(port), 6, 2);
    for (size_t i = 0; i < 32; i++) {
        struct nidsd_flow *victim =
            nidsd_flow_least_valuable(&rig.table, NIDSD_SHORT_OF_FLOWS, at(128));
        assert_in_range(victim->tuple.ports[0], 0, 64);
        /* The hand must not be left on a flow that ends by itself. */
        nidsd_flow_remove(&rig.table, victim);
        if (i % 8 == 0 && rig.table.hands[NIDSD_SHORT_OF_FLOWS].next)
            nidsd_flow_remove(&rig.table, rig.table.hands[NIDSD_SHORT_OF_FLOWS].next);
    }
    close_table(&rig);
}

static void one_tuple_on_many_vlans_makes_no_long_run(void **state)
{
    static struct nidsd_flow *flows[2000];
    struct rig rig;
    open_table(&rig, "auto", 0);
    for (size_t vlan = 1; vlan < NIDSD_COUNT_OF(flows); vlan++)
        assert_non_null(flows[vlan] = add(&rig, datagram(1, NIDSD_TO_SERVER, vlan)));
    for (size_t vlan = 1; vlan < NIDSD_COUNT_OF(flows); vlan += 2)
        nidsd_flow_remove(&rig.table, flows[vlan]);
    for (size_t vlan = 1; vlan < NIDSD_COUNT_OF(flows); vlan++)
        assert_ptr_equal(find(&rig, datagram(1, NIDSD_TO_CLIENT, vlan)),
                         vlan % 2 ? NULL : flows[vlan]);
    for (size_t slot = 0; slot <= rig.table.mask; slot++) {
        if (rig.table.slots[slot].flow)
            assert_in_range((slot - rig.table.slots[slot].hash) & rig.table.mask, 0, 64);
    }
    close_table(&rig);
}

static void vlans_keep_flows_apart_as_the_setting_says(void **state)
{
    static const struct {
        const char *tracking;
        uint16_t vlans[2];
        bool joins;
    } cases[] = {
        { "no", { 1, 2 }, true },    { "yes", { 1, 1 }, true },  { "yes", { 1, 0 }, false },
        { "auto", { 1, 2 }, false }, { "auto", { 1, 0 }, true }, { "auto", { 0, 1 }, true },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct rig rig;
        open_table(&rig, cases[i].tracking, 0);
        struct nidsd_flow *flow = add(&rig, datagram(1, NIDSD_TO_SERVER, cases[i].vlans[0]));
        for (size_t round = 0; round < 2; round++) {
            assert_ptr_equal(find(&rig, datagram(1, NIDSD_TO_CLIENT, cases[i].vlans[1])),
                             cases[i].joins ? flow : NULL);
            assert_ptr_equal(find(&rig, datagram(1, NIDSD_TO_SERVER, cases[i].vlans[0])), flow);
        }
        close_table(&rig);
    }
}

static void the_same_vlan_is_preferred_to_a_join(void **state)
{
    struct rig rig;
    open_table(&rig, "auto", 0);
    add(&rig, datagram(1, NIDSD_TO_SERVER, 7));
    assert_null(find(&rig, datagram(1, NIDSD_TO_SERVER, 0)));
    struct nidsd_flow *untagged = add(&rig, datagram(1, NIDSD_TO_SERVER, 0));
    assert_ptr_equal(find(&rig, datagram(1, NIDSD_TO_CLIENT, 0)), untagged);
    close_table(&rig);
}

static void an_icmp_error_starts_no_flow(void **state)
{
    struct rig rig;
    open_table(&rig, "auto", 0);
    struct nidsd_flow *flow = add(&rig, datagram(1, NIDSD_TO_SERVER, 0));
    struct nidsd_packet error = { .tuple.protocol = IPPROTO_ICMP,
                                  .flags = NIDSD_PACKET_TRANSPORT,
                                  .icmp.type = 11 };
    struct nidsd_flow_key key;
    nidsd_flow_key_of(&rig.table, &error, &key);
    assert_false(key.exists);
    error.flags |= NIDSD_PACKET_ICMP_ERROR;
    error.quoted = flow->tuple;
    assert_ptr_equal(find(&rig, error), flow);
    assert_int_equal(rig.direction, NIDSD_TO_CLIENT);
    close_table(&rig);
}

static void consecutive_ports_spread_out_under_any_key(void **state)
{
    const size_t slots = 1024;
    const size_t longest_run = 128;
    struct rig rig = { nidsd_settings_new() };
    for (uint64_t seed = 0; seed < 2000; seed++) {
        assert_true(nidsd_flow_table_init(&rig.table, rig.settings, 0, seed));
        for (size_t port = 0; port < slots / 2; port++)
            assert_non_null(add(&rig, datagram(40000 + port, NIDSD_TO_SERVER, 0)));
        for (size_t slot = 0; slot < slots; slot++) {
            const struct nidsd_flow_slot *held = &rig.table.slots[slot];
            if (held->flow && (slot - held->hash) % slots > longest_run)
                fail_msg("key %zu", (size_t)seed);
        }
        expire(&rig, 1000000);
        nidsd_flow_table_release(&rig.table);
    }
    nidsd_settings_free(rig.settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flows_are_found_through_growth_and_removal),
        cmocka_unit_test(consecutive_ports_spread_out_under_any_key),
        cmocka_unit_test(flows_expire_by_state_and_last_packet),
        cmocka_unit_test(the_wheel_follows_a_clock_that_stays_back),
        cmocka_unit_test(a_flood_costs_neither_talkers_nor_newcomers),
        cmocka_unit_test(the_hash_key_does_not_change_the_victims),
        cmocka_unit_test(among_equals_the_idler_half_goes),
        cmocka_unit_test(one_tuple_on_many_vlans_makes_no_long_run),
        cmocka_unit_test(vlans_keep_flows_apart_as_the_setting_says),
        cmocka_unit_test(the_same_vlan_is_preferred_to_a_join),
        cmocka_unit_test(an_icmp_error_starts_no_flow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
