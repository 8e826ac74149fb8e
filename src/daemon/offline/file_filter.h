/* The BPF filter over capture files, whose frames can be of several link types. */
#pragma once

#include "base/vector.h"
#include "capture/filter.h"

struct nidsd_typed_filter {
    uint16_t link_type;
    struct nidsd_filter *filter; /* NULL if it does not compile for the type */
};

/* Set the expression, and leave the rest zero. */
struct nidsd_file_filter {
    const char *expression;
    NIDSD_VECTOR(struct nidsd_typed_filter) by_type;
};

/* Keeps the frames that match, and returns how many. All match where it cannot be applied. */
size_t nidsd_file_filter_apply(struct nidsd_file_filter *filter, struct nidsd_frame *frames,
                               size_t count);
void nidsd_file_filter_release(struct nidsd_file_filter *filter);
