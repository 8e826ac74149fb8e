#include "daemon/live/layout.h"

#include <net/if.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "output/section.h"

enum copy_mode {
    COPY_NONE,
    COPY_TAP,
    COPY_IPS
};

struct planner {
    struct nidsd_layout *layout;
    const struct nidsd_flags *flags;
    const struct nidsd_settings *settings;
};

static const char *item_name(const struct planner *planner, int item)
{
    const struct nidsd_port_config port = { .settings = planner->settings,
                                            .item = item,
                                            .default_item = -1 };
    return nidsd_port_member(&port, planner->layout->back_end->list, "interface");
}

static int find_item(const struct planner *planner, const char *name)
{
    for (int item = 0; planner->layout->back_end->list && item < NIDSD_MAX_LIST_ITEMS; item++) {
        const char *known = item_name(planner, item);
        if (known && strcmp(known, name) == 0)
            return item;
    }
    return -1;
}

static struct nidsd_port_config port_named(const struct planner *planner, const char *name)
{
    return (struct nidsd_port_config){ name, planner->settings, find_item(planner, name),
                                       find_item(planner, "default") };
}

/* "" if it is not given. */
static const char *member(const struct planner *planner, const struct nidsd_port_config *port,
                          const char *name)
{
    const char *list = planner->layout->back_end->list;
    const char *value = list ? nidsd_port_member(port, list, name) : NULL;
    return value ? value : "";
}

static bool is_planned(const struct nidsd_layout *layout, const char *name)
{
    for (const struct nidsd_link_plan *link = layout->links;
         link < layout->links + layout->link_count; link++) {
        for (unsigned port = 0; port < link->config.port_count; port++) {
            if (strcmp(link->config.ports[port].name, name) == 0)
                return true;
        }
    }
    return false;
}

static bool read_threads(const struct planner *planner, const struct nidsd_port_config *port,
                         struct nidsd_error *err)
{
    struct nidsd_slice text = nidsd_slice_text(member(planner, port, "threads"));
    uint64_t threads = 0;
    if (text.length && !nidsd_slice_is(text, "auto") &&
        (!nidsd_text_unsigned(text, 10, &threads) || threads > NIDSD_MAX_WORKERS))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s: threads is auto or a number up to %d, not '%.*s'", port->name,
                               NIDSD_MAX_WORKERS, NIDSD_SLICE_ARGS(text));
    planner->layout->threads = nidsd_max(planner->layout->threads, (unsigned)threads);
    return true;
}

static bool add_port(const struct planner *planner, struct nidsd_link_plan *link, const char *name,
                     struct nidsd_error *err)
{
    struct nidsd_layout *layout = planner->layout;
    if (is_planned(layout, name))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s is named twice", name);
    unsigned side = link->config.port_count++;
    layout->port_count++;
    const struct nidsd_port_config *port = &link->config.ports[side];
    link->config.ports[side] = port_named(planner, name);

    const char *filter = nidsd_config_text(planner->settings, NIDSD_CONFIG_FILTER);
    if (!*filter)
        filter = member(planner, port, "bpf-filter");
    link->filters[side] = *filter ? filter : NULL;
    if (nidsd_text_choice(nidsd_slice_text(member(planner, port, "checksum-checks")),
                          "no|false|off") >= 0)
        link->hints[side] = NIDSD_HINT_CHECKSUM_GOOD;
    return read_threads(planner, port, err);
}

