/* The "file-store" output: files under their SHA-256, and optionally their records beside them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hex.h"
#include "output/common/file_needs.h"
#include "output/eve/eve.h"
#include "output/stores/store.h"

struct file_store {
    struct nidsd_store *store;
    struct nidsd_eve *eve; /* NULL unless records are written */
    struct nidsd_json record;
};

static void file_store_close(void *instance)
{
    struct file_store *output = instance;
    if (output->eve)
        nidsd_format_eve.close(output->eve);
    nidsd_json_release(&output->record);
    free(output);
}

static bool wish(const struct nidsd_list_item *section, struct nidsd_worker *worker,
                 struct nidsd_error *err)
{
    struct nidsd_file_wishes wishes = {
        .stores = true,
        .stores_all = nidsd_option(section, NIDSD_OPTION_STORE_ALL),
        .hold = nidsd_option(section, NIDSD_OPTION_STORE_HOLD),
    };
    const char *depth = nidsd_option_text(section, NIDSD_OPTION_STORE_DEPTH);
    if (strcmp(depth, "no") != 0) {
        struct nidsd_setting_info size = { .type = NIDSD_SETTING_TYPE_SIZE };
        if (!nidsd_setting_parse(&size, depth, &wishes.depth, err))
            return nidsd_error_prefix(err, "%sstream-depth", section->prefix);
        wishes.depth = wishes.depth ? wishes.depth : UINT64_MAX;
    }
    return nidsd_read_file_needs(section, &wishes.needs, err) &&
           nidsd_worker_wish_for_files(worker, &wishes, err);
}

static void *file_store_open(const struct nidsd_list_item *section,
                             const struct nidsd_ruleset *ruleset, struct nidsd_worker *worker,
                             struct nidsd_error *err)
{
    struct file_store *output = calloc(1, sizeof(*output));
    if (!output) {
        nidsd_error_memory(err);
        return NULL;
    }
    bool writes_records = nidsd_option(section, NIDSD_OPTION_STORE_RECORDS);
    if (writes_records)
        output->eve = nidsd_format_eve.open(section, ruleset, worker, err);
    if ((output->eve || !writes_records) && wish(section, worker, err))
        return output;
    file_store_close(output);
    return NULL;
}

static void file_store_attach(void *instance, struct nidsd_store *store)
{
    ((struct file_store *)instance)->store = store;
}

static void name_by_digest(const struct nidsd_file *file, char name[NIDSD_STORE_NAME_SIZE])
{
    struct nidsd_slice digest = nidsd_file_digest(file, NIDSD_SHA256);
    size_t length = nidsd_hex_encode(name, nidsd_slice_first(digest, 1), NIDSD_HEX_PLAIN);
    name[length++] = '/';
    length += nidsd_hex_encode(name + length, digest, NIDSD_HEX_PLAIN);
    name[length] = '\0';
}

static void store_record(struct file_store *output, const struct nidsd_event *event,
                         char name[NIDSD_STORE_NAME_SIZE])
{
    struct nidsd_json *record = &output->record;
    size_t length = strlen(name);
    snprintf(name + length, NIDSD_STORE_NAME_SIZE - length, ".%llu.%llu.json",
             (unsigned long long)(event->time_ns / NIDSD_NS_PER_SECOND),
             (unsigned long long)event->file->extras->store_id);
    record->length = 0;
    record->failed = false;
    nidsd_eve_file(output->eve, event, record);
    if (record->failed)
        nidsd_store_lose(output->store);
    else
        nidsd_store_put_whole(output->store, nidsd_slice_of(record->data, record->length), name);
}

static bool file_store_write(void *instance, const struct nidsd_event *event,
                             struct nidsd_json *out)
{
    struct file_store *output = instance;
    if (event->type != NIDSD_EVENT_STORE)
        return false;
    struct nidsd_file_extras *extras = event->file->extras;
    if (extras->store == NIDSD_STORE_FAILED) {
        if (extras->handed_over)
            nidsd_store_give_up(output->store, extras->store_id);
        return false;
    }
    if (!extras->store_id)
        extras->store_id = nidsd_store_new_id(output->store);
    bool is_last = extras->store == NIDSD_STORE_DONE;
    char name[NIDSD_STORE_NAME_SIZE];
    if (is_last)
        name_by_digest(event->file, name);
    if (!nidsd_store_put(output->store, extras->store_id, extras->handed_over,
                         nidsd_bytes_slice(&extras->held), is_last ? name : NULL))
        extras->store = NIDSD_STORE_FAILED;
    else if (is_last && output->eve)
        store_record(output, event, name);
    return false;
}

const struct nidsd_format nidsd_format_file_store = {
    .name = "file-store",
    .folder = NIDSD_OPTION_STORE_FOLDER,
    .open = file_store_open,
    .attach = file_store_attach,
    .write = file_store_write,
    .close = file_store_close,
};
