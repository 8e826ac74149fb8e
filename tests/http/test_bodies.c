/* Compression, limits and uploaded files. */
#include <brotli/encode.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "proto/http/transaction.h"
#include "tests/http/conversation.h"

#define TEXT "wise text, some text, and yet more text"

enum wrapping {
    RAW = -MAX_WBITS,
    ZLIB = MAX_WBITS,
    GZIP = MAX_WBITS + 16,
    BROTLI = 0,
};

enum {
    ROOM = 64 * 1024,
    HUGE = 8 << 20
};

static struct nidsd_arena packed_bodies;

static struct nidsd_slice pack(enum wrapping wrapping, struct nidsd_slice plain)
{
    uint8_t *out = nidsd_arena_take(&packed_bodies, ROOM);
    size_t length = ROOM;
    if (wrapping == BROTLI) {
        assert_true(BrotliEncoderCompress(5, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC,
                                          plain.length, plain.data, &length, out));
        return nidsd_slice_of(out, length);
    }
    z_stream zlib = { plain.data, plain.length, .next_out = out, .avail_out = ROOM };
    assert_int_equal(deflateInit2(&zlib, 6, Z_DEFLATED, wrapping, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    return nidsd_slice_of(out, ROOM - zlib.avail_out);
}

static struct nidsd_slice pack_zeros(void)
{
    uint8_t *zeros = calloc(1, HUGE);
    struct nidsd_slice packed = pack(GZIP, nidsd_slice_of(zeros, HUGE));
    free(zeros);
    return packed;
}

static void exchange(const char *coding, struct nidsd_slice body, size_t step)
{
    client_sends("POST / HTTP/1.1\r\nContent-Encoding: %s\r\nContent-Length: %zu\r\n\r\n", coding,
                 body.length);
    send_in_steps(NIDSD_TO_SERVER, body, step);
    server_sends("HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nContent-Length: %zu\r\n\r\n", coding,
                 body.length);
    send_in_steps(NIDSD_TO_CLIENT, body, step);
}

static const struct nidsd_body *response_body(void)
{
    return &nidsd_http_response(nidsd_http_tx_of(rig.app.first))->body;
}

static void undoes_each_coding_however_it_is_cut(void **state)
{
    struct nidsd_slice text = nidsd_slice_text(TEXT);
    const struct {
        const char *coding;
        struct nidsd_slice body;
    } cases[] = {
        { "gzip", pack(GZIP, text) },
        { "X-GZIP", pack(ZLIB, text) },
        { "deflate", pack(RAW, text) },
        { "deflate", pack(ZLIB, text) },
        { "deflate", pack(GZIP, text) },
        { "br", pack(BROTLI, text) },
        { "deflate, br", pack(BROTLI, pack(RAW, text)) },
        { "br,gzip", pack(GZIP, pack(BROTLI, text)) },
        { "gzip, gzip", pack(GZIP, text) },
        { "gzip", text },
        { "identity", text },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        for (size_t step = 1; step <= cases[i].body.length; step++) {
            reconnect();
            exchange(cases[i].coding, cases[i].body, step);
            assert_string_equal(request_field(0, "http.request_body"), TEXT);
            assert_string_equal(request_field(0, "file.data"), TEXT);
            assert_string_equal(response_field(0, "http.response_body"), TEXT);
        }
    }
}

static void passes_text_that_begins_like_deflate(void **state)
{
    exchange("gzip", nidsd_slice_text("{\"a\":\"bcdefghijklmnop\"}"), ROOM);
    assert_string_equal(response_field(0, "file.data"), "{\"a\":\"bcdefghijklmnop\"}");
}

static void reports_an_odd_coding(void **state)
{
    server_sends("HTTP/1.1 200 OK\r\nContent-Encoding: identity\r\nContent-Length: 1\r\n\r\na"
                 "HTTP/1.1 200 OK\r\nContent-Encoding: UTF-8\r\nContent-Length: 1\r\n\r\nb");
    assert_false(raised(0, "abnormal_ce_header"));
    assert_true(raised(1, "abnormal_ce_header"));
}

static void ignores_a_wrong_checksum(void **state)
{
    struct nidsd_slice body = pack(GZIP, nidsd_slice_text(TEXT));
    ((uint8_t *)body.data)[body.length - 6] ^= 1;
    exchange("gzip", body, ROOM);
    assert_string_equal(response_field(0, "file.data"), TEXT);
}

static void undoes_no_more_layers_than_allowed(void **state)
{
    configure("response-body-decompress-layer-limit", "1");
    struct nidsd_slice inner = pack(GZIP, nidsd_slice_text(TEXT));
    exchange("gzip, gzip", pack(GZIP, inner), ROOM);
    assert_true(nidsd_slice_equal(nidsd_bytes_slice(&response_body()->bytes), inner));
    assert_true(raised(0, "too_many_encoding_layers"));
}

static void stops_at_the_limit(void **state)
{
    configure("request-body-limit", "4");
    configure("response-body-limit", "9");
    exchange("gzip", pack(GZIP, nidsd_slice_text(TEXT)), 7);
    client_sends(GET);
    assert_string_equal(request_field(0, "http.request_body"), "wise");
    assert_string_equal(response_field(0, "file.data"), "wise text");
    assert_string_equal(request_field(1, "http.uri"), "/x");
}

static void stops_a_bomb(void **state)
{
    struct nidsd_slice bomb = pack(GZIP, pack_zeros());
    exchange("gzip, gzip", bomb, ROOM);
    assert_true(raised(0, "compression_bomb"));
    assert_int_equal(response_body()->size, 100 * 1024);

    reconnect();
    configure("response-body-limit", "0");
    exchange("gzip, gzip", bomb, ROOM);
    assert_in_range(response_body()->size, 1000 * 1000, 1 << 20);
}

static void keeps_no_body_that_no_rule_wants(void **state)
{
    rig.parser.wanted = (struct nidsd_wanted){ 0 };
    struct nidsd_slice body = pack_zeros();
    server_sends("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n");
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, body);
    assert_int_equal(response_body()->size, 0);
    assert_true(rig.pool.used - rig.unconsumed[NIDSD_TO_CLIENT].capacity < 4096);
}

static void survives_any_memory_cap(void **state)
{
    struct nidsd_slice body = pack(BROTLI, pack(GZIP, nidsd_slice_text(TEXT)));
    for (size_t cap = 2048; cap < 128 * 1024; cap += 512) {
        reconnect();
        for (int direction = 0; direction < 2; direction++)
            nidsd_bytes_reserve(&rig.pool, &rig.unconsumed[direction], 256);
        rig.pool.limit = cap;
        exchange("gzip, br", body, ROOM);
        if (!(rig.parser.requests & NIDSD_PARSER_NO_MEMORY))
            assert_string_equal(response_field(0, "file.data"), TEXT);
    }
    assert_false(rig.parser.requests & NIDSD_PARSER_NO_MEMORY);
}

static const char *upload(const char *field, uint32_t index)
{
    const char *value = protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, field, index);
    return value ? value : ABSENT;
}

