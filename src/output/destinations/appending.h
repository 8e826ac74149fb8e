/* Keeps a regular file to whole records: on a disk that fills, and after a run that was killed. */
#pragma once

#include "output/framing.h"

/* If it returns less than their length, errno says why. */
size_t nidsd_write_bytes(int fd, struct nidsd_slice bytes);
/*
 * Appends as many whole records from the first "length" bytes of the parcel as there is room for,
 * to a file of this size. Returns how many bytes that was; with 0, errno says why.
 */
size_t nidsd_append_records(int fd, off_t size, const struct nidsd_parcel *parcel, size_t length);
/* The same for bytes that go in all together or not at all. */
bool nidsd_append_whole(int fd, off_t size, struct nidsd_slice bytes);

enum nidsd_mending {
    NIDSD_MENDED,
    NIDSD_MEND_FOREIGN,
    NIDSD_MEND_FAILED, /* errno says why */
};

/*
 * Takes a record that was cut short off the end of the file, unless another writer has the file
 * open; and marks it as open, until the descriptor is closed.
 */
enum nidsd_mending nidsd_mend(int fd, const char *path, const struct nidsd_framing *framing);
/* Whether any writer, in this process or another, has marked the file as open. */
bool nidsd_is_being_written(const char *path);

/* 0 if it cannot be told. */
off_t nidsd_open_file_size(int fd);
/* Not if logrotate, or another writer of the same log, has moved it or put another in its place. */
bool nidsd_is_in_place(int fd, const char *path);
/* A log that was deleted to make room holds its space for as long as it is open. */
bool nidsd_is_deleted(int fd);
