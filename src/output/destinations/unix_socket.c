/* filetype: unix_stream and unix_dgram. */
#include <stdlib.h>
#include <sys/socket.h>

#include "base/error.h"
#include "output/destinations/receiver.h"

static void *create(const struct nidsd_destination_spec *spec, int type, struct nidsd_error *err)
{
    struct nidsd_receiver *receiver = malloc(sizeof(*receiver));
    if (receiver ? nidsd_receiver_init(receiver, spec, spec->path, type, err)
                 : nidsd_error_memory(err))
        return receiver;
    free(receiver);
    return NULL;
}

static void *stream_create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    return create(spec, SOCK_STREAM, err);
}

static void *datagram_create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    return create(spec, SOCK_DGRAM, err);
}

static enum nidsd_delivery socket_open(void *state, struct nidsd_error *err)
{
    return nidsd_receiver_connect(state, err);
}

static enum nidsd_delivery stream_write(void *state, struct nidsd_parcel *parcel,
                                        struct nidsd_error *err)
{
    return nidsd_receiver_stream(state, parcel, err);
}

static enum nidsd_delivery datagram_write(void *state, struct nidsd_parcel *parcel,
                                          struct nidsd_error *err)
{
    return nidsd_receiver_send(state, parcel, NULL, NULL, err);
}

/* A receiver that has started again sees a connection without having to wait for a record. */
static void stream_poll(void *state)
{
    struct nidsd_receiver *receiver = state;
    if (receiver->stream.fd >= 0 && nidsd_stream_lost_reader(&receiver->stream))
        nidsd_receiver_hang_up(receiver);
    struct nidsd_error unused;
    nidsd_receiver_connect(receiver, &unused);
}

static void datagram_reopen(void *state)
{
    nidsd_receiver_hang_up(state);
}

static void socket_close(void *state)
{
    nidsd_receiver_hang_up(state);
    free(state);
}

/* SIGHUP leaves the connection alone, since some receivers accept only one. */
const struct nidsd_destination nidsd_destination_unix_stream = {
    .filetype = "unix_stream",
    .create = stream_create,
    .open = socket_open,
    .write = stream_write,
    .poll = stream_poll,
    .close = socket_close,
};

const struct nidsd_destination nidsd_destination_unix_dgram = {
    .filetype = "unix_dgram",
    .create = datagram_create,
    .open = socket_open,
    .write = datagram_write,
    .reopen = datagram_reopen,
    .close = socket_close,
};
