/* summary.json. */
#include "daemon/account/json_file.h"
#include "daemon/account/ledger.h"
#include "daemon/account/notices.h"
#include "daemon/account/script_tallies.h"
#include "daemon/account/summary.h"
#include "output/logs.h"

enum {
    FORMAT_VERSION = 1
};

static const char *const outcomes[] = {
    [NIDSD_LOAD_OK] = "loaded",
    [NIDSD_LOAD_WARNING] = "warning",
    [NIDSD_LOAD_UNSUPPORTED] = "unsupported",
    [NIDSD_LOAD_MALFORMED] = "malformed",
};

static void write_rule_counts(const struct nidsd_totals *totals,
                              const struct nidsd_rule_files *rules, struct nidsd_json *json)
{
    for (size_t outcome = 0; outcome < NIDSD_COUNT_OF(outcomes); outcome++) {
        if (outcome != NIDSD_LOAD_WARNING)
            nidsd_json_number(json, outcomes[outcome],
                              nidsd_ruleset_count(rules->ruleset, outcome));
    }
    nidsd_json_number(json, "reloads", totals->reloads);
    nidsd_json_number(json, "reloads_failed", totals->reloads_failed);
}

static void write_rules(const struct nidsd_totals *totals, const struct nidsd_rule_files *rules,
                        struct nidsd_json *json)
{
    nidsd_json_object(json, "rules");
    write_rule_counts(totals, rules, json);
    nidsd_json_array(json, "problems");
    for (size_t i = 0; i < rules->problems.count; i++) {
        nidsd_json_object(json, NULL);
        nidsd_json_text(json, "outcome", outcomes[rules->problems.items[i].outcome]);
        nidsd_json_text(json, "message", rules->problems.items[i].message);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
    nidsd_json_end_object(json);
}

/* Those that are not zero. */
static void write_counters(const struct nidsd_counts *counts, struct nidsd_json *json)
{
    nidsd_json_object(json, "counters");
    for (size_t i = 0; i < NIDSD_PORT_COUNTER_COUNT; i++) {
        if (counts->port[i])
            nidsd_json_number(json, nidsd_port_counter_info[i].name, counts->port[i]);
    }
    for (size_t i = 0; i < counts->engine_count; i++) {
        if (counts->engine[i])
            nidsd_json_number(json, nidsd_counter_name(i), counts->engine[i]);
    }
    nidsd_json_end_object(json);
}

static void write_lines(const char *key, const struct nidsd_ledger *ledger,
                        enum nidsd_port_entry entry, struct nidsd_json *json)
{
    nidsd_json_object(json, key);
    for (size_t i = 0; i < ledger->line_count; i++) {
        if (ledger->lines[i].entry == entry && ledger->lines[i].count)
            nidsd_json_number(json, ledger->lines[i].name, ledger->lines[i].count);
    }
    nidsd_json_end_object(json);
}

static void write_packets(const struct nidsd_counts *counts, bool reports_loss,
                          struct nidsd_json *json)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, counts);
    nidsd_json_object(json, "packets");
    nidsd_json_number(json, "seen", ledger.seen);
    nidsd_json_number(json, counts->engine ? "inspected" : "to_workers", ledger.inspected);
    write_lines("lost", &ledger, NIDSD_ENTRY_LOST, json);
    write_lines("skipped", &ledger, NIDSD_ENTRY_SKIPPED, json);
    nidsd_json_bool(json, "loss_reported", reports_loss);
    nidsd_json_end_object(json);
}

static void write_verdicts(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    struct nidsd_verdict_counts verdicts = nidsd_ledger_verdicts(totals);
    nidsd_json_object(json, "inline");
    nidsd_json_number(json, "forwarded", verdicts.forwarded);
    nidsd_json_number(json, "blocked", verdicts.blocked);
    nidsd_json_number(json, "failed", verdicts.failed);
    nidsd_json_end_object(json);
}

