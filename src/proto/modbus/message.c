#include "proto/modbus/message.h"

enum {
    READ = NIDSD_MODBUS_READ,
    WRITE = NIDSD_MODBUS_WRITE,
    COILS = NIDSD_MODBUS_COILS,
    HOLDING = NIDSD_MODBUS_HOLDING,
    SINGLE = NIDSD_MODBUS_SINGLE,
    MULTIPLE = NIDSD_MODBUS_MULTIPLE,
    BITS = NIDSD_MODBUS_DISCRETES | NIDSD_MODBUS_COILS,
};

enum {
    MAX_BITS = 2000,
    MAX_REGISTERS = 125,
    COIL_ON = 0xff00,
    MEMORY_PARITY_ERROR = 8,
};

static const struct {
    const char *name;
    uint8_t access;
} functions[NIDSD_MODBUS_EXCEPTION] = {
    [1] = { "RdCoils", READ | COILS },
    [2] = { "RdDiscreteInputs", READ | NIDSD_MODBUS_DISCRETES },
    [3] = { "RdHoldRegs", READ | HOLDING },
    [4] = { "RdInputRegs", READ | NIDSD_MODBUS_INPUT },
    [5] = { "WrSingleCoil", WRITE | COILS | SINGLE },
    [6] = { "WrSingleReg", WRITE | HOLDING | SINGLE },
    [7] = { "RdExcStatus" },
    [8] = { "Diagnostic" },
    [9] = { "Program484" },
    [10] = { "Poll484" },
    [11] = { "GetCommEventCtr" },
    [12] = { "GetCommEventLog" },
    [13] = { "ProgramController" },
    [14] = { "PollController" },
    [15] = { "WrMultCoils", WRITE | COILS | MULTIPLE },
    [16] = { "WrMultRegs", WRITE | HOLDING | MULTIPLE },
    [17] = { "ReportServerID" },
    [18] = { "Program884" },
    [19] = { "ResetCommLink" },
    [20] = { "RdFileRec" },
    [21] = { "WrFileRec" },
    [22] = { "MaskWrReg", WRITE | HOLDING },
    [23] = { "RdWrMultRegs", READ | WRITE | HOLDING | MULTIPLE },
    [24] = { "RdFIFOQueue" },
    [43] = { "MEI" },
};

static const char *const exceptions[] = {
    [1] = "IllegalFunction",
    [2] = "IllegalDataAddr",
    [3] = "IllegalDataValue",
    [4] = "ServerDeviceFail",
    [5] = "Ack",
    [6] = "ServerDeviceBusy",
    [7] = "NegAck",
    [8] = "MemParityErr",
    [10] = "GatewayPathUnavailable",
    [11] = "GatewayTargetFailToResp",
};

static const char *const diagnostics[] = {
    [0] = "RetQueryData",
    [1] = "RestartCommOpt",
    [2] = "RetDiagReg",
    [3] = "ChangeInputDelimiter",
    [4] = "ForceListenOnlyMode",
    [10] = "ClearCtrDiagReg",
    [11] = "RetBusMsgCount",
    [12] = "RetBusCommErrCount",
    [13] = "RetBusExcErrCount",
    [14] = "RetServerMsgCount",
    [15] = "RetServerNoRespCount",
    [16] = "RetServerNAKCount",
    [17] = "RetServerBusyCount",
    [18] = "RetBusCharOverrunCount",
    [19] = "RetOverrunErrCount",
    [20] = "ClearOverrunCounterFlag",
    [21] = "GetClearPlusStats",
};

static const char *const interfaces[] = { [13] = "CANOpenGenRefReqResp", [14] = "RdDevId" };

static uint8_t plain_function(const struct nidsd_modbus_message *message)
{
    return message->function % NIDSD_MODBUS_EXCEPTION;
}

const char *nidsd_modbus_function_name(uint8_t function)
{
    return functions[function % NIDSD_MODBUS_EXCEPTION].name;
}

