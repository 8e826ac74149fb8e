#include "tests/tls/builder.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/der.h"

static struct nidsd_arena arena;

int tls_builder_release(void **state)
{
    nidsd_arena_release(&arena);
    return 0;
}

struct nidsd_slice tls_join(const struct nidsd_slice *parts, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += parts[i].length;
    uint8_t *data = nidsd_arena_take(&arena, length + 1);
    if (!data)
        abort();
    uint8_t *next = data;
    for (size_t i = 0; i < count; i++)
        next = mempcpy(next, nidsd_slice_chars(parts[i]), parts[i].length);
    return nidsd_slice_of(data, length);
}

static struct nidsd_slice number(size_t width, uint32_t value)
{
    uint8_t bytes[] = { value >> 24, value >> 16, value >> 8, value };
    return JOIN(nidsd_slice_of(bytes + sizeof(bytes) - width, width));
}

struct nidsd_slice tls_vector(size_t width, struct nidsd_slice content)
{
    return JOIN(number(width, content.length), content);
}

struct nidsd_slice tls_record(uint8_t type, struct nidsd_slice body)
{
    return JOIN(number(1, type), BYTES("\3\3"), tls_vector(2, body));
}

struct nidsd_slice tls_message(uint8_t type, struct nidsd_slice body)
{
    return JOIN(number(1, type), tls_vector(3, body));
}

struct nidsd_slice tls_extension(uint16_t type, struct nidsd_slice data)
{
    return JOIN(number(2, type), tls_vector(2, data));
}

struct nidsd_slice tls_server_name(const char *name)
{
    struct nidsd_slice entry = JOIN(number(1, 0), tls_vector(2, nidsd_slice_text(name)));
    return tls_extension(0, tls_vector(2, entry));
}

struct nidsd_slice tls_client_hello(const char *session_id, struct nidsd_slice extensions)
{
    return tls_message(1, JOIN(BYTES("\3\3timeclient-random-client-random-"),
                               tls_vector(1, nidsd_slice_text(session_id)),
                               tls_vector(2, BYTES("\x13\x01\x0a\x0a\x00\x2f")), BYTES("\1\0"),
                               tls_vector(2, extensions)));
}

struct nidsd_slice tls_server_hello(const char *session_id, struct nidsd_slice extensions)
{
    return tls_message(2, JOIN(BYTES("\3\3TIMEserver-random-server-random-"),
                               tls_vector(1, nidsd_slice_text(session_id)), BYTES("\0\x2f\0"),
                               tls_vector(2, extensions)));
}

struct nidsd_slice tls_der(uint8_t tag, struct nidsd_slice content)
{
    if (content.length < 0x80)
        return JOIN(number(1, tag), tls_vector(1, content));
    size_t width = content.length < 0x100 ? 1 : 2;
    return JOIN(number(1, tag), number(1, 0x80 | width), tls_vector(width, content));
}

static struct nidsd_slice sequence(struct nidsd_slice content)
{
    return tls_der(NIDSD_DER_SEQUENCE, content);
}

struct nidsd_slice tls_attribute(struct nidsd_slice oid, uint8_t tag, struct nidsd_slice value)
{
    return sequence(JOIN(tls_der(NIDSD_DER_OID, oid), tls_der(tag, value)));
}

static struct nidsd_slice name_of(const char *common_name)
{
    struct nidsd_slice value = nidsd_slice_text(common_name);
    return sequence(tls_der(NIDSD_DER_SET, tls_attribute(BYTES("\x55\4\3"), 12, value)));
}

static struct nidsd_slice time_of(const char *text)
{
    bool generalized = strspn(text, "0123456789") > strlen("YYMMDDhhmmss");
    return tls_der(generalized ? NIDSD_DER_GENERALIZED_TIME : NIDSD_DER_UTC_TIME,
                   nidsd_slice_text(text));
}

struct nidsd_slice tls_certificate(const char *common_name, const char *not_after,
                                   struct nidsd_slice alt_names)
{
    struct nidsd_slice algorithm = sequence(tls_der(NIDSD_DER_OID, BYTES("\x2b\x65\x70")));
    struct nidsd_slice bits = tls_der(NIDSD_DER_BITS, BYTES("\0key"));
    struct nidsd_slice extension =
        tls_attribute(BYTES("\x55\x1d\x11"), NIDSD_DER_OCTETS, sequence(alt_names));
    struct nidsd_slice body =
        JOIN(BYTES("\xa0\3\2\1\2"), BYTES("\2\2\0\xab"), algorithm, name_of("Test CA"),
             sequence(JOIN(time_of("200101000000Z"), time_of(not_after))), name_of(common_name),
             sequence(JOIN(algorithm, bits)), tls_der(0xa3, sequence(extension)));
    return sequence(JOIN(sequence(body), algorithm, bits));
}

struct nidsd_slice tls_chain(const char *common_name)
{
    struct nidsd_slice leaf = tls_certificate(common_name, "20500101000000Z",
                                              tls_der(0x82, nidsd_slice_text(common_name)));
    return tls_message(11, tls_vector(3, JOIN(tls_vector(3, leaf), tls_vector(3, BYTES("more")))));
}
