#include "daemon/live/intake.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/clock.h"

/* A frame stamped further ahead than this shows that the clock was set back, and is not held. */
static const uint64_t clock_tolerance = NIDSD_MILLISECOND;

struct inlet {
    struct nidsd_source *source;
    bool merges;
    bool closed; /* nothing more is received */
    /* Frames that wait to be merged. */
    struct nidsd_frame frames[NIDSD_MAX_BURST];
    uint16_t workers[NIDSD_MAX_BURST];
    size_t next, count;
};

struct nidsd_intake {
    int alarm;
    bool polls;
    size_t turn;
    uint64_t held_ns;     /* how long the earliest frame must still wait; 0 if none does */
    struct pollfd *waits; /* for each inlet, and then the bell */
    size_t count;
    struct inlet inlets[];
};

static bool is_passive(const struct nidsd_source *source)
{
    return !source->channel->plan->config.enforces;
}

struct nidsd_intake *nidsd_intake_new(struct nidsd_source *const *sources, size_t count, int alarm)
{
    struct nidsd_intake *intake = calloc(1, sizeof(*intake) + count * sizeof(struct inlet));
    struct pollfd *waits = calloc(count + 1, sizeof(*waits));
    if (!intake || !waits) {
        free(intake);
        free(waits);
        return NULL;
    }
    *intake = (struct nidsd_intake){ .alarm = alarm, .waits = waits, .count = count };
    size_t passive = 0;
    for (size_t i = 0; i < count; i++)
        passive += is_passive(sources[i]);
    for (size_t i = 0; i < count; i++) {
        intake->inlets[i].source = sources[i];
        intake->inlets[i].merges = passive > 1 && is_passive(sources[i]);
        intake->inlets[i].closed = sources[i]->ended;
        intake->polls |= sources[i]->queue->fd < 0;
    }
    return intake;
}

void nidsd_intake_free(struct nidsd_intake *intake)
{
    if (intake)
        free(intake->waits);
    free(intake);
}

/* The counter of the reason why no worker gets the frame; RECEIVED if there is none. */
static enum nidsd_port_counter screen(const struct nidsd_source *source, struct nidsd_frame *frame,
                                      bool overloaded)
{
    const struct nidsd_link_plan *plan = source->channel->plan;
    if (source->filter && !nidsd_filter_matches(source->filter, frame))
        return NIDSD_PORT_FILTERED;
    if (frame->captured < frame->length && plan->blocks) {
        frame->verdict = plan->config.fails_open ? NIDSD_VERDICT_PASS : NIDSD_VERDICT_DROP;
        return NIDSD_PORT_CUT_SHORT;
    }
    return overloaded ? NIDSD_PORT_OVERLOAD_PASSED : NIDSD_PORT_RECEIVED;
}

static void leave_to_other_shards(struct nidsd_source *source, const struct nidsd_frame *frames,
                                  uint16_t *workers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (workers[i] == NIDSD_NO_WORKER ||
            nidsd_shard_owns(source->channel->plan->shard, &frames[i]))
            continue;
        workers[i] = NIDSD_NO_WORKER;
        source->counters[NIDSD_PORT_OTHER_SHARD]++;
    }
}

static void admit(struct nidsd_source *source, struct nidsd_frame *frames, uint16_t *workers,
                  size_t count)
{
    const struct nidsd_channel *channel = source->channel;
    const struct nidsd_link_plan *plan = channel->plan;
    bool overloaded = plan->config.enforces && plan->config.fails_open &&
                      channel->ops->is_crowded && channel->ops->is_crowded(source->queue);
    uint8_t interface = plan->first_port + source->side + 1;
    uint8_t hints = plan->hints[source->side];
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        frames[i].interface = interface;
        frames[i].hints |= hints;
        bytes += frames[i].length;
        enum nidsd_port_counter reason = screen(source, &frames[i], overloaded);
        workers[i] = 0;
        if (reason != NIDSD_PORT_RECEIVED) {
            workers[i] = NIDSD_NO_WORKER;
            source->counters[reason]++;
        }
    }
    if (plan->shard)
        leave_to_other_shards(source, frames, workers, count);
    source->counters[NIDSD_PORT_RECEIVED] += count;
    source->counters[NIDSD_PORT_RECEIVED_BYTES] += bytes;
}

static size_t receive(const struct nidsd_intake *intake, struct inlet *inlet,
                      struct nidsd_frame *frames, uint16_t *workers)
{
    if (inlet->closed)
        return 0;
    struct nidsd_source *source = inlet->source;
    struct nidsd_channel *channel = source->channel;
    struct nidsd_error err;
    size_t count = 0;
    switch (channel->ops->receive(source->queue, frames, NIDSD_MAX_BURST, &count, &err)) {
    case NIDSD_CAPTURE_FRAMES:
        admit(source, frames, workers, count);
        return count;
    case NIDSD_CAPTURE_IDLE:
        return 0;
    case NIDSD_CAPTURE_FAILED:
        if (!atomic_exchange(&channel->failed, true)) {
            channel->fault = err;
            eventfd_write(intake->alarm, 1);
        }
        break;
    case NIDSD_CAPTURE_END:
        break;
    }
    source->ended = true;
    inlet->closed = true;
    return 0;
}

