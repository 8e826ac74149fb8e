/* Rule keywords, and the draft of a rule that they add their conditions to. */
#pragma once

#include "ruleset/match.h"
#include "ruleset/rules.h"

struct nidsd_draft;

enum nidsd_value_use {
    NIDSD_VALUE_REQUIRED,
    NIDSD_VALUE_OPTIONAL,
    NIDSD_VALUE_NONE
};

struct nidsd_keyword {
    const char *names; /* the keyword, then its aliases: "tcp.flags|flags" */
    const char *help;
    const char *example;
    /* The value is trimmed, and still has its quotes. */
    bool (*parse)(struct nidsd_draft *draft, struct nidsd_slice value);
    enum nidsd_value_use value;
    const void *argument; /* for a parse() that serves several keywords */
};

/* Each file in keywords/ has one such list, which ends with an empty row. */
/* clang-format off */
#define NIDSD_KEYWORD_LISTS(X) \
    X(meta, "Labels") \
    X(action, "Tags and dynamic rules") \
    X(content, "Content") \
    X(pcre, "Regular expressions") \
    X(bytes, "Numbers in a buffer") \
    X(buffer, "Buffers") \
    X(transform, "Transforms") \
    X(header, "Packet headers") \
    X(flow, "Flows") \
    X(variable, "State in a flow") \
    X(host_bits, "State in a host") \
    X(dataset, "Datasets") \
    X(reputation, "Reputation and countries") \
    X(app, "Application protocols") \
    X(file, "Files") \
    X(file_digest, "Digests of files") \
    X(stage, "Stages") \
    X(lua, "Scripts") \
    X(threshold, "Thresholds") \
    X(tls, "TLS") \
    X(asn1, "ASN.1") \
    X(ftp, "FTP") \
    X(service, "Services") \
    X(snort_payload, "Structure in a payload") \
    X(snort_http, "Snort 3's HTTP buffers") \
    X(snort_http_test, "Snort 3's tests of HTTP messages")
/* clang-format on */

#define X(name, title) extern const struct nidsd_keyword nidsd_keywords_##name[];
NIDSD_KEYWORD_LISTS(X)
#undef X

struct nidsd_keyword_list {
    const char *title;
    const struct nidsd_keyword *keywords;
};

extern const struct nidsd_keyword_list nidsd_keyword_lists[]; /* ends with an empty row */

/* NULL if there is no keyword of that name. */
const struct nidsd_keyword_entry *nidsd_keyword_entry(const struct nidsd_rules *rules,
                                                      struct nidsd_slice name);
bool nidsd_keywords_index(struct nidsd_rules *rules, struct nidsd_error *err);
/* The protocols' fields are keywords too. NULL if there is none of that name. */
const struct nidsd_keyword *nidsd_keyword_find(const struct nidsd_rules *rules,
                                               struct nidsd_slice name);
/* Fills *err for a name that was not found: unsupported, or mistyped. Returns false. */
bool nidsd_keyword_explain_missing(struct nidsd_slice name, struct nidsd_error *err);
extern const struct nidsd_keyword nidsd_keyword_field;

enum {
    NIDSD_MAX_SECTIONS = 64,
    NIDSD_MAX_STEPS = 512,
    NIDSD_MAX_LABELS = 16 << 10, /* bytes of metadata, and of references */
};

/* The kinds of state that rules share. Rules that write one run before those that read it. */
enum nidsd_state_kind {
    NIDSD_STATE_PAIR_BIT,
    NIDSD_STATE_HOST_BIT,
    NIDSD_STATE_PACKET_TEXT,
    NIDSD_STATE_FLOW_TEXT,
    NIDSD_STATE_FLOW_NUMBER,
    NIDSD_STATE_FLOW_BIT,
    NIDSD_STATE_COUNT,
};

