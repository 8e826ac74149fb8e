/* From an output's settings to librdkafka's properties. */
#pragma once

#include "output/kafka/library.h"
#include "output/section.h"

/* The caller destroys the result. NULL fills *err, which never has the value of a property. */
rd_kafka_conf_t *nidsd_kafka_properties(const struct nidsd_rdkafka *library,
                                        const struct nidsd_list_item *section,
                                        struct nidsd_error *err);
/* How much of one of the library's messages can be shown without quoting a secret. */
int nidsd_kafka_harmless_length(const char *message);
