/* Builds TLS messages and certificates for tests, with their lengths filled in. */
#pragma once

#include "base/slice.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
#define JOIN(...) \
    tls_join((struct nidsd_slice[]){ __VA_ARGS__ }, \
             NIDSD_COUNT_OF(((struct nidsd_slice[]){ __VA_ARGS__ })))

/* All results last until tls_builder_release(), which fits cmocka's teardown. */
int tls_builder_release(void **state);

struct nidsd_slice tls_join(const struct nidsd_slice *parts, size_t count);
/* The content after its length, which has this many bytes. */
struct nidsd_slice tls_vector(size_t width, struct nidsd_slice content);
struct nidsd_slice tls_record(uint8_t type, struct nidsd_slice body);
struct nidsd_slice tls_message(uint8_t type, struct nidsd_slice body);
struct nidsd_slice tls_extension(uint16_t type, struct nidsd_slice data);
struct nidsd_slice tls_server_name(const char *name);
struct nidsd_slice tls_client_hello(const char *session_id, struct nidsd_slice extensions);
struct nidsd_slice tls_server_hello(const char *session_id, struct nidsd_slice extensions);

struct nidsd_slice tls_der(uint8_t tag, struct nidsd_slice content);
struct nidsd_slice tls_attribute(struct nidsd_slice oid, uint8_t tag, struct nidsd_slice value);
/* Issued by "CN=Test CA" with serial 00:AB, from 2020 until a UTCTime or a GeneralizedTime. */
struct nidsd_slice tls_certificate(const char *common_name, const char *not_after,
                                   struct nidsd_slice alt_names);
/* A Certificate message with such a one, valid until 2050, and a second that is only "more". */
struct nidsd_slice tls_chain(const char *common_name);
