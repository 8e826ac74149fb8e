/*
 * Decides at once which rule headers a flow fits.
 *
 * Addresses and ports fall into classes that the common lists cannot tell apart, and each class has
 * a bit for every distinct header; a flow's headers are the AND of a few such rows. A list that few
 * rules use counts as "any" here, and those rules test their header exactly when they get that far.
 */
#pragma once

#include "ruleset/rules.h"

enum {
    NIDSD_CLASS_BITS = 12,
    NIDSD_NO_PORT_CLASS = 0
};

struct nidsd_classes {
    NIDSD_VECTOR(__uint128_t) starts; /* of the intervals, ascending from 0 */
    uint16_t *class_of_interval;
    uint16_t *class_of_port; /* the same, spelt out, for ports */
    size_t count;
    uint64_t *rows[2]; /* as source and as destination: a row of header bits for each class */
};

struct nidsd_rule_headers {
    uint32_t ids[2]; /* the second is the rule turned round, if it is "<>" */
    bool inexact;
};

struct nidsd_classifier {
    size_t words; /* in a row */
    struct nidsd_classes addresses;
    struct nidsd_classes ports;
    uint64_t *kind_rows; /* by kind and IP version */
    uint64_t *direction_rows;
    uint64_t *app_rows;
    uint64_t *service_rows; /* headers whose ports do not count: by app, then for any app */
    struct nidsd_rule_headers *of_rule;
};

/* A packet as headers see it. Index 0 is the source. */
struct nidsd_packet_class {
    uint16_t addresses[2];
    uint16_t ports[2];
    uint8_t kind;
    bool ipv6;
    uint8_t direction;
    uint8_t app;
};

/* Release it even after a failure. */
bool nidsd_classifier_build(struct nidsd_classifier *classifier, const struct nidsd_rules *rules);
void nidsd_classifier_release(struct nidsd_classifier *classifier);

uint16_t nidsd_address_class(const struct nidsd_classifier *classifier,
                             const struct nidsd_address *address);
/* The class with the most ports, and so that of most clients. */
uint16_t nidsd_commonest_port_class(const struct nidsd_classifier *classifier);
/* Fills in a row: the headers that some packet with these classes of ports and this app fits. */
void nidsd_classifier_headers_by_service(const struct nidsd_classifier *classifier,
                                         const uint16_t ports[2], unsigned app, uint64_t *headers);
/* Fills in two rows: the headers that fit, and those that would whatever the protocol. */
void nidsd_classifier_headers(const struct nidsd_classifier *classifier,
                              const struct nidsd_packet_class *class, uint64_t *headers,
                              uint64_t *headers_of_any_app);

bool nidsd_header_fits_exactly(const struct nidsd_header *header, const struct nidsd_packet *packet,
                               unsigned app);
/* The same for any of some apps, and for the packet's answer if "turned". */
bool nidsd_header_fits_turned(const struct nidsd_header *header, const struct nidsd_packet *packet,
                              bool turned, uint32_t apps);
/* A list of single hosts and small networks, which a rule can be looked up by. */
bool nidsd_set_is_narrow(const struct nidsd_set *set);
