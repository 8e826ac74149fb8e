/* A byte of choices, and then whole frames, through a worker and its outputs. See forms.h. */
#include "tests/fuzz/sensor.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct fuzz_sensor *sensor = fuzz_sensor_borrow(data[0]);
    fuzz_sensor_play(sensor, nidsd_slice_of(data + 1, size - 1));
    fuzz_sensor_give_back(sensor);
    return 0;
}
