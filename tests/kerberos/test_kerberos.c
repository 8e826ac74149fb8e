#include "proto/kerberos/kerberos.h"
#include "tests/support/engine_rig.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
#define JOIN(...) \
    join((struct nidsd_slice[]){ __VA_ARGS__ }, \
         NIDSD_COUNT_OF(((struct nidsd_slice[]){ __VA_ARGS__ })))
#define SEQUENCE(...) element(NIDSD_DER_SEQUENCE, JOIN(__VA_ARGS__))
#define RULE "alert krb5 any any -> any any ("

enum {
    AES128 = 17,
    AES256 = 18,
    RC4 = 23,
};

static struct protocol_rig rig;
static struct engine_rig engine;
static uint8_t space[1 << 20]; /* for all that the tests build */
static size_t used;

static struct nidsd_slice join(const struct nidsd_slice *parts, size_t count)
{
    size_t start = used;
    for (size_t i = 0; i < count; i++) {
        assert_true(parts[i].length <= sizeof(space) - used);
        memcpy(space + used, parts[i].data, parts[i].length);
        used += parts[i].length;
    }
    return nidsd_slice_of(space + start, used - start);
}

static struct nidsd_slice element(uint8_t tag, struct nidsd_slice content)
{
    const uint8_t brief[] = { tag, content.length };
    const uint8_t full[] = { tag, 0x82, content.length >> 8, content.length };
    return JOIN(content.length < 0x80 ? nidsd_slice_of(brief, 2) : nidsd_slice_of(full, 4),
                content);
}

static struct nidsd_slice member(uint8_t number, struct nidsd_slice content)
{
    return element(0xa0 | number, content);
}

static struct nidsd_slice integer(int8_t value)
{
    return element(NIDSD_DER_INTEGER, nidsd_slice_of(&value, 1));
}

static struct nidsd_slice text(const char *value)
{
    return element(NIDSD_DER_GENERAL_STRING, nidsd_slice_text(value));
}

static struct nidsd_slice name(const char *slashed)
{
    struct nidsd_slice parts = BYTES("");
    for (struct nidsd_slice rest = nidsd_slice_text(slashed); rest.length;)
        parts = JOIN(parts, element(NIDSD_DER_GENERAL_STRING, nidsd_slice_split(&rest, '/')));
    return SEQUENCE(member(0, integer(1)), member(1, SEQUENCE(parts)));
}

static struct nidsd_slice sealed(int8_t cipher)
{
    return SEQUENCE(member(0, integer(cipher)), member(2, element(NIDSD_DER_OCTETS, BYTES("xx"))));
}

static struct nidsd_slice ticket(int8_t cipher)
{
    return element(0x61, SEQUENCE(member(0, integer(5)), member(1, text("FILES.TEST")),
                                  member(2, name("cifs/files")), member(3, sealed(cipher))));
}

static struct nidsd_slice request(uint8_t type, const char *client)
{
    struct nidsd_slice body =
        SEQUENCE(client ? member(1, name(client)) : BYTES(""), member(2, text("HOME.TEST")),
                 member(3, name("krbtgt/HOME")));
    return element(0x60 | type, SEQUENCE(member(1, integer(5)), member(2, integer((int8_t)type)),
                                         member(4, body)));
}

static struct nidsd_slice reply(int8_t cipher, int8_t ticket_cipher)
{
    return element(0x6d, SEQUENCE(member(0, integer(5)), member(1, integer(13)),
                                  member(3, text("HOME.TEST")), member(4, name("ann/admin")),
                                  member(5, ticket(ticket_cipher)), member(6, sealed(cipher))));
}

static struct nidsd_slice failure(int8_t code)
{
    return element(0x7e,
                   SEQUENCE(member(0, integer(5)), member(1, integer(30)), member(6, integer(code)),
                            member(9, text("HOME.TEST")), member(10, name("krbtgt"))));
}

static struct nidsd_slice framed(struct nidsd_slice message)
{
    const uint8_t length[] = { 0, 0, message.length >> 8, message.length };
    return JOIN(nidsd_slice_of(length, sizeof(length)), message);
}

static void assert_record_has(uint64_t id, const char *part)
{
    const char *record = protocol_rig_describe(&rig, id, NULL);
    assert_non_null(record);
    if (!strstr(record, part))
        fail_msg("%s lacks %s", record, part);
}

