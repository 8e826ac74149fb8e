#include "daemon/live/shift.h"

#include <sys/eventfd.h>

#include "base/clock.h"

static const uint64_t upkeep_interval = 250 * NIDSD_MILLISECOND;
/* An idle worker's time trails the clock by this, so that no frame still on its way is older. */
static const uint64_t idle_lag = NIDSD_SECOND;
/* How soon a reader looks for new frames while it waits for verdicts, or for a queue to drain. */
static const uint64_t handoff_glance = NIDSD_MILLISECOND / 10;
static const uint64_t drain_glance = NIDSD_MILLISECOND;
/* A queue that neither lends nor ends for this long is given up. */
static const uint64_t drain_patience = 3 * NIDSD_SECOND;

void nidsd_shift_publish(struct nidsd_shift *shift)
{
    struct nidsd_source **sources = shift->sources.items;
    for (size_t i = 0; i < shift->sources.count; i++)
        sources[i]->channel->ops->count(sources[i]->queue, sources[i]->counters);
    pthread_mutex_lock(&shift->orders->lock);
    for (size_t i = 0; i < shift->sources.count; i++)
        memcpy(sources[i]->published, sources[i]->counters, sizeof(sources[i]->counters));
    if (shift->inspector.worker)
        nidsd_inspector_read(&shift->inspector, &shift->published);
    shift->published.counted_at = nidsd_clock_ns(CLOCK_MONOTONIC);
    pthread_mutex_unlock(&shift->orders->lock);
}

void nidsd_shift_switch_if_asked(struct nidsd_shift *shift)
{
    const struct nidsd_ruleset *successor = shift->successor;
    if (!successor)
        return;
    shift->ruleset = successor;
    if (shift->inspector.worker)
        nidsd_inspector_switch(&shift->inspector);
    else if (shift->orders->relay)
        nidsd_relay_use(shift->orders->relay, successor);
    shift->successor = NULL;
    eventfd_write(shift->orders->alarm, 1);
}

/* A worker that gets frames has its time from them. */
static void tick_if_idle(struct nidsd_shift *shift)
{
    struct nidsd_worker *worker = shift->inspector.worker;
    uint64_t packets = nidsd_worker_counter(worker, NIDSD_COUNTER_PACKETS);
    uint64_t now = nidsd_clock_ns(CLOCK_REALTIME);
    if (packets == shift->packets_at_upkeep)
        nidsd_worker_tick(worker, now - nidsd_min(idle_lag, now));
    shift->packets_at_upkeep = packets;
}

/* Returns when it is next due. */
static uint64_t keep_up(struct nidsd_shift *shift)
{
    nidsd_load_work(&shift->vitals.load);
    nidsd_shift_switch_if_asked(shift);
    if (shift->inspector.worker) {
        tick_if_idle(shift);
        nidsd_logger_flush(shift->inspector.logger);
        nidsd_vitals_note_usage(&shift->vitals, shift->inspector.worker);
    }
    shift->vitals.rounds++;
    nidsd_shift_publish(shift);
    return nidsd_clock_steady() + upkeep_interval;
}

/* Each of the two returns whether it had frames. */
static bool inspect_in_place(struct nidsd_shift *shift)
{
    struct nidsd_burst burst;
    if (!nidsd_intake_fill(shift->intake, &burst))
        return false;
    nidsd_load_work(&shift->vitals.load);
    nidsd_burst_inspect(&burst, 0, shift->inspector.worker);
    nidsd_burst_release(&burst, shift->ruleset, shift->orders->divert);
    return true;
}

static bool hand_off(struct nidsd_shift *shift)
{
    const struct nidsd_orders *orders = shift->orders;
    struct nidsd_burst *burst;
    bool worked = false;
    while ((burst = nidsd_relay_collect(orders->relay))) {
        nidsd_load_work(&shift->vitals.load);
        nidsd_burst_release(burst, shift->ruleset, orders->divert);
        worked = true;
    }
    burst = nidsd_relay_vacant(orders->relay);
    if (!burst || !nidsd_intake_fill(shift->intake, burst))
        return worked;
    nidsd_load_work(&shift->vitals.load);
    nidsd_relay_send(orders->relay);
    return true;
}

static bool take_turn(struct nidsd_shift *shift)
{
    bool worked = shift->orders->relay ? hand_off(shift) : inspect_in_place(shift);
    if (!worked)
        nidsd_load_rest(&shift->vitals.load);
    return worked;
}

static bool has_bursts_out(const struct nidsd_shift *shift)
{
    return shift->orders->relay && !nidsd_relay_is_empty(shift->orders->relay);
}

/* A queue that has frames out may read as ready, so then only the workers are waited for. */
static void rest(struct nidsd_shift *shift, int bell, uint64_t timeout_ns)
{
    struct nidsd_relay *relay = shift->orders->relay;
    if (has_bursts_out(shift))
        nidsd_relay_await(relay, nidsd_relay_vacant(relay) ? handoff_glance : upkeep_interval);
    else if (!nidsd_intake_wait(shift->intake, bell, timeout_ns))
        nidsd_shift_publish(shift);
}

static void wind_down(struct nidsd_shift *shift)
{
    nidsd_intake_wind_down(shift->intake, shift->orders->order == NIDSD_ORDER_DRAIN);
    uint64_t last_work = nidsd_clock_steady();
    while (!nidsd_intake_is_spent(shift->intake) || has_bursts_out(shift)) {
        if (take_turn(shift))
            last_work = nidsd_clock_steady();
        else if (has_bursts_out(shift) || nidsd_clock_steady() - last_work < drain_patience)
            rest(shift, -1, drain_glance);
        else
            break;
    }
    if (shift->orders->relay)
        nidsd_relay_close(shift->orders->relay);
    keep_up(shift);
}

void *nidsd_shift_read(void *argument)
{
    struct nidsd_shift *shift = argument;
    const struct nidsd_orders *orders = shift->orders;
    if (orders->relay)
        nidsd_placement_enter_reader(orders->placement);
    else
        nidsd_placement_enter_worker(orders->placement, shift->index);

    uint64_t next_upkeep = 0;
    while (orders->order == NIDSD_ORDER_RUN) {
        bool worked = take_turn(shift);
        uint64_t now = nidsd_clock_steady();
        if (now >= next_upkeep)
            next_upkeep = keep_up(shift);
        else if (!worked)
            rest(shift, orders->bell, next_upkeep - now + NIDSD_STEADY_STEP);
    }
    wind_down(shift);
    return NULL;
}

void *nidsd_shift_inspect(void *argument)
{
    struct nidsd_shift *shift = argument;
    nidsd_placement_enter_worker(shift->orders->placement, shift->index);
    uint64_t next_upkeep = 0;
    enum nidsd_relay_outcome outcome;
    do {
        outcome = nidsd_relay_work(shift->orders->relay, shift->index, shift->inspector.worker,
                                   &shift->vitals.load, next_upkeep + NIDSD_STEADY_STEP);
        if (outcome != NIDSD_RELAY_INSPECTED || nidsd_clock_steady() >= next_upkeep)
            next_upkeep = keep_up(shift);
    } while (outcome != NIDSD_RELAY_CLOSED);
    return NULL;
}
