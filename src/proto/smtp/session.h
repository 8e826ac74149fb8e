/*
 * The state of an SMTP connection. Replies come in the order of their commands, so two counts pair
 * them, however deep the pipeline is.
 */
#pragma once

#include "proto/smtp/transaction.h"

enum {
    NIDSD_SMTP_MAX_LINE = 4096 /* of a command or reply; the rest of a longer one is passed over */
};

enum nidsd_smtp_mode {
    NIDSD_SMTP_IN_COMMANDS,
    NIDSD_SMTP_IN_DATA,
    NIDSD_SMTP_IN_CHUNK, /* of BDAT */
};

struct nidsd_smtp_session {
    struct nidsd_smtp_tx *current; /* the one that the client adds to */
    struct nidsd_smtp_tx *awaited; /* the oldest that the server has not finished with */
    uint64_t commands;
    uint64_t replies;       /* never more than "commands" */
    uint64_t tls_command;   /* the number of a STARTTLS that has had no reply */
    uint64_t client_offset; /* of the first byte that is not consumed */

    struct nidsd_bytes helo;
    uint32_t recipient_count; /* these two are of all open transactions */
    uint32_t recipient_bytes;

    /* The message that is being sent. */
    struct nidsd_mime *mime;
    struct nidsd_file *raw_file;
    uint64_t chunk_left;
    bool in_message; /* also between its chunks */
    bool last_chunk;
    bool data_began;
    bool has_frame; /* an open one, which only a call for the client's bytes can close */
    bool mid_line;
    bool message_has_gap;
    bool answered_early; /* the server spoke while the message was still open */

    uint8_t mode;       /* enum nidsd_smtp_mode */
    bool skips_line[2]; /* by direction: the start of this line has been dealt with, or lost */
    bool has_helo;
    bool greeted;
    bool has_gap;      /* in either direction, so the counts may be off */
    bool server_heard; /* since the start, or since its last gap */
    bool awaits_credentials;
};

/* smtp.c */

/* The current transaction, which is made if there is none. NULL for want of memory. */
struct nidsd_smtp_tx *nidsd_smtp_current(struct nidsd_parser *parser);
/* The client has no more to add to the current transaction. The latest command's reply ends it. */
void nidsd_smtp_end_request(struct nidsd_parser *parser);
/* Ends the transactions whose last command has had its reply. */
void nidsd_smtp_end_answered(struct nidsd_parser *parser);
/* What is not consumed is TLS. */
void nidsd_smtp_start_tls(struct nidsd_parser *parser);

struct nidsd_smtp_line {
    struct nidsd_slice text; /* without its end */
    uint64_t offset;
    size_t length; /* with it */
    bool truncated;
};

/* commands.c and replies.c */

void nidsd_smtp_read_command(struct nidsd_parser *parser, const struct nidsd_smtp_line *line);
void nidsd_smtp_read_reply(struct nidsd_parser *parser, const struct nidsd_smtp_line *line);

/* message.c */

void nidsd_smtp_begin_data(struct nidsd_parser *parser);
void nidsd_smtp_begin_chunk(struct nidsd_parser *parser, uint64_t size, bool last);
/* Returns how many bytes it took, which is none if it needs more. */
size_t nidsd_smtp_read_message(struct nidsd_parser *parser, struct nidsd_slice input);
/* Of a message that ended without its dot. */
void nidsd_smtp_close_data_frame(struct nidsd_parser *parser);
void nidsd_smtp_message_gap(struct nidsd_parser *parser, uint64_t length);
/* Goes back to commands. The transaction stays open. */
void nidsd_smtp_end_message(struct nidsd_parser *parser, enum nidsd_file_state state);

/* copy.c */

void nidsd_smtp_copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from);
void nidsd_smtp_copy_state(struct nidsd_copy *copy);

/* fields.c and eve.c */

extern const struct nidsd_field nidsd_smtp_fields[NIDSD_SMTP_FIELD_COUNT];

bool nidsd_smtp_describe(struct nidsd_parser *parser, struct nidsd_tx *base,
                         const struct nidsd_describe *how, struct nidsd_json *json);
void *nidsd_smtp_log_options(const struct nidsd_settings *settings, const char *prefix,
                             struct nidsd_error *err);
