/* --sniff: prints every frame that reaches a worker. The rest of the run is as any other's. */
#pragma once

#include "daemon/account/totals.h"
#include "daemon/flags/flags.h"
#include "output/logs.h"

/* Before any logger. A program has one sniffer. */
bool nidsd_sniff_start(struct nidsd_logs *logs, const struct nidsd_flags *flags,
                       const struct nidsd_settings *settings, struct nidsd_error *err);
/* Whether there is a sniffer, and its reader has closed the pipe. Any thread may ask these two. */
bool nidsd_sniff_reader_left(void);
/* The same, or it has had its count. */
bool nidsd_sniff_is_over(void);
/* How many more frames to read at most, so that a count is not overshot. */
size_t nidsd_sniff_room(size_t most);

/* On standard error, in place of the summary. */
void nidsd_sniff_summarise(const struct nidsd_totals *totals);
