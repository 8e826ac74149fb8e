/* Conversations in the world's words, cut, reordered, repeated and lost at random. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "tests/properties/plain/world.h"
#include "tests/support/headers.h"
#include "tests/tls/builder.h"

enum {
    LINKTYPE_RAW = 101,
    LONGEST_PAYLOAD = 1400,
    LONGEST_NAME = 60,
    MOST_SEGMENTS = 12, /* of one message, roughly */
};

struct talk {
    struct world *world;
    frame_taker *take;
    void *user;
    uint64_t time_ns;
    struct path path; /* of side 0, the client */
    uint32_t seqs[2];
    unsigned mishaps; /* one segment in so many is lost, late or repeated */

    FILE *out; /* of the message in hand */
    char *text;
    size_t size;
};

static bool one_in(struct talk *talk, unsigned count)
{
    return world_one_in(talk->world, count);
}

static unsigned below(struct talk *talk, unsigned bound)
{
    return world_below(talk->world, bound);
}

static struct path path_of(const struct talk *talk, size_t side)
{
    return side ? path_back(talk->path) : talk->path;
}

static void send_ip(struct talk *talk, size_t side, uint8_t protocol, struct nidsd_slice head,
                    struct nidsd_slice payload)
{
    uint8_t bytes[2 * HEADER_ROOM + LONGEST_PAYLOAD];
    struct path path = path_of(talk, side);
    struct ip_header header = { protocol, .ttl = side ? 50 : 64 };
    uint8_t *out = put_ip_header(bytes, &path, header, head.length + payload.length);
    out = put_bytes(put_bytes(out, head), payload);
    talk->time_ns += 100000;
    talk->take(talk->user, (struct nidsd_frame){ bytes, out - bytes, out - bytes, talk->time_ns,
                                                 .link_type = LINKTYPE_RAW });
}

static void send_udp(struct talk *talk, size_t side, struct nidsd_slice payload)
{
    uint8_t head[HEADER_ROOM];
    payload = nidsd_slice_first(payload, LONGEST_PAYLOAD);
    struct path path = path_of(talk, side);
    uint8_t *end = put_udp_header(head, &path, payload);
    send_ip(talk, side, IPPROTO_UDP, nidsd_slice_of(head, end - head), payload);
}

static void send_tcp(struct talk *talk, size_t side, uint8_t flags, uint32_t seq,
                     struct nidsd_slice payload)
{
    uint8_t head[HEADER_ROOM];
    struct path path = path_of(talk, side);
    uint32_t ack = flags & NIDSD_TCP_ACK ? talk->seqs[!side] : 0;
    uint8_t *end =
        put_tcp_header(head, &path, (struct tcp_header){ flags, seq, ack, UINT16_MAX }, payload);
    send_ip(talk, side, IPPROTO_TCP, nidsd_slice_of(head, end - head), payload);
}

static void send_flags(struct talk *talk, size_t side, uint8_t flags)
{
    send_tcp(talk, side, flags, talk->seqs[side], nidsd_slice_text(""));
    talk->seqs[side] += !!(flags & (NIDSD_TCP_SYN | NIDSD_TCP_FIN));
}

static void send_stream(struct talk *talk, size_t side, struct nidsd_slice data)
{
    const uint8_t flags = NIDSD_TCP_ACK | NIDSD_TCP_PSH;
    size_t usual = one_in(talk, 2) ? LONGEST_PAYLOAD : 1 + data.length / (1 + below(talk, 8));
    unsigned ack_every = 1 + below(talk, MOST_SEGMENTS / 3);
    while (data.length) {
        size_t size = nidsd_min(1 + below(talk, 2 * usual), LONGEST_PAYLOAD);
        struct nidsd_slice piece = nidsd_slice_first(data, size);
        struct nidsd_slice next = nidsd_slice_first(nidsd_slice_after(data, size), size);
        unsigned mishap = one_in(talk, talk->mishaps) ? 1 + below(talk, 4) : 0;
        if (mishap >= 3 && next.length)
            send_tcp(talk, side, flags, talk->seqs[side] + piece.length, next);
        for (unsigned copies = mishap == 1 ? 0 : 1 + (mishap == 2); copies; copies--)
            send_tcp(talk, side, flags, talk->seqs[side], piece);
        talk->seqs[side] += piece.length;
        data = nidsd_slice_after(data, size);
        if (one_in(talk, ack_every))
            send_flags(talk, !side, NIDSD_TCP_ACK);
    }
}

/* Now and then a word has a letter in the other case, or lacks its end. */
static void write_words(struct talk *talk, unsigned most, bool printable)
{
    for (unsigned count = 1 + below(talk, most); count; count--) {
        struct nidsd_slice word = world_word(talk->world, printable);
        size_t flipped = one_in(talk, 8) ? below(talk, word.length) : SIZE_MAX;
        word.length -= word.length > 1 && one_in(talk, 10);
        for (size_t i = 0; i < word.length; i++) {
            bool flips = i == flipped && nidsd_is_letter(word.data[i]);
            fputc(word.data[i] ^ (flips ? 0x20 : 0), talk->out);
        }
    }
}

