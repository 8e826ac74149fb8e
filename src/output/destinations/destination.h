/*
 * The contract of a destination: where an output's records go. A new one is a file here, and either
 * a line in destination.c, if any text format can use it, or the "destination" of its own format.
 *
 * Each output has a queue and a thread (writer.c). All but create() runs on that thread, so a
 * destination needs no lock. A call should return within about NIDSD_DESTINATION_WAIT_MS; one that
 * hangs holds up only its own output, and a live sensor exits without it.
 */
#pragma once

#include <limits.h>

#include "output/account.h"
#include "output/framing.h"
#include "output/section.h"

struct nidsd_format;

enum {
    NIDSD_DESTINATION_WAIT_MS = 100
};

enum nidsd_delivery {
    NIDSD_DELIVERY_OK, /* or only slow: it has waited a while, and is to be called again */
    /*
     * These two fill *err, like "cannot write x: Broken pipe". A live sensor keeps the records and
     * tries again. A run on files waits for an absent receiver until the output's timeout, and
     * after a failure loses the rest of the parcel at once.
     */
    NIDSD_DELIVERY_ABSENT,
    NIDSD_DELIVERY_FAILED,
};

/* Only the account and the format outlive create(). */
struct nidsd_destination_spec {
    const struct nidsd_list_item *section;
    const struct nidsd_format *format;
    const char *folder;   /* the log folder */
    const char *filename; /* as given, or the format's */
    const char *path;     /* the two joined */
    bool live;
    struct nidsd_account *account; /* its "target" is the path; create() may put a better one */
};

struct nidsd_destination {
    const char *filetype; /* in the settings */

    /* Reads the settings and touches nothing, for -T calls it too. NULL fills *err. */
    void *(*create)(const struct nidsd_destination_spec *spec, struct nidsd_error *err);
    /*
     * Called at the start, before privileges are dropped, where FAILED ends the run; and then until
     * it returns OK. From there on, a destination that loses its receiver finds it again by itself.
     */
    enum nidsd_delivery (*open)(void *state, struct nidsd_error *err);
    /*
     * Takes what it can off the front of the parcel, and is called again for the rest. It tells the
     * account what became of each record that it took: now, or in any later call.
     */
    enum nidsd_delivery (*write)(void *state, struct nidsd_parcel *parcel, struct nidsd_error *err);
    /*
     * Optional: called about ten times a second while the queue is empty; and at exit, more often,
     * until the account has heard of every record, or of none for the output's timeout.
     */
    void (*poll)(void *state);
    /* Optional: SIGHUP. */
    void (*reopen)(void *state);
    /* Frees the state, opened or not. Records that the account has not heard of are lost. */
    void (*close)(void *state);
};

extern const struct nidsd_destination nidsd_destination_file;
extern const struct nidsd_destination nidsd_destination_stdout;
extern const struct nidsd_destination nidsd_destination_unix_stream;
extern const struct nidsd_destination nidsd_destination_unix_dgram;
extern const struct nidsd_destination nidsd_destination_syslog;

/* NULL if there is none for this filetype. */
const struct nidsd_destination *nidsd_destination_find(const char *filetype);
