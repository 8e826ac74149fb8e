/* Huge pages, for tables that are read at random. The first touch of one can take milliseconds. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

enum {
    NIDSD_HUGE_PAGE = 2 << 20
};

/* Asks for them in as much of the block as they cover. The kernel may say no. */
static inline void nidsd_prefer_huge_pages(void *block, size_t size)
{
    size_t lead = -(uintptr_t)block % NIDSD_HUGE_PAGE;
    if (block && size >= lead + NIDSD_HUGE_PAGE)
        madvise((char *)block + lead, (size - lead) / NIDSD_HUGE_PAGE * NIDSD_HUGE_PAGE,
                MADV_HUGEPAGE);
}
