/*
 * Conversations that pass the stream's depth, where their parser is copied for rows. The input
 * chooses one, the limits, and what befalls each piece of it.
 */
#include <stdlib.h>

#include "base/cursor.h"
#include "engine/worker.h"
#include "tests/rows/row_reader.h"
#include "tests/support/engine_rig.h"
#include "tests/support/fuzz.h"

struct turn {
    enum nidsd_direction direction;
    const char *bytes;
    size_t length;
};

/* clang-format off */
#define CLIENT(text) { NIDSD_TO_SERVER, text, sizeof(text) - 1 }
#define SERVER(text) { NIDSD_TO_CLIENT, text, sizeof(text) - 1 }
#define TEXT_64 "%PDF-1.4 http://a.example/b c29tZSB0ZXh0IG9mIG5vIG1lYW5pbmcgYXQ="
#define GZIP_87 "\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\x40\0\xbf\xff" TEXT_64 "\0\0\0\0\x40\0\0\0"
#define BROTLI_68 "\xf0\x03\x10" TEXT_64 "\x03"
#define PART "--b\r\nContent-Disposition: form-data; filename=\"a\"\r\n\r\n" TEXT_64 "\r\n"
#define ATTACHMENT "--b\r\nContent-Type: text/plain; name=a\r\nContent-Transfer-Encoding: base64\r\n" \
    "Content-Disposition: attachment; filename=a\r\n\r\n" TEXT_64 "\r\n"
#define QUERY "\0\x13\0\x01\x01\0\0\x01\0\0\0\0\0\0\x01z\0\0\x01\0\x01"
#define ANSWER "\0\x23\0\x01\x81\x80\0\x01\0\x01\0\0\0\0\x01z\0\0\x01\0\x01" \
    "\xc0\x0c\0\x01\0\x01\0\0\0\x01\0\x04\x01\x02\x03\x04"
#define PDU(type, flags, length, call) "\x05\0" type flags "\x10\0\0\0" length "\0\0\0" call "\0\0\0"
#define SYNTAX "0123456789abcdef\x01\0\0\0"
#define CALL(type, flags, call) PDU(type, flags, "\x58", call) "\x40\0\0\0\0\0\0\0" TEXT_64

static const struct turn http[] = {
    CLIENT("GET /a HTTP/1.1\r\nHost: a\r\nX: 1\r\nX: 2\r\n\r\nGET /b HTTP/1.1\r\n\r\n"),
    SERVER("HTTP/1.1 103 Early Hints\r\n\r\n"
           "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 87\r\n\r\n" GZIP_87
           "HTTP/1.1 200 OK\r\nContent-Encoding: br\r\nContent-Length: 68\r\n\r\n" BROTLI_68),
    CLIENT("GET /c HTTP/1.1\r\nHost: a\r\n\r\nCONNECT a:80 HTTP/1.1\r\n\r\n"),
    SERVER("HTTP/1.1 206 Part\r\nContent-Range: bytes 0-63/128\r\nContent-Length: 64\r\n\r\n"
           TEXT_64 "HTTP/1.1 200 OK\r\n\r\n"),
    CLIENT("GET /d HTTP/1.1\r\n\r\n"),
    SERVER("HTTP/1.0 200 OK\r\n\r\n" TEXT_64),
    { 0 },
};

static const struct turn upload[] = {
    CLIENT("POST /a HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\n"
           "Transfer-Encoding: chunked\r\n\r\n"),
    SERVER("HTTP/1.1 100 Continue\r\n\r\n"),
    CLIENT("77\r\n" PART "\r\nf5\r\n" PART PART "--b--\r\n\r\n0\r\nA: b\r\n\r\n"),
    SERVER("HTTP/1.1 200 OK\r\nContent-Length: 64\r\n\r\n" TEXT_64),
    CLIENT("PUT /b HTTP/1.1\r\nContent-Encoding: gzip\r\nContent-Length: 87\r\n\r\n" GZIP_87
           "GET / HTTP/1.1\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n\r\n"),
    SERVER("HTTP/1.1 204 OK\r\n\r\nHTTP/1.1 101 OK\r\nUpgrade: h2c\r\n\r\n"
           "\0\0\x01\x01\x04\0\0\0\x01\x88\0\0\x40\0\x01\0\0\0\x01" TEXT_64),
    { 0 },
};

