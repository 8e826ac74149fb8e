/* Rules of every shape that the plan treats in a way of its own. A few do not load. */
#include <stdlib.h>

#include "tests/properties/plain/world.h"

struct writer {
    struct world *world;
    FILE *out;
    enum nidsd_dialect dialect;
    unsigned acting; /* one rule in so many passes or blocks */
    bool printable;  /* of the buffer in hand */
    unsigned values; /* that the rule has extracted */
};

/* Buffers that can be tested together, in each dialect. Snort 2's follow their content. */
struct family {
    const char *protocol;
    const char *service;
    const char *flow;
    const char *buffers[NIDSD_DIALECT_COUNT];
};

static const struct family families[] = {
    { "http",
      "http",
      "to_server",
      { "http.uri|http.uri|http.uri.raw|http.host|http.header|http.user_agent|http.cookie|"
        "http.request_header|http.request_body|http.request_body|file.data|file.name",
        "http_uri|http_raw_uri|http_header|http_cookie|http_client_body",
        "http_uri|http_uri:path|http_raw_uri|http_header|http_header:field user-agent|"
        "http_cookie|http_client_body" } },
    { "http",
      "http",
      "to_client",
      { "http.stat_msg|http.header|http.server|http.response_header|http.response_body|file.data|"
        "file.data",
        "http_stat_msg|http_header|file_data",
        "http_stat_msg|http_header|http_uri|http_raw_body|file_data" } },
    { "dns", NULL, NULL, { "dns.query|dns.queries.rrname|dns.answers.rrname" } },
    { "tls", NULL, NULL, { "tls.sni|tls.cert_subject" } },
    { "ssh", NULL, NULL, { "ssh.software" } },
    { "ftp", NULL, NULL, { "ftp.command_data|ftp.reply" } },
    { "smtp",
      "smtp",
      "to_server",
      { "smtp.helo|smtp.rcpt_to|email.subject|file.name|file.data|file.data", "file_data",
        "file_data" } },
};

static bool one_in(struct writer *writer, unsigned count)
{
    return world_one_in(writer->world, count);
}

static unsigned below(struct writer *writer, unsigned bound)
{
    return world_below(writer->world, bound);
}

static void choose(struct writer *writer, const char *choices)
{
    world_write_choice(writer->world, writer->out, choices);
}

static void write_host(struct writer *writer)
{
    fputs(world_hosts[below(writer, WORLD_HOSTS)], writer->out);
}

/* A list with an address of its own is one that few rules share. */
static void write_addresses(struct writer *writer)
{
    unsigned kind = below(writer, 16);
    if (kind < 10) {
        fputs("any", writer->out);
    } else if (kind < 13) {
        choose(writer, "$HOME_NET|$EXTERNAL_NET|[10.0.0.0/8,!10.0.0.2]|![10.0.0.1,fd00::1]|"
                       "10.0.0.0/20|2001:db8::/32|0.0.0.0/0|::/0|::/64|10.0.0.2-198.51.100.0");
    } else {
        fputs(one_in(writer, 4) ? "![" : "[", writer->out);
        for (unsigned count = 1 + below(writer, 4); count; count--) {
            write_host(writer);
            fputc(',', writer->out);
        }
        if (one_in(writer, 4))
            choose(writer,
                   "10.0.0.0/24,|10.0.16.0/20,|10.0.0.0/8,|2001:db8::/64,|::/64,0.0.0.0/4,");
        fprintf(writer->out, "100.64.0.%u]", below(writer, 256));
    }
}

static void write_ports(struct writer *writer)
{
    unsigned port = world_ports[below(writer, WORLD_PORTS)];
    unsigned other = world_ports[below(writer, WORLD_PORTS)];
    unsigned kind = below(writer, 24);
    if (kind == 0)
        fprintf(writer->out, "!%u", port);
    else if (kind == 1)
        fprintf(writer->out, one_in(writer, 2) ? "%u:" : ":%u", port);
    else if (kind == 2)
        fprintf(writer->out, "[%u,%u,80]", port, other);
    else if (kind == 3)
        fprintf(writer->out, "[1:%u,!%u]", port, other);
    else
        fputs("any", writer->out);
}