static bool add_link(const struct planner *planner, const char *name, const char *peer,
                     enum copy_mode mode, struct nidsd_error *err)
{
    struct nidsd_layout *layout = planner->layout;
    if (layout->port_count + 2 > NIDSD_MAX_PORTS)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "one sensor takes fewer than %d interfaces",
                               NIDSD_MAX_PORTS);
    uint64_t overload = nidsd_config_number(planner->settings, NIDSD_CONFIG_OVERLOAD);
    struct nidsd_link_plan *link = &layout->links[layout->link_count++];
    *link = (struct nidsd_link_plan){
        .config = { .enforces = mode != COPY_NONE,
                    .fails_open = overload == NIDSD_OVERLOAD_PASS,
                    .queue_numbers = planner->flags->queue_numbers.items,
                    .queue_number_count = planner->flags->queue_numbers.count,
                    .warn = nidsd_hear_warning },
        .blocks = mode == COPY_IPS,
        .answers = mode == COPY_IPS || !nidsd_setting(planner->settings, NIDSD_SETTING_INLINE),
        .first_port = layout->port_count,
    };
    if (!add_port(planner, link, name, err) || (peer && !add_port(planner, link, peer, err)))
        return false;
    /* Inline, what the kernel filtered out would not be forwarded. */
    if (!link->config.enforces)
        link->config.filter = link->filters[0];
    return true;
}

static int copy_mode(const struct planner *planner, const struct nidsd_port_config *port)
{
    return nidsd_text_choice(nidsd_slice_text(member(planner, port, "copy-mode")), "none|tap|ips");
}

/* Its item in the settings may pair it with another. */
static bool add_interface(const struct planner *planner, const char *name, struct nidsd_error *err)
{
    struct nidsd_port_config port = port_named(planner, name);
    int mode = copy_mode(planner, &port);
    if (mode <= COPY_NONE)
        return add_link(planner, name, NULL, COPY_NONE, err);
    if (is_planned(planner->layout, name)) /* as the peer of an earlier one */
        return true;
    const char *peer = member(planner, &port, "copy-iface");
    if (!*peer || strcmp(peer, "none") == 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s has a copy-mode, so it needs a copy-iface", name);
    struct nidsd_port_config other = port_named(planner, peer);
    int other_mode = copy_mode(planner, &other);
    if (other_mode > COPY_NONE &&
        (other_mode != mode || strcmp(member(planner, &other, "copy-iface"), name) != 0))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s and %s need the same copy-mode, and each other as copy-iface",
                               name, peer);
    return add_link(planner, name, peer, mode, err);
}

static bool add_links(const struct planner *planner, struct nidsd_error *err)
{
    const struct nidsd_flags *flags = planner->flags;
    const struct nidsd_back_end *back_end = planner->layout->back_end;
    if (!back_end->list)
        return add_link(planner, back_end->name, NULL, COPY_IPS, err);
    for (size_t i = 0; i < flags->interfaces.count; i++) {
        const struct nidsd_interface_flag *flag = &flags->interfaces.items[i];
        if (!(flag->peer ? add_link(planner, flag->name, flag->peer, COPY_IPS, err)
                         : add_interface(planner, flag->name, err)))
            return false;
    }
    for (int item = 0; flags->interfaces.count == 0 && item < NIDSD_MAX_LIST_ITEMS; item++) {
        const char *name = item_name(planner, item);
        if (name && strcmp(name, "default") != 0 && !is_planned(planner->layout, name) &&
            !add_interface(planner, name, err))
            return false;
    }
    return planner->layout->link_count > 0 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "the settings name no interface under %s; give one with -i",
                           back_end->list);
}

static bool plan_divert(struct nidsd_layout *layout, const char *name, bool blocks,
                        struct nidsd_error *err)
{
    if (!blocks)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "--divert needs an inline sensor: add --inline or -q");
    if (is_planned(layout, name))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "--divert needs an interface of its own, not %s", name);
    const struct nidsd_back_end *back_end = layout->back_end;
    bool has_own_ports = back_end->list && !back_end->uses_kernel_names;
    if (!has_own_ports || if_nametoindex(name)) {
        layout->divert = name;
        return true;
    }
    layout->links[0].config.divert = name;
    return layout->link_count == 1 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "with several links, --divert takes one of the kernel's interfaces");
}

