#include "tests/fuzz/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_protocol(&nidsd_protocol_modbus, NULL, nidsd_slice_of(data, size));
    return 0;
}
