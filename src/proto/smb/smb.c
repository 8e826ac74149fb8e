/* SMB's row in the table of protocols. */
#include "proto/smb/handles.h"

static const char *const events[] = {
    [NIDSD_SMB_INTERNAL_ERROR] = "internal_error",
    [NIDSD_SMB_MALFORMED_DATA] = "malformed_data",
    [NIDSD_SMB_RECORD_OVERFLOW] = "record_overflow",
    [NIDSD_SMB_MALFORMED_NTLMSSP_REQUEST] = "malformed_ntlmssp_request",
    [NIDSD_SMB_MALFORMED_NTLMSSP_RESPONSE] = "malformed_ntlmssp_response",
    [NIDSD_SMB_DUPLICATE_NEGOTIATE] = "duplicate_negotiate",
    [NIDSD_SMB_MALFORMED_DIALECTS] = "negotiate_malformed_dialects",
    [NIDSD_SMB_FILE_OVERLAP] = "file_overlap",
    [NIDSD_SMB_REQUEST_TO_CLIENT] = "request_to_client",
    [NIDSD_SMB_RESPONSE_TO_SERVER] = "response_to_server",
    [NIDSD_SMB_MAX_READ_TOO_LARGE] = "negotiate_max_read_size_too_large",
    [NIDSD_SMB_MAX_WRITE_TOO_LARGE] = "negotiate_max_write_size_too_large",
    [NIDSD_SMB_READ_REQUEST_TOO_LARGE] = "read_request_too_large",
    [NIDSD_SMB_READ_RESPONSE_TOO_LARGE] = "read_response_too_large",
    [NIDSD_SMB_READ_QUEUE_SIZE] = "read_queue_size_exceeded",
    [NIDSD_SMB_READ_QUEUE_COUNT] = "read_queue_cnt_exceeded",
    [NIDSD_SMB_WRITE_TOO_LARGE] = "write_request_too_large",
    [NIDSD_SMB_WRITE_QUEUE_SIZE] = "write_queue_size_exceeded",
    [NIDSD_SMB_WRITE_QUEUE_COUNT] = "write_queue_cnt_exceeded",
    [NIDSD_SMB_UNUSUAL_NTLMSSP_ORDER] = "unusual_ntlmssp_order",
    [NIDSD_SMB_TOO_MANY_TRANSACTIONS] = "too_many_transactions",
};

/* In threes, which records.c relies on. */
static const char *const frames[] = {
    "nbss.pdu", "nbss.hdr", "nbss.data", "smb1.pdu", "smb1.hdr", "smb1.data",
    "smb2.pdu", "smb2.hdr", "smb2.data", "smb3.pdu", "smb3.hdr", "smb3.data",
};

static void release_state(struct nidsd_parser *parser)
{
    struct nidsd_smb_state *state = nidsd_smb_state(parser);
    while (state->files.first)
        nidsd_smb_handle_drop(parser, &state->files, state->files.first);
    while (state->trees.first)
        nidsd_smb_handle_drop(parser, &state->trees, state->trees.first);
    nidsd_bytes_release(parser->pool, &state->reads);
    nidsd_bytes_release(parser->pool, &state->dialect);
}

const struct nidsd_protocol nidsd_protocol_smb = {
    .name = "smb",
    .answers_to = "dcerpc",
    .transports = NIDSD_OVER_TCP,
    .needs_replies = true,
    .probe = nidsd_smb_probe,
    .any_depth = true,
    .state_size = sizeof(struct nidsd_smb_state),
    .tx_size = sizeof(struct nidsd_smb_tx),
    .done_stage = { NIDSD_SMB_DONE, NIDSD_SMB_DONE },
    .stage_names = { "request_started|request_complete", "response_started|response_complete" },
    .log_stage = { NIDSD_SMB_DONE, NIDSD_SMB_DONE },
    .parse = nidsd_smb_parse,
    .gap = nidsd_smb_gap,
    .release_tx = nidsd_smb_tx_release,
    .release_state = release_state,
    .fields = nidsd_smb_fields,
    .field_count = NIDSD_SMB_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << NIDSD_SMB_READ_RESPONSE_TOO_LARGE | 1ULL << NIDSD_SMB_READ_QUEUE_SIZE |
                    1ULL << NIDSD_SMB_READ_QUEUE_COUNT | 1ULL << NIDSD_SMB_WRITE_TOO_LARGE |
                    1ULL << NIDSD_SMB_WRITE_QUEUE_SIZE | 1ULL << NIDSD_SMB_WRITE_QUEUE_COUNT,
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_smb_describe,
    .log_options = nidsd_smb_log_options,
};