static bool name_ports(const struct nidsd_layout *layout, struct nidsd_settings *settings,
                       struct nidsd_error *err)
{
    for (const struct nidsd_link_plan *link = layout->links;
         link < layout->links + layout->link_count; link++) {
        for (unsigned side = 0; side < link->config.port_count; side++) {
            char key[NIDSD_KEY_SIZE];
            snprintf(key, sizeof(key), "capture.interfaces.%u", link->first_port + side + 1);
            if (!nidsd_config_set(settings, key, link->config.ports[side].name, err))
                return false;
        }
    }
    return true;
}

/* Only a run that uses a back end is stopped by a fault in its section. */
static bool check_section(const struct nidsd_back_end *back_end,
                          const struct nidsd_settings *settings, struct nidsd_error *err)
{
    if (!back_end->ring_setting)
        return true;
    size_t prefix_length = strcspn(back_end->ring_setting, ".") + 1;
    for (size_t i = 0; i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        if (strncmp(entry->key, back_end->ring_setting, prefix_length) == 0 &&
            !nidsd_config_check(entry->key, entry->value, err))
            return false;
    }
    return true;
}

static void warn_of_mixture(const struct nidsd_layout *layout)
{
    for (const struct nidsd_link_plan *link = layout->links;
         link < layout->links + layout->link_count; link++) {
        if (!link->blocks)
            nidsd_warn("nothing is blocked on %s, but beside an inline link its records will say "
                       "so; give it a sensor of its own",
                       link->config.ports[0].name);
    }
}

/* After packets have crossed unseen, what follows them fits no stream, and must not be stalled. */
static bool allow_for_unseen(const struct nidsd_layout *layout, struct nidsd_settings *settings,
                             struct nidsd_error *err)
{
    const struct nidsd_link_config *config = &layout->links[0].config;
    bool fails_open = config->fails_open ||
                      (config->queue_number_count &&
                       nidsd_port_number(&config->ports[0], NIDSD_CAPTURE_NFQUEUE_FAIL_OPEN));
    if (!fails_open || nidsd_setting_given(settings, NIDSD_SETTING_DROP_INVALID))
        return true;
    return nidsd_config_set(settings, "stream.drop-invalid", "no", err);
}

/* Inline, the other shards' flows would cross with nobody to block them. */
static bool plan_shard(struct nidsd_layout *layout, const struct nidsd_settings *settings,
                       bool blocks, struct nidsd_error *err)
{
    if (!nidsd_shard_init(&layout->shard, settings, err))
        return false;
    if (layout->shard.count == 1)
        return true;
    if (blocks)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "an inline sensor cannot be a shard: the other shards' flows would "
                               "pass it uninspected");
    for (size_t i = 0; i < layout->link_count; i++)
        layout->links[i].shard = &layout->shard;
    return true;
}

bool nidsd_layout_plan(struct nidsd_layout *layout, const struct nidsd_flags *flags,
                       struct nidsd_settings *settings, struct nidsd_error *err)
{
    layout->back_end = flags->capture ? nidsd_back_end_find(flags->capture) : &nidsd_back_ends[0];
    if (!layout->back_end->ops)
        return nidsd_error_set(
            err, NIDSD_ERR_UNSUPPORTED,
            "this build has no %s back end; install its libraries and build again",
            layout->back_end->name);
    if (!check_section(layout->back_end, settings, err) ||
        !add_links(&(struct planner){ layout, flags, settings }, err))
        return false;
    bool blocks = false;
    for (size_t i = 0; i < layout->link_count; i++)
        blocks |= layout->links[i].blocks;
    if (!plan_shard(layout, settings, blocks, err))
        return false;
    if (flags->divert && !plan_divert(layout, flags->divert, blocks, err))
        return false;
    if (blocks)
        warn_of_mixture(layout);
    if (blocks && (!nidsd_config_set(settings, "inline.enabled", "yes", err) ||
                   !allow_for_unseen(layout, settings, err)))
        return false;
    return !layout->back_end->list || name_ports(layout, settings, err);
}
