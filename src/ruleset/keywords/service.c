/* Snort's services, and what else its rules mean by the protocols that they name. */
#include "base/text.h"
#include "ruleset/keyword.h"

static int app_of_service(struct nidsd_slice name)
{
    if (nidsd_slice_is(name, "ssl"))
        return NIDSD_APP_TLS;
    if (nidsd_slice_is(name, "netbios-ssn"))
        return NIDSD_APP_SMB;
    if (nidsd_slice_is(name, "kerberos"))
        return NIDSD_APP_KRB5;
    int app = nidsd_protocol_find(name);
    return app >= NIDSD_APP_FIRST ? app : -1;
}

static uint32_t apps_of_service(int app)
{
    return nidsd_protocols_named(nidsd_slice_text(nidsd_protocols[app]->name));
}

static bool parse_service(struct nidsd_draft *draft, struct nidsd_slice value)
{
    for (struct nidsd_slice list = value; list.length;) {
        struct nidsd_slice name = nidsd_value_item(&list);
        nidsd_value_unquote(&name);
        if (name.length == 0)
            return nidsd_draft_bad_value(draft, value);
        int app = app_of_service(name);
        if (app >= 0)
            draft->rule.header.services |= apps_of_service(app);
        draft->has_unknown_service |= app < 0;
    }
    return true;
}

bool nidsd_draft_service_header(struct nidsd_draft *draft, struct nidsd_slice name)
{
    struct nidsd_header *header = &draft->rule.header;
    if (nidsd_slice_is(name, "file")) {
        header->kinds = 1 << NIDSD_KIND_TCP;
        draft->is_about_files = true;
        return true;
    }
    int app = app_of_service(name);
    if (app < 0)
        return nidsd_draft_unsupported(draft, "the service %.*s is not recognised",
                                       NIDSD_SLICE_ARGS(name));
    header->kinds = 1 << NIDSD_KIND_TCP | 1 << NIDSD_KIND_UDP;
    header->services = apps_of_service(app);
    header->apps = header->services;
    return true;
}

/* In mail, Snort's file_data is every part, where Suricata's is only the attachments. */
const struct nidsd_buffer *nidsd_draft_snort_files(struct nidsd_draft *draft)
{
    struct nidsd_buffer model = { NIDSD_BUFFER_FIELD, "Snort's file_data", .multiple = true };
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        model.fields[app] = nidsd_field_find(nidsd_protocols[app], nidsd_slice_text("smtp.part"));
        if (!model.fields[app])
            model.fields[app] =
                nidsd_field_find(nidsd_protocols[app], nidsd_slice_text("file.data"));
    }
    return nidsd_draft_buffer(draft, &model);
}

/* A bit for each direction in which the section can be read. */
static unsigned directions_of(const struct nidsd_section *section)
{
    const struct nidsd_field *field = section->buffer->fields[NIDSD_APP_HTTP];
    if (section->direction != NIDSD_ANY_DIRECTION)
        return 1U << section->direction;
    return field ? (field->stage[0] != NIDSD_NEVER) | (field->stage[1] != NIDSD_NEVER) << 1 : 3;
}

/* In Snort 3, a rule about a response can test the request too. */
static bool reach_back_to_request(struct nidsd_draft *draft)
{
    bool reads_request = false;
    bool is_response = draft->rule.header.directions == 1 << NIDSD_TO_CLIENT;
    for (size_t i = 0; i < draft->section_count; i++) {
        reads_request |= directions_of(&draft->sections[i]) == 1 << NIDSD_TO_SERVER;
        is_response |= directions_of(&draft->sections[i]) == 1 << NIDSD_TO_CLIENT;
    }
    if (!reads_request || !is_response || draft->rule.header.directions == 1 << NIDSD_TO_SERVER)
        return true;
    if (nidsd_rule_section(&draft->rule, NIDSD_BUFFER_PAYLOAD))
        return nidsd_draft_unsupported(draft, "a rule about a response cannot test both its "
                                              "request and the payload");
    for (size_t i = 0; i < draft->section_count; i++) {
        bool in_response = directions_of(&draft->sections[i]) >> NIDSD_TO_CLIENT;
        draft->sections[i].direction = in_response ? NIDSD_TO_CLIENT : NIDSD_TO_SERVER;
    }
    draft->rule.flags |= NIDSD_RULE_BOTH_DIRECTIONS;
    draft->rule.header.directions = 3;
    return true;
}

static void remark_on_unseen_files(struct nidsd_draft *draft)
{
    nidsd_rules_remark(draft->rules, "file_data does not cover the files of POP3 or IMAP, "
                                     "though rules name their services or ports");
}

