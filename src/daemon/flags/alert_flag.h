/* -A, which chooses among Snort's alert formats. */
#pragma once

#include <nidsd/nidsd.h>

/* Adds a bit to *chosen. */
bool nidsd_alert_flag_parse(unsigned *chosen, const char *text, struct nidsd_error *err);
/* Unless none was given, the chosen formats replace every output but EVE's. */
bool nidsd_alert_flag_apply(unsigned chosen, struct nidsd_settings *settings,
                            struct nidsd_error *err);
