/* EVE that always names its sensor, with a key before each record. */
#include <stdlib.h>

#include "base/error.h"
#include "output/common/community_id.h"
#include "output/common/sensor_name.h"
#include "output/eve/eve.h"
#include "output/kafka/kafka.h"

struct instance {
    struct nidsd_eve *eve;
    struct nidsd_host_name host_name;
};

static const char *kafka_type_name(size_t index)
{
    return nidsd_format_eve.type_name(index);
}

static bool kafka_quotes_rules(const struct nidsd_list_item *section)
{
    return nidsd_format_eve.quotes_rules(section);
}

static void kafka_close(void *state)
{
    struct instance *instance = state;
    if (instance->eve)
        nidsd_format_eve.close(instance->eve);
    free(instance);
}

static void *kafka_open(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                        struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct instance *instance = calloc(1, sizeof(*instance));
    if (!instance) {
        nidsd_error_memory(err);
        return NULL;
    }
    instance->eve = nidsd_format_eve.open(section, ruleset, worker, err);
    if (!instance->eve || !nidsd_eve_read_community_seed(instance->eve, section, err)) {
        kafka_close(instance);
        return NULL;
    }
    instance->eve->host = nidsd_sensor_name(section->settings, &instance->host_name);
    return instance;
}

/* The key's place is filled last, since many events turn out to have no record. */
static bool kafka_write(void *state, const struct nidsd_event *event, struct nidsd_json *out)
{
    static const char place[NIDSD_COMMUNITY_ID_LENGTH];
    struct instance *instance = state;
    size_t start = out->length;
    if (event->flow)
        nidsd_json_raw(out, place, sizeof(place));
    nidsd_json_raw(out, "\t", 1);
    if (!nidsd_format_eve.write(instance->eve, event, out))
        return false;
    if (event->flow && !out->failed)
        nidsd_community_id_text(instance->eve->community_seed, event->flow, out->data + start);
    return true;
}

static bool kafka_write_stats(void *state, const struct nidsd_stats *stats, struct nidsd_json *out)
{
    struct instance *instance = state;
    nidsd_json_raw(out, "\t", 1);
    return nidsd_format_eve.write_stats(instance->eve, stats, out);
}

const struct nidsd_format nidsd_format_kafka = {
    .name = "eve-log",
    .destination = &nidsd_destination_kafka,
    .filetype = "kafka",
    .hears_notices = true,
    .type_name = kafka_type_name,
    .quotes_rules = kafka_quotes_rules,
    .open = kafka_open,
    .write = kafka_write,
    .write_stats = kafka_write_stats,
    .close = kafka_close,
};
