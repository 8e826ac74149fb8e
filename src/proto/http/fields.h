/* The buffers that rules can test. */
#pragma once

#include "proto/http/transaction.h"

/* The fields that cost the parser work come first, so that it can ask whether they are wanted. */
enum {
    NIDSD_HTTP_FIELD_REQUEST_BODY = NIDSD_FILE_FIELD_COUNT,
    NIDSD_HTTP_FIELD_RESPONSE_BODY,
    NIDSD_HTTP_FIELD_PARAMETER,
    NIDSD_HTTP_FIELD_COUNT = 34,
};

extern const struct nidsd_field nidsd_http_fields[NIDSD_HTTP_FIELD_COUNT];

/* Of the direction being parsed. */
static inline bool nidsd_http_body_wanted(const struct nidsd_parser *parser)
{
    if (parser->direction == NIDSD_TO_CLIENT)
        return nidsd_field_wanted(parser, NIDSD_TO_CLIENT, NIDSD_FILE_FIELD_DATA) ||
               nidsd_field_wanted(parser, NIDSD_TO_CLIENT, NIDSD_HTTP_FIELD_RESPONSE_BODY);
    return nidsd_field_wanted(parser, NIDSD_TO_SERVER, NIDSD_HTTP_FIELD_REQUEST_BODY) ||
           nidsd_field_wanted(parser, NIDSD_TO_SERVER, NIDSD_HTTP_FIELD_PARAMETER);
}
