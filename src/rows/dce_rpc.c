#include "rows/maker.h"

static const struct nidsd_column columns[] = { NIDSD_COMMON_COLUMNS };

const struct nidsd_row_maker nidsd_maker_dce_rpc = {
    .kind = { NIDSD_ROW_DCE_RPC, "dce_rpc", columns, NIDSD_COUNT_OF(columns) },
};
