/*
 * What programs built against earlier releases rely on. Add to it, and never change a line: a
 * header that disagrees with it does not compile.
 */
#include <nidsd/nidsd.h>

#define VALUE(name, value) _Static_assert((name) == (value), #name " has changed")
#define MEMBER(type, name, offset, size) \
    VALUE(offsetof(struct type, name), offset); \
    VALUE(sizeof(((struct type *)0)->name), size)

VALUE(NIDSD_ERR_MEMORY, 1);
VALUE(NIDSD_ERR_INVALID, 2);
VALUE(NIDSD_ERR_UNSUPPORTED, 3);
VALUE(NIDSD_ERR_SYSTEM, 4);
VALUE(NIDSD_TEXT_RULES, 0);
VALUE(NIDSD_TEXT_CLASSIFICATIONS, 1);
VALUE(NIDSD_TEXT_REFERENCES, 2);
VALUE(NIDSD_TEXT_THRESHOLDS, 3);
VALUE(NIDSD_LOAD_OK, 0);
VALUE(NIDSD_LOAD_WARNING, 1);
VALUE(NIDSD_LOAD_UNSUPPORTED, 2);
VALUE(NIDSD_LOAD_MALFORMED, 3);
VALUE(NIDSD_DATA_OF_RULES, 0);
VALUE(NIDSD_DATA_OF_SETTINGS, 1);
VALUE(NIDSD_DATA_STATE, 2);
VALUE(NIDSD_VERDICT_PASS, 0);
VALUE(NIDSD_VERDICT_DROP, 1);
VALUE(NIDSD_HINT_CHECKSUM_GOOD, 1);
VALUE(NIDSD_REQUEST_REJECT_SOURCE, 1);
VALUE(NIDSD_REQUEST_REJECT_DESTINATION, 2);
VALUE(NIDSD_REQUEST_BYPASS, 4);
VALUE(NIDSD_EVENT_ALERT, 0);
VALUE(NIDSD_EVENT_TRANSACTION, 1);
VALUE(NIDSD_EVENT_FLOW, 2);
VALUE(NIDSD_EVENT_ANOMALY, 3);
VALUE(NIDSD_EVENT_DROP, 4);
VALUE(NIDSD_EVENT_PACKET, 5);
VALUE(NIDSD_EVENT_FILE, 6);
VALUE(NIDSD_EVENT_STORE, 7);
VALUE(NIDSD_EVENT_ROW, 8);
VALUE(NIDSD_NUMBER_IP_PROTOCOL, 0);
VALUE(NIDSD_NUMBER_SOURCE_PORT, 1);
VALUE(NIDSD_NUMBER_DESTINATION_PORT, 2);
VALUE(NIDSD_NUMBER_FRAME, 3);
VALUE(NIDSD_NUMBER_FLOW_ID, 4);
VALUE(NIDSD_NUMBER_PACKETS_TO_SERVER, 5);
VALUE(NIDSD_NUMBER_PACKETS_TO_CLIENT, 6);
VALUE(NIDSD_NUMBER_BYTES_TO_SERVER, 7);
VALUE(NIDSD_NUMBER_BYTES_TO_CLIENT, 8);
VALUE(NIDSD_NUMBER_GID, 9);
VALUE(NIDSD_NUMBER_REV, 10);
VALUE(NIDSD_NUMBER_PRIORITY, 11);
VALUE(NIDSD_NUMBER_BLOCKED, 12);
VALUE(NIDSD_LABEL_APP_PROTOCOL, 0);
VALUE(NIDSD_LABEL_ACTION, 1);
VALUE(NIDSD_LABEL_CATEGORY, 2);
VALUE(NIDSD_LABEL_ANOMALY, 3);
VALUE(NIDSD_REJECT_SIZE, 1536);
VALUE(NIDSD_MATCHER_GROUPS, 64);
VALUE(NIDSD_MAX_PATTERNS, 4194304);
VALUE(NIDSD_MAX_PATTERN_LENGTH, 8192);
VALUE(NIDSD_MAX_PATTERN_BYTES, 268435456);
VALUE(NIDSD_PATTERN_NOCASE, 1);

#if __SIZEOF_POINTER__ == 8
VALUE(sizeof(struct nidsd_error), 512);
MEMBER(nidsd_error, code, 0, 4);
MEMBER(nidsd_error, text, 4, 508);

VALUE(sizeof(struct nidsd_frame), 64);
MEMBER(nidsd_frame, data, 0, 8);
MEMBER(nidsd_frame, captured, 8, 4);
MEMBER(nidsd_frame, length, 12, 4);
MEMBER(nidsd_frame, time_ns, 16, 8);
MEMBER(nidsd_frame, number, 24, 8);
MEMBER(nidsd_frame, link_type, 32, 2);
MEMBER(nidsd_frame, verdict, 34, 1);
MEMBER(nidsd_frame, requests, 35, 1);
MEMBER(nidsd_frame, hints, 36, 1);
MEMBER(nidsd_frame, interface, 37, 1);

VALUE(sizeof(struct nidsd_pattern), 24);
MEMBER(nidsd_pattern, bytes, 0, 8);
MEMBER(nidsd_pattern, length, 8, 4);
MEMBER(nidsd_pattern, flags, 12, 4);
MEMBER(nidsd_pattern, groups, 16, 8);
#endif

typedef void nidsd_load_callback(void *user, enum nidsd_load_outcome outcome, const char *message);
typedef bool nidsd_data_sink(void *user, const void *bytes, size_t length);
typedef bool nidsd_data_reader(void *user, enum nidsd_data_place place, const char *name,
                               const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                               struct nidsd_error *err);
