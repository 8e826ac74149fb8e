/* Seeds from datasets, indicators and reputation. */
#include "datasets/intel.h"
#include "datasets/load.h"
#include "datasets/reputation.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_dataset_load);
SEED_WRAP(nidsd_intel_load);
SEED_WRAP(nidsd_reputation_load_categories);
SEED_WRAP(nidsd_reputation_load_scores);

/* Stands between a source and its reader. */
struct tap {
    nidsd_data_reader *reader;
    void *user;
    nidsd_data_sink *sink;
    void *sink_user;
    struct seed seed;
    size_t file_start;
};

static bool pass_on(void *user, const void *bytes, size_t length)
{
    struct tap *tap = user;
    seed_add(&tap->seed, nidsd_slice_of(bytes, length));
    return tap->sink(tap->sink_user, bytes, length);
}

static bool read_through(void *user, enum nidsd_data_place place, const char *name,
                         const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                         struct nidsd_error *err)
{
    struct tap *tap = user;
    tap->sink = sink;
    tap->sink_user = sink_user;
    return tap->reader(tap->user, place, name, rules_name, pass_on, tap, err);
}

static void begin(struct tap *tap, struct nidsd_source *source, uint8_t kind, uint8_t type)
{
    *tap = (struct tap){ source->reader, source->user };
    seed_add(&tap->seed, nidsd_slice_of((uint8_t[]){ kind, type, UINT8_MAX }, 3));
    tap->file_start = tap->seed.length;
    if (source->reader && seeds_are_wanted()) {
        source->reader = read_through;
        source->user = tap;
    }
}

static void end(struct tap *tap, struct nidsd_source *source)
{
    source->reader = tap->reader;
    source->user = tap->user;
    if (!seeds_lock())
        return;
    seed_save("lists", seed_slice(&tap->seed));
    if (source->rules_name)
        seed_rules_read(nidsd_slice_after(seed_slice(&tap->seed), tap->file_start));
    seeds_unlock();
}

bool wrap_nidsd_dataset_load(struct nidsd_dataset *set, const struct nidsd_dataset_layout *layout,
                             struct nidsd_source *source, struct nidsd_error *err)
{
    struct tap tap;
    begin(&tap, source, layout->format, set->type - 1);
    if (nidsd_format_is_json(layout->format)) {
        seed_add_text(&tap.seed, layout->value_key);
        seed_add_text(&tap.seed, "\n");
        seed_add_text(&tap.seed, layout->array_key);
        seed_add_text(&tap.seed, "\n");
        tap.file_start = tap.seed.length;
    }
    bool loaded = real_nidsd_dataset_load(set, layout, source, err);
    end(&tap, source);
    return loaded;
}

bool wrap_nidsd_intel_load(struct nidsd_intel *intel, struct nidsd_source *source,
                           nidsd_remark_fn *remark, void *user, struct nidsd_error *err)
{
    struct tap tap;
    begin(&tap, source, FUZZ_INTEL, 0);
    bool loaded = real_nidsd_intel_load(intel, source, remark, user, err);
    end(&tap, source);
    return loaded;
}

bool wrap_nidsd_reputation_load_categories(struct nidsd_reputation *reputation,
                                           struct nidsd_source *source, struct nidsd_error *err)
{
    struct tap tap;
    begin(&tap, source, FUZZ_REPUTATION, 0);
    bool loaded = real_nidsd_reputation_load_categories(reputation, source, err);
    end(&tap, source);
    return loaded;
}

bool wrap_nidsd_reputation_load_scores(struct nidsd_reputation *reputation,
                                       struct nidsd_source *source, struct nidsd_error *err)
{
    struct tap tap;
    begin(&tap, source, FUZZ_REPUTATION, 0);
    bool loaded = real_nidsd_reputation_load_scores(reputation, source, err);
    end(&tap, source);
    return loaded;
}
