#include "rows/maker.h"

static const struct nidsd_column columns[] = { NIDSD_COMMON_COLUMNS };

const struct nidsd_row_maker nidsd_maker_ssl = {
    .kind = { NIDSD_ROW_SSL, "ssl", columns, NIDSD_COUNT_OF(columns) },
};
