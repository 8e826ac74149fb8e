/* Rules of every phase and action; and, made from the tables, rules for every field and keyword. */
#include "daemon/rules/rule_files.h"
#include "engine/ruleset.h"
#include "ruleset/keyword.h"
#include "script/scripts.h"
#include "tests/fuzz/forms.h"
#include "tests/fuzz/profiles.h"
#include "tests/fuzz/sensor.h"
#include "tests/support/fuzz.h"

#define ANYWHERE " any any -> any any "

static const char written[] =
    "alert ip any any -> 10.0.0.0/8 any (sid:1;)\n"
    "alert ip" ANYWHERE "(content:\"abc\"; content:\"d\"; distance:0; flowbits:set,a; sid:2;)\n"
    "alert ip" ANYWHERE "(content:\"|00 01|\"; offset:2; depth:2; flowbits:isset,a; sid:3;)\n"
    "alert ip" ANYWHERE "(ipv4.hdr; byte_test:1,<,5,8; tag:session,3,packets; sid:4;)\n"
    "alert pkthdr" ANYWHERE "(decode-event:ipv4.trunc_pkt; sid:5;)\n"
    "alert dns" ANYWHERE "(dns.query; dotprefix; content:\".com\"; endswith; sid:6;)\n"
    "alert dns" ANYWHERE "(frame:pdu; content:\"a\"; sid:7;)\n"
    "alert http" ANYWHERE "(content:\"HTTP\"; file.data; content:\"body\"; sid:8;)\n"
    "alert http any any => any any (http.uri; content:\"/\"; http.stat_code; content:\"2\"; "
    "sid:9;)\n"
    "alert tls" ANYWHERE "(tls.sni; pcre:\"/(a+)/,flow:name\"; sid:10;)\n"
    "pass udp any any -> any 9 (sid:11;)\n"
    "alert tcp any any -> any 7 (flags:P+; bypass; sid:12;)\n"
    "drop ip" ANYWHERE "(content:\"xyz\"; sid:13;)\n"
    "pass tls:client_hello_done" ANYWHERE "(tls.sni; content:\"zz\"; sid:14;)\n"
    "rejectboth tls any any -> any 1 (sid:15;)\n"
    "alert tcp" ANYWHERE "(file.name; content:\".\"; filestore; sid:16;)\n"
    "alert tcp" ANYWHERE "(stream-event:reassembly_seq_gap; sid:17;)\n";

static const char of_snort[] = "alert smtp (file_data; content:\"ab\"; sid:18;)\n";

struct author {
    struct nidsd_ruleset *ruleset;
    struct nidsd_json text;
    unsigned sid;
};

static void add_text(struct nidsd_ruleset *ruleset, struct nidsd_slice text)
{
    struct nidsd_error err;
    fuzz_expect(nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "stock", nidsd_slice_chars(text),
                                  text.length, &err),
                &err);
}

/* Few raise an alert, since rendering so many would take all the time. */
static void write_rule(struct author *author, const char *protocol, const char *before,
                       struct nidsd_slice middle, const char *after)
{
    char rule[512];
    author->sid++;
    int length = snprintf(rule, sizeof(rule), "alert %s" ANYWHERE "(%s%.*s%s %s sid:%u;)\n",
                          protocol, before, NIDSD_SLICE_ARGS(middle), after,
                          author->sid % 8 ? "flowbits:noalert;" : "", author->sid);
    fuzz_require(length < (int)sizeof(rule));
    nidsd_json_raw(&author->text, rule, length);
}

static void write_protocol_rules(struct author *author, const struct nidsd_protocol *protocol)
{
    for (size_t i = 0; i < protocol->field_count; i++) {
        const struct nidsd_field *field = &protocol->fields[i];
        struct nidsd_slice names = nidsd_slice_text(field->names);
        struct nidsd_slice name = nidsd_slice_split(&names, '|');
        if (field->syntax)
            write_rule(author, protocol->name, "", nidsd_slice_text(field->syntax->example), "");
        else
            write_rule(author, protocol->name, "", name,
                       field->number ? ":>1;" : "; content:\"a\";");
    }
    for (size_t i = 0; i < protocol->frame_count; i++)
        write_rule(author, protocol->name, "frame:", nidsd_slice_text(protocol->frames[i]),
                   "; content:\"a\";");
    for (size_t i = 0; i < protocol->event_count; i += 8) {
        char start[64];
        snprintf(start, sizeof(start), "app-layer-event:%s.", protocol->name);
        write_rule(author, protocol->name, start, nidsd_slice_text(protocol->events[i]), ";");
    }
}

