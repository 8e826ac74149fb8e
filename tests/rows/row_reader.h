/* A reader of rows for the fuzzers. */
#pragma once

#include "engine/worker.h"

/* Reads every byte of these kinds of row from now on, with the digests of files. */
void row_reader_want(struct nidsd_worker *worker, uint32_t kinds);
