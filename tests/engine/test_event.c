/* What the public API tells of an event. */
#include "tests/support/test.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "tests/support/engine_rig.h"

enum {
    NUMBERS = NIDSD_NUMBER_BLOCKED + 2, /* with one that a later release may add */
    LABELS = NIDSD_LABEL_ANOMALY + 2,
};

static struct engine_rig rig;
/* The latest event of each type. */
static struct heard {
    char ends[2][INET6_ADDRSTRLEN];
    uint64_t numbers[NUMBERS];
    char labels[LABELS][64];
    char transaction[1024];
} heard[NIDSD_EVENT_FILE + 1];

static bool keep_transaction(void *user, const void *bytes, size_t length)
{
    struct heard *event = user;
    snprintf(event->transaction, sizeof(event->transaction), "%.*s", (int)length,
             (const char *)bytes);
    return true;
}

static void hear(void *user, const struct nidsd_event *event)
{
    struct heard *kept = &heard[nidsd_event_type(event)];
    *kept = (struct heard){ 0 };
    uint8_t ends[2][16];
    size_t length = nidsd_event_addresses(event, ends[0], ends[1]);
    for (size_t side = 0; length && side < 2; side++)
        inet_ntop(length == 4 ? AF_INET : AF_INET6, ends[side], kept->ends[side], INET6_ADDRSTRLEN);
    for (unsigned i = 0; i < NUMBERS; i++)
        kept->numbers[i] = nidsd_event_number(event, i);
    for (unsigned i = 0; i < LABELS; i++) {
        const char *label = nidsd_event_label(event, i);
        snprintf(kept->labels[i], sizeof(kept->labels[i]), "%s", label ? label : "none");
    }
    bool written = nidsd_event_write_transaction(event, keep_transaction, kept);
    assert_int_equal(written, kept->transaction[0] != '\0');
}

static void start(const char *rules, const char *settings)
{
    struct nidsd_error err;
    memset(heard, 0, sizeof(heard));
    engine_rig_open(&rig, rules, settings, NULL);
    nidsd_worker_free(rig.worker);
    rig.worker = nidsd_worker_new(rig.ruleset, 1, hear, NULL, &err);
    for (unsigned type = NIDSD_EVENT_TRANSACTION; type <= NIDSD_EVENT_FILE; type++)
        assert_true(nidsd_worker_subscribe(rig.worker, type, NULL));
}

static void finish(void)
{
    engine_rig_finish(&rig);
    engine_rig_close(&rig);
}

static void assert_from(const struct heard *event, const char *address, uint16_t port,
                        const char *peer, uint16_t peer_port)
{
    assert_string_equal(event->ends[0], address);
    assert_string_equal(event->ends[1], peer);
    assert_int_equal(event->numbers[NIDSD_NUMBER_SOURCE_PORT], port);
    assert_int_equal(event->numbers[NIDSD_NUMBER_DESTINATION_PORT], peer_port);
}

static void test_an_alert_names_its_rule_and_its_packet(void **state)
{
    for (unsigned is_inline = 0; is_inline < 2; is_inline++) {
        start("drop udp any any -> any any (content:\"x\"; classtype:misc-attack; priority:7; "
              "gid:3; sid:4; rev:5;)",
              is_inline ? "inline.enabled=yes" : NULL);
        engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("a"));
        engine_rig_udp(&rig, NIDSD_TO_CLIENT, nidsd_slice_text("x"));
        finish();
        const struct heard *alert = &heard[NIDSD_EVENT_ALERT];
        assert_from(alert, "198.51.100.1", 80, "10.0.0.1", 40000);
        assert_int_equal(alert->numbers[NIDSD_NUMBER_IP_PROTOCOL], IPPROTO_UDP);
        assert_int_equal(alert->numbers[NIDSD_NUMBER_GID], 3);
        assert_int_equal(alert->numbers[NIDSD_NUMBER_REV], 5);
        assert_int_equal(alert->numbers[NIDSD_NUMBER_PRIORITY], 7);
        assert_int_equal(alert->numbers[NIDSD_NUMBER_BLOCKED], is_inline);
        assert_int_equal(alert->numbers[NUMBERS - 1], 0);
        assert_string_equal(alert->labels[NIDSD_LABEL_ACTION], "drop");
        assert_string_not_equal(alert->labels[NIDSD_LABEL_CATEGORY], "");
        assert_string_not_equal(alert->labels[NIDSD_LABEL_CATEGORY], "none");
        assert_string_equal(alert->labels[NIDSD_LABEL_ANOMALY], "none");
        assert_string_equal(alert->labels[LABELS - 1], "none");
        assert_string_equal(alert->transaction, "");
    }
}

