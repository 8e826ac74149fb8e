#include <stdio.h>
#include <stdlib.h>

#include "proto/app.h"
#include "proto/dns/dns.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)

/* clang-format off */
#define QUESTION "\3www\7example\3com\0" "\0\1\0\1" /* at 12, so "example.com" is at 16 */
#define CLASS_AND_TTL "\0\1" "\0\0\0\x3c"
#define REQUEST "\0\7\1\0" "\0\1\0\0\0\0\0\0" QUESTION
#define ONE_ANSWER "\0\7\x81\x80" "\0\1\0\1\0\0\0\0" QUESTION /* the answer is at 33 */
#define ADDRESS "\0\1" CLASS_AND_TTL "\0\4" "\xc0\0\2\1"
#define RESPONSE "\0\7\x81\x80" "\0\1\0\3\0\1\0\1" QUESTION \
    "\xc0\x0c" "\0\5" CLASS_AND_TTL "\0\6" "\3web\xc0\x10" \
    "\xc0\x2d" ADDRESS \
    "\xc0\x2d" "\0\x10" CLASS_AND_TTL "\0\5" "\1x\2\"y" \
    "\xc0\x10" "\0\2" CLASS_AND_TTL "\0\5" "\2ns\xc0\x10" \
    "\0" "\0\x29" CLASS_AND_TTL "\0\0"
/* clang-format on */

static struct protocol_rig rig;

static void open_rig(uint8_t transport)
{
    protocol_rig_open(&rig, &nidsd_protocol_dns, transport);
}

static void receive(struct nidsd_slice response)
{
    open_rig(IPPROTO_UDP);
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, response);
}

static void assert_names(uint64_t id, const char *field, const char *expected)
{
    char joined[256] = "";
    const char *name;
    for (uint32_t i = 0; (name = protocol_rig_field(&rig, id, NIDSD_TO_CLIENT, field, i)); i++)
        snprintf(joined + strlen(joined), sizeof(joined) - strlen(joined), "<%s>", name);
    assert_string_equal(joined, expected);
}

static void names_of_each_section(void **state)
{
    receive(BYTES(RESPONSE));
    assert_names(0, "dns.query", "");
    assert_names(0, "dns.queries.rrname", "<www.example.com>");
    assert_names(0, "dns.answers.rrname", "<www.example.com><web.example.com><web.example.com>");
    assert_names(0, "dns.authorities.rrname", "<example.com>");
    assert_names(0, "dns.additionals.rrname", "<>");
    assert_names(0, "dns.response.rrname",
                 "<www.example.com><www.example.com><web.example.com><web.example.com>"
                 "<web.example.com><example.com><ns.example.com><>");
    assert_string_equal(protocol_rig_field(&rig, 0, NIDSD_TO_CLIENT, "dns.response.rrname", 6),
                        "ns.example.com");
    protocol_rig_close(&rig);
}

static void queries_of_every_type(void **state)
{
    uint8_t request[] = REQUEST;
    open_rig(IPPROTO_UDP);
    for (unsigned type = 0; type <= UINT8_MAX; type++) {
        request[sizeof(request) - 4] = type;
        protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of(request, sizeof(request) - 1));
        assert_int_equal(rig.app.next_id, type + 1);
    }
    protocol_rig_close(&rig);
}

static void types_are_those_of_the_answers(void **state)
{
    receive(BYTES(RESPONSE));
    const struct nidsd_field *field = nidsd_field_find(&nidsd_protocol_dns, BYTES("dns.rrtype"));
    struct nidsd_field_query query = { rig.app.first, NIDSD_TO_CLIENT, 2, field->argument };
    uint64_t type, named;
    assert_true(field->number(&rig.parser, &query, &type));
    assert_true(field->number_named(BYTES("txt"), &named));
    assert_int_equal(type, named);
    query.index++;
    assert_false(field->number(&rig.parser, &query, &type));
    protocol_rig_close(&rig);
}

