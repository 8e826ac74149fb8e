/* A program that listens on a Unix socket, and may come and go. Nothing here waits for long. */
#pragma once

#include <sys/un.h>

#include "output/destinations/destination.h"
#include "output/destinations/stream.h"

struct nidsd_receiver {
    struct nidsd_account *account;
    struct sockaddr_un address;
    int type;
    uint64_t longest_message;   /* 0 for the kernel's limit */
    struct nidsd_stream stream; /* its fd is -1 while there is no connection */
    bool has_taken_any;         /* on this connection */
};

/* The datagram for a record, which lasts until the next call. Empty for want of memory. */
typedef struct nidsd_slice nidsd_message_maker(void *state, struct nidsd_slice record);

bool nidsd_receiver_init(struct nidsd_receiver *receiver, const struct nidsd_destination_spec *spec,
                         const char *path, int type, struct nidsd_error *err);
/* Does nothing if it is connected. */
enum nidsd_delivery nidsd_receiver_connect(struct nidsd_receiver *receiver,
                                           struct nidsd_error *err);
void nidsd_receiver_hang_up(struct nidsd_receiver *receiver);

enum nidsd_delivery nidsd_receiver_stream(struct nidsd_receiver *receiver,
                                          struct nidsd_parcel *parcel, struct nidsd_error *err);
/* Sends each record as one datagram: as it is, or as "make" has it. */
enum nidsd_delivery nidsd_receiver_send(struct nidsd_receiver *receiver,
                                        struct nidsd_parcel *parcel, nidsd_message_maker *make,
                                        void *state, struct nidsd_error *err);
