/* Settings that turn on what is usually off, and bring limits within reach of a short input. */
#pragma once

#include "base/settings.h"

enum fuzz_profile {
    FUZZ_STOCK,
    FUZZ_LAVISH, /* every option on */
    FUZZ_TIGHT,  /* small limits */
    FUZZ_INLINE, /* and the other choice of many options */
    FUZZ_PROFILES,
};

/* They last for good. */
const struct nidsd_settings *fuzz_settings(enum fuzz_profile profile);
