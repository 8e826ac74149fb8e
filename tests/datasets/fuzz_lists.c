/* The readers of lists. The first three bytes choose the format, the type and the cutting. */
#include "support/fuzz.h"

#include <stdlib.h>

#include "datasets/datasets.h"
#include "tests/datasets/memory_files.h"

enum {
    CHOICES = 3,
    FORMATS = NIDSD_FORMAT_DIGESTS + 1
};

static struct nidsd_source source_of(struct memory_file *file)
{
    return (struct nidsd_source){ memory_file_read, file, .name = "fuzz", .size_limit = 1 << 20 };
}

/* What is saved must load in full, into a set with no more room than the first took. */
static void check_saving(struct nidsd_dataset *set)
{
    static const struct nidsd_dataset_layout csv = { NIDSD_FORMAT_CSV, "", "" };
    struct nidsd_error err;
    struct nidsd_json saved = { 0 };
    nidsd_dataset_write(set, memory_file_append, &saved, &err);
    struct memory_file file = { nidsd_slice_of(saved.data, saved.length), SIZE_MAX };
    struct nidsd_source source = source_of(&file);
    struct nidsd_dataset *again = nidsd_dataset_new(set->type, 2);
    again->memcap = set->memory;
    if (!nidsd_dataset_load(again, &csv, &source, &err) || source.bad ||
        again->memory != set->memory)
        abort();
    nidsd_dataset_free(again);
    nidsd_json_release(&saved);
}

static void read_set(const uint8_t *choices, struct memory_file *file)
{
    struct nidsd_dataset_layout layout = {
        choices[0] % FORMATS,
        choices[0] & 0x10 ? "a.b" : "a",
        choices[0] & 0x20 ? "a" : "",
        choices[0] & 0x40,
    };
    struct nidsd_dataset *set = nidsd_dataset_new(1 + choices[1] % NIDSD_TYPE_SHA1, 1);
    struct nidsd_source source = source_of(file);
    struct nidsd_error err;
    set->memcap = 2000;
    if (nidsd_dataset_load(set, &layout, &source, &err) && !nidsd_format_is_json(layout.format))
        check_saving(set);
    nidsd_dataset_free(set);
}

static void read_reputation(struct memory_file *file)
{
    struct nidsd_reputation reputation = { 0 };
    struct nidsd_source source = source_of(file);
    struct nidsd_error err;
    nidsd_reputation_load_categories(&reputation, &source, &err);
    nidsd_reputation_load_scores(&reputation, &source, &err);
    for (unsigned version = 4; version <= 6; version += 2) {
        if (nidsd_reputation_score(&reputation, 1, &(struct nidsd_address){ 0 }, version) >
            NIDSD_MAX_REPUTATION)
            abort();
    }
    nidsd_reputation_release(&reputation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < CHOICES)
        return 0;
    struct memory_file file = { nidsd_slice_of(data + CHOICES, size - CHOICES), 1 + data[2] };
    if (data[0] & 0x80)
        read_reputation(&file);
    else
        read_set(data, &file);
    return 0;
}
