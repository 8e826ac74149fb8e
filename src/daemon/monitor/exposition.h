/* Writes Prometheus's text format. The samples of a family must follow it directly. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum {
    NIDSD_MAX_LABELS = 3,
    NIDSD_METRIC_NAME_SIZE = 96,
};

struct nidsd_exposition {
    FILE *out;
    char name[NIDSD_METRIC_NAME_SIZE]; /* of the family in hand */
};

/* Those without a name are left out. Values may be hostile. */
struct nidsd_labels {
    struct {
        const char *name;
        const char *value;
    } items[NIDSD_MAX_LABELS];
};

#define NIDSD_LABELS(...) (&(struct nidsd_labels){ { __VA_ARGS__ } })

/*
 * The name is the two parts joined, with an underscore for each dot. One that ends in "_total" is a
 * counter's, and any other a gauge's.
 */
void nidsd_expose_family(struct nidsd_exposition *page, const char *prefix, const char *name,
                         const char *help);
/* The labels may be NULL. */
void nidsd_expose(struct nidsd_exposition *page, const struct nidsd_labels *labels, uint64_t value);
void nidsd_expose_seconds(struct nidsd_exposition *page, const struct nidsd_labels *labels,
                          uint64_t microseconds);
