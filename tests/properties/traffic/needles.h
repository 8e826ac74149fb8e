/* A rule for each form of needle in each place, and the needles that a conversation is given. */
#pragma once

#include "tests/properties/traffic/text.h"

enum place {
    IN_STREAM,
    IN_STREAM_TO_CLIENT,
    IN_HTTP_STREAM,
    IN_STREAM_OF_REQUEST,
    IN_URI,
    IN_HOST,
    IN_USER_AGENT,
    IN_COOKIE,
    IN_HEADERS,
    IN_REQUEST_BODY,
    IN_BODY_OF_POST,
    IN_UPLOAD,
    IN_UPLOAD_NAME,
    IN_LOCATION,
    IN_RESPONSE_BODY,
    IN_DOWNLOAD,
    IN_ANSWER_TO_REQUEST,
    IN_DOWNLOAD_AFTER_BIT,
    IN_HTTP2_URI,
    IN_HTTP2_USER_AGENT,
    IN_HTTP2_REQUEST_BODY,
    IN_HTTP2_DOWNLOAD,
    IN_SERVER_NAME,
    IN_CERTIFICATE,
    IN_DNS_QUERY,
    IN_DNS_ANSWER,
    IN_MAIL_FROM,
    IN_SUBJECT,
    IN_ATTACHMENT,
    IN_FTP_COMMAND,
    IN_FTP_REPLY,
    IN_FTP_FILE,
    IN_SMB_SHARE,
    IN_SMB_NAME,
    IN_SMB_WRITE,
    IN_SMB_READ,
    IN_STUB,
    IN_SSH_CLIENT,
    IN_SSH_SERVER,
    IN_SIP_URI,
    IN_SIP_RESPONSE,
    PLACES
};

enum {
    FORMS = 8,
    SIDS = PLACES * FORMS + 1,
    SHORT_SPAN = 40, /* fits a label of a domain name */
};

/* What the settings promise for a kind of body. */
struct body_limits {
    size_t minimum;
    size_t window;
    size_t limit;
};

struct limits {
    size_t look_back;
    struct body_limits bodies[2]; /* of HTTP, by direction */
    struct body_limits attachments;
    size_t depth;
};

struct planting {
    struct limits limits;
    enum place target; /* its first needle is the one that texts mark; PLACES for none */
    bool only_target;

    uint32_t target_sid;
    size_t target_length;
    uint8_t counts[SIDS]; /* of transactions with that needle; at most 1 for a stream */
};

/* The caller fills in the first three members, before it makes a conversation. */
extern struct planting planting;

/* All of them, or only the one with this sid. The caller frees the text. */
char *needle_rules(const char *action, uint32_t only_sid);
enum place place_of(uint32_t sid);
const char *place_name(enum place place);

/* A needle of at most this many bytes, or a word that is none. */
struct text needle(enum place place, size_t span);
/* Filler around one, which tends to lie where passes meet or the limit is reached. */
struct text body_with(enum place place, struct body_limits limits);