static void write_bulk(struct talk *talk)
{
    write_words(talk, (unsigned[]){ 2, 12, 80, 400 }[below(talk, 4)], false);
}

/* Each @ stands for a few printable words, and # for many of any kind. */
static void write_text(struct talk *talk, const char *model)
{
    for (; *model; model++) {
        if (*model == '@')
            write_words(talk, one_in(talk, 20) ? 60 : 4, true);
        else if (*model == '#')
            write_bulk(talk);
        else
            fputc(*model, talk->out);
    }
}

/* What has been written since the last call. It lasts until the conversation ends. */
static struct nidsd_slice take_text(struct talk *talk)
{
    fflush(talk->out);
    struct nidsd_slice text = JOIN(nidsd_slice_of(talk->text, ftell(talk->out)));
    rewind(talk->out);
    return text;
}

static struct nidsd_slice make_text(struct talk *talk, const char *model)
{
    write_text(talk, model);
    return take_text(talk);
}

static void say(struct talk *talk, size_t side, const char *model)
{
    send_stream(talk, side, make_text(talk, model));
}

static struct nidsd_slice http_message(struct talk *talk, const char *head, bool has_body)
{
    struct nidsd_slice body = make_text(talk, has_body ? "#" : "");
    bool chunked = has_body && one_in(talk, 3);
    write_text(talk, head);
    write_text(talk, one_in(talk, 2) ? "Cookie: @\r\n" : "");
    if (chunked)
        fprintf(talk->out, "Transfer-Encoding: chunked\r\n\r\n%zx\r\n", body.length);
    else
        fprintf(talk->out, "Content-Length: %zu\r\n\r\n", body.length);
    struct nidsd_slice start = take_text(talk);
    const char *end = one_in(talk, 2) ? "\r\n0\r\n\r\n" : "\r\n0\r\nCookie: @\r\nY: @\r\n\r\n";
    return JOIN(start, body, make_text(talk, chunked ? end : ""));
}

static struct nidsd_slice http_request(struct talk *talk)
{
    unsigned kind = below(talk, 8);
    if (kind == 0)
        return http_message(talk, "GET /@ HTTP/1.1\r\nUser-Agent: @\r\n", false);
    if (kind < 4)
        return http_message(talk, "GET /@?@ HTTP/1.1\r\nHost: @\r\nUser-Agent: @\r\n", false);
    if (kind < 7)
        return http_message(talk, "POST /@ HTTP/1.1\r\nHost: @\r\nX: @\r\n", true);
    struct nidsd_slice form =
        make_text(talk, "--b\r\nContent-Disposition: form-data; name=\"a\"; filename=\"@\"\r\n\r\n"
                        "#\r\n--b\r\nContent-Disposition: form-data; name=\"b\"; filename=\"@\"\r\n"
                        "\r\n#\r\n--b--\r\n");
    write_text(talk, "POST /@ HTTP/1.1\r\nHost: @\r\n"
                     "Content-Type: multipart/form-data; boundary=b\r\n");
    fprintf(talk->out, "Content-Length: %zu\r\n\r\n", form.length);
    return JOIN(take_text(talk), form);
}

static void talk_http(struct talk *talk)
{
    for (unsigned rounds = 1 + below(talk, 2); rounds; rounds--) {
        struct nidsd_slice sides[2] = { 0 };
        for (unsigned pipelined = 1 + one_in(talk, 4); pipelined; pipelined--) {
            sides[0] = JOIN(sides[0], http_request(talk));
            sides[1] = JOIN(sides[1], http_message(talk, "HTTP/1.1 200 @\r\nServer: @\r\n", true));
        }
        send_stream(talk, 0, sides[0]);
        send_stream(talk, 1, sides[1]);
    }
}

static struct nidsd_slice make_name(struct talk *talk)
{
    return nidsd_slice_first(make_text(talk, "@"), LONGEST_NAME);
}

static void talk_tls(struct talk *talk)
{
    struct nidsd_slice name = JOIN(make_name(talk), nidsd_slice_of("", 1));
    struct nidsd_slice extension = tls_server_name(nidsd_slice_chars(name));
    send_stream(talk, 0, tls_record(22, tls_client_hello("", extension)));
    send_stream(
        talk, 1,
        tls_record(22, JOIN(tls_server_hello("", BYTES("")), tls_chain(nidsd_slice_chars(name)))));
    for (size_t side = 0; side < 2; side++)
        send_stream(talk, side, tls_record(23, make_text(talk, "#")));
}

static void talk_smtp(struct talk *talk)
{
    static const char *const lines[] = {
        "220 @ ESMTP\r\n", "EHLO @\r\n", "250 @\r\n", "MAIL FROM:<@>\r\n", "250 @\r\n",
        "RCPT TO:<@>\r\n", "250 @\r\n",  "DATA\r\n",  "354 @\r\n",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(lines); i++)
        say(talk, i % 2 == 0, lines[i]);
    write_text(talk, "Subject: @\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n");
    for (unsigned files = 1 + below(talk, 3); files; files--)
        write_text(talk, "--b\r\nContent-Disposition: attachment; filename=\"@\"\r\n\r\n#\r\n");
    say(talk, 0, "--b--\r\n.\r\n");
    say(talk, 1, "250 @\r\n");
}

