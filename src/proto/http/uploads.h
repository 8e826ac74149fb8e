/* Finds the files in a body: the parts of a request's form that have a name, or else all of it. */
#pragma once

#include "proto/copy.h"
#include "proto/http/transaction.h"

struct nidsd_http_form {
    struct nidsd_file *file; /* the open one, or NULL */
    uint8_t state;
    bool in_file;
    bool is_past_limit;           /* only rows want it, so it raises no events */
    bool pending_cr;              /* came before the delimiter that may be starting */
    bool at_start;                /* where a delimiter needs no line break before it */
    uint32_t matched;             /* bytes of the delimiter */
    uint32_t line_start;          /* in "head" */
    struct nidsd_bytes delimiter; /* "\n--" and the boundary; empty if the body is no form */
    struct nidsd_bytes head;      /* of the current part */
};

/* The form must be all zeros. */
void nidsd_http_uploads_begin(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                              struct nidsd_http_form *form);
void nidsd_http_uploads_take(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                             struct nidsd_http_form *form, struct nidsd_slice bytes);
void nidsd_http_uploads_end(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                            struct nidsd_http_form *form, enum nidsd_file_state state);
/* A second form that goes on from here, for rows alone. NULL for want of memory. */
struct nidsd_http_form *nidsd_http_form_pass_limit(struct nidsd_parser *parser,
                                                   struct nidsd_http_tx *tx,
                                                   const struct nidsd_http_form *form);
/* All but its file. */
void nidsd_http_form_copy(struct nidsd_copy *copy, struct nidsd_http_form *form);
/* Leaves it all zeros. */
void nidsd_http_form_release(struct nidsd_pool *pool, struct nidsd_http_form *form);
