/* Short ways to say awkward things over the engine rig's connection. */
#pragma once

#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

#define CLIENT NIDSD_TO_SERVER
#define SERVER NIDSD_TO_CLIENT

enum {
    FIN = NIDSD_TCP_FIN,
    SYN = NIDSD_TCP_SYN,
    RST = NIDSD_TCP_RST,
    ACK = NIDSD_TCP_ACK,
    URG = NIDSD_TCP_URG,
};

/* A segment whose numbers are relative to the ends' next ones, and which leaves the ends alone. */
struct aside {
    enum nidsd_direction from;
    uint8_t flags;
    const char *text;
    int32_t seq;
    int32_t ack;
    uint16_t urgent;
    uint32_t timestamp; /* 0 for none */
    bool bad_checksum;
};

void talk_aside(struct engine_rig *rig, struct aside aside);
/* The sender's next segment, which nobody acknowledges. */
void talk(struct engine_rig *rig, enum nidsd_direction from, uint8_t flags, const char *text);
/* The sender moves on by that many bytes, and its peer acknowledges them. */
void talk_acknowledge(struct engine_rig *rig, enum nidsd_direction sender, uint32_t count);

/* Ends every flow, checks which sids alerted, and closes the rig. */
#define assert_ends_with(rig, sids) \
    (assert_string_equal(engine_rig_finish(rig), sids), engine_rig_close(rig))
#define assert_counter(rig, name, value) assert_int_equal(engine_rig_counter(rig, name), value)
