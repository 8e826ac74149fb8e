#include "proto/ftp/endpoints.h"

#include "base/text.h"

/* Takes one number, and the blanks before it. */
static bool take_byte(struct nidsd_slice *rest, uint8_t *byte)
{
    *rest = nidsd_slice_trim(*rest);
    size_t digits = 0;
    unsigned value = 0;
    for (; digits < rest->length && nidsd_is_digit(rest->data[digits]); digits++) {
        value = 10 * value + rest->data[digits] - '0';
        if (value > UINT8_MAX)
            return false;
    }
    *rest = nidsd_slice_after(*rest, digits);
    *byte = value;
    return digits;
}

/* "192,0,2,1,4,1", and anything after it. */
static bool read_six_numbers(struct nidsd_slice text, struct nidsd_ftp_endpoint *endpoint)
{
    uint8_t bytes[6];
    for (size_t i = 0; i < sizeof(bytes); i++) {
        struct nidsd_slice number = nidsd_slice_split(&text, ',');
        if (!take_byte(&number, &bytes[i]) || (number.length && i + 1 < sizeof(bytes)))
            return false;
    }
    endpoint->address = nidsd_address_v4(bytes);
    endpoint->port = bytes[4] << 8 | bytes[5];
    return true;
}

/* "|1|192.0.2.1|1025|", with any delimiter. Returns the port, or 0. */
static uint16_t read_extended(struct nidsd_slice text, struct nidsd_slice *address)
{
    if (text.length == 0)
        return 0;
    uint8_t delimiter = text.data[0];
    text = nidsd_slice_after(text, 1);
    nidsd_slice_split(&text, delimiter); /* the family, which the address shows */
    *address = nidsd_slice_split(&text, delimiter);
    uint64_t port;
    if (!nidsd_text_unsigned(nidsd_slice_split(&text, delimiter), 10, &port) || port > UINT16_MAX)
        return 0;
    return port;
}

bool nidsd_ftp_active_endpoint(enum nidsd_ftp_kind kind, struct nidsd_slice argument,
                               struct nidsd_ftp_endpoint *endpoint)
{
    if (kind != NIDSD_FTP_EPRT)
        return kind == NIDSD_FTP_PORT && read_six_numbers(argument, endpoint);
    struct nidsd_slice address;
    endpoint->port = read_extended(nidsd_slice_trim(argument), &address);
    return endpoint->port && nidsd_address_parse(address, &endpoint->address);
}

bool nidsd_ftp_passive_endpoint(struct nidsd_slice text, bool extended,
                                struct nidsd_ftp_endpoint *endpoint)
{
    size_t bracket = nidsd_slice_find(text, '(');
    if (bracket < text.length)
        text = nidsd_slice_after(text, bracket + 1);
    struct nidsd_slice address;
    if (extended) {
        endpoint->port = read_extended(text, &address);
        return endpoint->port;
    }
    /* The brackets are optional: RFC 1123, 4.1.2.6. */
    while (text.length && !nidsd_is_digit(text.data[0]))
        text = nidsd_slice_after(text, 1);
    return read_six_numbers(text, endpoint);
}

uint16_t nidsd_ftp_passive_port(struct nidsd_slice text, bool extended)
{
    struct nidsd_ftp_endpoint endpoint;
    return nidsd_ftp_passive_endpoint(text, extended, &endpoint) ? endpoint.port : 0;
}

bool nidsd_ftp_has_bounce(struct nidsd_slice text, const struct nidsd_address *sender)
{
    while (text.length) {
        struct nidsd_slice argument;
        struct nidsd_ftp_endpoint endpoint;
        const struct nidsd_ftp_command *command =
            nidsd_ftp_command_read(nidsd_slice_split(&text, '\n'), &argument);
        if (command && nidsd_ftp_active_endpoint(command->kind, argument, &endpoint) &&
            !nidsd_address_equal(&endpoint.address, sender))
            return true;
    }
    return false;
}
