#include "tests/fuzz/sensor.h"

#include "engine/scripting.h"
#include "engine/worker.h"
#include "tests/fuzz/forms.h"
#include "tests/fuzz/outputs.h"
#include "tests/fuzz/profiles.h"
#include "tests/fuzz/records.h"
#include "tests/support/engine_rig.h"
#include "tests/support/fuzz.h"

enum {
    MAX_BURST = 32,
    MOST_USES = 100,
};

static void release(struct fuzz_sensor *sensor)
{
    nidsd_worker_free(sensor->worker);
    fuzz_outputs_free(sensor->outputs);
    sensor->worker = NULL;
}

bool fuzz_sensor_open(struct fuzz_sensor *sensor, const struct nidsd_ruleset *ruleset,
                      bool with_rows, struct nidsd_error *err)
{
    *sensor = (struct fuzz_sensor){ ruleset, .outputs = fuzz_outputs_new(),
                                    .time_ns = 1700000000 * NIDSD_NS_PER_SECOND };
    sensor->worker = nidsd_worker_new(ruleset, 1, fuzz_outputs_hear, sensor->outputs, err);
    if (!sensor->worker ||
        !fuzz_outputs_open(sensor->outputs, ruleset->settings, ruleset, sensor->worker, err)) {
        release(sensor);
        return false;
    }
    if (with_rows) {
        nidsd_worker_wish_for_rows(sensor->worker, (1U << NIDSD_ROW_COUNT) - 1, NIDSD_FILE_MD5);
        nidsd_worker_wish_for_uids(sensor->worker);
    }
    return true;
}

static void open_stock(struct fuzz_sensor *sensor, uint8_t choices)
{
    struct nidsd_error err;
    struct nidsd_file_wishes wishes = { .stores = true, .hold = 100, .depth = 3000 };
    wishes.stores_all = choices & FUZZ_KEEPS;
    fuzz_expect(
        fuzz_sensor_open(sensor, fuzz_stock_rules(choices), !(choices & FUZZ_NO_ROWS), &err), &err);
    if ((choices & FUZZ_PROFILE) != FUZZ_STOCK)
        fuzz_expect(nidsd_worker_wish_for_files(sensor->worker, &wishes, &err), &err);
}

struct fuzz_sensor *fuzz_sensor_borrow(uint8_t choices)
{
    static struct fuzz_sensor all[2 * FUZZ_KEEPS];
    struct fuzz_sensor *sensor = &all[(choices & ~FUZZ_UDP) % NIDSD_COUNT_OF(all)];
    if (!sensor->worker)
        open_stock(sensor, choices);
    return sensor;
}

/* A script of the successor's may fail to start. */
static void switch_over(struct fuzz_sensor *sensor)
{
    if (!sensor->successor)
        return;
    struct nidsd_error err;
    struct nidsd_switchover *switchover =
        nidsd_switchover_new(sensor->worker, sensor->successor, &err);
    if (switchover) {
        nidsd_switchover_commit(switchover);
        nidsd_switchover_free(switchover);
        sensor->ruleset = sensor->successor;
    }
    sensor->successor = NULL;
}

static void inspect(struct fuzz_sensor *sensor, struct nidsd_frame *frames, size_t count)
{
    nidsd_worker_inspect(sensor->worker, frames, count);
    for (struct nidsd_frame *frame = frames; frame < frames + count; frame++) {
        uint8_t answer[NIDSD_REJECT_SIZE];
        nidsd_frame_reject(sensor->ruleset, frame, NIDSD_REQUEST_REJECT_SOURCE, answer);
        nidsd_frame_reject(sensor->ruleset, frame, NIDSD_REQUEST_REJECT_DESTINATION, answer);
        free((void *)frame->data);
    }
}

