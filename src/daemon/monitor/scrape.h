/* As much of HTTP/1 as a scraper needs. A connection carries one request, and no body is read. */
#pragma once

#include "base/slice.h"

enum {
    NIDSD_LONGEST_SCRAPE = 8192
};

enum nidsd_scrape_status {
    NIDSD_SCRAPE_OK = 200,
    NIDSD_SCRAPE_BAD_REQUEST = 400,
    NIDSD_SCRAPE_NOT_FOUND = 404,
    NIDSD_SCRAPE_BAD_METHOD = 405,
    NIDSD_SCRAPE_TOO_LARGE = 431,
    NIDSD_SCRAPE_FAILED = 500,
    NIDSD_SCRAPE_BAD_VERSION = 505,
};

struct nidsd_scrape {
    enum nidsd_scrape_status status; /* "OK" if it asks for /metrics */
    bool head_only;
};

/* The length of the request's head; 0 while more is to come. One that is too long is cut. */
size_t nidsd_scrape_measure(struct nidsd_slice input);
struct nidsd_scrape nidsd_scrape_parse(struct nidsd_slice head);
const char *nidsd_scrape_phrase(enum nidsd_scrape_status status);
