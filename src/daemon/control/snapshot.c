#include "daemon/control/snapshot.h"

#include "daemon/account/ledger.h"
#include "daemon/account/summary.h"
#include "daemon/live/crew.h"

enum {
    NS_PER_US = 1000,
    THREAD_NAME_SIZE = 24,
};

static void write_advice(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, &totals->all);
    nidsd_json_object(json, "advice");
    for (const struct nidsd_ledger_line *line = ledger.lines;
         line < ledger.lines + ledger.line_count; line++) {
        if (line->count == 0)
            continue;
        nidsd_json_object(json, line->name);
        nidsd_json_text(json, "text", nidsd_ledger_explain(line, totals).text);
        nidsd_json_bool(json, "shortage", line->is_fault);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_object(json);
}

static uint64_t run_time_us(const struct nidsd_run *run, uint64_t time_ns)
{
    return (nidsd_max(time_ns, run->started) - run->started) / NS_PER_US;
}

static void write_thread(const struct nidsd_sensor *sensor, unsigned index, struct nidsd_json *json)
{
    const struct nidsd_totals *totals = &sensor->run->totals;
    const struct nidsd_vitals *vitals = nidsd_crew_vitals(sensor->crew, index);
    bool is_reader = index == totals->workers;
    const struct nidsd_counts *counts = is_reader ? &totals->all : &totals->by_worker[index];
    char name[THREAD_NAME_SIZE];
    snprintf(name, sizeof(name), "worker-%u", index);
    nidsd_json_object(json, NULL);
    nidsd_json_text(json, "name", is_reader ? "reader" : name);
    nidsd_json_number(json, "busy_us", nidsd_load_busy_ns(&vitals->load) / NS_PER_US);
    nidsd_json_number(json, "counted_us", run_time_us(sensor->run, counts->counted_at));
    nidsd_json_number(json, "flows", vitals->flows);
    nidsd_json_end_object(json);
}

static void write_tuple(const struct nidsd_tuple *tuple, struct nidsd_json *json)
{
    static const char *const keys[2][2] = { { "src_ip", "src_port" }, { "dest_ip", "dest_port" } };
    for (size_t side = 0; side < 2; side++) {
        char address[NIDSD_ADDRESS_TEXT_SIZE];
        nidsd_address_text(address, &tuple->addresses[side], tuple->ip_version);
        nidsd_json_text(json, keys[side][0], address);
        if (tuple->ports[0] || tuple->ports[1])
            nidsd_json_number(json, keys[side][1], tuple->ports[side]);
    }
}

static void write_alert(const struct nidsd_recent_alert *alert, struct nidsd_json *json)
{
    nidsd_json_object(json, NULL);
    nidsd_json_number(json, "time_us", alert->time_ns / NS_PER_US);
    nidsd_json_number(json, "count", alert->count);
    nidsd_json_number(json, "gid", alert->gid);
    nidsd_json_number(json, "signature_id", alert->sid);
    nidsd_json_text(json, "signature", alert->message);
    nidsd_json_number(json, "severity", alert->priority);
    nidsd_json_text(json, "action", alert->blocked ? "blocked" : "allowed");
    if (alert->tuple.ip_version)
        write_tuple(&alert->tuple, json);
    nidsd_json_end_object(json);
}

/* The alerts of one packet have one time, and must keep their order from one look to the next. */
static int newest_first(const void *left, const void *right)
{
    const struct nidsd_recent_alert *a = left;
    const struct nidsd_recent_alert *b = right;
    if (a->time_ns != b->time_ns)
        return NIDSD_COMPARE(b->time_ns, a->time_ns);
    return NIDSD_COMPARE(a->sid, b->sid);
}

static void write_latest_alerts(const struct nidsd_sensor *sensor, struct nidsd_json *json)
{
    struct nidsd_recent_alert alerts[2 * NIDSD_RECENT_ALERTS];
    size_t count = 0;
    for (unsigned i = 0; i < sensor->run->totals.workers; i++) {
        count +=
            nidsd_recent_alerts_read(&nidsd_crew_vitals(sensor->crew, i)->alerts, alerts + count);
        nidsd_sort(alerts, count, sizeof(*alerts), newest_first);
        count = nidsd_min(count, NIDSD_RECENT_ALERTS);
    }
    nidsd_json_array(json, "latest_alerts");
    for (size_t i = 0; i < count; i++)
        write_alert(&alerts[i], json);
    nidsd_json_end_array(json);
}

bool nidsd_snapshot_take(struct nidsd_call *call)
{
    const struct nidsd_sensor *sensor = call->sensor;
    const struct nidsd_run *run = sensor->run;
    struct nidsd_json *json = call->reply;
    nidsd_json_object(json, "message");
    nidsd_json_number(json, "format_version", NIDSD_SNAPSHOT_VERSION);
    nidsd_json_number(json, "microseconds", run_time_us(run, nidsd_clock_ns(CLOCK_MONOTONIC)));
    nidsd_json_array(json, "threads");
    for (unsigned i = 0; i < run->totals.workers + sensor->hands_off; i++)
        write_thread(sensor, i, json);
    nidsd_json_end_array(json);
    nidsd_summary_figures(&run->totals, &run->rules, json);
    nidsd_json_number(json, "resident_bytes", nidsd_host_resident_bytes());
    write_advice(&run->totals, json);
    write_latest_alerts(sensor, json);
    nidsd_json_end_object(json);
    return true;
}
