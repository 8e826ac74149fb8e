/* A cell that holds no text, spelled as in Zeek's logs. */
#pragma once

#include "rows/row.h"

enum {
    NIDSD_CELL_TEXT_SIZE = 48
};

/* Needs NIDSD_CELL_TEXT_SIZE bytes. Returns the end; writes no NUL. */
char *nidsd_cell_text(char *out, enum nidsd_cell_type type, const struct nidsd_cell *cell);
