/*
 * DHCP's messages, held until their exchange is over. They travel in several flows, and so reach
 * several workers, each at its own packet time. An exchange is therefore put in order by time, and
 * is handed out only when every worker is past its end.
 */
#pragma once

#include "proto/dhcp/dhcp.h"
#include "rows/shared.h"
#include "rows/uid.h"

enum {
    NIDSD_DHCP_EXCHANGE_SECONDS = 30,
    NIDSD_DHCP_MOST_MESSAGES = 128, /* of one client and transaction ID, at a time */
};

struct nidsd_dhcp_message {
    struct nidsd_dhcp_message *next;
    uint64_t time_ns;
    struct nidsd_uid uid;
    struct nidsd_address source;
    struct nidsd_address destination;
    uint8_t fixed[NIDSD_DHCP_FIXED_SIZE];
    uint8_t type;
    uint16_t options_length;
    uint8_t options[];
};

/* One worker's. All zeros at first. */
struct nidsd_dhcp_clock {
    struct nidsd_dhcp_clock *next; /* these three are under the table's lock */
    uint64_t time_ns;
    bool has_joined;
};

/* Gets an exchange's messages, earliest first, with no lock held. */
struct nidsd_dhcp_reader {
    void (*read)(void *user, const struct nidsd_dhcp_message *first);
    void *user;
};

/*
 * Copies the message, with these options. If room is short, older exchanges go to the reader before
 * their time, and the result is false.
 */
bool nidsd_dhcp_exchanges_add(struct nidsd_dhcp_exchanges *table,
                              const struct nidsd_dhcp_message *message, struct nidsd_slice options,
                              struct nidsd_dhcp_reader reader);
/* One of so many workers has seen all that came before this time; UINT64_MAX if it has ended. */
void nidsd_dhcp_exchanges_advance(struct nidsd_dhcp_exchanges *table,
                                  struct nidsd_dhcp_clock *clock, unsigned workers,
                                  uint64_t time_ns, struct nidsd_dhcp_reader reader);
void nidsd_dhcp_exchanges_leave(struct nidsd_dhcp_exchanges *table, struct nidsd_dhcp_clock *clock);
