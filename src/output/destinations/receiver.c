#include "output/destinations/receiver.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

bool nidsd_receiver_init(struct nidsd_receiver *receiver, const struct nidsd_destination_spec *spec,
                         const char *path, int type, struct nidsd_error *err)
{
    *receiver = (struct nidsd_receiver){
        .account = spec->account,
        .address.sun_family = AF_UNIX,
        .type = type,
        .longest_message = nidsd_option(spec->section, NIDSD_OPTION_MESSAGE_LIMIT),
        .stream.fd = -1,
    };
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof(receiver->address.sun_path))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s: a socket's path must have 1 to %zu bytes: '%s'",
                               spec->account->name, sizeof(receiver->address.sun_path) - 1, path);
    memcpy(receiver->address.sun_path, path, length + 1);
    memcpy(spec->account->target, path, length + 1);
    return true;
}

void nidsd_receiver_hang_up(struct nidsd_receiver *receiver)
{
    if (receiver->stream.fd >= 0)
        close(receiver->stream.fd);
    receiver->stream = (struct nidsd_stream){ .fd = -1, .kind = NIDSD_STREAM_SOCKET };
    receiver->has_taken_any = false;
}

/* One that was restarted may be back already, so a connection that had worked is no news yet. */
static enum nidsd_delivery lose(struct nidsd_receiver *receiver, int cause, struct nidsd_error *err)
{
    bool had_worked = receiver->has_taken_any;
    nidsd_receiver_hang_up(receiver);
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s: %s", receiver->address.sun_path,
                    strerror(cause));
    return had_worked ? NIDSD_DELIVERY_OK : NIDSD_DELIVERY_ABSENT;
}

enum nidsd_delivery nidsd_receiver_connect(struct nidsd_receiver *receiver, struct nidsd_error *err)
{
    if (receiver->stream.fd >= 0)
        return NIDSD_DELIVERY_OK;
    int fd = socket(AF_UNIX, receiver->type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    receiver->stream = (struct nidsd_stream){ .fd = fd, .kind = NIDSD_STREAM_SOCKET };
    if (fd < 0 ||
        connect(fd, (const struct sockaddr *)&receiver->address, sizeof(receiver->address)) != 0)
        return lose(receiver, errno, err);
    return NIDSD_DELIVERY_OK;
}

enum nidsd_delivery nidsd_receiver_stream(struct nidsd_receiver *receiver,
                                          struct nidsd_parcel *parcel, struct nidsd_error *err)
{
    if (nidsd_receiver_connect(receiver, err) != NIDSD_DELIVERY_OK)
        return NIDSD_DELIVERY_ABSENT;
    size_t before = parcel->records.length;
    int cause = nidsd_stream_write(&receiver->stream, parcel, receiver->account);
    receiver->has_taken_any |= parcel->records.length < before;
    return cause ? lose(receiver, cause, err) : NIDSD_DELIVERY_OK;
}

/* Returns 0, or the errno. */
static int send_message(const struct nidsd_receiver *receiver, struct nidsd_slice message)
{
    if (message.length == 0)
        return ENOMEM;
    if (receiver->longest_message && message.length > receiver->longest_message)
        return EMSGSIZE;
    return send(receiver->stream.fd, message.data, message.length, MSG_NOSIGNAL) < 0 ? errno : 0;
}

enum nidsd_delivery nidsd_receiver_send(struct nidsd_receiver *receiver,
                                        struct nidsd_parcel *parcel, nidsd_message_maker *make,
                                        void *state, struct nidsd_error *err)
{
    if (nidsd_receiver_connect(receiver, err) != NIDSD_DELIVERY_OK)
        return NIDSD_DELIVERY_ABSENT;
    struct nidsd_slice record = nidsd_parcel_first(parcel);
    struct nidsd_slice message = make ? make(state, record) : record;
    int cause = send_message(receiver, message);
    if (cause == EAGAIN || cause == EINTR) {
        poll(&(struct pollfd){ receiver->stream.fd, POLLOUT }, 1, NIDSD_DESTINATION_WAIT_MS);
    } else if (cause == EMSGSIZE) {
        nidsd_error_set(
            err, NIDSD_ERR_SYSTEM,
            "a message of %zu bytes is too long for %s; such events are counted as lost",
            message.length, receiver->address.sun_path);
        nidsd_account_refused(receiver->account, nidsd_parcel_take(parcel, record.length),
                              err->text);
    } else if (cause) {
        return lose(receiver, cause, err);
    } else {
        receiver->has_taken_any = true;
        nidsd_account_written(receiver->account, nidsd_parcel_take(parcel, record.length));
    }
    return NIDSD_DELIVERY_OK;
}
