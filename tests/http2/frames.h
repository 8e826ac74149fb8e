/* Builds HTTP/2's frames for tests. Each call appends to one buffer, which wire() hands out. */
#pragma once

#include "proto/http2/wire.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
#define CLIENT NIDSD_TO_SERVER
#define SERVER NIDSD_TO_CLIENT
#define GET ":method=GET|:path=/a|:authority=host"
#define POST ":method=POST|:path=/a|:authority=host"
#define OK ":status=200"
#define DNS_TYPE "|content-type=application/dns-message"
#define DNS_QUESTION "\3abc\3com\0\0\1\0\1"
#define DNS_QUERY "\0\7\1\0\0\1\0\0\0\0\0\0" DNS_QUESTION
#define DNS_ANSWER \
    "\0\7\x81\x80\0\1\0\1\0\0\0\0" DNS_QUESTION "\xc0\x0c\0\1\0\1\0\0\0\5\0\4\1\2\3\4"

enum {
    MORE = 0,
    END = NIDSD_HTTP2_END_STREAM,
};

void put(struct nidsd_slice bytes);
/* The client's preface, and empty settings. */
void put_preface(void);
void put_frame(uint8_t type, uint8_t flags, uint32_t stream, struct nidsd_slice payload);
/* A whole block. The list is as for block_of(). */
void put_headers(uint32_t stream, uint8_t flags, const char *list);
void put_data(uint32_t stream, uint8_t flags, struct nidsd_slice payload);
/* Takes "name=value|name=value". It lasts until the next call. */
struct nidsd_slice block_of(const char *list);
/* All that was put since the last call. It lasts until something more is put. */
struct nidsd_slice wire(void);
