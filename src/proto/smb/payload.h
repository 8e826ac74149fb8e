/* The data that messages carry, on its way to a file (transfers.c) or to DCERPC (pipes.c). */
#pragma once

#include "proto/smb/message.h"

/* A head that has this much of the data shows whether that is DCERPC. */
enum {
    NIDSD_SMB_DATA_PROBED = NIDSD_DCERPC_HEADER_SIZE
};

/* Where a message has its data. The functions below expect it to lie within the message. */
struct nidsd_smb_span {
    uint32_t start; /* from the header */
    uint32_t length;
};

static inline bool nidsd_smb_span_fits(const struct nidsd_smb_message *message,
                                       struct nidsd_smb_span span)
{
    return span.length == 0 ||
           (span.start <= message->head.length && span.length <= message->length - span.start);
}

/* These take what the head has of the data, and leave the rest to the direction's reader. */
void nidsd_smb_take_write(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                          struct nidsd_smb_key key, uint64_t offset, struct nidsd_smb_span span);
/* For any response to a read, also one that failed. */
void nidsd_smb_take_read(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_smb_span span);
/* For data that can only be a pipe's. False if it is not DCERPC. */
bool nidsd_smb_take_pipe_data(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb_key key, struct nidsd_smb_span span);

/* Neither may be given more than the payload has left. */
void nidsd_smb_payload_add(struct nidsd_parser *parser, struct nidsd_smb_payload *payload,
                           struct nidsd_slice bytes);
void nidsd_smb_payload_gap(struct nidsd_parser *parser, struct nidsd_smb_payload *payload,
                           uint32_t length);

/* The handle's transfer in the parser's direction, which is started if there is none. */
struct nidsd_smb_tx *nidsd_smb_transfer_of(struct nidsd_parser *parser,
                                           const struct nidsd_smb_header *header,
                                           struct nidsd_smb_handle *handle,
                                           const struct nidsd_smb_handle *tree);
/* Raises the events for a chunk that is about to come. Returns whether it may wait for its turn. */
bool nidsd_smb_transfer_admit(struct nidsd_parser *parser, struct nidsd_smb_tx *tx, uint64_t offset,
                              uint32_t length);
void nidsd_smb_transfer_add(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                            struct nidsd_smb_payload *payload, struct nidsd_slice bytes);
void nidsd_smb_transfer_gap(struct nidsd_parser *parser, struct nidsd_smb_tx *tx, uint64_t offset,
                            uint32_t length);
/* Its file has been closed. The transaction may be NULL. */
void nidsd_smb_transfer_close(struct nidsd_parser *parser, struct nidsd_smb_tx *tx);
/* For transactions.c. */
void nidsd_smb_transfer_stop(struct nidsd_parser *parser, struct nidsd_smb_tx *tx);
void nidsd_smb_transfer_release(struct nidsd_parser *parser, struct nidsd_smb_tx *tx);

/* Whether data that starts like this, in the parser's direction, is DCERPC. */
bool nidsd_smb_pipe_accepts(struct nidsd_parser *parser, const struct nidsd_smb_handle *handle,
                            struct nidsd_slice start);
/* False if the bytes turn out not to be DCERPC. "is_last" says that they end their message. */
bool nidsd_smb_pipe_add(struct nidsd_parser *parser, struct nidsd_smb_handle *handle,
                        const struct nidsd_smb_header *header, struct nidsd_slice bytes,
                        bool is_last);
void nidsd_smb_pipe_free(struct nidsd_parser *parser, struct nidsd_smb_pipe *pipe);
