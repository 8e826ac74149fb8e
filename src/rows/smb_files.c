#include "rows/maker.h"

static const struct nidsd_column columns[] = { NIDSD_COMMON_COLUMNS };

const struct nidsd_row_maker nidsd_maker_smb_files = {
    .kind = { NIDSD_ROW_SMB_FILES, "smb_files", columns, NIDSD_COUNT_OF(columns) },
};
