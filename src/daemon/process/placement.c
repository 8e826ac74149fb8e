#include "daemon/process/placement.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/host/cpu_list.h"
#include "daemon/settings/config.h"
#include "daemon/settings/threading_section.h"
#include "daemon/text/console.h"

enum {
    HIGHEST_REAL_TIME = 98, /* the log writer runs one above */
    NICE_PER_RANK = 2,
    BACKGROUND_NICE = 10, /* a tenth of a core that a worker keeps busy */
};

bool nidsd_priority_parse(const char *text, struct nidsd_priority *priority,
                          struct nidsd_error *err)
{
    *priority = (struct nidsd_priority){ .given = *text, .policy = SCHED_OTHER };
    if (!priority->given)
        return true;
    struct nidsd_slice number = nidsd_slice_text(text);
    if (nidsd_slice_starts(number, "fifo:") || nidsd_slice_starts(number, "rr:"))
        priority->policy =
            nidsd_slice_is(nidsd_slice_split(&number, ':'), "rr") ? SCHED_RR : SCHED_FIFO;
    bool is_nice = priority->policy == SCHED_OTHER;
    int64_t level;
    if (!nidsd_text_signed(number, &level) || level < (is_nice ? PRIO_MIN : 1) ||
        level > (is_nice ? PRIO_MAX - 1 : HIGHEST_REAL_TIME))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "a priority is a nice level from -20 to 19, or fifo:N or rr:N with "
                               "N from 1 to %d; not '%s'",
                               HIGHEST_REAL_TIME, text);
    priority->level = (int)level;
    return true;
}

static bool parse_ratio(struct nidsd_placement *placement, const char *text,
                        struct nidsd_error *err)
{
    char *end;
    placement->workers_per_core = strtod(text, &end);
    return (!*end && placement->workers_per_core >= 0 &&
            placement->workers_per_core <= NIDSD_MAX_WORKERS) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "threading.detect-thread-ratio: '%s' is not a number from 0 to 256",
                           text);
}

/* A core outside the inherited mask may still be had, so each is tried. */
static bool check_cores(const struct nidsd_placement *placement, struct nidsd_error *err)
{
    int missing = -1;
    for (int cpu = 0; cpu < CPU_SETSIZE && missing < 0; cpu++) {
        if (CPU_ISSET(cpu, &placement->workers) && !CPU_ISSET(cpu, &placement->allowed) &&
            !nidsd_cpu_pin(cpu))
            missing = cpu;
    }
    sched_setaffinity(0, sizeof(placement->allowed), &placement->allowed);
    return missing < 0 ||
           nidsd_error_set(err, NIDSD_ERR_SYSTEM, "core %d is not available", missing);
}

bool nidsd_placement_plan(struct nidsd_placement *placement, const struct nidsd_flags *flags,
                          const struct nidsd_settings *settings, struct nidsd_error *err)
{
    *placement = (struct nidsd_placement){ .default_rank = NIDSD_RANK_MEDIUM };
    sched_getaffinity(0, sizeof(placement->allowed), &placement->allowed);
    if (!nidsd_priority_parse(nidsd_config_text(settings, NIDSD_CONFIG_PRIORITY),
                              &placement->priority, err) ||
        !parse_ratio(placement, nidsd_config_text(settings, NIDSD_CONFIG_THREAD_RATIO), err))
        return false;
    if (nidsd_config_given(settings, NIDSD_CONFIG_AFFINITY)) {
        placement->unpinned = !nidsd_config_number(settings, NIDSD_CONFIG_AFFINITY);
        if (!placement->unpinned && !nidsd_threading_section_read(placement, settings, err))
            return false;
    }
    if (CPU_COUNT(&flags->cpus)) {
        placement->workers = flags->cpus;
        placement->unpinned = false;
    }
    placement->chosen = CPU_COUNT(&placement->workers) > 0;
    if (!placement->chosen)
        placement->workers = placement->allowed;
    return check_cores(placement, err);
}

void nidsd_placement_prefer_node(struct nidsd_placement *placement, int node)
{
    if (placement->chosen || node < 0)
        return;
    cpu_set_t local;
    CPU_ZERO(&local);
    nidsd_cpu_list_add_node(&local, node);
    CPU_AND(&local, &local, &placement->workers);
    if (CPU_COUNT(&local))
        placement->workers = local;
}

