/* HTTP/1, in the encodings that mean the same to its receiver. */
#include <brotli/encode.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "tests/properties/traffic/conversation.h"

enum {
    GZIP = MAX_WBITS + 16,
    MAX_PIPELINE = 4,
};

/* A flush after the needle shows from which byte on a receiver has it. */
static struct text deflated(struct text plain, int window_bits)
{
    z_stream zlib = { 0 };
    size_t room = 2 * plain.length + 200;
    struct text packed = { round_memory(room) };
    if (deflateInit2(&zlib, (int)below(3), Z_DEFLATED, window_bits, 3, Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    zlib.next_in = plain.data;
    zlib.next_out = packed.data;
    zlib.avail_out = room;
    if (plain.mark) {
        zlib.avail_in = plain.mark;
        deflate(&zlib, Z_SYNC_FLUSH);
        packed.mark = zlib.total_out;
    }
    zlib.avail_in = plain.length - plain.mark;
    if (deflate(&zlib, Z_FINISH) != Z_STREAM_END)
        abort();
    packed.length = packed.capacity = zlib.total_out;
    deflateEnd(&zlib);
    return packed;
}

static struct text gzipped(struct text plain)
{
    struct text members = { 0 };
    size_t cut = one_in(3) ? below(plain.length + 1) : plain.length;
    add(&members, deflated(part_of(plain, 0, cut), GZIP));
    if (cut < plain.length)
        add(&members, deflated(part_of(plain, cut, plain.length), GZIP));
    return members;
}

static void add_brotli(struct text *packed, BrotliEncoderState *encoder, struct text plain,
                       BrotliEncoderOperation operation)
{
    const uint8_t *next = plain.data;
    size_t left = plain.length;
    do {
        size_t size = 0;
        if (!BrotliEncoderCompressStream(encoder, operation, &left, &next, &size, NULL, NULL))
            abort();
        const uint8_t *output = BrotliEncoderTakeOutput(encoder, &size);
        add_bytes(packed, nidsd_slice_of(output, size));
    } while (left || BrotliEncoderHasMoreOutput(encoder) ||
             (operation == BROTLI_OPERATION_FINISH && !BrotliEncoderIsFinished(encoder)));
}

static struct text brotli_of(struct text plain)
{
    struct text packed = { 0 };
    BrotliEncoderState *encoder = BrotliEncoderCreateInstance(NULL, NULL, NULL);
    BrotliEncoderSetParameter(encoder, BROTLI_PARAM_QUALITY, 0);
    if (plain.mark) {
        add_brotli(&packed, encoder, part_of(plain, 0, plain.mark), BROTLI_OPERATION_FLUSH);
        packed.mark = packed.length;
    }
    add_brotli(&packed, encoder, part_of(plain, plain.mark, plain.length), BROTLI_OPERATION_FINISH);
    BrotliEncoderDestroyInstance(encoder);
    return packed;
}

const char *compress_somehow(struct text *body)
{
    static const char *const gzip_names[] = { "gzip", "GZip", "x-gzip", "identity, gzip" };
    if (!oddly(2))
        return NULL;
    switch (below(5)) {
    case 0:
        *body = deflated(*body, one_in(2) ? MAX_WBITS : -MAX_WBITS);
        return "deflate";
    case 1:
        *body = brotli_of(*body);
        return "br";
    case 2:
        *body = gzipped(deflated(*body, MAX_WBITS));
        return "deflate,gzip";
    default:
        *body = gzipped(*body);
        return PICK(gzip_names);
    }
}

/* Normalises to /a/NAME. */
struct text disguised_path(struct text name)
{
    static const char *const starts[] = { "/./a/",        "/b/../a/", "//a//",
                                          "/a/%2e/",      "/%61%2f",  "/a\\",
                                          "/b/%2E%2e/a/", "/../a/",   "/a/b/c/../../" };
    struct text path = words(oddly(2) ? PICK(starts) : "/a/");
    size_t escapes = oddly(2) ? 1 + below(4) : 0;
    for (size_t i = 0; i < name.length; i++) {
        if (escapes && one_in(escapes))
            add_format(&path,
                       one_in(8)   ? "%%u00%02x"
                       : one_in(2) ? "%%%02x"
                                   : "%%%02X",
                       name.data[i]);
        else
            add_bytes(&path, nidsd_slice_of(&name.data[i], 1));
    }
    path.mark = name.mark;
    add_string(&path, oddly(4) ? "/b/..?c=d" : "");
    return as_a_whole(path);
}

static const char *line_end(void)
{
    return oddly(6) ? "\n" : "\r\n";
}

static void add_header(struct text *head, const char *name, struct text value)
{
    static const char *const blanks[] = { "", "  ", "\t", "\r\n ", " \r\n\t", "\n " };
    bool changes_case = oddly(3);
    for (; *name; name++) {
        bool flips = changes_case && nidsd_is_letter(*name) && one_in(2);
        add_big_endian(head, flips ? *name ^ 0x20 : *name, 1);
    }
    add_format(head, ":%s", oddly(3) ? PICK(blanks) : " ");
    add(head, value);
    add_format(head, "%s%s", oddly(8) ? " \t" : "", line_end());
}

static void add_padding(struct text *head)
{
    for (size_t count = oddly(4) ? below(4) : 0; count--;) {
        struct text filler = { 0 };
        add_filler(&filler, some_size(3000));
        add_header(head, "X-Padding", filler);
    }
}

static struct text chunked(struct text body)
{
    static const char *const extensions[] = { ";a=b", " ", ";a=\"0\"", "\t;1" };
    struct text chunks = { 0 };
    size_t most = some_size(5000);
    for (size_t at = 0; at < body.length;) {
        bool is_near = body.length < 500 || (body.mark > at && body.mark - at < 100);
        struct text chunk = part_of(body, at, some_size(is_near ? most : most + 300));
        add_format(&chunks, one_in(2) ? "%.*zx" : "%.*zX", one_in(8) ? 20 : 1, chunk.length);
        add_format(&chunks, "%s%s", one_in(6) ? PICK(extensions) : "", line_end());
        add(&chunks, chunk);
        add_string(&chunks, line_end());
        at += chunk.length;
    }
    add_format(&chunks, "0%s%s", one_in(6) ? PICK(extensions) : "", line_end());
    if (one_in(4))
        add_header(&chunks, "X-Trailer", words("a"));
    add_string(&chunks, line_end());
    return chunks;
}

/* Ends the head, and returns the body as it is sent. */
static struct text frame_body(struct text *head, struct text body, bool runs_to_close)
{
    const char *coding = compress_somehow(&body);
    if (coding)
        add_header(head, "Content-Encoding", words(coding));
    if (!runs_to_close && oddly(2)) {
        add_header(head, "Transfer-Encoding", words(one_in(4) ? "Chunked" : "chunked"));
        if (one_in(8))
            add_header(head, "Content-Length", words("1"));
        body = chunked(body);
    } else if (!runs_to_close) {
        struct text length = { 0 };
        add_format(&length, "%.*zu", oddly(8) ? 24 : 1, body.length);
        add_header(head, "Content-Length", length);
    }
    add_string(head, line_end());
    return body;
}

static struct text form_with_upload(struct text *head)
{
    enum {
        FORM_OVERHEAD = 300
    };
    struct body_limits limits = planting.limits.bodies[CLIENT];
    limits.limit -= FORM_OVERHEAD;
    add_header(head, "Content-Type",
               words(oddly(2) ? "Multipart/Form-Data;Boundary=\"xyz\""
                              : "multipart/form-data; boundary=xyz"));
    struct text form =
        words("--xyz\r\nContent-Disposition: form-data; name=a\r\n\r\nb\r\n--xyz\r\n");
    struct text part = words("Content-Disposition: form-data; name=\"f\"; filename=\"");
    add(&part, needle(IN_UPLOAD_NAME, SHORT_SPAN));
    add_string(&part, "\"\r\n\r\n");
    add(&form, as_a_whole(part));
    add(&form, body_with(IN_UPLOAD, limits));
    add_string(&form, "\r\n--xyz--\r\n");
    return form;
}

static struct text request_body(struct text *head)
{
    static const enum place places[] = { IN_REQUEST_BODY, IN_BODY_OF_POST, IN_UPLOAD };
    if (one_in(3))
        return form_with_upload(head);
    if (oddly(6))
        add_header(head, "Content-Type", words("application/octet-stream; boundary=xyz"));
    return body_with(PICK(places), planting.limits.bodies[CLIENT]);
}

static struct text request_head(const char *method)
{
    struct text head = { 0 };
    struct text host = needle(IN_HOST, SHORT_SPAN);
    add_format(&head, "%s%s%s", oddly(12) ? "\r\n" : "", method, oddly(8) ? " \t " : " ");
    if (oddly(6)) {
        add_string(&head, "http://");
        add(&head, host);
    }
    add(&head, disguised_path(needle(IN_URI, SHORT_SPAN)));
    add_format(&head, "%sHTTP/1.1%s", oddly(8) ? "  " : " ", line_end());
    add_padding(&head);
    for (size_t i = 0; i < host.length; i++)
        host.data[i] ^= nidsd_is_letter(host.data[i]) && oddly(8) ? 0x20 : 0;
    add_string(&host, oddly(4) ? ":80" : "");
    add_header(&head, "Host", host);
    add_header(&head, "User-Agent", needle(IN_USER_AGENT, 500));
    if (oddly(4))
        add_header(&head, "Cookie", words("a=b"));
    add_header(&head, "Cookie", needle(IN_COOKIE, SHORT_SPAN));
    add_header(&head, "X-Any", needle(IN_HEADERS, 3000));
    add_header(&head, "X-Stream", needle(IN_HTTP_STREAM, planting.limits.look_back));
    add_header(&head, "X-Mixed", needle(IN_STREAM_OF_REQUEST, planting.limits.look_back));
    add_padding(&head);
    return head;
}

static void say_request(struct conversation *conversation, const char *method, bool may_wait)
{
    struct text head = request_head(method);
    if (strcmp(method, "POST") != 0) {
        add_string(&head, line_end());
        say(conversation, CLIENT, as_a_whole(head));
        return;
    }
    bool waits = may_wait && oddly(3);
    if (waits)
        add_header(&head, "Expect", words("100-continue"));
    struct text body = frame_body(&head, request_body(&head), false);
    say(conversation, CLIENT, as_a_whole(head));
    if (waits)
        say(conversation, SERVER, words("HTTP/1.1 100 Continue\r\n\r\n"));
    say(conversation, CLIENT, body);
}

static void say_response(struct conversation *conversation, const char *method, bool is_last)
{
    static const char *const interim[] = { "HTTP/1.1 100 Continue\r\n\r\n",
                                           "HTTP/1.1 102 Processing\r\n\r\n",
                                           "HTTP/1.1 103 Early Hints\r\nLink: </b>\r\n\r\n" };
    static const enum place places[] = { IN_RESPONSE_BODY, IN_DOWNLOAD, IN_DOWNLOAD_AFTER_BIT,
                                         IN_ANSWER_TO_REQUEST };
    if (oddly(8))
        say(conversation, SERVER, words(PICK(interim)));
    struct text head = { 0 };
    add_format(&head, "HTTP/1.1 200%s%s", oddly(8) ? "" : " OK", line_end());
    add_padding(&head);
    add_header(&head, "Location", needle(IN_LOCATION, 500));
    if (strcmp(method, "HEAD") == 0) {
        conversation->needs_both_ways = true;
        add_string(&head, "Content-Length: 9\r\n\r\n");
        say(conversation, SERVER, as_a_whole(head));
        return;
    }
    enum place place = places[below(NIDSD_COUNT_OF(places) - (strcmp(method, "POST") != 0))];
    struct text body = body_with(place, planting.limits.bodies[SERVER]);
    body = frame_body(&head, body, is_last && oddly(4));
    say(conversation, SERVER, as_a_whole(head));
    say(conversation, SERVER, body);
}

void talk_http(struct conversation *conversation)
{
    static const char *const methods[] = { "GET", "POST", "POST", "POST", "HEAD" };
    conversation->port = one_in(2) ? 80 : 8123;
    if (planting.target == IN_SERVER_NAME || planting.target == IN_CERTIFICATE) {
        say(conversation, CLIENT, words("CONNECT a:443 HTTP/1.1\r\nHost: a:443\r\n\r\n"));
        say(conversation, SERVER, words("HTTP/1.1 200 Connection established\r\n\r\n"));
        conversation->needs_both_ways = true;
        talk_tls(conversation);
        return;
    }
    for (size_t batches = 1 + below(2); batches--;) {
        const char *asked[MAX_PIPELINE];
        size_t count = one_in(2) ? 1 : 1 + below(MAX_PIPELINE);
        for (size_t i = 0; i < count; i++) {
            asked[i] = PICK(methods);
            say_request(conversation, asked[i], i == 0);
        }
        for (size_t i = 0; i < count; i++)
            say_response(conversation, asked[i], batches == 0 && i + 1 == count);
    }
}
