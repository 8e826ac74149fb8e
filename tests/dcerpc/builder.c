#include "tests/dcerpc/builder.h"

static uint8_t built[UINT16_MAX];
static size_t length;
static bool big_endian;

static void put(uint32_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        built[length++] = value >> 8 * (big_endian ? size - 1 - i : i);
}

static void put_bytes(struct nidsd_slice bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        put(bytes.data[i], 1);
}

static void put_uuid(uint8_t number)
{
    put(0x01020304, 4);
    put(0x0506, 2);
    put(0x0708, 2);
    put_bytes(BYTES("\x09\x0a\x0b\x0c\x0d\x0e\x0f"));
    put(number, 1);
}

static void put_syntax(uint8_t number)
{
    put_uuid(number);
    put(0x00020001, 4);
}

static void begin(struct pdu_plan plan)
{
    length = 0;
    big_endian = plan.big_endian;
    put_bytes(nidsd_slice_of((uint8_t[]){ 5, 0, plan.type, plan.flags }, 4));
    put_bytes(big_endian ? BYTES("\0\0\0\0") : BYTES("\x10\0\0\0"));
    put(0, 2);
    put(plan.auth_length, 2);
    put(plan.call_id, 4);
}

static struct nidsd_slice end(void)
{
    size_t whole = length;
    length = 8;
    put(whole, 2);
    return nidsd_slice_of(built, whole);
}

struct nidsd_slice build_call(struct pdu_plan plan, struct nidsd_slice data)
{
    begin(plan);
    put(0, 4);
    put(plan.context, 2);
    put(plan.opnum, 2);
    put_bytes(data);
    return end();
}

struct nidsd_slice build_bind(struct pdu_plan plan, struct nidsd_slice interfaces)
{
    begin(plan);
    put_bytes(BYTES("\xb8\x10\xb8\x10\0\0\0\0"));
    put(interfaces.length, 1);
    put(0, 3);
    for (size_t i = 0; i < interfaces.length; i++) {
        put(plan.context + i, 2);
        put_bytes(BYTES("\1\0"));
        put_syntax(interfaces.data[i]);
        put_syntax(0xff);
    }
    return end();
}

struct nidsd_slice build_answer(struct pdu_plan plan, struct nidsd_slice results)
{
    begin(plan);
    put_bytes(BYTES("\xb8\x10\xb8\x10\0\0\0\0"));
    put(4, 2);
    put_bytes(BYTES("135\0..")); /* the address, and padding */
    put(results.length, 1);
    put(0, 3);
    for (size_t i = 0; i < results.length; i++) {
        put(results.data[i], 2);
        put(0, 2);
        put_syntax(0xff);
    }
    return end();
}

struct nidsd_slice build_datagram(struct pdu_plan plan, struct nidsd_slice body)
{
    length = 0;
    big_endian = plan.big_endian;
    uint8_t flags = plan.flags == WHOLE ? 0 : 0x04 | (plan.flags & LAST);
    put_bytes(nidsd_slice_of((uint8_t[]){ 4, plan.type, flags, 0 }, 4));
    put_bytes(big_endian ? BYTES("\0\0\0\0") : BYTES("\x10\0\0\0"));
    put_uuid(0);
    put_uuid(1);
    put_uuid(0xac);
    put(0, 4);
    put(0x00020001, 4);
    put(plan.call_id, 4);
    put(plan.opnum, 2);
    put(UINT32_MAX, 4);
    put(body.length, 2);
    put(plan.fragment, 2);
    put(0, 2);
    put_bytes(body);
    return nidsd_slice_of(built, length);
}
