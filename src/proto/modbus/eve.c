/* The "modbus" record. */
#include "proto/modbus/modbus.h"

/* Writes the names ("a|b") of the bits that are set, from the lowest. */
static void write_flags(struct nidsd_json *json, const char *key, unsigned flags, const char *names)
{
    char text[128];
    char *end = text;
    for (struct nidsd_slice rest = nidsd_slice_text(names); rest.length; flags >>= 1) {
        struct nidsd_slice name = nidsd_slice_split(&rest, '|');
        if (flags & 1)
            end = mempcpy(end == text ? end : stpcpy(end, " | "), name.data, name.length);
    }
    nidsd_json_bytes(json, key,
                     end == text ? nidsd_slice_text("NONE") : nidsd_slice_of(text, end - text));
}

static void write_access(struct nidsd_json *json, unsigned access)
{
    /* The last two names repeat what SINGLE and MULTIPLE say. */
    unsigned repeated = (access & (NIDSD_MODBUS_SINGLE | NIDSD_MODBUS_MULTIPLE)) << 2;
    write_flags(json, "access_type", access | repeated,
                "READ|WRITE|DISCRETES|COILS|INPUT|HOLDING|SINGLE|MULTIPLE|WRITE_SINGLE|"
                "WRITE_MULTIPLE");
}

static void write_coded(struct nidsd_json *json, const char *key, const char *unnamed,
                        const struct nidsd_modbus_message *message)
{
    const char *name = nidsd_modbus_code_name(message);
    nidsd_json_object(json, key);
    nidsd_json_number(json, "raw", message->code);
    nidsd_json_text(json, "code", name ? name : unnamed);
    if (message->form != NIDSD_MODBUS_FORM_EXCEPTION)
        nidsd_json_bytes(json, "data", message->data);
    nidsd_json_end_object(json);
}

static void write_read(struct nidsd_json *json, const struct nidsd_modbus_message *message)
{
    nidsd_json_object(json, "read");
    if (message->form == NIDSD_MODBUS_FORM_READ_RESULT) {
        nidsd_json_bytes(json, "data", message->data);
    } else {
        nidsd_json_number(json, "address", message->read.address);
        nidsd_json_number(json, "quantity", message->read.quantity);
    }
    nidsd_json_end_object(json);
}

static void write_write(struct nidsd_json *json, const struct nidsd_modbus_message *message)
{
    nidsd_json_object(json, "write");
    nidsd_json_number(json, "address", message->write.address);
    if (message->form == NIDSD_MODBUS_FORM_WRITE_ONE) {
        nidsd_json_number(json, "data", message->value);
    } else if (message->form == NIDSD_MODBUS_FORM_WRITE_MASK) {
        nidsd_json_number(json, "and_mask", message->value);
        nidsd_json_number(json, "or_mask", message->or_mask);
    } else {
        nidsd_json_number(json, "quantity", message->write.quantity);
        nidsd_json_bytes(json, "data", message->data);
    }
    nidsd_json_end_object(json);
}

static void write_data(struct nidsd_json *json, const struct nidsd_modbus_message *message)
{
    switch ((enum nidsd_modbus_form)message->form) {
    case NIDSD_MODBUS_FORM_EMPTY:
        break;
    case NIDSD_MODBUS_FORM_OPAQUE:
        nidsd_json_bytes(json, "data", message->data);
        break;
    case NIDSD_MODBUS_FORM_EXCEPTION:
        write_coded(json, "exception", "Unknown", message);
        break;
    case NIDSD_MODBUS_FORM_DIAGNOSTIC:
        write_coded(json, "diagnostic", "Reserved", message);
        break;
    case NIDSD_MODBUS_FORM_ENCAPSULATED:
        write_coded(json, "mei", "Unknown", message);
        break;
    case NIDSD_MODBUS_FORM_READ:
    case NIDSD_MODBUS_FORM_READ_RESULT:
        write_read(json, message);
        break;
    case NIDSD_MODBUS_FORM_READ_WRITE:
        write_read(json, message);
        write_write(json, message);
        break;
    case NIDSD_MODBUS_FORM_WRITE_ONE:
    case NIDSD_MODBUS_FORM_WRITE_MANY:
    case NIDSD_MODBUS_FORM_WRITE_MASK:
        write_write(json, message);
        break;
    }
}

static void write_message(struct nidsd_json *json, const char *key,
                          const struct nidsd_modbus_message *message)
{
    if (!message)
        return;
    const char *name = nidsd_modbus_function_name(message->function);
    nidsd_json_object(json, key);
    nidsd_json_number(json, "transaction_id", message->transaction_id);
    nidsd_json_number(json, "protocol_id", message->protocol_id);
    nidsd_json_number(json, "unit_id", message->unit);
    nidsd_json_number(json, "function_raw", message->function);
    nidsd_json_text(json, "function_code", name ? name : "Unknown");
    write_access(json, message->access);
    write_flags(json, "category", message->category,
                "PUBLIC_ASSIGNED|PUBLIC_UNASSIGNED|USER_DEFINED|RESERVED");
    write_flags(json, "error_flags", message->faults,
                "DATA_VALUE|DATA_LENGTH|EXC_CODE|FUNC_CODE|PROTO_ID");
    write_data(json, message);
    nidsd_json_end_object(json);
}

bool nidsd_modbus_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                           const struct nidsd_describe *how, struct nidsd_json *json)
{
    nidsd_json_object(json, "modbus");
    nidsd_json_number(json, "id", tx->id + 1);
    write_message(json, "request", nidsd_modbus_message_of(tx, NIDSD_TO_SERVER));
    write_message(json, "response", nidsd_modbus_message_of(tx, NIDSD_TO_CLIENT));
    nidsd_json_end_object(json);
    return true;
}
