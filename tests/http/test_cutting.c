/* However a conversation is cut into segments, rules and logs see the same. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/http/conversation.h"

static const char requests[] =
    "GET /a/../b%41?c HTTP/1.1\r\nHost: A.example\r\nCookie: a\r\nX: 1\r\n\t2\r\ncookie: b\r\n\r\n"
    "POST /form HTTP/1.1\nHost: a\nExpect: 100-continue\nContent-Length: 9\n\nGET \r\n\r\n.\r\n"
    "HEAD /head HTTP/1.0\r\n\r\n"
    "PUT /put HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
    "3;x\r\nabc\r\n10\r\n0123456789abcdef\r\n0\r\nUser-Agent: late\r\n\r\n"
    "GET /cached HTTP/1.1\r\nHost: a\r\n\r\n"
    "GET /last HTTP/1.1\r\nHost: a\r\n\r\n";

static const char responses[] =
    "HTTP/1.1 200 OK\r\nSet-Cookie: a\r\nContent-Length: 8\r\n\r\nHTTP/1.1"
    "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 201 Created\rContent-Length: 0\r\r\n"
    "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n"
    "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nab\n0\n\n"
    "HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n"
    "HTTP/1.0 200 OK\r\nServer: s\r\n\r\nuntil\r\nthe end";

static void print_fields(FILE *out, uint64_t tx, enum nidsd_direction direction)
{
    for (size_t i = 0; i < nidsd_protocol_http.field_count; i++) {
        struct nidsd_slice names = nidsd_slice_text(nidsd_protocol_http.fields[i].names);
        const char *name = nidsd_arena_text(&rig.scratch, nidsd_slice_split(&names, '|'));
        const char *value;
        for (uint32_t n = 0; (value = protocol_rig_field(&rig, tx, direction, name, n)); n++)
            fprintf(out, "%s=%s\n", name, value);
    }
}

/* Ends the connection, and returns all that it showed, for the caller to free. */
static char *everything_seen(void)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    both_finish();
    assert_int_equal(rig.app.open, 6);
    for (const struct nidsd_tx *tx = rig.app.first; tx; tx = tx->next) {
        print_fields(out, tx->id, NIDSD_TO_SERVER);
        print_fields(out, tx->id, NIDSD_TO_CLIENT);
        fprintf(out, "%s %jx\n", protocol_rig_describe(&rig, tx->id, NULL), tx->events[0]);
    }
    fclose(out);
    reconnect();
    return text;
}

static void send_in_two(enum nidsd_direction direction, const char *text, size_t cut)
{
    protocol_rig_send(&rig, direction, nidsd_slice_first(nidsd_slice_text(text), cut));
    protocol_rig_send(&rig, direction, nidsd_slice_after(nidsd_slice_text(text), cut));
}

static void assert_same(const char *expected)
{
    char *seen = everything_seen();
    assert_string_equal(seen, expected);
    free(seen);
}

static void any_cutting_gives_the_same(void **state)
{
    client_sends("%s", requests);
    server_sends("%s", responses);
    char *whole = everything_seen();
    assert_non_null(strstr(whole, "file.data=until\r\nthe end\n"));

    for (size_t size = 1; size < nidsd_max(sizeof(requests), sizeof(responses)); size++) {
        send_in_two(NIDSD_TO_SERVER, requests, size);
        send_in_two(NIDSD_TO_CLIENT, responses, size);
        assert_same(whole);
        send_in_steps(NIDSD_TO_SERVER, nidsd_slice_text(requests), size);
        send_in_steps(NIDSD_TO_CLIENT, nidsd_slice_text(responses), size);
        assert_same(whole);
    }
    free(whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = { HTTP_TEST(any_cutting_gives_the_same) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
