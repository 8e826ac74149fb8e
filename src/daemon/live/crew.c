#include "daemon/live/crew.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/live/shift.h"
#include "daemon/process/signals.h"
#include "daemon/settings/config.h"
#include "engine/timing.h"

typedef uint64_t port_counts[NIDSD_PORT_COUNTER_COUNT];

struct nidsd_crew {
    struct nidsd_crew_config config;
    struct nidsd_orders orders;
    struct nidsd_logger *logger;
    bool hands_off;
    /* The counts of channels that have been closed. */
    port_counts retired_by_port[NIDSD_MAX_PORTS];
    port_counts retired_by_worker[NIDSD_MAX_WORKERS];
    unsigned workers;
    struct nidsd_shift shifts[]; /* the workers', and then the reader's */
};

static bool make_workers(struct nidsd_crew *crew, struct nidsd_error *err)
{
    struct nidsd_run *run = crew->config.run;
    for (unsigned i = 0; i <= crew->workers; i++)
        crew->shifts[i] = (struct nidsd_shift){ .orders = &crew->orders,
                                                .index = i,
                                                .ruleset = run->rules.ruleset };
    bool ok = true;
    for (unsigned i = 0; ok && i < crew->workers; i++) {
        struct nidsd_shift *shift = &crew->shifts[i];
        nidsd_placement_visit_worker(&run->placement, i);
        shift->inspector.recent = &shift->vitals.alerts;
        ok = (nidsd_counts_init(&shift->published) || nidsd_error_memory(err)) &&
             nidsd_inspector_init(&shift->inspector, run->rules.ruleset, run->logs, crew->workers,
                                  err);
        if (ok)
            nidsd_worker_expect_no_pauses(shift->inspector.worker);
    }
    nidsd_placement_return(&run->placement);
    if (ok)
        crew->logger =
            nidsd_logger_new(run->logs, run->rules.ruleset, crew->shifts[0].inspector.worker, err);
    return crew->logger != NULL;
}

struct nidsd_crew *nidsd_crew_new(const struct nidsd_crew_config *config, struct nidsd_error *err)
{
    unsigned workers = config->run->totals.workers;
    struct nidsd_crew *crew = calloc(1, sizeof(*crew) + (workers + 1) * sizeof(struct nidsd_shift));
    if (!crew) {
        nidsd_error_memory(err);
        return NULL;
    }
    crew->config = *config;
    crew->workers = workers;
    crew->orders = (struct nidsd_orders){
        .placement = &config->run->placement,
        .divert = config->divert,
        .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .alarm = config->alarm,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (crew->orders.bell < 0)
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "eventfd: %s", strerror(errno));
    else if (make_workers(crew, err))
        return crew;
    nidsd_crew_free(crew);
    return NULL;
}

static bool needs_hand_off(const struct nidsd_crew *crew)
{
    const struct nidsd_settings *settings = crew->config.run->settings;
    if (crew->workers == 1)
        return false;
    if (nidsd_config_given(settings, NIDSD_CONFIG_RUNMODE) &&
        nidsd_config_number(settings, NIDSD_CONFIG_RUNMODE) == NIDSD_RUNMODE_AUTOFP)
        return true;
    for (size_t i = 0; i < crew->config.channel_count; i++) {
        const struct nidsd_link *link = crew->config.channels[i].link;
        if (link && (!link->keeps_flows || link->queue_count < crew->workers))
            return true;
        /* The two halves of a tap. */
        if (crew->config.channel_count > 1 && !crew->config.links_steer_alike &&
            !crew->config.channels[i].plan->config.enforces)
            return true;
    }
    return false;
}

static struct nidsd_shift *reader_of(struct nidsd_crew *crew, const struct nidsd_source *source)
{
    return &crew->shifts[crew->hands_off ? crew->workers : source->worker];
}

