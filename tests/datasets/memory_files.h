/* Stands in for the files that a program would read and write. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"

/* Every name leads to these bytes, which come in pieces of this size. */
struct memory_file {
    struct nidsd_slice bytes;
    size_t piece;
};

nidsd_data_reader memory_file_read;
/* Its user is a struct nidsd_json, to which it appends. */
nidsd_data_sink memory_file_append;