static void test_each_event_of_an_exchange_goes_the_way_of_its_record(void **state)
{
    start("alert http any any -> any any (http.uri; content:\"/a\"; sid:1;)", NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /a HTTP/1.1\r\nHost: h\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi");
    engine_rig_disconnect(&rig);
    finish();
    assert_from(&heard[NIDSD_EVENT_FILE], "198.51.100.1", 80, "10.0.0.1", 40000);
    const struct heard *flow = &heard[NIDSD_EVENT_FLOW];
    for (unsigned type = NIDSD_EVENT_ALERT; type <= NIDSD_EVENT_FLOW; type++) {
        const struct heard *event = &heard[type];
        assert_from(event, "10.0.0.1", 40000, "198.51.100.1", 80);
        assert_string_equal(event->labels[NIDSD_LABEL_APP_PROTOCOL], "http");
        assert_int_equal(event->numbers[NIDSD_NUMBER_FLOW_ID], flow->numbers[NIDSD_NUMBER_FLOW_ID]);
        if (event != flow)
            assert_non_null(
                strstr(event->transaction, "\"http\":{\"hostname\":\"h\",\"url\":\"/a\""));
    }
    assert_int_not_equal(flow->numbers[NIDSD_NUMBER_FLOW_ID], 0);
    assert_int_equal(flow->numbers[NIDSD_NUMBER_GID], 0);
    assert_string_equal(flow->labels[NIDSD_LABEL_ACTION], "none");
}

static void test_a_flow_has_counts_and_icmp_has_no_ports(void **state)
{
    static const uint8_t ping[] = { 8, 0, 0, 0, 0, 9, 0, 1 };
    static const uint8_t pong[] = { 0, 0, 0, 0, 0, 9, 0, 1, 'x' };
    start("", NULL);
    engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_ICMP, nidsd_slice_of(ping, sizeof(ping)));
    engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_ICMP, nidsd_slice_of(ping, sizeof(ping)));
    engine_rig_ip(&rig, NIDSD_TO_CLIENT, IPPROTO_ICMP, nidsd_slice_of(pong, sizeof(pong)));
    finish();
    const struct heard *flow = &heard[NIDSD_EVENT_FLOW];
    assert_from(flow, "10.0.0.1", 0, "198.51.100.1", 0);
    assert_int_equal(flow->numbers[NIDSD_NUMBER_PACKETS_TO_SERVER], 2);
    assert_int_equal(flow->numbers[NIDSD_NUMBER_PACKETS_TO_CLIENT], 1);
    assert_int_equal(flow->numbers[NIDSD_NUMBER_BYTES_TO_SERVER],
                     2 * (flow->numbers[NIDSD_NUMBER_BYTES_TO_CLIENT] - 1));
    assert_string_equal(flow->labels[NIDSD_LABEL_APP_PROTOCOL], "none");
}

static void inspect_raw_ip(const uint8_t *bytes, uint32_t length)
{
    struct nidsd_frame frame = { bytes, length, length, .number = 6, .link_type = 101 };
    nidsd_worker_inspect(rig.worker, &frame, 1);
}

static void test_ipv6_and_no_ip_at_all(void **state)
{
    static const uint8_t ipv6[40] = { 0x60, [6] = 253, 64, 0xfd, [23] = 1, 0xfd, [39] = 2 };
    static const uint8_t cut_off[] = { 0x45, 0, 0 };
    start("alert ip any any -> any any (ip_proto:253; sid:1;)", NULL);
    inspect_raw_ip(ipv6, sizeof(ipv6));
    inspect_raw_ip(cut_off, sizeof(cut_off));
    finish();
    assert_from(&heard[NIDSD_EVENT_ALERT], "fd00::1", 0, "fd00::2", 0);
    assert_int_equal(heard[NIDSD_EVENT_ALERT].numbers[NIDSD_NUMBER_FRAME], 6);
    const struct heard *anomaly = &heard[NIDSD_EVENT_ANOMALY];
    assert_from(anomaly, "", 0, "", 0);
    assert_int_equal(anomaly->numbers[NIDSD_NUMBER_FLOW_ID], 0);
    assert_string_equal(anomaly->labels[NIDSD_LABEL_ANOMALY], "ipv4.pkt_too_small");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_alert_names_its_rule_and_its_packet),
        cmocka_unit_test(test_each_event_of_an_exchange_goes_the_way_of_its_record),
        cmocka_unit_test(test_a_flow_has_counts_and_icmp_has_no_ports),
        cmocka_unit_test(test_ipv6_and_no_ip_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