static bool deal_sources(struct nidsd_crew *crew)
{
    for (size_t i = 0; i < crew->config.channel_count; i++) {
        struct nidsd_channel *channel = &crew->config.channels[i];
        for (size_t j = 0; j < channel->source_count; j++) {
            struct nidsd_source *source = &channel->sources[j];
            if (!NIDSD_VECTOR_PUSH(&reader_of(crew, source)->sources, &source))
                return false;
        }
    }
    for (struct nidsd_shift *shift = crew->shifts; shift <= crew->shifts + crew->workers; shift++) {
        shift->intake =
            nidsd_intake_new(shift->sources.items, shift->sources.count, crew->config.alarm);
        if (!shift->intake)
            return false;
    }
    return true;
}

static bool start_thread(struct nidsd_crew *crew, struct nidsd_shift *shift,
                         struct nidsd_error *err)
{
    bool is_reader = shift->index == crew->workers;
    nidsd_signals_hold(true);
    int cause = pthread_create(
        &shift->thread, NULL,
        crew->hands_off && !is_reader ? nidsd_shift_inspect : nidsd_shift_read, shift);
    nidsd_signals_hold(false);
    if (cause)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot start a thread: %s", strerror(cause));
    shift->running = true;
    char name[24];
    snprintf(name, sizeof(name), "worker-%u", shift->index);
    pthread_setname_np(shift->thread, is_reader ? "reader" : name);
    return true;
}

bool nidsd_crew_start(struct nidsd_crew *crew, struct nidsd_error *err)
{
    eventfd_t rung;
    eventfd_read(crew->orders.bell, &rung);
    crew->orders.order = NIDSD_ORDER_RUN;
    crew->hands_off |= needs_hand_off(crew); /* going back would move flows between workers */
    if (crew->hands_off)
        crew->orders.relay = nidsd_relay_new(crew->shifts[crew->workers].ruleset, crew->workers);
    if ((crew->hands_off && !crew->orders.relay) || !deal_sources(crew))
        return nidsd_error_memory(err);
    for (unsigned i = 0; i < crew->workers + crew->hands_off; i++) {
        if (!start_thread(crew, &crew->shifts[i], err))
            return false;
    }
    return true;
}

bool nidsd_crew_hands_off(const struct nidsd_crew *crew)
{
    return crew->hands_off;
}

void nidsd_crew_stop(struct nidsd_crew *crew, bool all)
{
    struct nidsd_shift *reader = &crew->shifts[crew->workers];
    crew->orders.order = all ? NIDSD_ORDER_DRAIN : NIDSD_ORDER_PAUSE;
    eventfd_write(crew->orders.bell, 1);
    if (crew->orders.relay && !reader->running)
        nidsd_relay_close(crew->orders.relay);
    for (struct nidsd_shift *shift = crew->shifts; shift <= reader; shift++) {
        if (shift->running)
            pthread_join(shift->thread, NULL);
        shift->running = false;
        nidsd_load_rest(&shift->vitals.load);
        nidsd_intake_free(shift->intake);
        shift->intake = NULL;
        shift->sources.count = 0;
    }
    nidsd_relay_free(crew->orders.relay);
    crew->orders.relay = NULL;
}

static void add_counts(port_counts sum, const port_counts more)
{
    for (size_t i = 0; i < NIDSD_PORT_COUNTER_COUNT; i++)
        sum[i] += more[i];
}

static unsigned port_of(const struct nidsd_source *source)
{
    return source->channel->plan->first_port + source->side;
}

void nidsd_crew_retire(struct nidsd_crew *crew, struct nidsd_channel *channel,
                       struct nidsd_channel *remains)
{
    for (size_t i = 0; i < channel->source_count; i++) {
        const struct nidsd_source *source = &channel->sources[i];
        add_counts(crew->retired_by_port[port_of(source)], source->published);
        if (!crew->hands_off)
            add_counts(crew->retired_by_worker[source->worker], source->published);
    }
    *remains = *channel;
    *channel = (struct nidsd_channel){ channel->ops, channel->plan };
}

void nidsd_crew_finish(struct nidsd_crew *crew)
{
    struct nidsd_run *run = crew->config.run;
    nidsd_logs_stop_shedding(run->logs);
    for (struct nidsd_shift *shift = crew->shifts; shift < crew->shifts + crew->workers; shift++) {
        nidsd_inspector_finish(&shift->inspector, nidsd_clock_ns(CLOCK_REALTIME));
        nidsd_inspector_add_alerts(&shift->inspector, &run->totals);
        nidsd_shift_publish(shift);
    }
}

