/* One connection in the protocol rig, for the tests of the parser. */
#pragma once

#include <zlib.h>

#include "tests/http2/frames.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

static struct protocol_rig rig;

/* Sends what was put, in pieces of this size. */
static inline void send_cut(enum nidsd_direction direction, size_t size)
{
    for (struct nidsd_slice bytes = wire(); bytes.length; bytes = nidsd_slice_after(bytes, size))
        protocol_rig_send(&rig, direction, nidsd_slice_first(bytes, size));
}

static inline void send_all(enum nidsd_direction direction)
{
    send_cut(direction, SIZE_MAX);
}

static inline void begin(void)
{
    protocol_rig_open(&rig, &nidsd_protocol_doh2, IPPROTO_TCP);
    put_preface();
    send_all(CLIENT);
    put_frame(NIDSD_HTTP2_SETTINGS, 0, 0, BYTES(""));
    send_all(SERVER);
}

static inline const char *field(uint64_t id, enum nidsd_direction direction, const char *name)
{
    const char *value = protocol_rig_field(&rig, id, direction, name, 0);
    return value ? value : "(none)";
}

static inline const struct nidsd_file *file_of(uint64_t id, enum nidsd_direction direction)
{
    const struct nidsd_file *file = nidsd_file_at(protocol_rig_tx(&rig, id), direction, 0);
    assert_non_null(file);
    return file;
}

static inline bool has_event(uint64_t id, const char *name)
{
    return protocol_rig_has_event(&rig, id, name);
}

/* In zlib's wrapper. It lasts until the next call. */
static inline struct nidsd_slice deflated(struct nidsd_slice plain)
{
    static uint8_t packed[1 << 15];
    uLongf length = sizeof(packed);
    assert_int_equal(compress(packed, &length, plain.data, plain.length), Z_OK);
    return nidsd_slice_of(packed, length);
}