static void record_of_a_response(void **state)
{
    receive(BYTES(RESPONSE));
    assert_string_equal(
        protocol_rig_describe(&rig, 0, NULL),
        "\"dns\":{\"version\":3,\"type\":\"response\",\"tx_id\":0,\"id\":7,\"flags\":\"8180\","
        "\"qr\":true,\"rd\":true,\"ra\":true,\"opcode\":0,\"rcode\":\"NOERROR\","
        "\"queries\":[{\"rrname\":\"www.example.com\",\"rrtype\":\"A\"}],\"answers\":["
        "{\"rrname\":\"www.example.com\",\"rrtype\":\"CNAME\",\"ttl\":60,"
        "\"rdata\":\"web.example.com\"},"
        "{\"rrname\":\"web.example.com\",\"rrtype\":\"A\",\"ttl\":60,\"rdata\":\"192.0.2.1\"},"
        "{\"rrname\":\"web.example.com\",\"rrtype\":\"TXT\",\"ttl\":60,\"rdata\":\"x\"},"
        "{\"rrname\":\"web.example.com\",\"rrtype\":\"TXT\",\"ttl\":60,\"rdata\":\"\\\"y\"}],"
        "\"grouped\":{\"CNAME\":[\"web.example.com\"],\"A\":[\"192.0.2.1\"],"
        "\"TXT\":[\"x\",\"\\\"y\"]},\"authorities\":[{\"rrname\":\"example.com\","
        "\"rrtype\":\"NS\",\"ttl\":60,\"rdata\":\"ns.example.com\"}]}");
    protocol_rig_close(&rig);
}

/* Sets one more log option, and describes the transaction. */
static const char *describe_with(uint64_t id, const char *key, const char *value)
{
    struct nidsd_error err;
    assert_true(nidsd_settings_set(rig.settings, key, value, &err));
    void *options = nidsd_protocol_dns.log_options(rig.settings, "log.", &err);
    assert_non_null(options);
    const char *record = protocol_rig_describe(&rig, id, options);
    free(options);
    return record;
}

static void log_options(void **state)
{
    receive(BYTES(RESPONSE));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, BYTES(REQUEST));
    assert_null(strstr(describe_with(0, "log.formats.0", "grouped"), "\"answers\""));
    assert_null(describe_with(0, "log.types.0", "aaaa"));
    assert_non_null(describe_with(0, "log.types.1", "a"));
    assert_null(describe_with(0, "log.responses", "no"));
    assert_string_equal(describe_with(1, "log.version", "2"),
                        "\"dns\":{\"version\":2,\"type\":\"query\",\"rrname\":\"www.example.com\","
                        "\"rrtype\":\"A\",\"id\":7,\"tx_id\":1,\"opcode\":0}");

    struct nidsd_error err;
    assert_true(nidsd_settings_set(rig.settings, "log.types", "[mx, mmx]", &err));
    assert_null(nidsd_protocol_dns.log_options(rig.settings, "log.", &err));
    assert_string_equal(err.text, "log.types: 'mmx' is not known");
    protocol_rig_close(&rig);
}

static void hidden_request_hides_one_response(void **state)
{
    for (int early = 0; early < 2; early++) {
        open_rig(IPPROTO_UDP);
        protocol_rig_send(&rig, NIDSD_TO_SERVER, BYTES(REQUEST));
        if (early)
            protocol_rig_send(&rig, NIDSD_TO_CLIENT, BYTES(RESPONSE));
        rig.app.first->hidden = true;
        nidsd_app_free_tx(&rig.parser, NULL);
        protocol_rig_send(&rig, NIDSD_TO_CLIENT, BYTES(RESPONSE));
        protocol_rig_send(&rig, NIDSD_TO_CLIENT, BYTES(RESPONSE));
        assert_true(protocol_rig_tx(&rig, 1)->logged);
        assert_false(protocol_rig_tx(&rig, 2)->logged);
        protocol_rig_close(&rig);
    }
}

