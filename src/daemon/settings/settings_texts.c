#include "daemon/settings/settings_texts.h"

#include <stdlib.h>

#include "base/error.h"

bool nidsd_settings_texts_take(struct nidsd_settings_texts *texts, enum nidsd_text_kind kind,
                               const char *name, struct nidsd_json *text, struct nidsd_error *err)
{
    struct nidsd_settings_text item = { kind, strdup(name), *text };
    *text = (struct nidsd_json){ 0 };
    bool whole = item.name && !item.text.failed;
    bool empty = item.text.length == 0;
    if (whole && !empty && NIDSD_VECTOR_PUSH(&texts->list, &item))
        return true;
    free(item.name);
    nidsd_json_release(&item.text);
    return (whole && empty) || nidsd_error_memory(err);
}

bool nidsd_settings_texts_give(struct nidsd_settings_texts *texts, enum nidsd_text_kind kind,
                               struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    for (size_t i = 0; i < texts->list.count; i++) {
        struct nidsd_settings_text *item = &texts->list.items[i];
        if (item->kind != kind)
            continue;
        if (!nidsd_ruleset_add(ruleset, kind, item->name, item->text.data, item->text.length, err))
            return false;
        nidsd_json_release(&item->text);
    }
    return true;
}

void nidsd_settings_texts_release(struct nidsd_settings_texts *texts)
{
    for (size_t i = 0; i < texts->list.count; i++) {
        free(texts->list.items[i].name);
        nidsd_json_release(&texts->list.items[i].text);
    }
    free(texts->list.items);
}