const char *nidsd_modbus_code_name(const struct nidsd_modbus_message *message)
{
    size_t code = message->code;
    if (message->form == NIDSD_MODBUS_FORM_EXCEPTION)
        return code < NIDSD_COUNT_OF(exceptions) ? exceptions[code] : NULL;
    if (message->form == NIDSD_MODBUS_FORM_DIAGNOSTIC)
        return code < NIDSD_COUNT_OF(diagnostics) ? diagnostics[code] : NULL;
    return code < NIDSD_COUNT_OF(interfaces) ? interfaces[code] : NULL;
}

static uint8_t category_of(const struct nidsd_modbus_message *message)
{
    uint8_t function = message->function;
    uint8_t plain = plain_function(message);
    if (message->form == NIDSD_MODBUS_FORM_DIAGNOSTIC ||
        message->form == NIDSD_MODBUS_FORM_ENCAPSULATED)
        return nidsd_modbus_code_name(message) ? NIDSD_MODBUS_ASSIGNED : NIDSD_MODBUS_RESERVED;
    if (plain == NIDSD_MODBUS_DIAGNOSTICS || plain == NIDSD_MODBUS_ENCAPSULATED)
        return 0; /* it depends on a code that is not there */
    if (functions[plain].name)
        return NIDSD_MODBUS_ASSIGNED;
    if (function == 0 || function >= NIDSD_MODBUS_EXCEPTION)
        return 0;
    if ((function >= 65 && function <= 72) || (function >= 100 && function <= 110))
        return NIDSD_MODBUS_USER;
    if (function == 41 || function == 42 || function == 90 || function == 91 || function >= 125)
        return NIDSD_MODBUS_RESERVED;
    return NIDSD_MODBUS_UNASSIGNED;
}

static void expect(struct nidsd_modbus_message *message, bool holds, enum nidsd_modbus_fault fault)
{
    message->faults |= holds ? 0 : fault;
}

/* For a part of a fixed size. What is too short to read stays opaque. */
static bool has_bytes(struct nidsd_modbus_message *message, const struct nidsd_cursor *cursor,
                      size_t size)
{
    expect(message, cursor->left >= size, NIDSD_MODBUS_BAD_LENGTH);
    message->data = nidsd_cursor_rest(cursor);
    return cursor->left >= size;
}

static size_t bytes_for(const struct nidsd_modbus_message *message, size_t quantity)
{
    return message->access & BITS ? (quantity + 7) / 8 : 2 * quantity;
}

static bool is_quantity(const struct nidsd_modbus_message *message, size_t quantity)
{
    return quantity && quantity <= (message->access & BITS ? MAX_BITS : MAX_REGISTERS);
}

static struct nidsd_modbus_span read_span(struct nidsd_cursor *cursor)
{
    uint16_t address = nidsd_cursor_be16(cursor);
    return (struct nidsd_modbus_span){ address, nidsd_cursor_be16(cursor) };
}

static void read_exception(struct nidsd_modbus_message *message, struct nidsd_cursor *cursor)
{
    if (!has_bytes(message, cursor, 1))
        return;
    message->form = NIDSD_MODBUS_FORM_EXCEPTION;
    message->code = nidsd_cursor_u8(cursor);
    uint8_t function = plain_function(message);
    bool about_files = function == 20 || function == 21;
    expect(message, cursor->left == 0, NIDSD_MODBUS_BAD_LENGTH);
    expect(message,
           nidsd_modbus_code_name(message) && (message->code != MEMORY_PARITY_ERROR || about_files),
           NIDSD_MODBUS_BAD_EXCEPTION);
}

static bool is_diagnostic_argument(const struct nidsd_modbus_message *message, uint16_t argument)
{
    enum {
        ECHO = 0,
        RESTART = 1,
        DELIMITER = 3,
        LISTEN_ONLY = 4,
    };
    if (message->code == ECHO || message->code == LISTEN_ONLY || !nidsd_modbus_code_name(message))
        return true;
    if (message->code == DELIMITER)
        return (argument & UINT8_MAX) == 0;
    return argument == 0 || (message->code == RESTART && argument == COIL_ON);
}

