/*
 * The groups of the payload's literals. TCP and UDP have one for each direction. Narrower ones are
 * for the kinds of traffic that carry most bytes, with only the rules that such traffic can meet.
 */
#pragma once

#include "detect/classifier.h"
#include "detect/index.h"

struct nidsd_groups {
    const struct nidsd_classifier *classifier;
    uint64_t *service_rows; /* the headers that each service's group is for */
    uint64_t dropped;       /* a bit for each narrow group that is not used */
};

/* Release them even after a failure. */
bool nidsd_groups_init(struct nidsd_groups *groups, const struct nidsd_classifier *classifier);
void nidsd_groups_release(struct nidsd_groups *groups);

/* A bit for each group that a rule's literal belongs in. */
uint64_t nidsd_groups_of(const struct nidsd_groups *groups, const struct nidsd_rule *rule,
                         enum nidsd_literal_use use);

/* Before the index is built: drops the narrow groups that would not repay their memory. */
void nidsd_groups_prune(struct nidsd_groups *groups, struct nidsd_index *index);

/* The group with all the literals for these packets. */
unsigned nidsd_group_of_transport(const struct nidsd_packet_class *class);
/* To scan a TCP segment that is in no stream, and that no rule takes for established. */
unsigned nidsd_group_of_strays(const struct nidsd_groups *groups, enum nidsd_direction direction);
/* The transport's, or a smaller one that has all that the index scans for under these headers. */
unsigned nidsd_group_to_scan(const struct nidsd_groups *groups, const struct nidsd_index *index,
                             const struct nidsd_packet_class *class, const uint64_t *headers);
