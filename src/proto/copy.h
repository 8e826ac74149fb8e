/*
 * Copies a flow's parser, so that one can go on for rows where the other ends at the stream's
 * depth.
 *
 * The state and each transaction are first copied bit for bit. The protocol then replaces every
 * pointer in them, with these helpers. One that fails leaves nothing shared, so the protocol need
 * not check: the whole copy is released in the usual way.
 */
#pragma once

#include "proto/file.h"

struct nidsd_copy {
    struct nidsd_parser *parser; /* of the copy, with its pool and its state */
    const struct nidsd_app_state *original;
    bool failed;
};

void nidsd_copy_bytes(struct nidsd_copy *copy, struct nidsd_bytes *bytes);
/* These three take NULL, and return it after a failure. */
void *nidsd_copy_block(struct nidsd_copy *copy, const void *block, size_t size);
/* The copy's counterpart of one of the original's transactions. It searches the list. */
void *nidsd_copy_find_tx(const struct nidsd_copy *copy, const void *original);
/* The same for a file of the transaction "from", whose copy is "to". */
struct nidsd_file *nidsd_copy_find_file(const struct nidsd_tx *to, const struct nidsd_tx *from,
                                        const struct nidsd_file *original);

/* For the engine. It sets parser->app. NULL for want of memory. */
struct nidsd_app *nidsd_app_copy(struct nidsd_parser *parser, const struct nidsd_app *original);