bool nidsd_crew_prepare_switch(struct nidsd_crew *crew, const struct nidsd_ruleset *successor,
                               struct nidsd_error *err)
{
    for (unsigned i = 0; i < crew->workers; i++) {
        if (!nidsd_inspector_prepare_switch(&crew->shifts[i].inspector, successor, err))
            return false;
    }
    return true;
}

void nidsd_crew_order_switch(struct nidsd_crew *crew, const struct nidsd_ruleset *successor)
{
    for (unsigned i = 0; i <= crew->workers; i++)
        crew->shifts[i].successor = successor;
}

bool nidsd_crew_complete_switch(struct nidsd_crew *crew)
{
    for (struct nidsd_shift *shift = crew->shifts; shift <= crew->shifts + crew->workers; shift++) {
        if (!shift->running)
            nidsd_shift_switch_if_asked(shift);
        if (shift->successor)
            return false;
    }
    for (unsigned i = 0; i < crew->workers; i++)
        nidsd_inspector_add_former_alerts(&crew->shifts[i].inspector, &crew->config.run->totals);
    return true;
}

void nidsd_crew_clear_switch(struct nidsd_crew *crew)
{
    for (unsigned i = 0; i < crew->workers; i++)
        nidsd_inspector_clear_switch(&crew->shifts[i].inspector);
}

static void read_channel(struct nidsd_crew *crew, const struct nidsd_channel *channel,
                         struct nidsd_totals *totals)
{
    for (size_t i = 0; i < channel->source_count; i++) {
        const struct nidsd_source *source = &channel->sources[i];
        add_counts(totals->interfaces[port_of(source)].counts.port, source->published);
        if (!crew->hands_off)
            add_counts(totals->by_worker[source->worker].port, source->published);
    }
}

void nidsd_crew_read_counts(struct nidsd_crew *crew)
{
    struct nidsd_totals *totals = &crew->config.run->totals;
    for (size_t port = 0; port < totals->interface_count; port++)
        memcpy(totals->interfaces[port].counts.port, crew->retired_by_port[port],
               sizeof(port_counts));
    pthread_mutex_lock(&crew->orders.lock);
    for (unsigned i = 0; i < crew->workers; i++) {
        struct nidsd_counts *counts = &totals->by_worker[i];
        memcpy(counts->port, crew->retired_by_worker[i], sizeof(port_counts));
        memcpy(counts->engine, crew->shifts[i].published.engine,
               counts->engine_count * sizeof(*counts->engine));
        counts->counted_at = crew->shifts[i].published.counted_at;
    }
    totals->all.counted_at = crew->shifts[crew->workers].published.counted_at;
    for (size_t i = 0; i < crew->config.channel_count; i++)
        read_channel(crew, &crew->config.channels[i], totals);
    pthread_mutex_unlock(&crew->orders.lock);

    nidsd_totals_add_workers(totals);
    memset(totals->all.port, 0, sizeof(port_counts));
    for (size_t port = 0; port < totals->interface_count; port++)
        add_counts(totals->all.port, totals->interfaces[port].counts.port);
}

const struct nidsd_vitals *nidsd_crew_vitals(const struct nidsd_crew *crew, unsigned index)
{
    return &crew->shifts[index].vitals;
}

struct nidsd_logger *nidsd_crew_logger(const struct nidsd_crew *crew)
{
    return crew->logger;
}

void nidsd_crew_free(struct nidsd_crew *crew)
{
    if (!crew)
        return;
    nidsd_crew_stop(crew, false);
    nidsd_logger_free(crew->logger);
    for (struct nidsd_shift *shift = crew->shifts; shift <= crew->shifts + crew->workers; shift++) {
        nidsd_inspector_release(&shift->inspector);
        nidsd_counts_release(&shift->published);
        free(shift->sources.items);
    }
    if (crew->orders.bell >= 0)
        close(crew->orders.bell);
    free(crew);
}
