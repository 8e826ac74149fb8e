/*
 * What has passed between a connection's two ends, as conn.log tells it. The TCP tracker asks what
 * a host would accept; this only notes what was sent, so it also covers probes that open nothing.
 */
#pragma once

#include "rows/uid.h"

struct nidsd_rows;

enum {
    NIDSD_HISTORY_LETTERS = 38,
    NIDSD_HISTORY_HOLES = 4,
    NIDSD_HISTORY_TUNNELS = 4,
};

enum nidsd_end_state {
    NIDSD_END_SILENT,
    NIDSD_END_UNANNOUNCED, /* it has sent something, and no SYN */
    NIDSD_END_OPENING,
    NIDSD_END_OPEN,
    NIDSD_END_CLOSED,
    NIDSD_END_RESET,
};

/* The letters that are written once for each sequence number. */
enum nidsd_control {
    NIDSD_CONTROL_SYN,
    NIDSD_CONTROL_FIN,
    NIDSD_CONTROL_RST,
    NIDSD_CONTROL_COUNT,
};

/* And those written at their first, tenth, hundredth... time. */
enum nidsd_mishap {
    NIDSD_MISHAP_CHECKSUM,
    NIDSD_MISHAP_GAP,
    NIDSD_MISHAP_RETRANSMISSION,
    NIDSD_MISHAP_ZERO_WINDOW,
    NIDSD_MISHAP_COUNT,
};

struct nidsd_history_end {
    uint64_t packets;
    uint64_t ip_bytes;
    uint64_t bytes; /* of payload; in TCP, by sequence numbers */
    uint32_t next_seq;
    uint32_t control_seqs[NIDSD_CONTROL_COUNT];
    uint32_t letters; /* a bit for each that it has caused, from 'a' on */
    uint8_t state;    /* enum nidsd_end_state */
    bool has_seq;
    bool has_fin; /* which next_seq has passed */
    uint8_t hole_count;
};

struct nidsd_hole {
    uint32_t start;
    uint32_t end;
};

/* What few connections need. */
struct nidsd_history_extras {
    uint64_t missed_bytes;
    uint32_t mishaps[2][NIDSD_MISHAP_COUNT];
    struct nidsd_hole holes[2][NIDSD_HISTORY_HOLES]; /* in order */
    struct nidsd_uid tunnels[NIDSD_HISTORY_TUNNELS];
    uint8_t tunnel_count;
};

/* Its ends are those of the flow's annex. All zeros is a connection with no packet yet. */
struct nidsd_history {
    uint64_t first_ns;
    uint64_t last_ns;
    struct nidsd_history_extras *extras;
    struct nidsd_history_end ends[2];
    uint8_t first_sender;
    uint8_t length;
    char letters[NIDSD_HISTORY_LETTERS]; /* capitals are from end 0 */
};

/* "opener" is the end that is taken for the originator. */
void nidsd_history_add(struct nidsd_rows *rows, struct nidsd_history *history,
                       const struct nidsd_packet *packet, unsigned sender, unsigned opener);
/* Whether a TCP connection is over by then, so that a packet on its ports belongs to another. */
bool nidsd_history_has_lapsed(const struct nidsd_history *history, unsigned opener,
                              uint64_t time_ns);
/* Leaves it with no packet. */
void nidsd_history_clear(struct nidsd_rows *rows, struct nidsd_history *history);
/* NULL, and counted, at rows.memcap. */
struct nidsd_history_extras *nidsd_history_extras(struct nidsd_rows *rows,
                                                  struct nidsd_history *history);

/* conn.log's conn_state. */
const char *nidsd_history_state(const struct nidsd_history *history, uint8_t protocol,
                                unsigned opener);
/* Its history. Returns the length. */
size_t nidsd_history_text(const struct nidsd_history *history, unsigned opener,
                          char text[NIDSD_HISTORY_LETTERS + 1]);
