#include "tests/properties/traffic/needles.h"

#include <stdio.h>
#include <stdlib.h>

struct planting planting;

struct place_rule {
    const char *protocol;
    const char *before; /* the options before the needle's */
    bool in_stream;
};

static const struct place_rule places[PLACES] = {
    [IN_STREAM] = { "tcp", "flow:established,to_server;", true },
    [IN_STREAM_TO_CLIENT] = { "tcp", "flow:to_client;", true },
    [IN_HTTP_STREAM] = { "http", "flow:to_server;", true },
    [IN_STREAM_OF_REQUEST] = { "http", "http.protocol; content:\"HTTP/1.1\"; pkt_data;", true },
    [IN_URI] = { "http1", "http.uri;" },
    [IN_HOST] = { "http1", "http.host;" },
    [IN_USER_AGENT] = { "http1", "http.user_agent;" },
    [IN_COOKIE] = { "http1", "http.uri; content:\"/a/\"; startswith; http.cookie;" },
    [IN_HEADERS] = { "http1", "flow:to_server; http.header;" },
    [IN_REQUEST_BODY] = { "http1", "http.request_body;" },
    [IN_BODY_OF_POST] = { "http1", "http.method; content:\"POST\"; http.request_body;" },
    [IN_UPLOAD] = { "http1", "flow:to_server; file.data;" },
    [IN_UPLOAD_NAME] = { "http1", "flow:to_server; file.name;" },
    [IN_LOCATION] = { "http1", "http.location;" },
    [IN_RESPONSE_BODY] = { "http1", "http.response_body;" },
    [IN_DOWNLOAD] = { "http1", "http.stat_code; content:\"200\"; file.data;" },
    [IN_ANSWER_TO_REQUEST] = { "http1", "http.method; content:\"POST\"; http.response_body;" },
    [IN_DOWNLOAD_AFTER_BIT] = { "http1", "flowbits:isset,asked; flow:to_client; file.data;" },
    [IN_HTTP2_URI] = { "http2", "http.uri;" },
    [IN_HTTP2_USER_AGENT] = { "http2", "http.user_agent;" },
    [IN_HTTP2_REQUEST_BODY] = { "http2", "http.request_body;" },
    [IN_HTTP2_DOWNLOAD] = { "http2", "flow:to_client; file.data;" },
    [IN_SERVER_NAME] = { "tls", "tls.sni;" },
    [IN_CERTIFICATE] = { "tls", "tls.cert_subject;" },
    [IN_DNS_QUERY] = { "dns", "dns.query;" },
    [IN_DNS_ANSWER] = { "dns", "dns.answers.rrname;" },
    [IN_MAIL_FROM] = { "smtp", "smtp.mail_from;" },
    [IN_SUBJECT] = { "smtp", "email.subject;" },
    [IN_ATTACHMENT] = { "smtp", "file.data;" },
    [IN_FTP_COMMAND] = { "ftp", "ftp.command_data;" },
    [IN_FTP_REPLY] = { "ftp", "ftp.reply;" },
    [IN_FTP_FILE] = { "ftp-data", "file.data;" },
    [IN_SMB_SHARE] = { "smb", "smb.share;" },
    [IN_SMB_NAME] = { "smb", "flow:to_server; file.name;" },
    [IN_SMB_WRITE] = { "smb", "flow:to_server; file.data;" },
    [IN_SMB_READ] = { "smb", "flow:to_client; file.data;" },
    [IN_STUB] = { "dcerpc", "flow:to_server; dcerpc.opnum:4; dcerpc.stub_data;" },
    [IN_SSH_CLIENT] = { "ssh", "flow:to_server; ssh.software;" },
    [IN_SSH_SERVER] = { "ssh", "flow:to_client; ssh.software;" },
    [IN_SIP_URI] = { "sip", "sip.uri;" },
    [IN_SIP_RESPONSE] = { "sip", "sip.stat_msg;" },
};

/* Each # stands for the place's number. Filler goes between a needle's two parts. */
struct form {
    const char *options;
    const char *start;
    const char *end;
    bool needs_buffer;
};

