/* A worker's side of Zeek's logs: asks for the rows, and renders each under its kind's variant. */
#include <stdlib.h>

#include "base/error.h"
#include "output/common/file_needs.h"
#include "output/format.h"
#include "output/zeek/catalogue.h"
#include "output/zeek/render.h"
#include "output/zeek/zeek.h"
#include "proto/log_settings.h"
#include "rows/rows.h"

struct instance {
    uint32_t kinds; /* a bit for each enum nidsd_row_id */
    bool is_json;
    struct nidsd_zeek_catalogue *catalogue;
    const struct nidsd_zeek_sheet *in_hand; /* for the event being written; NULL after a failure */
    struct nidsd_zeek_sheet sheets[NIDSD_ROW_COUNT];
    /* Scripts' kinds are known by their addresses, which hold for one generation of rules. */
    NIDSD_VECTOR(struct nidsd_zeek_sheet) custom;
    uint32_t generation;
};

static const uint32_t logged_kinds =
    ((1U << NIDSD_ROW_COUNT) - 1) & ~(1U << NIDSD_ROW_CONNECTION_FAILURE);

static bool add_kind(void *kinds, struct nidsd_slice name)
{
    const struct nidsd_row_kind *kind = nidsd_row_kind_find(name);
    if (!kind || !(logged_kinds >> kind->id & 1))
        return false;
    *(uint32_t *)kinds |= 1U << kind->id;
    return true;
}

static bool read_kinds(const struct nidsd_list_item *section, uint32_t *kinds,
                       struct nidsd_error *err)
{
    const uint32_t custom = 1U << NIDSD_ROW_CUSTOM;
    struct nidsd_log_settings log = { section->settings, section->prefix, err };
    uint32_t listed = 0;
    nidsd_log_list(&log, "types", add_kind, &listed);
    *kinds = custom;
    if (!section->is_implied)
        *kinds |= listed ? listed : logged_kinds;
    return !log.failed;
}

static void *zeek_open(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                       struct nidsd_worker *worker, struct nidsd_error *err)
{
    uint32_t kinds;
    unsigned needs;
    if (!read_kinds(section, &kinds, err) || !nidsd_read_file_needs(section, &needs, err))
        return NULL;
    struct instance *instance = calloc(1, sizeof(*instance));
    if (!instance) {
        nidsd_error_memory(err);
        return NULL;
    }
    instance->kinds = kinds;
    instance->is_json = nidsd_option(section, NIDSD_OPTION_ZEEK_FORMAT);
    unsigned digests = kinds >> NIDSD_ROW_FILES & 1 ? needs & ~NIDSD_FILE_MAGIC : 0;
    nidsd_worker_wish_for_rows(worker, kinds, digests);
    nidsd_worker_wish_for_uids(worker);
    return instance;
}

static void zeek_meet(void *state, void *destination)
{
    struct instance *instance = state;
    instance->catalogue = nidsd_zeek_catalogue_of(destination);
}

static bool make_sheet(const struct instance *instance, const struct nidsd_row_kind *kind,
                       struct nidsd_zeek_sheet *sheet)
{
    if (!nidsd_zeek_sheet_init(sheet, kind))
        return false;
    struct nidsd_json columns = { 0 };
    nidsd_zeek_render_columns(sheet, &columns);
    bool ok = !columns.failed && nidsd_zeek_catalogue_enter(instance->catalogue, kind->name,
                                                            columns.data, &sheet->variant);
    nidsd_json_release(&columns);
    if (!ok)
        sheet->kind = NULL;
    return ok;
}

static const struct nidsd_zeek_sheet *custom_sheet(struct instance *instance,
                                                   const struct nidsd_event *event)
{
    uint32_t generation = nidsd_event_generation(event);
    if (generation != instance->generation)
        instance->custom.count = 0;
    instance->generation = generation;
    for (size_t i = 0; i < instance->custom.count; i++) {
        if (instance->custom.items[i].kind == event->row->kind)
            return &instance->custom.items[i];
    }
    struct nidsd_zeek_sheet sheet;
    if (!make_sheet(instance, event->row->kind, &sheet) ||
        !NIDSD_VECTOR_PUSH(&instance->custom, &sheet))
        return NULL;
    return &instance->custom.items[instance->custom.count - 1];
}

static const struct nidsd_zeek_sheet *sheet_for(struct instance *instance,
                                                const struct nidsd_event *event)
{
    const struct nidsd_row_kind *kind = event->row->kind;
    if (kind->id == NIDSD_ROW_CUSTOM)
        return custom_sheet(instance, event);
    struct nidsd_zeek_sheet *sheet = &instance->sheets[kind->id];
    return sheet->kind || make_sheet(instance, kind, sheet) ? sheet : NULL;
}

static bool wants(const struct instance *instance, const struct nidsd_event *event)
{
    return instance->kinds >> event->row->kind->id & 1;
}

static bool zeek_variant(void *state, const struct nidsd_event *event, uint32_t *variant)
{
    struct instance *instance = state;
    instance->in_hand = wants(instance, event) ? sheet_for(instance, event) : NULL;
    if (instance->in_hand)
        *variant = instance->in_hand->variant;
    return instance->in_hand != NULL;
}

static bool zeek_write(void *state, const struct nidsd_event *event, struct nidsd_json *out)
{
    const struct instance *instance = state;
    if (!instance->in_hand) {
        out->failed = wants(instance, event); /* so that it counts as lost */
        return false;
    }
    if (instance->is_json)
        nidsd_zeek_render_json(instance->in_hand, event->row, out);
    else
        nidsd_zeek_render_tsv(instance->in_hand, event->row, out);
    return true;
}

static void zeek_close(void *state)
{
    struct instance *instance = state;
    free(instance->custom.items);
    free(instance);
}

const struct nidsd_format nidsd_format_zeek = {
    .name = "zeek-logs",
    .filename = "*.log",
    .destination = &nidsd_destination_zeek,
    .hears_rows = true,
    .hears_notices = true,
    .is_single = true,
    .mixes_variants = true,
    .open = zeek_open,
    .meet = zeek_meet,
    .variant = zeek_variant,
    .write = zeek_write,
    .close = zeek_close,
};
