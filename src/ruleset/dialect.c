#include "ruleset/dialect.h"

#include "base/settings.h"
#include "base/text.h"
#include "ruleset/keyword.h"
#include "ruleset/lines.h"

const char *const nidsd_dialect_names[] = { "Suricata", "Snort 2", "Snort 3" };

/* A keyword that is not here is Suricata's alone. */
static const struct {
    unsigned dialects;
    const char *names;
} homes[] = {
    { NIDSD_IN_ALL,
      "ack|base64_data|base64_decode|byte_extract|byte_jump|byte_math|byte_test|classtype|content|"
      "detection_filter|dsize|file_data|flags|flow|flowbits|fragbits|fragoffset|gid|"
      "http_client_body|http_cookie|http_header|http_method|http_raw_header|http_raw_uri|"
      "http_stat_code|http_stat_msg|http_uri|icmp_id|icmp_seq|icode|id|ip_proto|ipopts|isdataat|"
      "itype|metadata|msg|pcre|pkt_data|priority|reference|rev|rpc|seq|sid|ssl_state|ssl_version|"
      "stream_size|tag|tos|ttl|window" },
    { NIDSD_IN_ALL, "asn1|dce_iface|dce_opnum|dce_stub_data|ftpbounce" },
    { NIDSD_IN_CLASSIC, "depth|distance|fast_pattern|nocase|offset|rawbytes|sameip|threshold|"
                        "uricontent|urilen|within" },
    { NIDSD_IN_SURICATA | NIDSD_IN_SNORT3, "target" },
    { NIDSD_IN_SNORT, "http_raw_cookie|sip_method|sip_stat_code" },
    { NIDSD_IN_SNORT, "modbus_data|modbus_func|modbus_unit|sip_body|sip_header" },
    { NIDSD_IN_ALL, "dnp3_data|dnp3_func|dnp3_ind|dnp3_obj" },
    { NIDSD_IN_SNORT2, "activated_by|activates|count" },
    { NIDSD_IN_SNORT3,
      "http_num_cookies|http_version_match|"
      "ber_data|ber_skip|bufferlen|enable|http_num_headers|http_param|http_raw_body|"
      "http_raw_request|http_raw_status|http_true_ip|http_version|md5|raw_data|regex|rem|service|"
      "sha256|sha512" },
};

unsigned nidsd_dialects_of_keyword(struct nidsd_slice name)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(homes); i++) {
        if (nidsd_text_choice(name, homes[i].names) >= 0)
            return homes[i].dialects;
    }
    return NIDSD_IN_SURICATA;
}

struct survey {
    struct nidsd_dialect_signs signs;
    bool after_content; /* which a word such as http_uri could modify */
    bool awaits_test;   /* such a word has come, and nothing that it could be the buffer of */
};

static void narrow(struct survey *survey, unsigned dialects)
{
    survey->signs.fits &= dialects;
    survey->signs.snort |= !(dialects & NIDSD_IN_SURICATA);
    survey->signs.snort3 |= dialects == NIDSD_IN_SNORT3;
}

static bool has_flag(struct nidsd_slice pcre, const char *flags)
{
    nidsd_value_negated(&pcre);
    nidsd_value_unquote(&pcre);
    for (size_t i = pcre.length; i > 0 && nidsd_is_letter(pcre.data[i - 1]); i--) {
        if (strchr(flags, pcre.data[i - 1]))
            return true;
    }
    return false;
}

static bool has_service_key(struct nidsd_slice metadata)
{
    while (metadata.length) {
        if (nidsd_slice_starts(nidsd_value_item(&metadata), "service "))
            return true;
    }
    return false;
}

static bool contains(struct nidsd_slice text, const char *part)
{
    return text.length && memmem(text.data, text.length, part, strlen(part));
}