static const struct turn http2[] = {
    CLIENT("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0"
           "\0\0\x06\x01\x05\0\0\0\x01\x82\x84\x86\x41\x01z"
           "\0\0\x02\x01\x01\0\0\0\x03\x82\x84\0\0\x01\x09\x04\0\0\0\x03\xbe"),
    SERVER("\0\0\0\x04\0\0\0\0\0\0\0\x07\x01\x04\0\0\0\x01\x88\x5a\x04gzip"
           "\0\0\x05\x01\x04\0\0\0\x03\x88\x5a\x02" "br"
           "\0\0\x57\0\x01\0\0\0\x01" GZIP_87 "\0\0\x44\0\x01\0\0\0\x03" BROTLI_68),
    CLIENT("\0\0\x1c\x01\x04\0\0\0\x05\x83\x84\xbe\x5f\x17" "application/dns-message"
           "\0\0\x13\0\x01\0\0\0\x05\0\x01\x01\0\0\x01\0\0\0\0\0\0\x01z\0\0\x01\0\x01"
           "\0\0\x03\x01\x04\0\0\0\x07\x83\x84\xbf\0\0\x40\0\x01\0\0\0\x07" TEXT_64),
    SERVER("\0\0\x02\x01\x04\0\0\0\x07\x88\xbf\0\0\x57\0\x01\0\0\0\x07" GZIP_87),
    { 0 },
};

static const struct turn smtp[] = {
    SERVER("220 a ESMTP\r\n"),
    CLIENT("EHLO a\r\nMAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\nDATA\r\n"),
    SERVER("250 a\r\n250 b\r\n250 c\r\n354 d\r\n"),
    CLIENT("Received: from a\r\n by b\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n"
           "--b\r\n\r\n" TEXT_64 "\r\n" ATTACHMENT ATTACHMENT "--b--\r\n.\r\n"
           "MAIL FROM:<a@b>\r\nBDAT 64 LAST\r\n" TEXT_64 "STARTTLS\r\n"),
    SERVER("250 a\r\n250 b\r\n250 c\r\n220 d\r\n"),
    CLIENT("\x16\x03\x03\0\x40" TEXT_64),
    { 0 },
};

static const struct turn dns[] = {
    CLIENT(QUERY QUERY QUERY), SERVER(ANSWER ANSWER), CLIENT(QUERY QUERY QUERY),
    SERVER(ANSWER ANSWER ANSWER ANSWER), { 0 },
};

static const struct turn dcerpc[] = {
    CLIENT(PDU("\x0b", "\x03", "\x48", "\x01") "\0\x10\0\x10\0\0\0\0\x01\0\0\0\0\0\x01\0"
           SYNTAX SYNTAX),
    SERVER(PDU("\x0c", "\x03", "\x3c", "\x01") "\0\x10\0\x10\0\0\0\0\x04\0" "135\0\0\0"
           "\x01\0\0\0\0\0\0\0" SYNTAX),
    CLIENT(CALL("\0", "\x03", "\x02") CALL("\0", "\x01", "\x03") CALL("\0", "\x02", "\x03")
           CALL("\0", "\x03", "\x04")),
    SERVER(CALL("\x02", "\x03", "\x03") CALL("\x02", "\x01", "\x02") CALL("\x02", "\x02", "\x02")),
    { 0 },
};

static const struct turn ftp_data[] = {
    SERVER(TEXT_64 TEXT_64 TEXT_64), CLIENT(TEXT_64), SERVER(TEXT_64 TEXT_64 TEXT_64), { 0 },
};
/* clang-format on */

