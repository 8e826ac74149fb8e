#include <stdlib.h>

#include "decode/checksum.h"
#include "tests/decode/rig.h"

/* RFC 1071 as it is written, in network order. */
static uint16_t plain_sum(uint32_t sum, const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        sum += i % 2 ? bytes[i] : bytes[i] << 8;
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return sum;
}

static void check_sums(size_t length, bool all_ones)
{
    uint8_t *bytes = malloc(length + 1);
    if (!bytes)
        abort();
    for (size_t i = 0; i <= length; i++)
        bytes[i] = all_ones ? 0xff : (uint8_t)((i + length) * 2654435761U >> 13);
    struct nidsd_slice unaligned = nidsd_slice_of(bytes + 1, length);
    uint16_t expected = htons(plain_sum(0, unaligned.data, length));
    assert_int_equal(nidsd_checksum_sum(unaligned), expected);
    assert_int_equal(nidsd_checksum_sum_portable(unaligned), expected);
    free(bytes);
}

static void sums_agree_at_every_length(void **state)
{
    for (size_t length = 0; length < 600; length++) {
        check_sums(length, false);
        check_sums(length, true);
    }
    check_sums(1 << 20, true);
}

static struct wire with_field(struct wire frame, size_t at, uint16_t value)
{
    frame.bytes[at] = value >> 8;
    frame.bytes[at + 1] = (uint8_t)value;
    return frame;
}

static enum nidsd_checksum verdict(struct rig *rig, struct wire frame)
{
    return nidsd_transport_checksum(rig_decode(rig, frame));
}

static void check_protocol(struct rig *rig, unsigned version, uint8_t protocol, struct wire carried,
                           size_t field)
{
    struct wire frame =
        version == 4 ? wire_frame4(protocol, carried) : wire_frame6(protocol, carried);
    size_t start = frame.length - carried.length;
    size_t addresses = version == 4 ? 8 : 32;
    uint16_t pseudo = 0;
    if (protocol != IPPROTO_ICMP)
        pseudo = plain_sum(protocol + carried.length, frame.bytes + start - addresses, addresses);
    uint16_t right = ~plain_sum(pseudo, carried.bytes, carried.length);

    field += start;
    assert_int_equal(verdict(rig, with_field(frame, field, right)), NIDSD_CHECKSUM_VALID);
    assert_int_equal(verdict(rig, with_field(frame, field, right ^ 1)), NIDSD_CHECKSUM_WRONG);
    bool optional = protocol == IPPROTO_UDP && version == 4;
    assert_int_equal(verdict(rig, frame), optional ? NIDSD_CHECKSUM_VALID : NIDSD_CHECKSUM_WRONG);
    if (protocol == IPPROTO_TCP || protocol == IPPROTO_UDP)
        assert_int_equal(verdict(rig, with_field(frame, field, pseudo)), NIDSD_CHECKSUM_PARTIAL);
}

static void transport_checksums_are_right_wrong_or_offloaded(void **state)
{
    struct wire text = wire_text("an odd number of bytes, and more than a vector holds.");
    for (unsigned version = 4; version <= 6; version += 2) {
        check_protocol(*state, version, IPPROTO_TCP, wire_tcp("", text), 16);
        check_protocol(*state, version, IPPROTO_UDP, wire_udp(53, text), 6);
    }
    check_protocol(*state, 4, IPPROTO_ICMP, wire_after("0800 0000 0001 0002", text), 2);
    check_protocol(*state, 6, IPPROTO_ICMPV6, wire_after("8700 0000 00000000", text), 2);
}

static void a_cut_packet_is_not_called_wrong(void **state)
{
    struct wire frame = wire_frame4(IPPROTO_TCP, wire_tcp("", wire_text("hello")));
    const struct nidsd_packet *packet =
        rig_decode_as(*state, NIDSD_LINK_ETHERNET, frame, frame.length - 1);
    assert_int_equal(nidsd_transport_checksum(packet), NIDSD_CHECKSUM_VALID);
}

static void ipv4_checksum_covers_the_options(void **state)
{
    struct wire ip = wire_ipv4_options("94040000 01010101", IPPROTO_IGMP, wire_text("x"));
    struct wire frame = wire_ethernet(0x0800, with_field(ip, 10, ~plain_sum(0, ip.bytes, 28)));
    assert_true(nidsd_ipv4_checksum_valid(rig_decode(*state, frame)));
    assert_false(nidsd_ipv4_checksum_valid(rig_decode(*state, wire_patch(frame, 41, "00"))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(sums_agree_at_every_length),
        RIG_TEST(transport_checksums_are_right_wrong_or_offloaded),
        RIG_TEST(a_cut_packet_is_not_called_wrong),
        RIG_TEST(ipv4_checksum_covers_the_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