static void survey_value(struct survey *survey, struct nidsd_slice name, struct nidsd_slice value)
{
    if (nidsd_slice_is(name, "content")) {
        if (nidsd_value_take_modifiers(&value).length)
            narrow(survey, NIDSD_IN_SNORT3);
    } else if (nidsd_slice_is(name, "pcre")) {
        narrow(survey, has_flag(value, "UIPQHDMCSYVWZKB") ? NIDSD_IN_CLASSIC : NIDSD_IN_ALL);
        narrow(survey, has_flag(value, "K") ? NIDSD_IN_SNORT2 : NIDSD_IN_ALL);
    } else if (nidsd_slice_is(name, "metadata")) {
        survey->signs.names_service |= has_service_key(value);
    } else if (nidsd_slice_is(name, "flowbits")) {
        narrow(survey, contains(value, "&") ? NIDSD_IN_SNORT : NIDSD_IN_ALL);
    } else if (nidsd_slice_is(name, "dce_iface")) {
        narrow(survey, contains(value, "uuid") ? NIDSD_IN_SNORT3 : NIDSD_IN_CLASSIC);
    } else if (nidsd_slice_is(name, "dnp3_obj")) {
        narrow(survey, contains(value, "group") ? NIDSD_IN_SNORT3 : NIDSD_IN_ALL);
    } else if (nidsd_slice_is(name, "stream_size")) {
        if (value.length && !nidsd_is_letter(value.data[0]))
            narrow(survey, NIDSD_IN_SNORT3);
    } else if (nidsd_slice_is(value, "dst_ip") ||
               (!contains(value, "\"") && contains(value, "<=>"))) {
        narrow(survey, NIDSD_IN_SNORT3);
    }
}

static unsigned dialects_that_differ(struct nidsd_slice name, struct nidsd_slice value)
{
    if (nidsd_slice_is(name, "isdataat"))
        return contains(value, "relative") ? NIDSD_IN_SNORT : 0;
    if (nidsd_slice_is(name, "flowbits"))
        return contains(value, "isnotset") && contains(value, "|") ? NIDSD_IN_SNORT : 0;
    if (nidsd_slice_is(name, "ttl"))
        return contains(value, "-") ? NIDSD_IN_SNORT : 0;
    if (nidsd_slice_is(name, "urilen") && !contains(value, ","))
        return NIDSD_IN_SNORT2;
    return contains(value, "<>") && nidsd_text_choice(name, "dsize|urilen") >= 0 ? NIDSD_IN_SNORT2
                                                                                 : 0;
}

static void end_buffer(struct survey *survey)
{
    if (survey->awaits_test)
        narrow(survey, NIDSD_IN_CLASSIC);
    survey->awaits_test = false;
    survey->after_content = false;
}

static void survey_option(struct survey *survey, const struct nidsd_keyword_entry *entry,
                          struct nidsd_slice name, struct nidsd_slice value)
{
    static const char tests[] =
        "content|pcre|regex|bufferlen|isdataat|byte_test|byte_jump|byte_extract|byte_math";
    static const char buffers[] =
        "file_data|pkt_data|raw_data|dce_stub_data|dnp3_data|modbus_data|sip_body|sip_header";
    narrow(survey, entry->dialects);
    survey_value(survey, name, value);
    survey->signs.differs |= dialects_that_differ(name, value);
    if (entry->in_snort3 != entry->keyword) {
        bool could_modify = survey->after_content && value.length == 0;
        end_buffer(survey);
        survey->awaits_test = could_modify;
        narrow(survey, could_modify ? NIDSD_IN_ALL : NIDSD_IN_SNORT3);
    } else if (nidsd_text_choice(name, buffers) >= 0) {
        end_buffer(survey);
    } else if (nidsd_text_choice(name, tests) >= 0) {
        survey->signs.twofold |= survey->awaits_test;
        survey->awaits_test = false;
        survey->after_content |= nidsd_slice_is(name, "content");
    }
}

