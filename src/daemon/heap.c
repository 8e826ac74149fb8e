#include "daemon/heap.h"

#include <malloc.h>

enum {
    USUAL_PAD = 128 << 10,
    PAD = 64 << 20,
    SMALLEST_MAPPED = 4 << 20,
};

void nidsd_heap_unpad(void)
{
    mallopt(M_TOP_PAD, USUAL_PAD);
}

/* Without a pad, a thread's heap grows by a system call a page. */
void nidsd_heap_settle(void)
{
    malloc_trim(0);
    mallopt(M_TOP_PAD, PAD);
    mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED);
}
