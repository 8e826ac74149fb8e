#include "daemon/settings/threading_section.h"

#include "base/error.h"
#include "base/text.h"
#include "capture/host/cpu_list.h"
#include "daemon/settings/config.h"
#include "output/section.h"

static const char section[] = "threading.cpu-affinity.";
static const char ranks[] = "low|medium|high";

struct reading {
    struct nidsd_placement *placement;
    const struct nidsd_settings *settings;
    cpu_set_t for_interfaces;
    const struct nidsd_setting_entry *entry;
};

static bool add_cores(const struct reading *reading, cpu_set_t *cpus, struct nidsd_error *err)
{
    const struct nidsd_setting_entry *entry = reading->entry;
    const cpu_set_t *allowed = &reading->placement->allowed;
    if (strcmp(entry->value, "all") == 0)
        *cpus = *allowed;
    else if (!nidsd_cpu_list_add(cpus, nidsd_slice_text(entry->value)))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: '%s' is not a core, a range or all",
                               entry->key, entry->value);
    CPU_AND(cpus, cpus, allowed);
    return true;
}

/* Of the item whose key ends where "rest" starts. */
static bool names_watched_interface(const struct reading *reading, struct nidsd_slice rest)
{
    const struct nidsd_settings *settings = reading->settings;
    const char *item = reading->entry->key;
    char key[NIDSD_KEY_SIZE];
    snprintf(key, sizeof(key), "%.*sinterface", (int)(nidsd_slice_chars(rest) - item), item);
    const char *name = nidsd_settings_lookup(settings, key);
    for (size_t i = 0; name && i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        if (nidsd_slice_starts(nidsd_slice_text(entry->key), "capture.interfaces.") &&
            strcmp(entry->value, name) == 0)
            return true;
    }
    return false;
}

static bool read_worker_entry(struct reading *reading, struct nidsd_slice rest,
                              struct nidsd_error *err)
{
    struct nidsd_placement *placement = reading->placement;
    cpu_set_t *cores = &placement->workers;
    struct nidsd_slice part = nidsd_slice_split(&rest, '.');
    if (nidsd_slice_is(part, "interface-specific-cpu-set")) {
        nidsd_slice_split(&rest, '.');
        if (!names_watched_interface(reading, rest))
            return true;
        cores = &reading->for_interfaces;
        part = nidsd_slice_split(&rest, '.');
    }
    if (nidsd_slice_is(part, "cpu"))
        return add_cores(reading, cores, err);
    if (!nidsd_slice_is(part, "prio"))
        return true;
    part = nidsd_slice_split(&rest, '.');
    bool is_default = nidsd_slice_is(part, "default");
    int rank =
        nidsd_text_choice(is_default ? nidsd_slice_text(reading->entry->value) : part, ranks);
    if (rank >= 0 && is_default)
        placement->default_rank = rank;
    return rank < 0 || is_default || add_cores(reading, &placement->ranked[rank], err);
}

static bool read_entry(struct reading *reading, struct nidsd_error *err)
{
    struct nidsd_slice rest = nidsd_slice_text(reading->entry->key + strlen(section));
    struct nidsd_slice set = nidsd_slice_split(&rest, '.');
    uint64_t position;
    if (nidsd_list_position(set, &position))
        set = nidsd_slice_split(&rest, '.');
    if (nidsd_slice_is(set, "worker-cpu-set"))
        return read_worker_entry(reading, rest, err);
    if (!nidsd_slice_is(nidsd_slice_split(&rest, '.'), "cpu"))
        return true;
    if (nidsd_slice_is(set, "receive-cpu-set"))
        return add_cores(reading, &reading->placement->reader, err);
    return !nidsd_slice_is(set, "management-cpu-set") ||
           add_cores(reading, &reading->placement->management, err);
}

bool nidsd_threading_section_read(struct nidsd_placement *placement,
                                  const struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct reading reading = { .placement = placement, .settings = settings };
    for (size_t i = 0; i < settings->count; i++) {
        reading.entry = &settings->entries[i];
        if (nidsd_slice_starts(nidsd_slice_text(reading.entry->key), section) &&
            !read_entry(&reading, err))
            return false;
    }
    if (CPU_COUNT(&reading.for_interfaces))
        placement->workers = reading.for_interfaces;
    return true;
}
