/* X-Forwarded-For: the client that a proxy says it speaks for. */
#include "output/eve/eve.h"

static struct nidsd_slice without_port(struct nidsd_slice text)
{
    struct nidsd_slice rest = text;
    if (nidsd_slice_starts(text, "[")) {
        rest = nidsd_slice_after(text, 1);
        return nidsd_slice_split(&rest, ']');
    }
    struct nidsd_slice head = nidsd_slice_split(&rest, ':');
    bool several_colons = nidsd_slice_find(rest, ':') < rest.length;
    return several_colons ? text : head;
}

struct nidsd_slice nidsd_xff_address(struct nidsd_slice value, bool take_first)
{
    struct nidsd_slice item = nidsd_slice_split(&value, ',');
    while (!take_first && value.length)
        item = nidsd_slice_split(&value, ',');
    struct nidsd_slice text = without_port(nidsd_slice_trim(item));
    struct nidsd_address address;
    return nidsd_address_parse(text, &address) ? text : nidsd_slice_of(NULL, 0);
}

static struct nidsd_slice find_address(const struct nidsd_xff *xff, const struct nidsd_event *event)
{
    struct nidsd_slice line;
    for (uint32_t index = 0; nidsd_field_read(event->parser, event->tx, NIDSD_TO_SERVER,
                                              "http.request_header", index, &line);
         index++) {
        if (nidsd_slice_equal_nocase(nidsd_slice_split(&line, ':'), xff->header))
            return nidsd_xff_address(line, xff->take_first);
    }
    return nidsd_slice_of(NULL, 0);
}

struct nidsd_slice nidsd_xff_apply(const struct nidsd_xff *xff, const struct nidsd_event *event,
                                   unsigned client_side, struct nidsd_eve_ends *ends)
{
    if (!xff->enabled || !event->tx)
        return nidsd_slice_of(NULL, 0);
    struct nidsd_slice address = find_address(xff, event);
    if (address.length && xff->mode == NIDSD_XFF_OVERWRITE) {
        memcpy(ends->addresses[client_side], address.data, address.length);
        ends->lengths[client_side] = address.length;
    }
    return address;
}
