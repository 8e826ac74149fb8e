/* --sniff and --count, and what they do to the settings. */
#pragma once

#include "base/settings.h"
#include "daemon/flags/flags.h"

bool nidsd_sniff_parse_style(struct nidsd_flags *flags, const char *text, struct nidsd_error *err);
bool nidsd_sniff_parse_count(struct nidsd_flags *flags, const char *text, struct nidsd_error *err);
bool nidsd_sniff_check_flags(const struct nidsd_flags *flags, struct nidsd_error *err);
/* Whether it is a sniffer that was given no log folder and no outputs, and so writes no log. */
bool nidsd_sniff_is_bare(const struct nidsd_flags *flags, const struct nidsd_settings *settings);
/* Gives its queue the short default, so that a terminal that is behind soon catches up. */
bool nidsd_sniff_settle(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                        struct nidsd_error *err);
