/* Tunes malloc, so that what loading rules leaves over goes back to the system. */
#pragma once

#include "base/slice.h"

/* Gives back the whole pages among these bytes, which are the caller's and will not be read. */
void nidsd_heap_discard(struct nidsd_slice bytes);
/*
 * Before a load while the workers run. The heap of a thread keeps whatever fits in its pad, and two
 * rule sets that share a heap leave holes in each other.
 */
void nidsd_heap_tighten(void);
/* After a load. */
void nidsd_heap_settle(void);
