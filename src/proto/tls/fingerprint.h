/* JA3, JA3S and JA4, of a hello that has its basics. False is for want of memory. */
#pragma once

#include "base/arena.h"
#include "base/digest.h"
#include "proto/tls/hello.h"

enum {
    NIDSD_JA3_HASH_LENGTH = 2 * NIDSD_MD5_SIZE,
    NIDSD_JA4_LENGTH = 36,
};

/* JA3S, for a server's hello. The text is in the arena. */
bool nidsd_ja3_string(const struct nidsd_tls_hello *hello, struct nidsd_arena *arena,
                      struct nidsd_slice *text);
/* As Suricata writes it for QUIC: GREASE stays in, and as an extension it is always 0xfafa. */
bool nidsd_ja3_greased_string(const struct nidsd_tls_hello *hello, struct nidsd_arena *arena,
                              struct nidsd_slice *text);
void nidsd_ja3_hash(struct nidsd_slice string, char hash[NIDSD_JA3_HASH_LENGTH]);
/* The transport is 't' for TCP and 'q' for QUIC. */
bool nidsd_ja4(const struct nidsd_tls_hello *hello, char transport, struct nidsd_arena *arena,
               char hash[NIDSD_JA4_LENGTH]);
