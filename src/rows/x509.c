#include "rows/maker.h"

static const struct nidsd_column columns[] = { NIDSD_COMMON_COLUMNS };

const struct nidsd_row_maker nidsd_maker_x509 = {
    .kind = { NIDSD_ROW_X509, "x509", columns, NIDSD_COUNT_OF(columns) },
};
