/*
 * The contract between an application protocol and the engine.
 *
 * A protocol recognises its flows, parses their bytes into transactions, and declares the fields,
 * events and frames that rules can name. The engine inspects, logs and frees the transactions.
 */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/settings.h"
#include "flow/flow.h"
#include "proto/protocol_table.h"

enum {
    NIDSD_MAX_FIELDS = 64,
    NIDSD_MAX_APP_EVENTS = 128,
    NIDSD_MAX_STAGES = 8,
    NIDSD_PART_FILE = 1 << 30, /* a transaction's other parts are its protocol's to number */
    NIDSD_NEVER = 0xff,        /* as a field's stage: the field does not exist in that direction */
};

struct nidsd_copy;

/* The head of every transaction: a protocol's own struct starts with one. */
struct nidsd_tx {
    struct nidsd_tx *next;
    uint64_t id;      /* from 0 in each flow */
    uint8_t stage[2]; /* how far each direction is parsed; only ever raised, by the parser */
    uint8_t absent;   /* a bit for a direction that it does not have, as a DNS message has one */
    uint8_t revised;  /* a bit for a direction whose fields or events changed after their stage */
    uint8_t files_revised; /* the same for its files, which only rules about files must notice */
    uint8_t body_ended; /* a bit for a direction whose body is whole, though excess may join it */
    bool logs_late;     /* its record waits until it is done, whatever the protocol's log_stage */
    uint32_t parts[2];  /* bits for what each direction has so far; see a field's "needs" */
    uint64_t events[2]; /* by position in the protocol's list */
    struct nidsd_files *files; /* see proto/file.h */

    /* The engine's own. */
    uint64_t events_logged[2];
    struct nidsd_bytes rules[2]; /* those that have fired, and those that wait for a stage */
    uint8_t next_stage[2];       /* the first whose fields have not been inspected */
    uint8_t to_store;            /* a bit for a direction whose files are all to be stored */
    bool scripted;               /* scripts have had it */
    bool heard;                  /* by the makers of rows */
    bool logged;
    bool hidden; /* a rule keeps it out of the logs; a parser may pass that on to its answer */
    uint64_t started_ns; /* set only while rows are made of it */
};

/* What the protocol keeps about a flow, and the flow's open transactions, oldest first. */
struct nidsd_app_state {
    struct nidsd_tx *first;
    struct nidsd_tx *last;
    uint64_t next_id;
    uint32_t open;
    uint8_t preamble; /* optional: the first so many only set the connection up */
    uint8_t to_store; /* the engine's: as in a transaction, but for the whole flow */
    void *own;        /* state_size bytes, zero at first */
};

/* What a parser asks of the engine, by setting bits in "requests". */
enum nidsd_parser_request {
    NIDSD_PARSER_MESSAGE_END = 0x01,      /* let stream rules see this direction's pending bytes */
    NIDSD_PARSER_PEER_MESSAGE_END = 0x02, /* and the other direction's */
    NIDSD_PARSER_ENCRYPTED = 0x04,        /* stop scanning payloads, both ways */
    NIDSD_PARSER_BYPASS = 0x08,           /* stop inspecting the flow */
    NIDSD_PARSER_DONE = 0x10,             /* nothing more is wanted, either way; transactions end */
    NIDSD_PARSER_FAILED = 0x20,           /* the same, because the bytes make no sense; counted */
    NIDSD_PARSER_HAND_OVER = 0x40,   /* what is not yet consumed, both ways, is another protocol */
    NIDSD_PARSER_NO_MEMORY = 0x80,   /* counted; set by the helpers below */
    NIDSD_PARSER_EXPECT_TLS = 0x100, /* with a hand-over: any other protocol is an anomaly */
    NIDSD_PARSER_FLUSH = 0x200,     /* rules see both directions' pending bytes after this packet */
    NIDSD_PARSER_UNCOUNTED = 0x400, /* only rows want its new transactions, so EVE counts none */
};

/* What rules and logs can use, so that a parser can leave the rest undone. */
struct nidsd_wanted {
    uint64_t fields[2];  /* by direction and position in the protocol's list, for this flow */
    uint64_t any_fields; /* in either direction of any flow */
    uint64_t events[2];  /* by position; all of them when anomalies are logged */
    uint32_t frames;
    uint16_t files;          /* enum nidsd_file_need */
    uint16_t unlogged_files; /* those needs that only rows have, and that EVE must not show */
    bool rules;              /* some rule names the protocol, or tests its transactions */
    bool event_rules;        /* some rule tests one of its events */
    bool log;                /* transactions are logged; alerts show theirs in any case */
    bool events_for_rows;    /* without rows, only the parser's ruled_events would be wanted */
    bool rows;               /* rows of Zeek's logs are made of them */
};

