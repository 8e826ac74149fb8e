#include "daemon/account/stats.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "daemon/account/ledger.h"
#include "output/eve/eve.h"

enum {
    OTHER_ITEMS = 14, /* those that are added by name, below */
    GROUP_ITEMS = NIDSD_LEDGER_LINES + OTHER_ITEMS,
    WORKER_NAME_SIZE = 24,
};

static void add(struct nidsd_stat_group *group, const char *name, uint64_t value)
{
    group->items[group->count++] = (struct nidsd_stat){ name, value };
}

/* The workers' reasons for skipping are among the engine's counters, so the totals have them. */
static void add_ledger(struct nidsd_stat_group *group, const struct nidsd_counts *counts,
                       bool with_engine_lines)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, counts);
    add(group, "packets.seen", ledger.seen);
    if (with_engine_lines)
        add(group, "packets.inspected", ledger.inspected);
    size_t engine_lines = with_engine_lines ? 0 : NIDSD_SKIP_COUNT - 1;
    for (size_t i = 0; i < ledger.line_count - engine_lines; i++)
        add(group, ledger.lines[i].full_name, ledger.lines[i].count);
    for (size_t i = 0; i < NIDSD_PORT_COUNTER_COUNT; i++) {
        if (nidsd_port_counter_info[i].entry == NIDSD_ENTRY_PLAIN)
            add(group, nidsd_port_counter_info[i].name, counts->port[i]);
    }
}

static void add_totals(struct nidsd_stat_group *group, const struct nidsd_totals *totals)
{
    for (size_t i = 0; i < totals->all.engine_count; i++)
        add(group, nidsd_counter_name(i), totals->all.engine[i]);
    add_ledger(group, &totals->all, false);
    add(group, "events_lost", totals->events_lost);
    if (totals->interface_count == 0)
        return;
    add(group, "detect.reloads", totals->reloads);
    add(group, "detect.reloads_failed", totals->reloads_failed);
    /* Dashboards made for Suricata read these two. */
    const uint64_t *port = totals->all.port;
    add(group, "capture.kernel_packets", port[NIDSD_PORT_RECEIVED] + port[NIDSD_PORT_RING_FULL]);
    add(group, "capture.kernel_drops", port[NIDSD_PORT_RING_FULL]);
    add(group, "host.user_us", totals->host.user_us);
    add(group, "host.system_us", totals->host.system_us);
    add(group, "host.steal_us", totals->host.steal_us);
    add(group, "host.iowait_us", totals->host.iowait_us);
}

struct part {
    char worker_name[WORKER_NAME_SIZE];
    struct nidsd_stat items[GROUP_ITEMS];
};

static void fill_groups(struct nidsd_stat_group *groups, struct part *parts, size_t count,
                        const struct nidsd_totals *totals)
{
    for (size_t i = 0; i < count; i++) {
        groups[i].items = parts[i].items;
        if (i < totals->interface_count) {
            groups[i].name = totals->interfaces[i].name;
            add_ledger(&groups[i], &totals->interfaces[i].counts, false);
            continue;
        }
        size_t worker = i - totals->interface_count;
        snprintf(parts[i].worker_name, WORKER_NAME_SIZE, "worker-%u", (unsigned)worker);
        groups[i].name = parts[i].worker_name;
        add_ledger(&groups[i], &totals->by_worker[worker], true);
        add(&groups[i], "detect.alert",
            nidsd_counts_engine(&totals->by_worker[worker], NIDSD_COUNTER_ALERTS));
    }
}

typedef void stats_sink(void *user, const struct nidsd_stats *stats);

static void gather(const struct nidsd_ruleset *ruleset, const struct nidsd_totals *totals,
                   stats_sink *sink, void *user)
{
    size_t workers = totals->interface_count ? totals->workers : 0;
    size_t count = totals->interface_count + workers;
    struct nidsd_stat_group *groups = calloc(count + 1, sizeof(*groups));
    struct part *parts = calloc(count + 1, sizeof(*parts));
    struct nidsd_stat *items = calloc(totals->all.engine_count + GROUP_ITEMS, sizeof(*items));
    if (groups && parts && items) {
        struct nidsd_stats stats = {
            .time_ns = nidsd_clock_ns(CLOCK_REALTIME),
            .uptime = (uint64_t)totals->seconds,
            .ruleset = ruleset,
            .totals.items = items,
            .interfaces = groups,
            .interface_count = totals->interface_count,
            .workers = groups + totals->interface_count,
            .worker_count = workers,
        };
        add_totals(&stats.totals, totals);
        fill_groups(groups, parts, count, totals);
        sink(user, &stats);
    }
    free(groups);
    free(parts);
    free(items);
}

static void to_logger(void *logger, const struct nidsd_stats *stats)
{
    nidsd_logger_stats(logger, stats);
    nidsd_logger_flush(logger);
}

void nidsd_stats_log(struct nidsd_logger *logger, const struct nidsd_ruleset *ruleset,
                     const struct nidsd_totals *totals)
{
    gather(ruleset, totals, to_logger, logger);
}

static void to_json(void *json, const struct nidsd_stats *stats)
{
    nidsd_eve_stats_members(stats, true, json);
}

void nidsd_stats_write(struct nidsd_json *json, const struct nidsd_ruleset *ruleset,
                       const struct nidsd_totals *totals)
{
    gather(ruleset, totals, to_json, json);
}
