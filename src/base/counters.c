#include "base/counters.h"

#define X(id, name, help) { name, help },
const struct nidsd_counter_info nidsd_counter_info[] = { NIDSD_COUNTERS(X) };
const struct nidsd_counter_info nidsd_skip_info[] = { { "", "" }, NIDSD_SKIP_REASONS(X) };
#undef X
