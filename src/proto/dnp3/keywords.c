/* The DNP3 keywords, in Suricata's and Snort's syntax. */
#include "base/text.h"
#include "proto/dnp3/dnp3.h"
#include "proto/names.h"

const char *const nidsd_dnp3_indicator_names[] = {
    "device_restart",
    "device_trouble",
    "local_control",
    "need_time",
    "class_3_events",
    "class_2_events",
    "class_1_events",
    "all_stations",
    "reserved_1",
    "reserved_2",
    "config_corrupt",
    "already_executing",
    "event_buffer_overflow",
    "parameter_error",
    "object_unknown",
    "no_func_code_support",
};

static bool is_separator(uint8_t byte)
{
    return byte == ',' || byte == '"' || nidsd_is_space(byte);
}

/* Suricata and Snort 2 put commas between words, and Snort 3 spaces, within quotes. */
static bool next_word(struct nidsd_slice *rest, struct nidsd_slice *word)
{
    while (rest->length && is_separator(rest->data[0]))
        *rest = nidsd_slice_after(*rest, 1);
    size_t length = 0;
    while (length < rest->length && !is_separator(rest->data[length]))
        length++;
    *word = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_after(*rest, length);
    return length != 0;
}

static bool function_named(struct nidsd_slice name, uint64_t *value)
{
    enum {
        FIRST_RESPONSE = 129
    };
    int request = nidsd_text_choice(
        name, "confirm|read|write|select|operate|direct_operate|direct_operate_nr|immed_freeze|"
              "immed_freeze_nr|freeze_clear|freeze_clear_nr|freeze_at_time|freeze_at_time_nr|"
              "cold_restart|warm_restart|initialize_data|initialize_appl|start_appl|stop_appl|"
              "save_config|enable_unsolicited|disable_unsolicited|assign_class|delay_measure|"
              "record_current_time|open_file|close_file|delete_file|get_file_info|"
              "authenticate_file|abort_file|activate_config|authenticate_req|authenticate_err");
    int response = nidsd_text_choice(name, "response|unsolicited_response|authenticate_resp");
    if (request < 0 && response < 0)
        return false;
    *value = request >= 0 ? request : FIRST_RESPONSE + response;
    return true;
}

static bool get_function(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         uint64_t *value)
{
    const struct nidsd_dnp3_tx *tx = (const struct nidsd_dnp3_tx *)query->tx;
    *value = tx->function;
    return tx->has_header;
}

static bool read_indicator(struct nidsd_slice word, uint64_t *bits)
{
    uint64_t place;
    if (nidsd_names_find(nidsd_dnp3_indicator_names, NIDSD_DNP3_INDICATOR_COUNT, word, &place)) {
        *bits = 0x8000U >> place;
        return true;
    }
    return nidsd_text_unsigned(word, 0, bits) && *bits <= UINT16_MAX;
}

static bool parse_indicators(struct nidsd_slice value, void *test, struct nidsd_error *err)
{
    uint16_t *indicators = test;
    bool any = false;
    for (struct nidsd_slice word; next_word(&value, &word); any = true) {
        uint64_t bits;
        if (!read_indicator(word, &bits))
            return false;
        *indicators |= bits;
    }
    return any;
}

static bool test_indicators(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                            const void *test)
{
    return ((const struct nidsd_dnp3_tx *)query->tx)->indicators & *(const uint16_t *)test;
}

/* "60,2", or Snort 3's "group 60, var 2", where what is left out is 0. */
static bool parse_object(struct nidsd_slice value, void *test, struct nidsd_error *err)
{
    uint8_t *numbers = test;
    bool given[2] = { false, false };
    bool labelled = false;
    struct nidsd_slice word;
    for (size_t position = 0; next_word(&value, &word); position++) {
        int label = nidsd_text_choice(word, "group|var");
        labelled |= label >= 0;
        if (label >= 0 && !next_word(&value, &word))
            return false;
        size_t which = label >= 0 ? (size_t)label : position;
        uint64_t number;
        if (which > 1 || given[which] || !nidsd_text_unsigned(word, 0, &number) ||
            number > UINT8_MAX)
            return false;
        numbers[which] = number;
        given[which] = true;
    }
    return labelled || given[1];
}

static bool test_object(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        const void *test)
{
    const uint8_t *numbers = test;
    struct nidsd_dnp3_walk walk =
        nidsd_dnp3_objects_of(parser, (const struct nidsd_dnp3_tx *)query->tx);
    for (struct nidsd_dnp3_object object; nidsd_dnp3_next_object(&walk, &object);) {
        if (object.group == numbers[0] && object.variation == numbers[1])
            return true;
    }
    return false;
}

static bool get_fragment(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    *value = nidsd_bytes_slice(&((const struct nidsd_dnp3_tx *)query->tx)->fragment);
    return value->length != 0;
}

static const struct nidsd_test_syntax indicator_syntax = {
    .example = "dnp3_ind:device_restart,config_corrupt;",
    .size = sizeof(uint16_t),
    .parse = parse_indicators,
};

static const struct nidsd_test_syntax object_syntax = {
    .example = "dnp3_obj:12,1;",
    .size = 2,
    .parse = parse_object,
};

const struct nidsd_field nidsd_dnp3_fields[] = {
    {
        .names = "dnp3_func|dnp3.func",
        .help = "Compare the application function, as a number or a name such as cold_restart",
        .stage = { NIDSD_DNP3_STAGE_HEADER, NIDSD_DNP3_STAGE_HEADER },
        .number = get_function,
        .number_named = function_named,
    },
    {
        .names = "dnp3_ind|dnp3.ind",
        .help = "A response has one of these internal indications",
        .stage = { NIDSD_DNP3_STAGE_HEADER, NIDSD_DNP3_STAGE_HEADER },
        .syntax = &indicator_syntax,
        .test = test_indicators,
    },
    {
        .names = "dnp3_obj|dnp3.obj",
        .help = "The fragment has an object of this group and variation",
        .stage = { NIDSD_DNP3_STAGE_DONE, NIDSD_DNP3_STAGE_DONE },
        .syntax = &object_syntax,
        .test = test_object,
    },
    {
        .names = "dnp3.data|dnp3_data",
        .help = "The application fragment, reassembled and without CRCs",
        .stage = { NIDSD_DNP3_STAGE_DONE, NIDSD_DNP3_STAGE_DONE },
        .bytes = get_fragment,
    },
};
