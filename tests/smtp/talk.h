/* Holds an SMTP conversation with the parser. */
#pragma once

#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

extern struct protocol_rig rig;

/* A session after the greeting and EHLO, in which all text is sent in pieces of this size. */
void talk_begin(size_t piece_size);
void talk_set(const char *name, const char *value);
void client(const char *text);
void server(const char *text);
/* MAIL, RCPT and DATA, with their replies. */
void talk_envelope(void);
/* A whole transaction. The message ends with a line's end. */
void talk_mail(const char *message);

const char *field(uint64_t id, const char *name, uint32_t index);
bool has_event(uint64_t id, const char *name);
bool is_complete(uint64_t id);
