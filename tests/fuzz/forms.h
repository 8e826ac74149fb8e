/* The forms of input that several harnesses read, and in which seeds/ saves what tests give. */
#pragma once

#include "base/cursor.h"

/* Separates the parts of a text, such as rules from the traffic that they are to see. */
#define FUZZ_PARTING "\n%%\n"

static inline struct nidsd_slice fuzz_next_part(struct nidsd_slice *rest)
{
    const size_t size = strlen(FUZZ_PARTING);
    const uint8_t *end = rest->length ? memmem(rest->data, rest->length, FUZZ_PARTING, size) : NULL;
    struct nidsd_slice part = end ? nidsd_slice_of(rest->data, end - rest->data) : *rest;
    *rest = nidsd_slice_after(*rest, part.length + size);
    return part;
}

/*
 * Frames: a link type in two bytes. Then, for each, a byte with a choice of pause and these flags,
 * a length in two bytes, and the frame.
 */
enum fuzz_frame_flag {
    FUZZ_PAUSE = 0x0f,
    FUZZ_CUT_SHORT = 0x10, /* it was longer on the wire */
    FUZZ_TICK = 0x20,
    FUZZ_VERIFY = 0x40, /* its checksums count */
    FUZZ_SAME_BURST = 0x80,
};

/*
 * A conversation: a byte of these choices. Then, for each step, a control byte, a length in two
 * bytes, and as many bytes if the step sends any.
 */
enum fuzz_choice {
    FUZZ_PROFILE = 0x03, /* see profiles.h */
    FUZZ_UDP = 0x04,
    FUZZ_VARIANT = 0x08, /* the harness gives it a meaning */
    FUZZ_FEW_WISHES = 0x10,
    FUZZ_NO_ROWS = 0x20,
    FUZZ_KEEPS = 0x40, /* no transaction is freed before the end */
};

/* A control byte's upper half. Any other value sends the bytes as they are. */
enum fuzz_action {
    FUZZ_SEAL = 0xb,   /* the harness adds what a mutation cannot find, such as encryption */
    FUZZ_CUT = 0xc,    /* in pieces of 1 to 8 bytes */
    FUZZ_REPEAT = 0xd, /* 2 to 9 times */
    FUZZ_STARVE = 0xe, /* the length is the memory that is left; 0 for no limit */
    FUZZ_GAP = 0xf,
};

struct fuzz_step {
    unsigned action;
    unsigned degree; /* 0 to 7 */
    unsigned direction;
    size_t length;
    struct nidsd_slice bytes;
};

static inline struct fuzz_step fuzz_next_step(struct nidsd_cursor *input)
{
    uint8_t control = nidsd_cursor_u8(input);
    struct fuzz_step step = { control >> 4, control >> 1 & 7, control & 1 };
    step.length = nidsd_cursor_be16(input);
    if (step.action != FUZZ_STARVE && step.action != FUZZ_GAP)
        step.bytes = nidsd_cursor_take(input, nidsd_min(step.length, input->left));
    return step;
}

/* What fuzz_lists.c reads, after the values of enum nidsd_dataset_format. */
enum fuzz_list_kind {
    FUZZ_INTEL = 4,
    FUZZ_REPUTATION,
    FUZZ_LIST_KINDS,
};