static void talk_lines(struct talk *talk)
{
    bool is_ssh = one_in(talk, 2);
    say(talk, 1, is_ssh ? "SSH-2.0-@\r\n" : "220 FTP @\r\n");
    say(talk, 0, is_ssh ? "SSH-2.0-@\r\n" : "USER @\r\n");
    say(talk, 1, is_ssh ? "#" : "331 @\r\n");
    say(talk, 0, is_ssh ? "#" : "PASS @\r\n");
}

static void talk_raw(struct talk *talk)
{
    for (unsigned count = 1 + below(talk, 5); count; count--)
        say(talk, below(talk, 2), "#");
}

static void open_connection(struct talk *talk)
{
    struct nidsd_slice early = make_text(talk, one_in(talk, 10) ? "@" : "");
    send_tcp(talk, 0, NIDSD_TCP_SYN, talk->seqs[0], early);
    talk->seqs[0] += 1 + early.length;
    send_flags(talk, 1, NIDSD_TCP_SYN | NIDSD_TCP_ACK);
    send_flags(talk, 0, NIDSD_TCP_ACK);
}

static void talk_over_tcp(struct talk *talk)
{
    static void (*const kinds[])(struct talk *) = { talk_http,  talk_http, talk_http,
                                                    talk_http,  talk_tls,  talk_smtp,
                                                    talk_lines, talk_raw,  talk_raw };
    if (!one_in(talk, 10))
        open_connection(talk);
    kinds[below(talk, NIDSD_COUNT_OF(kinds))](talk);
    unsigned ending = below(talk, 4);
    if (ending == 0)
        send_flags(talk, below(talk, 2), NIDSD_TCP_RST | NIDSD_TCP_ACK);
    if (ending < 2)
        return;
    send_flags(talk, 0, NIDSD_TCP_FIN | NIDSD_TCP_ACK);
    send_flags(talk, 1, NIDSD_TCP_FIN | NIDSD_TCP_ACK);
    send_flags(talk, 0, NIDSD_TCP_ACK);
}

static void talk_dns(struct talk *talk)
{
    talk->path.ports[1] = 53;
    for (unsigned count = 1 + below(talk, 4); count; count--) {
        struct nidsd_slice question = JOIN(tls_vector(1, make_name(talk)), BYTES("\0\0\1\0\1"));
        send_udp(talk, 0, JOIN(BYTES("\0\1\1\0\0\1\0\0\0\0\0\0"), question));
        send_udp(talk, 1,
                 JOIN(BYTES("\0\1\x81\x80\0\1\0\1\0\0\0\0"), question,
                      tls_vector(1, make_name(talk)), BYTES("\0\0\1\0\1\0\0\0\1\0\4qzqz")));
    }
}

static void talk_datagrams(struct talk *talk)
{
    bool pings = one_in(talk, 3);
    for (unsigned count = 1 + below(talk, 6); count; count--) {
        size_t side = below(talk, 2);
        struct nidsd_slice payload = nidsd_slice_first(make_text(talk, "#"), LONGEST_PAYLOAD);
        const uint8_t echo[8] = { talk->path.ipv6 ? 128 + side : 8 * !side };
        if (pings)
            send_ip(talk, side, talk->path.ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP,
                    nidsd_slice_of(echo, sizeof(echo)), payload);
        else
            send_udp(talk, side, payload);
    }
}

void random_conversation(struct world *world, unsigned number, frame_taker *take, void *user)
{
    struct talk talk = { world, take, user, (1700000000 + number) * NIDSD_NS_PER_SECOND };
    talk.path.ipv6 = one_in(&talk, 5);
    talk.mishaps = one_in(&talk, 3) ? 6 : UINT32_MAX;
    for (size_t side = 0; side < 2; side++) {
        unsigned host = talk.path.ipv6
                            ? WORLD_IPV4_HOSTS + below(&talk, WORLD_HOSTS - WORLD_IPV4_HOSTS)
                            : below(&talk, WORLD_IPV4_HOSTS);
        inet_pton(talk.path.ipv6 ? AF_INET6 : AF_INET, world_hosts[host],
                  talk.path.addresses[side]);
        talk.seqs[side] = below(&talk, UINT32_MAX);
    }
    talk.path.ports[0] = 2000 + number;
    talk.path.ports[1] = world_ports[below(&talk, WORLD_PORTS)];
    talk.out = open_memstream(&talk.text, &talk.size);
    if (!talk.out)
        abort();
    unsigned kind = below(&talk, 8);
    if (kind == 0)
        talk_dns(&talk);
    else if (kind == 1)
        talk_datagrams(&talk);
    else
        talk_over_tcp(&talk);
    fclose(talk.out);
    free(talk.text);
    tls_builder_release(NULL);
}
