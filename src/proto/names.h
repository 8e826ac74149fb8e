/* Tables of names by number, in which a number may have none. */
#pragma once

#include "base/slice.h"

/* In any case. */
static inline bool nidsd_names_find(const char *const *names, size_t count, struct nidsd_slice name,
                                    uint64_t *number)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i] && nidsd_slice_is_nocase(name, names[i])) {
            *number = i;
            return true;
        }
    }
    return false;
}
