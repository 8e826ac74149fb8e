/* FTP's keyword that can read the payload as well as a transaction. */
#include "proto/ftp/endpoints.h"
#include "ruleset/keyword.h"

static bool match_bounce(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                         struct nidsd_position *position)
{
    return nidsd_ftp_has_bounce(view->bytes, &match->packet->tuple.addresses[0]);
}

/* A command's transaction is over long before stream rules see its bytes, so the two cannot mix. */
static bool parse_bounce(struct nidsd_draft *draft, struct nidsd_slice value)
{
    bool reads_payload = draft->dialect != NIDSD_DIALECT_SURICATA;
    for (size_t i = 0; i < draft->section_count && !draft->sticky; i++)
        reads_payload |= draft->sections[i].buffer->kind == NIDSD_BUFFER_PAYLOAD;
    if (!reads_payload)
        return nidsd_keyword_field.parse(draft, value);
    const uint8_t nothing = 0;
    struct nidsd_step step = { match_bounce, &nothing, 0 };
    return nidsd_draft_step(draft, NULL, false, step, sizeof(nothing)) != NULL;
}

const struct nidsd_keyword nidsd_keywords_ftp[] = {
    { "ftpbounce", "Test for a PORT or EPRT command with another address than its sender's",
      "content:\"PORT\"; nocase; ftpbounce;", parse_bounce, NIDSD_VALUE_NONE },
    { 0 },
};
