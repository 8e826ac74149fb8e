/*
 * Infers how an SSH login went (RFC 4252) from the sizes of encrypted segments. The algorithms tell
 * how long each message is on the wire, and no message is as short as USERAUTH_SUCCESS.
 */
#pragma once

#include "base/slice.h"

/* How one direction wraps a message (RFC 4253, 6). */
struct nidsd_ssh_framing {
    uint8_t block;
    uint8_t tag;
    bool length_is_apart; /* the length field does not count towards the blocks */
};

enum nidsd_ssh_login_stage {
    NIDSD_SSH_LOGIN_SERVICE, /* the server has yet to accept the service */
    NIDSD_SSH_LOGIN_FIRST,
    NIDSD_SSH_LOGIN_TRYING,
    NIDSD_SSH_LOGIN_SUCCEEDED,
    NIDSD_SSH_LOGIN_UNREADABLE, /* what was sent is not what a login looks like */
};

/* All zeros, with the first two members set, is the moment after NEWKEYS. */
struct nidsd_ssh_login {
    struct nidsd_ssh_framing framings[2]; /* by direction */
    bool asks_first;                      /* the client is known to start with the method "none" */

    uint8_t stage; /* enum nidsd_ssh_login_stage */
    uint32_t attempts;
    uint32_t other_answers;
    uint32_t refusal_size; /* 0 until it is known */
    uint32_t offer_size;   /* of the last request, if its "refusal" may have accepted a key */

    /* A turn is what the client sends, and then what the server does. */
    uint32_t turn;
    uint32_t first_turn; /* that of the first request to log in */
    uint32_t request_size;
    uint32_t answer_size;
    bool is_counted;
};

/* False if the sizes that these algorithms give are not known. */
bool nidsd_ssh_framing_of(struct nidsd_slice cipher, struct nidsd_slice mac,
                          struct nidsd_slice compression, struct nidsd_ssh_framing *framing);
bool nidsd_ssh_client_asks_first(struct nidsd_slice software);

/* Each takes the number of new bytes in one segment. */
void nidsd_ssh_login_request(struct nidsd_ssh_login *login, uint32_t size);
void nidsd_ssh_login_answer(struct nidsd_ssh_login *login, uint32_t size);
