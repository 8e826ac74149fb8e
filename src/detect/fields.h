/* What the transaction phase reads in one pass. */
#pragma once

#include "detect/phases.h"

/* One pass over one direction of a transaction. */
struct nidsd_pass {
    struct nidsd_detector *detector;
    struct nidsd_tx *tx;
    enum nidsd_direction direction;
    unsigned app;
    unsigned first_stage; /* the stages from here to the transaction's own are new */
    bool done;            /* this is the last pass */
    bool reviews;         /* it is for newer rules, on what earlier passes have covered */
    bool owns_chunk;      /* there is one, and not all of it is an earlier transaction's */
    bool follows_message; /* an earlier one has ended in this chunk */
    bool moved;           /* it is the last, or has a new stage */
    bool files_revised;   /* a file has begun or ended */
    bool body_grew;
    uint64_t body_size;
    uint64_t body_window;
    uint64_t body_minimum;
};

/* Each value is read and transformed once in a pass, however many rules test it. */
const struct nidsd_view *nidsd_pass_values(const struct nidsd_pass *pass,
                                           const struct nidsd_buffer *buffer,
                                           enum nidsd_direction direction, size_t *count);
/* Adds the candidates that the pass's new stages and bytes call for. */
void nidsd_pass_gather(const struct nidsd_pass *pass);
/* And those that may match the chunk, which will be gone when their own literals turn up. */
void nidsd_pass_gather_early(const struct nidsd_pass *pass);