struct nidsd_dialect_signs nidsd_dialect_signs(const struct nidsd_rules *rules,
                                               struct nidsd_slice rule)
{
    struct survey survey = { .signs = { .fits = NIDSD_IN_ALL } };
    struct nidsd_slice header = nidsd_slice_split(&rule, '(');
    nidsd_value_word(&header);
    struct nidsd_slice protocol = nidsd_value_word(&header);
    if (rule.length && (header.length == 0 || nidsd_text_choice(protocol, "ssl|file") >= 0)) {
        narrow(&survey, NIDSD_IN_SNORT3);
    } else if (nidsd_text_choice(protocol, "tcp|udp|icmp|ip") < 0) {
        narrow(&survey, NIDSD_IN_SURICATA | NIDSD_IN_SNORT3);
        survey.signs.differs = nidsd_header_limits_ports(header) ? NIDSD_IN_SNORT3 : 0;
    }
    while (rule.length) {
        struct nidsd_slice value = nidsd_next_option(&rule, true);
        struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&value, ':'));
        const struct nidsd_keyword_entry *entry = nidsd_keyword_entry(rules, name);
        if (entry)
            survey_option(&survey, entry, name, nidsd_slice_trim(value));
    }
    end_buffer(&survey);
    survey.signs.differs |= survey.signs.twofold ? NIDSD_IN_SNORT3 : 0;
    return survey.signs;
}

struct census {
    unsigned fits;
    size_t showing; /* rules with a sign of Snort */
    size_t silent;
    unsigned first_showing;                      /* a line */
    unsigned first_changed[NIDSD_DIALECT_COUNT]; /* of the silent rules */
};

static void count_rule(struct census *census, struct nidsd_dialect_signs signs, unsigned line)
{
    census->fits &= signs.fits ? signs.fits : NIDSD_IN_ALL;
    if (signs.fits && (signs.snort || signs.names_service)) {
        if (census->showing++ == 0)
            census->first_showing = line;
        return;
    }
    census->silent++;
    for (size_t dialect = 0; dialect < NIDSD_DIALECT_COUNT; dialect++) {
        if ((signs.differs >> dialect & 1) && !census->first_changed[dialect])
            census->first_changed[dialect] = line;
    }
}

enum nidsd_dialect nidsd_dialect_of_file(struct nidsd_rules *rules, struct nidsd_slice text)
{
    struct census census = { .fits = NIDSD_IN_ALL };
    struct nidsd_lines lines = nidsd_lines_of(text, true);
    struct nidsd_slice rule;
    while ((census.fits & NIDSD_IN_SNORT) && nidsd_lines_next(&lines, &rule))
        count_rule(&census, nidsd_dialect_signs(rules, rule), lines.first);
    nidsd_lines_release(&lines);
    enum nidsd_dialect preferred = nidsd_setting(rules->settings, NIDSD_SETTING_PREFERRED_DIALECT);
    if (preferred != NIDSD_DIALECT_SURICATA && (census.fits & 1U << preferred))
        return preferred;
    enum nidsd_dialect dialect = NIDSD_DIALECT_SURICATA;
    if (census.fits == NIDSD_IN_SNORT3)
        dialect = NIDSD_DIALECT_SNORT3;
    else if ((census.fits & NIDSD_IN_SNORT2) && census.showing)
        dialect = NIDSD_DIALECT_SNORT2;
    /* One pasted rule must not change a local file's other rules unnoticed. */
    if (census.first_changed[dialect] && census.showing <= census.silent) {
        rules->line = census.first_changed[dialect];
        nidsd_rules_remark(rules,
                           "the file is read as %s's because of line %u, and the rule on line %u "
                           "would mean something else in Suricata; rule-dialect settles it",
                           nidsd_dialect_names[dialect], census.first_showing, rules->line);
    }
    return dialect;
}

void nidsd_dialect_warn_twofold(struct nidsd_rules *rules, struct nidsd_slice text)
{
    struct nidsd_lines lines = nidsd_lines_of(text, true);
    for (struct nidsd_slice rule; nidsd_lines_next(&lines, &rule);) {
        struct nidsd_dialect_signs signs = nidsd_dialect_signs(rules, rule);
        if (!signs.twofold || !(signs.fits & NIDSD_IN_SNORT3) || !(signs.fits & NIDSD_IN_SURICATA))
            continue;
        rules->line = lines.first;
        nidsd_rules_remark(
            rules,
            "the file mixes dialects, and the rule on line %u fits two: its http_ "
            "words are taken to follow their contents, which in Snort 3 they precede",
            lines.first);
    }
    nidsd_lines_release(&lines);
}
