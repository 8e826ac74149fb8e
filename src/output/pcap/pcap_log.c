/* The pcap-log output: the frames that the worker's recorder chooses, as they came. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "capture/filter.h"
#include "decode/decode.h"
#include "output/common/calendar.h"
#include "output/format.h"
#include "output/pcap/pcap_file.h"
#include "output/pcap/pcap_log_files.h"

enum {
    MOST_FILTERS = 32
};

struct pcap_log {
    bool nanoseconds;
    bool multi;
    char *expression;
    size_t filter_count;
    struct {
        uint16_t link_type;
        struct nidsd_filter *compiled; /* NULL if it does not suit that link */
    } filters[MOST_FILTERS];
};

static bool add_filter(struct pcap_log *log, uint16_t link_type, struct nidsd_error *err)
{
    log->filters[log->filter_count].link_type = link_type;
    log->filters[log->filter_count].compiled = nidsd_filter_new(log->expression, link_type, err);
    return log->filters[log->filter_count++].compiled != NULL;
}

/* A frame that the filter cannot judge is kept. */
static bool passes_filter(struct pcap_log *log, const struct nidsd_frame *frame)
{
    size_t i = 0;
    while (i < log->filter_count && log->filters[i].link_type != frame->link_type)
        i++;
    if (i == MOST_FILTERS)
        return true;
    struct nidsd_error unused;
    if (i == log->filter_count)
        add_filter(log, frame->link_type, &unused);
    return !log->filters[i].compiled || nidsd_filter_matches(log->filters[i].compiled, frame);
}

static bool choose_variant(void *instance, const struct nidsd_event *event, uint32_t *word)
{
    const struct pcap_log *log = instance;
    if (event->logged.audience != NIDSD_FOR_RECORDING)
        return false;
    union nidsd_pcap_variant variant = { .link_type = event->logged.frame->link_type };
    if (log->multi) {
        variant.worker = event->logged.worker;
        variant.last_worker = event->logged.workers - 1;
    }
    *word = variant.word;
    return true;
}

static bool write_frame(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    struct pcap_log *log = instance;
    const struct nidsd_frame *frame = event->logged.frame;
    if (event->logged.audience != NIDSD_FOR_RECORDING ||
        (*log->expression && !passes_filter(log, frame)))
        return false;
    uint32_t nanoseconds = frame->time_ns % NIDSD_NS_PER_SECOND;
    struct nidsd_pcap_record record = {
        .seconds = nidsd_seconds_in_32_bits(frame->time_ns),
        .fraction = log->nanoseconds ? nanoseconds : nanoseconds / 1000,
        .captured = nidsd_min(frame->captured, NIDSD_PCAP_SNAP_LENGTH),
        .length = nidsd_max(frame->length, frame->captured),
    };
    nidsd_json_raw(out, &record, sizeof(record));
    nidsd_json_raw(out, frame->data, record.captured);
    return true;
}

static void close_log(void *instance)
{
    struct pcap_log *log = instance;
    for (size_t i = 0; i < log->filter_count; i++)
        nidsd_filter_free(log->filters[i].compiled);
    free(log->expression);
    free(log);
}

static bool set_up(struct pcap_log *log, const struct nidsd_list_item *section,
                   struct nidsd_worker *worker, struct nidsd_error *err)
{
    /* A program makes its workers once, in order, and each keeps the number of its first wish. */
    static atomic_uint opened;
    log->nanoseconds = nidsd_option(section, NIDSD_OPTION_PCAP_PRECISION);
    log->multi = nidsd_option(section, NIDSD_OPTION_PCAP_MODE);
    log->expression = strdup(nidsd_option_text(section, NIDSD_OPTION_PCAP_FILTER));
    if (!log->expression)
        return nidsd_error_memory(err);
    if (*log->expression && !add_filter(log, NIDSD_LINK_ETHERNET, err))
        return nidsd_error_prefix(err, "%sbpf-filter", section->prefix);
    struct nidsd_recording_wishes wishes = {
        .which = nidsd_option(section, NIDSD_OPTION_PCAP_CONDITIONAL),
        .stops_at_depth = nidsd_option(section, NIDSD_OPTION_PCAP_STREAM_DEPTH),
        .stops_at_pass = nidsd_option(section, NIDSD_OPTION_PCAP_PASS_RULES),
        .memcap = nidsd_option(section, NIDSD_OPTION_PCAP_MEMCAP),
        .flow_memcap = nidsd_option(section, NIDSD_OPTION_PCAP_FLOW_MEMCAP),
        .worker = opened++,
    };
    return nidsd_worker_wish_for_recording(worker, &wishes, err);
}

static void *open_log(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                      struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct pcap_log *log = calloc(1, sizeof(*log));
    if (!log) {
        nidsd_error_memory(err);
        return NULL;
    }
    if (set_up(log, section, worker, err))
        return log;
    close_log(log);
    return NULL;
}

const struct nidsd_format nidsd_format_pcap_log = {
    .name = "pcap-log",
    .filename = "log.pcap",
    .framing = &nidsd_framing_pcap_log,
    .destination = &nidsd_destination_pcap_log,
    .hears_packets = true,
    .is_single = true,
    .open = open_log,
    .variant = choose_variant,
    .write = write_frame,
    .close = close_log,
};
