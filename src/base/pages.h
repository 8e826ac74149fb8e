/* Advice to the kernel about the pages of a block, which may be NULL. The kernel may say no. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NIDSD_HUGE_PAGE = 2 << 20
};

/* For tables that are read at random. The first touch of a huge page can take milliseconds. */
static inline void nidsd_prefer_huge_pages(void *block, size_t size)
{
    size_t lead = -(uintptr_t)block % NIDSD_HUGE_PAGE;
    if (block && size >= lead + NIDSD_HUGE_PAGE)
        madvise((char *)block + lead, (size - lead) / NIDSD_HUGE_PAGE * NIDSD_HUGE_PAGE,
                MADV_HUGEPAGE);
}

/* Has them provided now, as if each were written to. */
static inline void nidsd_touch_pages(void *block, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    size_t lead = -(uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    if (block && size > lead)
        madvise((char *)block + lead, size - lead, MADV_POPULATE_WRITE);
#endif
}