static void write_header(struct writer *writer, struct nidsd_slice protocol, const char *arrow)
{
    if (one_in(writer, writer->acting))
        choose(writer, "pass|pass|drop|drop|reject");
    else
        fputs("alert", writer->out);
    fprintf(writer->out, " %.*s", NIDSD_SLICE_ARGS(protocol));
    for (size_t side = 0; side < 2; side++) {
        fputc(' ', writer->out);
        write_addresses(writer);
        fputc(' ', writer->out);
        write_ports(writer);
        fprintf(writer->out, " %s", side ? "(" : arrow);
    }
}

static void write_modifier(struct writer *writer, const char *name, int number)
{
    fprintf(writer->out, writer->dialect == NIDSD_DIALECT_SNORT3 ? ", %s %d" : "; %s:%d", name,
            number);
}

static void write_flag(struct writer *writer, const char *name)
{
    fprintf(writer->out, "%c %s", writer->dialect == NIDSD_DIALECT_SNORT3 ? ',' : ';', name);
}

static void write_bytes(struct writer *writer, struct nidsd_slice bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        fprintf(writer->out, nidsd_is_letter(bytes.data[i]) ? "%c" : "|%02x|", bytes.data[i]);
}

/* Returns its length. */
static int write_literal(struct writer *writer)
{
    static const char boilerplate[] = "GET /|POST /|HTTP/1.1 |\r\n\r\n|Host: |SSH-|\x16\x03";
    int length = 0;
    for (unsigned count = 1 + one_in(writer, 6); count; count--) {
        struct nidsd_slice word = world_word(writer->world, writer->printable);
        if (!writer->printable && one_in(writer, 10))
            word = world_choose(writer->world, boilerplate);
        else if (one_in(writer, 4))
            word = nidsd_slice_first(word, 1 + below(writer, word.length));
        write_bytes(writer, word);
        length += (int)word.length;
    }
    return length;
}

static void write_place(struct writer *writer, int length, bool is_first)
{
    int span = length + (one_in(writer, 2) ? 0 : (int)below(writer, 30));
    int start = one_in(writer, 2) ? 0 : (int)below(writer, one_in(writer, 3) ? 100 : 8);
    unsigned kind = below(writer, is_first ? 14 : 9);
    if (kind < 3) {
        if (kind != 0)
            write_modifier(writer, "distance", start - (one_in(writer, 5) ? 6 : 0));
        if (kind != 1)
            write_modifier(writer, "within", span);
    } else if (kind < 6) {
        if (start || kind == 3)
            write_modifier(writer, "offset", start);
        if (kind != 3)
            write_modifier(writer, "depth", span);
    } else if (kind == 6 && writer->dialect == NIDSD_DIALECT_SURICATA) {
        choose(writer, "; startswith|; endswith|; endswith|; startswith; endswith");
    } else if (kind == 7 && writer->values) {
        fputs(writer->dialect == NIDSD_DIALECT_SNORT3 ? ", distance v0" : "; distance:v0",
              writer->out);
    }
}

static void write_content(struct writer *writer, bool is_first, struct nidsd_slice modifier)
{
    fputs(one_in(writer, 8) ? "content:!\"" : "content:\"", writer->out);
    int length = write_literal(writer);
    fputc('"', writer->out);
    if (one_in(writer, 3))
        write_flag(writer, "nocase");
    if (one_in(writer, 8))
        write_flag(writer, "fast_pattern");
    if (modifier.length)
        fprintf(writer->out, "; %.*s", NIDSD_SLICE_ARGS(modifier));
    write_place(writer, length, is_first);
    fputs("; ", writer->out);
    if (one_in(writer, 16))
        fprintf(writer->out, "isdataat:!%d,relative; ", writer->dialect == NIDSD_DIALECT_SURICATA);
}

static void write_pcre(struct writer *writer)
{
    fputs(one_in(writer, 6) ? "pcre:!\"/" : "pcre:\"/", writer->out);
    choose(writer, "|||^|\\b");
    for (unsigned count = 1 + below(writer, 4); count; count--)
        choose(writer, "q|z|Q|e|1|[qz]+|.|\\.|[^e]{2,5}|z?|\\x00");
    choose(writer, "/|/|/|$/");
    choose(writer, "||i|R|R|sm");
    fputs("\"; ", writer->out);
}

