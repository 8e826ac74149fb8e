#include "daemon/offline/team.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "daemon/run/inspector.h"
#include "engine/scripting.h"
#include "engine/timing.h"

struct member {
    struct nidsd_team *team;
    struct nidsd_inspector inspector;
    pthread_t thread;
    bool running;
};

struct nidsd_team {
    const struct nidsd_ruleset *ruleset;
    const struct nidsd_placement *placement;
    unsigned count;
    struct nidsd_turns *turns; /* NULL for one worker */
    nidsd_team_step *step;
    void *user;

    /* Of whichever worker reads. */
    unsigned reader;
    uint64_t no_memory;
    uint64_t last_time_ns;
    struct nidsd_packet_clock clock; /* these two where the workers are kept in step */
    uint64_t second;

    struct member members[];
};

/* Every worker ends at the capture's last moment, whichever of them got that packet. */
static void finish_member(struct member *member)
{
    nidsd_inspector_finish(&member->inspector, member->team->last_time_ns);
}

/* False if the worker has seen every batch. */
static bool inspect_pending(struct nidsd_team *team, unsigned index)
{
    struct nidsd_batch *batch = nidsd_turns_pending(team->turns, index);
    if (!batch)
        return false;
    size_t first = batch->starts[index];
    nidsd_worker_inspect(team->members[index].inspector.worker, batch->frames + first,
                         batch->starts[index + 1] - first);
    nidsd_turns_finish_batch(team->turns, index);
    return true;
}

static void read_for_all(struct nidsd_team *team, unsigned index)
{
    team->reader = index;
    if (!team->step(team->user))
        nidsd_turns_close(team->turns);
    nidsd_turns_end_reading(team->turns);
}

static void *work(void *argument)
{
    struct member *member = argument;
    struct nidsd_team *team = member->team;
    unsigned index = member - team->members;
    nidsd_placement_enter_worker(team->placement, index);
    enum nidsd_turn turn;
    while ((turn = nidsd_turns_next(team->turns, index)) != NIDSD_TURN_END) {
        if (turn == NIDSD_TURN_READ)
            read_for_all(team, index);
        else
            inspect_pending(team, index);
    }
    finish_member(member);
    return NULL;
}

static bool start_thread(struct member *member, unsigned index, struct nidsd_error *err)
{
    int cause = pthread_create(&member->thread, NULL, work, member);
    if (cause)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot start a worker: %s", strerror(cause));
    member->running = true;
    char name[24];
    snprintf(name, sizeof(name), "worker-%u", index);
    pthread_setname_np(member->thread, name);
    return true;
}

static bool start_member(struct nidsd_team *team, unsigned index, struct nidsd_logs *logs,
                         struct nidsd_error *err)
{
    struct member *member = &team->members[index];
    member->team = team;
    nidsd_placement_visit_worker(team->placement, index);
    if (!nidsd_inspector_init(&member->inspector, team->ruleset, logs, team->count, err))
        return false;
    return team->count == 1 || start_thread(member, index, err);
}

struct nidsd_team *nidsd_team_start(const struct nidsd_ruleset *ruleset, struct nidsd_logs *logs,
                                    unsigned count, const struct nidsd_placement *placement,
                                    struct nidsd_error *err)
{
    struct nidsd_team *team = calloc(1, sizeof(*team) + count * sizeof(struct member));
    if (!team) {
        nidsd_error_memory(err);
        return NULL;
    }
    team->ruleset = ruleset;
    team->placement = placement;
    team->count = count;
    team->second = UINT64_MAX;
    nidsd_packet_clock_init(&team->clock);
    team->turns = count > 1 ? nidsd_turns_new(count) : NULL;
    bool started = count == 1 || team->turns || nidsd_error_memory(err);
    for (unsigned i = 0; started && i < count; i++)
        started = start_member(team, i, logs, err);
    if (!started) {
        nidsd_team_free(team);
        return NULL;
    }
    if (count == 1)
        nidsd_placement_enter_worker(placement, 0);
    else
        nidsd_placement_return(placement);
    return team;
}

static unsigned owner_of(const struct nidsd_team *team, const struct nidsd_frame *frame)
{
    return (uint64_t)nidsd_frame_hash(team->ruleset, frame) * team->count >> 32;
}

/* Sorts the frames by worker, and keeps each worker's in order. */
static void deal(const struct nidsd_team *team, const struct nidsd_frame *frames, size_t count,
                 struct nidsd_batch *batch)
{
    uint16_t owners[NIDSD_BATCH_FRAMES];
    memset(batch->starts, 0, (team->count + 1) * sizeof(*batch->starts));
    for (size_t i = 0; i < count; i++) {
        owners[i] = owner_of(team, &frames[i]);
        batch->starts[owners[i]]++;
    }
    for (unsigned owner = 0; owner < team->count; owner++)
        batch->starts[owner + 1] += batch->starts[owner];
    while (count--)
        batch->frames[--batch->starts[owners[count]]] = frames[count];
}

