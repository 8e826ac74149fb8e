/*
 * A stream server for the main thread. It never blocks, and bounds what a client can take: one
 * request and one reply of memory, and a place, which the longest silent loses to a newcomer.
 */
#pragma once

#include <poll.h>

#include <nidsd/nidsd.h>

#include "base/slice.h"

enum {
    NIDSD_MAX_CLIENTS = 32,
    NIDSD_SERVER_FDS = NIDSD_MAX_CLIENTS + 1,
};

struct nidsd_server;
struct nidsd_client;

struct nidsd_dialogue {
    size_t longest_request; /* a client that sends more is cut off */
    unsigned idle_seconds;  /* as is one that in this time ends no request and takes no reply */
    /* The length of the first request in these bytes; 0 while it is not whole. */
    size_t (*measure)(struct nidsd_slice input);
    /* Called only once the client has taken all earlier replies. */
    void (*answer)(void *user, struct nidsd_client *client, struct nidsd_slice request);
    /* Optional. Called again and again for a client that is kept waiting. */
    void (*resume)(void *user, struct nidsd_client *client);
    /* Optional. Called when the server ends. */
    void (*release)(void *user);
};

/* Takes a non-blocking socket that listens, and "user", also if it fails. NULL fills *err. */
struct nidsd_server *nidsd_server_new(int listener, const struct nidsd_dialogue *dialogue,
                                      void *user, struct nidsd_error *err);
/* Sends what can be sent at once, and closes everything. */
void nidsd_server_free(struct nidsd_server *server);

/* Fills at most NIDSD_SERVER_FDS, and returns their number. Sets *busy if poll() must not wait. */
size_t nidsd_server_prepare(struct nidsd_server *server, struct pollfd *fds, bool *busy);
/* Takes those back from poll(). Answers at most one request of each client. */
void nidsd_server_attend(struct nidsd_server *server, const struct pollfd *fds);

/* The rest is for answer() and resume(). A reply that cannot be kept cuts the client off. */
void nidsd_client_send(struct nidsd_client *client, const void *bytes, size_t length);
/* Closes the connection once the reply is out. */
void nidsd_client_dismiss(struct nidsd_client *client);
/* While it waits, a client is not idle, and its later requests are left unread. */
void nidsd_client_keep_waiting(struct nidsd_client *client, bool waits);
/* The dialogue's own two words about this client; both start at 0. */
uint64_t *nidsd_client_notes(struct nidsd_client *client);
