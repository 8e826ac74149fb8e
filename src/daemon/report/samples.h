/* A few whole alerts: one of every rule before a second of any, and the gravest first. */
#pragma once

#include "daemon/report/alert.h"

enum {
    NIDSD_MAX_SAMPLES = 50,
    NIDSD_CONTEXT_ITEMS = 6,
    NIDSD_ENDPOINT_SIZE = 64,
};

struct nidsd_sample_context {
    const char *label;
    char text[NIDSD_MESSAGE_SIZE];
};

struct nidsd_alert_sample {
    struct nidsd_logged_alert alert; /* without its record */
    uint64_t turn;                   /* its number among the alerts of its rule */
    uint64_t arrival;
    char message[NIDSD_MESSAGE_SIZE];
    char protocol[16];
    char source[NIDSD_ENDPOINT_SIZE];
    char destination[NIDSD_ENDPOINT_SIZE];
    struct nidsd_sample_context context[NIDSD_CONTEXT_ITEMS];
    size_t context_count;
};

/* All zeros is an empty set. */
struct nidsd_alert_samples {
    struct nidsd_alert_sample items[NIDSD_MAX_SAMPLES];
    size_t count;
    size_t weakest; /* the next to be replaced */
    uint64_t offered;
};

void nidsd_alert_samples_offer(struct nidsd_alert_samples *samples,
                               const struct nidsd_logged_alert *alert, uint64_t turn);
/* Sorts them in that order, and then by time. */
void nidsd_alert_samples_finish(struct nidsd_alert_samples *samples);