void fuzz_sensor_play(struct fuzz_sensor *sensor, struct nidsd_slice frames)
{
    static const int64_t pauses_ms[FUZZ_PAUSE + 1] = { 1,     1,     1,      1,      0,  0,
                                                       300,   1000,  1000,   11000,  -1, -5000,
                                                       31000, 61000, 700000, -700000 };
    struct nidsd_cursor input = nidsd_cursor_of(frames);
    struct nidsd_frame burst[MAX_BURST];
    struct nidsd_frame frame = { .time_ns = sensor->time_ns };
    frame.link_type = nidsd_cursor_be16(&input);
    for (size_t count = 0; input.left;) {
        uint8_t flags = nidsd_cursor_u8(&input);
        size_t length = nidsd_cursor_be16(&input);
        struct nidsd_slice bytes = nidsd_cursor_take(&input, nidsd_min(length, input.left));
        frame.data = fuzz_copy(bytes);
        frame.captured = bytes.length;
        frame.length = bytes.length + (flags & FUZZ_CUT_SHORT ? 100 : 0);
        frame.hints = flags & FUZZ_VERIFY ? 0 : NIDSD_HINT_CHECKSUM_GOOD;
        frame.time_ns += pauses_ms[flags & FUZZ_PAUSE] * 1000000;
        frame.number++;
        sensor->time_ns = nidsd_max(sensor->time_ns, frame.time_ns);
        if ((flags & FUZZ_TICK) && count == 0)
            nidsd_worker_tick(sensor->worker, frame.time_ns);
        burst[count++] = frame;
        if (!(flags & FUZZ_SAME_BURST) || count == MAX_BURST || !input.left) {
            inspect(sensor, burst, count);
            count = 0;
        }
        if (input.left < frames.length / 2)
            switch_over(sensor);
    }
}

void fuzz_sensor_play_sample(struct fuzz_sensor *sensor)
{
    static const char query[] = "\0\1\1\0\0\1\0\0\0\0\0\0\1a\2co\2uk\0\0\1\0\1";
    static struct engine_rig rig;
    engine_rig_begin(&rig, sensor->worker);
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("\1\2aGVs a=12 aaab\xff"));
    engine_rig_udp(&rig, NIDSD_TO_CLIENT, nidsd_slice_of(NULL, 0));
    engine_rig_ip(&rig, NIDSD_TO_SERVER, 99, nidsd_slice_text("a"));
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER,
                   "POST /a?%61 HTTP/1.1\r\nHost: a.co.uk\r\nContent-Length: 4\r\n\r\naGVs");
    switch_over(sensor);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab");
    engine_rig_disconnect(&rig);
    rig.ends[1].port = 53;
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_of(query, sizeof(query) - 1));
}

static void flush(struct fuzz_sensor *sensor)
{
    struct nidsd_worker *worker = sensor->worker;
    nidsd_worker_flush(worker);
    uint64_t accounted = 0;
    for (size_t reason = 0; reason < NIDSD_SKIP_COUNT; reason++)
        accounted += worker->skipped[reason];
    fuzz_require(accounted == worker->counters[NIDSD_COUNTER_PACKETS]);
    fuzz_require(!worker->flows.count && !worker->tracker.sessions.used);
    fuzz_require(!worker->tracker.data.used);
    /* A block that went back to the wrong pool would take one of them below zero. */
    fuzz_require(worker->rows.pool.used <= UINT32_MAX && worker->app_pool.used <= UINT32_MAX);
}

void fuzz_sensor_close(struct fuzz_sensor *sensor)
{
    flush(sensor);
    release(sensor);
}

/* A flush ends scripts for good. What outlives flows, such as a fragment, is left to time out. */
void fuzz_sensor_give_back(struct fuzz_sensor *sensor)
{
    flush(sensor);
    sensor->time_ns += 700 * NIDSD_NS_PER_SECOND;
    nidsd_worker_tick(sensor->worker, sensor->time_ns);
    if (nidsd_ruleset_has_scripts(sensor->ruleset) || ++sensor->uses == MOST_USES)
        release(sensor);
}
