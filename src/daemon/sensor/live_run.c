#include "daemon/sensor/live_run.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/host/advice.h"
#include "capture/host/interface.h"
#include "daemon/live/crew.h"
#include "daemon/live/reload.h"
#include "daemon/process/signals.h"
#include "daemon/run/sniff.h"
#include "daemon/sensor/services.h"
#include "daemon/sensor/watch.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"

enum {
    MAX_DEFAULT_WORKERS = 16,
    MAX_FED_WORKERS = 8, /* one reader feeds no more */
    ROUND_MS = 250,
    DETAIL_SIZE = 512,
};

struct live_run {
    struct nidsd_run common;
    struct nidsd_layout layout;
    struct nidsd_channel channels[NIDSD_MAX_PORTS];
    struct nidsd_divert *divert;
    struct nidsd_crew *crew;
    int alarm;
    struct nidsd_sensor sensor;
    struct nidsd_services services;
    struct nidsd_watch watch;
    bool is_down[NIDSD_MAX_PORTS]; /* as last told */
};

static const char *port_name(const struct nidsd_channel *channel, unsigned side)
{
    return channel->plan->config.ports[side].name;
}

static bool read_interface(const struct live_run *run, const char *name,
                           struct nidsd_interface *interface)
{
    struct nidsd_error unused;
    return run->layout.back_end->uses_kernel_names &&
           nidsd_interface_read(name, interface, &unused);
}

/* Where one reader must feed the workers, it gets a core of its own. */
static unsigned workers_for_links(const struct live_run *run, unsigned cores)
{
    unsigned queues = cores;
    for (size_t i = 0; i < run->layout.link_count; i++) {
        const struct nidsd_link *link = run->channels[i].link;
        queues = nidsd_min(queues, link->keeps_flows ? link->queue_count : 1);
    }
    if (queues > 1 || run->common.placement.chosen)
        return run->common.placement.chosen ? cores : queues;
    return nidsd_min(nidsd_max(cores - 1, 1U), (unsigned)MAX_FED_WORKERS);
}

/* Finds a wrong name or a missing privilege before the wait for the rules. */
static bool open_links(struct live_run *run, unsigned *workers, struct nidsd_error *err)
{
    struct nidsd_layout *layout = &run->layout;
    struct nidsd_interface first;
    if (read_interface(run, layout->links[0].config.ports[0].name, &first))
        nidsd_placement_prefer_node(&run->common.placement, first.numa_node);
    unsigned fixed = nidsd_run_fixed_workers(&run->common);
    if (fixed == 0)
        fixed = layout->threads;
    *workers = fixed ? fixed : nidsd_placement_suggest(&run->common.placement, MAX_DEFAULT_WORKERS);
    for (size_t i = 0; i < layout->link_count; i++) {
        layout->links[i].config.workers = *workers;
        run->channels[i] = (struct nidsd_channel){ layout->back_end->ops, &layout->links[i] };
        if (!nidsd_channel_open(&run->channels[i], err))
            return false;
    }
    if (!fixed)
        *workers = workers_for_links(run, *workers);
    if (layout->divert)
        run->divert = nidsd_divert_open(layout->divert, err);
    return !layout->divert || run->divert;
}

static void advise(const struct live_run *run, const struct nidsd_channel *channel)
{
    const struct nidsd_link_config *config = &channel->plan->config;
    for (unsigned side = 0; run->layout.back_end->uses_kernel_names && side < config->port_count;
         side++)
        nidsd_advise(&(struct nidsd_advice_request){ port_name(channel, side), config->enforces,
                                                     &run->common.placement.workers,
                                                     nidsd_hear_warning });
    if (config->enforces && config->port_count == 2 && config->fails_open &&
        !channel->ops->is_crowded)
        nidsd_warn("%s cannot tell when it is overloaded, so inline.overload has no effect",
                   channel->ops->name);
}

static bool start_channel(struct live_run *run, struct nidsd_channel *channel,
                          struct nidsd_error *err)
{
    struct nidsd_totals *totals = &run->common.totals;
    if (!nidsd_channel_start(channel, &run->common.placement, totals->workers, err))
        return false;
    for (unsigned side = 0; side < channel->plan->config.port_count; side++) {
        struct nidsd_interface_totals *interface =
            &totals->interfaces[channel->plan->first_port + side];
        interface->name = port_name(channel, side);
        interface->capture = run->layout.back_end->name;
        interface->queues = channel->link->queue_count;
        interface->reports_loss = channel->link->reports_loss;
    }
    totals->forwards |= channel->plan->config.enforces;
    return true;
}

