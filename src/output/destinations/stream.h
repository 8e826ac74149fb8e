/*
 * Writes to a pipe, a stream socket or a device. Into the first two goes only what the kernel will
 * take in one piece, so a reader that stalls, or a sensor that dies, leaves no half record there.
 */
#pragma once

#include "output/account.h"
#include "output/framing.h"

enum nidsd_stream_kind {
    NIDSD_STREAM_PIPE,
    NIDSD_STREAM_SOCKET,
    NIDSD_STREAM_OTHER,
};

struct nidsd_stream {
    int fd;
    enum nidsd_stream_kind kind;
    size_t sent; /* of the first record, if the kernel took only a part after all */
};

struct nidsd_stream nidsd_stream_of(int fd);
/* Writes some of the parcel, or waits a while for room. Returns 0, or the errno. */
int nidsd_stream_write(struct nidsd_stream *stream, struct nidsd_parcel *parcel,
                       struct nidsd_account *account);
bool nidsd_stream_lost_reader(const struct nidsd_stream *stream);
