/* What logs.c opens and logger.c feeds. Nothing else includes this. */
#pragma once

#include "base/vector.h"
#include "output/logs.h"
#include "output/writer.h"

struct nidsd_output {
    const struct nidsd_format *format;
    struct nidsd_list_item section;
    struct nidsd_slice prefix; /* of each record */
    /* It has one of these two until it is finished, and from then on the figures. */
    struct nidsd_writer *writer;
    struct nidsd_store *store;
    struct nidsd_output_figures figures;
};

struct nidsd_logs {
    NIDSD_VECTOR(struct nidsd_output) outputs;
    const char *folder; /* NULL if settings are only checked */
    bool live;
    _Atomic uint32_t last_alert; /* its number; any logger takes the next */
    nidsd_log_listener *listener;
    void *user;
};
