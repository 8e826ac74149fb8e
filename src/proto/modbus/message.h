/* One Modbus/TCP message, as the Modbus Application Protocol Specification V1.1b3 lays it out. */
#pragma once

#include "base/cursor.h"

enum {
    NIDSD_MODBUS_PREFIX_SIZE = 6, /* up to the end of the length */
    NIDSD_MODBUS_HEADER_SIZE = 8, /* up to the end of the function code */
    NIDSD_MODBUS_MAX_LENGTH = 254,
    NIDSD_MODBUS_EXCEPTION = 0x80, /* in a response's function code */
};

enum nidsd_modbus_function {
    NIDSD_MODBUS_READ_EXCEPTION_STATUS = 7,
    NIDSD_MODBUS_DIAGNOSTICS = 8,
    NIDSD_MODBUS_GET_EVENT_COUNTER = 11,
    NIDSD_MODBUS_GET_EVENT_LOG = 12,
    NIDSD_MODBUS_REPORT_SERVER_ID = 17,
    NIDSD_MODBUS_READ_FIFO = 24,
    NIDSD_MODBUS_ENCAPSULATED = 43,
};

/* These three are in the order in which the record lists them. */
enum nidsd_modbus_access {
    NIDSD_MODBUS_READ = 0x01,
    NIDSD_MODBUS_WRITE = 0x02,
    NIDSD_MODBUS_DISCRETES = 0x04,
    NIDSD_MODBUS_COILS = 0x08,
    NIDSD_MODBUS_INPUT = 0x10,
    NIDSD_MODBUS_HOLDING = 0x20,
    NIDSD_MODBUS_SINGLE = 0x40,
    NIDSD_MODBUS_MULTIPLE = 0x80,
};

enum nidsd_modbus_category {
    NIDSD_MODBUS_ASSIGNED = 0x01,
    NIDSD_MODBUS_UNASSIGNED = 0x02,
    NIDSD_MODBUS_USER = 0x04,
    NIDSD_MODBUS_RESERVED = 0x08,
};

enum nidsd_modbus_fault {
    NIDSD_MODBUS_BAD_VALUE = 0x01,
    NIDSD_MODBUS_BAD_LENGTH = 0x02,
    NIDSD_MODBUS_BAD_EXCEPTION = 0x04,
    NIDSD_MODBUS_BAD_FUNCTION = 0x08,
    NIDSD_MODBUS_BAD_PROTOCOL = 0x10,
};

/* What was made of the bytes after the function code, and so which members have a value. */
enum nidsd_modbus_form {
    NIDSD_MODBUS_FORM_EMPTY,
    NIDSD_MODBUS_FORM_OPAQUE,       /* data */
    NIDSD_MODBUS_FORM_EXCEPTION,    /* code */
    NIDSD_MODBUS_FORM_DIAGNOSTIC,   /* code, data */
    NIDSD_MODBUS_FORM_ENCAPSULATED, /* code, data */
    NIDSD_MODBUS_FORM_READ,         /* read */
    NIDSD_MODBUS_FORM_READ_RESULT,  /* data */
    NIDSD_MODBUS_FORM_WRITE_ONE,    /* write.address, value; also the answer to a write of many */
    NIDSD_MODBUS_FORM_WRITE_MANY,   /* write, data */
    NIDSD_MODBUS_FORM_WRITE_MASK,   /* write.address, value as the AND mask, or_mask */
    NIDSD_MODBUS_FORM_READ_WRITE,   /* read, write, data */
};

struct nidsd_modbus_span {
    uint16_t address;
    uint16_t quantity;
};

struct nidsd_modbus_message {
    struct nidsd_slice rest; /* all that follows the function code */
    struct nidsd_slice data;
    uint16_t transaction_id;
    uint16_t protocol_id;
    uint8_t unit;
    uint8_t function; /* as it was sent */
    uint8_t access;
    uint8_t category;
    uint8_t faults;
    uint8_t form;
    uint16_t code;
    uint16_t value;
    uint16_t or_mask;
    struct nidsd_modbus_span read;
    struct nidsd_modbus_span write;
};

/* The size of the message at the start of the bytes, which may go past them; 0 if they are few. */
size_t nidsd_modbus_size(struct nidsd_slice bytes);
/* "wire" has that size, or is only the header. The message points into it. */
void nidsd_modbus_read(struct nidsd_modbus_message *message, struct nidsd_slice wire,
                       bool is_response);

bool nidsd_modbus_answers(const struct nidsd_modbus_message *response,
                          const struct nidsd_modbus_message *request);
/* Whether the answer has the addresses, values and amount that were asked for. */
bool nidsd_modbus_agrees(const struct nidsd_modbus_message *response,
                         const struct nidsd_modbus_message *request);

/* Names as the record has them; NULL for a code that has none. */
const char *nidsd_modbus_function_name(uint8_t function);
const char *nidsd_modbus_code_name(const struct nidsd_modbus_message *message);
