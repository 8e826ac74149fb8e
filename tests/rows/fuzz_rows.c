/*
 * A port in two bytes, and then one conversation (forms.h) in sound packets: through recognition,
 * a parser, the rules, and the makers of rows and records.
 */
#include "engine/worker.h"
#include "tests/fuzz/forms.h"
#include "tests/fuzz/sensor.h"
#include "tests/support/engine_rig.h"
#include "tests/support/fuzz.h"

enum {
    SEGMENT = 1400,
    MOST_PIECES = 24,
};

static void send_stream(struct engine_rig *rig, const struct fuzz_step *step)
{
    struct nidsd_slice rest = step->bytes;
    if (step->action == FUZZ_GAP)
        rig->ends[step->direction].seq += step->length + 1;
    if (step->action == FUZZ_CUT) {
        struct nidsd_slice start = nidsd_slice_first(rest, MOST_PIECES * (1 + step->degree));
        engine_rig_send(rig, step->direction, start, 1 + step->degree);
        rest = nidsd_slice_after(rest, start.length);
    }
    engine_rig_send(rig, step->direction, rest, SEGMENT);
}

static void starve(struct nidsd_pool *pool, size_t room)
{
    pool->limit = room ? pool->used + room : 0;
}

static void take_step(struct engine_rig *rig, bool is_udp, const struct fuzz_step *step)
{
    if (step->action == FUZZ_STARVE) {
        starve(step->direction ? &rig->worker->rows.pool : &rig->worker->app_pool, step->length);
        return;
    }
    for (unsigned left = step->action == FUZZ_REPEAT ? 2 + step->degree : 1; left; left--) {
        if (is_udp)
            engine_rig_udp(rig, step->direction, nidsd_slice_first(step->bytes, 8 * SEGMENT));
        else
            send_stream(rig, step);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct engine_rig rig;
    struct nidsd_cursor input = nidsd_cursor_of(nidsd_slice_of(data, size));
    uint16_t port = nidsd_cursor_be16(&input);
    uint8_t choices = nidsd_cursor_u8(&input);
    bool is_udp = choices & FUZZ_UDP;
    struct fuzz_sensor *sensor = fuzz_sensor_borrow(choices);
    engine_rig_begin(&rig, sensor->worker);
    rig.time_ns = sensor->time_ns;
    size_t app_limit = rig.worker->app_pool.limit;
    size_t rows_limit = rig.worker->rows.pool.limit;
    rig.ends[NIDSD_TO_CLIENT].port = port;
    if (!is_udp)
        engine_rig_connect(&rig);
    while (input.left) {
        struct fuzz_step step = fuzz_next_step(&input);
        take_step(&rig, is_udp, &step);
    }
    if (!is_udp && size % 2)
        engine_rig_disconnect(&rig);
    rig.worker->app_pool.limit = app_limit;
    rig.worker->rows.pool.limit = rows_limit;
    sensor->time_ns = rig.time_ns;
    fuzz_sensor_give_back(sensor);
    return 0;
}
