/* Recognises SIP by its start line. */
#include "proto/probe.h"

#include "base/text.h"
#include "proto/sip/sip.h"

enum {
    SHORTEST_METHOD = 3,
    LONGEST_METHOD = 16,
    MAX_LINE_ENDS = 16, /* of keep-alives before the first message */
};

static const char known_methods[] = "ACK|BYE|CANCEL|INFO|INVITE|MESSAGE|NOTIFY|OPTIONS|PRACK|"
                                    "PUBLISH|REFER|REGISTER|SUBSCRIBE|UPDATE";

static bool has_own_port(const struct nidsd_probe *probe)
{
    return probe->tuple->ports[0] == NIDSD_SIP_PORT || probe->tuple->ports[1] == NIDSD_SIP_PORT;
}

/* Any method will do before a SIP URI. Other protocols share some methods, but not the version. */
static enum nidsd_probe_result probe_request(const struct nidsd_probe *probe,
                                             struct nidsd_slice data)
{
    size_t length = 0;
    while (length < data.length && length < LONGEST_METHOD && data.data[length] >= 'A' &&
           data.data[length] <= 'Z')
        length++;
    if (length == data.length)
        return NIDSD_PROBE_MAYBE;
    if (length < SHORTEST_METHOD || data.data[length] != ' ')
        return NIDSD_PROBE_NO;
    enum nidsd_probe_result result =
        nidsd_probe_words(nidsd_slice_after(data, length), " sip:| sips:", NIDSD_PROBE_CLIENT);
    if (result != NIDSD_PROBE_NO ||
        nidsd_text_choice(nidsd_slice_first(data, length), known_methods) < 0)
        return result;
    struct nidsd_sip_line line;
    if (has_own_port(probe) || nidsd_sip_read_line(data, &line))
        return NIDSD_PROBE_CLIENT;
    return nidsd_slice_find(data, '\n') == data.length ? NIDSD_PROBE_MAYBE : NIDSD_PROBE_NO;
}

static enum nidsd_probe_result probe_message(const struct nidsd_probe *probe,
                                             struct nidsd_slice data)
{
    if (nidsd_slice_starts(data, "SIP/"))
        return nidsd_probe_words(data, "SIP/2.0 ", NIDSD_PROBE_SERVER);
    return probe_request(probe, data);
}

enum nidsd_probe_result nidsd_sip_probe(const struct nidsd_probe *probe)
{
    struct nidsd_slice data = probe->data;
    uint8_t first = data.data[0];
    if (first == '\r' && has_own_port(probe)) {
        for (size_t i = 0; i < MAX_LINE_ENDS && nidsd_slice_starts(data, "\r\n"); i++)
            data = nidsd_slice_after(data, 2);
        /* A keep-alive opens many a flow. */
        if (data.length == 0 && probe->tuple->protocol == IPPROTO_UDP)
            return NIDSD_PROBE_EITHER;
        if (nidsd_slice_is(data, "\r"))
            return NIDSD_PROBE_MAYBE;
    } else if (first < 'A' || first > 'Z') {
        return NIDSD_PROBE_NO;
    }
    enum nidsd_probe_result result = probe_message(probe, data);
    /* Both ends send requests and responses, so a message is only a hint at who opened a flow. */
    bool takes_hint = probe->midstream && probe->tuple->protocol == IPPROTO_TCP;
    return result > NIDSD_PROBE_MAYBE && !takes_hint ? NIDSD_PROBE_EITHER : result;
}
