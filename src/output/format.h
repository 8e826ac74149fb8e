/*
 * The contract of an output format, such as EVE. A new one is a file and a line in format.c.
 *
 * Each worker has an instance of its own, so nothing in a format needs a lock. A format appends
 * whole records to a buffer, and never touches the file. What one call appends counts as one
 * record. An output with several files is several formats of one name.
 */
#pragma once

#include "engine/event.h"
#include "output/framing.h"
#include "output/section.h"

struct nidsd_destination;
struct nidsd_log_file_spec;
struct nidsd_store;

struct nidsd_stat {
    const char *name; /* dots in it stand for nesting */
    uint64_t value;
};

struct nidsd_stat_group {
    const char *name; /* any text */
    struct nidsd_stat *items;
    size_t count;
};

struct nidsd_stats {
    uint64_t time_ns;
    uint64_t uptime; /* in seconds */
    const struct nidsd_ruleset *ruleset;
    struct nidsd_stat_group totals;
    const struct nidsd_stat_group *interfaces;
    size_t interface_count;
    const struct nidsd_stat_group *workers;
    size_t worker_count;
};

struct nidsd_format {
    const char *name;     /* in the "outputs" list */
    const char *filename; /* unless the settings give one */
    /* For a format with attach(), which has no file: the option that names its store's folder. */
    enum nidsd_option folder;
    /* Optional: how its records are told apart, if they are not lines. */
    const struct nidsd_framing *framing;
    /* Optional: a destination of its own, and the filetype that chooses it, if not "regular". */
    const struct nidsd_destination *destination;
    const char *filetype;
    /* Optional: adjusts its file to settings of its own. False fills *err. */
    bool (*shape_file)(const struct nidsd_list_item *section, struct nidsd_log_file_spec *file,
                       struct nidsd_error *err);
    bool hears_packets;  /* it gets NIDSD_EVENT_PACKET, and no other event */
    bool hears_rows;     /* the same for NIDSD_EVENT_ROW, but for the rows of notices */
    bool hears_notices;  /* it gets those too */
    bool numbers_alerts; /* it reads an alert's "number" */
    bool is_single;      /* only one item of "outputs" may have it */
    /* Its variants are numbered from 0 and keep changing, so each has a buffer of its own. */
    bool mixes_variants;
    /* Optional: what its "types" list may hold, by index from 0 until NULL. */
    const char *(*type_name)(size_t index);
    /* Optional: whether it writes the text of rules. */
    bool (*quotes_rules)(const struct nidsd_list_item *section);

    /* Subscribes the worker to the events that it wants. NULL fills *err. */
    void *(*open)(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                  struct nidsd_worker *worker, struct nidsd_error *err);
    /* Optional: gives it the store, which all workers share, before the first event. */
    void (*attach)(void *instance, struct nidsd_store *store);
    /* Optional: the same for the state of its destination, which is at work on another thread. */
    void (*meet)(void *instance, void *destination);
    /*
     * Optional: which header the event's record needs, such as its link type; false if it has no
     * record. Another variant goes to another file, and order holds only within one.
     */
    bool (*variant)(void *instance, const struct nidsd_event *event, uint32_t *variant);
    /* Gets every event. If it returns false, what it appended is dropped. */
    bool (*write)(void *instance, const struct nidsd_event *event, struct nidsd_json *out);
    /* Optional, and the same for statistics. */
    bool (*write_stats)(void *instance, const struct nidsd_stats *stats, struct nidsd_json *out);
    /* Optional. */
    void (*close)(void *instance);
};

extern const struct nidsd_format nidsd_format_eve;
extern const struct nidsd_format nidsd_format_fast;
extern const struct nidsd_format nidsd_format_snort_fast;
extern const struct nidsd_format nidsd_format_snort_full;
extern const struct nidsd_format nidsd_format_snort_console;
extern const struct nidsd_format nidsd_format_snort_csv;
extern const struct nidsd_format nidsd_format_snort_syslog;
extern const struct nidsd_format nidsd_format_syslog;
extern const struct nidsd_format nidsd_format_file_store;
extern const struct nidsd_format nidsd_format_tls_store;
extern const struct nidsd_format nidsd_format_sqlite;
extern const struct nidsd_format nidsd_format_kafka;
extern const struct nidsd_format nidsd_format_pcap_log;
extern const struct nidsd_format nidsd_format_unified2;
extern const struct nidsd_format nidsd_format_zeek;
/* The packet log has settings of its own, and is no item of "outputs". */
extern const struct nidsd_format nidsd_format_pcap;

/* Ends with NULL. */
extern const struct nidsd_format *const nidsd_formats[];

const struct nidsd_framing *nidsd_format_framing(const struct nidsd_format *format);
/* Where this item of "outputs" sends the format's records; NULL if it cannot go there. */
const struct nidsd_destination *nidsd_format_destination(const struct nidsd_format *format,
                                                         const struct nidsd_list_item *output);
bool nidsd_format_serves(const struct nidsd_format *format, const struct nidsd_list_item *output);
/* The first format that writes an item of "outputs"; NULL if there is none. */
const struct nidsd_format *nidsd_format_for(const struct nidsd_list_item *output);
/* Finds the format's item, an enabled one if it can; or else names a new one, and returns false. */
bool nidsd_format_find_output(const struct nidsd_format *format,
                              const struct nidsd_settings *settings,
                              struct nidsd_list_item *output);