static const struct {
    uint16_t port;
    const struct turn *turns;
} services[] = {
    { 80, http }, { 80, upload },  { 80, http2 },      { 25, smtp },
    { 53, dns },  { 135, dcerpc }, { 1025, ftp_data },
};

/* They make the original parser keep what the copy must not share. */
static const char rules[] =
    "alert tcp any any -> any any (file.data; content:\"zz\"; sid:1;)\n"
    "alert http any any -> any any (http.request_body; content:\"zz\"; sid:2;)\n"
    "alert smtp any any -> any any (email.url; content:\"zz\"; sid:3;)\n"
    "alert smtp any any -> any any (frame:data; content:\"zz\"; sid:4;)\n"
    "alert dcerpc any any -> any any (dcerpc.stub_data; content:\"zz\"; sid:5;)\n"
    "alert http2 any any -> any any (http2.frametype:GOAWAY; sid:6;)\n"
    "alert tcp any any -> any any (content:\"!!\"; bypass; sid:7;)\n";

#define SMALL_BODIES \
    "app-layer.protocols.http.libhtp.default-config.request-body-limit=90\n" \
    "app-layer.protocols.http.libhtp.default-config.response-body-limit=20\n"

static const char *const settings[] = {
    "stream.midstream=yes",
    SMALL_BODIES "app-layer.protocols.smtp.raw-extraction=yes",
    SMALL_BODIES "inline.enabled=yes",
    SMALL_BODIES "stream.midstream=yes\nstream.async-oneside=yes\nstream.bypass=yes",
};

enum fate {
    LOST = 8, /* any lower one is sent and acknowledged */
    UNACKNOWLEDGED,
    HELD_BACK,
    CHANGED,
    PRECEDED,
    FLAGGED,
    STARVED,
    UNWANTED,
    FATE_COUNT,
};

struct run {
    struct engine_rig *rig;
    struct nidsd_cursor input;
    struct engine_rig_segment held;
};

static void set_room(struct run *run, size_t room)
{
    struct nidsd_pool *pool = &run->rig->worker->rows.pool;
    pool->limit = room ? pool->used + room * room : 0;
}

static void send_changed(struct run *run, enum nidsd_direction direction, struct nidsd_slice piece)
{
    uint8_t bytes[UINT8_MAX];
    memcpy(bytes, piece.data, piece.length);
    size_t place = nidsd_cursor_u8(&run->input) % piece.length;
    bytes[place] = nidsd_cursor_u8(&run->input);
    engine_rig_send(run->rig, direction, nidsd_slice_of(bytes, piece.length), UINT8_MAX);
}

static void hold_back(struct run *run, enum nidsd_direction direction, struct nidsd_slice piece)
{
    struct engine_rig_end *ends = run->rig->ends;
    if (run->held.flags)
        engine_rig_segment(run->rig, run->held);
    run->held = (struct engine_rig_segment){ direction, NIDSD_TCP_ACK, ends[direction].seq,
                                             ends[!direction].seq, .payload = piece };
    ends[direction].seq += piece.length;
}

static void send_flagged(struct run *run, enum nidsd_direction direction, struct nidsd_slice piece)
{
    struct engine_rig_end *ends = run->rig->ends;
    struct engine_rig_segment segment = { direction, .ack = ends[!direction].seq,
                                          .payload = piece };
    segment.flags = nidsd_cursor_u8(&run->input);
    segment.seq = ends[direction].seq + (int8_t)nidsd_cursor_u8(&run->input);
    segment.urgent = nidsd_cursor_u8(&run->input);
    engine_rig_segment(run->rig, segment);
}