/* What a check means for the kind of rule that has it. */
enum nidsd_scope {
    NIDSD_SCOPE_TUPLE,  /* the same for a whole direction of a flow */
    NIDSD_SCOPE_FLOW,   /* may change from packet to packet */
    NIDSD_SCOPE_PACKET, /* reads a real packet, and keeps a payload rule off the stream */
    NIDSD_SCOPE_TX,     /* reads match->tx; say from when with nidsd_draft_stage() */
};

struct nidsd_draft_step {
    struct nidsd_step step;
    unsigned section;
    uint32_t values_read; /* a bit for each slot */
    bool rewinds;         /* the first after Snort 3 has named a buffer */
};

struct nidsd_draft {
    struct nidsd_rules *rules;
    struct nidsd_error *err;
    const struct nidsd_keyword *keyword; /* the one being parsed */
    struct nidsd_slice name;             /* as it was written */
    enum nidsd_dialect dialect;
    struct nidsd_rule rule;

    unsigned scopes; /* a bit for each enum nidsd_scope that a check has */
    bool has_sid;
    bool has_priority;
    bool has_stream_size;
    bool has_unknown_service; /* one that no probe recognises */
    bool is_about_files;      /* "alert file" */
    bool rewinds;             /* the next step does */
    bool reads_packet_start;  /* a check does, so the steps must see the same packet */
    bool reads_message_start; /* the same, unless the rule turns out to have a transaction */
    bool has_base64_decode;
    unsigned decode_step; /* its place among the steps */
    bool only_tests_app;  /* so far its only check is app-layer-protocol */
    uint8_t reads[NIDSD_STATE_COUNT];
    uint8_t writes[NIDSD_STATE_COUNT];
    struct nidsd_check *last_check;
    enum nidsd_scope last_check_scope;
    struct nidsd_check *last_script;
    struct nidsd_effect *last_effect;
    struct nidsd_file_tests *file_tests;
    struct nidsd_slice value_names[NIDSD_MAX_VALUES];
    uint16_t value_steps[NIDSD_MAX_VALUES]; /* which step extracts each */
    unsigned value_count;
    unsigned set_finding_count;
    uint32_t values_read; /* by the operands of the step that is being parsed */

    const struct nidsd_buffer *sticky; /* NULL for the payload */
    uint8_t sticky_direction;
    int sticky_section; /* -1 until the sticky buffer has its first step */
    struct nidsd_content *last_content;
    unsigned last_content_step;
    bool last_content_moved; /* by a modifier such as http_uri */
    unsigned section_count;
    unsigned step_count;
    int leading_step; /* the last that a relative step can follow, or -1 */
    size_t metadata_length;
    size_t references_length;

    /* From here on, only what the counts above cover is initialised. */
    char metadata[NIDSD_MAX_LABELS];
    char references[NIDSD_MAX_LABELS];
    struct nidsd_section sections[NIDSD_MAX_SECTIONS];
    struct nidsd_draft_step steps[NIDSD_MAX_STEPS];
};

/* Unless they say otherwise, these return false or NULL with the draft's error filled in. */

__attribute__((format(printf, 2, 3))) bool nidsd_draft_invalid(struct nidsd_draft *draft,
                                                               const char *format, ...);
__attribute__((format(printf, 2, 3))) bool nidsd_draft_unsupported(struct nidsd_draft *draft,
                                                                   const char *format, ...);
/* "'VALUE' is not valid", with the keyword's example. */
bool nidsd_draft_bad_value(struct nidsd_draft *draft, struct nidsd_slice value);

/* "PART is Snort 3's syntax", in a rule that is read as another dialect. */
bool nidsd_draft_snort3(struct nidsd_draft *draft, const char *part);

/* A copy that lasts as long as the rules. */
void *nidsd_draft_keep(struct nidsd_draft *draft, const void *data, size_t size);
char *nidsd_draft_text(struct nidsd_draft *draft, struct nidsd_slice text);

/* These four keep a copy of the data. */
bool nidsd_draft_script(struct nidsd_draft *draft, nidsd_check_fn *match, const void *data,
                        size_t size);