static void records(void **state)
{
    protocol_rig_open(&rig, &nidsd_protocol_krb5, IPPROTO_UDP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, request(NIDSD_KERBEROS_AS_REQ, "ann"));
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, failure(25));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, request(NIDSD_KERBEROS_TGS_REQ, NULL));
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, reply(AES256, RC4));
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, failure(-3));
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, reply(-128, 99));
    assert_record_has(0, "\"krb5\":{\"msg_type\":\"KRB_AS_REQ\",\"cname\":\"ann\","
                         "\"realm\":\"HOME.TEST\",\"sname\":\"krbtgt/HOME\","
                         "\"encryption\":\"<none>\",\"weak_encryption\":false}");
    assert_record_has(1, "\"KRB_ERROR\",\"failed_request\":\"KRB_AS_REQ\","
                         "\"error_code\":\"KDC_ERR_PREAUTH_REQUIRED\",\"cname\":\"<empty>\","
                         "\"realm\":\"<empty>\",\"sname\":\"krbtgt\"");
    assert_record_has(2, "\"KRB_TGS_REQ\",\"cname\":\"<empty>\"");
    assert_record_has(3, "\"cname\":\"ann/admin\",\"realm\":\"HOME.TEST\",\"sname\":\"cifs/files\","
                         "\"encryption\":\"aes256-cts-hmac-sha1-96\",\"weak_encryption\":false,"
                         "\"ticket_encryption\":\"rc4-hmac\",\"ticket_weak_encryption\":true}");
    assert_record_has(4, "\"failed_request\":\"UNKNOWN\",\"error_code\":\"ErrorCode(-3)\"");
    assert_record_has(5, "\"rc4-md4\",\"weak_encryption\":true,"
                         "\"ticket_encryption\":\"EncryptionType(99)\"");
    assert_false(protocol_rig_has_event(&rig, 3, "weak_encryption"));
    assert_true(protocol_rig_has_event(&rig, 5, "weak_encryption"));
    protocol_rig_close(&rig);
}

static void every_shortened_message_is_malformed(void **state)
{
    struct nidsd_slice whole = reply(AES256, AES256);
    protocol_rig_open(&rig, &nidsd_protocol_krb5, IPPROTO_UDP);
    for (size_t length = 1; length < whole.length; length++) {
        protocol_rig_send(&rig, NIDSD_TO_CLIENT, nidsd_slice_first(whole, length));
        assert_true(protocol_rig_has_event(&rig, length - 1, "malformed_data"));
        assert_null(protocol_rig_describe(&rig, length - 1, NULL));
    }
    protocol_rig_close(&rig);
}

static void a_stream_survives_cuts_and_nonsense(void **state)
{
    struct nidsd_slice stream =
        JOIN(framed(request(NIDSD_KERBEROS_AS_REQ, "ann")), framed(BYTES("framed nonsense")),
             BYTES("bare\0\0\0nonsense"), framed(request(NIDSD_KERBEROS_AS_REQ, "bob")));
    for (size_t size = 1; size < stream.length; size += 6) {
        protocol_rig_open(&rig, &nidsd_protocol_krb5, IPPROTO_TCP);
        for (struct nidsd_slice rest = stream; rest.length; rest = nidsd_slice_after(rest, size))
            protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_first(rest, size));
        assert_record_has(0, "\"ann\"");
        assert_true(protocol_rig_has_event(&rig, 1, "malformed_data"));
        assert_true(protocol_rig_has_event(&rig, 2, "malformed_data"));
        assert_record_has(3, "\"bob\"");
        protocol_rig_close(&rig);
    }
}

static void a_stream_goes_on_after_gaps(void **state)
{
    struct nidsd_slice lost = framed(request(NIDSD_KERBEROS_AS_REQ, "lost"));
    protocol_rig_open(&rig, &nidsd_protocol_krb5, IPPROTO_TCP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_first(lost, 10));
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 5);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_after(lost, 15));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, framed(request(NIDSD_KERBEROS_AS_REQ, "ann")));
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 2);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_after(lost, 2));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, framed(request(NIDSD_KERBEROS_AS_REQ, "bob")));
    assert_record_has(0, "\"ann\"");
    assert_record_has(1, "\"bob\"");
    protocol_rig_close(&rig);
}

static void a_name_of_very_many_parts_is_an_event(void **state)
{
    char parts[2 * (NIDSD_KERBEROS_MAX_NAME_PARTS + 1)] = "a";
    for (size_t i = 1; i < sizeof(parts) - 1; i++)
        parts[i] = i % 2 ? '/' : 'a';
    protocol_rig_open(&rig, &nidsd_protocol_krb5, IPPROTO_UDP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, request(NIDSD_KERBEROS_AS_REQ, parts + 2));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, request(NIDSD_KERBEROS_AS_REQ, parts));
    assert_false(protocol_rig_has_event(&rig, 0, "malformed_data"));
    assert_true(protocol_rig_has_event(&rig, 1, "malformed_data"));
    assert_record_has(1, parts);
    protocol_rig_close(&rig);
}

