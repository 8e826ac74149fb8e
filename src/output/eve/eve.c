/* The EVE format: reads its settings, and passes each event to the writer of its type. */
#include "output/eve/eve.h"

#include <stdlib.h>

#include "base/error.h"
#include "output/common/file_needs.h"

enum own_type {
    TYPE_ALERT,
    TYPE_ANOMALY,
    TYPE_DROP,
    TYPE_FILES,
    TYPE_FLOW,
    TYPE_NOTICE,
    TYPE_STATS,
    OWN_TYPE_COUNT
};

/* After EVE's own types come the protocols that can describe their transactions. */
static const struct nidsd_protocol *protocol_of_type(size_t type)
{
    size_t next = OWN_TYPE_COUNT;
    for (size_t id = NIDSD_APP_FIRST; id < NIDSD_APP_COUNT; id++) {
        if (nidsd_protocols[id]->describe && next++ == type)
            return nidsd_protocols[id];
    }
    return NULL;
}

static const char *eve_type_name(size_t type)
{
    static const char *const own_names[OWN_TYPE_COUNT] = { "alert", "anomaly", "drop", "files",
                                                           "flow",  "notice",  "stats" };
    if (type < OWN_TYPE_COUNT)
        return own_names[type];
    const struct nidsd_protocol *protocol = protocol_of_type(type);
    if (!protocol)
        return NULL;
    return protocol->log_type ? protocol->log_type : protocol->name;
}

static void read_anomalies(struct nidsd_eve_anomalies *anomalies,
                           const struct nidsd_list_item *type)
{
    if (nidsd_option(type, NIDSD_OPTION_ANOMALY_DECODE))
        anomalies->layers |= 1U << NIDSD_ANOMALY_DECODE;
    if (nidsd_option(type, NIDSD_OPTION_ANOMALY_STREAM))
        anomalies->layers |= 1U << NIDSD_ANOMALY_STREAM;
    if (nidsd_option(type, NIDSD_OPTION_ANOMALY_APP))
        anomalies->layers |= 1U << NIDSD_ANOMALY_DETECTION | 1U << NIDSD_ANOMALY_PARSER;
    anomalies->packet = nidsd_option(type, NIDSD_OPTION_ANOMALY_PACKET);
}

static bool read_transactions(struct nidsd_eve *eve, const struct nidsd_protocol *protocol,
                              const struct nidsd_list_item *type, struct nidsd_error *err)
{
    struct nidsd_eve_transactions *logged = &eve->transactions[eve->transaction_count++];
    logged->protocol = protocol;
    if (!protocol->log_options)
        return true;
    logged->options = protocol->log_options(type->settings, type->prefix, err);
    return logged->options != NULL;
}

static bool enable_type(struct nidsd_eve *eve, size_t type, const struct nidsd_list_item *section,
                        const struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    switch (type) {
    case TYPE_ALERT:
        return nidsd_eve_alerts_init(&eve->alerts, section, ruleset) || nidsd_error_memory(err);
    case TYPE_ANOMALY:
        read_anomalies(&eve->anomalies, section);
        return true;
    case TYPE_DROP:
        eve->drops = (struct nidsd_eve_drops){
            .enabled = true,
            .all = nidsd_option(section, NIDSD_OPTION_DROP_FLOWS),
            .rule = nidsd_option(section, NIDSD_OPTION_DROP_ALERTS),
            .verdict = nidsd_option(section, NIDSD_OPTION_DROP_VERDICT),
        };
        return true;
    case TYPE_FILES:
        eve->files = true;
        return nidsd_read_file_needs(section, &eve->file_needs, err);
    case TYPE_FLOW:
        eve->flows = true;
        return true;
    case TYPE_NOTICE:
        eve->notices = true;
        return true;
    case TYPE_STATS:
        eve->stats = true;
        eve->stats_zeros = nidsd_option(section, NIDSD_OPTION_STATS_ZEROS);
        return true;
    default:
        return read_transactions(eve, protocol_of_type(type), section, err);
    }
}

