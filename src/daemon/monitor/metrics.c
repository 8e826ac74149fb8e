#include "daemon/monitor/metrics.h"

#include "base/text.h"
#include "daemon/account/ledger.h"
#include "daemon/live/reload.h"

enum {
    NS_PER_US = 1000
};

struct worker_label {
    char text[NIDSD_DECIMAL_SIZE + 1];
};

static struct worker_label worker_label(unsigned index)
{
    struct worker_label label = { "" };
    nidsd_text_decimal(label.text, index);
    return label;
}

static void write_single(struct nidsd_exposition *page, const char *name, const char *help,
                         uint64_t value)
{
    nidsd_expose_family(page, "nidsd_", name, help);
    nidsd_expose(page, NULL, value);
}

static void write_process(struct nidsd_exposition *page, const struct nidsd_metrics *metrics)
{
    nidsd_expose_family(page, "nidsd_", "build_info", "Always 1");
    nidsd_expose(page, NIDSD_LABELS({ "version", nidsd_version() }, { "compiler", NIDSD_COMPILER }),
                 1);
    nidsd_expose_family(page, "process_", "start_time_seconds", "When nidsd started, since 1970");
    nidsd_expose_seconds(page, NULL, metrics->started_ns / NS_PER_US);
    const struct nidsd_host_usage *host = &metrics->sensor->run->totals.host;
    nidsd_expose_family(page, "process_", "cpu_seconds_total", "CPU time since capture began");
    nidsd_expose_seconds(page, NULL, host->user_us + host->system_us);
    nidsd_expose_family(page, "process_", "resident_memory_bytes", "Memory in use");
    nidsd_expose(page, NULL, nidsd_host_resident_bytes());
}

static void write_rules(struct nidsd_exposition *page, const struct nidsd_sensor *sensor)
{
    const struct nidsd_ruleset *ruleset = sensor->run->rules.ruleset;
    nidsd_expose_family(page, "nidsd_", "rules", "Rules in the files of the set in use");
    nidsd_expose(page, NIDSD_LABELS({ "state", "loaded" }),
                 nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK));
    nidsd_expose(page, NIDSD_LABELS({ "state", "unsupported" }),
                 nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED));
    nidsd_expose(page, NIDSD_LABELS({ "state", "malformed" }),
                 nidsd_ruleset_count(ruleset, NIDSD_LOAD_MALFORMED));
}

static void write_reloads(struct nidsd_exposition *page, const struct nidsd_sensor *sensor)
{
    const struct nidsd_totals *totals = &sensor->run->totals;
    nidsd_expose_family(page, "nidsd_", "reloads_total", "Reloads of the rules");
    nidsd_expose(page, NIDSD_LABELS({ "result", "done" }), totals->reloads);
    nidsd_expose(page, NIDSD_LABELS({ "result", "failed" }), totals->reloads_failed);
    struct nidsd_error unused;
    uint64_t ended = totals->reloads + totals->reloads_failed;
    bool failed =
        ended && nidsd_reloader_outcome(sensor->reloader, ended, &unused) == NIDSD_RELOAD_FAILED;
    write_single(page, "last_reload_successful", "0 from a failed reload until one succeeds",
                 !failed);
    nidsd_expose_family(page, "nidsd_", "rules_load_time_seconds",
                        "When the rules in use were loaded, since 1970");
    nidsd_expose_seconds(page, NULL, nidsd_reloader_loaded_at(sensor->reloader) / NS_PER_US);
}

static void write_results(struct nidsd_exposition *page, const struct nidsd_totals *totals)
{
    write_single(page, "alerts_total", "Alerts",
                 nidsd_counts_engine(&totals->all, NIDSD_COUNTER_ALERTS));
    write_single(page, "events_lost_total", "Events that a log or a receiver did not get",
                 totals->events_lost);
    struct nidsd_verdict_counts verdicts = nidsd_ledger_verdicts(totals);
    nidsd_expose_family(page, "nidsd_", "inline_packets_total", "Inline, what became of packets");
    nidsd_expose(page, NIDSD_LABELS({ "verdict", "forwarded" }), verdicts.forwarded);
    nidsd_expose(page, NIDSD_LABELS({ "verdict", "blocked" }), verdicts.blocked);
    nidsd_expose(page, NIDSD_LABELS({ "verdict", "failed" }), verdicts.failed);
}

