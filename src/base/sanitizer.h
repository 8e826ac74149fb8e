/* Under AddressSanitizer the allocators hand out separate blocks, so that it sees every overrun. */
#pragma once

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define NIDSD_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define NIDSD_SANITIZED 1
#endif
#endif

#ifndef NIDSD_SANITIZED
#define NIDSD_SANITIZED 0
#endif

#if NIDSD_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

/* A growing buffer hides its spare room from its user, and exposes what is reserved or appended. */
static inline void nidsd_spare_hide(const void *block, size_t from, size_t length)
{
#if NIDSD_SANITIZED
    if (length)
        __asan_poison_memory_region((const char *)block + from, length);
#endif
}

static inline void nidsd_spare_expose(const void *block, size_t from, size_t length)
{
#if NIDSD_SANITIZED
    if (length)
        __asan_unpoison_memory_region((const char *)block + from, length);
#endif
}
