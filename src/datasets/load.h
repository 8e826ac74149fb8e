/* Fills a dataset from a file. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/source.h"

/* The first three in the order of their names in rules. */
enum nidsd_dataset_format {
    NIDSD_FORMAT_CSV,
    NIDSD_FORMAT_JSON,
    NIDSD_FORMAT_NDJSON,
    NIDSD_FORMAT_DIGESTS, /* a digest, and then anything: what md5sum prints */
};

struct nidsd_dataset_layout {
    enum nidsd_dataset_format format;
    /* Paths of keys with dots between them, for JSON; "" for none. */
    const char *value_key;
    const char *array_key;
    bool remove_key;
};

static inline bool nidsd_format_is_json(enum nidsd_dataset_format format)
{
    return format == NIDSD_FORMAT_JSON || format == NIDSD_FORMAT_NDJSON;
}

bool nidsd_dataset_load(struct nidsd_dataset *set, const struct nidsd_dataset_layout *layout,
                        struct nidsd_source *source, struct nidsd_error *err);

/* Shared by the formats. */

struct nidsd_dataset_loading {
    struct nidsd_dataset *set;
    const struct nidsd_dataset_layout *layout;
    uint8_t value_room[NIDSD_MAX_VALUE_TEXT];
    char context_room[NIDSD_MAX_VALUE];
};

/* Of two entries with one value, the first stays. */
enum nidsd_entry_outcome nidsd_dataset_take(struct nidsd_dataset *set, struct nidsd_slice value,
                                            const struct nidsd_dataset_note *note,
                                            struct nidsd_error *cause);
bool nidsd_dataset_load_json(struct nidsd_dataset_loading *loading, struct nidsd_source *source,
                             struct nidsd_error *err);
