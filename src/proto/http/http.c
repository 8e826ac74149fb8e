/* HTTP/1: its probe, and its row in the table of protocols. */
#include "base/text.h"
#include "proto/http/eve.h"
#include "proto/http/fields.h"
#include "proto/http/parser.h"
#include "proto/http/ranges.h"
#include "proto/http/reader.h"
#include "proto/http/start_line.h"
#include "proto/http/upgrade.h"
#include "proto/probe.h"

static enum nidsd_probe_result probe_http(const struct nidsd_probe *probe)
{
    bool lenient = probe->inline_mode && probe->direction == NIDSD_TO_SERVER;
    struct nidsd_slice data = probe->data;
    while (probe->direction == NIDSD_TO_SERVER && data.length && nidsd_is_space(data.data[0]))
        data = nidsd_slice_after(data, 1);
    /* SIP shares two methods with HTTP. */
    enum nidsd_probe_result sip = nidsd_probe_words(
        data, "OPTIONS sip:|OPTIONS sips:|UPDATE sip:|UPDATE sips:", NIDSD_PROBE_CLIENT);
    if (sip != NIDSD_PROBE_NO)
        return sip == NIDSD_PROBE_MAYBE ? NIDSD_PROBE_MAYBE : NIDSD_PROBE_NO;
    enum nidsd_probe_result request = nidsd_http_starts_request(data);
    if (request == NIDSD_PROBE_NO && lenient && !nidsd_slice_starts(data, "PRI * HTTP/2"))
        request = nidsd_http_has_request_form(data, probe->data.length >= NIDSD_MAX_PROBED);
    if (request != NIDSD_PROBE_NO)
        return request;
    return nidsd_probe_words(probe->data, "HTTP/1.1|HTTP/1.0|HTTP/0.9", NIDSD_PROBE_SERVER);
}

#define X(id, name) name,
static const char *const events[] = { NIDSD_HTTP_EVENTS(X) };
#undef X

static const char *const frames[] = {
    [NIDSD_HTTP_FRAME_REQUEST] = "request",
    [NIDSD_HTTP_FRAME_RESPONSE] = "response",
};

const struct nidsd_protocol nidsd_protocol_http = {
    .name = "http",
    .aliases = "http1",
    .transports = NIDSD_OVER_TCP,
    .needs_replies = true,
    .probe = probe_http,
    .state_size = sizeof(struct nidsd_http_state),
    .tx_size = sizeof(struct nidsd_http_tx),
    .done_stage = { NIDSD_HTTP_COMPLETE, NIDSD_HTTP_COMPLETE },
    .stage_names = {
        "request_started|request_line|request_headers|request_body|request_trailer",
        "response_started|response_line|response_headers|response_body|response_trailer",
    },
    .log_stage = { NIDSD_HTTP_COMPLETE, NIDSD_HTTP_COMPLETE },
    .logs_capitals = true,
    .parse = nidsd_http_parse,
    .gap = nidsd_http_gap,
    .finish = nidsd_http_finish,
    .bequeath = nidsd_http_bequeath,
    .release_tx = nidsd_http_release_tx,
    .copy_tx = nidsd_http_copy_tx,
    .local_new = nidsd_http_ranges_new,
    .local_free = nidsd_http_ranges_free,
    .fields = nidsd_http_fields,
    .field_count = NIDSD_COUNT_OF(nidsd_http_fields),
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << NIDSD_HTTP_EVENT_TOO_MANY_HEADERS | 1ULL << NIDSD_HTTP_EVENT_RESPONSE_TOO_MANY_HEADERS | 1ULL << NIDSD_HTTP_EVENT_TOO_MANY_LAYERS | 1ULL << NIDSD_HTTP_EVENT_COMPRESSION_BOMB,
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_http_describe,
    .log_options = nidsd_http_log_options,
};
