/* What the parts of the EVE format share. Members come in the order in which Suricata has them. */
#pragma once

#include "output/common/calendar.h"
#include "output/common/rule_texts.h"
#include "output/format.h"

enum nidsd_xff_mode {
    NIDSD_XFF_EXTRA_DATA,
    NIDSD_XFF_OVERWRITE
};

struct nidsd_xff {
    bool enabled;
    bool take_first;
    enum nidsd_xff_mode mode;
    struct nidsd_slice header;
};

struct nidsd_eve_alerts {
    bool enabled;
    bool payload, payload_printable, payload_length, packet;
    bool transaction, flow, verdict;
    bool rule_metadata, rule_text, rule_references;
    size_t payload_limit;
    struct nidsd_rule_texts rules;
};

struct nidsd_eve_anomalies {
    unsigned layers; /* a bit for each enum nidsd_anomaly_layer */
    bool packet;
};

struct nidsd_eve_drops {
    bool enabled;
    bool all, rule, verdict;
};

struct nidsd_eve_transactions {
    const struct nidsd_protocol *protocol;
    void *options;
};

/* One worker's instance of one "eve-log" output. */
struct nidsd_eve {
    const struct nidsd_worker *worker;
    bool ethernet;
    bool variables;
    bool community_id;
    uint16_t community_seed;
    const char *host; /* or "" */
    struct nidsd_xff xff;
    /* The "in_iface" members, rendered: that of interface n ends at interface_ends[n]. */
    struct nidsd_json interfaces;
    size_t interface_ends[UINT8_MAX + 1];

    struct nidsd_eve_alerts alerts;
    struct nidsd_eve_anomalies anomalies;
    struct nidsd_eve_drops drops;
    struct nidsd_eve_transactions transactions[NIDSD_APP_COUNT];
    size_t transaction_count;
    bool files;
    unsigned file_needs;
    bool flows;
    bool notices;
    bool stats;
    bool stats_zeros;

    struct nidsd_calendar calendar;
};

/* Whom a record is from and to. Index 0 is the source. */
struct nidsd_eve_ends {
    char addresses[2][INET6_ADDRSTRLEN];
    size_t lengths[2];
    uint16_t ports[2];
    bool has_ports;
    bool reversed; /* against the direction of the event's packet */
};

/* A string that is known to need no escaping. */
static inline void nidsd_eve_plain(struct nidsd_json *json, const char *key, const void *text,
                                   size_t length)
{
    nidsd_json_key(json, key);
    if (!nidsd_json_reserve(json, length + 3))
        return;
    char *out = json->data + json->length;
    json->length += length + 3;
    out[0] = '"';
    memcpy(out + 1, text, length);
    out[length + 1] = '"';
    out[length + 2] = ',';
}

static inline void nidsd_eve_word(struct nidsd_json *json, const char *key, const char *word)
{
    nidsd_eve_plain(json, key, word, strlen(word));
}

static inline void nidsd_eve_time(struct nidsd_eve *eve, const char *key, uint64_t time_ns,
                                  struct nidsd_json *json)
{
    struct nidsd_time_text text;
    nidsd_calendar_text(&eve->calendar, time_ns, &text);
    nidsd_eve_plain(json, key, &text, sizeof(text));
}

/* eve.c: for an output that needs Community IDs whether or not its settings ask for them. */
bool nidsd_eve_read_community_seed(struct nidsd_eve *eve, const struct nidsd_list_item *output,
                                   struct nidsd_error *err);

/* header.c: the members that records of several types have. */

/* False for want of memory. */
bool nidsd_eve_interfaces_init(struct nidsd_eve *eve, const struct nidsd_settings *settings);
void nidsd_eve_interface(const struct nidsd_eve *eve, uint8_t number, struct nidsd_json *json);
void nidsd_eve_ends_of(const struct nidsd_tuple *tuple, bool reversed, struct nidsd_eve_ends *ends);
/* Opens the record of an event that has a packet. */
void nidsd_eve_header(struct nidsd_eve *eve, const struct nidsd_event *event, const char *type,
                      const struct nidsd_eve_ends *ends, struct nidsd_json *json);
