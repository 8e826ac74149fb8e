#include "daemon/live/systemd.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "daemon/account/ledger.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"

enum {
    LONGEST_MESSAGE = 256,
    PINGS_PER_TIMEOUT = 4,
    MICROSECOND = 1000,
};

static const uint64_t status_interval = 5 * NIDSD_SECOND;

__attribute__((format(printf, 2, 3))) static bool tell(const struct nidsd_systemd *systemd,
                                                       const char *format, ...)
{
    char text[LONGEST_MESSAGE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    return sendto(systemd->fd, text, strlen(text), MSG_NOSIGNAL,
                  (const struct sockaddr *)&systemd->address, systemd->address_length) >= 0;
}

/* 0 if it is missing. */
static uint64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    uint64_t number;
    return text && nidsd_text_unsigned(nidsd_slice_text(text), 10, &number) ? number : 0;
}

static uint64_t ping_interval(void)
{
    uint64_t watched = number_in("WATCHDOG_PID");
    /* With -D, the manager knows only the parent so far. */
    if (watched && watched != (uint64_t)getpid() && watched != (uint64_t)getppid())
        return 0;
    return nidsd_min(number_in("WATCHDOG_USEC"), UINT32_MAX) * MICROSECOND / PINGS_PER_TIMEOUT;
}

void nidsd_systemd_open(struct nidsd_systemd *systemd)
{
    const char *name = getenv("NOTIFY_SOCKET");
    if (!name || !*name)
        return;
    size_t length = strlen(name);
    if ((*name != '/' && *name != '@') || length >= sizeof(systemd->address.sun_path)) {
        nidsd_warn("NOTIFY_SOCKET is not the address of a Unix socket, so it is told nothing");
        return;
    }
    systemd->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (systemd->fd < 0) {
        nidsd_warn("cannot notify the service manager: %s", strerror(errno));
        return;
    }
    systemd->address.sun_family = AF_UNIX;
    memcpy(systemd->address.sun_path, name, length);
    if (*name == '@')
        systemd->address.sun_path[0] = '\0';
    systemd->address_length = offsetof(struct sockaddr_un, sun_path) + length;
    systemd->ping_interval = ping_interval();
    nidsd_systemd_enter(systemd, NIDSD_SERVICE_STARTING);
}

static bool tell_phase(const struct nidsd_systemd *systemd)
{
    switch (systemd->phase) {
    case NIDSD_SERVICE_STARTING:
        return tell(systemd, "STATUS=Loading the rules");
    case NIDSD_SERVICE_READY:
        return tell(systemd, "READY=1\nMAINPID=%d", getpid());
    case NIDSD_SERVICE_RELOADING:
        return tell(systemd, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64 "\nSTATUS=Reloading the rules",
                    nidsd_clock_ns(CLOCK_MONOTONIC) / MICROSECOND);
    default:
        return tell(systemd, "STOPPING=1\nSTATUS=Ending the flows and writing the logs");
    }
}

void nidsd_systemd_enter(struct nidsd_systemd *systemd, enum nidsd_service_phase phase)
{
    if (!systemd->address_length)
        return;
    systemd->phase = phase;
    systemd->untold = !tell_phase(systemd);
    systemd->next_status = 0;
}

static void tell_status(const struct nidsd_systemd *systemd, const struct nidsd_run *run)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, &run->totals.all);
    tell(systemd, "STATUS=Rules: %s; packets: %s seen, %s lost; alerts: %s",
         nidsd_figure_count(nidsd_ruleset_count(run->rules.ruleset, NIDSD_LOAD_OK)).text,
         nidsd_figure_count(ledger.seen).text, nidsd_figure_count(ledger.lost).text,
         nidsd_figure_count(nidsd_counts_engine(&run->totals.all, NIDSD_COUNTER_ALERTS)).text);
}

/* Whether each has made a round since this was last true. */
static bool all_have_moved(struct nidsd_systemd *systemd, const struct nidsd_crew *crew,
                           unsigned threads)
{
    for (unsigned i = 0; i < threads; i++) {
        if (nidsd_crew_vitals(crew, i)->rounds == systemd->rounds[i])
            return false;
    }
    for (unsigned i = 0; i < threads; i++)
        systemd->rounds[i] = nidsd_crew_vitals(crew, i)->rounds;
    return true;
}

void nidsd_systemd_keep_up(struct nidsd_systemd *systemd, const struct nidsd_run *run,
                           const struct nidsd_crew *crew)
{
    if (!systemd->address_length)
        return;
    if (systemd->untold)
        nidsd_systemd_enter(systemd, systemd->phase);
    uint64_t now = nidsd_clock_steady();
    if (systemd->phase == NIDSD_SERVICE_READY && now >= systemd->next_status) {
        tell_status(systemd, run);
        systemd->next_status = now + status_interval;
    }
    if (systemd->ping_interval && now >= systemd->next_ping &&
        all_have_moved(systemd, crew, run->totals.workers + nidsd_crew_hands_off(crew)) &&
        tell(systemd, "WATCHDOG=1"))
        systemd->next_ping = now + systemd->ping_interval;
}

void nidsd_systemd_close(struct nidsd_systemd *systemd)
{
    if (systemd->address_length)
        close(systemd->fd);
    systemd->address_length = 0;
}
