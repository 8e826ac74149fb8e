/* --log-packets, which turns the pcap-log output on. */
#pragma once

#include <nidsd/nidsd.h>

bool nidsd_packets_flag_check(const char *choice, struct nidsd_error *err);
/* With NULL for the choice, it only warns of what the settings ask of that output in vain. */
bool nidsd_packets_flag_apply(const char *choice, struct nidsd_settings *settings,
                              struct nidsd_error *err);
