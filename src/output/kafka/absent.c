/* For a build without librdkafka. */
#include "base/error.h"
#include "output/kafka/kafka.h"

static void *refuse(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                    "this build has no Kafka output; install librdkafka-dev and build again");
    return NULL;
}

const struct nidsd_destination nidsd_destination_kafka = { .create = refuse };
