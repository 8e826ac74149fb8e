#include "decode/events.h"

#include "decode/decode.h"

#define X(id, name) name,
static const char *const names[NIDSD_DECODE_EVENT_COUNT] = { NIDSD_DECODE_EVENTS(X) };
#undef X

const char *nidsd_decode_event_name(unsigned event)
{
    return event < NIDSD_DECODE_EVENT_COUNT ? names[event] : NULL;
}

int nidsd_decode_event_find(struct nidsd_slice name)
{
    for (int event = 0; event < NIDSD_DECODE_EVENT_COUNT; event++) {
        if (nidsd_slice_is(name, names[event]))
            return event;
    }
    return -1;
}

void nidsd_packet_raise(struct nidsd_packet *packet, enum nidsd_decode_event event)
{
    /* A chain of headers may raise one event a hundred times in a row. */
    if (packet->event_count && packet->events[packet->event_count - 1] == event)
        return;
    if (event != NIDSD_DECODE_NO_EVENT && packet->event_count < NIDSD_MAX_DECODE_EVENTS &&
        !memchr(packet->events, (int)event, packet->event_count))
        packet->events[packet->event_count++] = event;
}
