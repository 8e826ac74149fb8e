/* A notice: a row of notice.log, with the evidence that EVE gives as members. Scripts raise them.
 */
#pragma once

#include "rows/rows.h"

enum {
    NIDSD_NOTICE_FUID = NIDSD_COMMON_COLUMN_COUNT,
    NIDSD_NOTICE_FILE_MIME_TYPE,
    NIDSD_NOTICE_FILE_DESC,
    NIDSD_NOTICE_PROTO,
    NIDSD_NOTICE_NOTE,
    NIDSD_NOTICE_MSG,
    NIDSD_NOTICE_SUB,
    NIDSD_NOTICE_SRC,
    NIDSD_NOTICE_DST,
    NIDSD_NOTICE_P,
    NIDSD_NOTICE_N,
    NIDSD_NOTICE_PEER_DESCR,
    NIDSD_NOTICE_ACTIONS,
    NIDSD_NOTICE_EMAIL_DEST,
    NIDSD_NOTICE_SUPPRESS_FOR,
    NIDSD_NOTICE_COUNTRY_CODE,
    NIDSD_NOTICE_REGION,
    NIDSD_NOTICE_CITY,
    NIDSD_NOTICE_LATITUDE,
    NIDSD_NOTICE_LONGITUDE,
    NIDSD_NOTICE_EVIDENCE, /* not one of Zeek's: "name=value" for each item */
};

enum {
    NIDSD_MOST_EVIDENCE = 32,
    NIDSD_EVIDENCE_TEXT_SIZE = 512, /* for each item; EVE has all of it */
};

struct nidsd_evidence {
    struct nidsd_column column; /* its name may be any text */
    struct nidsd_cell cell;
};

/* Every row of the kind NIDSD_ROW_NOTICE is the start of one of these. It must not be moved. */
struct nidsd_notice {
    struct nidsd_row row;
    const struct nidsd_evidence *evidence;
    size_t evidence_count;

    /* What the row borrows. */
    struct nidsd_connection connection;
    struct nidsd_cell action;
    struct nidsd_cell items[NIDSD_MOST_EVIDENCE];
    uint8_t texts[NIDSD_MOST_EVIDENCE][NIDSD_EVIDENCE_TEXT_SIZE];
};

/*
 * Sets ts, note, actions and email_dest; with a flow, also uid, id.*, proto, src, dst and p.
 * Set the rest in notice->row, and emit that.
 */
void nidsd_notice_start(struct nidsd_notice *notice, uint64_t time_ns,
                        const struct nidsd_flow *flow, struct nidsd_slice note);
/* Borrows the items, of which it takes at most NIDSD_MOST_EVIDENCE. */
void nidsd_notice_give_evidence(struct nidsd_notice *notice, const struct nidsd_evidence *items,
                                size_t count);

static inline const struct nidsd_notice *nidsd_notice_of(const struct nidsd_row *row)
{
    return (const struct nidsd_notice *)row;
}
