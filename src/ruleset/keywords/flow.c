/* Keywords about the flow, and about what the decoder and the TCP tracker noticed. */
#include "base/text.h"
#include "decode/decode.h"
#include "flow/tcp.h"
#include "ruleset/comparison.h"

static bool match_reassembled(const void *data, struct nidsd_match *match)
{
    return !!(match->packet->flags & NIDSD_PACKET_REASSEMBLED) == *(const bool *)data;
}

/* As in Suricata, a packet with no flow can pass a test of direction, but none of state. */
static bool parse_flow_option(struct nidsd_draft *draft, struct nidsd_slice option)
{
    struct nidsd_rule *rule = &draft->rule;
    int direction = nidsd_text_choice(option, "to_server|to_client|from_client|from_server");
    int fragments = nidsd_text_choice(option, "no_frag|only_frag");
    if (direction >= 0) {
        rule->header.directions &= 1 << direction % 2;
    } else if (fragments >= 0) {
        bool wanted = fragments;
        rule->flags |= NIDSD_RULE_FLOW;
        return nidsd_draft_check(draft, NIDSD_SCOPE_FLOW, match_reassembled, &wanted,
                                 sizeof(wanted));
    } else if (nidsd_slice_is_nocase(option, "established")) {
        rule->flags |= NIDSD_RULE_FLOW | NIDSD_RULE_ESTABLISHED;
    } else if (nidsd_slice_is_nocase(option, "not_established")) {
        rule->flags |= NIDSD_RULE_FLOW | NIDSD_RULE_NOT_ESTABLISHED;
    } else if (nidsd_slice_is_nocase(option, "stateless")) {
        rule->flags |= NIDSD_RULE_FLOW;
    } else if (nidsd_slice_is_nocase(option, "only_stream")) {
        rule->flags |= NIDSD_RULE_IN_STREAM | NIDSD_RULE_ONLY_STREAM;
        rule->header.kinds &= 1 << NIDSD_KIND_TCP;
    } else if (nidsd_slice_is_nocase(option, "no_stream")) {
        rule->flags |= NIDSD_RULE_IN_PACKET;
    } else {
        return nidsd_draft_bad_value(draft, option);
    }
    return true;
}

static bool parse_flow(struct nidsd_draft *draft, struct nidsd_slice value)
{
    enum {
        BOTH_STATES = NIDSD_RULE_ESTABLISHED | NIDSD_RULE_NOT_ESTABLISHED
    };
    draft->scopes |= 1U << NIDSD_SCOPE_FLOW;
    for (struct nidsd_slice list = value; list.length;) {
        if (!parse_flow_option(draft, nidsd_value_item(&list)))
            return false;
    }
    if (!draft->rule.header.directions || (draft->rule.flags & BOTH_STATES) == BOTH_STATES)
        return nidsd_draft_invalid(draft, "'%.*s' can never hold", NIDSD_SLICE_ARGS(value));
    return true;
}

enum measure {
    PACKETS,
    BYTES,
    STREAM_BYTES,
    SECONDS
};
/* The first two are the directions. */
enum sides {
    FROM_CLIENT,
    FROM_SERVER,
    BOTH,
    EITHER,
    IN_VALUE
};

struct measure_test {
    enum measure measure;
    enum sides sides;
    struct nidsd_comparison comparison;
};

static bool side_holds(const struct measure_test *test, const struct nidsd_flow *flow, int side)
{
    uint64_t value;
    if (test->measure == STREAM_BYTES)
        value = nidsd_tcp_sequence_used(flow->tcp, side);
    else if (test->measure == SECONDS)
        value =
            nidsd_flow_end_ns(flow) / NIDSD_NS_PER_SECOND - flow->first_ns / NIDSD_NS_PER_SECOND;
    else
        value = test->measure == PACKETS ? flow->packets[side] : flow->bytes[side];
    return nidsd_comparison_holds(&test->comparison, value);
}

static bool match_measure(const void *data, struct nidsd_match *match)
{
    const struct measure_test *test = data;
    const struct nidsd_flow *flow = match->flow;
    if (test->measure == STREAM_BYTES && !flow->tcp)
        return false;
    if (test->sides == BOTH)
        return side_holds(test, flow, 0) && side_holds(test, flow, 1);
    if (test->sides == EITHER)
        return side_holds(test, flow, 0) || side_holds(test, flow, 1);
    return side_holds(test, flow, test->sides);
}

