/* Checks on the bytes that go in and come out. Each aborts on a fault. */
#pragma once

#include "base/slice.h"

/* Lines that each hold one JSON object, in UTF-8. */
void fuzz_check_json(struct nidsd_slice lines);
/* In a block of its own, so that a read past its end, or after its free(), is seen. */
void *fuzz_copy(struct nidsd_slice bytes);
/* Has the sanitizer see every byte. */
void fuzz_read(struct nidsd_slice bytes);
