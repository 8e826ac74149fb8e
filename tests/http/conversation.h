/* Shorthand for the HTTP tests, which each work on one connection at a time. */
#pragma once

#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define GET "GET /x HTTP/1.1\r\nHost: a\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
#define HTTP_TEST(test) cmocka_unit_test_setup_teardown(test, connection_open, connection_close)

extern struct protocol_rig rig;

int connection_open(void **state);
int connection_close(void **state);
void reconnect(void);
/* Changes one of the parser's settings, named by the last part of its key. */
void configure(const char *name, const char *value);

__attribute__((format(printf, 1, 2))) void client_sends(const char *format, ...);
__attribute__((format(printf, 1, 2))) void server_sends(const char *format, ...);
/* Sends the bytes "step" at a time. */
void send_in_steps(enum nidsd_direction direction, struct nidsd_slice bytes, size_t step);
void both_finish(void);

/* These give "(absent)" for a buffer that is not there, so that a failure prints both sides. */
const char *request_field(uint64_t tx, const char *name);
const char *response_field(uint64_t tx, const char *name);
#define ABSENT "(absent)"

bool raised(uint64_t tx, const char *event);