static void finds_the_files_of_a_form_however_it_is_cut(void **state)
{
    static const char form[] =
        "--XY\r\nContent-Disposition: form-data; name=\"filename\"\r\n\r\nvalue\r\n"
        "--XY\r\nContent-Disposition: form-data; name=\"a;b\"; filename=\"a\\\"b.txt\"\r\n\r\n"
        "one\r\n--X\r\r\n\n-\r\n"
        "--XY\ncontent-disposition: form-data;\n filename=two\n\n--second\n"
        "--XY\r\nContent-Disposition: form-data; filename=\"empty\"\r\n\r\n\r\n"
        "--XY--\r\nContent-Disposition: form-data; filename=\"late\"\r\n\r\n";
    for (size_t step = 1; step < sizeof(form); step++) {
        reconnect();
        client_sends("POST / HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=\"XY\"\r\n"
                     "Content-Length: %zu\r\n\r\n",
                     strlen(form));
        send_in_steps(NIDSD_TO_SERVER, nidsd_slice_text(form), step);
        assert_string_equal(request_field(0, "http.request_body"), form);
        assert_string_equal(upload("file.name", 0), "a\"b.txt");
        assert_string_equal(upload("file.data", 0), "one\r\n--X\r\r\n\n-");
        assert_string_equal(upload("file.name", 1), "two");
        assert_string_equal(upload("file.data", 1), "--second");
        assert_string_equal(upload("file.data", 2), "");
        assert_string_equal(upload("file.data", 3), ABSENT);
    }
}

static void names_files(void **state)
{
    client_sends("PUT /a/../b%%2etxt?q HTTP/1.1\r\nContent-Length: 1\r\n\r\nx"
                 "GET / HTTP/1.1\r\nContent-Length: 1\r\n\r\ny");
    server_sends(OK "HTTP/1.1 200 OK\r\n"
                    "Content-Disposition: attachment; filename=\"c d.exe\"; size=1\r\n\r\nz");
    assert_string_equal(request_field(0, "file.name"), "/b.txt");
    assert_string_equal(response_field(0, "file.name"), "/b.txt");
    assert_string_equal(request_field(1, "http.request_body"), "y");
    assert_string_equal(request_field(1, "file.data"), ABSENT);
    assert_string_equal(response_field(1, "file.name"), "c d.exe");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HTTP_TEST(undoes_each_coding_however_it_is_cut),
        HTTP_TEST(passes_text_that_begins_like_deflate),
        HTTP_TEST(reports_an_odd_coding),
        HTTP_TEST(ignores_a_wrong_checksum),
        HTTP_TEST(undoes_no_more_layers_than_allowed),
        HTTP_TEST(stops_at_the_limit),
        HTTP_TEST(stops_a_bomb),
        HTTP_TEST(keeps_no_body_that_no_rule_wants),
        HTTP_TEST(survives_any_memory_cap),
        HTTP_TEST(finds_the_files_of_a_form_however_it_is_cut),
        HTTP_TEST(names_files),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nidsd_arena_release(&packed_bodies);
    return failures;
}