typedef bool nidsd_country_finder(void *user, const uint8_t *address, size_t length,
                                  char country[2]);
typedef void nidsd_event_callback(void *user, const struct nidsd_event *event);
typedef void nidsd_hit_callback(void *user, uint32_t pattern, size_t end);

/* NOLINTBEGIN(readability-redundant-declaration) */

/* NIDSD_0.1 */
const char *nidsd_version(void);
struct nidsd_settings *nidsd_settings_new(void);
bool nidsd_settings_set(struct nidsd_settings *settings, const char *key, const char *value,
                        struct nidsd_error *err);
void nidsd_settings_free(struct nidsd_settings *settings);
struct nidsd_ruleset *nidsd_ruleset_new(const struct nidsd_settings *settings,
                                        nidsd_load_callback *callback, void *user,
                                        struct nidsd_error *err);
bool nidsd_ruleset_add(struct nidsd_ruleset *ruleset, enum nidsd_text_kind kind, const char *name,
                       const char *text, size_t length, struct nidsd_error *err);
bool nidsd_ruleset_compile(struct nidsd_ruleset *ruleset, struct nidsd_error *err);
size_t nidsd_ruleset_count(const struct nidsd_ruleset *ruleset, enum nidsd_load_outcome outcome);
void nidsd_ruleset_free(struct nidsd_ruleset *ruleset);
void nidsd_ruleset_time_scripts(struct nidsd_ruleset *ruleset, uint64_t (*now)(void));
bool nidsd_ruleset_read_data(struct nidsd_ruleset *ruleset, nidsd_data_reader *reader, void *user,
                             struct nidsd_error *err);
void nidsd_ruleset_find_countries(struct nidsd_ruleset *ruleset, nidsd_country_finder *finder,
                                  void *user);
const char *nidsd_ruleset_state(const struct nidsd_ruleset *ruleset, size_t index,
                                uint64_t *changes);
bool nidsd_ruleset_write_state(const struct nidsd_ruleset *ruleset, size_t index,
                               nidsd_data_sink *sink, void *user, struct nidsd_error *err);
enum nidsd_event_type nidsd_event_type(const struct nidsd_event *event);
uint64_t nidsd_event_time_ns(const struct nidsd_event *event);
uint32_t nidsd_event_sid(const struct nidsd_event *event);
const char *nidsd_event_message(const struct nidsd_event *event);
const struct nidsd_frame *nidsd_event_frame(const struct nidsd_event *event);
size_t nidsd_event_addresses(const struct nidsd_event *event, uint8_t source[16],
                             uint8_t destination[16]);
uint64_t nidsd_event_number(const struct nidsd_event *event, enum nidsd_number which);
const char *nidsd_event_label(const struct nidsd_event *event, enum nidsd_label which);
bool nidsd_event_write_transaction(const struct nidsd_event *event, nidsd_data_sink *sink,
                                   void *user);
struct nidsd_worker *nidsd_worker_new(const struct nidsd_ruleset *ruleset, unsigned workers,
                                      nidsd_event_callback *callback, void *user,
                                      struct nidsd_error *err);
bool nidsd_worker_subscribe(struct nidsd_worker *worker, enum nidsd_event_type type,
                            const char *protocol);
void nidsd_worker_inspect(struct nidsd_worker *worker, struct nidsd_frame *frames, size_t count);
void nidsd_worker_tick(struct nidsd_worker *worker, uint64_t time_ns);
void nidsd_worker_flush(struct nidsd_worker *worker);
void nidsd_worker_free(struct nidsd_worker *worker);
struct nidsd_ruleset *nidsd_ruleset_new_successor(const struct nidsd_ruleset *predecessor,
                                                  const struct nidsd_settings *settings,
                                                  nidsd_load_callback *callback, void *user,
                                                  struct nidsd_error *err);
struct nidsd_switchover *nidsd_switchover_new(struct nidsd_worker *worker,
                                              const struct nidsd_ruleset *successor,
                                              struct nidsd_error *err);
void nidsd_switchover_commit(struct nidsd_switchover *switchover);
void nidsd_switchover_free(struct nidsd_switchover *switchover);
uint32_t nidsd_frame_hash(const struct nidsd_ruleset *ruleset, const struct nidsd_frame *frame);
size_t nidsd_frame_reject(const struct nidsd_ruleset *ruleset, const struct nidsd_frame *frame,
                          enum nidsd_frame_request request, uint8_t answer[NIDSD_REJECT_SIZE]);
const char *nidsd_counter_name(size_t index);
uint64_t nidsd_worker_counter(const struct nidsd_worker *worker, size_t index);
struct nidsd_matcher *nidsd_matcher_new(const char *name, const struct nidsd_pattern *patterns,
                                        size_t count, struct nidsd_error *err);
size_t nidsd_matcher_memory(const struct nidsd_matcher *matcher);
void nidsd_matcher_free(struct nidsd_matcher *matcher);
struct nidsd_scanner *nidsd_scanner_new(const struct nidsd_matcher *matcher,
                                        struct nidsd_error *err);
void nidsd_scanner_scan(struct nidsd_scanner *scanner, unsigned group, const void *data,
                        uint32_t length, nidsd_hit_callback *callback, void *user);
void nidsd_scanner_free(struct nidsd_scanner *scanner);

/* NOLINTEND(readability-redundant-declaration) */
