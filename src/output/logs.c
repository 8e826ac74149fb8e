#include "output/logs.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/vector.h"
#include "output/store.h"

/* Large enough to make the hand-over cheap, and small enough to stay in the core's cache. */
enum {
    FULL_BUFFER = 240 * 1024
};

struct output {
    const struct nidsd_format *format;
    struct nidsd_section section;
    struct nidsd_log_file *file;
    struct nidsd_store *store; /* in place of a file */
};

struct nidsd_logs {
    struct nidsd_writer *writer;
    NIDSD_VECTOR(struct output) outputs;
    bool sheds;
    nidsd_writer_trouble *trouble;
    void *user;
    /* Any logger adds to these. */
    atomic_uint_fast64_t lost; /* for want of memory */
    atomic_uint_fast64_t shed;
};

struct channel {
    const struct nidsd_format *format;
    void *instance;
    struct nidsd_log_file *file;
    struct nidsd_json lines;
};

struct nidsd_logger {
    struct nidsd_logs *logs;
    size_t count;
    size_t text_count; /* the packet log comes last, and hears only of packets */
    struct channel channels[];
};

static bool join_path(char path[PATH_MAX], const char *folder, const char *name,
                      const struct nidsd_section *section, struct nidsd_error *err)
{
    int length = name[0] == '/' ? snprintf(path, PATH_MAX, "%s", name)
                                : snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return length < PATH_MAX ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%sfilename is too long", section->prefix);
}

static bool open_file(struct nidsd_logs *logs, struct output *output, const char *folder,
                      struct nidsd_error *err)
{
    const char *name = nidsd_option_text(&output->section, NIDSD_OPTION_FILENAME);
    if (!*name)
        name = output->format->filename;
    char path[PATH_MAX];
    if (!join_path(path, folder, name, &output->section, err))
        return false;
    struct nidsd_log_spec spec = {
        .kind = strcmp(name, "stdout") == 0 ? NIDSD_LOG_STDOUT : NIDSD_LOG_TEXT,
        .path = path,
        .append = nidsd_option(&output->section, NIDSD_OPTION_APPEND),
        .record_end = output->format->record_end ? output->format->record_end : "\n",
    };
    output->file = nidsd_writer_open(logs->writer, &spec, err);
    return output->file != NULL;
}

static bool open_store(struct nidsd_logs *logs, struct output *output, const char *folder,
                       struct nidsd_error *err)
{
    for (const struct output *other = logs->outputs.items; other < output; other++) {
        if (other->format == output->format)
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "outputs: %s is enabled twice",
                                   output->format->name);
    }
    const char *name = nidsd_option_text(&output->section, output->format->folder);
    char path[PATH_MAX];
    if (!join_path(path, folder, name, &output->section, err))
        return false;
    struct nidsd_store_spec spec = {
        .folder = path,
        .limit = nidsd_option(&output->section, NIDSD_OPTION_STORE_LIMIT),
        .sheds = logs->sheds,
        .trouble = logs->trouble,
        .user = logs->user,
    };
    output->store = nidsd_store_open(&spec, err);
    return output->store != NULL;
}

bool nidsd_logs_packet_path(const struct nidsd_settings *settings, const char *folder,
                            char path[PATH_MAX], struct nidsd_error *err)
{
    struct nidsd_section section = { .settings = settings, .prefix = NIDSD_PACKET_LOG };
    const char *name = nidsd_option_text(&section, NIDSD_OPTION_PACKET_LOG_FILENAME);
    return join_path(path, folder, name, &section, err);
}

bool nidsd_logs_add_packets(struct nidsd_logs *logs, const struct nidsd_settings *settings,
                            const char *path, struct nidsd_error *err)
{
    struct output output = {
        .format = &nidsd_format_pcap,
        .section = { .settings = settings, .prefix = NIDSD_PACKET_LOG },
    };
    if (!nidsd_option(&output.section, NIDSD_OPTION_PACKET_LOG))
        return true;
    struct nidsd_log_spec spec = {
        .kind = NIDSD_LOG_PACKETS,
        .path = path,
        .limit = nidsd_option(&output.section, NIDSD_OPTION_PACKET_LOG_LIMIT),
    };
    output.file = nidsd_writer_open(logs->writer, &spec, err);
    return output.file && (NIDSD_VECTOR_PUSH(&logs->outputs, &output) || nidsd_error_memory(err));
}

static bool add_outputs(struct nidsd_logs *logs, const struct nidsd_settings *settings,
                        const char *folder, struct nidsd_error *err)
{
    struct nidsd_list list = nidsd_list_of_outputs(settings);
    struct output output = { 0 };
    while (nidsd_list_next(&list, &output.section)) {
        output.format = nidsd_format_for(&output.section);
        if (!output.format || !nidsd_option(&output.section, NIDSD_OPTION_ENABLED))
            continue;
        if (!NIDSD_VECTOR_PUSH(&logs->outputs, &output))
            return nidsd_error_memory(err);
        struct output *added = &logs->outputs.items[logs->outputs.count - 1];
        if (folder && !(output.format->attach ? open_store(logs, added, folder, err)
                                              : open_file(logs, added, folder, err)))
            return false;
    }
    return true;
}

struct nidsd_logs *nidsd_logs_open(const struct nidsd_settings *settings, const char *folder,
                                   bool live, nidsd_writer_trouble *trouble, void *user,
                                   struct nidsd_error *err)
{
    struct nidsd_logs *logs = calloc(1, sizeof(*logs));
    if (!logs) {
        nidsd_error_memory(err);
        return NULL;
    }
    logs->sheds = live;
    logs->trouble = trouble;
    logs->user = user;
    logs->writer = nidsd_writer_start(live, trouble, user, err);
    if (!logs->writer || !add_outputs(logs, settings, folder, err)) {
        nidsd_logs_close(logs);
        return NULL;
    }
    return logs;
}

