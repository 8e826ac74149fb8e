/* What the two fuzzers of rules share. */
#pragma once

#include "tests/datasets/memory_files.h"
#include "tests/fuzz/profiles.h"
#include "tests/support/fuzz.h"

/* Each list or script that its rules name is this file. It checks its messages. */
struct nidsd_ruleset *every_kind_new(enum fuzz_profile profile, struct memory_file *file);
struct nidsd_ruleset *every_kind_successor(const struct nidsd_ruleset *ruleset,
                                           struct memory_file *file);
void every_kind_add_as(struct nidsd_ruleset *ruleset, enum nidsd_text_kind kind,
                       struct nidsd_slice text);
/* As classifications, references, thresholds and rules. */
void every_kind_add(struct nidsd_ruleset *ruleset, struct nidsd_slice text);
