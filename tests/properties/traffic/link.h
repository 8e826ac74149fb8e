/* The two ends of one connection, and the passage of single packets between them. */
#pragma once

#include "tests/properties/traffic/delivery.h"
#include "tests/properties/traffic/packets.h"

/* One direction. Positions are offsets in its text, and a FIN has the one after the last byte. */
struct way {
    struct path path;
    struct text text;
    uint32_t first_seq;
    size_t sent;     /* past the furthest so far */
    uint32_t clock;  /* of the sender's timestamps */
    bool *received;  /* by position */
    size_t unbroken; /* of those */
    size_t acked;    /* by the receiver's furthest ACK */
    size_t window_end;
    uint32_t recent; /* the timestamp that the receiver compares with (RFC 7323) */
};

struct link {
    struct delivery *delivery;
    struct habits habits;
    struct way ways[2];
    enum nidsd_direction trickster; /* the end that sends chaff, or withholds ACKs */
    uint16_t window;
    uint8_t scale;
    uint16_t ip_id;
};

struct segment {
    enum nidsd_direction direction;
    size_t start;
    size_t end;
    uint32_t timestamp;
};

/* Each returns whether all of it crossed the sensor. */
bool send_ip(struct link *link, enum nidsd_direction direction, uint8_t protocol,
             struct text payload);
bool send_syn(struct link *link, enum nidsd_direction direction, size_t length);
void send_segment(struct link *link, struct segment segment, bool gets_lost);
/* From the sender of that direction, for so many of its peer's positions. */
void send_flags(struct link *link, enum nidsd_direction direction, uint8_t flags, size_t acked);
/* Something in that segment's place that must not count. */
void send_chaff(struct link *link, struct segment segment);
