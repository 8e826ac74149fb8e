/* Tells a service manager how the sensor is doing, by the protocol of sd_notify(3). */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "daemon/flags/flags.h"
#include "daemon/live/crew.h"

enum nidsd_service_phase {
    NIDSD_SERVICE_STARTING,
    NIDSD_SERVICE_READY,
    NIDSD_SERVICE_RELOADING,
    NIDSD_SERVICE_STOPPING,
};

/* All zeros is no manager, and then each function but the first does nothing. */
struct nidsd_systemd {
    int fd;
    struct sockaddr_un address;
    socklen_t address_length;

    enum nidsd_service_phase phase;
    bool untold; /* the manager's queue was full */
    uint64_t next_status;

    uint64_t ping_interval; /* 0 without a watchdog */
    uint64_t next_ping;
    uint64_t rounds[NIDSD_MAX_WORKERS + 1]; /* of each thread, at the last ping */
};

/* From NOTIFY_SOCKET, WATCHDOG_USEC and WATCHDOG_PID. */
void nidsd_systemd_open(struct nidsd_systemd *systemd);
void nidsd_systemd_enter(struct nidsd_systemd *systemd, enum nidsd_service_phase phase);
/* In each round: the status line, and the watchdog. */
void nidsd_systemd_keep_up(struct nidsd_systemd *systemd, const struct nidsd_run *run,
                           const struct nidsd_crew *crew);
void nidsd_systemd_close(struct nidsd_systemd *systemd);
