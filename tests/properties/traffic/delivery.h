/*
 * Carries a conversation between models of its two ends, past a sensor. The sender cuts, reorders,
 * repeats and fragments as its habits say, and sends again until the receiver has everything.
 */
#pragma once

#include "tests/properties/traffic/conversation.h"

enum acks {
    ACKS_EACH,
    ACKS_EARLY,    /* the sensor sees one before the segment that it answers */
    ACKS_SPARSE,   /* some, which lag behind */
    ACKS_ABSENT,   /* only with data, or when the window is used up */
    ACKS_WITHHELD, /* one end's data does not bring them either */
    ACK_HABITS
};

enum ending {
    ENDS_WITH_FIN,
    ENDS_WITH_RESET,
    ENDS_IN_SILENCE,
    ENDINGS
};

/* All zeros is the plain delivery. */
struct habits {
    enum acks acks;
    enum ending ending;
    bool cuts;
    bool reorders;
    bool repeats; /* whole segments and overlapping ones, and some get lost behind the sensor */
    bool fragments;
    bool chaff; /* other bytes, in packets that the receiver refuses */
    bool ipv6;
    bool timestamps;
    bool wraps;
    bool data_in_syn;
    bool unseen[2]; /* the sensor gets no packets of this direction */
};

struct delivery {
    struct habits habits;
    uint32_t client; /* sets its address apart */
    /* Shows the sensor an IP packet, and returns whether it crosses. */
    bool (*show)(struct text packet);

    size_t refused;     /* packets of the conversation that did not cross; chaff does not count */
    bool arrived;       /* all that was said did */
    bool mark_arrived;  /* a receiver can read up to the mark */
    bool needle_waited; /* it had the needle's bytes, if only behind a hole */
};

struct habits random_habits(void);
void deliver(struct delivery *delivery, const struct conversation *conversation);
