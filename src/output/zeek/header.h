/* The lines that begin and end a TSV log, and what they tell of a file that is already there. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/json.h"
#include "output/zeek/catalogue.h"

/* Local time, in these lines and in the names of rotated files. */
#define NIDSD_ZEEK_DATE "%Y-%m-%d-%H-%M-%S"

enum {
    NIDSD_ZEEK_FOOTER_LENGTH = sizeof("#close\t2023-11-14-22-13-20\n") - 1
};

enum nidsd_zeek_content {
    NIDSD_ZEEK_NOTHING,
    NIDSD_ZEEK_SAME_COLUMNS,
    NIDSD_ZEEK_OTHER_COLUMNS,
    NIDSD_ZEEK_JSON,
    NIDSD_ZEEK_FOREIGN,
    NIDSD_ZEEK_UNREAD, /* for want of memory */
};

void nidsd_zeek_header(const struct nidsd_zeek_layout *layout, time_t opened,
                       struct nidsd_json *out);
void nidsd_zeek_footer(time_t closed, struct nidsd_json *out);

/* Says what the file holds, and if it has a header, sets *opened to the time in it. */
enum nidsd_zeek_content nidsd_zeek_examine(int fd, const struct nidsd_zeek_layout *layout,
                                           time_t *opened);
bool nidsd_zeek_has_footer(int fd, off_t size);
