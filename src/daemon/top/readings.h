/* The sensor's snapshots, and the rates between two. A figure that is missing or wrong reads as 0.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    NIDSD_TOP_HISTORY = 120
};

/* Start from all zeros. */
struct nidsd_readings {
    json_t *latest;                  /* or NULL */
    json_t *earlier;                 /* of the same run of the sensor; or NULL */
    double rates[NIDSD_TOP_HISTORY]; /* of packets, the latest first */
    size_t rate_count;
};

/* Keeps a reference. "continues" says that it came over the same connection as the last. */
void nidsd_readings_add(struct nidsd_readings *readings, json_t *snapshot, bool continues);
void nidsd_readings_release(struct nidsd_readings *readings);

/* A path is keys with a slash between them. An object reads as the sum of its numbers. */
json_t *nidsd_reading_at(const json_t *object, const char *path);
uint64_t nidsd_reading(const json_t *object, const char *path);
const char *nidsd_reading_text(const json_t *object, const char *path);

/* Each second, for a figure that the sensor and each worker have. Negative while unknown. */
double nidsd_readings_rate(const struct nidsd_readings *readings, const char *path);
double nidsd_readings_worker_rate(const struct nidsd_readings *readings, size_t worker,
                                  const char *path);
/* The share of its time that a thread was at work. */
double nidsd_readings_load(const struct nidsd_readings *readings, size_t thread);