/* Each example goes where most keywords of its list can stand. Those that cannot are left out. */
static void write_keyword_rules(struct author *author, const struct nidsd_keyword *list)
{
    bool needs_buffer = list == nidsd_keywords_transform;
    bool needs_content = needs_buffer || list == nidsd_keywords_snort_http;
    for (const struct nidsd_keyword *keyword = list; keyword->names; keyword++) {
        /* The first two would hide the traffic from the other rules, and libmagic is slow. */
        if (strstr("bypass config filemagic", keyword->names))
            continue;
        write_rule(author, "ip", needs_buffer ? "file.data; " : "",
                   nidsd_slice_text(keyword->example), needs_content ? " content:\"a\";" : "");
    }
}

static void add_written(struct author *author)
{
    add_text(author->ruleset, nidsd_slice_of(author->text.data, author->text.length));
    nidsd_json_release(&author->text);
}

static void add_made_rules(struct nidsd_ruleset *ruleset, bool with_keywords)
{
    struct author author = { ruleset, .sid = 100 };
    for (size_t app = NIDSD_APP_FIRST; app < NIDSD_APP_COUNT; app++)
        write_protocol_rules(&author, nidsd_protocols[app]);
    add_written(&author);
    for (const struct nidsd_keyword_list *list = nidsd_keyword_lists; with_keywords && list->title;
         list++) {
        if (list->keywords == nidsd_keywords_meta)
            continue;
        write_keyword_rules(&author, list->keywords);
        add_written(&author);
    }
}

static void add_shipped_scripts(struct nidsd_ruleset *ruleset)
{
    struct nidsd_error err;
    for (const struct nidsd_starter_file *file = nidsd_shipped_scripts; file->name; file++)
        fuzz_expect(nidsd_scripts_add(ruleset->scripts, NIDSD_SCRIPT_POLICY,
                                      strchr(file->name, ' ') + 1, nidsd_slice_text(file->text),
                                      &err),
                    &err);
}

/* With few wishes, parsers take their short cuts. A variant has keywords, or else scripts. */
static struct nidsd_ruleset *compile(enum fuzz_profile profile, bool few_wishes, bool is_variant)
{
    struct nidsd_error err;
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(fuzz_settings(profile), NULL, NULL, &err);
    fuzz_expect(ruleset, &err);
    add_text(ruleset, nidsd_slice_text(few_wishes ? "" : written));
    add_text(ruleset, nidsd_slice_text(few_wishes ? "" : of_snort));
    fuzz_require(!nidsd_ruleset_count(ruleset, NIDSD_LOAD_MALFORMED) &&
                 !nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED));
    if (!few_wishes)
        add_made_rules(ruleset, is_variant);
    else if (is_variant)
        add_shipped_scripts(ruleset);
    fuzz_expect(nidsd_ruleset_compile(ruleset, &err), &err);
    return ruleset;
}

const struct nidsd_ruleset *fuzz_stock_rules(uint8_t choices)
{
    static struct nidsd_ruleset *all[FUZZ_PROFILES][2][2];
    bool few_wishes = choices & FUZZ_FEW_WISHES;
    bool is_variant = choices & FUZZ_VARIANT;
    /* Scripts' tables take much memory, so only one profile has them. */
    enum fuzz_profile profile = few_wishes && is_variant ? FUZZ_STOCK : choices & FUZZ_PROFILE;
    struct nidsd_ruleset **ruleset = &all[profile][few_wishes][is_variant];
    if (!*ruleset)
        *ruleset = compile(profile, few_wishes, is_variant);
    return *ruleset;
}
