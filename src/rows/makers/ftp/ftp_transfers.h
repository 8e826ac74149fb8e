/* What FTP's data channels carry, left for the rows of their control connections. */
#pragma once

#include "rows/shared.h"
#include "rows/uid.h"

struct nidsd_ftp_transfer {
    uint64_t control_id; /* the flow's */
    uint16_t port;       /* that the channel was opened to */
    struct nidsd_uid fuid;
    const char *mime_type; /* a constant, or NULL */
};

/* The table's size is fixed, so it may cost an earlier transfer its place. False for want of
 * memory. */
bool nidsd_ftp_transfers_put(struct nidsd_ftp_transfers *table,
                             const struct nidsd_ftp_transfer *transfer);
/* Fills in the one with these first two members, and forgets it. False if there is none. */
bool nidsd_ftp_transfers_take(struct nidsd_ftp_transfers *table,
                              struct nidsd_ftp_transfer *transfer);