static bool find_type(const struct nidsd_list_item *output, const char *name,
                      struct nidsd_list_item *type)
{
    struct nidsd_list list = nidsd_list_of_types(output);
    while (nidsd_list_next(&list, type)) {
        if (strcmp(type->name, name) == 0 && nidsd_option(type, NIDSD_OPTION_ENABLED))
            return true;
    }
    return false;
}

static bool eve_quotes_rules(const struct nidsd_list_item *output)
{
    struct nidsd_list_item alerts;
    return find_type(output, "alert", &alerts) && nidsd_option(&alerts, NIDSD_OPTION_RULE_TEXT);
}

/* Variants of one protocol have one log, under the name of any of them. */
static bool find_type_of_variant(const struct nidsd_list_item *output, const char *name,
                                 struct nidsd_list_item *type)
{
    int app = nidsd_protocol_find(nidsd_slice_text(name));
    for (uint64_t rest = app < 0 ? 0 : nidsd_protocol_variants(app); rest;) {
        if (find_type(output, nidsd_protocols[nidsd_bit_pop(&rest)]->name, type))
            return true;
    }
    return false;
}

static bool lists_type(const struct nidsd_list_item *output, const char *name)
{
    struct nidsd_list list = nidsd_list_of_types(output);
    for (struct nidsd_list_item type; nidsd_list_next(&list, &type);) {
        if (strcmp(type.name, name) == 0)
            return true;
    }
    return false;
}

static bool any_output_logs(const struct nidsd_settings *settings, const char *name)
{
    struct nidsd_list list = nidsd_list_of_outputs(settings);
    for (struct nidsd_list_item output, type; nidsd_list_next(&list, &output);) {
        if (strcmp(output.name, nidsd_format_eve.name) == 0 && nidsd_format_for(&output) &&
            nidsd_option(&output, NIDSD_OPTION_ENABLED) && find_type(&output, name, &type))
            return true;
    }
    return false;
}

/* A list made for Suricata cannot name notices. They go with alerts, or else to every output. */
static bool implies_notices(const struct nidsd_eve *eve, const struct nidsd_list_item *output)
{
    if (lists_type(output, "notice"))
        return false;
    return eve->alerts.enabled || (!any_output_logs(output->settings, "alert") &&
                                   !any_output_logs(output->settings, "notice"));
}

static bool read_types(struct nidsd_eve *eve, const struct nidsd_list_item *output,
                       const struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    for (size_t type = 0; eve_type_name(type); type++) {
        struct nidsd_list_item section;
        const char *name = eve_type_name(type);
        bool found =
            find_type(output, name, &section) || find_type_of_variant(output, name, &section);
        if (found && !enable_type(eve, type, &section, ruleset, err))
            return false;
    }
    eve->notices |= implies_notices(eve, output);
    return true;
}

bool nidsd_eve_read_community_seed(struct nidsd_eve *eve, const struct nidsd_list_item *output,
                                   struct nidsd_error *err)
{
    uint64_t seed = nidsd_option(output, NIDSD_OPTION_COMMUNITY_ID_SEED);
    if (seed > UINT16_MAX)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%scommunity-id-seed is above %d",
                               output->prefix, UINT16_MAX);
    eve->community_seed = seed;
    return true;
}

static bool read_common(struct nidsd_eve *eve, const struct nidsd_list_item *output,
                        struct nidsd_error *err)
{
    const struct nidsd_list_item root = { .settings = output->settings };
    eve->host = nidsd_option_text(&root, NIDSD_OPTION_SENSOR_NAME);
    eve->ethernet = nidsd_option(output, NIDSD_OPTION_ETHERNET);
    eve->variables = nidsd_option(output, NIDSD_OPTION_VARIABLES);
    eve->xff = (struct nidsd_xff){
        .enabled = nidsd_option(output, NIDSD_OPTION_XFF),
        .take_first = nidsd_option(output, NIDSD_OPTION_XFF_DEPLOYMENT),
        .mode = nidsd_option(output, NIDSD_OPTION_XFF_MODE),
        .header = nidsd_slice_text(nidsd_option_text(output, NIDSD_OPTION_XFF_HEADER)),
    };
    if (!nidsd_eve_interfaces_init(eve, output->settings))
        return nidsd_error_memory(err);
    eve->community_id = nidsd_option(output, NIDSD_OPTION_COMMUNITY_ID);
    return !eve->community_id || nidsd_eve_read_community_seed(eve, output, err);
}

