/*
 * Whatever the frames and the settings, each frame is counted once and gets one verdict, memory
 * stays within its caps and all comes back, and every flow that is opened is ended.
 */
#include "tests/support/test.h"

#include "decode/packet.h"
#include "engine/usage.h"
#include "engine/worker.h"
#include "tests/properties/rounds.h"
#include "tests/properties/traffic/delivery.h"
#include "tests/properties/traffic/packets.h"
#include "tests/support/engine_rig.h"

enum {
    ROUNDS = 30,
    CONVERSATIONS = 8,
    MAX_PACKETS = 150, /* of each */
    MAX_BURST = 40,
    ETHERNET = 1,
    RAW_IP = 101,
};

static const char *const rules[] = {
    "alert tcp any any -> any any (content:\"plain\"; flowbits:set,a; sid:1;)\n",
    "drop http any any -> any any (file.data; content:\"near\"; sid:2;)\n",
    "reject tcp any any -> any any (content:\"hint\"; sid:3;)\n",
    "pass tcp any any -> any any (content:\"nocase\"; sid:4;)\n",
    "alert tcp any any -> any any (content:\"jump\"; bypass; sid:5;)\n",
    "drop udp any any -> any any (content:\"example\"; sid:6;)\n",
    "alert smb any any -> any any (file.data; pcre:\"/(a|b|ab)*z/\"; sid:7;)\n",
    "alert smtp any any -> any any (file.data; content:\"run\"; filesize:>9; sid:8;)\n",
    "drop ip any any -> any any (ip_proto:47; ttl:>64; sid:9;)\n",
    "alert http any any -> any any (http.uri; pcre:\"/(a.*)/,flow:a\"; sid:10;)\n",
    "alert http1 any any -> any any (frame:http1.request; content:\"Host\"; sid:11;)\n",
    "alert tcp any any -> any any (flags:S; tag:session,5,packets; sid:12;)\n",
    "drop ip any any -> any any (fragbits:M; ip_proto:17; sid:13;)\n",
    "alert tls any any -> any any (ja3.hash; content:\"0\"; sid:14;)\n",
};

#define POLICIES "drop-packet|drop-flow|reject|pass-packet|pass-flow|bypass|auto"

static const char *const choices[][2] = {
    { "defrag.memcap", "100|1000|8000" },
    { "flow.memcap", "600|2000|8000" },
    { "stream.memcap", "100|700|2000" },
    { "stream.reassembly.memcap", "100|3000|20000" },
    { "app-layer.memcap", "100|3000|20000|100000" },
    { "stream.reassembly.depth", "0|1|300|3000" },
    { "stream.reassembly.look-back", "0|9" },
    { "stream.reassembly.urgent.policy", "inline|gap|drop" },
    { "stream.bypass", "yes" },
    { "stream.midstream", "no" },
    { "stream.async-oneside", "no" },
    { "stream.inline", "no|yes" },
    { "stream.drop-invalid", "no|yes" },
    { "stream.checksum-validation", "no|yes" },
    { "stream.midstream-policy", POLICIES },
    { "exception-policy", POLICIES },
    { "flow.skip-duplicates", "no|yes" },
    { "flow-timeouts.tcp.established", "1" },
    { "defrag.timeout", "1" },
    { "decoder.max-layers", "3|5" },
    { "decoder.recursion-level.use-for-tracking", "no" },
    { "vlan.use-for-tracking", "no|yes" },
    { "app-layer.protocols.tls.encryption-handling", "bypass|full" },
    { "pcre.match-limit", "5" },
    { "packet-alert-max", "1" },
};

struct queue {
    struct text packets[MAX_PACKETS];
    size_t count;
    size_t next;
    uint8_t wrappings[3];
};

static struct engine_rig rig;
static struct queue *filling;
static uint64_t seed;
static struct {
    uint64_t frames;
    uint64_t bytes;
    uint64_t verdicts[2];
} given;

static void expect(uint64_t actual, uint64_t expected, const char *what)
{
    if (actual != expected)
        fail_msg("NIDSD_SEED=%llu: %s: %llu, not %llu", (unsigned long long)seed, what,
                 (unsigned long long)actual, (unsigned long long)expected);
}

static bool collect(struct text packet)
{
    if (filling->count < MAX_PACKETS)
        filling->packets[filling->count++] = packet;
    return true;
}

static struct text carried_by(uint8_t protocol, struct text payload)
{
    static const struct path path = { false, { { 192, 0, 2, 1 }, { 192, 0, 2, 2 } }, { 9, 4789 } };
    static uint16_t id;
    if (protocol == IPPROTO_UDP)
        payload = udp_datagram(&path, payload);
    struct ip_fields fields = { protocol, ++id % 4, .length = payload.length };
    if (one_in(20)) {
        fields.offset = one_in(2) ? 0 : 24;
        fields.length = fields.offset ? payload.length : 24;
    }
    return ip_packet(&path, fields, payload);
}

