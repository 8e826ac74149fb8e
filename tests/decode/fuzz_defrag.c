/*
 * The input picks a policy and a memcap, then lists fragments. Each byte of data is a function of
 * its offset, so any datagram that comes out can be checked, however its fragments overlapped.
 */
#include <assert.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "decode/decode.h"
#include "flow/defrag/defrag.h"
#include "tests/support/fuzz.h"

enum {
    EXPERIMENT = 253,
    MAX_DATA = 4095,

    MORE = 0x01,
    IPV6 = 0x02,
    OTHER_ID = 0x0c,
    LONG_HEADER = 0x10,
    LATER = 0x20,
    EXPIRE = 0x40,
};

static const struct nidsd_decoder decoder = { .max_layers = 16 };

static uint8_t byte_at(size_t offset)
{
    return offset % 251;
}

static void put_be16(uint8_t *place, size_t value)
{
    place[0] = (uint8_t)(value >> 8);
    place[1] = (uint8_t)value;
}

static size_t write_ipv4(uint8_t *out, uint8_t flags, size_t offset, size_t length)
{
    size_t size = flags & LONG_HEADER ? 60 : 20;
    out[0] = 0x40 | size / 4;
    put_be16(out + 2, size + length);
    out[5] = flags & OTHER_ID;
    put_be16(out + 6, (flags & MORE) << 13 | offset / 8);
    out[9] = EXPERIMENT;
    return size;
}

static size_t write_ipv6(uint8_t *out, uint8_t flags, size_t offset, size_t length)
{
    size_t size = flags & LONG_HEADER ? 56 : 48;
    out[0] = 0x60;
    put_be16(out + 4, size - 40 + length);
    out[flags & LONG_HEADER ? 40 : 6] = IPPROTO_FRAGMENT;
    uint8_t *header = out + size - 8;
    header[0] = EXPERIMENT;
    put_be16(header + 2, offset | (flags & MORE));
    header[7] = flags & OTHER_ID;
    return size;
}

static void add(struct nidsd_defrag *defrag, const struct nidsd_frame *frame, uint64_t *counters)
{
    struct nidsd_packet fragment;
    struct nidsd_slice datagram;
    nidsd_decode_frame(&decoder, frame, &fragment, counters);
    if (!(fragment.flags & NIDSD_PACKET_FRAGMENT) ||
        !nidsd_defrag_add(defrag, &fragment, &datagram))
        return;
    struct nidsd_packet whole;
    nidsd_decode_datagram(&decoder, &fragment, datagram, &whole, counters);
    assert(whole.flags == NIDSD_PACKET_REASSEMBLED && whole.tuple.protocol == EXPERIMENT);
    assert(whole.ip_header.length + whole.transport.length == datagram.length);
    for (size_t i = 0; i < whole.transport.length; i++)
        assert(whole.transport.data[i] == byte_at(i));
    nidsd_defrag_give_back(defrag, datagram);
}

static void add_all(struct nidsd_defrag *defrag, struct nidsd_cursor input, uint64_t *counters)
{
    struct nidsd_frame frame = { .link_type = NIDSD_LINK_RAW };
    while (input.left) {
        uint8_t flags = nidsd_cursor_u8(&input);
        size_t offset = nidsd_cursor_le16(&input) & ~7U;
        size_t length = nidsd_cursor_le16(&input) & MAX_DATA;
        uint8_t bytes[60 + MAX_DATA] = { 0 };
        size_t size = (flags & IPV6 ? write_ipv6 : write_ipv4)(bytes, flags, offset, length);
        for (size_t i = 0; i < length; i++)
            bytes[size + i] = byte_at(offset + i);

        frame.data = bytes;
        frame.captured = frame.length = size + length;
        frame.time_ns += flags & LATER ? 1 : 0;
        if (flags & EXPIRE)
            nidsd_defrag_expire(defrag, frame.time_ns);
        add(defrag, &frame, counters);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_cursor input = nidsd_cursor_of(nidsd_slice_of(data, size));
    struct nidsd_os_network everyone = { .range.high = ~(__uint128_t)0 };
    everyone.policy = nidsd_cursor_u8(&input) % (NIDSD_OS_LAST + 1);
    struct nidsd_os_policies policies = { .networks = { .items = &everyone, .count = 1 } };
    uint64_t counters[NIDSD_COUNTER_COUNT] = { 0 };
    struct nidsd_defrag *defrag = nidsd_defrag_new(&(struct nidsd_defrag_config){
        .memcap = (size_t)128 << nidsd_cursor_u8(&input) % 12,
        .timeout_ns = 3,
        .policies = &policies,
        .counters = counters,
    });
    if (!defrag)
        abort();
    add_all(defrag, input, counters);
    nidsd_defrag_free(defrag);
    return 0;
}
