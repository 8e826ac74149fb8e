#include "output/destinations/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/destinations/destination.h"

enum {
    /* A Unix socket queues this much as one buffer, which it has room for or has not. */
    SOCKET_PIECE = 32 * 1024,
    LARGEST_WISH = 64 << 20,
    DRAIN_WAIT_MS = 1,
};

struct nidsd_stream nidsd_stream_of(int fd)
{
    struct nidsd_stream stream = { .fd = fd, .kind = NIDSD_STREAM_OTHER };
    struct stat status;
    if (fstat(fd, &status) != 0)
        return stream;
    if (S_ISFIFO(status.st_mode))
        stream.kind = NIDSD_STREAM_PIPE;
    else if (S_ISSOCK(status.st_mode))
        stream.kind = NIDSD_STREAM_SOCKET;
    return stream;
}

static bool is_empty(const struct nidsd_stream *stream)
{
    int unread = 0;
    ioctl(stream->fd, stream->kind == NIDSD_STREAM_PIPE ? FIONREAD : SIOCOUTQ, &unread);
    return unread == 0;
}

/* What it takes when it is empty. Half of a socket's buffer is for the kernel's overhead. */
static size_t capacity_of(const struct nidsd_stream *stream)
{
    if (stream->kind == NIDSD_STREAM_PIPE) {
        int size = fcntl(stream->fd, F_GETPIPE_SZ);
        return size < 0 ? PIPE_BUF : (size_t)size;
    }
    int size = 0;
    getsockopt(stream->fd, SOL_SOCKET, SO_SNDBUF, &size, &(socklen_t){ sizeof(size) });
    return (size_t)size / 2;
}

static void enlarge(const struct nidsd_stream *stream, size_t length)
{
    int size = (int)nidsd_min(length, LARGEST_WISH);
    if (stream->kind == NIDSD_STREAM_PIPE)
        fcntl(stream->fd, F_SETPIPE_SZ, size);
    else
        setsockopt(stream->fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
}

/* How much to write now; 0 if the first record is so long that the reader must catch up first. */
static size_t next_length(const struct nidsd_stream *stream, const struct nidsd_parcel *parcel)
{
    if (stream->sent)
        return nidsd_parcel_first(parcel).length;
    if (stream->kind == NIDSD_STREAM_OTHER)
        return parcel->records.length;
    if (!is_empty(stream))
        return nidsd_parcel_fit(parcel,
                                stream->kind == NIDSD_STREAM_PIPE ? PIPE_BUF : SOCKET_PIECE);
    size_t length = nidsd_parcel_fit(parcel, capacity_of(stream));
    if (length)
        return length;
    length = nidsd_parcel_first(parcel).length;
    enlarge(stream, length);
    return length;
}

static int write_what_fits(struct nidsd_stream *stream, struct nidsd_parcel *parcel,
                           struct nidsd_account *account)
{
    size_t length = next_length(stream, parcel);
    if (length == 0)
        return poll(&(struct pollfd){ .fd = stream->fd }, 1, DRAIN_WAIT_MS) > 0 ? EPIPE : 0;
    const uint8_t *from = parcel->records.data + stream->sent;
    ssize_t count = stream->kind == NIDSD_STREAM_SOCKET
                        ? send(stream->fd, from, length - stream->sent, MSG_DONTWAIT | MSG_NOSIGNAL)
                        : write(stream->fd, from, length - stream->sent);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    if (count <= 0) {
        stream->sent = 0;
        return count < 0 ? errno : EIO;
    }
    stream->sent += (size_t)count;
    size_t whole = stream->sent == length ? length : nidsd_parcel_fit(parcel, stream->sent);
    stream->sent -= whole;
    nidsd_account_written(account, nidsd_parcel_take(parcel, whole));
    return 0;
}

int nidsd_stream_write(struct nidsd_stream *stream, struct nidsd_parcel *parcel,
                       struct nidsd_account *account)
{
    if (poll(&(struct pollfd){ stream->fd, POLLOUT }, 1, NIDSD_DESTINATION_WAIT_MS) <= 0)
        return 0;
    if (stream->kind != NIDSD_STREAM_PIPE)
        return write_what_fits(stream, parcel, account);
    /* Another writer of the pipe must not take the room that was found, or part a long record. */
    if (flock(stream->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        poll(NULL, 0, DRAIN_WAIT_MS);
        return 0;
    }
    int cause = write_what_fits(stream, parcel, account);
    if (!stream->sent)
        flock(stream->fd, LOCK_UN);
    return cause;
}

bool nidsd_stream_lost_reader(const struct nidsd_stream *stream)
{
    return poll(&(struct pollfd){ .fd = stream->fd }, 1, 0) > 0;
}
