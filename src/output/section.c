#include "output/section.h"

#include <stdio.h>

#include "base/text.h"

#define X(id, section, name, type, fallback, choices, help) \
    { section name, NIDSD_SETTING_TYPE_##type, fallback, choices, help },
const struct nidsd_setting_info nidsd_option_info[] = { NIDSD_OUTPUT_SETTINGS(X) };
#undef X

#define X(id, section, name, ...) name,
static const char *const option_names[] = { NIDSD_OUTPUT_SETTINGS(X) };
#undef X

const char *nidsd_option_text(const struct nidsd_list_item *section, enum nidsd_option id)
{
    char key[2 * NIDSD_PREFIX_SIZE];
    snprintf(key, sizeof(key), "%s%s", section->prefix, option_names[id]);
    const char *value = nidsd_settings_lookup(section->settings, key);
    return value ? value : nidsd_option_info[id].fallback;
}

uint64_t nidsd_option(const struct nidsd_list_item *section, enum nidsd_option id)
{
    struct nidsd_error unused;
    uint64_t number;
    nidsd_setting_parse(&nidsd_option_info[id], nidsd_option_text(section, id), &number, &unused);
    return number;
}

struct nidsd_list nidsd_list_of_outputs(const struct nidsd_settings *settings)
{
    return (struct nidsd_list){ .settings = settings, .prefix = "outputs." };
}

struct nidsd_list nidsd_list_of_types(const struct nidsd_list_item *output)
{
    struct nidsd_list list = { .settings = output->settings };
    snprintf(list.prefix, sizeof(list.prefix), "%.*stypes.", NIDSD_PREFIX_SIZE / 2, output->prefix);
    return list;
}

bool nidsd_list_position(struct nidsd_slice part, uint64_t *position)
{
    return part.length <= 3 && nidsd_text_unsigned(part, 10, position);
}

/* An item is named by its value ("types.0 = alert") or by its keys ("types.0.alert.packet"). */
bool nidsd_list_next(struct nidsd_list *list, struct nidsd_list_item *item)
{
    while (list->next_entry < list->settings->count) {
        const struct nidsd_setting_entry *entry = &list->settings->entries[list->next_entry++];
        struct nidsd_slice rest = nidsd_slice_text(entry->key);
        if (!nidsd_slice_starts(rest, list->prefix))
            continue;
        rest = nidsd_slice_after(rest, strlen(list->prefix));
        struct nidsd_slice digits = nidsd_slice_split(&rest, '.');
        uint64_t position;
        if (!nidsd_list_position(digits, &position) || nidsd_bit_test(list->seen, position))
            continue;
        nidsd_bit_set(list->seen, position);

        struct nidsd_slice name =
            rest.length ? nidsd_slice_split(&rest, '.') : nidsd_slice_text(entry->value);
        *item = (struct nidsd_list_item){ .settings = list->settings };
        item->item_length = strlen(list->prefix) + digits.length;
        snprintf(item->name, sizeof(item->name), "%.*s", NIDSD_SLICE_ARGS(name));
        snprintf(item->prefix, sizeof(item->prefix), "%.*s.%s.", (int)item->item_length, entry->key,
                 item->name);
        return true;
    }
    return false;
}
