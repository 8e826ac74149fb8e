#include "daemon/sensor/services.h"

#include <sys/eventfd.h>

#include "base/clock.h"
#include "daemon/control/socket.h"
#include "daemon/monitor/prometheus.h"
#include "daemon/process/signals.h"

/* Leaves *server NULL if the settings do not ask for the service. */
typedef bool open_service(struct nidsd_sensor *sensor, struct nidsd_server **server,
                          struct nidsd_error *err);

static open_service *const known_services[] = {
    nidsd_socket_open,
    nidsd_prometheus_open,
    NULL,
};
_Static_assert(NIDSD_COUNT_OF(known_services) <= NIDSD_MAX_SERVICES, "too many services");

bool nidsd_services_open(struct nidsd_services *services, struct nidsd_sensor *sensor,
                         struct nidsd_error *err)
{
    for (open_service *const *opener = known_services; *opener; opener++) {
        struct nidsd_server *server = NULL;
        if (!(*opener)(sensor, &server, err))
            return false;
        if (server)
            services->servers[services->count++] = server;
    }
    return true;
}

/* Returns whether the wait goes on. */
static bool attend_once(struct nidsd_services *services, int alarm, uint64_t patience)
{
    struct pollfd fds[1 + NIDSD_MAX_SERVICES * NIDSD_SERVER_FDS];
    size_t starts[NIDSD_MAX_SERVICES + 1] = { 1 };
    size_t count = services->count;
    bool busy = false;
    fds[0] = (struct pollfd){ alarm, POLLIN };
    for (size_t i = 0; i < count; i++)
        starts[i + 1] =
            starts[i] + nidsd_server_prepare(services->servers[i], fds + starts[i], &busy);
    struct timespec timeout = nidsd_timespec(busy ? 0 : patience);
    if (ppoll(fds, starts[count], &timeout, NULL) < 0)
        return false;
    for (size_t i = 0; i < count; i++)
        nidsd_server_attend(services->servers[i], fds + starts[i]);
    eventfd_t alarms;
    if (fds[0].revents)
        eventfd_read(alarm, &alarms);
    return !fds[0].revents && !nidsd_stop_requested();
}

void nidsd_services_attend(struct nidsd_services *services, int alarm, unsigned milliseconds)
{
    uint64_t now = nidsd_clock_ns(CLOCK_MONOTONIC);
    uint64_t end = now + milliseconds * NIDSD_MILLISECOND;
    while (now < end && attend_once(services, alarm, end - now))
        now = nidsd_clock_ns(CLOCK_MONOTONIC);
}

void nidsd_services_close(struct nidsd_services *services)
{
    while (services->count)
        nidsd_server_free(services->servers[--services->count]);
}
