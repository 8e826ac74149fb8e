#include "flow/stream_events.h"

#define X(id, name) name,
static const char *const names[] = { NIDSD_STREAM_EVENTS(X) };
#undef X

const char *nidsd_stream_event_name(enum nidsd_stream_event event)
{
    return names[event];
}

int nidsd_stream_event_find(struct nidsd_slice name)
{
    for (int event = 0; event < NIDSD_STREAM_EVENT_COUNT; event++) {
        if (nidsd_slice_is(name, names[event]))
            return event;
    }
    return -1;
}
