/*
 * The readers of lists and indicators. The first three bytes choose the format, the type and the
 * cutting. Before JSON come two lines, with the keys of its values and of their array.
 */
#include "support/fuzz.h"

#include <stdlib.h>

#include "base/arena.h"
#include "datasets/datasets.h"
#include "datasets/intel.h"
#include "tests/datasets/memory_files.h"
#include "tests/fuzz/forms.h"

enum {
    CHOICES = 3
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
    struct nidsd_dataset_layout layout = { choices[0] % FUZZ_LIST_KINDS, "", "",
                                           choices[1] & 0x80 };
    struct nidsd_arena keys = { 0 };
    if (nidsd_format_is_json(layout.format)) {
        layout.value_key = nidsd_arena_text(&keys, nidsd_slice_split(&file->bytes, '\n'));
        layout.array_key = nidsd_arena_text(&keys, nidsd_slice_split(&file->bytes, '\n'));
    }
    struct nidsd_dataset *set = nidsd_dataset_new(1 + choices[1] % NIDSD_TYPE_SHA1, 1);
    struct nidsd_source source = source_of(file);
    struct nidsd_error err;
    set->memcap = 2000;
    if (nidsd_dataset_load(set, &layout, &source, &err) && !nidsd_format_is_json(layout.format))
        check_saving(set);
    nidsd_dataset_free(set);
    nidsd_arena_release(&keys);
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

static void ignore_remark(void *user, const char *text)
{
}

static void look_up(const struct nidsd_intel *intel, struct nidsd_slice value)
{
    for (enum nidsd_intel_type type = 0; type < NIDSD_INTEL_TYPES; type++) {
        struct nidsd_intel_hits hits;
        nidsd_intel_find(intel, type, value, &hits);
        if (hits.count && !nidsd_intel_has(intel, type))
            abort();
        for (size_t i = 0; i < hits.count; i++) {
            size_t sources = 0;
            for (const struct nidsd_intel_item *item = hits.items[i]; item; item = item->next) {
                if (++sources > NIDSD_MAX_INTEL_SOURCES || item->type >= NIDSD_INTEL_TYPES)
                    abort();
            }
        }
    }
}

static void read_intel(struct memory_file *file)
{
    struct nidsd_source source = source_of(file);
    struct nidsd_intel intel = { .seed = 1 };
    struct nidsd_error err;
    nidsd_intel_load(&intel, &source, ignore_remark, NULL, &err);
    for (struct nidsd_slice rest = file->bytes; rest.length;) {
        struct nidsd_slice line = nidsd_slice_split(&rest, '\n');
        look_up(&intel, nidsd_slice_split(&line, '\t'));
    }
    nidsd_intel_release(&intel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < CHOICES)
        return 0;
    struct memory_file file = { nidsd_slice_of(data + CHOICES, size - CHOICES), 1 + data[2] };
    if (data[0] % FUZZ_LIST_KINDS == FUZZ_INTEL)
        read_intel(&file);
    else if (data[0] % FUZZ_LIST_KINDS == FUZZ_REPUTATION)
        read_reputation(&file);
    else
        read_set(data, &file);
    return 0;
}
