#include "tests/support/fuzz.h"
#include "tests/support/protocol_rig.h"

/* The variant has every field of HTTP/2 and those of DNS, but no probe of its own. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool with_dns = size && (data[0] & 2);
    protocol_rig_fuzz(with_dns ? &nidsd_protocol_doh2 : &nidsd_protocol_http2,
                      nidsd_slice_of(data, size));
    return 0;
}
