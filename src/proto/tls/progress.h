/* How a handshake went, beyond what rules can test. It is followed only for Zeek's ssl rows. */
#pragma once

#include "proto/protocol.h"
#include "proto/tls/hello.h"

enum {
    NIDSD_TLS_LONGEST_HISTORY = 40
};

struct nidsd_tls_progress {
    uint16_t group;     /* of the key exchange; 0 for none */
    uint8_t encrypting; /* a bit for each direction */
    uint8_t alert;      /* the last one in the clear */
    bool has_alert;
    bool client_sent_keys;
    bool key_was_pre_shared; /* which is how TLS 1.3 resumes */
    bool reported;           /* these two are the makers' own */
    uint8_t chains_reported; /* a bit for each direction */
    uint8_t history_length;
    char history[NIDSD_TLS_LONGEST_HISTORY]; /* Zeek's letters: the client's are capitals */
};

static inline bool nidsd_tls_is_established(const struct nidsd_tls_progress *progress)
{
    return progress->encrypting == 3;
}

/* These are for a session that has a progress, and note what the direction in hand has sent. */

/* Before the record layer acts on it. Application data may come in parts. */
void nidsd_tls_note_record(struct nidsd_parser *parser, uint8_t type, struct nidsd_slice body);
/* The body is empty unless the message was kept. */
void nidsd_tls_note_message(struct nidsd_parser *parser, uint8_t type, struct nidsd_slice body);
void nidsd_tls_note_server_hello(struct nidsd_parser *parser, const struct nidsd_tls_hello *hello);
/* A handshake record that rules pass over, as either end has changed its cipher. */
void nidsd_tls_note_late_handshake(struct nidsd_parser *parser, struct nidsd_slice record);