/* The code of a diagnostic has two bytes, and that of an encapsulated interface one. */
static void read_coded(struct nidsd_modbus_message *message, struct nidsd_cursor *cursor,
                       bool is_response)
{
    bool diagnostic = plain_function(message) == NIDSD_MODBUS_DIAGNOSTICS;
    if (!has_bytes(message, cursor, diagnostic ? 2 : 1)) {
        message->form = NIDSD_MODBUS_FORM_EMPTY;
        return;
    }
    message->form = diagnostic ? NIDSD_MODBUS_FORM_DIAGNOSTIC : NIDSD_MODBUS_FORM_ENCAPSULATED;
    message->code = diagnostic ? nidsd_cursor_be16(cursor) : nidsd_cursor_u8(cursor);
    message->data = nidsd_cursor_rest(cursor);
    if (!diagnostic || is_response)
        return;
    if (cursor->left == 2)
        expect(message, is_diagnostic_argument(message, nidsd_cursor_be16(cursor)),
               NIDSD_MODBUS_BAD_VALUE);
    else
        message->faults |= NIDSD_MODBUS_BAD_LENGTH;
}

static void read_result(struct nidsd_modbus_message *message, struct nidsd_cursor *cursor)
{
    if (!has_bytes(message, cursor, 1)) {
        message->form = NIDSD_MODBUS_FORM_EMPTY;
        return;
    }
    message->form = NIDSD_MODBUS_FORM_READ_RESULT;
    size_t count = nidsd_cursor_u8(cursor);
    message->data = nidsd_cursor_rest(cursor);
    expect(message, count == cursor->left, NIDSD_MODBUS_BAD_VALUE);
}

static void read_write_many(struct nidsd_modbus_message *message, struct nidsd_cursor *cursor)
{
    if (!has_bytes(message, cursor, 5)) {
        message->form = NIDSD_MODBUS_FORM_OPAQUE;
        return;
    }
    message->form =
        message->access & READ ? NIDSD_MODBUS_FORM_READ_WRITE : NIDSD_MODBUS_FORM_WRITE_MANY;
    message->write = read_span(cursor);
    size_t count = nidsd_cursor_u8(cursor);
    size_t quantity = message->write.quantity;
    message->data = nidsd_cursor_rest(cursor);
    expect(message, quantity && count == cursor->left, NIDSD_MODBUS_BAD_LENGTH);
    expect(message, count == bytes_for(message, quantity), NIDSD_MODBUS_BAD_VALUE);
}

static void read_read(struct nidsd_modbus_message *message, struct nidsd_cursor *cursor)
{
    if (!has_bytes(message, cursor, 4))
        return;
    message->form = NIDSD_MODBUS_FORM_READ;
    message->read = read_span(cursor);
    expect(message, is_quantity(message, message->read.quantity), NIDSD_MODBUS_BAD_VALUE);
    if (message->access & WRITE)
        read_write_many(message, cursor);
    else
        expect(message, cursor->left == 0, NIDSD_MODBUS_BAD_LENGTH);
}

static void read_write_one(struct nidsd_modbus_message *message, struct nidsd_cursor *cursor,
                           bool is_response)
{
    bool masks = !(message->access & (SINGLE | MULTIPLE));
    if (!has_bytes(message, cursor, masks ? 6 : 4))
        return;
    message->form = masks ? NIDSD_MODBUS_FORM_WRITE_MASK : NIDSD_MODBUS_FORM_WRITE_ONE;
    message->write = (struct nidsd_modbus_span){ nidsd_cursor_be16(cursor), 1 };
    message->value = nidsd_cursor_be16(cursor);
    message->or_mask = masks ? nidsd_cursor_be16(cursor) : 0;
    expect(message, cursor->left == 0, NIDSD_MODBUS_BAD_LENGTH);
    if (message->access & MULTIPLE)
        expect(message, is_quantity(message, message->value), NIDSD_MODBUS_BAD_VALUE);
    else if ((message->access & COILS) && !is_response)
        expect(message, message->value == 0 || message->value == COIL_ON, NIDSD_MODBUS_BAD_VALUE);
}

static bool opaque_length_fits(uint8_t function, size_t length, bool is_response)
{
    switch (function) {
    case NIDSD_MODBUS_READ_EXCEPTION_STATUS:
        return length == is_response;
    case NIDSD_MODBUS_GET_EVENT_COUNTER:
        return length == (is_response ? 4 : 0);
    case NIDSD_MODBUS_GET_EVENT_LOG:
    case NIDSD_MODBUS_REPORT_SERVER_ID:
        return is_response || length == 0;
    case NIDSD_MODBUS_READ_FIFO:
        return is_response || length == 2;
    default:
        return true;
    }
}