bool nidsd_logs_quote_rules(const struct nidsd_logs *logs)
{
    for (size_t i = 0; i < logs->outputs.count; i++) {
        const struct output *output = &logs->outputs.items[i];
        if (output->format->quotes_rules && output->format->quotes_rules(&output->section))
            return true;
    }
    return false;
}

void nidsd_logs_reopen(struct nidsd_logs *logs)
{
    nidsd_writer_reopen(logs->writer);
}

void nidsd_logs_stop_shedding(struct nidsd_logs *logs)
{
    logs->sheds = false;
}

uint64_t nidsd_logs_lost(const struct nidsd_logs *logs)
{
    uint64_t lost = logs->lost + nidsd_logs_shed(logs) + nidsd_writer_lost(logs->writer);
    for (size_t i = 0; i < logs->outputs.count; i++) {
        if (logs->outputs.items[i].store)
            lost += nidsd_store_lost(logs->outputs.items[i].store);
    }
    return lost;
}

uint64_t nidsd_logs_shed(const struct nidsd_logs *logs)
{
    return logs->shed + nidsd_writer_refused(logs->writer);
}

void nidsd_logs_wait(struct nidsd_logs *logs)
{
    nidsd_writer_wait(logs->writer);
    for (size_t i = 0; i < logs->outputs.count; i++) {
        if (logs->outputs.items[i].store)
            nidsd_store_wait(logs->outputs.items[i].store);
    }
}

uint64_t nidsd_logs_close(struct nidsd_logs *logs)
{
    uint64_t lost = logs->lost + logs->shed;
    if (logs->writer)
        lost += nidsd_writer_stop(logs->writer);
    for (size_t i = 0; i < logs->outputs.count; i++) {
        if (logs->outputs.items[i].store)
            lost += nidsd_store_close(logs->outputs.items[i].store);
    }
    free(logs->outputs.items);
    free(logs);
    return lost;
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
    logger->logs = logs;
    for (size_t i = 0; i < logs->outputs.count; i++) {
        const struct output *output = &logs->outputs.items[i];
        void *instance = output->format->open(&output->section, ruleset, worker, err);
        if (!instance) {
            nidsd_logger_free(logger);
            return NULL;
        }
        if (output->format->attach)
            output->format->attach(instance, output->store);
        logger->channels[logger->count++] =
            (struct channel){ output->format, instance, output->file };
        logger->text_count += output->format != &nidsd_format_pcap;
    }
    return logger;
}

static bool hand_over(struct nidsd_logs *logs, struct channel *channel)
{
    if (logs->sheds)
        return nidsd_writer_offer(logs->writer, channel->file, &channel->lines);
    nidsd_writer_submit(logs->writer, channel->file, &channel->lines);
    return true;
}

/* The last quarter of the writer's queue is kept for the records that matter most. */
static void end_record(struct nidsd_logs *logs, struct channel *channel, size_t start, bool wanted,
                       bool matters_most)
{
    struct nidsd_json *lines = &channel->lines;
    if (lines->failed)
        logs->lost++;
    if (lines->failed || !wanted) {
        lines->length = start;
        lines->failed = false;
        return;
    }
    bool gives_way = logs->sheds && !matters_most && nidsd_writer_is_crowded(logs->writer);
    if (gives_way || (lines->length >= FULL_BUFFER && !hand_over(logs, channel))) {
        lines->length = start;
        logs->shed++;
    }
}

void nidsd_logger_event(struct nidsd_logger *logger, const struct nidsd_event *event)
{
    bool matters_most = event->type == NIDSD_EVENT_ALERT || event->type == NIDSD_EVENT_DROP;
    bool is_packet = event->type == NIDSD_EVENT_PACKET;
    size_t end = is_packet ? logger->count : logger->text_count;
    for (size_t i = is_packet ? logger->text_count : 0; i < end; i++) {
        struct channel *channel = &logger->channels[i];
        size_t start = channel->lines.length;
        bool wanted = channel->format->write(channel->instance, event, &channel->lines);
        end_record(logger->logs, channel, start, wanted, matters_most);
    }
}

void nidsd_logger_stats(struct nidsd_logger *logger, const struct nidsd_stats *stats)
{
    for (size_t i = 0; i < logger->count; i++) {
        struct channel *channel = &logger->channels[i];
        if (!channel->format->write_stats)
            continue;
        size_t start = channel->lines.length;
        bool wanted = channel->format->write_stats(channel->instance, stats, &channel->lines);
        end_record(logger->logs, channel, start, wanted, true);
    }
}

void nidsd_logger_flush(struct nidsd_logger *logger)
{
    /* The queue's places are for full buffers, once the writer is behind. */
    if (logger->logs->sheds && nidsd_writer_is_behind(logger->logs->writer))
        return;
    for (size_t i = 0; i < logger->count; i++) {
        struct channel *channel = &logger->channels[i];
        if (channel->lines.length)
            hand_over(logger->logs, channel);
    }
}

void nidsd_logger_free(struct nidsd_logger *logger)
{
    if (!logger)
        return;
    for (size_t i = 0; i < logger->count; i++) {
        if (logger->channels[i].format->close)
            logger->channels[i].format->close(logger->channels[i].instance);
        nidsd_json_release(&logger->channels[i].lines);
    }
    free(logger);
}
