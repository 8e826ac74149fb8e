/* Tunes malloc, so that what loading rules leaves over goes back to the system. */
#pragma once

/* Before a load while the workers run, as the heaps of threads keep whatever fits in their pad. */
void nidsd_heap_unpad(void);
/* After a load. */
void nidsd_heap_settle(void);