static void write_interfaces(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    nidsd_json_array(json, "interfaces");
    for (size_t i = 0; i < totals->interface_count; i++) {
        const struct nidsd_interface_totals *interface = &totals->interfaces[i];
        nidsd_json_object(json, NULL);
        nidsd_json_text(json, "name", interface->name);
        nidsd_json_text(json, "capture", interface->capture);
        nidsd_json_number(json, "queues", interface->queues);
        write_packets(&interface->counts, interface->reports_loss, json);
        write_counters(&interface->counts, json);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void write_workers(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    nidsd_json_array(json, "by_worker");
    for (unsigned i = 0; i < totals->workers; i++) {
        nidsd_json_object(json, NULL);
        write_packets(&totals->by_worker[i], nidsd_totals_report_loss(totals), json);
        write_counters(&totals->by_worker[i], json);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void write_host(const struct nidsd_host_usage *host, struct nidsd_json *json)
{
    nidsd_json_object(json, "host");
    nidsd_json_number(json, "user_us", host->user_us);
    nidsd_json_number(json, "system_us", host->system_us);
    nidsd_json_number(json, "steal_us", host->steal_us);
    nidsd_json_number(json, "iowait_us", host->iowait_us);
    nidsd_json_number(json, "max_rss", host->max_rss);
    nidsd_json_end_object(json);
}

static void write_alerts(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    nidsd_json_number(json, "alerts", totals->alerts);
    nidsd_json_array(json, "alerts_by_rule");
    for (size_t i = 0; i < totals->rule_count; i++) {
        const struct nidsd_rule_tally *tally = &totals->rules[i];
        nidsd_json_object(json, NULL);
        nidsd_json_number(json, "gid", tally->rule->gid);
        nidsd_json_number(json, "signature_id", tally->rule->sid);
        nidsd_json_text(json, "signature", tally->rule->message);
        nidsd_json_number(json, "count", tally->alerts);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void write_notices(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    struct nidsd_notices notices;
    nidsd_notices_gather(&notices, totals);
    nidsd_json_array(json, "noticed");
    for (size_t i = 0; i < notices.count; i++) {
        const struct nidsd_notice *notice = &notices.items[i];
        nidsd_json_object(json, NULL);
        nidsd_json_text(json, "kind", notice->kind);
        nidsd_json_number(json, "count", notice->count);
        nidsd_json_text(json, "what", notice->what);
        nidsd_json_text(json, "cost", notice->cost);
        if (notice->help[0])
            nidsd_json_text(json, "help", notice->help);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void write_outputs(const struct nidsd_logs *logs, struct nidsd_json *json)
{
    nidsd_json_array(json, "outputs");
    for (size_t i = 0; logs && i < nidsd_logs_count(logs); i++) {
        struct nidsd_output_figures figures = nidsd_logs_figures(logs, i);
        nidsd_json_object(json, NULL);
        nidsd_json_text(json, "name", figures.name);
        nidsd_json_text(json, "target", figures.target);
        nidsd_json_number(json, "written", figures.written);
        nidsd_json_number(json, "lost", figures.lost);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void render(const struct nidsd_totals *totals, const struct nidsd_rule_files *rules,
                   struct nidsd_json *json)
{
    nidsd_json_object(json, NULL);
    nidsd_json_number(json, "format_version", FORMAT_VERSION);
    nidsd_json_text(json, "nidsd_version", nidsd_version());
    nidsd_json_number(json, "workers", totals->workers);
    nidsd_json_number(json, "microseconds", (uint64_t)(totals->seconds * 1e6));
    nidsd_json_bool(json, "interrupted", totals->interrupted);
    write_packets(&totals->all, nidsd_totals_report_loss(totals), json);
    write_verdicts(totals, json);
    nidsd_json_number(json, "events_lost", totals->events_lost);
    write_outputs(totals->logs, json);
    write_alerts(totals, json);
    write_notices(totals, json);
    nidsd_script_tallies_write(rules->ruleset, json);
    write_counters(&totals->all, json);
    write_interfaces(totals, json);
    write_workers(totals, json);
    write_host(&totals->host, json);
    write_rules(totals, rules, json);
    nidsd_json_end_record(json);
}

void nidsd_summary_figures(const struct nidsd_totals *totals, const struct nidsd_rule_files *rules,
                           struct nidsd_json *json)
{
    nidsd_json_text(json, "nidsd_version", nidsd_version());
    nidsd_json_number(json, "workers", totals->workers);
    write_packets(&totals->all, nidsd_totals_report_loss(totals), json);
    write_verdicts(totals, json);
    nidsd_json_number(json, "events_lost", totals->events_lost);
    nidsd_json_number(json, "alerts", nidsd_counts_engine(&totals->all, NIDSD_COUNTER_ALERTS));
    write_counters(&totals->all, json);
    write_interfaces(totals, json);
    write_workers(totals, json);
    write_host(&totals->host, json);
    nidsd_json_object(json, "rules");
    write_rule_counts(totals, rules, json);
    nidsd_json_end_object(json);
}

bool nidsd_summary_write(const char *folder, const struct nidsd_totals *totals,
                         const struct nidsd_rule_files *rules, struct nidsd_error *err)
{
    struct nidsd_json json = { 0 };
    render(totals, rules, &json);
    bool saved = nidsd_json_file_save(folder, "summary.json", &json, err);
    nidsd_json_release(&json);
    return saved;
}
