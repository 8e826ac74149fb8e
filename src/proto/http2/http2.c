/* HTTP/2, and the variant of it that a flow becomes once it has carried DNS. */
#include "proto/http2/http2.h"

#include "proto/http/ranges.h"

#define X(id, name) name,
static const char *const events[] = { NIDSD_HTTP2_EVENTS(X) };
#undef X

static const char *const frames[] = {
    [NIDSD_HTTP2_FRAME_HDR] = "hdr",
    [NIDSD_HTTP2_FRAME_DATA] = "data",
    [NIDSD_HTTP2_FRAME_PDU] = "pdu",
};

static enum nidsd_probe_result probe_never(const struct nidsd_probe *probe)
{
    return NIDSD_PROBE_NO;
}

/* clang-format off */
#define COMMON_PARTS \
    .transports = NIDSD_OVER_TCP, \
    .state_size = sizeof(struct nidsd_http2_state), \
    .tx_size = sizeof(struct nidsd_http2_tx), \
    .done_stage = { NIDSD_HTTP2_CLOSED, NIDSD_HTTP2_CLOSED }, \
    .log_stage = { NIDSD_HTTP2_CLOSED, NIDSD_HTTP2_CLOSED }, \
    .parse = nidsd_http2_parse, \
    .gap = nidsd_http2_gap, \
    .finish = nidsd_http2_finish, \
    .release_tx = nidsd_http2_release_tx, \
    .release_state = nidsd_http2_release_state, \
    .copy_tx = nidsd_http2_copy_tx, \
    .copy_state = nidsd_http2_copy_state, \
    .local_new = nidsd_http_ranges_new, \
    .local_free = nidsd_http_ranges_free, \
    .fields = nidsd_http2_fields, \
    .events = events, \
    .event_count = NIDSD_COUNT_OF(events), \
    .limit_events = 1ULL << NIDSD_HTTP2_EVENT_TOO_MANY_HEADERS | \
                    1ULL << NIDSD_HTTP2_EVENT_LONG_HEADERS | \
                    1ULL << NIDSD_HTTP2_EVENT_LONG_BLOCK | \
                    1ULL << NIDSD_HTTP2_EVENT_TABLE_OVERFLOW, \
    .frames = frames, \
    .frame_count = NIDSD_COUNT_OF(frames), \
    .describe = nidsd_http2_describe, \
    .record_type = nidsd_http2_record_type
/* clang-format on */

const struct nidsd_protocol nidsd_protocol_http2 = {
    .name = "http2",
    .answers_to = "http|doh2",
    .probe = nidsd_http2_probe,
    .inherit = nidsd_http2_inherit,
    .field_count = NIDSD_HTTP2_FIELD_COUNT,
    COMMON_PARTS,
};

const struct nidsd_protocol nidsd_protocol_doh2 = {
    .name = "doh2",
    .answers_to = "http|http2|dns",
    .probe = probe_never,
    .field_count = NIDSD_DOH2_FIELD_COUNT,
    COMMON_PARTS,
};
