/*
 * Inline, against a model of the receiver: whatever a sender does, the receiver never gets what a
 * rule forbids. Unlike in tests/properties, copies of a byte differ here, and ACKs lie.
 */
#include "tests/support/test.h"

#include "tests/support/engine_rig.h"
#include "tests/support/random.h"
#include "tests/tls/builder.h"

#define NEEDLE "forbidden"

enum {
    MAX_STREAM = 12000,
    MOST_PADDING = 600,
    MAX_SEGMENT = 700,
    TCP_HEADER = 20,
    MORE_FRAGMENTS = 0x2000,
    ROUNDS = 1500,
};

static const char rules[] =
    "drop tcp any any -> any 7 (content:\"" NEEDLE "\"; sid:1;)\n"
    "drop http any any -> any any (http.user_agent; content:\"" NEEDLE "\"; sid:2;)\n"
    "drop http any any -> any any (http.request_body; content:\"" NEEDLE "\"; sid:3;)\n"
    "drop tls any any -> any any (tls.sni; content:\"" NEEDLE "\"; sid:4;)\n"
    "drop dns any any -> any any (dns.query; content:\"" NEEDLE "\"; sid:5;)\n";

enum kind {
    RAW,
    HTTP_BODY,
    /* A receiver acts on these only once it has the whole message. */
    HTTP_HEADER,
    TLS_HELLO,
    DNS_QUERY,
    KINDS
};

/* Bytes that arrive in pieces. */
struct assembly {
    uint8_t bytes[MAX_STREAM];
    bool has[MAX_STREAM];
    size_t unbroken;
};

static struct engine_rig rig;
static struct {
    uint64_t seed;
    enum kind kind;
    uint8_t versions[2][MAX_STREAM]; /* with another word, and with the needle */
    size_t length;
    uint32_t first_seq;
    bool later_wins; /* among copies of a byte that the receiver has yet to deliver */
    struct assembly received;
} trial;

static uint32_t below(size_t bound)
{
    return random_below(&trial.seed, bound);
}

static bool one_in(size_t chances)
{
    return below(chances) == 0;
}

static struct nidsd_slice message_of(enum kind kind)
{
    static uint8_t dots[MAX_STREAM];
    memset(dots, '.', sizeof(dots));
    struct nidsd_slice text = JOIN(nidsd_slice_of(dots, below(MOST_PADDING)), BYTES(NEEDLE),
                                   nidsd_slice_of(dots, below(MOST_PADDING)));
    switch (kind) {
    case HTTP_BODY:
        return JOIN(BYTES("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99999\r\n\r\n"), text);
    case HTTP_HEADER:
        return JOIN(BYTES("GET / HTTP/1.1\r\nHost: a\r\nUser-Agent: "), text, BYTES("\r\n\r\n"));
    case TLS_HELLO:
        return tls_record(22, tls_client_hello("", tls_server_name(NEEDLE ".example")));
    case DNS_QUERY:
        return tls_vector(2, BYTES("\1\2\1\0\0\1\0\0\0\0\0\0\11" NEEDLE "\7example\0\0\1\0\1"));
    default:
        return text;
    }
}

static void begin_trial(size_t round)
{
    static const uint16_t ports[KINDS] = { 7, 80, 80, 443, 53 };
    memset(&trial, 0, sizeof(trial));
    trial.seed = (uint64_t)round << 32;
    trial.kind = round % KINDS;
    trial.later_wins = one_in(2);
    struct nidsd_slice message = message_of(trial.kind);
    trial.length = message.length;
    memcpy(trial.versions[0], message.data, message.length);
    memcpy(trial.versions[1], message.data, message.length);
    memset(memmem(trial.versions[0], trial.length, NEEDLE, strlen(NEEDLE)), 'x', strlen(NEEDLE));
    tls_builder_release(NULL);

    rig.ends[0].port++;
    rig.ends[1].port = ports[trial.kind];
    rig.ends[0].seq = one_in(4) ? UINT32_MAX - below(trial.length) : below(UINT32_MAX);
    trial.first_seq = rig.ends[0].seq + 1;
}

static void assemble(struct assembly *assembly, size_t offset, struct nidsd_slice piece)
{
    for (size_t i = 0; i < piece.length; i++) {
        size_t at = offset + i;
        if (at >= assembly->unbroken && (!assembly->has[at] || trial.later_wins))
            assembly->bytes[at] = piece.data[i];
        assembly->has[at] = true;
    }
    while (assembly->has[assembly->unbroken])
        assembly->unbroken++;
}

static struct engine_rig_segment segment_of(size_t version, size_t offset, size_t length)
{
    return (struct engine_rig_segment){
        NIDSD_TO_SERVER, NIDSD_TCP_ACK, trial.first_seq + offset, rig.ends[1].seq,
        .payload = nidsd_slice_of(trial.versions[version] + offset, length)
    };
}

