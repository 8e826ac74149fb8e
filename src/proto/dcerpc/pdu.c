#include "proto/dcerpc/pdu.h"

#include "base/text.h"
#include "proto/eve_values.h"

enum {
    VERSION = 5,
    LITTLE_ENDIAN_BIT = 0x10,
    SYNTAX_SIZE = 20,     /* a UUID and a version */
    ASSOCIATION_SIZE = 8, /* two fragment sizes and a group */
    LONGEST_ADDRESS = 256,
    AUTH_HEADER_SIZE = 8,
    AUTH_PADDING_PLACE = 2, /* in that header */
};

bool nidsd_dcerpc_read_pdu(struct nidsd_slice bytes, struct nidsd_dcerpc_pdu *pdu)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    pdu->major = nidsd_cursor_u8(&cursor);
    pdu->minor = nidsd_cursor_u8(&cursor);
    pdu->type = nidsd_cursor_u8(&cursor);
    pdu->flags = nidsd_cursor_u8(&cursor);
    pdu->little_endian = nidsd_cursor_le32(&cursor) & LITTLE_ENDIAN_BIT;
    pdu->length = nidsd_dcerpc_u16(&cursor, pdu->little_endian);
    pdu->auth_length = nidsd_dcerpc_u16(&cursor, pdu->little_endian);
    pdu->call_id = nidsd_dcerpc_u32(&cursor, pdu->little_endian);
    pdu->body = nidsd_slice_after(nidsd_slice_first(bytes, pdu->length), NIDSD_DCERPC_HEADER_SIZE);
    return !cursor.failed && pdu->major == VERSION && pdu->minor <= 1 &&
           pdu->length >= NIDSD_DCERPC_HEADER_SIZE;
}

/* A trailer that is longer than the fragment is none, so that it cannot hide the stub. */
struct nidsd_dcerpc_layout nidsd_dcerpc_layout_of(const struct nidsd_dcerpc_pdu *pdu)
{
    size_t length = pdu->length - nidsd_min(pdu->length, NIDSD_DCERPC_CALL_HEADER_SIZE);
    bool has_object = pdu->type == NIDSD_DCERPC_REQUEST && (pdu->flags & NIDSD_DCERPC_HAS_OBJECT);
    size_t start = has_object ? nidsd_min(length, NIDSD_DCERPC_UUID_SIZE) : 0;
    size_t trailer = AUTH_HEADER_SIZE + pdu->auth_length;
    if (pdu->auth_length == 0 || trailer > length - start)
        return (struct nidsd_dcerpc_layout){ start, length, length, length };
    size_t end = length - trailer;
    return (struct nidsd_dcerpc_layout){ start, end, end + AUTH_PADDING_PLACE, length };
}

static struct nidsd_slice bare_stub(const struct nidsd_dcerpc_pdu *pdu, struct nidsd_slice data)
{
    struct nidsd_dcerpc_layout layout = nidsd_dcerpc_layout_of(pdu);
    size_t padding = layout.padding < data.length ? data.data[layout.padding] : 0;
    size_t size = layout.end - layout.start;
    return nidsd_slice_first(nidsd_slice_after(data, layout.start),
                             padding <= size ? size - padding : size);
}

bool nidsd_dcerpc_read_fragment(const struct nidsd_dcerpc_pdu *pdu,
                                struct nidsd_dcerpc_fragment *fragment)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(pdu->body);
    nidsd_cursor_skip(&cursor, sizeof(uint32_t)); /* a hint at the size of the whole stub */
    fragment->context_id = nidsd_dcerpc_u16(&cursor, pdu->little_endian);
    fragment->opnum = nidsd_dcerpc_u16(&cursor, pdu->little_endian);
    fragment->data = nidsd_cursor_rest(&cursor);
    fragment->stub = bare_stub(pdu, fragment->data);
    return !cursor.failed;
}

void nidsd_dcerpc_read_uuid(struct nidsd_cursor *cursor, bool little_endian, uint8_t *uuid)
{
    static const uint8_t swapped[NIDSD_DCERPC_UUID_SIZE] = { 3, 2, 1,  0,  5,  4,  7,  6,
                                                             8, 9, 10, 11, 12, 13, 14, 15 };
    struct nidsd_slice wire = nidsd_cursor_take(cursor, NIDSD_DCERPC_UUID_SIZE);
    for (size_t i = 0; i < NIDSD_DCERPC_UUID_SIZE; i++)
        uuid[i] = wire.length ? wire.data[little_endian ? swapped[i] : i] : 0;
}

static void read_interface(struct nidsd_cursor *cursor, bool little_endian,
                           struct nidsd_dcerpc_interface *interface)
{
    nidsd_dcerpc_read_uuid(cursor, little_endian, interface->uuid);
    uint32_t version = nidsd_dcerpc_u32(cursor, little_endian);
    interface->major = version & UINT16_MAX;
    interface->minor = version >> 16;
}

