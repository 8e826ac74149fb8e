/*
 * Drives a worker with a few conversations. The first byte chooses the settings, and each packet
 * takes six more. Every packet must be in the ledger, and all memory must come back.
 */
#include <stdlib.h>

#include "base/cursor.h"
#include "engine/worker.h"
#include "tests/support/engine_rig.h"
#include "tests/support/fuzz.h"

enum {
    CLIENTS = 8
};

static const char rules[] =
    "alert tcp any any -> any any (content:\"attack\"; flowbits:set,seen; sid:1;)\n"
    "alert tcp any any -> any any (content:\"GET\"; depth:3; flowbits:isset,seen; sid:2;)\n"
    "alert http any any -> any any (http.uri; content:\"/attack\"; sid:3;)\n"
    "alert http any any -> any any (content:\"200\"; file.data; content:\"attack\"; sid:4;)\n"
    "alert http1 any any -> any any (frame:http1.request; content:\"Host\"; sid:5;)\n"
    "alert dns any any -> any any (dns.query; content:\"a\"; sid:6;)\n"
    "alert tcp any any -> any any (stream-event:reassembly_seq_gap; sid:7;)\n"
    "alert tcp any any -> any any (content:\"bypass\"; bypass; sid:8;)\n"
    "pass tcp any any -> any any (content:\"allow\"; sid:9;)\n"
    "reject tcp any any -> any any (content:\"Switching\"; sid:10;)\n";

static const char *const settings[] = {
    "",
    "stream.inline=yes",
    "stream.midstream=no\nstream.async-oneside=no\nhost-os-policy.last=0.0.0.0/0",
    "stream.reassembly.depth=3000\nstream.bypass=yes\nstream.reassembly.urgent.policy=gap",
    "stream.reassembly.memcap=16 KiB\nstream.reassembly.depth=0",
    "stream.reassembly.memcap=4 KiB\nstream.inline=yes\napp-layer.memcap=2 KiB",
    "flow.memcap=1 KiB\nstream.memcap=2 KiB\nstream.reassembly.depth=100",
    "stream.reassembly.look-back=4\nstream.reassembly.toserver-chunk-size=1",
    "host-os-policy.bsd=10.0.0.0/8\nhost-os-policy.linux=198.0.0.0/8",
    "host-os-policy.solaris=10.0.0.0/8\nhost-os-policy.old-linux=198.0.0.0/8",
    "inline.enabled=yes",
    "inline.enabled=yes\nstream.reassembly.memcap=8 KiB\nstream.reassembly.depth=3000",
    "inline.enabled=yes\nexception-policy=auto\nstream.drop-invalid=yes\napp-layer.memcap=2 KiB",
    "inline.enabled=yes\nexception-policy=bypass\nstream.inline=no\nstream.memcap=2 KiB",
};

#define TEXT(literal) \
    { \
        (const uint8_t *)(literal), sizeof(literal) - 1 \
    }

static const struct nidsd_slice texts[] = {
    TEXT("GET /attack HTTP/1.1\r\nHost: a\r\n\r\n"),
    TEXT("CONNECT a:443 HTTP/1.1\r\n\r\n"),
    TEXT("HTTP/1.1 200 OK\r\n\r\n"),
    TEXT("HTTP/1.1 200 OK\r\nContent-Length: 4000\r\n\r\nattack"),
    TEXT("HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n"),
    TEXT("\x16\3\3\0\4\x0e\0\0\0\x14\3\3\0\1\1"),
    TEXT("\x17\3\3\0\2xx"),
    TEXT("\0\1\1\0\0\1\0\0\0\0\0\0\1a\0\0\1\0\1"),
    TEXT("\0\x13\0\1\1\0\0\1\0\0\0\0\0\0\1a\0\0\1\0\1"),
    TEXT("SSH-2.0-x\r\n"),
    TEXT("attack"),
    TEXT("bypass"),
    TEXT("allow"),
};

static struct nidsd_slice payload_of(uint8_t choice)
{
    static const uint8_t zeros[1 << 14];
    if (choice < 64)
        return nidsd_slice_of(zeros, 0);
    if (choice < 96)
        return nidsd_slice_of(zeros, (size_t)1 << (choice % 15));
    struct nidsd_slice text = texts[choice % NIDSD_COUNT_OF(texts)];
    if (choice < 192)
        return text;
    return choice < 224 ? nidsd_slice_first(text, 3) : nidsd_slice_after(text, 3);
}

