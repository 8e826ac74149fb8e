/*
 * The keywords that DCERPC shares with the protocols that carry it. Each lists all five:
 *
 *     { NIDSD_DCERPC_IFACE_FIELD, .stage = { ... }, .test = ... },
 *     { NIDSD_DCERPC_OPNUM_FIELD, .stage = { ... }, .test = ... },
 *     { NIDSD_DCERPC_STUB_FIELD, .stage = { ... }, .bytes = ... },
 *     { NIDSD_DCERPC_BARE_STUB_FIELD, .stage = { ... }, .bytes = ... },
 *     { NIDSD_DCERPC_BYTE_ORDER_FIELD, .stage = { ... }, .number = ... },
 *
 * The last is 1 where the stub is little-endian. The option "dce" of byte_test and its kin reads
 * it.
 */
#pragma once

#include "proto/dcerpc/pdu.h"
#include "proto/protocol.h"

#define NIDSD_DCERPC_IFACE_FIELD \
    .names = "dcerpc.iface|dce_iface", .help = "The interface that is called, and its version", \
    .syntax = &nidsd_dcerpc_iface_syntax
#define NIDSD_DCERPC_OPNUM_FIELD \
    .names = "dcerpc.opnum|dce_opnum", .help = "The number of the operation that is called", \
    .syntax = &nidsd_dcerpc_opnum_syntax
#define NIDSD_DCERPC_STUB_FIELD \
    .names = "dcerpc.stub_data|dce_stub_data", .help = "The arguments or results of a call"
#define NIDSD_DCERPC_BARE_STUB_FIELD \
    .names = "dcerpc.bare_stub", \
    .help = "The same without object UUIDs, response headers and authentication trailers"
#define NIDSD_DCERPC_BYTE_ORDER_FIELD \
    .names = "dcerpc.byte_order", .help = "The byte order of the stub data: big or little", \
    .number_named = nidsd_dcerpc_byte_order_named

extern const struct nidsd_test_syntax nidsd_dcerpc_iface_syntax;
extern const struct nidsd_test_syntax nidsd_dcerpc_opnum_syntax;

/* "first" says that what is inspected includes the call's first fragment. NULL never matches. */
bool nidsd_dcerpc_iface_matches(const void *test, const struct nidsd_dcerpc_interface *interface,
                                bool first);
bool nidsd_dcerpc_opnum_matches(const void *test, uint16_t opnum);
bool nidsd_dcerpc_byte_order_named(struct nidsd_slice name, uint64_t *value);
