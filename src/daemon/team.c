#include "daemon/team.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "daemon/ring.h"

struct member {
    struct nidsd_team *team;
    struct nidsd_worker *worker;
    struct nidsd_logger *logger;
    struct nidsd_rule_tally *tallies; /* by the rule's index */
    struct nidsd_ring *ring;          /* NULL on the caller's thread */
    pthread_t thread;
    bool running;
};

struct nidsd_team {
    const struct nidsd_ruleset *ruleset;
    unsigned count;
    uint64_t no_memory;
    uint64_t last_time_ns; /* the caller's; a worker reads it after its last batch */
    struct member members[];
};

static void hear_event(void *user, const struct nidsd_event *event)
{
    struct member *member = user;
    if (event->type == NIDSD_EVENT_ALERT) {
        struct nidsd_rule_tally *tally = &member->tallies[event->alert.rule->index];
        tally->rule = event->alert.rule;
        tally->alerts++;
    }
    nidsd_logger_event(member->logger, event);
}

/* Every worker ends at the capture's last moment, whichever of them got that packet. */
static void finish_member(struct member *member)
{
    nidsd_worker_tick(member->worker, member->team->last_time_ns);
    nidsd_worker_flush(member->worker);
    nidsd_logger_flush(member->logger);
}

static void *work(void *argument)
{
    struct member *member = argument;
    for (bool last = false; !last;) {
        struct nidsd_batch *batch = nidsd_ring_take(member->ring);
        nidsd_worker_inspect(member->worker, batch->frames, batch->count);
        last = batch->last;
        nidsd_ring_give_back(member->ring);
    }
    finish_member(member);
    return NULL;
}

static bool pin(pthread_t thread, const cpu_set_t *cpus, unsigned turn, struct nidsd_error *err)
{
    if (CPU_COUNT(cpus) == 0)
        return true;
    int cpu = 0;
    for (unsigned left = turn % CPU_COUNT(cpus); !CPU_ISSET(cpu, cpus) || left--;)
        cpu++;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (pthread_setaffinity_np(thread, sizeof(one), &one) != 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "core %d is not available", cpu);
    return true;
}

static bool start_thread(struct member *member, unsigned index, struct nidsd_error *err)
{
    member->ring = nidsd_ring_new();
    if (!member->ring)
        return nidsd_error_memory(err);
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
                         const cpu_set_t *cpus, struct nidsd_error *err)
{
    struct member *member = &team->members[index];
    size_t rule_count = nidsd_ruleset_count(team->ruleset, NIDSD_LOAD_OK);
    member->team = team;
    member->tallies = calloc(rule_count + 1, sizeof(*member->tallies));
    if (!member->tallies)
        return nidsd_error_memory(err);
    member->worker = nidsd_worker_new(team->ruleset, team->count, hear_event, member, err);
    if (!member->worker)
        return false;
    member->logger = nidsd_logger_new(logs, team->ruleset, member->worker, err);
    if (!member->logger)
        return false;
    if (team->count == 1)
        return pin(pthread_self(), cpus, 0, err);
    return start_thread(member, index, err) && pin(member->thread, cpus, index, err);
}

struct nidsd_team *nidsd_team_start(const struct nidsd_ruleset *ruleset, struct nidsd_logs *logs,
                                    unsigned count, const cpu_set_t *cpus, struct nidsd_error *err)
{
    struct nidsd_team *team = calloc(1, sizeof(*team) + count * sizeof(struct member));
    if (!team) {
        nidsd_error_memory(err);
        return NULL;
    }
    team->ruleset = ruleset;
    team->count = count;
    for (unsigned i = 0; i < count; i++) {
        if (!start_member(team, i, logs, cpus, err)) {
            nidsd_team_free(team);
            return NULL;
        }
    }
    return team;
}

void nidsd_team_inspect(struct nidsd_team *team, struct nidsd_frame *frames, size_t count)
{
    if (count)
        team->last_time_ns = frames[count - 1].time_ns;
    if (team->count == 1) {
        nidsd_worker_inspect(team->members[0].worker, frames, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = nidsd_frame_hash(team->ruleset, &frames[i]);
        if (!nidsd_ring_push(team->members[hash * team->count >> 32].ring, &frames[i]))
            team->no_memory++;
    }
}

void nidsd_team_settle(struct nidsd_team *team)
{
    struct member *end = team->members + team->count;
    for (struct member *member = team->members; member < end; member++) {
        if (member->running)
            nidsd_ring_send(member->ring);
    }
    for (struct member *member = team->members; member < end; member++) {
        if (member->running)
            nidsd_ring_await_empty(member->ring);
        nidsd_logger_flush(member->logger);
    }
}

static void end_threads(struct nidsd_team *team)
{
    struct member *end = team->members + team->count;
    for (struct member *member = team->members; member < end; member++) {
        if (member->running)
            nidsd_ring_close(member->ring);
    }
    for (struct member *member = team->members; member < end; member++) {
        if (member->running)
            pthread_join(member->thread, NULL);
        member->running = false;
    }
}

void nidsd_team_finish(struct nidsd_team *team)
{
    if (team->count == 1)
        finish_member(&team->members[0]);
    end_threads(team);
}

void nidsd_team_read_counters(const struct nidsd_team *team, struct nidsd_totals *totals)
{
    totals->workers = team->count;
    totals->no_memory = team->no_memory;
    for (size_t counter = 0; counter < totals->counter_count; counter++) {
        totals->counters[counter] = 0;
        for (unsigned i = 0; i < team->count; i++)
            totals->counters[counter] += nidsd_worker_counter(team->members[i].worker, counter);
    }
}

void nidsd_team_add_alerts(const struct nidsd_team *team, struct nidsd_totals *totals)
{
    for (unsigned i = 0; i < team->count; i++) {
        const struct nidsd_rule_tally *tallies = team->members[i].tallies;
        for (size_t rule = 0; rule < totals->rule_count; rule++) {
            if (tallies[rule].alerts == 0)
                continue;
            totals->rules[rule].rule = tallies[rule].rule;
            totals->rules[rule].alerts += tallies[rule].alerts;
        }
    }
}

void nidsd_team_log_stats(struct nidsd_team *team, const struct nidsd_stats *stats)
{
    nidsd_logger_stats(team->members[0].logger, stats);
    nidsd_logger_flush(team->members[0].logger);
}

void nidsd_team_free(struct nidsd_team *team)
{
    if (!team)
        return;
    end_threads(team);
    for (struct member *member = team->members; member < team->members + team->count; member++) {
        if (member->worker)
            nidsd_worker_free(member->worker);
        nidsd_logger_free(member->logger);
        nidsd_ring_free(member->ring);
        free(member->tallies);
    }
    free(team);
}
