#include "daemon/process/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    USUAL_PAD = 128 << 10,
    SMALLEST_MAPPED_IN_LOAD = 64 << 10,
    PAD = 64 << 20,
    SMALLEST_MAPPED = 4 << 20,
};

void nidsd_heap_discard(struct nidsd_slice bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    bytes = nidsd_slice_after(bytes, -(uintptr_t)bytes.data % page);
    if (bytes.length >= page)
        madvise((void *)bytes.data, bytes.length - bytes.length % page, MADV_DONTNEED);
}

void nidsd_heap_tighten(void)
{
    mallopt(M_TOP_PAD, USUAL_PAD);
    /* The first load has raised it, and malloc_trim() leaves the top of a thread's heap alone. */
    mallopt(M_TRIM_THRESHOLD, USUAL_PAD);
    mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED_IN_LOAD);
}

/* Without a pad, a thread's heap grows by a system call a page. */
void nidsd_heap_settle(void)
{
    malloc_trim(0);
    mallopt(M_TOP_PAD, PAD);
    mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED);
}
