#include "flow/os_policy.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

static const char prefix[] = "host-os-policy.";
/* In the order of enum nidsd_os_policy. */
static const char names[] = "bsd|bsd-right|old-linux|linux|old-solaris|solaris|hpux10|hpux11|irix|"
                            "macos|windows|vista|windows2k3|first|last";

static bool add_networks(struct nidsd_os_policies *policies, enum nidsd_os_policy policy,
                         const char *text, const struct nidsd_settings *settings,
                         struct nidsd_error *err)
{
    struct nidsd_ranges ranges;
    if (!nidsd_ranges_parse(&ranges, NIDSD_RANGE_ADDRESSES, nidsd_slice_text(text), settings, err))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < ranges.list.count; i++) {
        struct nidsd_os_network network = { ranges.list.items[i], policy };
        ok = NIDSD_VECTOR_PUSH(&policies->networks, &network) || nidsd_error_memory(err);
    }
    nidsd_ranges_release(&ranges);
    return ok;
}

static int compare_widths(const void *a, const void *b)
{
    const struct nidsd_os_network *left = a;
    const struct nidsd_os_network *right = b;
    int order =
        NIDSD_COMPARE(left->range.high - left->range.low, right->range.high - right->range.low);
    return order ? order : NIDSD_COMPARE(left->policy, right->policy);
}

bool nidsd_os_policies_init(struct nidsd_os_policies *policies,
                            const struct nidsd_settings *settings, struct nidsd_error *err)
{
    *policies = (struct nidsd_os_policies){ 0 };
    for (size_t i = 0; i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        struct nidsd_slice key = nidsd_slice_text(entry->key);
        if (!nidsd_slice_starts(key, prefix) || !*entry->value)
            continue;
        key = nidsd_slice_after(key, strlen(prefix));
        int policy = nidsd_text_choice(nidsd_slice_split(&key, '.'), names);
        if (policy < 0)
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: the system is not one of %s",
                                   entry->key, names);
        if (!add_networks(policies, policy, entry->value, settings, err))
            return nidsd_error_prefix(err, "%s", entry->key);
    }
    if (policies->networks.count == 0)
        return add_networks(policies, NIDSD_OS_WINDOWS, "0.0.0.0/0", settings, err);
    nidsd_sort(policies->networks.items, policies->networks.count, sizeof(struct nidsd_os_network),
               compare_widths);
    return true;
}

void nidsd_os_policies_release(struct nidsd_os_policies *policies)
{
    free(policies->networks.items);
}

enum nidsd_os_policy nidsd_os_policy_of(const struct nidsd_os_policies *policies,
                                        const struct nidsd_address *receiver)
{
    __uint128_t number = nidsd_address_number(receiver);
    for (size_t i = 0; i < policies->networks.count; i++) {
        const struct nidsd_os_network *network = &policies->networks.items[i];
        if (number >= network->range.low && number <= network->range.high)
            return network->policy;
    }
    return NIDSD_OS_BSD;
}
