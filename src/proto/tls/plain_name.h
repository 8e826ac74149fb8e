/* The usual subject or issuer, as RFC 2253 has it, without the cost of OpenSSL's parser. */
#pragma once

#include "base/slice.h"

enum {
    NIDSD_PLAIN_NAME_SIZE = 1024
};

/* Empty unless each of the name's parts is one common attribute, in printable ASCII. */
struct nidsd_slice nidsd_plain_name(struct nidsd_slice name, char space[NIDSD_PLAIN_NAME_SIZE]);