static const struct form forms[FORMS] = {
    { "content:\"plain#\";", "plain#" },
    { "content:\"NoCase#\"; nocase;", "nocase#" },
    { "content:\"near#\"; content:\"nigh#\"; distance:0; within:4100;", "near#", "nigh#" },
    { "content:\"run#\"; pcre:\"/^[a-g]*+stop#/R\";", "run#", "stop#" },
    { "content:\"lost#\"; content:\"hint#\"; fast_pattern;", "hint#", "lost#" },
    { "pcre:\"/[yz]#[0-9]{3}[h-k]/\";", "z#471j" },
    { "content:\"jump#\"; byte_jump:1,0,relative,string,dec; byte_test:2,=,77,0,relative,string;",
      "jump#3abc77" },
    { "to_uppercase; content:\"UP#\"; content:\"PER#\"; distance:0;", "up#", "per#", true },
};

enum place place_of(uint32_t sid)
{
    return (sid - 1) / FORMS;
}

const char *place_name(enum place place)
{
    static char name[128];
    snprintf(name, sizeof(name), "%s %s", places[place].protocol, places[place].before);
    return name;
}

static void write_numbered(FILE *out, const char *pattern, enum place place)
{
    for (; *pattern; pattern++) {
        if (*pattern == '#')
            fprintf(out, "%02u", place);
        else
            fputc(*pattern, out);
    }
}

static bool has_rule(enum place place, size_t form)
{
    return !(places[place].in_stream && forms[form].needs_buffer);
}

char *needle_rules(const char *action, uint32_t only_sid)
{
    char *rules;
    size_t size;
    FILE *out = open_memstream(&rules, &size);
    for (uint32_t sid = 1; sid < SIDS; sid++) {
        enum place place = place_of(sid);
        if (!has_rule(place, (sid - 1) % FORMS) || (only_sid && sid != only_sid))
            continue;
        fprintf(out, "%s %s any any %s any any (%s ", action, places[place].protocol,
                place == IN_ANSWER_TO_REQUEST ? "=>" : "->", places[place].before);
        write_numbered(out, forms[(sid - 1) % FORMS].options, place);
        fprintf(out, " sid:%u;)\n", sid);
    }
    if (!only_sid || place_of(only_sid) == IN_DOWNLOAD_AFTER_BIT)
        fprintf(out,
                "alert http1 any any -> any any (http.uri; content:\"/a/\"; "
                "flowbits:set,asked; noalert; sid:%d;)\n",
                SIDS);
    fclose(out);
    return rules;
}

static void add_numbered(struct text *to, const char *pattern, enum place place)
{
    size_t before = strcspn(pattern, "#");
    add_format(to, "%.*s%02u%s", (int)before, pattern, place, pattern + before + 1);
}

static bool is_chosen(enum place place)
{
    if (place == planting.target && !planting.target_sid)
        return !one_in(3);
    return !planting.only_target && one_in(3);
}

struct text needle(enum place place, size_t span)
{
    struct text text = { 0 };
    size_t number = below(FORMS);
    if (!is_chosen(place) || !has_rule(place, number)) {
        add_filler(&text, some_size(12));
        return text;
    }
    const struct form *form = &forms[number];
    add_numbered(&text, form->start, place);
    if (form->end) {
        size_t room = span - text.length - (strlen(form->end) + 1);
        add_filler(&text, one_in(2) ? room : below(room));
        add_numbered(&text, form->end, place);
    }
    uint32_t sid = 1 + place * FORMS + number;
    planting.counts[sid] = places[place].in_stream ? 1 : planting.counts[sid] + 1;
    if (place == planting.target && !planting.target_sid) {
        planting.target_sid = sid;
        planting.target_length = text.mark = text.length;
    }
    return text;
}

struct text body_with(enum place place, struct body_limits limits)
{
    enum {
        QUICK = 3000
    };
    struct text found = needle(place, nidsd_max(limits.window / 4, SHORT_SPAN));
    size_t ends[] = { limits.minimum, limits.minimum + limits.window, limits.limit,
                      below(limits.limit), below(QUICK) };
    size_t end = found.mark && (limits.limit < 10 * QUICK || one_in(3)) ? PICK(ends) : below(QUICK);
    end = nidsd_min(end + below(found.length), limits.limit);
    struct text body = { 0 };
    add_filler(&body, one_in(5) ? 0 : end - nidsd_min(end, found.length));
    add(&body, found);
    add_filler(&body, one_in(3) ? 0 : some_size(found.mark ? 2 * QUICK : QUICK / 10));
    return body;
}
