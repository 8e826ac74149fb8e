#include <stdio.h>
#include <stdlib.h>

#include "proto/sip/sip.h"
#include "tests/support/engine_rig.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define SDP \
    "v=0\r\no=u 1 2 IN IP4 h\r\ns=call\r\nc=IN IP4 10.0.0.1\r\nt=0 0\r\nr=7d 1h 0\r\nt=1 2\r\n" \
    "a=recvonly\r\nm=audio 4 RTP/AVP 0\r\nb=AS:64\r\na=x:y\r\nm=image 6 udptl t38\r\nc=IN IP4 " \
    "far\r\n"
#define INVITE \
    "INVITE sip:bob@example.com SIP/2.0\r\nVia: one\r\nv:two\r\nVIA : three,\r\n four\r\n" \
    "f: <sip:al@example.com> \r\nl: 159\r\n\r\n" SDP
#define BYE "BYE sip:a SIP/2.0\r\n\r\n"
#define BUSY "SIP/2.0 486 Busy Here\r\nTo: b\r\n\r\n"

_Static_assert(sizeof(SDP) - 1 == 159, "the length that INVITE gives");

static struct protocol_rig rig;
static struct engine_rig engine;

static void open_rig(uint8_t transport)
{
    protocol_rig_open(&rig, &nidsd_protocol_sip, transport);
}

static void say(const char *text)
{
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text(text));
}

static void assert_values(uint64_t id, const char *field, const char *expected)
{
    char joined[256] = "";
    const char *value;
    for (uint32_t i = 0; (value = protocol_rig_field(&rig, id, NIDSD_TO_SERVER, field, i)); i++)
        snprintf(joined + strlen(joined), sizeof(joined) - strlen(joined), "[%s]", value);
    assert_string_equal(joined, expected);
}

static void assert_invite(uint64_t id)
{
    assert_values(id, "sip.method", "[INVITE]");
    assert_values(id, "sip.uri", "[sip:bob@example.com]");
    assert_values(id, "sip.protocol", "[SIP/2.0]");
    assert_values(id, "sip.stat_code", "");
    assert_values(id, "sip.via", "[one][two][three,\r\n four]");
    assert_values(id, "sip.from", "[<sip:al@example.com>]");
    assert_values(id, "sip.content_length", "[159]");
    assert_values(id, "sip_body", "[" SDP "]");
    assert_values(id, "sdp.time", "[0 0][1 2]");
    assert_values(id, "sdp.attribute", "[recvonly]");
    assert_values(id, "sdp.bandwidth", "");
    assert_values(id, "sdp.connection_data", "[IN IP4 10.0.0.1]");
    assert_values(id, "sdp.media.connection_data", "[IN IP4 far]");
    assert_values(id, "sdp.media.media", "[audio 4 RTP/AVP 0][image 6 udptl t38]");
    assert_int_equal(protocol_rig_tx(&rig, id)->events[0], 0);
}

static void fields_and_record_of_a_request(void **state)
{
    open_rig(IPPROTO_UDP);
    say(INVITE);
    assert_invite(0);
    assert_string_equal(protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "sip.via", 1), "two");
    assert_string_equal(
        protocol_rig_describe(&rig, 0, NULL),
        "\"sip\":{\"method\":\"INVITE\",\"uri\":\"sip:bob@example.com\",\"version\":\"SIP/2.0\","
        "\"sdp\":{\"origin\":\"u 1 2 IN IP4 h\",\"session_name\":\"call\",\"connection_data\":"
        "\"IN IP4 10.0.0.1\",\"time_descriptions\":[{\"time\":\"0 0\",\"repeat_time\":\"7d 1h 0\"},"
        "{\"time\":\"1 2\"}],\"attributes\":[\"recvonly\"],\"media_descriptions\":[{\"media\":"
        "\"audio 4 RTP/AVP 0\",\"bandwidths\":[\"AS:64\"],\"attributes\":[\"x:y\"]},{\"media\":"
        "\"image 6 udptl t38\",\"connection_data\":\"IN IP4 far\"}]},"
        "\"request_line\":\"INVITE sip:bob@example.com SIP/2.0\"}");
    protocol_rig_close(&rig);
}

