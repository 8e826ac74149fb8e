/* The "dnp3" record. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/dnp3/dnp3.h"

enum {
    CONFIRM = 0,
    UNSOLICITED_RESPONSE = 130,
    LOW_NIBBLE = 0x0f,
    /* Packed points take a bit each on the wire, and some 35 bytes here. */
    MAX_POINTS_TEXT = 1 << 20,
};

/* With few digits if those read back as the same number. JSON has no NaN and no infinity. */
static void write_float(struct nidsd_json *json, const struct nidsd_dnp3_value *value)
{
    union {
        uint32_t bits;
        float number;
    } narrow = { (uint32_t)value->bits };
    union {
        uint64_t bits;
        double number;
    } wide = { value->bits };
    double number = value->member->bits == 32 ? narrow.number : wide.number;
    char text[32] = "null";
    for (int digits = 15; isfinite(number) && digits <= 17; digits++) {
        snprintf(text, sizeof(text), "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    char *comma = strchr(text, ','); /* of the locale that a library user has set */
    if (comma)
        *comma = '.';
    nidsd_json_key(json, value->member->name);
    nidsd_json_raw(json, text, strlen(text));
    nidsd_json_raw(json, ",", 1);
}

static void write_signed(struct nidsd_json *json, const struct nidsd_dnp3_value *value)
{
    uint64_t sign = 1ULL << (value->member->bits - 1);
    bool negative = value->bits & sign;
    nidsd_json_key(json, value->member->name);
    nidsd_json_raw(json, "-", negative);
    nidsd_json_number_value(json, negative ? 2 * sign - value->bits : value->bits);
}

static void write_value(struct nidsd_json *json, const struct nidsd_dnp3_value *value)
{
    const char *name = value->member->name;
    switch ((enum nidsd_dnp3_kind)value->member->kind) {
    case NIDSD_DNP3_UNSIGNED:
    case NIDSD_DNP3_LENGTH:
        nidsd_json_number(json, name, value->bits);
        break;
    case NIDSD_DNP3_SIGNED:
        write_signed(json, value);
        break;
    case NIDSD_DNP3_FLOAT:
        write_float(json, value);
        break;
    case NIDSD_DNP3_TEXT:
        nidsd_json_bytes(json, name, value->bytes);
        break;
    case NIDSD_DNP3_BINARY:
        if (value->bytes.length)
            nidsd_json_base64(json, name, value->bytes);
        break;
    }
}

/* False if the record has grown to "limit" first. */
static bool write_points(struct nidsd_json *json, const struct nidsd_dnp3_object *object,
                         size_t limit)
{
    struct nidsd_dnp3_point_walk walk = { object, nidsd_cursor_of(object->points) };
    struct nidsd_dnp3_point point;
    nidsd_json_array(json, "points");
    while (json->length < limit && nidsd_dnp3_next_point(&walk, &point)) {
        nidsd_json_object(json, NULL);
        nidsd_json_number(json, "prefix", point.prefix);
        nidsd_json_number(json, "index", point.index);
        if (point.has_size)
            nidsd_json_number(json, "size", point.prefix);
        for (size_t i = 0; i < point.value_count; i++)
            write_value(json, &point.values[i]);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
    return walk.position == object->count;
}

static void write_object_header(struct nidsd_json *json, const struct nidsd_dnp3_object *object)
{
    nidsd_json_number(json, "group", object->group);
    nidsd_json_number(json, "variation", object->variation);
    nidsd_json_number(json, "qualifier", object->qualifier);
    nidsd_json_number(json, "prefix_code", object->prefix_code);
    nidsd_json_number(json, "range_code", object->range_code);
    nidsd_json_number(json, "start", object->start);
    nidsd_json_number(json, "stop", object->stop);
    nidsd_json_number(json, "count", object->count);
}

static void write_objects(struct nidsd_json *json, struct nidsd_dnp3_walk walk)
{
    size_t limit = json->length + MAX_POINTS_TEXT;
    bool whole = true;
    struct nidsd_dnp3_object object;
    if (nidsd_dnp3_next_object(&walk, &object)) {
        nidsd_json_array(json, "objects");
        do {
            nidsd_json_object(json, NULL);
            write_object_header(json, &object);
            if (object.layout)
                whole &= write_points(json, &object, limit);
            nidsd_json_end_object(json);
        } while (nidsd_dnp3_next_object(&walk, &object));
        nidsd_json_end_array(json);
    }
    nidsd_json_bool(json, "complete", whole && walk.outcome == NIDSD_DNP3_SOUND);
}

/* Both control bytes are four flags and a number. */
static void write_control(struct nidsd_json *json, uint8_t control, const char *const names[5])
{
    nidsd_json_object(json, "control");
    for (size_t i = 0; i < 4; i++)
        nidsd_json_bool(json, names[i], control << i & 0x80);
    nidsd_json_number(json, names[4], control & LOW_NIBBLE);
    nidsd_json_end_object(json);
}

static void write_indicators(struct nidsd_json *json, uint16_t indicators)
{
    nidsd_json_object(json, "iin");
    if (indicators) {
        nidsd_json_array(json, "indicators");
        for (size_t i = 0; i < NIDSD_DNP3_INDICATOR_COUNT; i++) {
            if (indicators << i & 0x8000)
                nidsd_json_text(json, NULL, nidsd_dnp3_indicator_names[i]);
        }
        nidsd_json_end_array(json);
    }
    nidsd_json_end_object(json);
}

static void write_message(struct nidsd_parser *parser, const struct nidsd_dnp3_tx *tx,
                          struct nidsd_json *json)
{
    static const char *const link_names[] = { "dir", "pri", "fcb", "fcv", "function_code" };
    static const char *const application_names[] = { "fir", "fin", "con", "uns", "sequence" };
    const char *response =
        tx->function == UNSOLICITED_RESPONSE ? "unsolicited_response" : "response";
    nidsd_json_text(json, "type", tx->is_response ? response : "request");
    write_control(json, tx->link.control, link_names);
    nidsd_json_number(json, "src", tx->link.source);
    nidsd_json_number(json, "dst", tx->link.destination);
    nidsd_json_object(json, "application");
    write_control(json, tx->control, application_names);
    nidsd_json_number(json, "function_code", tx->function);
    write_objects(json, nidsd_dnp3_objects_of(parser, tx));
    nidsd_json_end_object(json);
    if (tx->is_response)
        write_indicators(json, tx->indicators);
}

bool nidsd_dnp3_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                         const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_dnp3_tx *own = (const struct nidsd_dnp3_tx *)tx;
    bool confirms = !own->is_response && own->function == CONFIRM;
    if (!own->is_logged || (confirms && !how->for_alert))
        return false;
    nidsd_json_object(json, "dnp3");
    if (how->for_alert)
        nidsd_json_object(json, own->is_response ? "response" : "request");
    write_message(parser, own, json);
    if (how->for_alert)
        nidsd_json_end_object(json);
    nidsd_json_end_object(json);
    return true;
}
