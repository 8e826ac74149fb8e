/* Finds the settings that nothing reads, and the logs that nothing writes. */
#pragma once

#include <nidsd/nidsd.h>

/*
 * One line that names them, with the nearest known name where one is close; "" if there are none.
 * Unless all are asked for, long lists are cut short. End it with free(). NULL for want of memory.
 */
char *nidsd_unused_settings(const struct nidsd_settings *settings, bool list_all);
