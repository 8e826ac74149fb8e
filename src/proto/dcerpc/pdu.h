/* Connection-oriented DCERPC PDUs (C706, chapter 12), whether they travel over TCP or in SMB. */
#pragma once

#include "base/cursor.h"
#include "base/json.h"

enum {
    NIDSD_DCERPC_HEADER_SIZE = 16,
    NIDSD_DCERPC_CALL_HEADER_SIZE = 24, /* of a request or response */
    NIDSD_DCERPC_UUID_SIZE = 16,
    NIDSD_DCERPC_UUID_LENGTH = 36, /* as text */
};

enum nidsd_dcerpc_type {
    NIDSD_DCERPC_REQUEST,
    NIDSD_DCERPC_PING,
    NIDSD_DCERPC_RESPONSE,
    NIDSD_DCERPC_FAULT,
    NIDSD_DCERPC_WORKING,
    NIDSD_DCERPC_NOCALL,
    NIDSD_DCERPC_REJECT,
    NIDSD_DCERPC_ACK,
    NIDSD_DCERPC_CL_CANCEL,
    NIDSD_DCERPC_FACK,
    NIDSD_DCERPC_CANCEL_ACK,
    NIDSD_DCERPC_BIND,
    NIDSD_DCERPC_BIND_ACK,
    NIDSD_DCERPC_BIND_NAK,
    NIDSD_DCERPC_ALTER_CONTEXT,
    NIDSD_DCERPC_ALTER_CONTEXT_RESP,
    NIDSD_DCERPC_AUTH3,
    NIDSD_DCERPC_SHUTDOWN,
    NIDSD_DCERPC_CO_CANCEL,
    NIDSD_DCERPC_ORPHANED,
    NIDSD_DCERPC_RTS,
};

enum nidsd_dcerpc_flag {
    NIDSD_DCERPC_FIRST_FRAGMENT = 0x01,
    NIDSD_DCERPC_LAST_FRAGMENT = 0x02,
    NIDSD_DCERPC_HAS_OBJECT = 0x80,
};

struct nidsd_dcerpc_pdu {
    uint8_t major;
    uint8_t minor;
    uint8_t type;
    uint8_t flags;
    bool little_endian;
    uint16_t length; /* as declared, with the header */
    uint16_t auth_length;
    uint32_t call_id;
    struct nidsd_slice body; /* after the header: as much of the declared length as is there */
};

/* One fragment of a request or response. */
struct nidsd_dcerpc_fragment {
    uint16_t context_id;
    uint16_t opnum;          /* of a request */
    struct nidsd_slice data; /* all that follows the first 24 bytes */
    struct nidsd_slice stub; /* the same, less the object's UUID and the authentication trailer */
};

/* Places in a fragment's data, as its header declares them. */
struct nidsd_dcerpc_layout {
    uint16_t start;   /* of the stub, after any object's UUID */
    uint16_t end;     /* of the stub and its padding */
    uint16_t padding; /* of the trailer's byte that counts the padding; "length" if there is none */
    uint16_t length;
};

struct nidsd_dcerpc_interface {
    uint8_t uuid[NIDSD_DCERPC_UUID_SIZE]; /* in the order in which it is written */
    uint16_t major;
    uint16_t minor;
};

/* The contexts that a bind or alter_context offers, or the results in the answer to one. */
struct nidsd_dcerpc_list {
    struct nidsd_cursor cursor;
    unsigned left;
    bool little_endian;
};

struct nidsd_dcerpc_result {
    uint16_t result; /* 0 if the context is accepted */
    uint16_t reason;
};

static inline uint16_t nidsd_dcerpc_u16(struct nidsd_cursor *cursor, bool little_endian)
{
    return little_endian ? nidsd_cursor_le16(cursor) : nidsd_cursor_be16(cursor);
}

static inline uint32_t nidsd_dcerpc_u32(struct nidsd_cursor *cursor, bool little_endian)
{
    return little_endian ? nidsd_cursor_le32(cursor) : nidsd_cursor_be32(cursor);
}

/* False if the bytes do not start with a header of version 5.0 or 5.1. The body may be cut. */
bool nidsd_dcerpc_read_pdu(struct nidsd_slice bytes, struct nidsd_dcerpc_pdu *pdu);
bool nidsd_dcerpc_read_fragment(const struct nidsd_dcerpc_pdu *pdu,
                                struct nidsd_dcerpc_fragment *fragment);
struct nidsd_dcerpc_layout nidsd_dcerpc_layout_of(const struct nidsd_dcerpc_pdu *pdu);
void nidsd_dcerpc_read_uuid(struct nidsd_cursor *cursor, bool little_endian, uint8_t *uuid);

/* A list that is cut short ends early, with its cursor failed. */
struct nidsd_dcerpc_list nidsd_dcerpc_offers(const struct nidsd_dcerpc_pdu *bind);
bool nidsd_dcerpc_next_offer(struct nidsd_dcerpc_list *offers, uint16_t *context_id,
                             struct nidsd_dcerpc_interface *interface);
struct nidsd_dcerpc_list nidsd_dcerpc_results(const struct nidsd_dcerpc_pdu *answer);
bool nidsd_dcerpc_next_result(struct nidsd_dcerpc_list *results,
                              struct nidsd_dcerpc_result *result);
/* The pipe or port that a bind_ack names, without its NUL. It may be empty. */
struct nidsd_slice nidsd_dcerpc_address(const struct nidsd_dcerpc_pdu *answer);

/* Writes NIDSD_DCERPC_UUID_LENGTH characters, and no NUL. */
void nidsd_dcerpc_uuid_text(char *out, const uint8_t *uuid);

/* As records have them: "BINDACK", "12345678-1234-abcd-ef00-01234567cffb", "1.0". */
void nidsd_dcerpc_json_type(struct nidsd_json *json, const char *key, uint8_t type);
void nidsd_dcerpc_json_uuid(struct nidsd_json *json, const char *key, const uint8_t *uuid);
void nidsd_dcerpc_json_version(struct nidsd_json *json, const char *key, uint16_t major,
                               uint16_t minor);