/* One call into a protocol. */
struct nidsd_parser {
    const struct nidsd_protocol *protocol;
    const struct nidsd_settings *settings;
    struct nidsd_pool *pool;     /* for all that outlives the call */
    struct nidsd_arena *scratch; /* lasts until the packet is done with */
    uint64_t *counters;
    void *local;                             /* from local_new() */
    struct nidsd_expectations *expectations; /* for a flow that announces others */
    struct nidsd_file_types *file_types;
    uint64_t file_hold; /* bytes of a file that wait for a rule to choose it for the store */
    const struct nidsd_flow *flow;
    struct nidsd_app_state *app;
    struct nidsd_wanted wanted;
    const uint64_t *ruled_events;
    bool inline_mode;

    /* For parse(), gap() and finish(). */
    enum nidsd_direction direction;
    uint64_t offset; /* of the input's first byte in its stream; 0 for a datagram */
    unsigned requests;
    uint64_t message_end; /* optional with NIDSD_PARSER_MESSAGE_END: where, if more was consumed */
    struct nidsd_bytes *frames; /* of this direction; see proto/frame.h */
    enum nidsd_app_id variant;  /* optional: the flow goes on as this one, with the same state */
};

/* Which value of a field is asked for. */
struct nidsd_field_query {
    struct nidsd_tx *tx;
    enum nidsd_direction direction;
    uint32_t index;     /* from 0; always 0 unless the field is "multiple" */
    uintptr_t argument; /* the field's own */
};

/* How a keyword with a value of its own kind, such as "dcerpc.opnum:1,5-9", is read. */
struct nidsd_test_syntax {
    const char *example;
    size_t size; /* of what parse() fills, which starts as zeros and is kept as it is */
    /* The value may be empty. A failure that leaves *err alone is reported with the example. */
    bool (*parse)(struct nidsd_slice value, void *test, struct nidsd_error *err);
};

/*
 * Something in a transaction that rules can test, as a keyword. It has a test, or one of the three
 * getters, which return false or NULL when there is no such value. Fields with the same getter and
 * argument are one buffer, and are scanned once. Protocols may share a keyword, of the same kind.
 */
struct nidsd_field {
    const char *names; /* the keyword, then its aliases: "dns.query|dns_query" */
    const char *help;
    uint8_t stage[2]; /* by direction: from when on its value is final, or NIDSD_NEVER */
    bool multiple;
    bool lower_case; /* the value never has capitals */
    bool digest;     /* a content for it may have capitals, and is put in lower case */
    bool weak;       /* it has few values, as a method has: a poor place for a rule's literal */
    uint32_t needs;  /* optional: it has no value unless the transaction has one of these parts */
    uintptr_t argument;
    /* A sticky buffer. Its bytes may be in parser->scratch. */
    bool (*bytes)(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                  struct nidsd_slice *value);
    /* A sticky buffer that grows, and is inspected in windows from its stage on. */
    struct nidsd_body *(*body)(struct nidsd_parser *parser, const struct nidsd_field_query *query);
    /* A keyword that compares: "dns.rcode:>2". */
    bool (*number)(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                   uint64_t *value);
    /* Optional, for a number that has names: "dns.rrtype:AAAA". */
    bool (*number_named)(struct nidsd_slice name, uint64_t *value);
    /* Any other condition. It is asked once, with index 0. */
    const struct nidsd_test_syntax *syntax;
    bool (*test)(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                 const void *test);
};

enum nidsd_probe_result {
    NIDSD_PROBE_NO,
    NIDSD_PROBE_MAYBE,  /* too few bytes to tell */
    NIDSD_PROBE_CLIENT, /* this protocol, as its client sends it */
    NIDSD_PROBE_SERVER,
    NIDSD_PROBE_EITHER,
};

/* A probe that is still unsure after this many bytes has said no. */
enum {
    NIDSD_MAX_PROBED = 1024
};

