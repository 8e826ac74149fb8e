/* Tables of rules, each with traffic and whether it alerts. */
#pragma once

#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

/* A string literal, which may hold zero bytes. */
#define BYTES(literal) \
    { \
        (const uint8_t *)(literal), sizeof(literal) - 1 \
    }

enum verdict {
    MISS,
    HIT
};

struct rule_case {
    const char *options;
    struct nidsd_slice bytes;
    enum verdict verdict;
};

typedef void case_sender(struct engine_rig *rig, struct nidsd_slice bytes);

/* Loads each case's options behind the header, has its bytes sent, and checks the verdict. */
void run_cases(const char *header, case_sender *send, const struct rule_case *cases, size_t count);

#define RUN_CASES(header, send, cases) run_cases(header, send, cases, NIDSD_COUNT_OF(cases))

void send_datagram(struct engine_rig *rig, struct nidsd_slice payload);
/* A request for /a/../b%20c?x=1 with this body, and a response of 200 with the body "reply". */
void send_post(struct engine_rig *rig, struct nidsd_slice body);
