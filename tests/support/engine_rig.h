/* Runs a worker on packets that it builds, and collects the alerts. Aborts if set-up fails. */
#pragma once

#include "decode/packet.h"
#include "flow/flow.h"

enum {
    ENGINE_RIG_MAX_ALERTS = 4096
};

/* One end of the conversation. A test may change any of it between packets. */
struct engine_rig_end {
    uint8_t address[4];
    uint16_t port;
    uint32_t seq; /* of its next byte */
    uint16_t window;
    uint8_t ttl;
    uint16_t vlan; /* 0 for none */
    uint16_t ip_id;
    uint16_t fragment; /* the IP header's flags and offset */
    uint8_t hints;
};

struct engine_rig {
    struct nidsd_ruleset *ruleset;
    struct nidsd_worker *worker;
    struct engine_rig_end ends[2]; /* 10.0.0.1:40000, and 198.51.100.1:80 */
    uint64_t time_ns;              /* each packet adds a millisecond */
    bool dropped;                  /* these two are of the latest packet */
    uint8_t requests;
    uint32_t sids[ENGINE_RIG_MAX_ALERTS];
    size_t alert_count;
    size_t guessed_tx_count; /* alerts of packet rules that were given a transaction */
    size_t event_counts[NIDSD_EVENT_PACKET + 1];
    char messages[4096]; /* of loading, a line each */
    char alerts_text[1024];
};

struct engine_rig_segment {
    enum nidsd_direction direction;
    uint8_t flags;
    uint32_t seq;
    uint32_t ack;
    uint16_t urgent;
    bool bad_checksum;
    struct nidsd_slice options; /* a multiple of four bytes */
    struct nidsd_slice payload;
};

/* From NULL, or lines of KEY=VALUE. The caller frees the result. */
struct nidsd_settings *engine_rig_settings(const char *lines);
/* "settings" is NULL or lines of KEY=VALUE. "thresholds" is NULL or a threshold.config. */
void engine_rig_open(struct engine_rig *rig, const char *rules, const char *settings,
                     const char *thresholds);
/* Instead, only to send packets to a worker that stays the caller's. */
void engine_rig_begin(struct engine_rig *rig, struct nidsd_worker *worker);
/* Switches the worker to a successor with these, and frees the former rule set. */
void engine_rig_reload(struct engine_rig *rig, const char *rules, const char *settings,
                       const char *thresholds);
void engine_rig_close(struct engine_rig *rig);

/* These send one packet, and leave the ends as they are. */
void engine_rig_ip(struct engine_rig *rig, enum nidsd_direction direction, uint8_t protocol,
                   struct nidsd_slice payload);
void engine_rig_udp(struct engine_rig *rig, enum nidsd_direction direction,
                    struct nidsd_slice payload);
void engine_rig_segment(struct engine_rig *rig, struct engine_rig_segment segment);
/* The bytes that it would send in an IP packet. They last until the next call. */
struct nidsd_slice engine_rig_build(const struct engine_rig *rig,
                                    struct engine_rig_segment segment);

/* A segment with the sender's next number, which acknowledges all that the peer has sent. */
void engine_rig_tcp(struct engine_rig *rig, enum nidsd_direction direction, uint8_t flags,
                    struct nidsd_slice payload);
void engine_rig_connect(struct engine_rig *rig);
/* Data in segments of at most "size" bytes, each of which the peer acknowledges. */
void engine_rig_send(struct engine_rig *rig, enum nidsd_direction direction,
                     struct nidsd_slice data, size_t size);
/* The same for text, in segments of the usual size. */
void engine_rig_say(struct engine_rig *rig, enum nidsd_direction direction, const char *text);
void engine_rig_disconnect(struct engine_rig *rig);

/* The sids that have alerted so far, in order: "1 2 2". */
const char *engine_rig_alerts(struct engine_rig *rig);
/* The same, after ending every flow. */
const char *engine_rig_finish(struct engine_rig *rig);
uint64_t engine_rig_counter(const struct engine_rig *rig, const char *name);
