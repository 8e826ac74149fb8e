/* Session descriptions (RFC 8866): lines of the form "x=value", in a session's or a medium's part.
 */
#pragma once

#include "base/json.h"

/* Start with all zeros but "rest". */
struct nidsd_sdp_walk {
    struct nidsd_slice rest;
    bool in_media; /* from the first "m=" line on */
    char type;
    struct nidsd_slice value;
};

static inline bool nidsd_sdp_is_description(struct nidsd_slice body)
{
    return nidsd_slice_starts(body, "v=0\r\n") || nidsd_slice_starts(body, "v=0\n");
}

/* Moves to the next line that has the form. */
bool nidsd_sdp_next(struct nidsd_sdp_walk *walk);
/* Writes the member "sdp". */
void nidsd_sdp_describe(struct nidsd_slice body, struct nidsd_json *json);
