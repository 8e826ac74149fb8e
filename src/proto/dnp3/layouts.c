#include "proto/dnp3/layouts.h"

#include <stdlib.h>

/* clang-format off */
#define RUN(...) (const struct nidsd_dnp3_member[]){ __VA_ARGS__, { 0 } }
#define NAMED_RUN(name, ...) static const struct nidsd_dnp3_member name[] = { __VA_ARGS__, { 0 } }
#define SIGNED(name, bits) { name, bits, NIDSD_DNP3_SIGNED }
#define FLOAT(name, bits) { name, bits, NIDSD_DNP3_FLOAT }
#define LENGTH(name) { name, 16, NIDSD_DNP3_LENGTH }
#define TEXT(name, bits) { name, bits, NIDSD_DNP3_TEXT }
#define BINARY(name, bits) { "data->" name, bits, NIDSD_DNP3_BINARY }
#define REST NIDSD_DNP3_REST
#define QUALITY { "online", 1 }, { "restart", 1 }, { "comm_lost", 1 }, { "remote_forced", 1 }, \
    { "local_forced", 1 }

NAMED_RUN(state, { "state", 1 });
NAMED_RUN(input, QUALITY, { "chatter_filter", 1 }, { "reserved", 1 }, { "state", 1 });
NAMED_RUN(double_bit, QUALITY, { "chatter_filter", 1 }, { "state", 2 });
NAMED_RUN(output, QUALITY, { "reserved0", 1 }, { "reserved1", 1 }, { "state", 1 });
NAMED_RUN(relay, { "op_type", 4 }, { "qu", 1 }, { "cr", 1 }, { "tcc", 2 }, { "count", 8 },
          { "ontime", 32 }, { "offtime", 32 }, { "status_code", 7 }, { "reserved", 1 });
NAMED_RUN(command, { "status_code", 7 }, { "commanded_state", 1 });
NAMED_RUN(counter, QUALITY, { "rollover", 1 }, { "discontinuity", 1 }, { "reserved0", 1 });
NAMED_RUN(frozen, QUALITY, { "rollover", 1 }, { "discontinuity", 1 }, { "reserved1", 1 });
NAMED_RUN(delta, QUALITY, { "rollover", 1 }, { "reserved0", 1 }, { "reserved1", 1 });
NAMED_RUN(count32, { "count", 32 });
NAMED_RUN(count16, { "count", 16 });
NAMED_RUN(analog, QUALITY, { "over_range", 1 }, { "reference_err", 1 }, { "reserved0", 1 });
NAMED_RUN(value32, SIGNED("value", 32));
NAMED_RUN(value16, SIGNED("value", 16));
NAMED_RUN(float32, FLOAT("value", 32));
NAMED_RUN(float64, FLOAT("value", 64));
NAMED_RUN(control_status, { "control_status", 8 });
NAMED_RUN(status, { "status_code", 7 }, { "reserved0", 1 });
NAMED_RUN(commanded32, SIGNED("commanded_value", 32));
NAMED_RUN(commanded16, SIGNED("commanded_value", 16));
NAMED_RUN(commanded_float32, FLOAT("commanded_value", 32));
NAMED_RUN(commanded_float64, FLOAT("commanded_value", 64));
NAMED_RUN(stamp, { "timestamp", 48 });
NAMED_RUN(statistic, QUALITY, { "reserved0", 1 }, { "discontinuity", 1 }, { "reserved1", 1 },
          { "association_id", 16 }, { "count_value", 32 });

/* Analog events have the same eight variations in several groups. */
#define ANALOG_EVENTS(group, flags, long_value, short_value, single, twofold) \
    { group, 1, { flags, long_value } }, \
    { group, 2, { flags, short_value } }, \
    { group, 3, { flags, long_value, stamp } }, \
    { group, 4, { flags, short_value, stamp } }, \
    { group, 5, { flags, single } }, \
    { group, 6, { flags, twofold } }, \
    { group, 7, { flags, single, stamp } }, \
    { group, 8, { flags, twofold, stamp } }