static struct text wrapped(struct text packet, uint8_t protocol)
{
    struct text inner = { 0 };
    bool is_ipv6 = packet.data[0] >> 4 == 6;
    if (protocol == IPPROTO_GRE)
        add_big_endian(&inner, is_ipv6 ? 0x86dd : 0x0800, 4);
    if (protocol == IPPROTO_UDP)
        add_big_endian(&inner, 0x0800000000000100, 8); /* VXLAN */
    add(&inner, protocol == IPPROTO_UDP ? ethernet_frame(packet) : packet);
    return carried_by(protocol == IPPROTO_IPIP && is_ipv6 ? IPPROTO_IPV6 : protocol, inner);
}

static void fill_queue(struct queue *queue)
{
    static const uint8_t tunnels[] = { IPPROTO_GRE, IPPROTO_UDP, IPPROTO_IPIP };
    static const struct limits limits = {
        200, { { 1000, 400, 5000 }, { 300, 800, 6000 } }, { 700, 400, 4000 }, 1 << 20
    };
    planting = (struct planting){ limits, below(PLACES) };
    struct delivery delivery = { random_habits(), below(3), collect };
    filling = queue;
    deliver(&delivery, make_conversation(false));
    for (size_t i = 0; i < NIDSD_COUNT_OF(queue->wrappings) && one_in(3); i++)
        queue->wrappings[i] = PICK(tunnels);
    queue->next = one_in(6) ? below(queue->count) : 0;
}

static struct nidsd_frame frame_from(struct queue *queue, size_t damage)
{
    static const int64_t leaps[] = { 2, 70, 700, -5, -3000 };
    struct text packet = queue->packets[queue->next];
    queue->next += one_in(damage) ? below(3) : 1;
    for (size_t i = 0; i < NIDSD_COUNT_OF(queue->wrappings) && queue->wrappings[i]; i++)
        packet = wrapped(packet, queue->wrappings[i]);
    bool is_raw = one_in(damage);
    struct text bytes = is_raw ? text_of(slice_of(packet)) : ethernet_frame(packet);
    for (size_t flips = one_in(damage) ? some_size(4) : 0; flips--;)
        bytes.data[some_size(bytes.length) - 1] ^= one_in(2) ? 1U << below(8) : below(256);
    if (one_in(damage))
        bytes.data[14 + below(nidsd_min(bytes.length - 14, 60))] = below(256);
    rig.time_ns += one_in(20 * damage) ? PICK(leaps) * NIDSD_NS_PER_SECOND : below(2000000);

    struct nidsd_frame frame = { .length = bytes.length, .time_ns = rig.time_ns };
    frame.captured = one_in(damage) ? some_size(bytes.length) - 1 : bytes.length;
    frame.length = one_in(4 * damage) ? frame.captured : frame.length;
    frame.link_type = one_in(4 * damage) ? below(300) : is_raw ? RAW_IP : ETHERNET;
    frame.hints = one_in(damage) ? NIDSD_HINT_CHECKSUM_GOOD : 0;
    /* Of the exact size, for the sanitizer. */
    frame.data = memcpy(malloc(nidsd_max(frame.captured, 1)), bytes.data, frame.captured);
    return frame;
}

static uint64_t sum_of(const char *prefix)
{
    uint64_t sum = 0;
    const char *name;
    for (size_t i = 0; (name = nidsd_counter_name(i)); i++) {
        if (nidsd_slice_starts(nidsd_slice_text(name), prefix))
            sum += nidsd_worker_counter(rig.worker, i);
    }
    return sum;
}

static void check_ledger(bool is_inline)
{
    expect(sum_of("decoder.pkts"), given.frames, "seen");
    expect(sum_of("decoder.bytes"), given.bytes, "bytes");
    expect(sum_of("packets.inspected") + sum_of("packets.skipped."), given.frames, "accounted for");
    uint64_t dropped = given.verdicts[NIDSD_VERDICT_DROP];
    expect(sum_of("ips.accepted"), is_inline ? given.frames - dropped : 0, "forwarded");
    expect(sum_of("ips.blocked") + sum_of("ips.rejected"), dropped, "blocked");
    expect(sum_of("ips.drop_reason."), dropped, "blocked for a reason");
    expect(is_inline ? 0 : dropped, 0, "blocked by a passive sensor");
}