static void write_step(struct writer *writer, bool is_first)
{
    unsigned kind = below(writer, 16);
    if (kind < 11) {
        write_content(writer, is_first, nidsd_slice_text(""));
    } else if (kind < 13) {
        write_pcre(writer);
    } else if (kind == 13 && !writer->values++) {
        choose(writer, "byte_extract:1,0,v0,relative,bitmask 0x3; |byte_extract:1,2,v0; |"
                       "byte_math:bytes 1, offset 0, oper >>, rvalue 5, result v0, relative; ");
    } else {
        choose(writer, "byte_test:1,>,100,0,relative; |byte_test:1,&,1,3; |"
                       "byte_test:1,=,1,0,relative,string,dec; |byte_jump:1,0,relative; |"
                       "byte_jump:1,1,bitmask 0x3; |byte_jump:0,0,from_end,post_offset -4; |"
                       "isdataat:20,relative; |isdataat:!60; ");
    }
}

static void write_steps(struct writer *writer, unsigned most)
{
    for (unsigned i = 0, count = 1 + below(writer, most); i < count; i++)
        write_step(writer, i == 0);
}

static void write_payload(struct writer *writer, unsigned most)
{
    writer->printable = false;
    write_steps(writer, most);
}

static void write_buffer(struct writer *writer, struct nidsd_slice name)
{
    writer->printable = !memmem(name.data, name.length, "body", 4) || one_in(writer, 2);
    if (writer->dialect == NIDSD_DIALECT_SNORT2 && !nidsd_slice_is(name, "file_data")) {
        write_content(writer, true, name);
        return;
    }
    fprintf(writer->out, "%.*s; ", NIDSD_SLICE_ARGS(name));
    if (writer->dialect == NIDSD_DIALECT_SURICATA && one_in(writer, 4))
        choose(writer, "to_lowercase; |to_uppercase; |dotprefix; |strip_whitespace; |url_decode; |"
                       "compress_whitespace; |xor:\"20\"; |pcrexform:\"(q.*)\"; |"
                       "absent: or_else; |bsize:>8; |bsize:3; |bsize:4; ");
    write_steps(writer, 2);
}

/* There are more names than a flow's filter has bits. */
static void write_state(struct writer *writer)
{
    for (unsigned count = below(writer, 2) + below(writer, 2); count && one_in(writer, 2);
         count--) {
        fputs("flowbits:", writer->out);
        choose(writer, "set|set|set|isset|isset|isset|isnotset|unset|toggle");
        fprintf(writer->out, ",b%u; ", below(writer, one_in(writer, 3) ? 1000 : 6));
    }
    if (one_in(writer, 12))
        choose(writer, "flowbits:noalert; |flowint:n,+,1; |flowint:n,>,2; |priority:1; |"
                       "detection_filter:track by_src, count 2, seconds 60; ");
}

static void write_packet_test(struct writer *writer)
{
    choose(writer, "dsize:>20; |dsize:<9; |dsize:5<>60; |dsize:!7; |dsize:0; |flags:A+; |flags:S; |"
                   "flags:PA,12; |flags:!P; |ttl:>60; |stream_size:client,>,80; |itype:8; |"
                   "stream-event:reassembly_seq_gap; |app-layer-protocol:!http; |"
                   "app-layer-protocol:tls; ");
}

static void write_packet_rule(struct writer *writer)
{
    static const char *const protocols[] = {
        "tcp|tcp|tcp|tcp|tcp|tcp|udp|ip|ip|icmp|tcp-pkt|tcp-stream|ipv6|http|dns|tls|smtp",
        "tcp|tcp|tcp|udp|ip|icmp", "tcp|tcp|tcp|udp|ip|icmp"
    };
    write_header(writer, world_choose(writer->world, protocols[writer->dialect]),
                 one_in(writer, 8) ? "<>" : "->");
    if (one_in(writer, 2))
        choose(writer, "flow:established; |flow:to_server; |flow:established,to_client; |"
                       "flow:established,to_server; |flow:not_established; |flow:no_stream; |"
                       "flow:only_stream; |flow:stateless; ");
    if (one_in(writer, 6))
        write_packet_test(writer);
    if (!one_in(writer, 8))
        write_payload(writer, 3);
    if (writer->dialect == NIDSD_DIALECT_SNORT3 && one_in(writer, 4))
        choose(writer, "service:http; |service:dns,smtp; |service:ssl; ");
}

