/* --log-packets, which turns the pcap-log output on. */
#pragma once

#include "daemon/flags/flags.h"

bool nidsd_packets_flag_check(const char *choice, struct nidsd_error *err);
/* Without the flag, it only warns of what the settings ask of that output in vain. */
bool nidsd_packets_flag_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                              struct nidsd_error *err);
