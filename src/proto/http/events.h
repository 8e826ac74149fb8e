/* What can be wrong with HTTP traffic, under Suricata's names. */
#pragma once

#include "proto/protocol.h"

/* clang-format off */
/* An event that both directions have comes in a pair, with the request's first. */
#define NIDSD_HTTP_EVENTS(X) \
    X(MISSING_COLON, "request_field_missing_colon") \
    X(RESPONSE_MISSING_COLON, "response_field_missing_colon") \
    X(BAD_CHUNK_LENGTH, "invalid_request_chunk_len") \
    X(RESPONSE_BAD_CHUNK_LENGTH, "invalid_response_chunk_len") \
    X(BAD_TRANSFER_ENCODING, "invalid_transfer_encoding_value_in_request") \
    X(RESPONSE_BAD_TRANSFER_ENCODING, "invalid_transfer_encoding_value_in_response") \
    X(BAD_CONTENT_LENGTH, "invalid_content_length_field_in_request") \
    X(RESPONSE_BAD_CONTENT_LENGTH, "invalid_content_length_field_in_response") \
    X(TWO_CONTENT_LENGTHS, "duplicate_content_length_field_in_request") \
    X(RESPONSE_TWO_CONTENT_LENGTHS, "duplicate_content_length_field_in_response") \
    X(BAD_HEADER, "request_header_invalid") \
    X(RESPONSE_BAD_HEADER, "response_header_invalid") \
    X(BAD_FOLDING, "invalid_request_field_folding") \
    X(RESPONSE_BAD_FOLDING, "invalid_response_field_folding") \
    X(FIELD_TOO_LONG, "request_field_too_long") \
    X(RESPONSE_FIELD_TOO_LONG, "response_field_too_long") \
    X(REPEATED_HEADER, "request_header_repetition") \
    X(RESPONSE_REPEATED_HEADER, "response_header_repetition") \
    X(TOO_MANY_HEADERS, "request_too_many_headers") \
    X(RESPONSE_TOO_MANY_HEADERS, "response_too_many_headers") \
    X(CHUNK_EXTENSION, "request_chunk_extension") \
    X(RESPONSE_CHUNK_EXTENSION, "response_chunk_extension") \
    X(UNKNOWN_ERROR, "unknown_error") \
    X(DECOMPRESSION_FAILED, "gzip_decompression_failed") \
    X(SECOND_CONTINUE, "100_continue_already_seen") \
    X(NO_REQUEST, "unable_to_match_response_to_request") \
    X(BAD_SERVER_PORT, "invalid_server_port_in_request") \
    X(BAD_AUTHORITY_PORT, "invalid_authority_port") \
    X(MISSING_HOST, "missing_host_header") \
    X(AMBIGUOUS_HOST, "host_header_ambiguous") \
    X(MULTIPART_ERROR, "multipart_generic_error") \
    X(MULTIPART_NO_FILE_DATA, "multipart_no_filedata") \
    X(MULTIPART_BAD_HEADER, "multipart_invalid_header") \
    X(PORT_MISMATCH, "request_server_port_tcp_port_mismatch") \
    X(BAD_URI_HOST, "request_uri_host_invalid") \
    X(BAD_HEADER_HOST, "request_header_host_invalid") \
    X(BAD_URI_DELIMITER, "uri_delim_non_compliant") \
    X(BAD_METHOD_DELIMITER, "method_delim_non_compliant") \
    X(LEADING_WHITESPACE, "request_line_leading_whitespace") \
    X(TOO_MANY_LAYERS, "too_many_encoding_layers") \
    X(ODD_CONTENT_ENCODING, "abnormal_ce_header") \
    X(UNKNOWN_AUTHORIZATION, "request_auth_unrecognized") \
    X(BYTE_RANGES, "response_multipart_byteranges") \
    X(ODD_TRANSFER_ENCODING, "response_abnormal_transfer_encoding") \
    X(CHUNKS_IN_OLD_PROTOCOL, "response_chunked_old_proto") \
    X(BAD_RESPONSE_PROTOCOL, "response_invalid_protocol") \
    X(BAD_STATUS, "response_invalid_status") \
    X(INCOMPLETE_REQUEST_LINE, "request_line_incomplete") \
    X(DOUBLE_ENCODED_URI, "double_encoded_uri") \
    X(BAD_REQUEST_LINE, "request_line_invalid") \
    X(UNEXPECTED_BODY, "request_body_unexpected") \
    X(UNEXPECTED_RESPONSE_BODY, "response_body_unexpected") \
    X(UPGRADE_WITH_BODY, "switching_proto_with_content_length") \
    X(LZMA_MEMORY_LIMIT, "lzma_memlimit_reached") \
    X(COMPRESSION_BOMB, "compression_bomb") \
    X(COMPRESSION_BOMB_LIMIT, "compression_bomb_limit_reached") \
    X(TOO_MANY_WARNINGS, "too_many_warnings") \
    X(BAD_RANGE, "range_invalid") \
    X(FILE_NAME_TOO_LONG, "file_name_too_long") \
    X(FAILED_PROTOCOL_CHANGE, "failed_protocol_change") \
    X(MISSING_PROTOCOL, "request_line_missing_protocol")

#define X(id, name) NIDSD_HTTP_EVENT_##id,
enum nidsd_http_event {
    NIDSD_HTTP_EVENTS(X)
    NIDSD_HTTP_EVENT_COUNT
};
#undef X
/* clang-format on */

/* The one of a pair that belongs to the direction being parsed. */
static inline enum nidsd_http_event nidsd_http_sided(const struct nidsd_parser *parser,
                                                     enum nidsd_http_event request_event)
{
    return request_event + parser->direction;
}

/* Checks that only raise events can be left out when nobody looks at events. */
static inline bool nidsd_http_events_wanted(const struct nidsd_parser *parser)
{
    return parser->wanted.events[0] | parser->wanted.events[1];
}