unsigned nidsd_placement_suggest(const struct nidsd_placement *placement, unsigned limit)
{
    unsigned count = (unsigned)(CPU_COUNT(&placement->workers) * placement->workers_per_core);
    return nidsd_max(nidsd_min(count, placement->chosen ? NIDSD_MAX_WORKERS : limit), 1U);
}

void nidsd_placement_settle(struct nidsd_placement *placement, unsigned workers)
{
    if (placement->unpinned || (workers == 1 && !placement->chosen))
        CPU_ZERO(&placement->workers);
}

static bool set_priority(int policy, int level)
{
    if (policy == SCHED_OTHER)
        return setpriority(PRIO_PROCESS, gettid(), level) == 0;
    return sched_setscheduler(0, policy, &(struct sched_param){ .sched_priority = level }) == 0;
}

static void confine(const struct nidsd_placement *placement, const cpu_set_t *cpus)
{
    sched_setaffinity(0, sizeof(*cpus), CPU_COUNT(cpus) ? cpus : &placement->allowed);
}

/* Beside real-time workers, the writer must come first, or a busy worker would starve it. */
bool nidsd_placement_enter_management(const struct nidsd_placement *placement,
                                      struct nidsd_error *err)
{
    const struct nidsd_priority *priority = &placement->priority;
    nidsd_placement_return(placement);
    if (!priority->given ||
        set_priority(priority->policy, priority->level + (priority->policy != SCHED_OTHER)))
        return true;
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM,
                           "cannot set the priority: %s; run as root, or with CAP_SYS_NICE",
                           strerror(errno));
}

void nidsd_placement_visit_worker(const struct nidsd_placement *placement, unsigned index)
{
    if (CPU_COUNT(&placement->workers))
        nidsd_cpu_pin(nidsd_cpu_in_turn(&placement->workers, index));
    else
        confine(placement, &placement->allowed);
}

void nidsd_placement_return(const struct nidsd_placement *placement)
{
    confine(placement, &placement->management);
}

static enum nidsd_rank rank_of_worker(const struct nidsd_placement *placement, unsigned index)
{
    for (int rank = 0; CPU_COUNT(&placement->workers) && rank < NIDSD_RANK_COUNT; rank++) {
        if (CPU_ISSET(nidsd_cpu_in_turn(&placement->workers, index), &placement->ranked[rank]))
            return rank;
    }
    return placement->default_rank;
}

void nidsd_placement_enter_worker(const struct nidsd_placement *placement, unsigned index)
{
    nidsd_placement_visit_worker(placement, index);
    int nice = NICE_PER_RANK * (NIDSD_RANK_MEDIUM - (int)rank_of_worker(placement, index));
    if (placement->priority.given)
        set_priority(placement->priority.policy, placement->priority.level);
    else if (nice && !set_priority(SCHED_OTHER, nice))
        nidsd_warn("worker %u cannot have its priority: %s; run with CAP_SYS_NICE", index,
                   strerror(errno));
}

void nidsd_placement_enter_reader(const struct nidsd_placement *placement)
{
    confine(placement, &placement->reader);
    if (placement->priority.given)
        set_priority(placement->priority.policy, placement->priority.level);
}

void nidsd_placement_enter_background(const struct nidsd_placement *placement, unsigned workers)
{
    cpu_set_t taken = CPU_COUNT(&placement->workers) ? placement->reader : placement->allowed;
    for (unsigned i = 0; CPU_COUNT(&placement->workers) && i < workers; i++)
        CPU_SET(nidsd_cpu_in_turn(&placement->workers, i), &taken);
    const cpu_set_t *offered =
        CPU_COUNT(&placement->management) ? &placement->management : &placement->allowed;
    cpu_set_t spare;
    CPU_OR(&spare, offered, &taken);
    CPU_XOR(&spare, &spare, &taken);
    confine(placement, CPU_COUNT(&spare) ? &spare : offered);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
    int nice = getpriority(PRIO_PROCESS, gettid());
    if (CPU_COUNT(&spare) == 0)
        set_priority(SCHED_OTHER, (nice > 0 ? nice : 0) + BACKGROUND_NICE);
}
