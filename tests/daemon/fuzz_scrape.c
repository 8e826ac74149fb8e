/* The reader of requests for the metrics. */
#include "support/fuzz.h"

#include <stdlib.h>

#include "daemon/monitor/scrape.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_slice input = nidsd_slice_of(data, size);
    size_t length = nidsd_scrape_measure(input);
    if (length > size || length > NIDSD_LONGEST_SCRAPE ||
        (length == 0 && size >= NIDSD_LONGEST_SCRAPE))
        abort();
    if (length == 0)
        return 0;
    /* How the bytes arrive must not matter. */
    struct nidsd_slice head = nidsd_slice_first(input, length);
    if (nidsd_scrape_measure(head) != length ||
        nidsd_scrape_measure(nidsd_slice_first(input, length - 1)))
        abort();
    if (nidsd_scrape_parse(head).status == NIDSD_SCRAPE_OK && !memmem(data, length, "/metrics", 8))
        abort();
    return 0;
}
