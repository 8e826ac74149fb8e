/* Checks of what the outputs render. Each aborts on a fault. */
#pragma once

#include "base/slice.h"

/* Lines that each hold one JSON object, in UTF-8. */
void fuzz_check_json(struct nidsd_slice lines);
/* Has the sanitizer see every byte. */
void fuzz_read(struct nidsd_slice bytes);