/* Many of these, on parts of words, give a stream more hits than it keeps. */
static void write_crowding_rule(struct writer *writer)
{
    struct nidsd_slice word = world_word(writer->world, false);
    for (unsigned tries = 8; tries && word.length < 8; tries--)
        word = world_word(writer->world, false);
    word = nidsd_slice_after(word, below(writer, 1 + word.length / 2));
    fputs("alert tcp any any -> any any (content:\"", writer->out);
    write_bytes(writer, nidsd_slice_first(word, 4 + below(writer, 32)));
    fputs("\"; ", writer->out);
    if (one_in(writer, 2))
        write_payload(writer, 1);
}

static void write_transaction_rule(struct writer *writer)
{
    const struct family *family;
    do {
        family = &families[below(writer, one_in(writer, 2) ? 2 : NIDSD_COUNT_OF(families))];
    } while (!family->buffers[writer->dialect]);
    bool named = writer->dialect == NIDSD_DIALECT_SURICATA && !one_in(writer, 4);
    write_header(writer, nidsd_slice_text(named ? family->protocol : "tcp"), "->");
    if (family->flow && !one_in(writer, 4))
        fprintf(writer->out, "flow:established,%s; ", family->flow);
    if (one_in(writer, 16))
        write_packet_test(writer);
    if (one_in(writer, 4))
        write_payload(writer, 2);
    for (unsigned count = 1 + one_in(writer, 3); count; count--)
        write_buffer(writer, world_choose(writer->world, family->buffers[writer->dialect]));
    if (writer->dialect == NIDSD_DIALECT_SNORT3 && one_in(writer, 2))
        fprintf(writer->out, "service:%s; ", family->service);
}

/* Frames, events, and rules over both directions, which only Suricata's dialect has. */
static void write_special_rule(struct writer *writer)
{
    unsigned kind = below(writer, 4);
    write_header(writer, nidsd_slice_text(kind ? "http1" : "ip"), kind == 1 ? "=>" : "->");
    if (kind == 0) {
        choose(writer, "frame:http1.request; |frame:http1.response; |frame:dns.pdu; |"
                       "frame:tls.pdu; |frame:smtp.stream; ");
        write_payload(writer, 2);
    } else if (kind == 1) {
        write_buffer(writer, world_choose(writer->world, "http.uri|http.request_body"));
        write_buffer(writer, world_choose(writer->world, "http.stat_msg|http.response_body"));
    } else {
        choose(writer, "app-layer-event:http.missing_host_header; |urilen:>12; |"
                       "http.cookie; absent; |http.method; content:\"POST\"; |filesize:>50; ");
        if (one_in(writer, 2))
            write_buffer(writer, world_choose(writer->world, "pkt_data|http.uri|http.header"));
    }
}

char *random_rules(struct world *world, enum nidsd_dialect dialect, unsigned count)
{
    char *text;
    size_t size;
    struct writer writer = { world, open_memstream(&text, &size), dialect };
    if (!writer.out)
        abort();
    writer.acting = (unsigned[]){ 25, 60, 150, 1000 }[world_below(world, 4)];
    bool is_crowded = world_one_in(world, 3);
    for (unsigned sid = 1; sid <= count; sid++) {
        writer.values = 0;
        if (is_crowded && one_in(&writer, 3))
            write_crowding_rule(&writer);
        else if (dialect == NIDSD_DIALECT_SURICATA && one_in(&writer, 12))
            write_special_rule(&writer);
        else if (one_in(&writer, 2))
            write_transaction_rule(&writer);
        else
            write_packet_rule(&writer);
        write_state(&writer);
        fprintf(writer.out, "sid:%u;)\n", sid);
    }
    fclose(writer.out);
    return text;
}
