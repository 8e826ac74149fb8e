#include "output/logs.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "output/outputs.h"
#include "output/stores/store.h"

enum {
    LONGEST_TIMEOUT = 24 * 60 * 60
};

static bool join_path(char path[PATH_MAX], const char *folder, const char *name,
                      const struct nidsd_list_item *section, struct nidsd_error *err)
{
    int length = name[0] == '/' ? snprintf(path, PATH_MAX, "%s", name)
                                : snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return length < PATH_MAX ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%sfilename is too long", section->prefix);
}

static uint64_t timeout_ms(const struct nidsd_list_item *section)
{
    uint64_t seconds = nidsd_option(section, NIDSD_OPTION_TIMEOUT);
    return nidsd_max(nidsd_min(seconds, LONGEST_TIMEOUT), 1) * 1000;
}

static bool read_prefix(struct nidsd_output *output, struct nidsd_error *err)
{
    if (!nidsd_format_framing(output->format)->record_end)
        return true;
    const char *prefix = nidsd_option_text(&output->section, NIDSD_OPTION_PREFIX);
    output->prefix = nidsd_slice_text(prefix);
    return !strchr(prefix, '\n') ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%sprefix must not hold a line break",
                           output->section.prefix);
}

static bool open_writer(struct nidsd_logs *logs, struct nidsd_output *output,
                        struct nidsd_error *err)
{
    const struct nidsd_list_item *section = &output->section;
    const char *filename = nidsd_option_text(section, NIDSD_OPTION_FILENAME);
    char path[PATH_MAX];
    struct nidsd_destination_spec destination = {
        .section = section,
        .format = output->format,
        .folder = logs->folder ? logs->folder : ".",
        .filename = *filename || !output->format->filename ? filename : output->format->filename,
        .path = path,
        .live = logs->live,
    };
    struct nidsd_writer_spec spec = {
        .destination = nidsd_format_destination(output->format, section),
        .framing = nidsd_format_framing(output->format),
        .name = output->figures.name,
        .queue_limit = nidsd_option(section, NIDSD_OPTION_QUEUE_LIMIT),
        .timeout_ms = timeout_ms(section),
        .listener = logs->listener,
        .user = logs->user,
    };
    if (spec.destination == &nidsd_destination_file && spec.framing->record_end &&
        strcmp(destination.filename, "stdout") == 0)
        spec.destination = &nidsd_destination_stdout;
    if (!read_prefix(output, err) ||
        !join_path(path, destination.folder, destination.filename, section, err))
        return false;
    output->writer = nidsd_writer_new(&spec, &destination, err);
    return output->writer && (!logs->folder || nidsd_writer_start(output->writer, err));
}

static bool open_store(struct nidsd_logs *logs, struct nidsd_output *output,
                       struct nidsd_error *err)
{
    if (!logs->folder)
        return true;
    const char *name = nidsd_option_text(&output->section, output->format->folder);
    char path[PATH_MAX];
    if (!join_path(path, logs->folder, name, &output->section, err))
        return false;
    struct nidsd_store_spec spec = {
        .name = output->figures.name,
        .folder = path,
        .limit = nidsd_option(&output->section, NIDSD_OPTION_STORE_LIMIT),
        .timeout_ms = timeout_ms(&output->section),
        .sheds = logs->live,
        .listener = logs->listener,
        .user = logs->user,
    };
    output->store = nidsd_store_open(&spec, err);
    return output->store != NULL;
}

bool nidsd_logs_have(const struct nidsd_logs *logs, const struct nidsd_format *format)
{
    for (size_t i = 0; i < logs->outputs.count; i++) {
        if (logs->outputs.items[i].format == format)
            return true;
    }
    return false;
}

static bool add_output(struct nidsd_logs *logs, const struct nidsd_format *format,
                       const struct nidsd_list_item *section, struct nidsd_error *err)
{
    bool is_single = format->is_single || (format->attach && logs->folder);
    if (is_single && nidsd_logs_have(logs, format))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "outputs: %s is enabled twice",
                               format->name);
    struct nidsd_output output = { .format = format, .section = *section };
    size_t length = nidsd_min(strlen(section->prefix), sizeof(output.figures.name));
    memcpy(output.figures.name, section->prefix, length - 1); /* without the last dot */
    if (!NIDSD_VECTOR_PUSH(&logs->outputs, &output))
        return nidsd_error_memory(err);
    struct nidsd_output *added = &logs->outputs.items[logs->outputs.count - 1];
    return format->attach ? open_store(logs, added, err) : open_writer(logs, added, err);
}

static bool await_open(struct nidsd_logs *logs, struct nidsd_error *err)
{
    for (size_t i = 0; logs->folder && i < logs->outputs.count; i++) {
        struct nidsd_writer *writer = logs->outputs.items[i].writer;
        if (writer && !nidsd_writer_await_open(writer, err))
            return false;
    }
    return true;
}

bool nidsd_logs_packet_path(const struct nidsd_settings *settings, const char *folder,
                            char path[PATH_MAX], struct nidsd_error *err)
{
    struct nidsd_list_item section = { .settings = settings, .prefix = NIDSD_PACKET_LOG };
    const char *name = nidsd_option_text(&section, NIDSD_OPTION_PACKET_LOG_FILENAME);
    return join_path(path, folder, name, &section, err);
}

bool nidsd_logs_add_packets(struct nidsd_logs *logs, const struct nidsd_settings *settings,
                            struct nidsd_error *err)
{
    struct nidsd_list_item section = { .settings = settings, .prefix = NIDSD_PACKET_LOG };
    return !nidsd_option(&section, NIDSD_OPTION_PACKET_LOG) ||
           add_output(logs, &nidsd_format_pcap, &section, err);
}