static void write_interfaces(struct nidsd_exposition *page, const struct nidsd_totals *totals)
{
    const struct nidsd_interface_totals *end = totals->interfaces + totals->interface_count;
    nidsd_expose_family(page, "nidsd_", "interface_info", "Always 1");
    for (const struct nidsd_interface_totals *each = totals->interfaces; each < end; each++)
        nidsd_expose(page, NIDSD_LABELS({ "interface", each->name }, { "capture", each->capture }),
                     1);
    nidsd_expose_family(page, "nidsd_", "interface_reports_loss",
                        "0 if its driver does not say what it misses");
    for (const struct nidsd_interface_totals *each = totals->interfaces; each < end; each++)
        nidsd_expose(page, NIDSD_LABELS({ "interface", each->name }), each->reports_loss);
}

static uint64_t busy_us(struct nidsd_metrics *metrics, unsigned index)
{
    const struct nidsd_vitals *vitals = nidsd_crew_vitals(metrics->sensor->crew, index);
    metrics->busy_ns[index] = nidsd_max(metrics->busy_ns[index], nidsd_load_busy_ns(&vitals->load));
    return metrics->busy_ns[index] / NS_PER_US;
}

static void write_load(struct nidsd_exposition *page, struct nidsd_metrics *metrics)
{
    unsigned workers = metrics->sensor->run->totals.workers;
    nidsd_expose_family(page, "nidsd_", "worker_busy_seconds_total",
                        "Time at work, without that spent waiting or polling for packets");
    for (unsigned i = 0; i < workers; i++) {
        struct worker_label label = worker_label(i);
        nidsd_expose_seconds(page, NIDSD_LABELS({ "worker", label.text }), busy_us(metrics, i));
    }
    if (!metrics->sensor->hands_off)
        return;
    nidsd_expose_family(page, "nidsd_", "reader_busy_seconds_total",
                        "The same for the thread that feeds the workers");
    nidsd_expose_seconds(page, NULL, busy_us(metrics, workers));
}

static void write_memcaps(struct nidsd_exposition *page, const struct nidsd_sensor *sensor,
                          bool limits)
{
    for (unsigned i = 0; i < sensor->run->totals.workers; i++) {
        struct worker_label label = worker_label(i);
        struct nidsd_usage usage = nidsd_vitals_usage(nidsd_crew_vitals(sensor->crew, i));
        for (size_t cap = 0; cap < NIDSD_MEMCAP_COUNT; cap++) {
            if (!limits || usage.limit[cap])
                nidsd_expose(
                    page,
                    NIDSD_LABELS({ "worker", label.text }, { "setting", nidsd_memcap_name(cap) }),
                    limits ? usage.limit[cap] : usage.used[cap]);
        }
    }
}

static void write_usage(struct nidsd_exposition *page, const struct nidsd_sensor *sensor)
{
    nidsd_expose_family(page, "nidsd_", "worker_flows", "Flows that are open");
    for (unsigned i = 0; i < sensor->run->totals.workers; i++) {
        struct worker_label label = worker_label(i);
        nidsd_expose(page, NIDSD_LABELS({ "worker", label.text }),
                     nidsd_crew_vitals(sensor->crew, i)->flows);
    }
    nidsd_expose_family(page, "nidsd_", "worker_memory_bytes", "Memory that counts against a cap");
    write_memcaps(page, sensor, false);
    nidsd_expose_family(page, "nidsd_", "worker_memory_limit_bytes", "Its share of that cap");
    write_memcaps(page, sensor, true);
}

bool nidsd_metrics_write(struct nidsd_metrics *metrics, FILE *out)
{
    struct nidsd_exposition page = { out };
    const struct nidsd_totals *totals = &metrics->sensor->run->totals;
    write_process(&page, metrics);
    write_rules(&page, metrics->sensor);
    write_reloads(&page, metrics->sensor);
    write_results(&page, totals);
    write_interfaces(&page, totals);
    if (!nidsd_metrics_write_ledgers(&page, totals))
        return false;
    write_load(&page, metrics);
    write_usage(&page, metrics->sensor);
    nidsd_metrics_write_counters(&page, totals);
    return true;
}