static uint64_t needed_capabilities(const struct live_run *run)
{
    const struct nidsd_back_end *back_end = run->layout.back_end;
    bool reopens = nidsd_config_number(run->common.settings, NIDSD_CONFIG_REOPEN_LINKS);
    return back_end->needs_to_run | (reopens ? back_end->needs_to_reopen : 0);
}

static bool start_capture(struct live_run *run, struct nidsd_error *err)
{
    /* A card's files, and the hugepages, are root's. */
    nidsd_identity_use_for_files(&run->common.process.identity, false);
    for (size_t i = 0; i < run->layout.link_count; i++) {
        advise(run, &run->channels[i]);
        if (!start_channel(run, &run->channels[i], err))
            return false;
    }
    return nidsd_run_drop_privileges(&run->common, needed_capabilities(run), err) &&
           nidsd_crew_start(run->crew, err);
}

static bool set_up(struct live_run *run, struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct nidsd_run *common = &run->common;
    unsigned workers;
    if (run->alarm < 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "eventfd: %s", strerror(errno));
    if (!nidsd_process_start(&common->process, common->flags, settings, err))
        return false;
    nidsd_systemd_open(&run->sensor.systemd);
    if (!nidsd_layout_plan(&run->layout, common->flags, settings, err) ||
        !nidsd_placement_plan(&common->placement, common->flags, settings, err) ||
        !open_links(run, &workers, err) ||
        !nidsd_services_open(&run->services, &run->sensor, err) ||
        !nidsd_run_set_up(common, workers, run->layout.port_count, err))
        return false;
    common->totals.ring_setting = run->layout.back_end->ring_setting;
    run->crew = nidsd_crew_new(
        &(struct nidsd_crew_config){ common, run->channels, run->layout.link_count,
                                     run->layout.back_end->steers_itself, run->divert, run->alarm },
        err);
    if (run->crew)
        run->sensor.reloader = nidsd_reloader_new(common, run->crew, run->alarm, err);
    if (!run->sensor.reloader)
        return false;
    run->sensor.crew = run->crew;
    return start_capture(run, err);
}

static void begin(struct live_run *run)
{
    char detail[DETAIL_SIZE] = "";
    FILE *out = fmemopen(detail, sizeof(detail) - 1, "w");
    if (out && nidsd_crew_hands_off(run->crew))
        fputs(" and a reader", out);
    for (size_t i = 0; out && i < run->layout.link_count; i++) {
        const struct nidsd_channel *channel = &run->channels[i];
        const struct nidsd_link *link = channel->link;
        fprintf(out, "; %s", port_name(channel, 0));
        if (channel->plan->config.port_count == 2)
            fprintf(out, " <-> %s", port_name(channel, 1));
        fprintf(out, " (%s, %u queue%s%s%s)", run->layout.back_end->name, link->queue_count,
                nidsd_plural(link->queue_count), link->detail ? ", " : "",
                link->detail ? link->detail : "");
    }
    if (out)
        fclose(out);
    nidsd_run_begin(&run->common, detail);
    nidsd_systemd_enter(&run->sensor.systemd, NIDSD_SERVICE_READY);
    nidsd_background_detach(&run->common.process.background);
}

static void watch_carriers(struct live_run *run)
{
    const struct nidsd_totals *totals = &run->common.totals;
    for (size_t port = 0; port < totals->interface_count; port++) {
        const char *name = totals->interfaces[port].name;
        struct nidsd_interface interface;
        if (!read_interface(run, name, &interface))
            continue;
        bool is_down = !interface.is_up || !interface.has_carrier;
        if (is_down != run->is_down[port])
            nidsd_note(is_down ? "%s is down; capture goes on when it is up" : "%s is up", name);
        run->is_down[port] = is_down;
    }
}

/* The threads do not know of a closed channel, so it is tried while they run. */
static bool try_to_reopen(struct live_run *run, struct nidsd_channel *closed,
                          struct nidsd_error *err)
{
    struct nidsd_error unused;
    if (!nidsd_channel_open(closed, &unused) || !start_channel(run, closed, &unused)) {
        nidsd_channel_close(closed);
        return true;
    }
    nidsd_crew_stop(run->crew, false);
    nidsd_note("%s is open again", port_name(closed, 0));
    return nidsd_crew_start(run->crew, err);
}

static bool close_failed(struct live_run *run, struct nidsd_channel *failed,
                         struct nidsd_error *err)
{
    nidsd_crew_stop(run->crew, false);
    nidsd_warn("%s; trying to open it again", failed->fault.text);
    struct nidsd_channel remains;
    nidsd_crew_retire(run->crew, failed, &remains);
    bool started = nidsd_crew_start(run->crew, err);
    nidsd_channel_close(&remains); /* slow, so the other links do not wait for it */
    return started;
}

