/* The "sip" record. */
#include "proto/log_settings.h"
#include "proto/sip/sdp.h"
#include "proto/sip/sip.h"

struct options {
    bool reversed;
};

bool nidsd_sip_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_sip_tx *message = (const struct nidsd_sip_tx *)tx;
    const struct options *options = how->options;
    struct nidsd_sip_line line;
    if (message->is_reversed && !how->for_alert && !(options && options->reversed))
        return false;
    if (!nidsd_sip_line_of(message, &line))
        return false;
    nidsd_json_object(json, "sip");
    if (line.is_response) {
        nidsd_json_bytes(json, "version", line.version);
        nidsd_json_bytes(json, "code", line.code);
        nidsd_json_bytes(json, "reason", line.reason);
    } else {
        nidsd_json_bytes(json, "method", line.method);
        nidsd_json_bytes(json, "uri", line.uri);
        nidsd_json_bytes(json, "version", line.version);
    }
    if (nidsd_sdp_is_description(nidsd_sip_body_of(message)))
        nidsd_sdp_describe(nidsd_sip_body_of(message), json);
    nidsd_json_bytes(json, line.is_response ? "response_line" : "request_line", line.whole);
    nidsd_json_end_object(json);
    return true;
}

void *nidsd_sip_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err)
{
    struct nidsd_log_settings log = { settings, prefix, err };
    struct options options = { nidsd_log_switch(&log, "reversed", false) };
    return nidsd_log_result(&log, &options, sizeof(options));
}