static void read_data(struct nidsd_modbus_message *message, struct nidsd_cursor *cursor,
                      bool is_response)
{
    uint8_t function = plain_function(message);
    bool is_exception = message->function >= NIDSD_MODBUS_EXCEPTION;
    if (!is_response)
        expect(message, message->function && !is_exception, NIDSD_MODBUS_BAD_FUNCTION);
    if (is_response && is_exception)
        read_exception(message, cursor);
    else if (function == NIDSD_MODBUS_DIAGNOSTICS || function == NIDSD_MODBUS_ENCAPSULATED)
        read_coded(message, cursor, is_response);
    else if ((message->access & READ) && is_response)
        read_result(message, cursor);
    else if (message->access & READ)
        read_read(message, cursor);
    else if ((message->access & MULTIPLE) && !is_response)
        read_write_many(message, cursor);
    else if (message->access & WRITE)
        read_write_one(message, cursor, is_response);
    else
        expect(message, opaque_length_fits(function, cursor->left, is_response),
               NIDSD_MODBUS_BAD_LENGTH);
}

size_t nidsd_modbus_size(struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, 4);
    size_t length = nidsd_cursor_be16(&cursor);
    return cursor.failed ? 0 : NIDSD_MODBUS_PREFIX_SIZE + length;
}

void nidsd_modbus_read(struct nidsd_modbus_message *message, struct nidsd_slice wire,
                       bool is_response)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(wire);
    *message = (struct nidsd_modbus_message){ .transaction_id = nidsd_cursor_be16(&cursor) };
    message->protocol_id = nidsd_cursor_be16(&cursor);
    size_t length = nidsd_cursor_be16(&cursor);
    expect(message, message->protocol_id == 0, NIDSD_MODBUS_BAD_PROTOCOL);
    expect(message, length >= 2 && length <= NIDSD_MODBUS_MAX_LENGTH, NIDSD_MODBUS_BAD_LENGTH);
    if (cursor.left < 2)
        return;
    message->unit = nidsd_cursor_u8(&cursor);
    message->function = nidsd_cursor_u8(&cursor);
    message->access = functions[plain_function(message)].access;
    message->form = NIDSD_MODBUS_FORM_OPAQUE;
    message->rest = message->data = nidsd_cursor_rest(&cursor);
    read_data(message, &cursor, is_response);
    message->category = category_of(message);
}

bool nidsd_modbus_answers(const struct nidsd_modbus_message *response,
                          const struct nidsd_modbus_message *request)
{
    if (response->transaction_id != request->transaction_id || response->unit != request->unit ||
        plain_function(response) != plain_function(request))
        return false;
    if (response->form == NIDSD_MODBUS_FORM_DIAGNOSTIC ||
        response->form == NIDSD_MODBUS_FORM_ENCAPSULATED)
        return response->form == request->form && response->code == request->code;
    return response->form != NIDSD_MODBUS_FORM_EMPTY || request->form == NIDSD_MODBUS_FORM_EMPTY;
}

bool nidsd_modbus_agrees(const struct nidsd_modbus_message *response,
                         const struct nidsd_modbus_message *request)
{
    bool same_address = response->write.address == request->write.address;
    switch (request->form) {
    case NIDSD_MODBUS_FORM_READ:
    case NIDSD_MODBUS_FORM_READ_WRITE:
        return response->form != NIDSD_MODBUS_FORM_READ_RESULT ||
               response->data.length == bytes_for(request, request->read.quantity);
    case NIDSD_MODBUS_FORM_WRITE_ONE:
    case NIDSD_MODBUS_FORM_WRITE_MASK:
        return response->form != request->form ||
               (same_address && response->value == request->value &&
                response->or_mask == request->or_mask);
    case NIDSD_MODBUS_FORM_WRITE_MANY:
        return response->form != NIDSD_MODBUS_FORM_WRITE_ONE ||
               (same_address && response->value == request->write.quantity);
    default:
        return true;
    }
}