struct nidsd_probe {
    struct nidsd_slice data;         /* the first bytes of one direction; never empty */
    const struct nidsd_tuple *tuple; /* client, then server, as far as is known */
    enum nidsd_direction direction;
    bool ports_given; /* the settings name this protocol's ports, and the flow has one of them */
    bool inline_mode; /* a request must be recognised without the help of its answer */
    bool midstream;   /* the connection's start was not seen */
    bool is_retry;    /* the data is a later datagram, as the first fitted no protocol */
};

/* How to describe a transaction. */
struct nidsd_describe {
    bool for_alert;
    bool for_file;                  /* as part of a "fileinfo" record */
    enum nidsd_direction direction; /* of the alert or the file */
    const void *options;            /* from log_options(), or NULL for the defaults */
};

enum nidsd_transport {
    NIDSD_OVER_TCP = 1,
    NIDSD_OVER_UDP = 2
};

struct nidsd_protocol {
    const char *name;       /* in logs and settings */
    const char *aliases;    /* further names in rules: "http1" */
    const char *answers_to; /* other protocols' names, whose rules apply to it too: "http" */
    unsigned transports;
    bool probe_needs_port; /* obeys detection-ports, as its first bytes are no sure sign */
    bool probe_guesses;    /* on its usual ports it takes nearly anything */
    uint16_t udp_port;     /* where each datagram is probed, until its flow is recognised */
    enum nidsd_probe_result (*probe)(const struct nidsd_probe *probe);

    /* The rest is empty for a protocol that is only recognised. */

    bool any_depth;     /* unless its stream-depth is set, its streams are followed to their end */
    bool needs_replies; /* to understand what the client sends next */
    size_t state_size;
    size_t tx_size;
    uint8_t done_stage[2];
    const char *stage_names[2]; /* as hooks name them, in order: "in_progress|hello_done" */
    uint8_t log_stage[2];       /* logged once both are reached, or when the flow ends */
    bool logs_as_packet; /* a record has the direction of the packet at which it is written */
    bool logs_as_flow;   /* a record is from the client, even that of a message from the server */
    bool logs_capitals;  /* anomaly records have its events' names in capitals */

    /*
     * Gets a datagram, or a stream's next bytes, and returns how many it consumed. The rest comes
     * again, with more after it, and the parser must bound how much it leaves. The input ends with
     * the call.
     */
    size_t (*parse)(struct nidsd_parser *parser, struct nidsd_slice input);
    /* "length" bytes are missing after the unconsumed ones. NULL if a gap ends parsing. */
    void (*gap)(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length);
    /* Optional: this direction has ended, by FIN, RST, depth or the end of the flow. */
    void (*finish)(struct nidsd_parser *parser, struct nidsd_slice unconsumed);
    /*
     * Optional: give back what a transaction or the state points to. The engine frees a transaction
     * any time after both directions are done or absent, and all of them before the state.
     */
    void (*release_tx)(struct nidsd_parser *parser, struct nidsd_tx *tx);
    void (*release_state)(struct nidsd_parser *parser);
    /* Optional, so that rows can go on past the stream's depth: see proto/copy.h. In this order. */
    void (*copy_tx)(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from);
    void (*copy_state)(struct nidsd_copy *copy);
    /*
     * Optional, at a hand-over: names the next protocol, or NIDSD_APP_UNKNOWN to have it probed.
     * What it appends to the bequest goes to that protocol's inherit(), before any input.
     */
    enum nidsd_app_id (*bequeath)(struct nidsd_parser *parser, struct nidsd_bytes *bequest);
    void (*inherit)(struct nidsd_parser *parser, struct nidsd_slice bequest);
    /* Optional: what one worker shares among its flows, such as a cipher context. */
    void *(*local_new)(void);
    void (*local_free)(void *local);

    const struct nidsd_field *fields;
    size_t field_count;
    const char *const *events; /* as in "app-layer-event:http.NAME" */
    size_t event_count;
    uint64_t limit_events; /* a bit for each that says that something was left unread; counted */
    const char *const *frames; /* as in "frame:dns.NAME"; "stream" is the engine's */
    size_t frame_count;