static bool mend_channels(struct live_run *run, struct nidsd_error *err)
{
    bool ok = true;
    for (struct nidsd_channel *channel = run->channels;
         ok && channel < run->channels + run->layout.link_count; channel++) {
        if (channel->failed)
            ok = close_failed(run, channel, err);
        else if (!channel->link)
            ok = try_to_reopen(run, channel, err);
    }
    return ok;
}

static void take_stock(struct live_run *run)
{
    nidsd_crew_read_counts(run->crew);
    nidsd_run_update_totals(&run->common);
    nidsd_watch_losses(&run->watch, &run->common.totals);
}

static void obey_signals(struct live_run *run)
{
    if (nidsd_signal_taken(SIGHUP))
        nidsd_sensor_reopen_logs(&run->sensor);
    if (nidsd_signal_taken(SIGUSR2))
        nidsd_sensor_reload(&run->sensor);
}

static bool supervise(struct live_run *run, struct nidsd_error *err)
{
    bool shows_status = nidsd_console_is_terminal() && !run->common.flags->sniffs;
    bool ok = true;
    while (ok && !nidsd_stop_requested() && !nidsd_sniff_is_over()) {
        obey_signals(run);
        nidsd_reloader_advance(run->sensor.reloader);
        watch_carriers(run);
        take_stock(run);
        if (nidsd_run_stats_due(&run->common, nidsd_clock_ns(CLOCK_MONOTONIC)))
            nidsd_run_log_stats(&run->common, nidsd_crew_logger(run->crew));
        if (shows_status)
            nidsd_watch_draw(&run->watch, &run->common.totals);
        run->sensor.hands_off = nidsd_crew_hands_off(run->crew);
        nidsd_sensor_report(&run->sensor);
        nidsd_services_attend(&run->services, run->alarm, ROUND_MS);
        if (run->sensor.failed)
            *err = run->sensor.fault;
        ok = !run->sensor.failed && mend_channels(run, err);
    }
    if (shows_status)
        nidsd_status_line("");
    return ok;
}

/* The links close first: an inline one then holds nothing back while the logs are written. */
static bool conclude(struct live_run *run, bool ran_well)
{
    nidsd_systemd_enter(&run->sensor.systemd, NIDSD_SERVICE_STOPPING);
    nidsd_services_close(&run->services);
    nidsd_crew_stop(run->crew, true);
    for (size_t i = 0; i < run->layout.link_count; i++) {
        struct nidsd_channel remains;
        nidsd_crew_retire(run->crew, &run->channels[i], &remains);
        nidsd_channel_close(&remains);
    }
    nidsd_reloader_free(run->sensor.reloader);
    run->sensor.reloader = NULL;
    nidsd_crew_finish(run->crew);
    take_stock(run);
    nidsd_run_log_stats(&run->common, nidsd_crew_logger(run->crew));
    nidsd_crew_free(run->crew);
    run->crew = NULL;
    return nidsd_run_conclude(&run->common, ran_well);
}

static void tear_down(struct live_run *run)
{
    nidsd_services_close(&run->services);
    nidsd_reloader_free(run->sensor.reloader);
    nidsd_crew_free(run->crew);
    for (size_t i = 0; i < run->layout.link_count; i++)
        nidsd_channel_close(&run->channels[i]);
    const struct nidsd_live_ops *ops = run->layout.back_end ? run->layout.back_end->ops : NULL;
    if (ops && ops->shut_down)
        ops->shut_down();
    nidsd_divert_close(run->divert);
    nidsd_systemd_close(&run->sensor.systemd);
    if (run->alarm >= 0)
        close(run->alarm);
    nidsd_run_release(&run->common);
    free(run);
}

bool nidsd_run_live(const struct nidsd_flags *flags, struct nidsd_settings *settings)
{
    struct live_run *run = calloc(1, sizeof(*run));
    if (!run)
        return nidsd_fail("out of memory");
    run->common =
        (struct nidsd_run){ flags, settings, nidsd_config_text(settings, NIDSD_CONFIG_LOG_DIR) };
    run->sensor.run = &run->common;
    run->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct nidsd_error err;
    bool done = set_up(run, settings, &err) || nidsd_fail("%s", err.text);
    if (done) {
        begin(run);
        done = conclude(run, supervise(run, &err) || nidsd_fail("%s", err.text));
    }
    tear_down(run);
    return done;
}
