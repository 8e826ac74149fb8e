/* Whole frames through a worker, under rules of every phase and all rows. The ledger must add up.
 */
#include <nidsd/nidsd.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "engine/event.h"
#include "tests/support/fuzz.h"

static const char rules[] =
    "alert ip any any -> 10.0.0.0/8 any (sid:1;)\n"
    "alert ip any any -> any any (content:\"abc\"; content:\"d\"; distance:0; flowbits:set,a; "
    "sid:2;)\n"
    "alert ip any any -> any any (content:\"|00 01|\"; offset:2; depth:2; flowbits:isset,a; "
    "sid:3;)\n"
    "alert ip any any -> any any (ipv4.hdr; byte_test:1,>,5,8; sid:4;)\n"
    "alert pkthdr any any -> any any (decode-event:ipv4.trunc_pkt; sid:5;)\n"
    "alert dns any any -> any any (dns.query; dotprefix; content:\".a\"; endswith; sid:6;)\n"
    "alert dns any any -> any any (frame:pdu; content:\"a\"; sid:7;)\n"
    "alert http any any -> any any (content:\"HTTP\"; file.data; content:\"body\"; sid:8;)\n"
    "alert http any any => any any (http.uri; content:\"/\"; http.stat_code; content:\"2\"; "
    "sid:9;)\n"
    "alert tls any any -> any any (tls.sni; pcre:\"/(a+)/,flow:name\"; sid:10;)\n"
    "pass udp any any -> any 9 (sid:11;)\n"
    "alert tcp any any -> any 7 (flags:P+; bypass; sid:12;)\n"
    "drop ip any any -> any any (content:\"xyz\"; sid:13;)\n"
    "pass tls:client_hello_done any any -> any any (tls.sni; content:\"b\"; sid:14;)\n"
    "rejectboth tls any any -> any 1 (sid:15;)\n";

static struct nidsd_ruleset *compile(const char *enforces)
{
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    nidsd_settings_set(settings, "stream.checksum-validation", "no", &err);
    nidsd_settings_set(settings, "inline.enabled", enforces, &err);
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(settings, NULL, NULL, &err);
    nidsd_settings_free(settings);
    if (!nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "", rules, sizeof(rules) - 1, &err) ||
        !nidsd_ruleset_compile(ruleset, &err) || nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK) != 15)
        abort();
    return ruleset;
}

static void check_ledger(const struct nidsd_worker *worker, uint64_t frames)
{
    for (size_t i = 0; nidsd_counter_name(i); i++) {
        if (nidsd_slice_starts(nidsd_slice_text(nidsd_counter_name(i)), "packets."))
            frames -= nidsd_worker_counter(worker, i);
    }
    if (frames != 0)
        abort();
}

/* The input is frames of raw IP, each after a byte of seconds and a byte of length. */
static void run(const struct nidsd_ruleset *ruleset, const uint8_t *data, size_t size)
{
    enum {
        RAW_IP = 101
    };
    struct nidsd_error err;
    struct nidsd_worker *worker = nidsd_worker_new(ruleset, 1, NULL, NULL, &err);
    for (enum nidsd_event_type type = 0; type <= NIDSD_EVENT_PACKET; type++)
        nidsd_worker_subscribe(worker, type, NULL);
    nidsd_worker_wish_for_rows(worker, (1U << NIDSD_ROW_COUNT) - 1, NIDSD_FILE_MD5);
    struct nidsd_frame frame = { .link_type = RAW_IP };
    for (struct nidsd_cursor input = nidsd_cursor_of(nidsd_slice_of(data, size)); input.left;) {
        frame.time_ns += nidsd_cursor_u8(&input) * 1000000000ULL;
        size_t length = nidsd_cursor_u8(&input);
        struct nidsd_slice bytes = nidsd_cursor_take(&input, nidsd_min(length, input.left));
        frame.data = bytes.data;
        frame.captured = frame.length = bytes.length;
        frame.number++;
        nidsd_worker_inspect(worker, &frame, 1);
        uint8_t answer[NIDSD_REJECT_SIZE];
        nidsd_frame_reject(ruleset, &frame, NIDSD_REQUEST_REJECT_SOURCE, answer);
        nidsd_frame_reject(ruleset, &frame, NIDSD_REQUEST_REJECT_DESTINATION, answer);
    }
    nidsd_worker_flush(worker);
    check_ledger(worker, frame.number);
    nidsd_worker_free(worker);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct nidsd_ruleset *rulesets[2];
    for (size_t enforces = 0; enforces < 2; enforces++) {
        if (!rulesets[enforces])
            rulesets[enforces] = compile(enforces ? "yes" : "no");
        run(rulesets[enforces], data, size);
    }
    return 0;
}