/* Mostly 0, often small, sometimes anywhere. */
static uint32_t distance_of(uint8_t choice)
{
    if (choice < 128)
        return 0;
    if (choice < 192)
        return choice - 160U;
    return choice < 224 ? 1U << (choice % 32) : -(1U << (choice % 32));
}

static void send_packet(struct engine_rig *rig, uint32_t seqs[CLIENTS][2],
                        struct nidsd_cursor *input)
{
    static const int64_t seconds[] = { 0, 0, 0, 0, 1, 61, 2000, -2000 };
    uint8_t who = nidsd_cursor_u8(input);
    uint8_t extra = nidsd_cursor_u8(input);
    uint8_t flags = nidsd_cursor_u8(input);
    uint32_t seq_distance = distance_of(nidsd_cursor_u8(input));
    uint32_t ack_distance = distance_of(nidsd_cursor_u8(input));
    struct nidsd_slice payload = payload_of(nidsd_cursor_u8(input));
    enum nidsd_direction direction = who & 1;
    size_t client = who / 2 % CLIENTS;
    rig->ends[NIDSD_TO_SERVER].port = 40000 + client;
    rig->ends[direction].window = extra & 0x08 ? 2 : UINT16_MAX;
    rig->ends[direction].vlan = (who & 0x70) == 0x70;
    rig->time_ns += seconds[extra % NIDSD_COUNT_OF(seconds)] * NIDSD_NS_PER_SECOND;
    if (who >= 0xf0) {
        engine_rig_udp(rig, direction, payload);
        return;
    }
    const uint8_t options[] = { 1, 3, 3, extra % 16, 1, 1, 8, 10, 0, 0, 0, extra, 0, 0, 0, 0 };
    uint32_t *next = seqs[client];
    struct engine_rig_segment segment = {
        .direction = direction,
        .flags = flags ^ NIDSD_TCP_ACK,
        .seq = next[direction] + seq_distance,
        .ack = next[!direction] + ack_distance,
        .urgent = extra / 16,
        .bad_checksum = extra == 0xff,
        .options = nidsd_slice_of(options, flags & NIDSD_TCP_CWR ? sizeof(options) : 0),
        .payload = payload,
    };
    engine_rig_segment(rig, segment);
    if (!(flags & NIDSD_TCP_ECE))
        next[direction] += payload.length + !!(flags & (NIDSD_TCP_SYN | NIDSD_TCP_FIN));
}

static void check_and_free(struct nidsd_worker *worker)
{
    uint64_t accounted = 0;
    for (size_t reason = 0; reason < NIDSD_SKIP_COUNT; reason++)
        accounted += worker->skipped[reason];
    nidsd_worker_flush(worker);
    size_t slots = nidsd_pool_cost((worker->flows.mask + 1) * sizeof(*worker->flows.slots));
    if (accounted != worker->counters[NIDSD_COUNTER_PACKETS] || worker->flows.count ||
        worker->flows.pool.used != slots || worker->tracker.sessions.used ||
        worker->tracker.data.used || worker->app_pool.used)
        abort();
    nidsd_worker_free(worker);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Compiling rules is slow, so each rule set is kept, and gets a new worker for each input. */
    static struct engine_rig rigs[NIDSD_COUNT_OF(settings)];
    struct nidsd_cursor input = nidsd_cursor_of(nidsd_slice_of(data, size));
    uint8_t choice = nidsd_cursor_u8(&input);
    struct engine_rig *rig = &rigs[choice % NIDSD_COUNT_OF(rigs)];
    if (!rig->ruleset) {
        engine_rig_open(rig, rules, settings[choice % NIDSD_COUNT_OF(rigs)], NULL);
        if (rig->messages[0])
            abort();
        nidsd_worker_free(rig->worker);
    }
    struct nidsd_error err;
    rig->worker = nidsd_worker_new(rig->ruleset, 1, NULL, NULL, &err);
    rig->time_ns = 1700000000 * NIDSD_NS_PER_SECOND;
    for (int type = 0; (choice & 0x80) && type <= NIDSD_EVENT_ANOMALY; type++)
        nidsd_worker_subscribe(rig->worker, type, NULL);
    uint32_t seqs[CLIENTS][2] = { { UINT32_MAX - 20, INT32_MAX - 20 } };
    while (input.left)
        send_packet(rig, seqs, &input);
    check_and_free(rig->worker);
    return 0;
}
