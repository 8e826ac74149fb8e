#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

#include "base/sanitizer.h"

bool nidsd_vector_push(void *items_address, size_t *count, size_t *capacity, size_t size,
                       const void *item)
{
    char *items;
    memcpy(&items, items_address, sizeof(items));
    if (*count == *capacity) {
        size_t larger = *capacity ? 2 * *capacity : 8;
        items = reallocarray(items, larger, size);
        if (!items)
            return false;
        memcpy(items_address, &items, sizeof(items));
        *capacity = larger;
        nidsd_spare_hide(items, *count * size, (larger - *count) * size);
    }
    nidsd_spare_expose(items, *count * size, size);
    memcpy(items + *count * size, item, size);
    ++*count;
    return true;
}

void nidsd_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
