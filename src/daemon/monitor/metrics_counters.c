/* The counters of the stats record as metrics, named by rule, so that a new counter needs no row.
 */
#include "daemon/monitor/metrics.h"

enum {
    WORD_SIZE = 96
};

/* Counters that differ only in what follows the prefix, which becomes their labels. */
static const struct group {
    const char *prefix;
    const char *name;
    const char *help;
    const char *label;
    const char *second_label; /* takes what follows the next dot */
} groups[] = {
    { "decoder.event.", "decoder_events_total", "Oddities in headers", "event" },
    { "ips.drop_reason.", "ips_drops_total", "Inline, packets dropped, by cause", "reason" },
    { "app_layer.flow.", "app_layer_flows_total", "Flows by application protocol", "protocol" },
    { "app_layer.tx.", "app_layer_transactions_total", "Transactions", "protocol" },
    { "app_layer.error.", "app_layer_errors_total", "Times that a parser gave up", "protocol",
      "error" },
};

/* "flow.total" has the suffix already. */
static void begin_counter(struct nidsd_exposition *page, const char *prefix, const char *name,
                          const char *help)
{
    char suffixed[WORD_SIZE];
    const char *last_word = strrchr(name, '.');
    bool has_suffix = last_word && strcmp(last_word, ".total") == 0;
    snprintf(suffixed, sizeof(suffixed), "%s%s", name, has_suffix ? "" : "_total");
    nidsd_expose_family(page, prefix, suffixed, help);
}

static void write_ports(struct nidsd_exposition *page, const struct nidsd_totals *totals)
{
    for (size_t id = 0; id < NIDSD_PORT_COUNTER_COUNT; id++) {
        const struct nidsd_port_counter_info *info = &nidsd_port_counter_info[id];
        if (info->entry != NIDSD_ENTRY_PLAIN)
            continue;
        begin_counter(page, "nidsd_interface_", info->name, info->help);
        for (size_t i = 0; i < totals->interface_count; i++)
            nidsd_expose(page, NIDSD_LABELS({ "interface", totals->interfaces[i].name }),
                         totals->interfaces[i].counts.port[id]);
    }
}

static void write_group(struct nidsd_exposition *page, const struct group *group,
                        const struct nidsd_counts *counts)
{
    size_t length = strlen(group->prefix);
    nidsd_expose_family(page, "nidsd_engine_", group->name, group->help);
    for (size_t i = 0; i < counts->engine_count; i++) {
        const char *name = nidsd_counter_name(i);
        if (strncmp(name, group->prefix, length) != 0)
            continue;
        char first[WORD_SIZE];
        snprintf(first, sizeof(first), "%s", name + length);
        char *second = first;
        if (group->second_label)
            strsep(&second, ".");
        nidsd_expose(
            page,
            NIDSD_LABELS({ group->label, first }, { group->second_label, second ? second : "" }),
            counts->engine[i]);
    }
}

void nidsd_metrics_write_counters(struct nidsd_exposition *page, const struct nidsd_totals *totals)
{
    write_ports(page, totals);
    for (size_t id = 0; id < NIDSD_COUNTER_COUNT; id++) {
        if (id == NIDSD_COUNTER_INSPECTED || id == NIDSD_COUNTER_ALERTS)
            continue; /* they have better names */
        begin_counter(page, "nidsd_engine_", nidsd_counter_info[id].name,
                      nidsd_counter_info[id].help);
        nidsd_expose(page, NULL, nidsd_counts_engine(&totals->all, id));
    }
    for (size_t i = 0; i < NIDSD_COUNT_OF(groups); i++)
        write_group(page, &groups[i], &totals->all);
}
