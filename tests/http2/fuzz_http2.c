#include "tests/fuzz/protocol.h"

/* The variant has every field of HTTP/2 and those of DNS, but no probe of its own. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool with_dns = size && (data[0] & FUZZ_VARIANT);
    fuzz_protocol(with_dns ? &nidsd_protocol_doh2 : &nidsd_protocol_http2, NULL,
                  nidsd_slice_of(data, size));
    return 0;
}
