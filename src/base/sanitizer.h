/* Under AddressSanitizer the allocators hand out separate blocks, so that it sees every overrun. */
#pragma once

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
