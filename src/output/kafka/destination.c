/* The producer. A record is written once its delivery report says so, and not before. */
#include <stdlib.h>

#include "base/error.h"
#include "output/common/sensor_name.h"
#include "output/kafka/kafka.h"
#include "output/kafka/properties.h"

enum {
    LONGEST_TOPIC = 249,
    /* How long records go unanswered before that is trouble: with no broker connected, and with. */
    DISCONNECTED_MS = 1000,
    UNANSWERED_MS = 5000,
};

/* The library calls back only within a poll, so all of this belongs to the writer's thread. */
struct producer {
    struct nidsd_rdkafka library;
    struct nidsd_account *account;
    char topic[LONGEST_TOPIC + 1];
    char *sensor;
    bool live;
    rd_kafka_conf_t *conf;
    rd_kafka_t *client; /* NULL until it is opened, and after a fatal error */

    uint64_t unanswered;
    uint64_t waiting_since;
    bool disconnected;
    bool closing;
    struct nidsd_error complaint; /* the library's latest, since a record last got through */
};

static void describe(const struct producer *producer, const char *cause, struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot send to %s: %.*s", producer->account->target,
                    nidsd_kafka_harmless_length(cause), cause);
}

static void hear_report(rd_kafka_t *client, const rd_kafka_message_t *message, void *user)
{
    struct producer *producer = user;
    producer->unanswered--;
    producer->waiting_since = nidsd_account_now();
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        producer->disconnected = false;
        producer->complaint.text[0] = '\0';
        nidsd_account_written(producer->account, 1);
    } else if (!producer->closing) {
        struct nidsd_error why;
        describe(producer, producer->library.err2str(message->err), &why);
        nidsd_account_failed(producer->account, 1, why.text);
    }
}

static void hear_error(rd_kafka_t *client, int code, const char *reason, void *user)
{
    struct producer *producer = user;
    bool all_down = code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    producer->disconnected |= all_down;
    if (!all_down || !producer->complaint.text[0]) /* why they are down says more */
        describe(producer, reason, &producer->complaint);
}

static void destroy_client(struct producer *producer)
{
    const struct nidsd_rdkafka *library = &producer->library;
    library->purge(producer->client, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    while (library->poll(producer->client, 0) > 0)
        continue;
    library->destroy(producer->client);
    producer->client = NULL;
}

static void close_producer(void *state)
{
    struct producer *producer = state;
    producer->closing = true;
    if (producer->unanswered && producer->complaint.text[0])
        nidsd_account_trouble(producer->account, NIDSD_LOG_WARNING, producer->complaint.text,
                              "the last events are lost");
    if (producer->client)
        destroy_client(producer);
    if (producer->conf)
        producer->library.conf_destroy(producer->conf);
    free(producer->sensor);
    free(producer);
}

static bool is_topic(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t length = strspn(name, allowed);
    return length > 0 && length <= LONGEST_TOPIC && !name[length];
}

static bool configure(struct producer *producer, const struct nidsd_list_item *section,
                      struct nidsd_error *err)
{
    const char *topic = nidsd_option_text(section, NIDSD_OPTION_KAFKA_TOPIC);
    if (!*nidsd_option_text(section, NIDSD_OPTION_KAFKA_BROKERS))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "give brokers, as in \"a:9092,b:9092\"");
    if (!is_topic(topic))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "a topic has up to %d letters, digits, dots, dashes and underscores",
                               LONGEST_TOPIC);
    if (*nidsd_option_text(section, NIDSD_OPTION_PREFIX))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "its messages take no prefix");
    snprintf(producer->topic, sizeof(producer->topic), "%s", topic);
    snprintf(producer->account->target, sizeof(producer->account->target), "Kafka topic %.200s",
             topic);
    struct nidsd_host_name host_name;
    producer->sensor = strdup(nidsd_sensor_name(section->settings, &host_name));
    if (!producer->sensor)
        return nidsd_error_memory(err);

    const struct nidsd_rdkafka *library = &producer->library;
    if (!nidsd_rdkafka_load(&producer->library, err))
        return false;
    producer->conf = nidsd_kafka_properties(library, section, err);
    if (!producer->conf)
        return false;
    library->conf_set_opaque(producer->conf, producer);
    library->conf_set_dr_msg_cb(producer->conf, hear_report);
    library->conf_set_error_cb(producer->conf, hear_error);
    /* Any other value would leave the written records uncounted. */
    library->conf_set(producer->conf, "delivery.report.only.error", "false", NULL, 0);
    return true;
}

static void *create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    struct producer *producer = calloc(1, sizeof(*producer));
    if (!producer) {
        nidsd_error_memory(err);
        return NULL;
    }
    producer->account = spec->account;
    producer->live = spec->live;
    if (configure(producer, spec->section, err))
        return producer;
    nidsd_error_prefix(err, "%skafka", spec->section->prefix);
    close_producer(producer);
    return NULL;
}

