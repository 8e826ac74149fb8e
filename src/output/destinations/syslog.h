/* Syslog's names, in any case. Each function returns syslog.h's number for one, or -1. */
#pragma once

#include "base/slice.h"

int nidsd_syslog_facility(struct nidsd_slice name);
int nidsd_syslog_level(struct nidsd_slice name);
