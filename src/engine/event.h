/* What the outputs can read of an event. Everything it points to ends with the callback. */
#pragma once

#include "proto/file.h"
#include "proto/frame.h"
#include "rows/row.h"
#include "ruleset/rule_info.h"

enum nidsd_anomaly_layer {
    NIDSD_ANOMALY_DECODE,    /* named as "ipv4.trunc_pkt" */
    NIDSD_ANOMALY_STREAM,    /* "pkt_invalid_ack" */
    NIDSD_ANOMALY_DETECTION, /* of the protocol: "applayer_mismatch_protocol_both_directions" */
    NIDSD_ANOMALY_PARSER,    /* "missing_host_header" */
};

/* Whom a NIDSD_EVENT_PACKET is for. A library's user gets only the first kind. */
enum nidsd_audience {
    NIDSD_FOR_PACKET_LOG,
    /* The events for these two have a frame, and no packet or flow. */
    NIDSD_FOR_RECORDING,
    NIDSD_FOR_SNIFFER,
};

struct nidsd_event {
    enum nidsd_event_type type;
    uint64_t time_ns;
    const struct nidsd_ruleset *ruleset;
    const struct nidsd_packet *packet; /* NULL for NIDSD_EVENT_FLOW; may be a pseudo-packet */
    const struct nidsd_flow *flow;     /* NULL if the packet has none */
    enum nidsd_direction direction;    /* the packet's */
    const struct nidsd_variable *packet_variables;

    /* Both are set, or neither. Call parser->protocol->describe() with them. */
    struct nidsd_parser *parser;
    struct nidsd_tx *tx;

    union {
        struct {
            const struct nidsd_rule_info *rule;
            enum nidsd_action action; /* the rule's, or its rate filter's */
            uint32_t number;          /* in the whole run, from 1; the logs fill it in */
            bool blocked;
            bool tx_guessed;
            bool in_stream;             /* the match is in the stream or a transaction on it */
            struct nidsd_slice payload; /* the stream's bytes if so, else the packet's */
            const struct nidsd_app_frame *frame; /* or NULL */
            const char *frame_name;
            struct nidsd_slice frame_bytes;
            struct nidsd_slice chunk; /* what stream rules saw: the payload, and some before it */
            const char *context;      /* JSON members, each with its comma; or NULL */
        } alert;
        struct {
            enum nidsd_anomaly_layer layer;
            const char *name;
        } anomaly;
        struct {
            const struct nidsd_rule_info *rule; /* NULL unless a rule matched this packet */
            bool is_first;                      /* in its direction of its flow */
        } drop;
        struct {
            const struct nidsd_frame *frame;
            struct nidsd_slice ip; /* the frame from its outermost IP header on; or empty */
            enum nidsd_audience audience;
            unsigned worker; /* for a recording: its number, and how many there are */
            unsigned workers;
        } logged;
        enum nidsd_flow_end flow_end;
        const struct nidsd_row *row; /* the event has no packet */
        struct nidsd_file *file;     /* to store: its extras have the state and the next bytes */
    };
};

/* The way that its record goes, which for a transaction or a file need not be its packet's. */
enum nidsd_direction nidsd_event_record_direction(const struct nidsd_event *event);
/* The name of a flowbit, a flowint or a captured text. */
const char *nidsd_event_variable_name(const struct nidsd_event *event,
                                      const struct nidsd_variable *variable);
const struct nidsd_decoder *nidsd_event_decoder(const struct nidsd_event *event);
/* Of its rule set: each reload raises it. */
uint32_t nidsd_event_generation(const struct nidsd_event *event);
bool nidsd_event_is_inline(const struct nidsd_event *event);
/* For the number of a bit in a flow's "exceptions": what it stands for, and what was done. */
const char *nidsd_exception_name(unsigned exception);
const char *nidsd_event_policy_name(const struct nidsd_event *event, unsigned exception);

/* What an output asks of a worker's files. */
struct nidsd_file_wishes {
    unsigned needs; /* enum nidsd_file_need */
    /* The rest is for the one output that takes NIDSD_EVENT_STORE. */
    bool stores;
    bool stores_all;
    uint64_t hold;
    uint64_t depth; /* the least, of a flow with a file to store */
};

/* Before the first frame. */
bool nidsd_worker_wish_for_files(struct nidsd_worker *worker,
                                 const struct nidsd_file_wishes *wishes, struct nidsd_error *err);

/*
 * Before the first frame: adds to the kinds that come as NIDSD_EVENT_ROW. Both arguments are as in
 * struct nidsd_row_wishes.
 */
void nidsd_worker_wish_for_rows(struct nidsd_worker *worker, uint32_t kinds, unsigned digests);
/* Has EVE's records carry their flow's uid. */
void nidsd_worker_wish_for_uids(struct nidsd_worker *worker);
bool nidsd_worker_shows_uids(const struct nidsd_worker *worker);

/* In the order of the choices of pcap-log's "conditional". */
enum nidsd_recorded {
    NIDSD_RECORD_ALL,
    NIDSD_RECORD_ALERTS,
    NIDSD_RECORD_TAGGED,
};

struct nidsd_recording_wishes {
    enum nidsd_recorded which;
    bool stops_at_depth;
    bool stops_at_pass;
    /* For the frames that wait to see whether their flow is chosen. */
    uint64_t memcap; /* of all workers together */
    uint64_t flow_memcap;
    unsigned worker; /* the number to give its frames, from 0 */
};

/* These three come before the first frame. A worker makes one recording: the first wished for. */
bool nidsd_worker_wish_for_recording(struct nidsd_worker *worker,
                                     const struct nidsd_recording_wishes *wishes,
                                     struct nidsd_error *err);
/* An event for every frame. */
void nidsd_worker_wish_for_sniffing(struct nidsd_worker *worker);
/* Has streams keep bytes that have been parsed, for nidsd_alert_segment(), while memory allows. */
void nidsd_worker_wish_for_segments(struct nidsd_worker *worker);

enum {
    NIDSD_LONGEST_SEGMENT = 65535
};

/*
 * Of an alert in a stream or in a transaction on one: builds an IP packet with the part of the
 * stream that led to it, in space for the longest. Empty if the alert's own packet shows as much.
 */
struct nidsd_slice nidsd_alert_segment(const struct nidsd_event *event, uint8_t *space);

/* Frees the rules' whole texts, if no event will be asked for one. Before any worker starts. */
void nidsd_ruleset_forget_texts(struct nidsd_ruleset *ruleset);