/* A rule would stay silent if its buffers belonged to none of its services. */
static bool check_services(struct nidsd_draft *draft)
{
    unsigned services = draft->rule.header.services;
    for (size_t i = 0; i < draft->section_count; i++) {
        const struct nidsd_buffer *buffer = draft->sections[i].buffer;
        unsigned owners = 0;
        for (size_t app = 0; app < NIDSD_APP_COUNT; app++)
            owners |= (buffer->fields[app] != NULL) << app;
        if (owners && !(owners & services) && (services || draft->has_unknown_service))
            return nidsd_draft_unsupported(draft, "%s is not supported for the rule's services",
                                           buffer->name);
        if (buffer->fields[NIDSD_APP_SMTP] && draft->has_unknown_service)
            remark_on_unseen_files(draft);
    }
    return true;
}

/* A list such as "!80" or "1024:" is not about any one service. */
static bool names_port(const struct nidsd_header *header, uint16_t port)
{
    enum {
        MAX_SPAN = 16
    };
    for (size_t side = 0; side < 2; side++) {
        const struct nidsd_ranges *ranges = &header->ports[side]->ranges;
        for (size_t i = 0; i < ranges->list.count; i++) {
            const struct nidsd_range *range = &ranges->list.items[i];
            if (range->low <= port && port <= range->high && range->high - range->low < MAX_SPAN)
                return true;
        }
    }
    return false;
}

void nidsd_draft_warn_of_unseen_files(struct nidsd_draft *draft)
{
    static const uint16_t unparsed_ports[] = { 110, 143 };
    const struct nidsd_header *header = &draft->rule.header;
    if (header->apps != UINT64_MAX)
        return;
    for (size_t i = 0; i < draft->section_count; i++) {
        const struct nidsd_buffer *buffer = draft->sections[i].buffer;
        const struct nidsd_field *field = buffer->fields[NIDSD_APP_HTTP];
        if (!field || !nidsd_slice_starts(nidsd_slice_text(field->names), "file.data"))
            continue;
        for (size_t port = 0; port < NIDSD_COUNT_OF(unparsed_ports); port++) {
            if (names_port(header, unparsed_ports[port]))
                remark_on_unseen_files(draft);
        }
    }
}

static bool tests_dcerpc(const struct nidsd_draft *draft)
{
    for (size_t i = 0; i < draft->section_count; i++) {
        if (draft->sections[i].buffer->fields[NIDSD_APP_DCERPC])
            return true;
    }
    uint64_t apps = draft->rule.header.apps;
    return apps != UINT64_MAX && (apps >> NIDSD_APP_DCERPC & 1);
}

/* FTP's files are on its data channels, which are a service of their own. */
static void include_ftp_data(struct nidsd_draft *draft)
{
    struct nidsd_header *header = &draft->rule.header;
    for (size_t i = 0; i < draft->section_count && (header->services >> NIDSD_APP_FTP & 1); i++) {
        if (draft->sections[i].buffer->fields[NIDSD_APP_FTP_DATA])
            header->services |= 1ULL << NIDSD_APP_FTP_DATA;
    }
}

static uint32_t surely_recognised(void)
{
    uint32_t apps = 0;
    for (size_t app = NIDSD_APP_FIRST; app < NIDSD_APP_COUNT; app++)
        apps |= (uint32_t)!nidsd_protocols[app]->probe_guesses << app;
    return apps;
}

bool nidsd_draft_finish_snort3(struct nidsd_draft *draft)
{
    struct nidsd_header *header = &draft->rule.header;
    /* Rules about a call name one of its carriers, though their ports are those of all. */
    if ((header->services || draft->has_unknown_service) && tests_dcerpc(draft))
        header->services |= 1U << NIDSD_APP_DCERPC | 1U << NIDSD_APP_SMB;
    include_ftp_data(draft);
    /* A flow of a service that has no probe may pass for another, so only ports can rule it out. */
    if (header->services && !draft->has_unknown_service)
        header->other_services = surely_recognised() & ~(unsigned)header->services;
    if (draft->is_about_files && !nidsd_rule_section(&draft->rule, NIDSD_BUFFER_FIELD))
        return nidsd_draft_unsupported(draft, "a rule for files must test file_data");
    return check_services(draft) && reach_back_to_request(draft);
}

const struct nidsd_keyword nidsd_keywords_service[] = {
    { "service", "Apply to flows of these services on any port, and to no other service",
      "service:http,smtp;", parse_service },
    { 0 },
};