static void odd_messages_raise_events(void **state)
{
    /* clang-format off */
    const struct {
        struct nidsd_slice message;
        const char *event;
    } cases[] = {
        { BYTES(REQUEST), "not_response" },
        { BYTES("\0\7\x81\xc0" "\0\1\0\0\0\0\0\0" QUESTION), "z_flag_set" },
        { BYTES("\0\7\xc0\0" "\0\1\0\0\0\0\0\0" QUESTION), "invalid_opcode" },
        { BYTES("\0\7\x81\x80" "\0\1\0\0\0\1\0\0" QUESTION "\5x"), "invalid_authorities" },
        { BYTES("\0\7\x81\x80" "\0\1\0\0\0\0\0\1" QUESTION "\5x"), "invalid_additionals" },
        { BYTES(ONE_ANSWER "\1x\xc0\x21" ADDRESS), "too_many_labels" },
        { BYTES(ONE_ANSWER "\x0fxxxxxxxxxxxxxxx\xc0\x21" ADDRESS), "name_too_long" },
        { BYTES(ONE_ANSWER "\xc0\x2d" "\0\1" CLASS_AND_TTL "\0\2" "\xc0\x2d"), "infinite_loop" },
    };
    /* clang-format on */
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        receive(cases[i].message);
        assert_true(protocol_rig_has_event(&rig, 0, cases[i].event));
        assert_names(0, "dns.queries.rrname", "<www.example.com>");
        protocol_rig_close(&rig);
    }
}

static void bad_datagram_does_not_end_the_flow(void **state)
{
    receive(BYTES(RESPONSE));
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, BYTES(ONE_ANSWER "\xc0\x21" ADDRESS));
    assert_true(protocol_rig_has_event(&rig, 0, "malformed_data"));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, BYTES(REQUEST));
    assert_string_equal(protocol_rig_field(&rig, 1, NIDSD_TO_SERVER, "dns_query", 0),
                        "www.example.com");
    protocol_rig_close(&rig);
}

static void record_is_bounded(void **state)
{
    static const char head[] = ONE_ANSWER "\x0fxxxxxxxxxxxxxxx\xc0\x21\0\x10" CLASS_AND_TTL "\xf0";
    static uint8_t message[sizeof(head) + 0xf000]; /* all its strings are empty */
    memcpy(message, head, sizeof(head));
    receive(nidsd_slice_of(message, sizeof(message)));
    const char *record = protocol_rig_describe(&rig, 0, NULL);
    assert_in_range(strlen(record), 1 << 20, (1 << 20) + 4096);
    assert_non_null(strstr(record, "\"records_truncated\":true}"));
    protocol_rig_close(&rig);
}

static void late_names_are_cut_to_the_valid_length(void **state)
{
    enum {
        LABELS = 15,
        QUERIES = 2000,
    };
    static const char pointer[] = "\xc0\x0c\0\1\0\1";
    static uint8_t message[UINT16_MAX] = { [4] = QUERIES >> 8, [5] = QUERIES & 0xff };
    uint8_t *end = message + NIDSD_DNS_HEADER_SIZE;
    memset(end, 63, (size_t)LABELS * 64);
    end = mempcpy(end + (size_t)LABELS * 64, "\0\0\1\0\1", 5);
    for (size_t i = 2; i < QUERIES; i++)
        end = mempcpy(end, pointer, sizeof(pointer) - 1);
    end = mempcpy(end, QUESTION, sizeof(QUESTION) - 1);
    open_rig(IPPROTO_UDP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of(message, end - message));

    for (uint32_t i = 0; i < QUERIES - 1; i++) {
        const char *name = protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "dns.query", i);
        assert_int_equal(strlen(name), i < 1024 ? LABELS * 64 - 1 : 255);
    }
    assert_string_equal(protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "dns.query", QUERIES - 1),
                        "www.example.com");
    assert_int_equal(rig.counters[NIDSD_COUNTER_APP_WORK_LIMIT], 1);
    protocol_rig_close(&rig);
}

