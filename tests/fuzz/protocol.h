/* Gives one parser a conversation (forms.h), reads every field, and renders every record. */
#pragma once

#include "tests/fuzz/forms.h"
#include "tests/support/fuzz.h"
#include "tests/support/protocol_rig.h"

/* Sends a step whose action is FUZZ_SEAL. */
typedef void fuzz_sealer(struct protocol_rig *rig, const struct fuzz_step *step);

/* The sealer may be NULL. */
void fuzz_protocol(const struct nidsd_protocol *protocol, fuzz_sealer *seal,
                   struct nidsd_slice input);