static void reversed_exchanges_are_logged_on_request(void **state)
{
    open_rig(IPPROTO_UDP);
    say(BYE);
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, nidsd_slice_text(BUSY));
    say(BUSY);
    assert_string_equal(
        protocol_rig_describe(&rig, 1, NULL),
        "\"sip\":{\"version\":\"SIP/2.0\",\"code\":\"486\",\"reason\":\"Busy Here\","
        "\"response_line\":\"SIP/2.0 486 Busy Here\"}");
    assert_values(2, "sip.stat_msg", "[Busy Here]");
    assert_values(2, "sip_header", "[To: b\r\n]");
    assert_null(protocol_rig_describe(&rig, 2, NULL));
    struct nidsd_error err;
    assert_true(nidsd_settings_set(rig.settings, "log.reversed", "yes", &err));
    void *options = nidsd_sip_log_options(rig.settings, "log.", &err);
    assert_non_null(protocol_rig_describe(&rig, 2, options));
    free(options);
    protocol_rig_close(&rig);
}

static void any_cut_of_a_stream_gives_the_same(void **state)
{
    struct nidsd_slice stream =
        nidsd_slice_text(INVITE "\r\n\r\nACK sip:a SIP/2.0\nl:1\n\nx" INVITE);
    for (size_t size = 1; size <= stream.length; size++) {
        open_rig(IPPROTO_TCP);
        for (struct nidsd_slice rest = stream; rest.length; rest = nidsd_slice_after(rest, size))
            protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_first(rest, size));
        assert_int_equal(rig.app.next_id, 3);
        assert_invite(0);
        assert_values(1, "sip_body", "[x]");
        assert_invite(2);
        protocol_rig_close(&rig);
    }
}

static void parsing_resumes_after_junk_and_gaps(void **state)
{
    open_rig(IPPROTO_TCP);
    say("junk\r\nmore junk\r\n" BYE);
    assert_true(protocol_rig_has_event(&rig, 0, "invalid_data"));
    assert_values(1, "sip.method", "[BYE]");
    say("INFO sip:a SIP/2.0\r\nl: 9\r\n\r\nabc");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 3);
    say("ghi" BYE "INFO sip:a SIP/2.0\r\nTo: c");
    assert_values(2, "sip_body", "[abc]");
    assert_values(3, "sip.method", "[BYE]");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 100);
    say("rest: of a head\r\n\r\n" BYE);
    assert_true(protocol_rig_has_event(&rig, 4, "incomplete_data"));
    assert_values(4, "sip.to", "[c]");
    assert_values(5, "sip.method", "[BYE]");
    protocol_rig_close(&rig);
}

static void say_filler(size_t length)
{
    for (size_t i = 0; i < length; i += 20)
        say("X: 456789012345678\r\n");
}

static void long_heads_and_bodies_are_capped(void **state)
{
    open_rig(IPPROTO_TCP);
    say("INFO sip:a SIP/2.0\r\nTo: b\r\n");
    say_filler(70000);
    assert_in_range(rig.unconsumed[NIDSD_TO_SERVER].length, 0, 20);
    say("\r\nINFO sip:a SIP/2.0\r\nl: 70000\r\n\r\n");
    say_filler(70000);
    say(BYE);
    assert_true(protocol_rig_has_event(&rig, 0, "headers_too_long"));
    assert_values(0, "sip.to", "[b]");
    assert_true(protocol_rig_has_event(&rig, 1, "body_too_long"));
    assert_int_equal(strlen(protocol_rig_field(&rig, 1, NIDSD_TO_SERVER, "sip_body", 0)), 64 << 10);
    assert_values(2, "sip.method", "[BYE]");
    protocol_rig_close(&rig);
}

static void faults_in_datagrams(void **state)
{
    open_rig(IPPROTO_UDP);
    say("\r\n\r\n");
    say("BYE sip:a SIP/2.0\r\nTo: \xc3\xa9\r\n\r\n");
    say("BYE sip:a SIP/2.0\r\nTo: \xff\r\n\r\n");
    say("BYE sip:a SIP/2.0\r\nno colon\r\nTo: b\r\n\r\n");
    assert_int_equal(rig.app.first->events[0], 0);
    assert_true(protocol_rig_has_event(&rig, 1, "invalid_header_value"));
    assert_true(protocol_rig_has_event(&rig, 2, "invalid_data"));
    assert_values(2, "sip.to", "[b]");
    protocol_rig_close(&rig);
}

