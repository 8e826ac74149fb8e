/* The "sqlite" output: EVE's alerts, on their way to the alert database. */
#pragma once

#include "output/destinations/destination.h"

/* In a build without SQLite, creating it fails. */
extern const struct nidsd_destination nidsd_destination_sqlite;
