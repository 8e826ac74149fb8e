/* What two ends say to each other, with needles in it. */
#pragma once

#include "flow/flow.h"
#include "tests/properties/traffic/needles.h"

#define CLIENT NIDSD_TO_SERVER
#define SERVER NIDSD_TO_CLIENT

enum {
    MAX_TURNS = 64
};

struct turn {
    enum nidsd_direction direction;
    size_t start; /* in that direction's text */
    size_t end;
};

struct conversation {
    uint16_t port;
    bool over_udp;        /* each turn is a datagram */
    bool needs_both_ways; /* a message, such as HEAD, changes how the peer is read */
    bool is_announced;
    struct text said[2];
    struct turn turns[MAX_TURNS];
    size_t turn_count;
    struct conversation *channel; /* another connection, which this one has announced */
    size_t channel_turn;          /* it comes before this turn */
};

/* One with a needle in planting.target. With "plain", its messages are encoded as simply as can be.
 */
struct conversation *make_conversation(bool plain);
/* Whether its needles can be found from their own direction alone. */
bool is_understood_one_way(enum place place, enum nidsd_direction direction);

/* For the files that write each protocol. */

extern bool speaks_plainly;

/* Never, if the conversation is plain. */
static inline bool oddly(size_t chances)
{
    return one_in(chances) && !speaks_plainly;
}

void say(struct conversation *conversation, enum nidsd_direction direction, struct text text);
/* Returns the value for Content-Encoding, or NULL if it has left the body as it is. */
const char *compress_somehow(struct text *body);
struct text disguised_path(struct text name);

void talk_http(struct conversation *conversation);
void talk_http2(struct conversation *conversation);
void talk_tls(struct conversation *conversation);
void talk_smtp(struct conversation *conversation);
void talk_ftp(struct conversation *conversation);
void talk_smb(struct conversation *conversation);
