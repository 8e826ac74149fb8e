/* Where each direction of a connection has got to, and the steps between its messages. */
#pragma once

#include "proto/http/content.h"

enum nidsd_http_frame {
    NIDSD_HTTP_FRAME_REQUEST,
    NIDSD_HTTP_FRAME_RESPONSE,
};

/* What the next bytes are taken for. */
enum nidsd_http_phase {
    NIDSD_HTTP_AT_MESSAGE,
    NIDSD_HTTP_AT_STATUS_LINE, /* in a response that has had no final status line yet */
    NIDSD_HTTP_IN_STRAY_LINE,  /* a line that came in its place */
    NIDSD_HTTP_IN_REQUEST_LINE,
    NIDSD_HTTP_IN_STATUS_LINE,
    NIDSD_HTTP_IN_HEADERS,
    NIDSD_HTTP_AT_DOUBTFUL_BODY, /* the headers promise one, but the status allows none */
    NIDSD_HTTP_IN_SIZED_BODY,
    NIDSD_HTTP_IN_ENDLESS_BODY,
    NIDSD_HTTP_AT_CHUNK_SIZE,
    NIDSD_HTTP_IN_CHUNK_SIZE,
    NIDSD_HTTP_AFTER_CHUNK_SIZE,
    NIDSD_HTTP_IN_CHUNK,
    NIDSD_HTTP_AFTER_CHUNK,
    NIDSD_HTTP_IN_TRAILERS,
    NIDSD_HTTP_AT_END,         /* the message is whole, unless bytes follow that start no other */
    NIDSD_HTTP_AT_EXCESS_LINE, /* such bytes count as body */
    NIDSD_HTTP_IN_EXCESS_LINE,
    NIDSD_HTTP_AT_LOST_LINE, /* after a gap, until a request starts */
    NIDSD_HTTP_IN_LOST_LINE,
    NIDSD_HTTP_AT_TUNNEL, /* after a CONNECT that has no answer yet */
    NIDSD_HTTP_IGNORING,
};

struct nidsd_http_reader {
    struct nidsd_http_tx *tx; /* whose message is being read; NULL between messages */
    enum nidsd_http_phase phase;
    enum nidsd_http_phase body_phase; /* that a doubtful body would have */
    uint32_t line_start;              /* of the unfinished line, in the message's text */
    uint32_t stray_lines;
    bool head_broken; /* a gap in a head has just ended */
    uint64_t left;    /* of the body or the chunk */
    uint64_t offset;  /* of the next byte in the stream */
    struct nidsd_http_content content;
};

struct nidsd_http_state {
    struct nidsd_http_reader readers[2];
    struct nidsd_http_tx *unanswered; /* the oldest whose response has not begun */
};

static inline struct nidsd_http_state *nidsd_http_state_of(const struct nidsd_parser *parser)
{
    return parser->app->own;
}

static inline struct nidsd_http_reader *nidsd_http_reader_of(const struct nidsd_parser *parser)
{
    return &nidsd_http_state_of(parser)->readers[parser->direction];
}

/* These act on the direction being parsed. */

/* Gives the reader a transaction. False for want of memory, which ends parsing. */
bool nidsd_http_begin_message(struct nidsd_parser *parser);
void nidsd_http_reach(struct nidsd_parser *parser, enum nidsd_http_stage stage);
/* Has a part inspected again, if its stage was reached before. */
void nidsd_http_reach_anew(struct nidsd_parser *parser, enum nidsd_http_stage stage);
/* Leaves the reader between messages. */
void nidsd_http_end_message(struct nidsd_parser *parser);
/* Raises the event, and stops parsing the connection. */
void nidsd_http_give_up(struct nidsd_parser *parser, enum nidsd_http_event event);

/* Ends the request that is being read, from the parsing of its response. */
void nidsd_http_abandon_request(struct nidsd_parser *parser);

void nidsd_http_release_tx(struct nidsd_parser *parser, struct nidsd_tx *base);
void nidsd_http_copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from);