/* In order, for a binary search. */
static const struct nidsd_dnp3_layout layouts[] = {
    /* Binary inputs */
    { 1, 1, { state }, .packed = true },
    { 1, 2, { input } },
    { 2, 1, { RUN({ "state", 8 }) } },
    { 2, 2, { input, stamp } },
    { 2, 3, { input, RUN({ "timestamp", 16 }) } },
    { 3, 1, { RUN({ "state", 2 }) }, .packed = true },
    { 3, 2, { double_bit } },
    { 4, 1, { double_bit } },
    { 4, 2, { double_bit, stamp } },
    { 4, 3, { double_bit, RUN({ "relative_time_ms", 16 }) } },
    /* Binary outputs */
    { 10, 1, { state }, .packed = true },
    { 10, 2, { output } },
    { 11, 1, { output } },
    { 11, 2, { output, stamp } },
    { 12, 1, { relay } },
    { 12, 2, { relay } },
    { 12, 3, { RUN({ "point", 1 }) }, .packed = true },
    { 13, 1, { command } },
    { 13, 2, { command, stamp } },
    /* Counters */
    { 20, 1, { counter, count32 } },
    { 20, 2, { counter, count16 } },
    { 20, 3, { delta, count32 } },
    { 20, 4, { delta, count16 } },
    { 20, 5, { count32 } },
    { 20, 6, { count16 } },
    { 20, 7, { count32 } },
    { 20, 8, { count16 } },
    { 21, 1, { counter, count32 } },
    { 21, 2, { counter, count16 } },
    { 21, 3, { delta, count32 } },
    { 21, 4, { delta, count16 } },
    { 21, 5, { frozen, count32, stamp } },
    { 21, 6, { frozen, count16, stamp } },
    { 21, 7, { delta, count32, stamp } },
    { 21, 8, { delta, count16, stamp } },
    { 21, 9, { count32 } },
    { 21, 10, { count16 } },
    { 21, 11, { count32 } },
    { 21, 12, { count16 } },
    { 22, 1, { counter, count32 } },
    { 22, 2, { counter, count16 } },
    { 22, 3, { delta, count32 } },
    { 22, 4, { delta, count16 } },
    { 22, 5, { delta, count32, stamp } },
    { 22, 6, { counter, count16, stamp } },
    { 22, 7, { delta, count32, stamp } },
    { 22, 8, { delta, count16, stamp } },
    { 23, 1, { counter, count32 } },
    { 23, 2, { delta, count16 } },
    { 23, 3, { delta, count32 } },
    { 23, 4, { delta, count16 } },
    { 23, 5, { counter, count32, stamp } },
    { 23, 6, { counter, count16, stamp } },
    { 23, 7, { delta, count32, stamp } },
    { 23, 8, { delta, count16, stamp } },
    /* Analog inputs */
    { 30, 1, { analog, value32 } },
    { 30, 2, { analog, value16 } },
    { 30, 3, { value32 } },
    { 30, 4, { value16 } },
    { 30, 5, { analog, float32 } },
    { 30, 6, { analog, float64 } },
    { 31, 1, { analog, value32 } },
    { 31, 2, { analog, value16 } },
    { 31, 3, { analog, value32, stamp } },
    { 31, 4, { analog, value16, stamp } },
    { 31, 5, { value32 } },
    { 31, 6, { value16 } },
    { 31, 7, { analog, float32 } },
    { 31, 8, { analog, float64 } },
    ANALOG_EVENTS(32, analog, value32, value16, float32, float64),
    ANALOG_EVENTS(33, analog, value32, value16, float32, float64),
    { 34, 1, { RUN({ "deadband_value", 16 }) } },
    { 34, 2, { RUN({ "deadband_value", 32 }) } },
    { 34, 3, { RUN(FLOAT("deadband_value", 32)) } },
    /* Analog outputs */
    { 40, 1, { analog, value32 } },
    { 40, 2, { analog, value16 } },
    { 40, 3, { analog, float32 } },
    { 40, 4, { analog, float64 } },
    { 41, 1, { value32, control_status } },
    { 41, 2, { value16, control_status } },
    { 41, 3, { float32, control_status } },
    { 41, 4, { float64, control_status } },
    ANALOG_EVENTS(42, analog, value32, value16, float32, float64),
    ANALOG_EVENTS(43, status, commanded32, commanded16, commanded_float32, commanded_float64),
    /* Time */
    { 50, 1, { stamp } },
    { 50, 2, { stamp, RUN({ "interval", 32 }) } },
    { 50, 3, { stamp } },
    { 50, 4, { stamp, RUN({ "interval_count", 32 }, { "interval_units", 8 }) } },
    { 51, 1, { stamp } },
    { 51, 2, { stamp } },
    { 52, 1, { RUN({ "delay_secs", 16 }) } },
    { 52, 2, { RUN({ "delay_ms", 16 }) } },
    /* Files */
    { 70, 1, { RUN(LENGTH("filename_size"), { "filetype_code", 8 }, { "attribute_code", 8 },
                   { "start_record", 16 }, { "end_record", 16 }, { "file_size", 32 },
                   { "created_timestamp", 48 }, { "permission", 16 }, { "file_id", 32 },
                   { "owner_id", 32 }, { "group_id", 32 }, { "file_function_code", 8 },
                   { "status_code", 8 }, TEXT("filename", 0), LENGTH("data_size"),
                   TEXT("data", 0)) } },
    { 70, 2, { RUN({ "username_offset", 16 }, LENGTH("username_size"), { "password_offset", 16 },
                   LENGTH("password_size"), { "authentication_key", 32 }, TEXT("username", 0),
                   TEXT("password", 0)) } },
    { 70, 3, { RUN({ "filename_offset", 16 }, LENGTH("filename_size"), { "created", 48 },
                   { "permissions", 16 }, { "authentication_key", 32 }, { "file_size", 32 },
                   { "operational_mode", 16 }, { "maximum_block_size", 16 }, { "request_id", 16 },
                   TEXT("filename", 0)) } },
    { 70, 4, { RUN({ "file_handle", 32 }, { "file_size", 32 }, { "maximum_block_size", 16 },
                   { "request_id", 16 }, { "status_code", 8 }, TEXT("optional_text", REST)) } },
    { 70, 5, { RUN({ "file_handle", 32 }, { "block_number", 32 }, TEXT("file_data", REST)) } },
    { 70, 6, { RUN({ "file_handle", 32 }, { "block_number", 32 }, { "status_code", 8 },
                   TEXT("optional_text", REST)) } },
    { 70, 7, { RUN({ "filename_offset", 16 }, LENGTH("filename_size"), { "file_type", 16 },
                   { "file_size", 32 }, { "created_timestamp", 48 }, { "permissions", 16 },
                   { "request_id", 16 }, TEXT("filename", 0)) } },
    { 70, 8, { RUN(TEXT("file_specification", REST)) } },
    /* Devices */
    { 80, 1, { state }, .packed = true },
    { 81, 1, { RUN({ "fill_percentage", 7 }, { "overflow_state", 1 }, { "group", 8 },
                   { "variation", 8 }) } },
    { 83, 1, { RUN(TEXT("data->vendor_code", 32), { "object_id", 16 }, LENGTH("length"),
                   BINARY("data_objects", 0)) } },
    { 86, 2, { RUN({ "rd", 1 }, { "wr", 1 }, { "st", 1 }, { "ev", 1 }, { "df", 1 },
                   { "padding0", 1 }, { "padding1", 1 }, { "padding2", 1 }) } },
    { 102, 1, { RUN({ "value", 8 }) } },
    /* Secure authentication */
    { 120, 1, { RUN({ "csq", 32 }, { "usr", 16 }, { "mal", 8 }, { "reason", 8 },
                    BINARY("challenge_data", REST)) } },
    { 120, 2, { RUN({ "csq", 32 }, { "usr", 16 }, BINARY("mac_value", REST)) } },
    { 120, 3, { RUN({ "csq", 32 }, { "user_number", 16 }) } },
    { 120, 4, { RUN({ "user_number", 16 }) } },
    { 120, 5, { RUN({ "ksq", 32 }, { "user_number", 16 }, { "key_wrap_alg", 8 },
                    { "key_status", 8 }, { "mal", 8 }, LENGTH("challenge_data_len"),
                    BINARY("challenge_data", 0), BINARY("mac_value", REST)) } },
    { 120, 6, { RUN({ "ksq", 32 }, { "usr", 16 }, BINARY("wrapped_key_data", REST)) } },
    { 120, 7, { RUN({ "sequence_number", 32 }, { "usr", 16 }, { "association_id", 16 },
                    { "error_code", 8 }, { "time_of_error", 48 }, TEXT("error_text", REST)) } },
    { 120, 8, { RUN({ "key_change_method", 8 }, { "certificate_type", 8 },
                    BINARY("certificate", REST)) } },
    { 120, 9, { RUN(BINARY("mac_value", REST)) } },
    { 120, 10, { RUN({ "key_change_method", 8 }, { "operation", 8 }, { "scs", 32 },
                     { "user_role", 16 }, { "user_role_expiry_interval", 16 },
                     LENGTH("username_len"), LENGTH("user_public_key_len"),
                     LENGTH("certification_data_len"), TEXT("username", 0),
                     BINARY("user_public_key", 0), BINARY("certification_data", 0)) } },
    { 120, 11, { RUN({ "key_change_method", 8 }, LENGTH("username_len"),
                     LENGTH("master_challenge_data_len"), TEXT("username", 0),
                     BINARY("master_challenge_data", 0)) } },
    { 120, 12, { RUN({ "ksq", 32 }, { "user_number", 16 }, LENGTH("challenge_data_len"),
                     BINARY("challenge_data", 0)) } },
    { 120, 13, { RUN({ "ksq", 32 }, { "user_number", 16 }, LENGTH("encrypted_update_key_len"),
                     BINARY("encrypted_update_key_data", 0)) } },
    { 120, 14, { RUN(BINARY("digital_signature", REST)) } },
    { 120, 15, { RUN(BINARY("mac", REST)) } },
    { 121, 1, { statistic } },
    { 122, 1, { statistic } },
    { 122, 2, { statistic, stamp } },
};
/* clang-format on */

static int compare(const void *a, const void *b)
{
    const struct nidsd_dnp3_layout *left = a;
    const struct nidsd_dnp3_layout *right = b;
    return left->group != right->group ? left->group - right->group
                                       : left->variation - right->variation;
}

const struct nidsd_dnp3_layout *nidsd_dnp3_layout_of(uint8_t group, uint8_t variation)
{
    const struct nidsd_dnp3_layout wanted = { group, variation };
    return bsearch(&wanted, layouts, NIDSD_COUNT_OF(layouts), sizeof(layouts[0]), compare);
}