static bool parse_measure(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct measure_test test = *(const struct measure_test *)draft->keyword->argument;
    struct nidsd_slice rest = value;
    if (test.measure == STREAM_BYTES && draft->dialect == NIDSD_DIALECT_SNORT3) {
        struct nidsd_slice side = value;
        rest = nidsd_value_item(&side);
        int sides = nidsd_text_choice(nidsd_slice_trim(side), "to_server|to_client|both|either");
        if (side.length && sides < 0)
            return nidsd_draft_bad_value(draft, value);
        test.sides = side.length ? sides : EITHER;
    } else if (test.sides == IN_VALUE) {
        int sides = nidsd_text_choice(nidsd_value_item(&rest),
                                      "toserver|toclient|both|either|client|server");
        if (sides < 0)
            return nidsd_draft_bad_value(draft, value);
        test.sides = sides % 4;
    }
    /* stream_size has a comma between its relation and its number. */
    uint8_t text[64];
    size_t length = 0;
    for (size_t i = 0; i < rest.length; i++) {
        if (length == sizeof(text))
            return nidsd_draft_bad_value(draft, value);
        text[length] = rest.data[i];
        length += test.measure != STREAM_BYTES || rest.data[i] != ',' ||
                  (length && nidsd_is_digit(text[length - 1]));
    }
    draft->rule.flags |= NIDSD_RULE_FLOW;
    draft->has_stream_size |= test.measure == STREAM_BYTES;
    return nidsd_comparison_parse(draft, nidsd_slice_of(text, length), UINT64_MAX, NULL,
                                  &test.comparison) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_FLOW, match_measure, &test, sizeof(test));
}

static void apply_bypass(const void *data, struct nidsd_match *match)
{
    match->bypass = true;
}

static bool parse_bypass(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return nidsd_draft_effect(draft, apply_bypass, NULL, 0);
}

static bool match_decode_event(const void *data, struct nidsd_match *match)
{
    const struct nidsd_packet *packet = match->packet;
    return memchr(packet->events, *(const int *)data, packet->event_count) != NULL;
}

static bool match_stream_event(const void *data, struct nidsd_match *match)
{
    return match->stream_events >> *(const int *)data & 1;
}

static bool parse_event(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_slice name = value;
    const char *layer_text = draft->keyword->argument;
    struct nidsd_slice layer =
        layer_text ? nidsd_slice_text(layer_text) : nidsd_slice_split(&name, '.');
    bool in_stream = nidsd_slice_is(layer, "stream");
    int event = in_stream ? nidsd_stream_event_find(name) : nidsd_decode_event_find(name);
    if (event < 0)
        return nidsd_draft_unsupported(draft, "the event %.*s is not supported",
                                       NIDSD_SLICE_ARGS(value));
    draft->rule.flags |= NIDSD_RULE_PACKET_EVENT;
    return nidsd_draft_check(draft, NIDSD_SCOPE_FLOW,
                             in_stream ? match_stream_event : match_decode_event, &event,
                             sizeof(event));
}

#define MEASURE(name, help, example, measure, sides) \
    { \
        name, help, name ":" example ";", parse_measure, NIDSD_VALUE_REQUIRED, \
            &(const struct measure_test) \
        { \
            measure, sides \
        } \
    }

const struct nidsd_keyword nidsd_keywords_flow[] = {
    { "flow", "Test the direction and state of the flow", "flow:established,to_server;",
      parse_flow },
    MEASURE("stream_size", "Compare how far a side's sequence numbers have come", "server,<,100",
            STREAM_BYTES, IN_VALUE),
    MEASURE("flow.age", "Compare the flow's age in seconds", ">3600", SECONDS, FROM_CLIENT),
    MEASURE("flow.pkts", "Compare a side's packets", "either,>100", PACKETS, IN_VALUE),
    MEASURE("flow.pkts_toserver", "Compare the client's packets", ">100", PACKETS, FROM_CLIENT),
    MEASURE("flow.pkts_toclient", "Compare the server's packets", ">100", PACKETS, FROM_SERVER),
    MEASURE("flow.bytes", "Compare a side's bytes", "both,>1mb", BYTES, IN_VALUE),
    MEASURE("flow.bytes_toserver", "Compare the client's bytes", ">1mb", BYTES, FROM_CLIENT),
    MEASURE("flow.bytes_toclient", "Compare the server's bytes", ">1mb", BYTES, FROM_SERVER),
    { "bypass", "Stop inspecting the flow", "bypass;", parse_bypass, NIDSD_VALUE_NONE },
    { "decode-event", "Test for an event of the decoder", "decode-event:ipv4.trunc_pkt;",
      parse_event, NIDSD_VALUE_REQUIRED, "decoder" },
    { "stream-event", "Test for an event of the TCP tracker", "stream-event:reassembly_seq_gap;",
      parse_event, NIDSD_VALUE_REQUIRED, "stream" },
    { "engine-event", "Test for an event of either", "engine-event:decoder.ipv4.trunc_pkt;",
      parse_event },
    { 0 },
};
