#include "daemon/control/named_set.h"
#include "daemon/control/rule_commands.h"
#include "daemon/live/reload.h"

struct item {
    bool is_fixed;
    struct nidsd_slice value;
    uint8_t room[NIDSD_MAX_VALUE_TEXT];
};

/* Returns the set, or NULL after a refusal. */
static struct nidsd_dataset *read_item(struct nidsd_call *call, struct item *item)
{
    const char *name = nidsd_call_text(call, "setname");
    const char *type = name ? nidsd_call_text(call, "settype") : NULL;
    const char *text = type ? nidsd_call_text(call, "datavalue") : NULL;
    if (!text)
        return NULL;
    struct nidsd_dataset *set =
        nidsd_named_set(call->sensor->run->rules.ruleset, name, &item->is_fixed);
    if (!set || set->type != nidsd_value_type_named(nidsd_slice_text(type))) {
        nidsd_call_refuse(call, "set not found or wrong type");
        return NULL;
    }
    if (nidsd_value_parse(set->type, nidsd_slice_text(text), item->room, &item->value))
        return set;
    nidsd_call_refuse(call, "the value is not %s", nidsd_value_type_form(set->type));
    return NULL;
}

/* Workers read a set that nothing writes without a lock, so they stand still while that changes. */
static bool make_writable(struct nidsd_call *call, struct nidsd_dataset *set, bool is_fixed)
{
    struct nidsd_sensor *sensor = call->sensor;
    if (is_fixed)
        return nidsd_call_refuse(call, "a set in JSON cannot be changed");
    if (nidsd_reloader_is_busy(sensor->reloader))
        return nidsd_call_refuse(call, "the rules are being reloaded; try again");
    if (set->written)
        return true;
    nidsd_crew_stop(sensor->crew, false);
    set->written = true;
    set->only_by_hand = true;
    sensor->failed = !nidsd_crew_start(sensor->crew, &sensor->fault);
    return !sensor->failed || nidsd_call_refuse(call, "%s", sensor->fault.text);
}

bool nidsd_command_dataset_add(struct nidsd_call *call)
{
    struct item item;
    struct nidsd_dataset *set = read_item(call, &item);
    if (!set || !make_writable(call, set, item.is_fixed))
        return false;
    switch (nidsd_dataset_add(set, item.value, NULL)) {
    case NIDSD_DATASET_ADDED:
        return nidsd_call_say(call, "data added");
    case NIDSD_DATASET_PRESENT:
        return nidsd_call_say(call, "data already in set");
    case NIDSD_DATASET_FULL:
        return nidsd_call_refuse(call, "the set is at its memcap");
    default:
        return nidsd_call_refuse(call, "failed to add data");
    }
}

bool nidsd_command_dataset_remove(struct nidsd_call *call)
{
    struct item item;
    struct nidsd_dataset *set = read_item(call, &item);
    if (!set || !make_writable(call, set, item.is_fixed))
        return false;
    return nidsd_dataset_remove(set, item.value) ? nidsd_call_say(call, "data removed")
                                                 : nidsd_call_refuse(call, "failed to remove data");
}

bool nidsd_command_dataset_lookup(struct nidsd_call *call)
{
    struct item item;
    struct nidsd_dataset *set = read_item(call, &item);
    if (!set)
        return false;
    return nidsd_dataset_find(set, item.value, NULL)
               ? nidsd_call_say(call, "item found in set")
               : nidsd_call_refuse(call, "item not found in set");
}