static bool subscribe(const struct nidsd_eve *eve, struct nidsd_worker *worker,
                      struct nidsd_error *err)
{
    if (eve->files)
        nidsd_worker_subscribe(worker, NIDSD_EVENT_FILE, NULL);
    if (eve->flows)
        nidsd_worker_subscribe(worker, NIDSD_EVENT_FLOW, NULL);
    if (eve->notices)
        nidsd_worker_wish_for_rows(worker, 1U << NIDSD_ROW_NOTICE, 0);
    if (eve->drops.enabled)
        nidsd_worker_subscribe(worker, NIDSD_EVENT_DROP, NULL);
    if (eve->anomalies.layers)
        nidsd_worker_subscribe(worker, NIDSD_EVENT_ANOMALY, NULL);
    for (size_t i = 0; i < eve->transaction_count; i++)
        nidsd_worker_subscribe(worker, NIDSD_EVENT_TRANSACTION,
                               eve->transactions[i].protocol->name);
    return nidsd_worker_wish_for_files(worker, &(struct nidsd_file_wishes){ eve->file_needs }, err);
}

static void eve_close(void *instance)
{
    struct nidsd_eve *eve = instance;
    for (size_t i = 0; i < eve->transaction_count; i++)
        free(eve->transactions[i].options);
    nidsd_rule_texts_release(&eve->alerts.rules);
    nidsd_json_release(&eve->interfaces);
    free(eve);
}

static void *eve_open(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                      struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct nidsd_eve *eve = calloc(1, sizeof(*eve));
    if (!eve) {
        nidsd_error_memory(err);
        return NULL;
    }
    eve->worker = worker;
    if (!read_common(eve, section, err) || !read_types(eve, section, ruleset, err) ||
        !subscribe(eve, worker, err)) {
        eve_close(eve);
        return NULL;
    }
    return eve;
}

static bool eve_write(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    struct nidsd_eve *eve = instance;
    switch (event->type) {
    case NIDSD_EVENT_ALERT:
        return eve->alerts.enabled && nidsd_eve_alert(eve, event, out);
    case NIDSD_EVENT_TRANSACTION:
        return nidsd_eve_transaction(eve, event, out);
    case NIDSD_EVENT_FLOW:
        return eve->flows && nidsd_eve_flow(eve, event, out);
    case NIDSD_EVENT_FILE:
        return eve->files && nidsd_eve_file(eve, event, out);
    case NIDSD_EVENT_PACKET:
    case NIDSD_EVENT_STORE:
        return false;
    case NIDSD_EVENT_ROW:
        return eve->notices && nidsd_eve_notice(eve, event, out);
    case NIDSD_EVENT_DROP:
        return eve->drops.enabled && nidsd_eve_drop(eve, event, out);
    case NIDSD_EVENT_ANOMALY:
        return nidsd_eve_anomaly(eve, event, out);
    }
    return false;
}

static bool eve_write_stats(void *instance, const struct nidsd_stats *stats, struct nidsd_json *out)
{
    struct nidsd_eve *eve = instance;
    return eve->stats && nidsd_eve_stats(eve, stats, out);
}

const struct nidsd_format nidsd_format_eve = {
    .name = "eve-log",
    .filename = "eve.json",
    .hears_notices = true,
    .type_name = eve_type_name,
    .quotes_rules = eve_quotes_rules,
    .open = eve_open,
    .write = eve_write,
    .write_stats = eve_write_stats,
    .close = eve_close,
};