static enum nidsd_probe_result probe(uint8_t transport, struct nidsd_slice data)
{
    const struct nidsd_tuple tuple = { .protocol = transport };
    return nidsd_protocol_krb5.probe(&(struct nidsd_probe){ data, &tuple });
}

static void probes(void **state)
{
    struct nidsd_slice stream = framed(request(NIDSD_KERBEROS_AS_REQ, "ann"));
    for (size_t length = 1; length <= stream.length; length++)
        assert_int_equal(probe(IPPROTO_TCP, nidsd_slice_first(stream, length)),
                         length < 13 ? NIDSD_PROBE_MAYBE : NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(IPPROTO_UDP, failure(6)), NIDSD_PROBE_SERVER);
    assert_int_equal(probe(IPPROTO_UDP, stream), NIDSD_PROBE_NO);
    assert_int_equal(probe(IPPROTO_UDP, BYTES("just some text")), NIDSD_PROBE_NO);
    assert_int_equal(probe(IPPROTO_TCP, BYTES("\0\0\0\x55\xffSMB")), NIDSD_PROBE_NO);
}

static void the_ticket_of_an_ap_req(void **state)
{
    struct nidsd_slice bare =
        element(0x6e, SEQUENCE(member(0, integer(5)), member(1, integer(14)),
                               member(2, element(NIDSD_DER_BITS, BYTES("\0\0\0\0\0"))),
                               member(3, ticket(RC4)), member(4, sealed(AES256))));
    struct nidsd_slice mechanism = element(NIDSD_DER_OID, BYTES("\x2a\x86\x48\x86\xf7\x12\1\2\2"));
    const struct nidsd_slice forms[] = { bare,
                                         element(0x60, JOIN(mechanism, BYTES("\1\0"), bare)) };
    for (size_t i = 0; i < NIDSD_COUNT_OF(forms); i++) {
        struct nidsd_kerberos_ticket read;
        struct nidsd_slice part;
        assert_true(nidsd_kerberos_ticket_of_request(forms[i], &read));
        assert_true(nidsd_slice_is(read.realm, "FILES.TEST"));
        assert_int_equal(read.encryption, RC4);
        assert_true(nidsd_kerberos_name_next(&read.service, &part) && nidsd_slice_is(part, "cifs"));
        assert_true(nidsd_kerberos_name_next(&read.service, &part));
        assert_false(nidsd_kerberos_name_next(&read.service, &part));
        assert_false(nidsd_kerberos_ticket_of_request(nidsd_slice_first(forms[i], 60), &read));
    }
}

static void keywords(void **state)
{
    /* clang-format off */
    engine_rig_open(&engine,
                    RULE "krb5_msg_type:12; sid:1;)\n"
                    RULE "krb5_err_code:7; sid:2;)\n"
                    RULE "krb5_err_code:0; sid:3;)\n"
                    RULE "krb5.cname; content:\"admin\"; bsize:5; sid:4;)\n"
                    RULE "krb5_sname; content:\"krbtgt\"; sid:5;)\n"
                    RULE "krb5.ticket_encryption:weak; sid:6;)\n"
                    RULE "krb5.ticket_encryption:!weak; sid:7;)\n"
                    RULE "krb5.ticket_encryption:3, aes128-cts-hmac-sha1-96; sid:8;)\n"
                    RULE "app-layer-event:krb5.weak_encryption; sid:9;)\n"
                    RULE "flow:to_server; app-layer-event:krb5.malformed_data; sid:10;)\n",
                    NULL, NULL);
    /* clang-format on */
    engine_rig_udp(&engine, NIDSD_TO_SERVER, request(NIDSD_KERBEROS_TGS_REQ, "ann/admin"));
    engine_rig_udp(&engine, NIDSD_TO_CLIENT, failure(7));
    engine_rig_udp(&engine, NIDSD_TO_CLIENT, reply(AES256, RC4));
    engine_rig_udp(&engine, NIDSD_TO_CLIENT, reply(RC4, AES128));
    engine_rig_udp(&engine, NIDSD_TO_SERVER, BYTES("junk"));
    assert_string_equal(engine_rig_finish(&engine), "1 2 5 4 6 4 7 8 9 10");
    engine_rig_close(&engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records),
        cmocka_unit_test(every_shortened_message_is_malformed),
        cmocka_unit_test(a_stream_survives_cuts_and_nonsense),
        cmocka_unit_test(a_stream_goes_on_after_gaps),
        cmocka_unit_test(a_name_of_very_many_parts_is_an_event),
        cmocka_unit_test(probes),
        cmocka_unit_test(the_ticket_of_an_ap_req),
        cmocka_unit_test(keywords),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
