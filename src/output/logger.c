/* A worker's buffers, one for each output, and their hand-over to the writers. */
#include <stdlib.h>

#include "base/error.h"
#include "output/outputs.h"

/* Which formats an event is for. */
enum sort {
    ORDINARY = 1,
    PACKET = 2,
    ROW = 4,
    NOTICE = 8,
};

struct channel {
    unsigned sorts;
    const struct nidsd_format *format;
    void *instance;
    struct nidsd_writer *writer; /* NULL for a store */
    struct nidsd_slice prefix;
    size_t buffer_size;
    struct nidsd_records records;
    /* If the format mixes variants: the records of each, but for those in hand. */
    NIDSD_VECTOR(struct nidsd_records) parked;
};

struct nidsd_logger {
    size_t count;
    _Atomic uint32_t *last_alert; /* NULL unless a format numbers them */
    struct channel channels[];
};

static unsigned sorts_for(const struct nidsd_format *format)
{
    if (format->hears_packets)
        return PACKET;
    return (format->hears_rows ? ROW : ORDINARY) | (format->hears_notices ? NOTICE : 0);
}

static enum sort sort_of(const struct nidsd_event *event)
{
    if (event->type == NIDSD_EVENT_ROW)
        return event->row->kind->id == NIDSD_ROW_NOTICE ? NOTICE : ROW;
    return event->type == NIDSD_EVENT_PACKET ? PACKET : ORDINARY;
}

struct nidsd_logger *nidsd_logger_new(struct nidsd_logs *logs, const struct nidsd_ruleset *ruleset,
                                      struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct nidsd_logger *logger =
        calloc(1, sizeof(*logger) + logs->outputs.count * sizeof(struct channel));
    if (!logger) {
        nidsd_error_memory(err);
        return NULL;
    }
    for (size_t i = 0; i < logs->outputs.count; i++) {
        const struct nidsd_output *output = &logs->outputs.items[i];
        void *instance = output->format->open(&output->section, ruleset, worker, err);
        if (!instance) {
            nidsd_logger_free(logger);
            return NULL;
        }
        if (output->format->attach)
            output->format->attach(instance, output->store);
        if (output->format->meet)
            output->format->meet(instance, nidsd_writer_destination(output->writer));
        logger->channels[logger->count++] = (struct channel){
            .sorts = sorts_for(output->format),
            .format = output->format,
            .instance = instance,
            .writer = output->writer,
            .prefix = output->prefix,
            .buffer_size = output->writer ? nidsd_writer_buffer_size(output->writer) : 0,
        };
        if (output->format->numbers_alerts)
            logger->last_alert = &logs->last_alert;
    }
    return logger;
}

static void hand_over_or_shed(const struct channel *channel, struct nidsd_records *records)
{
    if (records->count == 0 || nidsd_writer_submit(channel->writer, records))
        return;
    nidsd_writer_shed(channel->writer, records->count);
    records->bytes.length = 0;
    records->count = 0;
}

/* Returns where the record starts. */
static size_t begin_record(struct channel *channel)
{
    size_t start = channel->records.bytes.length;
    nidsd_json_raw(&channel->records.bytes, channel->prefix.data, channel->prefix.length);
    return start;
}

/* The last quarter of the writer's queue is kept for the records that matter most. */
static void end_record(struct channel *channel, size_t start, bool wanted, bool matters_most)
{
    struct nidsd_records *records = &channel->records;
    if (records->bytes.failed || !wanted || records->bytes.length == start) {
        if (records->bytes.failed && channel->writer)
            nidsd_writer_lack_memory(channel->writer);
        records->bytes.length = start;
        records->bytes.failed = false;
        return;
    }
    records->count++;
    bool gives_way = !matters_most && nidsd_writer_is_crowded(channel->writer);
    if (gives_way || (records->bytes.length >= channel->buffer_size &&
                      !nidsd_writer_submit(channel->writer, records))) {
        records->bytes.length = start;
        records->count--;
        nidsd_writer_shed(channel->writer, 1);
    }
}

/* Puts the records in hand away, and takes up this variant's. False for want of memory. */
static bool exchange_records(struct channel *channel, uint32_t variant)
{
    while (channel->parked.count <= variant) {
        struct nidsd_records none = { .variant = channel->parked.count };
        if (!NIDSD_VECTOR_PUSH(&channel->parked, &none))
            return false;
    }
    struct nidsd_records *parked = channel->parked.items;
    parked[channel->records.variant] = channel->records;
    channel->records = parked[variant];
    parked[variant] = (struct nidsd_records){ .variant = variant };
    return true;
}

static void choose_variant(struct channel *channel, const struct nidsd_event *event)
{
    uint32_t variant = channel->records.variant;
    if (!channel->format->variant(channel->instance, event, &variant) ||
        variant == channel->records.variant)
        return;
    if (!channel->format->mixes_variants) {
        hand_over_or_shed(channel, &channel->records);
        channel->records.variant = variant;
    } else if (!exchange_records(channel, variant)) {
        channel->records.bytes.failed = true;
    }
}

static void write_event(struct nidsd_logger *logger, const struct nidsd_event *event)
{
    enum sort sort = sort_of(event);
    bool matters_most =
        event->type == NIDSD_EVENT_ALERT || event->type == NIDSD_EVENT_DROP || sort == NOTICE;
    for (size_t i = 0; i < logger->count; i++) {
        struct channel *channel = &logger->channels[i];
        if (!(channel->sorts & sort))
            continue;
        if (channel->format->variant)
            choose_variant(channel, event);
        size_t start = begin_record(channel);
        bool wanted = channel->format->write(channel->instance, event, &channel->records.bytes);
        end_record(channel, start, wanted, matters_most);
    }
}

void nidsd_logger_event(struct nidsd_logger *logger, const struct nidsd_event *event)
{
    struct nidsd_event numbered;
    if (event->type == NIDSD_EVENT_ALERT && logger->last_alert) {
        numbered = *event;
        numbered.alert.number = ++*logger->last_alert;
        event = &numbered;
    }
    write_event(logger, event);
}

void nidsd_logger_stats(struct nidsd_logger *logger, const struct nidsd_stats *stats)
{
    for (size_t i = 0; i < logger->count; i++) {
        struct channel *channel = &logger->channels[i];
        if (!channel->format->write_stats)
            continue;
        size_t start = begin_record(channel);
        bool wanted =
            channel->format->write_stats(channel->instance, stats, &channel->records.bytes);
        end_record(channel, start, wanted, true);
    }
}

void nidsd_logger_flush(struct nidsd_logger *logger)
{
    for (size_t i = 0; i < logger->count; i++) {
        struct channel *channel = &logger->channels[i];
        for (size_t variant = 0; variant < channel->parked.count; variant++) {
            if (channel->parked.items[variant].count)
                nidsd_writer_submit(channel->writer, &channel->parked.items[variant]);
        }
        if (channel->records.count)
            nidsd_writer_submit(channel->writer, &channel->records);
    }
}

void nidsd_logger_free(struct nidsd_logger *logger)
{
    if (!logger)
        return;
    for (size_t i = 0; i < logger->count; i++) {
        struct channel *channel = &logger->channels[i];
        for (size_t variant = 0; variant < channel->parked.count; variant++) {
            hand_over_or_shed(channel, &channel->parked.items[variant]);
            nidsd_json_release(&channel->parked.items[variant].bytes);
        }
        free(channel->parked.items);
        hand_over_or_shed(channel, &channel->records);
        if (channel->format->close)
            channel->format->close(channel->instance);
        nidsd_json_release(&channel->records.bytes);
    }
    free(logger);
}
