/* FTP's control connection: a transaction is a command with its replies, or a reply without one. */
#pragma once

#include "flow/expectations.h"
#include "proto/ftp/commands.h"
#include "proto/protocol.h"

enum {
    NIDSD_FTP_STAGE_DONE = 1,
    NIDSD_FTP_FIELD_COUNT = 8,
    NIDSD_FTP_CODE_LENGTH = 3,
};

enum nidsd_ftp_event {
    NIDSD_FTP_REQUEST_TOO_LONG,
    NIDSD_FTP_RESPONSE_TOO_LONG,
    NIDSD_FTP_TOO_MANY_TRANSACTIONS,
    NIDSD_FTP_FILE_BEFORE_PORT,
    NIDSD_FTP_FILE_WITHOUT_NAME,
    NIDSD_FTP_TOO_MANY_PRELIMINARY,
};

/* Where the next value of the replies is, so that reading them all takes one pass. */
struct nidsd_ftp_bookmark {
    uint32_t index;
    uint32_t offset;
    uint8_t part;
};

struct nidsd_ftp_tx {
    struct nidsd_tx head;
    const struct nidsd_ftp_command *command; /* NULL if it is unknown, or was not seen */
    struct nidsd_bytes argument;
    struct nidsd_bytes replies; /* the lines, each with a line feed after it */
    struct nidsd_ftp_bookmark bookmark;
    uint32_t preliminary_count;
    struct nidsd_rendezvous channel; /* the one that is free for a transfer, if this is refused */
    uint16_t port;                   /* of the one that it sets up */
    bool command_truncated;
    bool reply_truncated;
    bool answered;
    bool abandoned; /* no more of its answer will come */
    bool is_bounce;
};

/* One line of either direction, without its end. */
struct nidsd_ftp_line {
    struct nidsd_slice text;
    bool truncated;
};

struct nidsd_ftp_session {
    /* The commands that wait for an answer are this one and those after it that are not done. */
    struct nidsd_ftp_tx *oldest;
    uint32_t waiting;
    struct nidsd_ftp_tx *answering;           /* has the first lines of a reply of several */
    uint8_t open_code[NIDSD_FTP_CODE_LENGTH]; /* of that reply */
    bool in_reply;
    bool heard[2];       /* by direction: it has sent a line */
    bool client_went_on; /* a command has come since that reply began */
    bool owes_result;    /* the next reply ends a command whose transaction is over */

    struct nidsd_rendezvous channel; /* the latest data channel; with port 0 if there is none */
    bool channel_is_used;            /* by a transfer command, even one that was refused */
    bool channel_has_note;

    uint32_t searched[2]; /* unconsumed bytes that are known to hold no line feed */
    bool in_long_line[2];
    bool after_gap[2];
};

/* Whether records and rules know its command. */
static inline bool nidsd_ftp_is_named(const struct nidsd_ftp_tx *tx)
{
    return tx->command && !tx->command->unnamed;
}

static inline enum nidsd_ftp_kind nidsd_ftp_kind_of(const struct nidsd_ftp_tx *tx)
{
    return tx && tx->command ? tx->command->kind : NIDSD_FTP_PLAIN;
}

static inline bool nidsd_ftp_starts_with_code(struct nidsd_slice line)
{
    return line.length >= NIDSD_FTP_CODE_LENGTH && nidsd_is_digit(line.data[0]) &&
           nidsd_is_digit(line.data[1]) && nidsd_is_digit(line.data[2]);
}

/* Whether the line is a code, alone or with a space after it, as the last of a reply is. */
static inline bool nidsd_ftp_is_last_line(struct nidsd_slice line)
{
    return nidsd_ftp_starts_with_code(line) &&
           (line.length == NIDSD_FTP_CODE_LENGTH || line.data[NIDSD_FTP_CODE_LENGTH] == ' ');
}

/* control.c */

void nidsd_ftp_take_command(struct nidsd_parser *parser, struct nidsd_ftp_line line);
void nidsd_ftp_take_reply(struct nidsd_parser *parser, struct nidsd_ftp_line line);
/* Whether the client may start TLS now, though no consent was seen, as the server is not. */
bool nidsd_ftp_may_start_tls(const struct nidsd_parser *parser);
/* After the last whole line that has come so far. */
void nidsd_ftp_pause_reply(struct nidsd_parser *parser);
/* Ends the transactions that wait for an answer, but for the latest few. */
void nidsd_ftp_abandon(struct nidsd_parser *parser, uint32_t spared);
void nidsd_ftp_release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx);

/* fields.c */

extern const struct nidsd_field nidsd_ftp_fields[NIDSD_FTP_FIELD_COUNT];
bool nidsd_ftp_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json);