bool nidsd_draft_check(struct nidsd_draft *draft, enum nidsd_scope scope, nidsd_check_fn *match,
                       const void *data, size_t size);
bool nidsd_draft_effect(struct nidsd_draft *draft, nidsd_effect_fn *apply, const void *data,
                        size_t size);
/*
 * Adds a step to the named buffer. With NULL it goes to the sticky buffer or, if there is none, to
 * the payload; "follows" then sends it to the buffer of the step before instead. Returns the copy.
 */
void *nidsd_draft_step(struct nidsd_draft *draft, const char *buffer_name, bool follows,
                       struct nidsd_step step, size_t size);

/* Ties the rule to one protocol, and to at least these stages; NIDSD_NEVER rules a direction out.
 */
bool nidsd_draft_stage(struct nidsd_draft *draft, enum nidsd_app_id app, uint8_t to_server,
                       uint8_t to_client);
/* The same for the stage that a hook names, as in "tls:client_hello_done". */
bool nidsd_draft_hook(struct nidsd_draft *draft, enum nidsd_app_id app, struct nidsd_slice name);
/* The same for every protocol that has the field. */
void nidsd_draft_field_stages(struct nidsd_draft *draft, const struct nidsd_buffer *buffer,
                              unsigned direction);
/* For a check on a field: ties the rule to the protocols that have it, and to its stages. */
bool nidsd_draft_tests_field(struct nidsd_draft *draft, const struct nidsd_buffer *buffer);
/* Tells a protocol that some rule reads this field, for a check that goes round the getters. */
void nidsd_draft_want_field(struct nidsd_draft *draft, enum nidsd_app_id app, const char *name);

/* The one buffer with this name and transforms; "model" says what it is, if it is new. */
const struct nidsd_buffer *nidsd_draft_buffer(struct nidsd_draft *draft,
                                              const struct nidsd_buffer *model);
const struct nidsd_buffer *nidsd_draft_field_buffer(struct nidsd_draft *draft,
                                                    struct nidsd_slice name);
/* Makes it the buffer of the steps that follow. NULL goes back to the payload. */
bool nidsd_draft_stick(struct nidsd_draft *draft, const struct nidsd_buffer *buffer);
/* Changes the sticky buffer for the steps that follow. Keeps a copy of the data. */
bool nidsd_draft_transform(struct nidsd_draft *draft, struct nidsd_slice value,
                           nidsd_transform_fn *apply, const void *data, size_t size);
/* Keeps the rule to single packets with a payload, whose start a check reads. */
void nidsd_draft_read_packet_start(struct nidsd_draft *draft);
/* Demands that the sticky buffer is not empty. */
bool nidsd_draft_presence(struct nidsd_draft *draft);
const struct nidsd_buffer *nidsd_draft_snort_files(struct nidsd_draft *draft);
/* The position of the section for a buffer, or for the sticky one if NULL; -1 on failure. */
int nidsd_draft_section(struct nidsd_draft *draft, const struct nidsd_buffer *buffer);

/* The id of a flowbit or the like, noting that this rule reads or writes it; -1 on failure. */
int64_t nidsd_draft_variable(struct nidsd_draft *draft, enum nidsd_state_kind kind,
                             struct nidsd_slice name, bool writes);
/* The id of one that some rule names, or NIDSD_MAP_NONE. */
uint32_t nidsd_rules_variable(const struct nidsd_rules *rules, enum nidsd_state_kind kind,
                              struct nidsd_slice name);
/* Names a value that the next step extracts. Returns its slot, or -1. */
int nidsd_draft_declare_value(struct nidsd_draft *draft, struct nidsd_slice name);
/* A number within the limits, or the name of an extracted value. */
bool nidsd_draft_operand(struct nidsd_draft *draft, struct nidsd_slice text, int64_t least,
                         int64_t most, struct nidsd_operand *operand);
