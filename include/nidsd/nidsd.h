/*
 * libnidsd: inspects packets against rules.
 *
 * Make settings, compile a rule set from them, and give each thread a worker. The library opens no
 * file or socket, reads no clock and starts no thread: the caller brings packets and their time,
 * and events come back by callback. Only libmagic reads a file, its database, if a rule needs it.
 */
#ifndef NIDSD_NIDSD_H
#define NIDSD_NIDSD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NIDSD_API __attribute__((visibility("default")))

NIDSD_API const char *nidsd_version(void);

/* Errors. A function that takes one fills it when it returns false or NULL. */

enum nidsd_error_code {
    NIDSD_ERR_MEMORY = 1,
    NIDSD_ERR_INVALID,     /* malformed, or out of range */
    NIDSD_ERR_UNSUPPORTED, /* valid, but beyond this build */
    NIDSD_ERR_SYSTEM,
};

struct nidsd_error {
    enum nidsd_error_code code;
    char text[508]; /* one line, with control characters escaped */
};

/* Settings, under Suricata's dotted key names. */

struct nidsd_settings;

NIDSD_API struct nidsd_settings *nidsd_settings_new(void);
/* Fails on a bad value for a known key. Any other key is kept, and has no effect. */
NIDSD_API bool nidsd_settings_set(struct nidsd_settings *settings, const char *key,
                                  const char *value, struct nidsd_error *err);
NIDSD_API void nidsd_settings_free(struct nidsd_settings *settings);

/* Rule sets. Add texts, then compile; from then on any number of workers can share the set. */

struct nidsd_ruleset;

enum nidsd_text_kind {
    NIDSD_TEXT_RULES,
    NIDSD_TEXT_CLASSIFICATIONS, /* classification.config; add it before the rules */
    NIDSD_TEXT_REFERENCES,      /* reference.config; add it before the rules */
    NIDSD_TEXT_THRESHOLDS,      /* threshold.config */
};

enum nidsd_load_outcome {
    NIDSD_LOAD_OK,
    NIDSD_LOAD_WARNING,     /* loaded, with a remark */
    NIDSD_LOAD_UNSUPPORTED, /* valid, and left out */
    NIDSD_LOAD_MALFORMED,   /* left out */
};

/* Hears of each line that did not load cleanly. The message reads "NAME:LINE: cause". */
typedef void nidsd_load_callback(void *user, enum nidsd_load_outcome outcome, const char *message);

/* Copies the settings. The callback may be NULL. */
NIDSD_API struct nidsd_ruleset *nidsd_ruleset_new(const struct nidsd_settings *settings,
                                                  nidsd_load_callback *callback, void *user,
                                                  struct nidsd_error *err);
/* A bad line goes to the callback and the rest load. The name is for messages. */
NIDSD_API bool nidsd_ruleset_add(struct nidsd_ruleset *ruleset, enum nidsd_text_kind kind,
                                 const char *name, const char *text, size_t length,
                                 struct nidsd_error *err);
NIDSD_API bool nidsd_ruleset_compile(struct nidsd_ruleset *ruleset, struct nidsd_error *err);
/* How many rules had this outcome. NIDSD_LOAD_OK includes those loaded with a warning. */
NIDSD_API size_t nidsd_ruleset_count(const struct nidsd_ruleset *ruleset,
                                     enum nidsd_load_outcome outcome);
/* First free its workers, or switch them to a successor. */
NIDSD_API void nidsd_ruleset_free(struct nidsd_ruleset *ruleset);

/* Nanoseconds that never go back. All workers may call at once, and often. */
typedef uint64_t nidsd_steady_clock(void);

/*
 * Lets scripts.limits.seconds stop the scripts of lua rules. Without a clock only instructions are
 * counted, and one of those can take milliseconds. Call it before adding rules; successors keep it.
 */
NIDSD_API void nidsd_ruleset_time_scripts(struct nidsd_ruleset *ruleset, nidsd_steady_clock *now);

/* The lists that rules look values up in: datasets, IP reputation and digests of files. */

enum nidsd_data_place {
    NIDSD_DATA_OF_RULES,    /* a rule names it, and may name any path; look beside the rules */
    NIDSD_DATA_OF_SETTINGS, /* the settings name it */
    NIDSD_DATA_STATE,       /* an earlier run saved it; if none has, it is empty */
};

