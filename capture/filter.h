/* A BPF filter that runs in the process, where the kernel cannot run it. */
#pragma once

#include <nidsd/nidsd.h>

struct nidsd_filter;

/* Refuses what libpcap would take minutes to compile. */
bool nidsd_filter_check_size(const char *expression, struct nidsd_error *err);
/* For frames of one link type. NULL fills *err. */
struct nidsd_filter *nidsd_filter_new(const char *expression, uint16_t link_type,
                                      struct nidsd_error *err);
/* Any thread may call it. */
bool nidsd_filter_matches(const struct nidsd_filter *filter, const struct nidsd_frame *frame);
void nidsd_filter_free(struct nidsd_filter *filter);