static void any_cutting_of_a_stream(void **state)
{
    struct nidsd_slice stream = BYTES("\0\x31" ONE_ANSWER "\xc0\x0c" ADDRESS "\0\0"
                                      "\0\x31" ONE_ANSWER "\xc0\x10" ADDRESS);
    for (size_t size = 1; size <= stream.length; size++) {
        open_rig(IPPROTO_TCP);
        for (struct nidsd_slice rest = stream; rest.length; rest = nidsd_slice_after(rest, size))
            protocol_rig_send(&rig, NIDSD_TO_CLIENT, nidsd_slice_first(rest, size));
        assert_names(0, "dns.answers.rrname", "<www.example.com>");
        assert_names(1, "dns.answers.rrname", "<example.com>");
        assert_int_equal(rig.parser.requests, NIDSD_PARSER_MESSAGE_END);
        size_t count;
        const struct nidsd_app_frame *frames = nidsd_frames_of(&rig.frames[1], &count);
        assert_int_equal(count, 2);
        assert_int_equal(frames[1].start, 55);
        assert_int_equal(frames[1].end, stream.length);
        protocol_rig_close(&rig);
    }
}

static void stream_resumes_after_a_gap(void **state)
{
    open_rig(IPPROTO_TCP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, BYTES("\0\x21\0\7"));
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 10);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, BYTES(QUESTION));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, BYTES("\0\x21" REQUEST));
    assert_int_equal(rig.app.next_id, 1);
    assert_string_equal(protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "dns.query", 0),
                        "www.example.com");
    protocol_rig_close(&rig);
}

static enum nidsd_probe_result probe(uint8_t transport, uint16_t port, struct nidsd_slice data)
{
    struct nidsd_tuple tuple = { .protocol = transport, .ports = { 40000, port } };
    return nidsd_protocol_dns.probe(&(struct nidsd_probe){ .data = data, .tuple = &tuple });
}

static void probe_is_strict_off_its_port(void **state)
{
    assert_int_equal(probe(IPPROTO_UDP, 53, BYTES(REQUEST "junk")), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(IPPROTO_UDP, 53, BYTES("this is not DNS")), NIDSD_PROBE_NO);
    assert_int_equal(probe(IPPROTO_UDP, 999, BYTES(REQUEST "junk")), NIDSD_PROBE_NO);
    assert_int_equal(probe(IPPROTO_UDP, 999, BYTES(REQUEST)), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(IPPROTO_UDP, 999, BYTES(RESPONSE)), NIDSD_PROBE_SERVER);
    assert_int_equal(probe(IPPROTO_UDP, 5353, BYTES(REQUEST)), NIDSD_PROBE_NO);
    assert_int_equal(probe(IPPROTO_TCP, 999, BYTES("\0\x21\0\7")), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe(IPPROTO_TCP, 999, BYTES("\0\x21" REQUEST)), NIDSD_PROBE_CLIENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_of_each_section),
        cmocka_unit_test(queries_of_every_type),
        cmocka_unit_test(types_are_those_of_the_answers),
        cmocka_unit_test(record_of_a_response),
        cmocka_unit_test(log_options),
        cmocka_unit_test(hidden_request_hides_one_response),
        cmocka_unit_test(odd_messages_raise_events),
        cmocka_unit_test(bad_datagram_does_not_end_the_flow),
        cmocka_unit_test(record_is_bounded),
        cmocka_unit_test(late_names_are_cut_to_the_valid_length),
        cmocka_unit_test(any_cutting_of_a_stream),
        cmocka_unit_test(stream_resumes_after_a_gap),
        cmocka_unit_test(probe_is_strict_off_its_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
