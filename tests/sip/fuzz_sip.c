#include "tests/support/fuzz.h"
#include "tests/support/protocol_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    protocol_rig_fuzz(&nidsd_protocol_sip, nidsd_slice_of(data, size));
    return 0;
}