void nidsd_eve_footer(const struct nidsd_eve *eve, struct nidsd_json *json);
void nidsd_eve_addresses(const struct nidsd_eve_ends *ends, struct nidsd_json *json);
void nidsd_eve_protocol(uint8_t protocol, struct nidsd_json *json);
void nidsd_eve_vlans(const uint16_t *vlans, size_t count, struct nidsd_json *json);
void nidsd_eve_flow_ids(const struct nidsd_eve *eve, const struct nidsd_flow *flow,
                        struct nidsd_json *json);
void nidsd_eve_community_id(struct nidsd_eve *eve, const struct nidsd_flow *flow,
                            struct nidsd_json *json);
/* The "tunnel" object, if other packets carried this one. */
void nidsd_eve_tunnel(const struct nidsd_packet *packet, struct nidsd_json *json);
void nidsd_eve_packet(const struct nidsd_packet *packet, size_t limit, struct nidsd_json *json);

/* variables.c: the "traffic" and "metadata" objects. */
void nidsd_eve_variables(const struct nidsd_event *event, struct nidsd_json *json);

/* xff.c */

/* The address that a header's value names, without its port; empty if it is none. */
struct nidsd_slice nidsd_xff_address(struct nidsd_slice value, bool take_first);
/* The same for the event's transaction. In overwrite mode it also replaces that side's address. */
struct nidsd_slice nidsd_xff_apply(const struct nidsd_xff *xff, const struct nidsd_event *event,
                                   unsigned client_side, struct nidsd_eve_ends *ends);

/* One file for each type of record. They return false when there is nothing to log. */

bool nidsd_eve_alerts_init(struct nidsd_eve_alerts *alerts, const struct nidsd_list_item *section,
                           const struct nidsd_ruleset *ruleset);
bool nidsd_eve_alert(struct nidsd_eve *eve, const struct nidsd_event *event,
                     struct nidsd_json *json);

/* The members of an "alert" object that every record of a rule has. */
void nidsd_eve_rule(const struct nidsd_rule_info *rule, struct nidsd_json *json);

bool nidsd_eve_drop(struct nidsd_eve *eve, const struct nidsd_event *event,
                    struct nidsd_json *json);
/* The "verdict" object. "otherwise" is its action if the packet is not dropped. */
void nidsd_eve_verdict(const struct nidsd_packet *packet, const char *otherwise,
                       struct nidsd_json *json);

bool nidsd_eve_anomaly(struct nidsd_eve *eve, const struct nidsd_event *event,
                       struct nidsd_json *json);

bool nidsd_eve_transaction(struct nidsd_eve *eve, const struct nidsd_event *event,
                           struct nidsd_json *json);

bool nidsd_eve_file(struct nidsd_eve *eve, const struct nidsd_event *event,
                    struct nidsd_json *json);
/* An alert's "files" array. */
void nidsd_eve_files(const struct nidsd_event *event, struct nidsd_json *json);

bool nidsd_eve_flow(struct nidsd_eve *eve, const struct nidsd_event *event,
                    struct nidsd_json *json);
void nidsd_eve_app_protocols(const struct nidsd_flow *flow, struct nidsd_json *json);
/* The first members of a "flow" object: its counts and its start. */
void nidsd_eve_flow_counts(struct nidsd_eve *eve, const struct nidsd_flow *flow,
                           struct nidsd_json *json);

bool nidsd_eve_notice(struct nidsd_eve *eve, const struct nidsd_event *event,
                      struct nidsd_json *json);

void nidsd_eve_stats_members(const struct nidsd_stats *stats, bool with_zeros,
                             struct nidsd_json *json);
bool nidsd_eve_stats(struct nidsd_eve *eve, const struct nidsd_stats *stats,
                     struct nidsd_json *json);
