/* A row is a line of one of Zeek's logs, as data. It borrows all its bytes, for one call. */
#pragma once

#include "base/address.h"
#include "rows/kind_table.h"

struct nidsd_flow;

enum {
    NIDSD_MAX_COLUMNS = 64
};

/* Zeek's types, each with the member of a cell that holds it. */
enum nidsd_cell_type {
    NIDSD_CELL_BOOL,     /* truth */
    NIDSD_CELL_COUNT,    /* count */
    NIDSD_CELL_INT,      /* integer */
    NIDSD_CELL_DOUBLE,   /* real */
    NIDSD_CELL_TIME,     /* time_ns */
    NIDSD_CELL_INTERVAL, /* interval_ns */
    NIDSD_CELL_STRING,   /* text: any bytes */
    NIDSD_CELL_ENUM,     /* text */
    NIDSD_CELL_ADDR,     /* address */
    NIDSD_CELL_PORT,     /* count */
    NIDSD_CELL_TYPE_COUNT,
};

static inline bool nidsd_cell_is_text(enum nidsd_cell_type type)
{
    return type == NIDSD_CELL_STRING || type == NIDSD_CELL_ENUM;
}

enum nidsd_column_shape {
    NIDSD_SINGLE,
    NIDSD_SET,    /* the cell is a list */
    NIDSD_VECTOR, /* the same */
};

struct nidsd_column {
    const char *name;
    enum nidsd_cell_type type; /* of a list, that of its items */
    enum nidsd_column_shape shape;
};

struct nidsd_row_kind {
    enum nidsd_row_id id;
    const char *name; /* the log's, without ".log" */
    const struct nidsd_column *columns;
    size_t column_count;
    size_t unlogged_count; /* so many of them, at the end, are only for scripts */
};

struct nidsd_cell {
    union {
        bool truth;
        uint64_t count;
        int64_t integer;
        double real;
        uint64_t time_ns;
        int64_t interval_ns;
        struct nidsd_slice text;
        struct nidsd_address address;
        struct {
            const struct nidsd_cell *items;
            size_t count;
        } list;
    };
};

/* Start one with nidsd_row_start() or nidsd_row_begin(); an initialiser would clear every cell. */
struct nidsd_row {
    const struct nidsd_row_kind *kind;
    const struct nidsd_flow *flow; /* the connection that it is about, or NULL */
    uint64_t present;              /* a bit for each column that is set; the others hold garbage */
    struct nidsd_cell cells[NIDSD_MAX_COLUMNS];
};

/* The columns that most kinds start with. Number the next from NIDSD_COMMON_COLUMN_COUNT. */
enum {
    NIDSD_COLUMN_TS,
    NIDSD_COLUMN_UID,
    NIDSD_COLUMN_ORIG_H,
    NIDSD_COLUMN_ORIG_P,
    NIDSD_COLUMN_RESP_H,
    NIDSD_COLUMN_RESP_P,
    NIDSD_COMMON_COLUMN_COUNT,
};

/* clang-format off */
#define NIDSD_CONNECTION_COLUMNS \
    { "uid", NIDSD_CELL_STRING }, \
    { "id.orig_h", NIDSD_CELL_ADDR }, \
    { "id.orig_p", NIDSD_CELL_PORT }, \
    { "id.resp_h", NIDSD_CELL_ADDR }, \
    { "id.resp_p", NIDSD_CELL_PORT }
#define NIDSD_COMMON_COLUMNS { "ts", NIDSD_CELL_TIME }, NIDSD_CONNECTION_COLUMNS
/* clang-format on */

/* As Zeek spells them: "count", "addr". */
extern const char *const nidsd_cell_type_names[NIDSD_CELL_TYPE_COUNT];

const struct nidsd_row_kind *nidsd_row_kind(enum nidsd_row_id id);
/* NULL if no kind in the table has that name. */
const struct nidsd_row_kind *nidsd_row_kind_find(struct nidsd_slice name);
/* -1 if it has no such column. */
int nidsd_row_column_find(const struct nidsd_row_kind *kind, struct nidsd_slice name);

static inline void nidsd_row_start(struct nidsd_row *row, const struct nidsd_row_kind *kind,
                                   const struct nidsd_flow *flow)
{
    row->kind = kind;
    row->flow = flow;
    row->present = 0;
}

static inline bool nidsd_row_has(const struct nidsd_row *row, unsigned column)
{
    return row->present >> column & 1;
}

/* Marks the column as set, and returns its cell to be filled. */
static inline struct nidsd_cell *nidsd_row_set(struct nidsd_row *row, unsigned column)
{
    row->present |= 1ULL << column;
    return &row->cells[column];
}

static inline void nidsd_row_bool(struct nidsd_row *row, unsigned column, bool truth)
{
    nidsd_row_set(row, column)->truth = truth;
}

/* Also for a port. */
static inline void nidsd_row_count(struct nidsd_row *row, unsigned column, uint64_t count)
{
    nidsd_row_set(row, column)->count = count;
}

static inline void nidsd_row_time(struct nidsd_row *row, unsigned column, uint64_t time_ns)
{
    nidsd_row_set(row, column)->time_ns = time_ns;
}

static inline void nidsd_row_interval(struct nidsd_row *row, unsigned column, int64_t interval_ns)
{
    nidsd_row_set(row, column)->interval_ns = interval_ns;
}

/* For a string or an enum. An empty string is set, and is written as "(empty)". */
static inline void nidsd_row_bytes(struct nidsd_row *row, unsigned column, struct nidsd_slice text)
{
    nidsd_row_set(row, column)->text = text;
}

static inline void nidsd_row_bytes_if_any(struct nidsd_row *row, unsigned column,
                                          struct nidsd_slice text)
{
    if (text.length)
        nidsd_row_bytes(row, column, text);
}

/* NULL leaves the column unset. */
static inline void nidsd_row_text(struct nidsd_row *row, unsigned column, const char *text)
{
    if (text)
        nidsd_row_bytes(row, column, nidsd_slice_text(text));
}

static inline void nidsd_row_address(struct nidsd_row *row, unsigned column,
                                     const struct nidsd_address *address)
{
    nidsd_row_set(row, column)->address = *address;
}

/* For a set or a vector. An empty one is set, and is written as "(empty)". */
static inline void nidsd_row_list(struct nidsd_row *row, unsigned column,
                                  const struct nidsd_cell *items, size_t count)
{
    struct nidsd_cell *cell = nidsd_row_set(row, column);
    cell->list.items = items;
    cell->list.count = count;
}

static inline void nidsd_row_list_if_any(struct nidsd_row *row, unsigned column,
                                         const struct nidsd_cell *items, size_t count)
{
    if (count)
        nidsd_row_list(row, column, items, count);
}

/* As in Zeek, an address in ::ffff:0:0/96 is an IPv4 address. */
static inline unsigned nidsd_cell_ip_version(const struct nidsd_cell *cell)
{
    static const uint8_t mapped[12] = { [10] = 0xff, [11] = 0xff };
    return memcmp(cell->address.bytes, mapped, sizeof(mapped)) == 0 ? 4 : 6;
}
