/* The TLS keywords that are no plain field. */
#include "ruleset/keyword.h"

const struct nidsd_keyword nidsd_keywords_tls[] = {
    { 0 },
};
