/* librdkafka, loaded when it is asked for: linking it would cost every run time and memory. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <nidsd/nidsd.h>

/* Each is the library's name without "rd_kafka_". */
#define NIDSD_RDKAFKA_FUNCTIONS(X) \
    X(conf_destroy) \
    X(conf_dup) \
    X(conf_new) \
    X(conf_set) \
    X(conf_set_dr_msg_cb) \
    X(conf_set_error_cb) \
    X(conf_set_log_cb) \
    X(conf_set_opaque) \
    X(destroy) \
    X(err2str) \
    X(error_code) \
    X(error_destroy) \
    X(fatal_error) \
    X(new) \
    X(poll) \
    X(produceva) \
    X(purge)

struct nidsd_rdkafka {
#define X(name) __typeof__(rd_kafka_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    NIDSD_RDKAFKA_FUNCTIONS(X)
#undef X
};

/* The library stays loaded. */
bool nidsd_rdkafka_load(struct nidsd_rdkafka *library, struct nidsd_error *err);
