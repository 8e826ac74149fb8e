#include "daemon/live/sensor.h"

#include "daemon/live/reload.h"

uint64_t nidsd_sensor_reload(struct nidsd_sensor *sensor)
{
    nidsd_systemd_enter(&sensor->systemd, NIDSD_SERVICE_RELOADING);
    return nidsd_reloader_request(sensor->reloader);
}

void nidsd_sensor_reopen_logs(struct nidsd_sensor *sensor)
{
    nidsd_logs_reopen(sensor->run->logs);
    nidsd_background_reopen_log(&sensor->run->process.background);
}

void nidsd_sensor_report(struct nidsd_sensor *sensor)
{
    if (sensor->systemd.phase == NIDSD_SERVICE_RELOADING &&
        !nidsd_reloader_is_busy(sensor->reloader))
        nidsd_systemd_enter(&sensor->systemd, NIDSD_SERVICE_READY);
    nidsd_systemd_keep_up(&sensor->systemd, sensor->run, sensor->crew);
}
