/* How a format's records lie in a buffer or a file, and a parcel of them on its way out. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/json.h"

struct nidsd_framing {
    /* Text gives what ends a record; any other format gives the length of the first of these. */
    const char *record_end;
    size_t (*record_length)(struct nidsd_slice records);
    /* For records of several lines: how each begins, since a file may hold other lines too. */
    const char *record_start;
    /* Only records are ever in the file, so any text after the last is one that was cut short. */
    bool ends_every_record;

    /* The rest is optional, and only for files. */

    /* The time of the first of these records. Files are then named and rotated by it. */
    time_t (*record_time)(struct nidsd_slice records);
    /* What comes before the first record of a file. */
    void (*header)(uint32_t variant, struct nidsd_json *out);
    /* Where the last whole record ends in a binary file of an earlier run; -1 if it is foreign. */
    off_t (*whole_length)(FILE *file, off_t size);
    const char *file_kind; /* "a packet log", for the message about a foreign file */
};

extern const struct nidsd_framing nidsd_framing_lines;

/* Whole records of one variant. */
struct nidsd_parcel {
    const struct nidsd_framing *framing;
    struct nidsd_slice records;
    uint64_t count;
    uint32_t variant;
};

struct nidsd_slice nidsd_parcel_first(const struct nidsd_parcel *parcel);
/* The length of as many whole records as fit in "most" bytes. */
size_t nidsd_parcel_fit(const struct nidsd_parcel *parcel, uint64_t most);
/* Takes that many bytes, which are whole records, off the front. Returns how many records. */
uint64_t nidsd_parcel_take(struct nidsd_parcel *parcel, size_t length);
