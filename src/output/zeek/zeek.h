/*
 * Zeek's logs: one output, with one queue and one thread, and a file for each kind of row.
 * A record's variant is the number of its layout in the catalogue.
 */
#pragma once

#include "output/destinations/destination.h"

extern const struct nidsd_destination nidsd_destination_zeek;

/* For the state of that destination. Any thread may use the result. */
struct nidsd_zeek_catalogue *nidsd_zeek_catalogue_of(void *state);
