/*
 * An "eve-log" output with the filetype "kafka". On its way to the destination, a record is a line
 * of its key, a tab, and its JSON. The key is empty if the record has no flow.
 */
#pragma once

#include "output/destinations/destination.h"

/* In a build without librdkafka, creating it fails. */
extern const struct nidsd_destination nidsd_destination_kafka;
