/* One worker's rows: who wants which kinds, and the calls by which the engine drives the makers. */
#pragma once

#include "base/ranges.h"
#include "base/shelf.h"
#include "proto/file.h"
#include "rows/row.h"
#include "rows/uid.h"

enum nidsd_row_reader {
    NIDSD_ROWS_FOR_OUTPUTS,
    NIDSD_ROWS_FOR_SCRIPTS,
    NIDSD_ROW_READER_COUNT,
};

/* It may emit rows of its own, such as notices, and is then entered again if it wants those. */
typedef void nidsd_row_sink(void *user, const struct nidsd_row *row);

struct nidsd_row_wishes {
    uint32_t kinds;   /* a bit for each enum nidsd_row_id, NIDSD_ROW_CUSTOM too */
    unsigned digests; /* for rows of files: NIDSD_FILE_MD5 and its like */
    nidsd_row_sink *sink;
    void *user;
};

/* What rows need of one protocol's parser, on top of what rules and logs do. */
struct nidsd_row_needs {
    uint64_t fields[2]; /* as in struct nidsd_wanted */
    uint16_t files;     /* enum nidsd_file_need */
    bool log;           /* what the parser keeps only when its transactions are logged */
};

struct nidsd_rows {
    uint32_t kinds;                      /* that any reader wants */
    bool follows_flows;                  /* one of them is made from traffic */
    uint32_t listeners[NIDSD_APP_COUNT]; /* those of them whose makers hear each protocol */
    struct nidsd_row_needs needs[NIDSD_APP_COUNT];
    struct nidsd_row_wishes readers[NIDSD_ROW_READER_COUNT];
    void *locals[NIDSD_ROW_COUNT];
    struct nidsd_certificate_cache *certificates;
    struct nidsd_known_certificates *known_certificates; /* the rule set's */

    /* Rules see a datagram whatever its checksum. With "-k all", rows are as strict as Zeek. */
    bool checks_datagrams;
    bool datagram_is_damaged; /* the packet in hand, if it has a flow */

    struct nidsd_pool pool; /* under rows.memcap */
    struct nidsd_shelf annexes;
    uint64_t time_ns; /* of the latest tick */
    const struct nidsd_packet_clock *clock;
    struct nidsd_arena *scratch;
    uint64_t *counters;
    uint64_t hash_seed;
    const struct nidsd_settings *settings;
    const struct nidsd_rows_shared *shared;
    unsigned workers;
    const struct nidsd_ranges *home; /* HOME_NET */
};

static inline bool nidsd_rows_want(const struct nidsd_rows *rows, enum nidsd_row_id id)
{
    return rows->kinds >> id & 1;
}

static inline bool nidsd_rows_reader_wants(const struct nidsd_rows *rows,
                                           enum nidsd_row_reader reader, enum nidsd_row_id id)
{
    return rows->readers[reader].kinds >> id & 1;
}

/* Gives the row to each reader that wants its kind, or to that one reader if it does. */
void nidsd_rows_emit(struct nidsd_rows *rows, const struct nidsd_row *row);
void nidsd_rows_emit_to(struct nidsd_rows *rows, enum nidsd_row_reader reader,
                        const struct nidsd_row *row);

static inline bool nidsd_rows_is_local(const struct nidsd_rows *rows,
                                       const struct nidsd_address *address)
{
    return nidsd_ranges_contain(rows->home, nidsd_address_number(address));
}

/* For the packet in hand, if it has a flow, once the TCP tracker has seen it. */
static inline bool nidsd_rows_is_damaged(const struct nidsd_rows *rows,
                                         const struct nidsd_packet *packet)
{
    if (packet->tuple.protocol == IPPROTO_TCP)
        return packet->skipped == NIDSD_SKIP_BAD_CHECKSUM;
    return packet->tuple.protocol == IPPROTO_UDP && rows->datagram_is_damaged;
}

/* A connection as Zeek names it. Index 0 is the originator. */
struct nidsd_connection {
    struct nidsd_uid uid;
    struct nidsd_address addresses[2];
    uint16_t ports[2]; /* of ICMP: the type, and the answer's type or else the code */
    const char *proto; /* "tcp", "udp", "icmp" or "unknown_transport" */
};

void nidsd_connection_of(const struct nidsd_flow *flow, struct nidsd_connection *connection);
/* All but the uid. */
void nidsd_connection_ends_of(const struct nidsd_flow *flow, struct nidsd_connection *connection);
/* The side of the flow that rows call the originator: nearly always the client. */
enum nidsd_direction nidsd_flow_originator(const struct nidsd_flow *flow);

/* Sets the NIDSD_CONNECTION_COLUMNS that start at this column. The row borrows the uid. */
void nidsd_row_connection(struct nidsd_row *row, unsigned column,
                          const struct nidsd_connection *connection);

/* The rest is for the engine. */

/* Replaces that reader's wishes. The engine's nidsd_worker_want_rows() also tells the parsers. */
void nidsd_rows_wish(struct nidsd_rows *rows, enum nidsd_row_reader reader,
                     const struct nidsd_row_wishes *wishes);
/* All flows must have ended. */
void nidsd_rows_release(struct nidsd_rows *rows);

/* These two only if "follows_flows". A packet is heard before it is tracked or parsed. */
void nidsd_rows_start_flow(struct nidsd_rows *rows, struct nidsd_flow *flow);
void nidsd_rows_packet(struct nidsd_rows *rows, struct nidsd_flow *flow,
                       const struct nidsd_packet *packet, enum nidsd_direction direction);
/* Likewise, for a UDP payload that no parser takes. */
void nidsd_rows_datagram(struct nidsd_rows *rows, struct nidsd_flow *flow,
                         struct nidsd_slice payload);
/* Also if the flow has an annex, which it frees. */
void nidsd_rows_end_flow(struct nidsd_rows *rows, struct nidsd_flow *flow);

/* These four only if the flow's protocol has listeners. */
void nidsd_rows_progress(struct nidsd_rows *rows, struct nidsd_flow *flow,
                         struct nidsd_parser *parser, struct nidsd_tx *tx);
/* It has reached its log stage, or is done. */
void nidsd_rows_transaction(struct nidsd_rows *rows, struct nidsd_flow *flow,
                            struct nidsd_parser *parser, struct nidsd_tx *tx, bool done);
void nidsd_rows_file(struct nidsd_rows *rows, struct nidsd_flow *flow, struct nidsd_parser *parser,
                     struct nidsd_tx *tx, struct nidsd_file *file, uint32_t number);

/* Once a second, and with "last" when the input has ended. */
void nidsd_rows_tick(struct nidsd_rows *rows, bool last);