bool nidsd_logs_add(struct nidsd_logs *logs, const struct nidsd_format *format,
                    const struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct nidsd_list_item section = { .settings = settings };
    snprintf(section.prefix, sizeof(section.prefix), "%s.", format->name);
    return add_output(logs, format, &section, err);
}

bool nidsd_logs_add_for_scripts(struct nidsd_logs *logs, const struct nidsd_settings *settings,
                                struct nidsd_error *err)
{
    if (nidsd_logs_have(logs, &nidsd_format_zeek))
        return true;
    struct nidsd_list_item section;
    nidsd_format_find_output(&nidsd_format_zeek, settings, &section);
    section.is_implied = true;
    return add_output(logs, &nidsd_format_zeek, &section, err);
}

static bool add_outputs(struct nidsd_logs *logs, const struct nidsd_settings *settings,
                        struct nidsd_error *err)
{
    struct nidsd_list list = nidsd_list_of_outputs(settings);
    for (struct nidsd_list_item section; nidsd_list_next(&list, &section);) {
        if (!nidsd_option(&section, NIDSD_OPTION_ENABLED))
            continue;
        for (const struct nidsd_format *const *format = nidsd_formats; *format; format++) {
            if (nidsd_format_serves(*format, &section) && !add_output(logs, *format, &section, err))
                return false;
        }
    }
    return true;
}

struct nidsd_logs *nidsd_logs_open(const struct nidsd_settings *settings, const char *folder,
                                   bool live, nidsd_log_listener *listener, void *user,
                                   struct nidsd_error *err)
{
    struct nidsd_logs *logs = malloc(sizeof(*logs));
    if (!logs) {
        nidsd_error_memory(err);
        return NULL;
    }
    *logs =
        (struct nidsd_logs){ .folder = folder, .live = live, .listener = listener, .user = user };
    if (!add_outputs(logs, settings, err) || !await_open(logs, err)) {
        nidsd_logs_close(logs);
        return NULL;
    }
    return logs;
}

bool nidsd_logs_quote_rules(const struct nidsd_logs *logs)
{
    for (size_t i = 0; i < logs->outputs.count; i++) {
        const struct nidsd_output *output = &logs->outputs.items[i];
        if (output->format->quotes_rules && output->format->quotes_rules(&output->section))
            return true;
    }
    return false;
}

/* Either function may be NULL. */
static void tell_all(struct nidsd_logs *logs, void (*tell_writer)(struct nidsd_writer *),
                     void (*tell_store)(struct nidsd_store *))
{
    for (size_t i = logs->outputs.count; i > 0; i--) {
        const struct nidsd_output *output = &logs->outputs.items[i - 1];
        if (output->writer && tell_writer)
            tell_writer(output->writer);
        if (output->store && tell_store)
            tell_store(output->store);
    }
}

void nidsd_logs_reopen(struct nidsd_logs *logs)
{
    tell_all(logs, nidsd_writer_reopen, NULL);
}

void nidsd_logs_review(struct nidsd_logs *logs)
{
    tell_all(logs, nidsd_writer_review, nidsd_store_review);
}

void nidsd_logs_stop_shedding(struct nidsd_logs *logs)
{
    tell_all(logs, nidsd_writer_stop_shedding, NULL);
}

size_t nidsd_logs_count(const struct nidsd_logs *logs)
{
    return logs->outputs.count;
}

struct nidsd_output_figures nidsd_logs_figures(const struct nidsd_logs *logs, size_t index)
{
    const struct nidsd_output *output = &logs->outputs.items[index];
    struct nidsd_output_figures figures = output->figures;
    if (output->writer)
        nidsd_writer_figures(output->writer, &figures);
    if (output->store)
        nidsd_store_figures(output->store, &figures);
    return figures;
}

uint64_t nidsd_logs_lost(const struct nidsd_logs *logs)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < logs->outputs.count; i++)
        lost += nidsd_logs_figures(logs, i).lost;
    return lost;
}

uint64_t nidsd_logs_shed(const struct nidsd_logs *logs)
{
    uint64_t shed = 0;
    for (size_t i = 0; i < logs->outputs.count; i++)
        shed += nidsd_logs_figures(logs, i).shed;
    return shed;
}

/* They open a file with its first row, and know another output's only while that holds it open. */
static void drain_zeek_logs(struct nidsd_logs *logs)
{
    for (size_t i = 0; i < logs->outputs.count; i++) {
        const struct nidsd_output *output = &logs->outputs.items[i];
        if (output->writer && output->format == &nidsd_format_zeek) {
            nidsd_writer_stop_shedding(output->writer);
            nidsd_writer_wait(output->writer);
        }
    }
}

void nidsd_logs_finish(struct nidsd_logs *logs)
{
    drain_zeek_logs(logs);
    tell_all(logs, nidsd_writer_end, nidsd_store_end);
    for (size_t i = 0; i < logs->outputs.count; i++) {
        struct nidsd_output *output = &logs->outputs.items[i];
        if (output->writer)
            nidsd_writer_close(output->writer, &output->figures);
        if (output->store)
            nidsd_store_close(output->store, &output->figures);
        output->writer = NULL;
        output->store = NULL;
    }
}

uint64_t nidsd_logs_close(struct nidsd_logs *logs)
{
    nidsd_logs_finish(logs);
    uint64_t lost = nidsd_logs_lost(logs);
    free(logs->outputs.items);
    free(logs);
    return lost;
}
