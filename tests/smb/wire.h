/* Builds SMB messages for tests, and sends them to a parser. */
#pragma once

#include "proto/smb/message.h"
#include "tests/support/protocol_rig.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
#define WIRE_INTERFACE "03020100-0504-0706-0809-0a0b0c0d0e0f"

enum {
    WIRE_SIZE = 4096,
    WIRE_SESSION = 77,
    WIRE_TREE = 5,
    WIRE_FILE_SHARE = 1,
    WIRE_PIPE_SHARE = 2,
    WIRE_TRANSCEIVE = 0x11c017,
};

struct wire {
    uint8_t data[WIRE_SIZE];
    size_t length;
};

static inline struct nidsd_slice wire_slice(const struct wire *wire)
{
    return nidsd_slice_of(wire->data, wire->length);
}

/* A little-endian number, with as many zeros as the size asks for. */
void wire_number(struct wire *wire, uint64_t value, size_t size);
void wire_bytes(struct wire *wire, struct nidsd_slice bytes);
void wire_utf16(struct wire *wire, const char *text);
/* The message with its NetBIOS header. It lasts until the next call. */
struct nidsd_slice wire_record(const struct wire *message);

/* These start a message. A response has the ID of the latest request, which is a new one. */
void wire_smb1(struct wire *wire, enum nidsd_direction direction, uint8_t command, uint32_t status);
void wire_smb2(struct wire *wire, enum nidsd_direction direction, uint8_t command, uint32_t status);
/* Adds a related message to a compound, whose last message starts at "last". */
void wire_compound(struct wire *wire, size_t last, const struct wire *next);

/* Whole messages of SMB 2. The file UINT64_MAX is the related one. */
void wire_create(struct wire *wire, const char *name);
void wire_created(struct wire *wire, uint64_t file);
void wire_write(struct wire *wire, uint64_t file, uint64_t offset, struct nidsd_slice data);
void wire_read(struct wire *wire, uint64_t file, uint64_t offset, uint32_t length);
void wire_read_data(struct wire *wire, struct nidsd_slice data, uint32_t status);
void wire_close(struct wire *wire, uint64_t file);
void wire_ioctl(struct wire *wire, enum nidsd_direction direction, uint32_t function, uint64_t file,
                struct nidsd_slice data);
void wire_session_setup(struct wire *wire, struct nidsd_slice token);

/* These append. The bind offers WIRE_INTERFACE, with its first byte raised by "other". */
void wire_ntlmssp(struct wire *wire, const char *domain, const char *user);
void wire_bind(struct wire *wire, uint8_t other);
void wire_bind_ack(struct wire *wire);
void wire_fragment(struct wire *wire, uint8_t type, uint8_t flags, struct nidsd_slice stub);

/* Where the functions below send their records: to the rig, in pieces of wire_cut bytes. */
extern struct protocol_rig wire_rig;
extern size_t wire_cut;
extern void (*wire_sink)(enum nidsd_direction direction, struct nidsd_slice bytes);

void wire_open(size_t cut);
void wire_send(enum nidsd_direction direction, const struct wire *message);
/* Exchanges of SMB 2, which make one transaction each. */
void wire_connect_tree(const char *path, uint8_t type);
void wire_open_file(const char *name, uint64_t file);
/* Only a request. */
void wire_send_write(uint64_t file, uint64_t offset, struct nidsd_slice data);
/* A request and its response. */
void wire_send_read(uint64_t file, uint64_t offset, struct nidsd_slice data);
void wire_close_file(uint64_t file);

/* Fails the test unless the transaction's record has this text, with ' for ". */
void wire_expect(uint64_t id, const char *part);