    /*
     * Writes the transaction as members of an EVE record: "http":{...}. Returns false if there is
     * nothing to log, and the caller then drops what was written.
     */
    bool (*describe)(struct nidsd_parser *parser, struct nidsd_tx *tx,
                     const struct nidsd_describe *how, struct nidsd_json *json);
    /* Optional: the event_type of the transaction's record, where that is not the name above. */
    const char *(*record_type)(const struct nidsd_parser *parser, const struct nidsd_tx *tx);
    /*
     * Optional: reads the settings of its log type, whose keys start with the prefix, such as
     * "outputs.1.eve-log.types.2.http.". The caller ends the result with free(). NULL fills *err.
     */
    void *(*log_options)(const struct nidsd_settings *settings, const char *prefix,
                         struct nidsd_error *err);
    const char *log_type; /* optional: another protocol's, which turns its records on too */
};

static inline bool nidsd_protocol_is_parsed(const struct nidsd_protocol *protocol)
{
    return protocol->parse != NULL;
}

/* A zeroed transaction at the end of the flow's list, or NULL for want of memory. */
struct nidsd_tx *nidsd_tx_new(struct nidsd_parser *parser);

/* The same for a message that is a transaction by itself, at this stage in the parser's direction.
 */
static inline struct nidsd_tx *nidsd_tx_new_one_way(struct nidsd_parser *parser, uint8_t stage)
{
    struct nidsd_tx *tx = nidsd_tx_new(parser);
    if (tx) {
        tx->stage[parser->direction] = stage;
        tx->absent = 1 << !parser->direction;
    }
    return tx;
}

static inline void nidsd_tx_event(struct nidsd_parser *parser, struct nidsd_tx *tx, unsigned event)
{
    uint64_t bit = 1ULL << (event % 64);
    uint64_t limits = parser->protocol->limit_events;
    if (event < 64 && (limits & bit) && !(limits & tx->events[0]))
        parser->counters[NIDSD_COUNTER_APP_WORK_LIMIT]++;
    if (parser->wanted.events[event / 64] & bit & ~tx->events[event / 64])
        tx->revised |= 1 << parser->direction;
    tx->events[event / 64] |= bit;
}

/* For an event of the whole connection, which the rules of both directions must see. */
static inline void nidsd_tx_event_both_ways(struct nidsd_parser *parser, struct nidsd_tx *tx,
                                            unsigned event)
{
    if ((parser->wanted.events[event / 64] & ~tx->events[event / 64]) >> event % 64 & 1)
        tx->revised |= 1 << !parser->direction;
    nidsd_tx_event(parser, tx, event);
}

/* Whether a field with these needs is sure to have no value. */
static inline bool nidsd_parts_lack(uint32_t parts, uint32_t needs)
{
    return needs && !(needs & parts);
}

static inline bool nidsd_field_wanted(const struct nidsd_parser *parser,
                                      enum nidsd_direction direction, unsigned field)
{
    return parser->wanted.fields[direction] >> field & 1;
}

/* Passes on whether there was memory for something, and has a failure counted. */
static inline bool nidsd_parser_had_memory(struct nidsd_parser *parser, bool had_memory)
{
    if (!had_memory)
        parser->requests |= NIDSD_PARSER_NO_MEMORY;
    return had_memory;
}

/* The next four have their failures counted too. This one takes zeros from the parser's pool. */
static inline void *nidsd_parser_take(struct nidsd_parser *parser, size_t size)
{
    void *block = nidsd_pool_take_zeroed(parser->pool, size);
    return nidsd_parser_had_memory(parser, block) ? block : NULL;
}

static inline void *nidsd_parser_scratch(struct nidsd_parser *parser, size_t size)
{
    void *block = nidsd_arena_take(parser->scratch, size);
    return nidsd_parser_had_memory(parser, block) ? block : NULL;
}

static inline bool nidsd_parser_reserve(struct nidsd_parser *parser, struct nidsd_bytes *bytes,
                                        size_t extra)
{
    return nidsd_parser_had_memory(parser, nidsd_bytes_reserve(parser->pool, bytes, extra));
}

static inline bool nidsd_parser_append(struct nidsd_parser *parser, struct nidsd_bytes *bytes,
                                       struct nidsd_slice more)
{
    return nidsd_parser_had_memory(parser, nidsd_bytes_append(parser->pool, bytes, more));
}

/* Reads a field by its keyword, for code outside the protocol. False if it has no such value. */
bool nidsd_field_read(struct nidsd_parser *parser, struct nidsd_tx *tx,
                      enum nidsd_direction direction, const char *name, uint32_t index,
                      struct nidsd_slice *value);
const struct nidsd_field *nidsd_field_find(const struct nidsd_protocol *protocol,
                                           struct nidsd_slice name);
