/* EVE with only alerts, each with its sensor and its Community ID. */
#include <stdlib.h>

#include "base/error.h"
#include "output/common/sensor_name.h"
#include "output/eve/eve.h"
#include "output/sqlite/sqlite.h"

struct instance {
    struct nidsd_eve *eve;
    struct nidsd_host_name host_name;
};

static bool sqlite_quotes_rules(const struct nidsd_list_item *section)
{
    return nidsd_option(section, NIDSD_OPTION_RULE_TEXT);
}

static void sqlite_close(void *state)
{
    struct instance *instance = state;
    if (instance->eve)
        nidsd_format_eve.close(instance->eve);
    free(instance);
}

static bool shape(struct instance *instance, const struct nidsd_list_item *section,
                  const struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    struct nidsd_eve *eve = instance->eve;
    eve->host = nidsd_sensor_name(section->settings, &instance->host_name);
    if (!eve->alerts.enabled && !nidsd_eve_alerts_init(&eve->alerts, section, ruleset))
        return nidsd_error_memory(err);
    eve->community_id = true;
    return nidsd_eve_read_community_seed(eve, section, err);
}

static void *sqlite_open(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                         struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct instance *instance = calloc(1, sizeof(*instance));
    if (!instance) {
        nidsd_error_memory(err);
        return NULL;
    }
    instance->eve = nidsd_format_eve.open(section, ruleset, worker, err);
    if (instance->eve && shape(instance, section, ruleset, err))
        return instance;
    sqlite_close(instance);
    return NULL;
}

static bool sqlite_write(void *state, const struct nidsd_event *event, struct nidsd_json *out)
{
    struct instance *instance = state;
    return event->type == NIDSD_EVENT_ALERT && nidsd_eve_alert(instance->eve, event, out);
}

const struct nidsd_format nidsd_format_sqlite = {
    .name = "sqlite",
    .filename = "alerts.db",
    .destination = &nidsd_destination_sqlite,
    .quotes_rules = sqlite_quotes_rules,
    .open = sqlite_open,
    .write = sqlite_write,
    .close = sqlite_close,
};
