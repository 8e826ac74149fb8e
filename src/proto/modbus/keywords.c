/* The keyword "modbus", and Snort's three. */
#include "base/error.h"
#include "base/text.h"
#include "proto/modbus/modbus.h"
#include "proto/names.h"

enum {
    CATEGORIES =
        NIDSD_MODBUS_ASSIGNED | NIDSD_MODBUS_UNASSIGNED | NIDSD_MODBUS_USER | NIDSD_MODBUS_RESERVED,
    LAST_ADDRESS = UINT16_MAX + 1, /* rules count addresses from 1 */
};

/* With both its ends. One whose low end is above its high end has no number. */
struct range {
    bool given;
    int32_t low;
    int32_t high;
};

struct test {
    struct range unit;
    struct range function;
    struct range subfunction;
    struct range address;
    struct range value;
    bool tests_category;
    uint8_t categories; /* any of them */
    uint8_t access;     /* all of them */
};

static bool read_number(struct nidsd_slice text, uint64_t most, int32_t *number)
{
    uint64_t value;
    if (!nidsd_text_unsigned(nidsd_slice_trim(text), 10, &value) || value > most)
        return false;
    *number = (int32_t)value;
    return true;
}

static bool read_exact(struct nidsd_slice text, uint64_t most, struct range *range)
{
    range->given = read_number(text, most, &range->low);
    range->high = range->low;
    return range->given;
}

/* "5", ">5", "<5" or "5<>9". Only the first includes a number that it names. */
static bool read_range(struct nidsd_slice text, uint64_t most, struct range *range)
{
    if (read_exact(text, most, range))
        return true;
    int32_t below = -1;
    int32_t above = (int32_t)most + 1;
    bool ok;
    if (nidsd_slice_starts(text, ">")) {
        ok = read_number(nidsd_slice_after(text, 1), most, &below);
    } else if (nidsd_slice_starts(text, "<")) {
        ok = read_number(nidsd_slice_after(text, 1), most, &above);
    } else {
        ok = read_number(nidsd_slice_split(&text, '<'), most, &below) &&
             nidsd_slice_starts(text, ">") && read_number(nidsd_slice_after(text, 1), most, &above);
    }
    *range = (struct range){ true, below + 1, above - 1 };
    return ok;
}

/* Takes a word off the front, if that is one of the choices, and returns its position or -1. */
static int take_choice(struct nidsd_slice *text, const char *choices)
{
    size_t length = 0;
    while (length < text->length && nidsd_is_letter(text->data[length]))
        length++;
    int choice = nidsd_text_choice(nidsd_slice_first(*text, length), choices);
    if (choice >= 0)
        *text = nidsd_slice_trim(nidsd_slice_after(*text, length));
    return choice;
}

/* Takes the next comma-separated part if it starts with this word, and gives what follows that. */
static bool take_part(struct nidsd_slice *rest, const char *word, struct nidsd_slice *value)
{
    struct nidsd_slice after = *rest;
    *value = nidsd_slice_trim(nidsd_slice_split(&after, ','));
    if (take_choice(value, word) < 0)
        return false;
    *rest = after;
    return true;
}

static bool parse_category(struct nidsd_slice text, struct test *test)
{
    static const uint8_t categories[] = {
        NIDSD_MODBUS_ASSIGNED,
        NIDSD_MODBUS_UNASSIGNED,
        NIDSD_MODBUS_ASSIGNED | NIDSD_MODBUS_UNASSIGNED,
        NIDSD_MODBUS_USER,
        NIDSD_MODBUS_RESERVED,
        CATEGORIES,
    };
    bool negated = nidsd_slice_starts(text, "!");
    int choice = nidsd_text_choice(nidsd_slice_trim(nidsd_slice_after(text, negated)),
                                   "assigned|unassigned|public|user|reserved|all");
    if (choice < 0)
        return false;
    test->tests_category = true;
    test->categories = categories[choice] ^ (negated ? CATEGORIES : 0);
    return true;
}

static bool parse_function(struct nidsd_slice text, struct nidsd_slice *rest, struct test *test)
{
    if (!read_exact(text, UINT8_MAX, &test->function))
        return parse_category(text, test);
    return !take_part(rest, "subfunction", &text) ||
           read_exact(text, UINT16_MAX, &test->subfunction);
}

static bool parse_access(struct nidsd_slice text, struct nidsd_slice *rest, struct test *test,
                         struct nidsd_error *err)
{
    int kind = take_choice(&text, "read|write");
    int table = take_choice(&text, "discretes|coils|input|holding");
    if (kind < 0 || text.length)
        return false;
    test->access = NIDSD_MODBUS_READ << kind | (table < 0 ? 0 : NIDSD_MODBUS_DISCRETES << table);
    if ((test->access & NIDSD_MODBUS_WRITE) &&
        (test->access & (NIDSD_MODBUS_DISCRETES | NIDSD_MODBUS_INPUT)))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "only coils and holding can be written");
    if (!take_part(rest, "address", &text))
        return true;
    if (!read_range(text, LAST_ADDRESS, &test->address))
        return false;
    return !take_part(rest, "value", &text) || read_range(text, UINT16_MAX, &test->value);
}

static bool parse_test(struct nidsd_slice value, void *parsed, struct nidsd_error *err)
{
    struct test *test = parsed;
    if (value.length >= 2 && value.data[0] == '"' && value.data[value.length - 1] == '"')
        value = nidsd_slice_of(value.data + 1, value.length - 2);
    struct nidsd_slice text;
    if (take_part(&value, "unit", &text) && !read_range(text, UINT16_MAX, &test->unit))
        return false;
    bool ok = test->unit.given;
    if (take_part(&value, "function", &text))
        ok = parse_function(text, &value, test);
    else if (take_part(&value, "access", &text))
        ok = parse_access(text, &value, test, err);
    return ok && nidsd_slice_trim(value).length == 0;
}