/* It connects in the background, so a sensor starts without a broker. */
static enum nidsd_delivery open_producer(void *state, struct nidsd_error *err)
{
    struct producer *producer = state;
    char cause[256];
    rd_kafka_conf_t *conf = producer->library.conf_dup(producer->conf);
    producer->client = producer->library.new(RD_KAFKA_PRODUCER, conf, cause, sizeof(cause));
    if (producer->client)
        return NIDSD_DELIVERY_OK;
    producer->library.conf_destroy(conf);
    describe(producer, cause, err);
    return NIDSD_DELIVERY_FAILED;
}

static bool is_absent(const struct producer *producer, struct nidsd_error *err)
{
    uint64_t patience = producer->disconnected ? DISCONNECTED_MS : UNANSWERED_MS;
    if (producer->unanswered == 0 || nidsd_account_now() < producer->waiting_since + patience)
        return false;
    if (producer->complaint.text[0])
        *err = producer->complaint;
    else
        describe(producer, "the brokers do not answer", err);
    return true;
}

/* After a fatal error an idempotent client takes nothing more, so the next write makes another. */
static void take_news(struct producer *producer, int wait_ms)
{
    producer->library.poll(producer->client, wait_ms);
    char cause[256];
    struct nidsd_error why;
    if (producer->library.fatal_error(producer->client, cause, sizeof(cause))) {
        describe(producer, cause, &why);
        nidsd_account_trouble(producer->account, NIDSD_LOG_ERROR, why.text,
                              "the events under way are lost");
        destroy_client(producer);
        /* None is left, unless the library never reported on it. */
        if (producer->unanswered)
            nidsd_account_failed(producer->account, producer->unanswered, why.text);
        producer->unanswered = 0;
    } else if (producer->live && is_absent(producer, &why)) {
        /* The writer would say so only once the library's queue is full. */
        nidsd_account_trouble(producer->account, NIDSD_LOG_WARNING, why.text,
                              "events wait up to the queue-limit, and are then lost");
    }
}

static rd_kafka_resp_err_t produce(struct producer *producer, struct nidsd_slice line)
{
    struct nidsd_slice sensor = nidsd_slice_text(producer->sensor);
    struct nidsd_slice key = nidsd_slice_split(&line, '\t');
    if (key.length == 0)
        key = sensor;
    struct nidsd_slice json = nidsd_slice_first(line, line.length - 1);
    const rd_kafka_vu_t parts[] = {
        { RD_KAFKA_VTYPE_TOPIC, .u.cstr = producer->topic },
        { RD_KAFKA_VTYPE_MSGFLAGS, .u.i = RD_KAFKA_MSG_F_COPY },
        { RD_KAFKA_VTYPE_KEY, .u.mem = { (void *)key.data, key.length } },
        { RD_KAFKA_VTYPE_VALUE, .u.mem = { (void *)json.data, json.length } },
        { RD_KAFKA_VTYPE_HEADER, .u.header = { "sensor", sensor.data, (ssize_t)sensor.length } },
    };
    rd_kafka_error_t *error =
        producer->library.produceva(producer->client, parts, NIDSD_COUNT_OF(parts));
    if (!error) {
        if (producer->unanswered++ == 0)
            producer->waiting_since = nidsd_account_now();
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    rd_kafka_resp_err_t code = producer->library.error_code(error);
    producer->library.error_destroy(error);
    return code;
}

/* Returns why it stopped short of the parcel's end, if it did. */
static rd_kafka_resp_err_t produce_parcel(struct producer *producer, struct nidsd_parcel *parcel)
{
    while (parcel->records.length) {
        struct nidsd_slice line = nidsd_parcel_first(parcel);
        rd_kafka_resp_err_t code = produce(producer, line);
        /* With nothing in it, the queue is full only for a record that is larger than it. */
        if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
            (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && producer->unanswered == 0))
            nidsd_account_refused(producer->account, 1,
                                  "events that are too large for Kafka are lost; raise the "
                                  "property message.max.bytes, and the broker's");
        else if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
            return code;
        nidsd_parcel_take(parcel, line.length);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static enum nidsd_delivery write_parcel(void *state, struct nidsd_parcel *parcel,
                                        struct nidsd_error *err)
{
    struct producer *producer = state;
    if (!producer->client && open_producer(producer, err) != NIDSD_DELIVERY_OK)
        return NIDSD_DELIVERY_FAILED;
    rd_kafka_resp_err_t code = produce_parcel(producer, parcel);
    bool is_full = code == RD_KAFKA_RESP_ERR__QUEUE_FULL;
    bool is_gone = is_full && is_absent(producer, err);
    take_news(producer, is_full && !is_gone ? NIDSD_DESTINATION_WAIT_MS : 0);
    if (is_gone)
        return NIDSD_DELIVERY_ABSENT;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || is_full)
        return NIDSD_DELIVERY_OK;
    describe(producer, producer->library.err2str(code), err);
    return NIDSD_DELIVERY_ABSENT;
}

static void poll_producer(void *state)
{
    struct producer *producer = state;
    if (producer->client)
        take_news(producer, 0);
}

const struct nidsd_destination nidsd_destination_kafka = {
    .filetype = "kafka",
    .create = create,
    .open = open_producer,
    .write = write_parcel,
    .poll = poll_producer,
    .close = close_producer,
};
