/*
 * The TCP connections that other flows have announced, as FTP does its data channels. All workers
 * share them. The table's size is fixed, and its lock is taken only for a flow that hashes to a
 * live entry.
 *
 * A flow can announce only a connection between its own two hosts, to an unprivileged port.
 */
#pragma once

#include "flow/flow.h"

enum {
    NIDSD_MAX_EXPECTATIONS = 4096,
    NIDSD_EXPECTATION_SECONDS = 300,
    NIDSD_MAX_NOTE = 4096,
};

/* Where one of the announcing flow's hosts listens for the other. */
struct nidsd_rendezvous {
    uint16_t port;
    uint8_t listener; /* the direction in which that host sends */
};

struct nidsd_expectations;

struct nidsd_expectations *nidsd_expectations_new(uint64_t hash_seed);
void nidsd_expectations_free(struct nidsd_expectations *table);
/* After time has jumped back: none lasts longer than one that is announced now. */
void nidsd_expectations_rewind(struct nidsd_expectations *table, uint64_t time_ns);

/* Replaces an earlier one for the same place. False if it cost another its entry. */
bool nidsd_expectation_add(struct nidsd_expectations *table, const struct nidsd_flow *parent,
                           struct nidsd_rendezvous place, uint8_t app_id);
/* Leaves bytes for the connection's parser, before or after it has come. They may be empty. */
void nidsd_expectation_leave_note(struct nidsd_expectations *table, const struct nidsd_flow *parent,
                                  struct nidsd_rendezvous place, struct nidsd_slice note);

/*
 * The protocol that was announced for the flow, or 0. An announcement serves one flow. Unless the
 * roles are known, either end may be the listener.
 */
uint8_t nidsd_expectation_claim(struct nidsd_expectations *table, const struct nidsd_flow *flow,
                                bool roles_known, uint64_t *parent_id);
/* For a flow that has claimed one. Returns the note's length, once; 0 while there is none. */
size_t nidsd_expectation_take_note(struct nidsd_expectations *table, const struct nidsd_flow *flow,
                                   uint8_t note[NIDSD_MAX_NOTE]);