bool nidsd_draft_number(struct nidsd_draft *draft, struct nidsd_slice text, uint64_t most,
                        uint64_t *number);

/* Bytes as content writes them, without the quotes. */
bool nidsd_draft_needle(struct nidsd_draft *draft, struct nidsd_slice text,
                        struct nidsd_needle *needle);
/* Adds a content to the named buffer, as a keyword that stands for one does. */
bool nidsd_draft_content(struct nidsd_draft *draft, const char *buffer_name,
                         const struct nidsd_content *content);
/* An enum nidsd_app_id by its name, or -1. */
int nidsd_draft_app(struct nidsd_draft *draft, struct nidsd_slice name);

bool nidsd_draft_header(struct nidsd_draft *draft, struct nidsd_slice text);
struct nidsd_rule *nidsd_draft_finish(struct nidsd_draft *draft);

/* Takes an action that only Snort has. False, with no error, if the word is none of them. */
bool nidsd_draft_snort_action(struct nidsd_draft *draft, struct nidsd_slice word);
/* Checks the action against the options, before the rule's phase is chosen. */
bool nidsd_draft_finish_action(struct nidsd_draft *draft);

/* Takes what follows a header's protocol. Snort 3 may leave out the two ports. */
bool nidsd_header_limits_ports(struct nidsd_slice ends);
/* Takes a service in the place of the header's protocol. */
bool nidsd_draft_service_header(struct nidsd_draft *draft, struct nidsd_slice name);
/* For a rule with file_data whose ports are those of a protocol in which no files are found. */
void nidsd_draft_warn_of_unseen_files(struct nidsd_draft *draft);
/* Settles the services and directions of a Snort 3 rule, once it has its sections. */
bool nidsd_draft_finish_snort3(struct nidsd_draft *draft);

/* For explaining a rule: what a test read. */

/* Negative unless the check compares a number in a header, and the packet has it. */
int64_t nidsd_check_header_number(const struct nidsd_check *check,
                                  const struct nidsd_packet *packet);
/* False unless it is byte_test or byte_jump, and has a number to read. *end is just after that. */
bool nidsd_step_read_number(const struct nidsd_step *step, const struct nidsd_match *match,
                            const struct nidsd_view *view, size_t cursor, uint64_t *value,
                            size_t *end);
/* NULL unless it is dataset or datarep. *score is negative unless that is what it compares. */
const char *nidsd_step_dataset_lack(const struct nidsd_step *step, const struct nidsd_view *view,
                                    int *score);

enum {
    NIDSD_ADDRESS_FACT_SIZE = 48
};

/* False unless it is iprep or geoip, and tests that side. The fact reads as in "is in DE". */
bool nidsd_check_address_fact(const struct nidsd_check *check, const struct nidsd_packet *packet,
                              unsigned side, char fact[NIDSD_ADDRESS_FACT_SIZE]);

/* Values. */

/* Up to a semicolon without a backslash before it, which with "quotes" must be outside quotes. */
struct nidsd_slice nidsd_next_option(struct nidsd_slice *rest, bool quotes);
/* Whether it is a word such as nocase, which Snort 3 puts after a comma. */
bool nidsd_is_content_modifier(struct nidsd_slice name);
/* Cuts a value after its closing quote, and returns what follows a comma there. */
struct nidsd_slice nidsd_value_take_modifiers(struct nidsd_slice *value);

/* The next comma-separated item, trimmed. */
static inline struct nidsd_slice nidsd_value_item(struct nidsd_slice *rest)
{
    return nidsd_slice_trim(nidsd_slice_split(rest, ','));
}

/* The next word; *rest is trimmed. */
struct nidsd_slice nidsd_value_word(struct nidsd_slice *rest);
/* Takes a leading "!" off. */
bool nidsd_value_negated(struct nidsd_slice *value);
/* Takes the quotes off, if it has them. */
bool nidsd_value_unquote(struct nidsd_slice *value);
