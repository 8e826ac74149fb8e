/* Recognises Modbus/TCP. Its header says little, so away from its port a whole message must fit. */
#include "proto/modbus/modbus.h"

enum {
    PORT = 502
};

enum nidsd_probe_result nidsd_modbus_probe_header(struct nidsd_slice data)
{
    /* The protocol's number, and the length's high byte. */
    struct nidsd_slice zeros = nidsd_slice_first(nidsd_slice_after(data, 2), 3);
    for (size_t i = 0; i < zeros.length; i++) {
        if (zeros.data[i])
            return NIDSD_PROBE_NO;
    }
    size_t size = nidsd_modbus_size(data);
    if (size == 0)
        return NIDSD_PROBE_MAYBE;
    if (size < NIDSD_MODBUS_HEADER_SIZE ||
        size > NIDSD_MODBUS_PREFIX_SIZE + NIDSD_MODBUS_MAX_LENGTH)
        return NIDSD_PROBE_NO;
    return NIDSD_PROBE_EITHER;
}

/* Of a function whose data has enough structure to tell by. */
static bool is_flawless(struct nidsd_slice wire, bool is_response)
{
    enum {
        DEVICE_IDENTIFICATION = 14
    };
    struct nidsd_modbus_message message;
    nidsd_modbus_read(&message, wire, is_response);
    if (message.faults)
        return false;
    if (message.form == NIDSD_MODBUS_FORM_ENCAPSULATED)
        return message.code == DEVICE_IDENTIFICATION && (is_response || message.data.length == 2);
    if (message.form == NIDSD_MODBUS_FORM_EXCEPTION)
        return nidsd_modbus_function_name(message.function) != NULL;
    return message.access && message.data.length;
}

static enum nidsd_probe_result probe_elsewhere(const struct nidsd_probe *probe)
{
    size_t size = nidsd_modbus_size(probe->data);
    if (probe->data.length < NIDSD_MODBUS_HEADER_SIZE)
        return NIDSD_PROBE_MAYBE;
    if (!nidsd_modbus_function_name(probe->data.data[NIDSD_MODBUS_HEADER_SIZE - 1]))
        return NIDSD_PROBE_NO;
    if (probe->data.length < size)
        return NIDSD_PROBE_MAYBE;
    if (nidsd_modbus_probe_header(nidsd_slice_after(probe->data, size)) == NIDSD_PROBE_NO)
        return NIDSD_PROBE_NO;
    struct nidsd_slice wire = nidsd_slice_first(probe->data, size);
    if (is_flawless(wire, probe->direction == NIDSD_TO_CLIENT))
        return NIDSD_PROBE_EITHER;
    if (is_flawless(wire, probe->direction != NIDSD_TO_CLIENT))
        return probe->direction == NIDSD_TO_CLIENT ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_SERVER;
    return NIDSD_PROBE_NO;
}

enum nidsd_probe_result nidsd_modbus_probe(const struct nidsd_probe *probe)
{
    enum nidsd_probe_result result = nidsd_modbus_probe_header(probe->data);
    if (result != NIDSD_PROBE_EITHER || probe->tuple->ports[1] == PORT)
        return result;
    if (probe->tuple->ports[0] == PORT)
        return probe->direction == NIDSD_TO_CLIENT ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_SERVER;
    return probe->ports_given ? NIDSD_PROBE_EITHER : probe_elsewhere(probe);
}
