/* A growing array on the heap, for work done at load time. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The caller ends it with free(vector.items). */
#define NIDSD_VECTOR(type) \
    struct { \
        type *items; \
        size_t count; \
        size_t capacity; \
    }

/* Appends a copy of *item. False when memory runs out. */
#define NIDSD_VECTOR_PUSH(vector, item) \
    nidsd_vector_push(&(vector)->items, &(vector)->count, &(vector)->capacity, \
                      sizeof(*(vector)->items), 1 ? (item) : (vector)->items)

bool nidsd_vector_push(void *items_address, size_t *count, size_t *capacity, size_t size,
                       const void *item);

/* qsort, for arrays that may be empty and NULL. */
void nidsd_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define NIDSD_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
