#include "output/kafka/properties.h"

#include <stdio.h>

#include "base/error.h"

static const struct {
    const char *name;
    const char *value;
} defaults[] = {
    { "client.id", "nidsd" },
    /* A retry then neither repeats nor reorders a record. */
    { "enable.idempotence", "true" },
    { "acks", "all" },
    /* Room limits what waits for a broker, and time does not. */
    { "message.timeout.ms", "0" },
    { "queue.buffering.max.kbytes", "16384" },
    { "reconnect.backoff.max.ms", "2000" },
    { "socket.keepalive.enable", "true" },
    /* Java's, so that other producers put a Community ID in the same partition. */
    { "partitioner", "murmur2_random" },
    { "compression.type", "lz4" },
};

static bool set(const struct nidsd_rdkafka *library, rd_kafka_conf_t *conf, const char *name,
                const char *value, struct nidsd_error *err)
{
    char message[256]; /* may quote the value */
    rd_kafka_conf_res_t result = library->conf_set(conf, name, value, message, sizeof(message));
    if (result == RD_KAFKA_CONF_OK)
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID,
                           result == RD_KAFKA_CONF_UNKNOWN
                               ? "librdkafka has no property %s"
                               : "librdkafka does not take this value for %s",
                           name);
}

static void ignore_log(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
}

static bool set_all(const struct nidsd_rdkafka *library, rd_kafka_conf_t *conf,
                    const struct nidsd_list_item *section, struct nidsd_error *err)
{
    const char *brokers = nidsd_option_text(section, NIDSD_OPTION_KAFKA_BROKERS);
    bool ok = set(library, conf, "bootstrap.servers", brokers, err);
    for (size_t i = 0; ok && i < NIDSD_COUNT_OF(defaults); i++)
        ok = set(library, conf, defaults[i].name, defaults[i].value, err);

    char prefix[2 * NIDSD_PREFIX_SIZE];
    int length = snprintf(prefix, sizeof(prefix), "%skafka.properties.", section->prefix);
    bool debugs = false;
    for (size_t i = 0; ok && i < section->settings->count; i++) {
        const struct nidsd_setting_entry *entry = &section->settings->entries[i];
        if (!nidsd_slice_starts(nidsd_slice_text(entry->key), prefix))
            continue;
        ok = set(library, conf, entry->key + length, entry->value, err);
        debugs |= strcmp(entry->key + length, "debug") == 0;
    }
    /* It logs every attempt to connect. What matters comes as an error or a delivery report too. */
    if (!debugs)
        library->conf_set_log_cb(conf, ignore_log);
    return ok;
}

rd_kafka_conf_t *nidsd_kafka_properties(const struct nidsd_rdkafka *library,
                                        const struct nidsd_list_item *section,
                                        struct nidsd_error *err)
{
    rd_kafka_conf_t *conf = library->conf_new();
    if (set_all(library, conf, section, err))
        return conf;
    library->conf_destroy(conf);
    return NULL;
}

/* This is the one secret that the library parses, and so quotes when it cannot. */
int nidsd_kafka_harmless_length(const char *message)
{
    static const char name[] = "sasl.oauthbearer.config";
    const char *found = strstr(message, name);
    return (int)(found ? found - message + strlen(name) : strlen(message));
}