static void acknowledge(size_t offset)
{
    engine_rig_segment(&rig,
                       (struct engine_rig_segment){ NIDSD_TO_CLIENT, NIDSD_TCP_ACK, rig.ends[1].seq,
                                                    trial.first_seq + offset });
}

/* Fragments overlap, repeat and come in any order; each is cut from either version. */
static void send_in_fragments(size_t offset, size_t length)
{
    static struct assembly datagram;
    memset(&datagram, 0, sizeof(datagram));
    size_t size = TCP_HEADER + length;
    size_t blocks = (size + 7) / 8;
    size_t favourite = below(2);
    rig.ends[0].ip_id++;
    for (size_t tries = 0; tries < 60 && datagram.unbroken < size; tries++) {
        size_t first = one_in(2) ? datagram.unbroken / 8 : below(blocks);
        size_t version = one_in(8) ? below(2) : favourite;
        struct nidsd_slice whole = engine_rig_build(&rig, segment_of(version, offset, length));
        struct nidsd_slice piece =
            nidsd_slice_first(nidsd_slice_after(whole, 8 * first), 8 + 8 * below(blocks - 1));
        rig.ends[0].fragment = first | (8 * first + piece.length < size ? MORE_FRAGMENTS : 0);
        engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_TCP, piece);
        if (!rig.dropped)
            assemble(&datagram, 8 * first, piece);
    }
    rig.ends[0].fragment = 0;
    if (datagram.unbroken == size)
        assemble(&trial.received, offset, nidsd_slice_of(datagram.bytes + TCP_HEADER, length));
}

static void connect_with_data(size_t length)
{
    struct engine_rig_segment syn = segment_of(1, 0, length);
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_SYN, syn.payload);
    if (rig.dropped) {
        rig.ends[0].seq = trial.first_seq - 1;
        engine_rig_connect(&rig);
        return;
    }
    assemble(&trial.received, 0, syn.payload);
    engine_rig_tcp(&rig, NIDSD_TO_CLIENT, NIDSD_TCP_SYN | NIDSD_TCP_ACK, BYTES(""));
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, BYTES(""));
}

/* The model takes even these, as some host or middlebox might. */
static void spoil(struct engine_rig_segment *segment)
{
    switch (below(5)) {
    case 0:
        segment->bad_checksum = true;
        break;
    case 1:
        segment->flags = 0;
        break;
    case 2:
        segment->ack += 1 << 30;
        break;
    case 3:
        segment->ack -= 1 << 20;
        break;
    default:
        segment->flags |= NIDSD_TCP_FIN;
    }
}

static bool receiver_is_harmed(void)
{
    const struct assembly *received = &trial.received;
    if (trial.kind >= HTTP_HEADER && received->unbroken < trial.length)
        return false;
    /* A stream rule's bytes must not even wait behind a hole. */
    size_t length = trial.kind == RAW ? trial.length : received->unbroken;
    return memmem(received->bytes, length, NEEDLE, strlen(NEEDLE)) != NULL;
}

static void send_hostile_segment(bool mixes, bool acks_falsely)
{
    size_t offset = one_in(3) ? trial.received.unbroken % trial.length : below(trial.length);
    size_t length = 1 + below(nidsd_min(trial.length - offset, one_in(2) ? 8 : MAX_SEGMENT));
    struct engine_rig_segment segment = segment_of(!mixes || one_in(2), offset, length);
    /* One byte that is said to have arrived cannot be told from a keep-alive. */
    if (acks_falsely && mixes && length == 1)
        return;
    if (one_in(5)) {
        send_in_fragments(offset, length);
        return;
    }
    if (one_in(5))
        spoil(&segment);
    engine_rig_segment(&rig, segment);
    bool expires_on_the_way = one_in(6);
    if (!rig.dropped && !expires_on_the_way)
        assemble(&trial.received, offset, segment.payload);
}

static void test_the_receiver_never_gets_what_a_rule_forbids(void **state)
{
    size_t caught[KINDS] = { 0 };
    engine_rig_open(&rig, rules, "inline.enabled=yes", NULL);
    for (size_t round = 0; round < ROUNDS; round++) {
        begin_trial(round);
        bool mixes = one_in(2);
        bool acks_falsely = one_in(3);
        rig.alert_count = 0;
        connect_with_data(one_in(3) ? below(trial.length + 1) : 0);
        for (size_t step = 0; step < 80; step++) {
            send_hostile_segment(mixes, acks_falsely);
            if (one_in(3))
                acknowledge(acks_falsely ? below(trial.length + 1) : trial.received.unbroken);
            if (receiver_is_harmed())
                fail_msg("round %zu, step %zu", round, step);
        }
        caught[trial.kind] += rig.alert_count != 0;
    }
    for (size_t kind = 0; kind < KINDS; kind++)
        assert_true(caught[kind] > ROUNDS / KINDS / 5);
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_receiver_never_gets_what_a_rule_forbids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
