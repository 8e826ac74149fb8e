#pragma once

#include <nidsd/nidsd.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(bool condition)
{
    if (!condition)
        abort();
}

/* For a step that no input should make fail. */
static inline void fuzz_expect(bool succeeded, const struct nidsd_error *err)
{
    if (!succeeded)
        fprintf(stderr, "%s\n", err->text);
    fuzz_require(succeeded);
}
