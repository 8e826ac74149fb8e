/* One mail transaction: an envelope, and what is kept of its message for rules and logs. */
#pragma once

#include "proto/file.h"

enum nidsd_smtp_stage {
    NIDSD_SMTP_STARTED,
    NIDSD_SMTP_DATA,
    NIDSD_SMTP_COMPLETE,
};

enum nidsd_smtp_field {
    NIDSD_SMTP_FIELD_PART = NIDSD_FILE_FIELD_COUNT,
    NIDSD_SMTP_FIELD_HELO,
    NIDSD_SMTP_FIELD_MAIL_FROM,
    NIDSD_SMTP_FIELD_RCPT_TO,
    NIDSD_SMTP_FIELD_URL,
    NIDSD_SMTP_FIELD_FROM,
    NIDSD_SMTP_FIELD_TO,
    NIDSD_SMTP_FIELD_CC,
    NIDSD_SMTP_FIELD_SUBJECT,
    NIDSD_SMTP_FIELD_DATE,
    NIDSD_SMTP_FIELD_MESSAGE_ID,
    NIDSD_SMTP_FIELD_X_MAILER,
    NIDSD_SMTP_FIELD_RECEIVED,
    NIDSD_SMTP_FIELD_COUNT,
};

enum nidsd_smtp_frame {
    NIDSD_SMTP_FRAME_COMMAND,
    NIDSD_SMTP_FRAME_DATA,
    NIDSD_SMTP_FRAME_REPLY,
};

/*
 * The second group is not in Suricata's anomaly records, so it is raised only for rules. The last
 * is never raised, but rules that name it load.
 */
/* clang-format off */
#define NIDSD_SMTP_EVENTS(X) \
    X(INVALID_REPLY) \
    X(INVALID_PIPELINED_SEQUENCE) \
    X(INVALID_BDAT) \
    X(NO_SERVER_WELCOME_MESSAGE) \
    X(TLS_REJECTED) \
    X(DATA_COMMAND_REJECTED) \
    X(DUPLICATE_FIELDS) \
    X(UNPARSABLE_CONTENT) \
    X(TRUNCATED_LINE) \
    X(MAX_RCPT_SIZE_EXCEEDED) \
    X(TOO_MANY_RECIPIENTS) \
    X(MIME_INVALID_QP) \
    X(MIME_LONG_LINE) \
    X(MIME_LONG_ENC_LINE) \
    X(MIME_LONG_HEADER_NAME) \
    X(MIME_LONG_HEADER_VALUE) \
    X(MIME_LONG_BOUNDARY) \
    X(MIME_LONG_FILENAME) \
    X(MIME_MAX_HEADERS) \
    X(MIME_MAX_URLS) \
    X(MIME_MAX_BOUNDARIES) \
    X(MIME_MAX_ATTACHMENTS) \
    X(MIME_TRUNCATED_HEADER_VALUE) \
    \
    X(UNABLE_TO_MATCH_REPLY_WITH_REQUEST) \
    X(MAX_COMMAND_LINE_LEN_EXCEEDED) \
    X(MAX_REPLY_LINE_LEN_EXCEEDED) \
    X(MIME_PARSE_FAILED) \
    X(MIME_MALFORMED_MSG) \
    X(MIME_INVALID_BASE64) \
    \
    X(BDAT_CHUNK_LEN_EXCEEDED) \
    X(FAILED_PROTOCOL_CHANGE)

#define X(name) NIDSD_SMTP_##name,
enum nidsd_smtp_event {
    NIDSD_SMTP_EVENTS(X)
    NIDSD_SMTP_EVENT_COUNT
};
#undef X
/* clang-format on */

