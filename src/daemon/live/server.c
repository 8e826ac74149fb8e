#include "daemon/live/server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

enum {
    LONGEST_REPLY = 32 << 20
};

/* With no descriptor to spare, the listener stays readable, and would spin the loop. */
static const uint64_t accept_pause = NIDSD_SECOND;

struct nidsd_client {
    int fd;
    uint64_t last_active;
    uint64_t notes[2];
    bool waits;
    bool sent_all; /* it has closed its half */
    bool dismissed;
    bool broken;

    char *reply;
    size_t reply_length;
    size_t reply_sent;

    size_t request_length; /* of the first in the input; 0 while that is not whole */
    size_t input_length;
    uint8_t input[];
};

struct nidsd_server {
    int listener;
    const struct nidsd_dialogue *dialogue;
    void *user;
    uint64_t next_accept;
    struct nidsd_client *clients[NIDSD_MAX_CLIENTS];
    size_t client_count;
};

void nidsd_client_send(struct nidsd_client *client, const void *bytes, size_t length)
{
    if (length == 0 || client->broken)
        return;
    bool fits = length <= LONGEST_REPLY - client->reply_length;
    char *reply = fits ? realloc(client->reply, client->reply_length + length) : NULL;
    if (!reply) {
        client->broken = true;
        return;
    }
    memcpy(reply + client->reply_length, bytes, length);
    client->reply = reply;
    client->reply_length += length;
}

void nidsd_client_dismiss(struct nidsd_client *client)
{
    client->dismissed = true;
}

void nidsd_client_keep_waiting(struct nidsd_client *client, bool waits)
{
    client->waits = waits;
    client->last_active = nidsd_clock_steady();
}

uint64_t *nidsd_client_notes(struct nidsd_client *client)
{
    return client->notes;
}

static bool may_try_again(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static void flush(struct nidsd_client *client)
{
    if (!client->reply || client->broken)
        return;
    ssize_t sent = send(client->fd, client->reply + client->reply_sent,
                        client->reply_length - client->reply_sent, MSG_NOSIGNAL);
    if (sent < 0) {
        client->broken = !may_try_again();
        return;
    }
    client->reply_sent += sent;
    if (client->reply_sent < client->reply_length)
        return;
    free(client->reply);
    client->reply = NULL;
    client->reply_length = client->reply_sent = 0;
    client->last_active = nidsd_clock_steady();
}

static bool is_served(const struct nidsd_client *client)
{
    return !client->reply && !client->waits && !client->broken;
}

static bool has_request(const struct nidsd_client *client)
{
    return is_served(client) && !client->dismissed && client->request_length;
}

static bool wants_input(const struct nidsd_client *client)
{
    return is_served(client) && !client->dismissed && !client->request_length && !client->sent_all;
}

static void measure(const struct nidsd_dialogue *dialogue, struct nidsd_client *client)
{
    client->request_length = dialogue->measure(nidsd_slice_of(client->input, client->input_length));
    client->broken |= !client->request_length && client->input_length == dialogue->longest_request;
}

static void receive(const struct nidsd_dialogue *dialogue, struct nidsd_client *client)
{
    ssize_t length = recv(client->fd, client->input + client->input_length,
                          dialogue->longest_request - client->input_length, 0);
    if (length < 0) {
        client->broken = !may_try_again();
        return;
    }
    client->sent_all = length == 0;
    client->input_length += length;
    measure(dialogue, client);
}

static void answer(struct nidsd_server *server, struct nidsd_client *client)
{
    size_t length = client->request_length;
    client->last_active = nidsd_clock_steady();
    server->dialogue->answer(server->user, client, nidsd_slice_of(client->input, length));
    client->input_length -= length;
    memmove(client->input, client->input + length, client->input_length);
    measure(server->dialogue, client);
}

/* Returns whether the client stays. */
static bool serve(struct nidsd_server *server, struct nidsd_client *client, short events)
{
    if (events && wants_input(client))
        receive(server->dialogue, client);
    if (has_request(client))
        answer(server, client);
    flush(client);
    if (client->waits)
        return !client->broken && !(events & (POLLHUP | POLLERR));
    uint64_t idle = nidsd_clock_steady() - client->last_active;
    return !client->broken && idle < server->dialogue->idle_seconds * NIDSD_SECOND &&
           (client->reply || has_request(client) || wants_input(client));
}

static void remove_client(struct nidsd_server *server, size_t index)
{
    struct nidsd_client *client = server->clients[index];
    server->clients[index] = server->clients[--server->client_count];
    close(client->fd);
    free(client->reply);
    free(client);
}

static bool make_room(struct nidsd_server *server)
{
    if (server->client_count < NIDSD_MAX_CLIENTS)
        return true;
    size_t stalest = 0;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < server->client_count; i++) {
        const struct nidsd_client *client = server->clients[i];
        if (!client->waits && client->last_active < earliest) {
            earliest = client->last_active;
            stalest = i;
        }
    }
    if (earliest == UINT64_MAX)
        return false;
    remove_client(server, stalest);
    return true;
}

static void admit(struct nidsd_server *server)
{
    int fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        if (!may_try_again() && errno != ECONNABORTED)
            server->next_accept = nidsd_clock_steady() + accept_pause;
        return;
    }
    struct nidsd_client *client =
        make_room(server) ? calloc(1, sizeof(*client) + server->dialogue->longest_request) : NULL;
    if (!client) {
        close(fd);
        return;
    }
    client->fd = fd;
    client->last_active = nidsd_clock_steady();
    server->clients[server->client_count++] = client;
}

size_t nidsd_server_prepare(struct nidsd_server *server, struct pollfd *fds, bool *busy)
{
    bool listens = nidsd_clock_steady() >= server->next_accept;
    fds[0] = (struct pollfd){ listens ? server->listener : -1, POLLIN };
    for (size_t i = 0; i < server->client_count; i++) {
        struct nidsd_client *client = server->clients[i];
        if (client->waits)
            server->dialogue->resume(server->user, client);
        short events = wants_input(client) ? POLLIN : 0;
        fds[i + 1] = (struct pollfd){ client->fd, (short)(client->reply ? POLLOUT : events) };
        *busy |= has_request(client);
    }
    return server->client_count + 1;
}

void nidsd_server_attend(struct nidsd_server *server, const struct pollfd *fds)
{
    /* Backwards, because the last client takes the place of one that leaves. */
    for (size_t i = server->client_count; i > 0; i--) {
        if (!serve(server, server->clients[i - 1], fds[i].revents))
            remove_client(server, i - 1);
    }
    if (fds[0].revents)
        admit(server);
}

struct nidsd_server *nidsd_server_new(int listener, const struct nidsd_dialogue *dialogue,
                                      void *user, struct nidsd_error *err)
{
    struct nidsd_server *server = calloc(1, sizeof(*server));
    if (server) {
        *server = (struct nidsd_server){ listener, dialogue, user };
        return server;
    }
    close(listener);
    if (dialogue->release)
        dialogue->release(user);
    nidsd_error_memory(err);
    return NULL;
}

void nidsd_server_free(struct nidsd_server *server)
{
    if (!server)
        return;
    for (size_t i = server->client_count; i > 0; i--) {
        flush(server->clients[i - 1]);
        remove_client(server, i - 1);
    }
    if (server->dialogue->release)
        server->dialogue->release(server->user);
    close(server->listener);
    free(server);
}
