/*
 * Takes the place of malloc and its kin, mmap and pthread_create in a test's program, and so in all
 * the libraries that it loads. It works on top of the C library's or a sanitizer's.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FAULT_MOST_FRAMES = 16
};

/* Where an allocation is made from. It is the same in each run of the program. */
struct fault_point {
    uint64_t id;
    bool is_foreign; /* a library that the program loads makes it */
    size_t frame_count;
    uintptr_t frames[FAULT_MOST_FRAMES]; /* as offsets in the program, the innermost first */
};

/* Returns whether the allocation is to fail. Its own allocations succeed. */
typedef bool fault_judge(const struct fault_point *point);

/* A point has so many of the program's frames. With NULL, nothing fails. */
void fault_set_judge(fault_judge *judge, size_t depth);
/* From now on, in every thread, and without asking the judge. */
void fault_fail_all(bool fails);

/* True only the first time. Any thread may ask. */
bool fault_point_is_new(const struct fault_point *point);
/* One line: the id, 1 if it is foreign, and the frames, all in hexadecimal. */
void fault_point_write(const struct fault_point *point, int fd);