/* Takes the next bytes of a file. False means: send no more. */
typedef bool nidsd_data_sink(void *user, const void *bytes, size_t length);
/*
 * Gives the sink a file, in pieces of any size. "rules_name" is the name of the text that has the
 * rule, or NULL. After the sink's false, neither the result nor *err counts.
 */
typedef bool nidsd_data_reader(void *user, enum nidsd_data_place place, const char *name,
                               const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                               struct nidsd_error *err);
/* For an address of 4 or 16 bytes, writes two letters as in "DE". All workers may call at once. */
typedef bool nidsd_country_finder(void *user, const uint8_t *address, size_t length,
                                  char country[2]);

/*
 * Call these two before adding any text; without them, the rules that need them are unsupported.
 * The reader is called at once for what the settings name, and then while rules are added.
 */
NIDSD_API bool nidsd_ruleset_read_data(struct nidsd_ruleset *ruleset, nidsd_data_reader *reader,
                                       void *user, struct nidsd_error *err);
NIDSD_API void nidsd_ruleset_find_countries(struct nidsd_ruleset *ruleset,
                                            nidsd_country_finder *finder, void *user);
/*
 * The name under which to save a set, for indexes from 0 until it is NULL. *changes, unless that is
 * NULL, is 0 while there is nothing new to save, and grows with every change. Once the rule set is
 * compiled, any thread may call these two while the workers run.
 */
NIDSD_API const char *nidsd_ruleset_state(const struct nidsd_ruleset *ruleset, size_t index,
                                          uint64_t *changes);
NIDSD_API bool nidsd_ruleset_write_state(const struct nidsd_ruleset *ruleset, size_t index,
                                         nidsd_data_sink *sink, void *user,
                                         struct nidsd_error *err);

/* Frames. */

enum nidsd_verdict {
    NIDSD_VERDICT_PASS,
    NIDSD_VERDICT_DROP,
};

/* What the caller knows of a frame. */
enum nidsd_frame_hint {
    NIDSD_HINT_CHECKSUM_GOOD = 1, /* checked already, or not filled in yet: it is not verified */
};

/* What a worker asks of its caller, beside the verdict. */
enum nidsd_frame_request {
    NIDSD_REQUEST_REJECT_SOURCE = 1, /* see nidsd_frame_reject() */
    NIDSD_REQUEST_REJECT_DESTINATION = 2,
    /* Later frames with this one's outermost addresses, ports and VLANs, either way, would pass. */
    NIDSD_REQUEST_BYPASS = 4,
};

/* Start from all zeros: later releases give the reserved words a meaning. */
struct nidsd_frame {
    const uint8_t *data;
    uint32_t captured;  /* bytes at data */
    uint32_t length;    /* bytes on the wire */
    uint64_t time_ns;   /* since 1970 */
    uint64_t number;    /* position in its capture, from 1; 0 if it has none */
    uint16_t link_type; /* a LINKTYPE_ value; 1 is Ethernet */
    uint8_t verdict;    /* set by the worker: an enum nidsd_verdict */
    uint8_t requests;   /* set by the worker: enum nidsd_frame_request bits */
    uint8_t hints;      /* enum nidsd_frame_hint bits */
    uint8_t interface;  /* the caller's number for where it arrived, from 1; 0 if it has none */
    uint8_t reserved_bytes[2];
    uint64_t reserved[3];
};

/* Events. One is valid only during its callback. */

struct nidsd_event;

enum nidsd_event_type {
    NIDSD_EVENT_ALERT,
    NIDSD_EVENT_TRANSACTION, /* an HTTP exchange, a DNS message, a TLS handshake */
    NIDSD_EVENT_FLOW,        /* a flow has ended */
    NIDSD_EVENT_ANOMALY,
    NIDSD_EVENT_DROP,   /* inline, a packet is blocked */
    NIDSD_EVENT_PACKET, /* a rule or a tag has a packet logged */
    NIDSD_EVENT_FILE,   /* a file in a transaction has ended */
    NIDSD_EVENT_STORE,  /* for nidsd's own file store; it cannot be subscribed to */
    NIDSD_EVENT_ROW,    /* for nidsd's own Zeek logs; the same */
};

typedef void nidsd_event_callback(void *user, const struct nidsd_event *event);

