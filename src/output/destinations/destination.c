#include "output/destinations/destination.h"

static const struct nidsd_destination *const destinations[] = {
    &nidsd_destination_file,
    &nidsd_destination_unix_stream,
    &nidsd_destination_unix_dgram,
    &nidsd_destination_syslog,
};

const struct nidsd_destination *nidsd_destination_find(const char *filetype)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(destinations); i++) {
        if (strcmp(destinations[i]->filetype, filetype) == 0)
            return destinations[i];
    }
    return NULL;
}
