#include "daemon/control/sensor.h"

#include "daemon/live/reload.h"

void nidsd_sensor_reopen_logs(struct nidsd_sensor *sensor)
{
    nidsd_logs_reopen(sensor->run->logs);
    nidsd_background_reopen_log(&sensor->run->process.background);
}

void nidsd_sensor_report(struct nidsd_sensor *sensor)
{
    nidsd_systemd_keep_up(&sensor->systemd, sensor->run, sensor->crew);
}