void nidsd_team_set_time(struct nidsd_team *team, uint64_t time_ns)
{
    team->last_time_ns = time_ns;
}

static void await_rest(struct nidsd_team *team)
{
    while (inspect_pending(team, team->reader))
        continue;
    nidsd_turns_await_rest(team->turns);
}

static bool is_in_step(const struct nidsd_team *team, const struct nidsd_frame *frame)
{
    return frame->time_ns / NIDSD_NS_PER_SECOND == team->second;
}

/* Scripts share counts and timers, so with them no worker may be a second ahead of another. */
static bool needs_step(const struct nidsd_team *team, const struct nidsd_frame *frames,
                       size_t count)
{
    if (!nidsd_ruleset_has_scripts(team->ruleset))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!is_in_step(team, &frames[i]))
            return true;
    }
    return false;
}

/* To the time of the first frame, unless its stamp is a stray. */
static void step_together(struct nidsd_team *team, const struct nidsd_frame *frames, size_t count)
{
    nidsd_packet_clock_read(&team->clock, frames, count);
    bool is_believed = team->clock.stamp == NIDSD_STAMP_BELIEVED;
    team->second = is_believed ? frames->time_ns / NIDSD_NS_PER_SECOND : UINT64_MAX;
    for (unsigned i = 0; is_believed && i < team->count; i++)
        nidsd_worker_adopt_clock(team->members[i].inspector.worker, &team->clock);
    for (unsigned i = 0; is_believed && i < team->count; i++)
        nidsd_worker_tick(team->members[i].inspector.worker, team->clock.now_ns);
}

/* The reader does the work of all, as waking them for each second could cost more than that. */
static void inspect_in_order(struct nidsd_team *team, struct nidsd_frame *frames, size_t count)
{
    await_rest(team);
    for (size_t first = 0, end; first < count; first = end) {
        if (!is_in_step(team, &frames[first]))
            step_together(team, frames + first, count - first);
        unsigned owner = owner_of(team, &frames[first]);
        end = first + 1;
        while (end < count && is_in_step(team, &frames[end]) &&
               owner_of(team, &frames[end]) == owner)
            end++;
        nidsd_worker_inspect(team->members[owner].inspector.worker, frames + first, end - first);
    }
}

void nidsd_team_inspect(struct nidsd_team *team, struct nidsd_capture *capture,
                        struct nidsd_frame *frames, size_t count)
{
    if (count == 0)
        return;
    if (!team->turns) {
        nidsd_worker_inspect(team->members[0].inspector.worker, frames, count);
        return;
    }
    if (needs_step(team, frames, count)) {
        inspect_in_order(team, frames, count);
        return;
    }
    struct nidsd_batch *batch = nidsd_turns_vacant(team->turns);
    if (!capture->ops->exchange(capture, &batch->block)) {
        team->no_memory += count;
        return;
    }
    deal(team, frames, count, batch);
    nidsd_turns_publish(team->turns);
}

void nidsd_team_settle(struct nidsd_team *team)
{
    if (team->turns)
        await_rest(team);
    for (unsigned i = 0; i < team->count; i++)
        nidsd_logger_flush(team->members[i].inspector.logger);
}

static void join_threads(struct nidsd_team *team)
{
    for (struct member *member = team->members; member < team->members + team->count; member++) {
        if (member->running)
            pthread_join(member->thread, NULL);
        member->running = false;
    }
}

void nidsd_team_run(struct nidsd_team *team, nidsd_team_step *step, void *user)
{
    if (!team->turns) {
        while (step(user))
            continue;
        finish_member(&team->members[0]);
        return;
    }
    team->step = step;
    team->user = user;
    nidsd_turns_open(team->turns);
    join_threads(team);
}

void nidsd_team_read_counters(const struct nidsd_team *team, struct nidsd_totals *totals)
{
    totals->all.port[NIDSD_PORT_NO_MEMORY] = team->no_memory;
    for (unsigned i = 0; i < team->count; i++)
        nidsd_inspector_read(&team->members[i].inspector, &totals->by_worker[i]);
    nidsd_totals_add_workers(totals);
}

void nidsd_team_add_alerts(const struct nidsd_team *team, struct nidsd_totals *totals)
{
    for (unsigned i = 0; i < team->count; i++)
        nidsd_inspector_add_alerts(&team->members[i].inspector, totals);
}

struct nidsd_logger *nidsd_team_logger(struct nidsd_team *team)
{
    return team->members[0].inspector.logger;
}

void nidsd_team_free(struct nidsd_team *team)
{
    if (!team)
        return;
    if (team->turns)
        nidsd_turns_close(team->turns);
    join_threads(team);
    for (unsigned i = 0; i < team->count; i++)
        nidsd_inspector_release(&team->members[i].inspector);
    nidsd_turns_free(team->turns);
    free(team);
}