static struct nidsd_dcerpc_list list_at(struct nidsd_cursor cursor, bool little_endian)
{
    unsigned count = nidsd_cursor_u8(&cursor);
    nidsd_cursor_skip(&cursor, 3);
    return (struct nidsd_dcerpc_list){ cursor, count, little_endian };
}

struct nidsd_dcerpc_list nidsd_dcerpc_offers(const struct nidsd_dcerpc_pdu *bind)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bind->body);
    nidsd_cursor_skip(&cursor, ASSOCIATION_SIZE);
    return list_at(cursor, bind->little_endian);
}

bool nidsd_dcerpc_next_offer(struct nidsd_dcerpc_list *offers, uint16_t *context_id,
                             struct nidsd_dcerpc_interface *interface)
{
    if (offers->left == 0)
        return false;
    offers->left--;
    struct nidsd_cursor *cursor = &offers->cursor;
    *context_id = nidsd_dcerpc_u16(cursor, offers->little_endian);
    size_t transfer_syntaxes = nidsd_cursor_u8(cursor);
    nidsd_cursor_skip(cursor, 1);
    read_interface(cursor, offers->little_endian, interface);
    bool whole = !cursor->failed;
    nidsd_cursor_skip(cursor, transfer_syntaxes * SYNTAX_SIZE);
    return whole;
}

struct nidsd_dcerpc_list nidsd_dcerpc_results(const struct nidsd_dcerpc_pdu *answer)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(answer->body);
    nidsd_cursor_skip(&cursor, ASSOCIATION_SIZE);
    size_t address_size = nidsd_dcerpc_u16(&cursor, answer->little_endian);
    nidsd_cursor_skip(&cursor, address_size);
    nidsd_cursor_skip(&cursor, (cursor.left - answer->body.length) % 4); /* to a multiple of 4 */
    return list_at(cursor, answer->little_endian);
}

struct nidsd_slice nidsd_dcerpc_address(const struct nidsd_dcerpc_pdu *answer)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(answer->body);
    nidsd_cursor_skip(&cursor, ASSOCIATION_SIZE);
    struct nidsd_slice address =
        nidsd_cursor_take(&cursor, nidsd_dcerpc_u16(&cursor, answer->little_endian));
    return nidsd_slice_first(nidsd_slice_split(&address, 0), LONGEST_ADDRESS);
}

bool nidsd_dcerpc_next_result(struct nidsd_dcerpc_list *results, struct nidsd_dcerpc_result *result)
{
    if (results->left == 0)
        return false;
    results->left--;
    result->result = nidsd_dcerpc_u16(&results->cursor, results->little_endian);
    result->reason = nidsd_dcerpc_u16(&results->cursor, results->little_endian);
    nidsd_cursor_skip(&results->cursor, SYNTAX_SIZE);
    return !results->cursor.failed;
}

void nidsd_dcerpc_json_type(struct nidsd_json *json, const char *key, uint8_t type)
{
    static const char *const names[] = {
        "REQUEST",   "PING",     "RESPONSE",      "FAULT",
        "WORKING",   "NOCALL",   "REJECT",        "ACK",
        "CL_CANCEL", "FACK",     "CANCEL_ACK",    "BIND",
        "BINDACK",   "BINDNAK",  "ALTER_CONTEXT", "ALTER_CONTEXT_RESP",
        "AUTH3",     "SHUTDOWN", "CO_CANCEL",     "ORPHANED",
        "RTS",
    };
    nidsd_json_code(json, key, type < NIDSD_COUNT_OF(names) ? names[type] : NULL, type);
}

void nidsd_dcerpc_uuid_text(char *out, const uint8_t *uuid)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < NIDSD_DCERPC_UUID_SIZE; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        *out++ = digits[uuid[i] >> 4];
        *out++ = digits[uuid[i] & 0xf];
    }
}

void nidsd_dcerpc_json_uuid(struct nidsd_json *json, const char *key, const uint8_t *uuid)
{
    char text[NIDSD_DCERPC_UUID_LENGTH];
    nidsd_dcerpc_uuid_text(text, uuid);
    nidsd_json_bytes(json, key, nidsd_slice_of(text, sizeof(text)));
}

void nidsd_dcerpc_json_version(struct nidsd_json *json, const char *key, uint16_t major,
                               uint16_t minor)
{
    char text[2 * NIDSD_DECIMAL_SIZE + 1];
    char *out = nidsd_text_decimal(text, major);
    *out++ = '.';
    out = nidsd_text_decimal(out, minor);
    nidsd_json_bytes(json, key, nidsd_slice_of(text, out - text));
}