static void probing(void **state)
{
    static const struct {
        const char *text;
        uint16_t port;
        enum nidsd_probe_result result;
    } cases[] = {
        { "INVITE sip:", 1, NIDSD_PROBE_EITHER },
        { "DO sip:", 1, NIDSD_PROBE_NO },
        { "NEWER sips:a", 1, NIDSD_PROBE_EITHER },
        { "INVITE tel:1 SIP/2.0\r\n", 1, NIDSD_PROBE_EITHER },
        { "INVI", 1, NIDSD_PROBE_MAYBE },
        { "NOTIFY * HTTP/1.1\r\n", 1, NIDSD_PROBE_NO },
        { "SIP/2.0 200", 1, NIDSD_PROBE_EITHER },
        { "\r\n" BYE, 5060, NIDSD_PROBE_EITHER },
        { "\r\n" BYE, 1, NIDSD_PROBE_NO },
        { "QUIT\r\n", 5060, NIDSD_PROBE_NO },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_tuple tuple = { .ports = { 2, cases[i].port } };
        struct nidsd_probe probe = { nidsd_slice_text(cases[i].text), &tuple };
        assert_int_equal(nidsd_sip_probe(&probe), cases[i].result);
    }
}

static void rules_on_datagrams(void **state)
{
    engine_rig_open(
        &engine,
        "alert sip any any -> any any (sip.method; content:\"INVITE\"; sdp.attribute; "
        "content:\"recvonly\"; sid:1;)\n"
        "alert sip any any -> any any (frame:sip.request.body; content:\"v=0\"; startswith; "
        "sid:2;)\n"
        "alert sip any any -> any any (frame:response.headers; bsize:7; sid:3;)\n"
        "alert sip any any -> any any (flow:to_client; sip.method; content:\"BYE\"; sid:4;)\n"
        "alert sip any any -> any any (sip.to; content:\"c\"; sid:5;)\n",
        NULL, NULL);
    engine_rig_udp(&engine, NIDSD_TO_SERVER, nidsd_slice_text(INVITE));
    engine_rig_udp(&engine, NIDSD_TO_CLIENT, nidsd_slice_text(BUSY));
    engine_rig_udp(&engine, NIDSD_TO_CLIENT, nidsd_slice_text(BYE));
    assert_string_equal(engine_rig_finish(&engine), "1 2 3 4");
    engine_rig_close(&engine);
}

static void snorts_keywords_go_together_on_a_stream(void **state)
{
    static const char *const settings[] = { "rule-dialect=snort2", "rule-dialect=snort3",
                                            "inline.enabled=yes" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(settings); i++) {
        engine_rig_open(
            &engine,
            "alert tcp any any -> any any (sip_method:invite; sip_header; content:\"two\"; "
            "sid:1;)\n"
            "alert tcp any any -> any any (sip_method:bye; sip_header; content:\"two\"; sid:2;)\n"
            "alert tcp any any -> any any (sip_header; content:\"udptl\"; sid:3;)\n"
            "alert tcp any any -> any any (sip_body; content:\"udptl\"; sid:4;)\n"
            "alert tcp any any -> any any (sip_header; content:\"To\"; sip_stat_code:4; sid:5;)\n",
            settings[i], NULL);
        engine_rig_connect(&engine);
        engine_rig_send(&engine, NIDSD_TO_SERVER, nidsd_slice_text(INVITE), 7);
        engine_rig_say(&engine, NIDSD_TO_CLIENT, BUSY);
        engine_rig_disconnect(&engine);
        assert_string_equal(engine_rig_finish(&engine), "1 4 5");
        engine_rig_close(&engine);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_and_record_of_a_request),
        cmocka_unit_test(reversed_exchanges_are_logged_on_request),
        cmocka_unit_test(any_cut_of_a_stream_gives_the_same),
        cmocka_unit_test(parsing_resumes_after_junk_and_gaps),
        cmocka_unit_test(long_heads_and_bodies_are_capped),
        cmocka_unit_test(faults_in_datagrams),
        cmocka_unit_test(probing),
        cmocka_unit_test(rules_on_datagrams),
        cmocka_unit_test(snorts_keywords_go_together_on_a_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
