#include "tests/rows/row_reader.h"

#include "base/hash.h"

static void read_cell(uint64_t *sum, enum nidsd_cell_type type, const struct nidsd_cell *cell)
{
    if (type == NIDSD_CELL_STRING || type == NIDSD_CELL_ENUM)
        *sum = nidsd_hash_bytes(*sum, cell->text);
}

/* So that the sanitiser sees every byte that a row borrows. */
static void read_row(void *sum, const struct nidsd_row *row)
{
    for (uint64_t present = row->present; present;) {
        unsigned at = nidsd_bit_pop(&present);
        const struct nidsd_column *column = &row->kind->columns[at];
        const struct nidsd_cell *cell = &row->cells[at];
        if (column->shape == NIDSD_SINGLE)
            read_cell(sum, column->type, cell);
        for (size_t i = 0; column->shape != NIDSD_SINGLE && i < cell->list.count; i++)
            read_cell(sum, column->type, &cell->list.items[i]);
    }
}

void row_reader_want(struct nidsd_worker *worker, uint32_t kinds)
{
    static uint64_t sum;
    struct nidsd_row_wishes wishes = {
        .kinds = kinds & ((1 << NIDSD_ROW_COUNT) - 1),
        .digests = NIDSD_FILE_MD5,
        .sink = read_row,
        .user = &sum,
    };
    nidsd_worker_want_rows(worker, NIDSD_ROWS_FOR_OUTPUTS, &wishes);
}
