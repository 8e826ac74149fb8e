/* Compiles a BPF filter, and runs it in the process where the kernel cannot. */
#pragma once

#include <nidsd/nidsd.h>

struct bpf_program;
struct nidsd_filter;

/* Refuses what would cost libpcap too much time or stack. */
bool nidsd_filter_check_size(const char *expression, struct nidsd_error *err);
/* The caller ends the program with pcap_freecode(). It returns "snap_length" for a match. */
bool nidsd_filter_compile(struct bpf_program *program, const char *expression, uint16_t link_type,
                          int snap_length, struct nidsd_error *err);

/* For frames of one link type. NULL fills *err. */
struct nidsd_filter *nidsd_filter_new(const char *expression, uint16_t link_type,
                                      struct nidsd_error *err);
/* Any thread may call it. */
bool nidsd_filter_matches(const struct nidsd_filter *filter, const struct nidsd_frame *frame);
void nidsd_filter_free(struct nidsd_filter *filter);
