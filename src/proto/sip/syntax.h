/* The syntax of a SIP message's head (RFC 3261), read as tolerantly as a phone might. */
#pragma once

#include "base/slice.h"

/* A request has a method and a URI; a response has a code and a reason. */
struct nidsd_sip_line {
    struct nidsd_slice whole; /* without its end */
    struct nidsd_slice method;
    struct nidsd_slice uri;
    struct nidsd_slice version;
    struct nidsd_slice code;
    struct nidsd_slice reason;
    bool is_response;
};

struct nidsd_sip_header {
    struct nidsd_slice name;  /* empty for a line without a colon */
    struct nidsd_slice value; /* trimmed; a folded one keeps its line ends */
};

/* Takes a line off the text, and returns it without its LF or CRLF. */
static inline struct nidsd_slice nidsd_sip_take_line(struct nidsd_slice *text)
{
    struct nidsd_slice line = nidsd_slice_split(text, '\n');
    line.length -= line.length && line.data[line.length - 1] == '\r';
    return line;
}

/* Reads the first line of the text. False if it starts neither a request nor a response. */
bool nidsd_sip_read_line(struct nidsd_slice text, struct nidsd_sip_line *line);
bool nidsd_sip_next_header(struct nidsd_slice *headers, struct nidsd_sip_header *header);
/* "compact" is the header's one-letter form in lower case, or 0. */
bool nidsd_sip_header_is(const struct nidsd_sip_header *header, const char *name, char compact);
/* Free of control characters, and UTF-8. */
bool nidsd_sip_value_is_valid(struct nidsd_slice value);
/* The length of the head, with its empty line; 0 if the text ends first. No end is before "from".
 */
size_t nidsd_sip_head_length(struct nidsd_slice text, size_t from);