NIDSD_API enum nidsd_event_type nidsd_event_type(const struct nidsd_event *event);
NIDSD_API uint64_t nidsd_event_time_ns(const struct nidsd_event *event);
/* Of an alert; 0 and NULL for other events. */
NIDSD_API uint32_t nidsd_event_sid(const struct nidsd_event *event);
NIDSD_API const char *nidsd_event_message(const struct nidsd_event *event);
/* Of a logged packet; else NULL. One that was put together from fragments or a stream is raw IP. */
NIDSD_API const struct nidsd_frame *nidsd_event_frame(const struct nidsd_event *event);

/*
 * Writes the source and the destination that the event's EVE record has, in network order. Returns
 * the length of each: 4, 16, or 0 if the event is about no IP packet.
 */
NIDSD_API size_t nidsd_event_addresses(const struct nidsd_event *event, uint8_t source[16],
                                       uint8_t destination[16]);

enum nidsd_number {
    NIDSD_NUMBER_IP_PROTOCOL,
    NIDSD_NUMBER_SOURCE_PORT, /* these two are of TCP, UDP and SCTP */
    NIDSD_NUMBER_DESTINATION_PORT,
    NIDSD_NUMBER_FRAME, /* the "number" of the frame in hand */
    NIDSD_NUMBER_FLOW_ID,
    NIDSD_NUMBER_PACKETS_TO_SERVER, /* these four are the flow's, so far */
    NIDSD_NUMBER_PACKETS_TO_CLIENT,
    NIDSD_NUMBER_BYTES_TO_SERVER,
    NIDSD_NUMBER_BYTES_TO_CLIENT,
    NIDSD_NUMBER_GID, /* these four are an alert's */
    NIDSD_NUMBER_REV,
    NIDSD_NUMBER_PRIORITY,
    NIDSD_NUMBER_BLOCKED, /* 1 if its rule rejects, or drops while inline */
};

enum nidsd_label {
    NIDSD_LABEL_APP_PROTOCOL, /* "http" */
    NIDSD_LABEL_ACTION,       /* an alert's: "alert", "drop", "reject" or "pass" */
    NIDSD_LABEL_CATEGORY,     /* an alert's: the description of its classtype, or "" */
    NIDSD_LABEL_ANOMALY,      /* "ipv4.trunc_pkt" */
};

/* 0 and NULL for what the event lacks, and for what this release does not know. */
NIDSD_API uint64_t nidsd_event_number(const struct nidsd_event *event, enum nidsd_number which);
NIDSD_API const char *nidsd_event_label(const struct nidsd_event *event, enum nidsd_label which);
/*
 * Gives the sink the event's transaction as in EVE, in one line of JSON: {"http":{...}}. False if
 * there is none to describe, if memory runs out, or if the sink says so.
 */
NIDSD_API bool nidsd_event_write_transaction(const struct nidsd_event *event, nidsd_data_sink *sink,
                                             void *user);

/* Workers. One belongs to one thread, and must get both directions of its flows. */

struct nidsd_worker;

/* "workers" is how many will share the traffic, and with it the memory caps. */
NIDSD_API struct nidsd_worker *nidsd_worker_new(const struct nidsd_ruleset *ruleset,
                                                unsigned workers, nidsd_event_callback *callback,
                                                void *user, struct nidsd_error *err);
/*
 * Alerts are always delivered; other events cost work and must be asked for, before the first
 * frame. For transactions, "protocol" names one ("http") or is NULL for all. False if it is
 * unknown.
 */
NIDSD_API bool nidsd_worker_subscribe(struct nidsd_worker *worker, enum nidsd_event_type type,
                                      const char *protocol);
/* Sets each frame's verdict. No pointer into the frames is kept. */
NIDSD_API void nidsd_worker_inspect(struct nidsd_worker *worker, struct nidsd_frame *frames,
                                    size_t count);
/* Tells the time when no packet does, so that idle flows end. */
NIDSD_API void nidsd_worker_tick(struct nidsd_worker *worker, uint64_t time_ns);
/* Ends every flow, and inspects what they still hold. */
NIDSD_API void nidsd_worker_flush(struct nidsd_worker *worker);
NIDSD_API void nidsd_worker_free(struct nidsd_worker *worker);

/*
 * Reloading. Make a successor of the rule set in use, add its texts and compile it, and prepare a
 * switch for each worker: any thread may do all that while the workers run. Then each worker's own
 * thread commits its switch, between two calls. The workers need not do so at the same time.
 */

struct nidsd_switchover;