static void send_piece(struct run *run, enum nidsd_direction direction, struct nidsd_slice piece)
{
    struct engine_rig *rig = run->rig;
    switch (nidsd_cursor_u8(&run->input) % FATE_COUNT) {
    case LOST:
        rig->ends[direction].seq += piece.length;
        return;
    case UNACKNOWLEDGED:
        engine_rig_tcp(rig, direction, NIDSD_TCP_ACK, piece);
        return;
    case HELD_BACK:
        hold_back(run, direction, piece);
        return;
    case CHANGED:
        send_changed(run, direction, piece);
        return;
    case PRECEDED:
        engine_rig_send(rig, direction,
                        nidsd_cursor_take(&run->input, nidsd_min(piece.length, run->input.left)),
                        UINT8_MAX);
        break;
    case FLAGGED:
        send_flagged(run, direction, piece);
        break;
    case STARVED:
        set_room(run, nidsd_cursor_u8(&run->input));
        break;
    case UNWANTED: /* as when a reload changes the scripts */
        row_reader_want(rig->worker, nidsd_cursor_be16(&run->input) * 0x10001U);
        break;
    default:
        break;
    }
    engine_rig_send(rig, direction, piece, UINT8_MAX);
}

static void announce_transfer(struct engine_rig *rig)
{
    rig->ends[1].port = 21;
    engine_rig_connect(rig);
    engine_rig_say(rig, NIDSD_TO_CLIENT, "220 FTP\r\n");
    engine_rig_say(rig, NIDSD_TO_SERVER, "USER a\r\nPASV\r\n");
    engine_rig_say(rig, NIDSD_TO_CLIENT, "230 a\r\n227 (198,51,100,1,4,1)\r\n");
    engine_rig_say(rig, NIDSD_TO_SERVER, "RETR a\r\n");
}

/* Far cheaper than a rule set for each. */
static void set_depth(struct engine_rig *rig, uint64_t depth)
{
    for (size_t app = NIDSD_APP_FIRST; app < NIDSD_APP_COUNT; app++)
        rig->ruleset->apps.depths[app] = depth;
}

static struct engine_rig *rig_for(uint8_t choice)
{
    static struct engine_rig rigs[2 * NIDSD_COUNT_OF(settings)];
    size_t number = choice % NIDSD_COUNT_OF(rigs);
    struct engine_rig *rig = &rigs[number];
    if (!rig->worker)
        engine_rig_open(rig, number % 2 ? rules : "", settings[number / 2], NULL);
    if (rig->messages[0])
        abort();
    row_reader_want(rig->worker, UINT32_MAX);
    return rig;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct run run = { .input = nidsd_cursor_of(nidsd_slice_of(data, size)) };
    size_t service = nidsd_cursor_u8(&run.input) % NIDSD_COUNT_OF(services);
    struct engine_rig *rig = run.rig = rig_for(nidsd_cursor_u8(&run.input));
    set_depth(rig, UINT64_MAX);
    set_room(&run, 0);
    if (services[service].turns == ftp_data)
        announce_transfer(rig);
    set_depth(rig, 30 + 2 * nidsd_cursor_u8(&run.input));
    set_room(&run, nidsd_cursor_u8(&run.input));
    rig->ends[1].port = services[service].port;
    if (nidsd_cursor_u8(&run.input) != UINT8_MAX)
        engine_rig_connect(rig);
    for (const struct turn *turn = services[service].turns; turn->bytes; turn++) {
        for (struct nidsd_slice rest = nidsd_slice_of(turn->bytes, turn->length); rest.length;) {
            size_t length = nidsd_cursor_u8(&run.input);
            struct nidsd_slice piece = nidsd_slice_first(rest, length ? length : 40);
            send_piece(&run, turn->direction, piece);
            rest = nidsd_slice_after(rest, piece.length);
        }
    }
    if (size % 2)
        engine_rig_disconnect(rig);
    engine_rig_finish(rig);
    /* A block that went back to the wrong pool would take one of them below zero. */
    if (rig->worker->rows.pool.used > UINT32_MAX || rig->worker->app_pool.used > UINT32_MAX)
        abort();
    return 0;
}