static bool is_empty(const struct inlet *inlet)
{
    return inlet->next == inlet->count;
}

/* Returns the time up to which every frame has been seen. */
static uint64_t refill(struct nidsd_intake *intake, uint64_t now)
{
    uint64_t horizon = UINT64_MAX;
    for (struct inlet *inlet = intake->inlets; inlet < intake->inlets + intake->count; inlet++) {
        if (!inlet->merges || !is_empty(inlet))
            continue;
        inlet->next = 0;
        inlet->count = receive(intake, inlet, inlet->frames, inlet->workers);
        if (is_empty(inlet) && !inlet->closed)
            horizon = nidsd_min(horizon, now - inlet->source->channel->link->delay_ns);
    }
    return horizon;
}

static struct inlet *earliest(struct nidsd_intake *intake)
{
    struct inlet *best = NULL;
    for (struct inlet *inlet = intake->inlets; inlet < intake->inlets + intake->count; inlet++) {
        if (!is_empty(inlet) &&
            (!best || inlet->frames[inlet->next].time_ns < best->frames[best->next].time_ns))
            best = inlet;
    }
    return best;
}

static void merge(struct nidsd_intake *intake, struct nidsd_burst *burst)
{
    uint64_t horizon = refill(intake, nidsd_clock_ns(CLOCK_REALTIME));
    struct inlet *inlet;
    while (burst->count < NIDSD_MAX_BURST && (inlet = earliest(intake))) {
        uint64_t time = inlet->frames[inlet->next].time_ns;
        if (time > horizon && time < nidsd_clock_ns(CLOCK_REALTIME) + clock_tolerance) {
            /* Waking for each frame as it falls due would cost more than inspecting it. */
            intake->held_ns = nidsd_max(time - horizon, inlet->source->channel->link->delay_ns / 4);
            return;
        }
        burst->frames[burst->count] = inlet->frames[inlet->next];
        burst->workers[burst->count] = inlet->workers[inlet->next++];
        burst->sources[burst->count++] = inlet->source;
        if (is_empty(inlet)) /* its next frame may be the earliest of all */
            return;
    }
}

bool nidsd_intake_fill(struct nidsd_intake *intake, struct nidsd_burst *burst)
{
    burst->count = 0;
    intake->held_ns = 0;
    bool merged = false;
    for (size_t tries = 0; tries < intake->count && burst->count == 0; tries++) {
        intake->turn = intake->turn + 1 < intake->count ? intake->turn + 1 : 0;
        struct inlet *inlet = &intake->inlets[intake->turn];
        if (!inlet->merges) {
            burst->count = receive(intake, inlet, burst->frames, burst->workers);
            for (size_t i = 0; i < burst->count; i++)
                burst->sources[i] = inlet->source;
        } else if (!merged) {
            merge(intake, burst);
            merged = true;
        }
    }
    return burst->count > 0;
}

bool nidsd_intake_wait(struct nidsd_intake *intake, int bell, uint64_t timeout_ns)
{
    if (intake->polls)
        return true;
    size_t count = 0;
    for (const struct inlet *inlet = intake->inlets; inlet < intake->inlets + intake->count;
         inlet++) {
        /* A queue with frames still here has nothing new to tell, and may read as ready. */
        if (!inlet->closed && is_empty(inlet))
            intake->waits[count++] = (struct pollfd){ inlet->source->queue->fd, POLLIN };
    }
    intake->waits[count++] = (struct pollfd){ bell, POLLIN };
    struct timespec timeout =
        nidsd_timespec(intake->held_ns ? nidsd_min(intake->held_ns, timeout_ns) : timeout_ns);
    ppoll(intake->waits, count, &timeout, NULL);
    for (size_t i = 0; i < count; i++) {
        if (intake->waits[i].revents & POLLERR)
            return false;
    }
    return true;
}

void nidsd_intake_wind_down(struct nidsd_intake *intake, bool all)
{
    for (struct inlet *inlet = intake->inlets; inlet < intake->inlets + intake->count; inlet++) {
        struct nidsd_source *source = inlet->source;
        if (!all && !source->channel->failed) {
            inlet->closed = true;
        } else if (!source->stopped) {
            source->channel->ops->stop(source->queue);
            source->stopped = true;
        }
    }
}

bool nidsd_intake_is_spent(const struct nidsd_intake *intake)
{
    for (const struct inlet *inlet = intake->inlets; inlet < intake->inlets + intake->count;
         inlet++) {
        if (!inlet->closed || !is_empty(inlet))
            return false;
    }
    return true;
}
