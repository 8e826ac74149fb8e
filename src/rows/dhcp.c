#include "rows/maker.h"

static const struct nidsd_column columns[] = { NIDSD_COMMON_COLUMNS };

const struct nidsd_row_maker nidsd_maker_dhcp = {
    .kind = { NIDSD_ROW_DHCP, "dhcp", columns, NIDSD_COUNT_OF(columns) },
};