/* The flow table's first slots are there whatever the cap. */
static void check_memory(const struct nidsd_usage *at_start)
{
    struct nidsd_usage usage = nidsd_worker_usage(rig.worker);
    for (size_t cap = 0; cap < NIDSD_MEMCAP_COUNT; cap++) {
        uint64_t most = nidsd_max(usage.limit[cap], at_start->used[cap]);
        expect(nidsd_max(usage.used[cap], most), most, nidsd_memcap_name(cap));
    }
}

static void check_all_has_ended(void)
{
    struct nidsd_usage usage = nidsd_worker_usage(rig.worker);
    const struct nidsd_flow_table *flows = &rig.worker->flows;
    usage.used[NIDSD_MEMCAP_FLOW] -= nidsd_pool_cost((flows->mask + 1) * sizeof(*flows->slots));
    for (size_t cap = 0; cap < NIDSD_MEMCAP_COUNT; cap++)
        expect(usage.used[cap], 0, nidsd_memcap_name(cap));
    expect(usage.flows, 0, "open flows");
    expect(rig.event_counts[NIDSD_EVENT_FLOW], sum_of("flow.total"), "flows ended");
    expect(rig.event_counts[NIDSD_EVENT_ALERT], engine_rig_counter(&rig, "detect.alert"), "alerts");
}

static void open_rig(bool is_inline)
{
    struct text settings = words(is_inline ? "inline.enabled=yes\n" : "");
    for (size_t i = 0; i < NIDSD_COUNT_OF(choices); i++) {
        struct nidsd_slice values = nidsd_slice_text(choices[i][1]);
        struct nidsd_slice value = nidsd_slice_split(&values, '|');
        for (size_t count = 2; values.length; count++) {
            struct nidsd_slice other = nidsd_slice_split(&values, '|');
            value = one_in(count) ? other : value;
        }
        if (one_in(4))
            add_format(&settings, "%s=%.*s\n", choices[i][0], NIDSD_SLICE_ARGS(value));
    }
    struct text chosen = { 0 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(rules); i++)
        add_string(&chosen, one_in(2) ? rules[i] : "");
    engine_rig_open(&rig, string_of(chosen), string_of(settings), NULL);
    assert_string_equal(rig.messages, "");
    for (int type = 1; type <= NIDSD_EVENT_PACKET; type++) {
        if (type == NIDSD_EVENT_FLOW || one_in(2))
            nidsd_worker_subscribe(rig.worker, type, NULL);
    }
}

/* False when the queues have run out. */
static bool give_burst(struct queue *queues, size_t damage)
{
    struct nidsd_frame burst[MAX_BURST];
    size_t count = 0;
    for (size_t tries = below(MAX_BURST + 1); tries--;) {
        struct queue *queue = &queues[below(CONVERSATIONS)];
        if (queue->next < queue->count)
            burst[count++] = frame_from(queue, damage);
    }
    nidsd_worker_inspect(rig.worker, burst, count);
    for (size_t i = 0; i < count; i++) {
        given.frames++;
        given.bytes += burst[i].captured;
        given.verdicts[burst[i].verdict]++;
        free((void *)burst[i].data);
    }
    bool has_more = false;
    for (size_t i = 0; i < CONVERSATIONS; i++)
        has_more |= queues[i].next < queues[i].count;
    return has_more;
}

static void play(void)
{
    static const size_t damages[] = { 5, 30, 500 };
    bool is_inline = one_in(2);
    open_rig(is_inline);
    struct nidsd_usage at_start = nidsd_worker_usage(rig.worker);
    struct queue *queues = round_memory(CONVERSATIONS * sizeof(*queues));
    for (size_t i = 0; i < CONVERSATIONS; i++)
        fill_queue(&queues[i]);
    memset(&given, 0, sizeof(given));
    size_t damage = PICK(damages);
    while (give_burst(queues, damage)) {
        check_memory(&at_start);
        if (one_in(40))
            check_ledger(is_inline);
    }
    if (one_in(2)) {
        nidsd_worker_flush(rig.worker);
    } else {
        /* Past any leap, in steps that a clock may take. */
        for (size_t step = 0; step < 100; step++)
            nidsd_worker_tick(rig.worker, rig.time_ns += 600 * NIDSD_NS_PER_SECOND);
    }
    check_ledger(is_inline);
    check_all_has_ended();
    engine_rig_close(&rig);
}

static void test_the_ledger_adds_up(void **state)
{
    struct rounds rounds = rounds_from_environment(ROUNDS);
    for (seed = rounds.first; seed < rounds.first + rounds.count; seed++) {
        begin_round(seed);
        play();
    }
    end_rounds();
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_the_ledger_adds_up) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
