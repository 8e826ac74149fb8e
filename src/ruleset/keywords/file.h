/* For keywords that test a file as a whole. Those of one rule must all hold for the same file. */
#pragma once

#include "proto/file.h"
#include "ruleset/keyword.h"

/* It is asked again when the file ends. */
typedef bool nidsd_file_test_fn(const void *data, const struct nidsd_file *file);

/*
 * "needs" are the enum nidsd_file_need bits that the test relies on. A leading "to_server," or
 * "to_client," must have been taken off the value with nidsd_draft_file_direction(). Keeps a copy
 * of the data.
 */
bool nidsd_draft_file_test(struct nidsd_draft *draft, unsigned needs, nidsd_file_test_fn *holds,
                           const void *data, size_t size);
bool nidsd_draft_file_direction(struct nidsd_draft *draft, struct nidsd_slice *value);
