/*
 * The contract of a maker, which turns what the parsers found into rows of one kind. A new one is a
 * file, and a line in kind_table.h. It is called only while its kind is wanted, and a reload may
 * start that in the middle of a flow. It must change nothing that rules or EVE can see.
 */
#pragma once

#include "rows/rows.h"

/* One call into a maker. */
struct nidsd_making {
    struct nidsd_rows *rows;
    const struct nidsd_row_maker *maker;
    struct nidsd_flow *flow;     /* NULL in tick() and release() */
    struct nidsd_parser *parser; /* set up for the flow; NULL in packet() and flow_end() too */
    uint64_t time_ns;            /* of the flow's latest packet, or else the worker's */
    void *local;                 /* local_size bytes for each worker, zero at first */
    struct nidsd_connection connection; /* filled by nidsd_row_begin() */
};

/* Every function is optional. */
struct nidsd_row_maker {
    struct nidsd_row_kind kind;
    uint32_t protocols; /* a bit for each enum nidsd_app_id whose flows it hears */
    size_t state_size;  /* see nidsd_making_state() */
    size_t local_size;

    /* Adds what it needs of each of its protocols. It is asked again when the wishes change. */
    void (*needs)(const struct nidsd_rows *rows, enum nidsd_app_id app,
                  struct nidsd_row_needs *needs);

    /* Each packet of a recognised flow, before it is parsed; also once parsing has ended. */
    void (*packet)(struct nidsd_making *making, const struct nidsd_packet *packet,
                   enum nidsd_direction direction);
    /* Each UDP payload that no parser takes, if it hears NIDSD_APP_FAILED. */
    void (*datagram)(struct nidsd_making *making, struct nidsd_slice payload);
    /* After more was parsed, for each open transaction, oldest first; before the next three. */
    void (*progress)(struct nidsd_making *making, struct nidsd_tx *tx);
    /* A file has ended, and has its digests. "number" is that of nidsd_file_uid(). */
    void (*file)(struct nidsd_making *making, struct nidsd_tx *tx, struct nidsd_file *file,
                 uint32_t number);
    /* Once, when it has reached its protocol's log_stage or is done. See its "started_ns". */
    void (*transaction)(struct nidsd_making *making, struct nidsd_tx *tx);
    /* Once, after that and after all its files, just before it is freed. */
    void (*transaction_end)(struct nidsd_making *making, struct nidsd_tx *tx);
    /*
     * The flow has ended, and the maker has state on it: give back what that points to. This comes
     * even if the kind is no longer wanted, and before the flow's conn row.
     */
    void (*flow_end)(struct nidsd_making *making, void *state);

    /*
     * Once a second of packet time, and with "last" when the input and all flows have ended. It
     * goes on after the kind is given up, so that what "local" holds can expire.
     */
    void (*tick)(struct nidsd_making *making, bool last);
    /* Gives back what "local" points to. */
    void (*release)(struct nidsd_making *making);
};

#define X(id, name) extern const struct nidsd_row_maker nidsd_maker_##name;
NIDSD_ROW_KINDS(X)
#undef X

extern const struct nidsd_row_maker *const nidsd_makers[NIDSD_ROW_COUNT];

/* The maker's state_size bytes for the flow, zero at first. NULL, and counted, at rows.memcap. */
void *nidsd_making_state(struct nidsd_making *making);
/* The state that this kind's maker has on the flow; NULL if it has none. */
void *nidsd_making_find_state(const struct nidsd_making *making, enum nidsd_row_id id);
/* Frees it before the flow ends, with no call of flow_end(). */
void nidsd_making_drop_state(struct nidsd_making *making);

/* More memory under rows.memcap, with a refusal counted. Give it back to making->rows->pool. */
void *nidsd_making_take(struct nidsd_making *making, size_t size);
/* Replaces what "kept" holds by a copy. After a refusal it is empty. */
bool nidsd_making_keep(struct nidsd_making *making, struct nidsd_bytes *kept,
                       struct nidsd_slice bytes);

/* When that side last sent a payload: a message is often parsed only once it is acknowledged. */
uint64_t nidsd_making_data_ns(const struct nidsd_making *making, enum nidsd_direction direction);

/* Names the service of a flow that no parser has. */
void nidsd_making_found(struct nidsd_making *making, enum nidsd_app_id app);

/* Starts a row of a kind that has the NIDSD_COMMON_COLUMNS, and sets those. */
void nidsd_row_begin(struct nidsd_making *making, struct nidsd_row *row, uint64_t time_ns);

/* For the core of src/rows. */
void nidsd_making_init(struct nidsd_making *making, struct nidsd_rows *rows, enum nidsd_row_id id,
                       struct nidsd_flow *flow, struct nidsd_parser *parser);
