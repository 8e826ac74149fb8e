/* A row as a line of TSV or of JSON. */
#pragma once

#include "base/json.h"
#include "rows/row.h"

/* What is worked out once about a kind. */
struct nidsd_zeek_sheet {
    const struct nidsd_row_kind *kind;
    uint32_t variant;
    size_t count;      /* of the columns that are written */
    uint64_t written;  /* a bit for each of those */
    uint64_t unsized;  /* and for those that hold a text or a list */
    size_t fixed_room; /* enough for all else in a line */
    struct nidsd_zeek_key {
        char start[31]; /* of the column's name, to be copied at a fixed size */
        uint8_t length;
    } keys[NIDSD_MAX_COLUMNS];
};

/* False if its names could not stand in a file's name, a header and a key as they are. */
bool nidsd_zeek_sheet_init(struct nidsd_zeek_sheet *sheet, const struct nidsd_row_kind *kind);
/* The lines #fields and #types, and a NUL. */
void nidsd_zeek_render_columns(const struct nidsd_zeek_sheet *sheet, struct nidsd_json *out);
void nidsd_zeek_render_tsv(const struct nidsd_zeek_sheet *sheet, const struct nidsd_row *row,
                           struct nidsd_json *out);
void nidsd_zeek_render_json(const struct nidsd_zeek_sheet *sheet, const struct nidsd_row *row,
                            struct nidsd_json *out);
/* One cell as a JSON value, with a comma after it. */
void nidsd_zeek_render_value(const struct nidsd_column *column, const struct nidsd_cell *cell,
                             struct nidsd_json *out);
