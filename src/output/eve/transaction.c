/* The records of application protocols. The protocol itself writes what is particular to it. */
#include "output/eve/eve.h"

static const struct nidsd_eve_transactions *find_logged(const struct nidsd_eve *eve,
                                                        const struct nidsd_protocol *protocol)
{
    for (size_t i = 0; i < eve->transaction_count; i++) {
        if (eve->transactions[i].protocol == protocol)
            return &eve->transactions[i];
    }
    return NULL;
}

bool nidsd_eve_transaction(struct nidsd_eve *eve, const struct nidsd_event *event,
                           struct nidsd_json *json)
{
    const struct nidsd_protocol *protocol = event->parser->protocol;
    const struct nidsd_eve_transactions *logged = find_logged(eve, protocol);
    if (!logged)
        return false;

    enum nidsd_direction direction = nidsd_event_record_direction(event);
    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(&event->packet->tuple, direction != event->direction, &ends);
    struct nidsd_slice xff = nidsd_xff_apply(&eve->xff, event, direction, &ends);

    const char *type =
        protocol->record_type ? protocol->record_type(event->parser, event->tx) : protocol->name;
    nidsd_eve_header(eve, event, type, &ends, json);
    if (protocol == &nidsd_protocol_http) /* the others have it in their own object, or lack it */
        nidsd_json_number(json, "tx_id", event->tx->id);
    const struct nidsd_describe how = { .direction = direction, .options = logged->options };
    if (!protocol->describe(event->parser, event->tx, &how, json))
        return false;
    if (xff.length && eve->xff.mode == NIDSD_XFF_EXTRA_DATA)
        nidsd_json_bytes(json, "xff", xff);
    nidsd_eve_footer(eve, json);
    return true;
}
