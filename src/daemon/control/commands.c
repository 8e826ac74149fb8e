#include "daemon/control/commands.h"

#include <stdarg.h>

#include "daemon/about.h"
#include "daemon/account/ledger.h"
#include "daemon/account/stats.h"
#include "daemon/control/rule_commands.h"
#include "daemon/control/snapshot.h"
#include "daemon/process/signals.h"
#include "daemon/settings/config.h"

enum {
    LONGEST_MESSAGE = 1024
};

__attribute__((format(printf, 2, 0))) static void write_message(struct nidsd_call *call,
                                                                const char *format, va_list args)
{
    char text[LONGEST_MESSAGE];
    vsnprintf(text, sizeof(text), format, args);
    nidsd_json_text(call->reply, "message", text);
}

bool nidsd_call_say(struct nidsd_call *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(call, format, args);
    va_end(args);
    return true;
}

bool nidsd_call_refuse(struct nidsd_call *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(call, format, args);
    va_end(args);
    return false;
}

const char *nidsd_call_text(struct nidsd_call *call, const char *name)
{
    const char *text = json_string_value(json_object_get(call->arguments, name));
    if (!text)
        nidsd_call_refuse(call, "The argument %s is missing, or is not a string", name);
    return text;
}

static bool list_commands(struct nidsd_call *call)
{
    size_t count = 0;
    nidsd_json_object(call->reply, "message");
    nidsd_json_array(call->reply, "commands");
    for (; nidsd_socket_commands[count].name; count++)
        nidsd_json_text(call->reply, NULL, nidsd_socket_commands[count].name);
    nidsd_json_end_array(call->reply);
    nidsd_json_number(call->reply, "count", count);
    nidsd_json_end_object(call->reply);
    return true;
}

static bool shut_down(struct nidsd_call *call)
{
    nidsd_request_stop();
    return nidsd_call_say(call, "Closing nidsd");
}

static bool reopen_logs(struct nidsd_call *call)
{
    nidsd_sensor_reopen_logs(call->sensor);
    return nidsd_call_say(call, "done");
}

static bool tell_version(struct nidsd_call *call)
{
    return nidsd_call_say(call, "%s RELEASE (nidsd %s)", NIDSD_SURICATA_VERSION, nidsd_version());
}

static bool tell_uptime(struct nidsd_call *call)
{
    nidsd_json_number(call->reply, "message", (uint64_t)call->sensor->run->totals.seconds);
    return true;
}

static bool tell_running_mode(struct nidsd_call *call)
{
    const struct nidsd_sensor *sensor = call->sensor;
    if (sensor->hands_off)
        return nidsd_call_say(call, "autofp");
    uint64_t asked = nidsd_config_number(sensor->run->settings, NIDSD_CONFIG_RUNMODE);
    bool is_single = asked == NIDSD_RUNMODE_SINGLE && sensor->run->totals.workers == 1;
    return nidsd_call_say(call, is_single ? "single" : "workers");
}

static bool tell_capture_mode(struct nidsd_call *call)
{
    static const char *const suricata_names[][2] = {
        { "af-packet", "AF_PACKET_DEV" },
        { "af-xdp", "AF_XDP_DEV" },
        { "dpdk", "DPDK" },
        { "nfqueue", "NFQ" },
        { "pcap", "PCAP_DEV" },
    };
    const char *name = call->sensor->run->totals.interfaces[0].capture;
    for (size_t i = 0; i < NIDSD_COUNT_OF(suricata_names); i++) {
        if (strcmp(suricata_names[i][0], name) == 0)
            return nidsd_call_say(call, "%s", suricata_names[i][1]);
    }
    return nidsd_call_say(call, "%s", name);
}

static bool tell_setting(struct nidsd_call *call)
{
    const char *key = nidsd_call_text(call, "variable");
    if (!key)
        return false;
    const char *value = nidsd_config_in_force(call->sensor->run->settings, key);
    if (!value)
        return nidsd_call_refuse(call, "Unable to get value");
    nidsd_json_text(call->reply, "message", value);
    return true;
}

static bool dump_counters(struct nidsd_call *call)
{
    const struct nidsd_run *run = call->sensor->run;
    nidsd_json_object(call->reply, "message");
    nidsd_stats_write(call->reply, run->rules.ruleset, &run->totals);
    nidsd_json_end_object(call->reply);
    return true;
}

static bool list_interfaces(struct nidsd_call *call)
{
    const struct nidsd_totals *totals = &call->sensor->run->totals;
    nidsd_json_object(call->reply, "message");
    nidsd_json_number(call->reply, "count", totals->interface_count);
    nidsd_json_array(call->reply, "ifaces");
    for (size_t i = 0; i < totals->interface_count; i++)
        nidsd_json_text(call->reply, NULL, totals->interfaces[i].name);
    nidsd_json_end_array(call->reply);
    nidsd_json_end_object(call->reply);
    return true;
}

static void write_interface(const struct nidsd_totals *totals, const struct nidsd_counts *counts,
                            struct nidsd_json *json)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, counts);
    /* Workers count these, and not by interface. */
    uint64_t bad_checksums = nidsd_counts_engine(&totals->all, NIDSD_COUNTER_TCP_BAD_CHECKSUM);
    nidsd_json_object(json, "message");
    nidsd_json_number(json, "pkts", ledger.seen);
    nidsd_json_number(json, "invalid-checksums", totals->interface_count == 1 ? bad_checksums : 0);
    nidsd_json_number(json, "drop", ledger.lost);
    nidsd_json_number(json, "bypassed", counts->port[NIDSD_PORT_KERNEL_BYPASSED]);
    nidsd_json_end_object(json);
}

static bool tell_interface(struct nidsd_call *call)
{
    const struct nidsd_totals *totals = &call->sensor->run->totals;
    const char *name = nidsd_call_text(call, "iface");
    if (!name)
        return false;
    for (size_t i = 0; i < totals->interface_count; i++) {
        if (strcmp(totals->interfaces[i].name, name) == 0) {
            write_interface(totals, &totals->interfaces[i].counts, call->reply);
            return true;
        }
    }
    return nidsd_call_refuse(call, "Iface does not exist");
}

const struct nidsd_socket_command nidsd_socket_commands[] = {
    { "command-list", list_commands },
    { "help", list_commands },
    { "shutdown", shut_down },
    { "reopen-log-files", reopen_logs },
    { "version", tell_version },
    { "uptime", tell_uptime },
    { "running-mode", tell_running_mode },
    { "capture-mode", tell_capture_mode },
    { "conf-get", tell_setting },
    { "dump-counters", dump_counters },
    { "snapshot", nidsd_snapshot_take },
    { "iface-list", list_interfaces },
    { "iface-stat", tell_interface },
    { "reload-rules", nidsd_command_reload },
    { "ruleset-reload-rules", nidsd_command_reload },
    { "ruleset-reload-nonblocking", nidsd_command_start_reload },
    { "ruleset-reload-time", nidsd_command_reload_time },
    { "ruleset-stats", nidsd_command_rule_counts },
    { "ruleset-failed-rules", nidsd_command_failed_rules },
    { "dataset-add", nidsd_command_dataset_add },
    { "dataset-remove", nidsd_command_dataset_remove },
    { "dataset-lookup", nidsd_command_dataset_lookup },
    { NULL },
};
