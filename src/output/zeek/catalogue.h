/*
 * The layouts of the rows that have been written so far. Workers enter them, and the writer's
 * thread reads them. They are copies, because a script's kinds go with its rule set while rows
 * still wait.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/vector.h"

struct nidsd_zeek_layout {
    char *name;
    char *columns; /* the lines #fields and #types */
};

struct nidsd_zeek_catalogue {
    pthread_mutex_t lock;
    NIDSD_VECTOR(struct nidsd_zeek_layout) layouts;
};

/* The same texts get the same number. False for want of memory. */
bool nidsd_zeek_catalogue_enter(struct nidsd_zeek_catalogue *catalogue, const char *name,
                                const char *columns, uint32_t *number);
/* Its texts last as long as the catalogue. */
struct nidsd_zeek_layout nidsd_zeek_catalogue_get(struct nidsd_zeek_catalogue *catalogue,
                                                  uint32_t number);
void nidsd_zeek_catalogue_release(struct nidsd_zeek_catalogue *catalogue);