/* The headers that rules or logs can show. */
enum nidsd_mail_header {
    NIDSD_MAIL_FROM,
    NIDSD_MAIL_TO,
    NIDSD_MAIL_CC,
    NIDSD_MAIL_REPLY_TO,
    NIDSD_MAIL_BCC,
    NIDSD_MAIL_MESSAGE_ID,
    NIDSD_MAIL_SUBJECT,
    NIDSD_MAIL_X_MAILER,
    NIDSD_MAIL_USER_AGENT,
    NIDSD_MAIL_RECEIVED,
    NIDSD_MAIL_X_ORIGINATING_IP,
    NIDSD_MAIL_IN_REPLY_TO,
    NIDSD_MAIL_REFERENCES,
    NIDSD_MAIL_IMPORTANCE,
    NIDSD_MAIL_PRIORITY,
    NIDSD_MAIL_SENSITIVITY,
    NIDSD_MAIL_ORGANIZATION,
    NIDSD_MAIL_CONTENT_MD5,
    NIDSD_MAIL_DATE,
    NIDSD_MAIL_HEADER_COUNT,
};

/* Strings, in the order in which they were added. All zeros is an empty list. */
struct nidsd_smtp_list {
    struct nidsd_bytes text;
    struct nidsd_bytes ends; /* of uint32_t */
};

struct nidsd_smtp_tx {
    struct nidsd_tx base;

    /* Commands by their number in the session, from 1; 0 for none. */
    uint64_t data_command; /* a DATA that has had no reply */
    uint64_t last_command; /* the one whose reply ends the transaction */

    bool has_client; /* if not, only replies were seen, and it is not logged */
    bool has_sender;
    bool has_email;
    bool starts_tls;
    bool has_body_md5;
    uint8_t body_md5[NIDSD_MD5_SIZE];
    uint8_t header_places[NIDSD_MAIL_HEADER_COUNT]; /* in "headers", from 1; 0 for none */

    struct nidsd_bytes sender;
    struct nidsd_bytes last_reply; /* only for rows */
    struct nidsd_smtp_list recipients;
    struct nidsd_smtp_list headers; /* the first of each name, but for Received */
    struct nidsd_smtp_list received;
    struct nidsd_smtp_list attachments;
    struct nidsd_smtp_list urls;
    struct nidsd_bytes parts; /* of struct nidsd_body */
};

static inline uint32_t nidsd_smtp_list_count(const struct nidsd_smtp_list *list)
{
    return list->ends.length / sizeof(uint32_t);
}

bool nidsd_smtp_list_add(struct nidsd_parser *parser, struct nidsd_smtp_list *list,
                         struct nidsd_slice value);
/* Empty if there is no such entry. */
struct nidsd_slice nidsd_smtp_list_at(const struct nidsd_smtp_list *list, uint32_t index);

/* -1 for a header that is not kept. */
int nidsd_mail_header_named(struct nidsd_slice name);
/* False if the message has none. Only Received has an index above 0. */
bool nidsd_mail_header(const struct nidsd_smtp_tx *tx, enum nidsd_mail_header header,
                       uint32_t index, struct nidsd_slice *value);

/* Takes the next of a header's addresses, which commas part except in quotes. It may be empty. */
struct nidsd_slice nidsd_mail_next_address(struct nidsd_slice *rest);

/* NULL if there is no such part. It moves when another is added. */
static inline struct nidsd_body *nidsd_smtp_part(const struct nidsd_smtp_tx *tx, uint32_t index)
{
    if (index >= tx->parts.length / sizeof(struct nidsd_body))
        return NULL;
    return (struct nidsd_body *)tx->parts.data + index;
}

bool nidsd_smtp_event_wanted(const struct nidsd_parser *parser, enum nidsd_smtp_event event);
/* Rules of either direction hear of it. */
void nidsd_smtp_event(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                      enum nidsd_smtp_event event);
/* Has rules look again, as a field has gained its value number "count". */
void nidsd_smtp_revise(struct nidsd_smtp_tx *tx, uint32_t count);
/* Takes the client's side to that stage, unless it is further. */
void nidsd_smtp_reach(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                      enum nidsd_smtp_stage stage);
void nidsd_smtp_tx_release(struct nidsd_pool *pool, struct nidsd_smtp_tx *tx);