/*
 * As nidsd_ruleset_new(), but only the keys under "vars.", "scripts." and "intel-files." are taken
 * from these settings, and the rest stay the predecessor's. The two sets share thresholds, xbits,
 * tags, the connections that FTP announced, and the datasets that rules write. The predecessor must
 * have been compiled, and must not be freed before the successor is compiled or freed. After that,
 * either may be freed first.
 */
NIDSD_API struct nidsd_ruleset *nidsd_ruleset_new_successor(const struct nidsd_ruleset *predecessor,
                                                            const struct nidsd_settings *settings,
                                                            nidsd_load_callback *callback,
                                                            void *user, struct nidsd_error *err);
/* For a compiled successor of the worker's rule set. A worker has at most one that is to come. */
NIDSD_API struct nidsd_switchover *nidsd_switchover_new(struct nidsd_worker *worker,
                                                        const struct nidsd_ruleset *successor,
                                                        struct nidsd_error *err);
/*
 * On the worker's thread, and not from its callback. It cannot fail, and takes the same short time
 * however many flows are open: each meets the new rules with its next packet, or at its end.
 */
NIDSD_API void nidsd_switchover_commit(struct nidsd_switchover *switchover);
/* On any thread, committed or not, and before either of the two rule sets is freed. */
NIDSD_API void nidsd_switchover_free(struct nidsd_switchover *switchover);

/* Equal for frames that must reach the same worker. Any thread may call it. */
NIDSD_API uint32_t nidsd_frame_hash(const struct nidsd_ruleset *ruleset,
                                    const struct nidsd_frame *frame);

enum {
    NIDSD_REJECT_SIZE = 1536
};

/*
 * Builds the TCP reset or ICMP error that one of the two reject requests asks for, as a frame of
 * the same link type. Returns its length, or 0 if the frame must not be answered. Any thread may
 * call it.
 */
NIDSD_API size_t nidsd_frame_reject(const struct nidsd_ruleset *ruleset,
                                    const struct nidsd_frame *frame,
                                    enum nidsd_frame_request request,
                                    uint8_t answer[NIDSD_REJECT_SIZE]);

/* Counters. Indexes run from 0 until the name is NULL, and may differ between releases. */

NIDSD_API const char *nidsd_counter_name(size_t index);
/* Call it on the worker's thread, or while the worker rests. */
NIDSD_API uint64_t nidsd_worker_counter(const struct nidsd_worker *worker, size_t index);

/* Matchers, by themselves. One finds every occurrence of many literals in one pass. */

enum {
    NIDSD_MATCHER_GROUPS = 64,
    NIDSD_MAX_PATTERNS = 1 << 22,
    NIDSD_MAX_PATTERN_LENGTH = 8192,
    NIDSD_MAX_PATTERN_BYTES = 1 << 28, /* of all patterns together */
};

enum nidsd_pattern_flag {
    NIDSD_PATTERN_NOCASE = 1, /* ASCII letters match in either case */
};

struct nidsd_pattern {
    const uint8_t *bytes;
    uint32_t length; /* at least 1 */
    uint32_t flags;  /* enum nidsd_pattern_flag bits */
    uint64_t groups; /* a bit for each group that it belongs to */
};

struct nidsd_matcher;
struct nidsd_scanner;

/* "pattern" is a position in the array of patterns; "end" is the offset just after the hit. */
typedef void nidsd_hit_callback(void *user, uint32_t pattern, size_t end);

/* The name is one that --matcher takes, such as "auto". It keeps no pointer into the patterns. */
NIDSD_API struct nidsd_matcher *nidsd_matcher_new(const char *name,
                                                  const struct nidsd_pattern *patterns,
                                                  size_t count, struct nidsd_error *err);
/* In bytes. */
NIDSD_API size_t nidsd_matcher_memory(const struct nidsd_matcher *matcher);
/* Free its scanners first. */
NIDSD_API void nidsd_matcher_free(struct nidsd_matcher *matcher);

/* Threads share a matcher, and each has a scanner of its own. */
NIDSD_API struct nidsd_scanner *nidsd_scanner_new(const struct nidsd_matcher *matcher,
                                                  struct nidsd_error *err);
/* Reports each hit of the group's patterns once, in no fixed order. The callback must not use the
 * scanner. */
NIDSD_API void nidsd_scanner_scan(struct nidsd_scanner *scanner, unsigned group, const void *data,
                                  uint32_t length, nidsd_hit_callback *callback, void *user);
NIDSD_API void nidsd_scanner_free(struct nidsd_scanner *scanner);

#ifdef __cplusplus
}
#endif

#endif