static bool admits(struct range range, int32_t number)
{
    return !range.given || (number >= range.low && number <= range.high);
}

/* What is written at this position from the first address; -1 if the message does not say. */
static int32_t written_value(const struct nidsd_modbus_message *message, size_t position)
{
    bool is_bit = message->access & NIDSD_MODBUS_COILS;
    if (message->form == NIDSD_MODBUS_FORM_WRITE_MASK)
        return -1;
    if (message->form == NIDSD_MODBUS_FORM_WRITE_ONE)
        return is_bit ? message->value != 0 : message->value;
    struct nidsd_cursor cursor = nidsd_cursor_of(message->data);
    nidsd_cursor_skip(&cursor, is_bit ? position / 8 : position * 2);
    int32_t value =
        is_bit ? nidsd_cursor_u8(&cursor) >> position % 8 & 1 : nidsd_cursor_be16(&cursor);
    return cursor.failed ? -1 : value;
}

static bool span_matches(const struct test *test, const struct nidsd_modbus_message *message,
                         struct nidsd_modbus_span span)
{
    int32_t first = span.address + 1;
    int32_t from = test->address.low > first ? test->address.low : first;
    for (int32_t at = from; at < first + span.quantity && at <= test->address.high; at++) {
        if (!test->value.given)
            return true;
        int32_t value = written_value(message, at - first);
        if (value < 0)
            return false;
        if (admits(test->value, value))
            return true;
    }
    return false;
}

static bool access_matches(const struct test *test, const struct nidsd_modbus_message *message)
{
    if ((message->access & test->access) != test->access)
        return false;
    if (!test->address.given)
        return true;
    /* As in Suricata, both spans of a request that reads and writes count for either access. */
    return (!test->value.given && span_matches(test, message, message->read)) ||
           span_matches(test, message, message->write);
}

static bool run_test(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     const void *parsed)
{
    const struct test *test = parsed;
    const struct nidsd_modbus_message *message =
        nidsd_modbus_message_of(query->tx, NIDSD_TO_SERVER);
    message = message ? message : nidsd_modbus_message_of(query->tx, NIDSD_TO_CLIENT);
    if (!message || !admits(test->unit, message->unit) ||
        !admits(test->function, message->function))
        return false;
    if (test->tests_category)
        return message->category & test->categories;
    if (test->subfunction.given)
        return (message->form == NIDSD_MODBUS_FORM_DIAGNOSTIC ||
                message->form == NIDSD_MODBUS_FORM_ENCAPSULATED) &&
               admits(test->subfunction, message->code);
    return access_matches(test, message);
}

static bool function_named(struct nidsd_slice name, uint64_t *value)
{
    static const char *const names[] = {
        [1] = "read_coils",
        [2] = "read_discrete_inputs",
        [3] = "read_holding_registers",
        [4] = "read_input_registers",
        [5] = "write_single_coil",
        [6] = "write_single_register",
        [7] = "read_exception_status",
        [8] = "diagnostics",
        [11] = "get_comm_event_counter",
        [12] = "get_comm_event_log",
        [15] = "write_multiple_coils",
        [16] = "write_multiple_registers",
        [17] = "report_slave_id",
        [20] = "read_file_record",
        [21] = "write_file_record",
        [22] = "mask_write_register",
        [23] = "read_write_multiple_registers",
        [24] = "read_fifo_queue",
        [43] = "encapsulated_interface_transport",
    };
    return nidsd_names_find(names, NIDSD_COUNT_OF(names), name, value);
}

static bool get_function(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         uint64_t *value)
{
    const struct nidsd_modbus_message *message =
        nidsd_modbus_message_of(query->tx, query->direction);
    *value = message ? message->function : 0;
    return message != NULL;
}

static bool get_unit(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     uint64_t *value)
{
    const struct nidsd_modbus_message *message =
        nidsd_modbus_message_of(query->tx, query->direction);
    *value = message ? message->unit : 0;
    return message != NULL;
}

static bool get_data(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    const struct nidsd_modbus_message *message =
        nidsd_modbus_message_of(query->tx, query->direction);
    if (message)
        *value = message->rest;
    return message != NULL;
}

static const struct nidsd_test_syntax syntax = {
    .example = "modbus:access write holding, address 500, value >200;",
    .size = sizeof(struct test),
    .parse = parse_test,
};

const struct nidsd_field nidsd_modbus_fields[] = {
    {
        .names = "modbus",
        .help = "Test a request's unit, its function, or what it reads or writes",
        .stage = { NIDSD_MODBUS_STAGE_MESSAGE, NIDSD_NEVER },
        .syntax = &syntax,
        .test = run_test,
    },
    {
        .names = "modbus_func",
        .help = "Compare the function code, as a number or a name such as write_single_coil",
        .stage = { NIDSD_MODBUS_STAGE_MESSAGE, NIDSD_MODBUS_STAGE_MESSAGE },
        .number = get_function,
        .number_named = function_named,
    },
    {
        .names = "modbus_unit",
        .help = "Compare the unit",
        .stage = { NIDSD_MODBUS_STAGE_MESSAGE, NIDSD_MODBUS_STAGE_MESSAGE },
        .number = get_unit,
    },
    {
        .names = "modbus_data",
        .help = "What follows the function code",
        .stage = { NIDSD_MODBUS_STAGE_MESSAGE, NIDSD_MODBUS_STAGE_MESSAGE },
        .bytes = get_data,
    },
};
