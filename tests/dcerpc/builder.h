/* Builds PDUs. Each result lasts until the next call. */
#pragma once

#include "proto/dcerpc/pdu.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
/* Interface number N is this, followed by N in two hexadecimal digits. Its version is 1.2. */
#define INTERFACE "01020304-0506-0708-090a-0b0c0d0e0f"

enum {
    FIRST = NIDSD_DCERPC_FIRST_FRAGMENT,
    LAST = NIDSD_DCERPC_LAST_FRAGMENT,
    WHOLE = FIRST | LAST,
};

struct pdu_plan {
    uint8_t type;
    uint8_t flags;
    bool big_endian;
    uint32_t call_id; /* or a datagram's sequence number */
    uint16_t context; /* of a request, or the first that a bind offers */
    uint16_t opnum;
    uint16_t auth_length;
    uint16_t fragment; /* of a datagram */
};

/* A request, response or fault. */
struct nidsd_slice build_call(struct pdu_plan plan, struct nidsd_slice data);
/* Offers contexts with rising ids, for the interfaces whose numbers are the bytes. */
struct nidsd_slice build_bind(struct pdu_plan plan, struct nidsd_slice interfaces);
struct nidsd_slice build_answer(struct pdu_plan plan, struct nidsd_slice results);
/* For interface 1. Its flags are those of a PDU. */
struct nidsd_slice build_datagram(struct pdu_plan plan, struct nidsd_slice body);
