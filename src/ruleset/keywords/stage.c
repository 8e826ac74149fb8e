/* Rules about how far a transaction has come: hooks, and app-layer-state. */
#include "base/text.h"
#include "ruleset/keyword.h"

struct stage {
    enum nidsd_direction direction;
    uint8_t number;
};

static bool find_stage(struct nidsd_draft *draft, enum nidsd_app_id app, struct nidsd_slice name,
                       struct stage *stage)
{
    static const char *const ends[2] = { "request_started|request_complete",
                                         "response_started|response_complete" };
    const struct nidsd_protocol *protocol = nidsd_protocols[app];
    if (!nidsd_protocol_is_parsed(protocol))
        return nidsd_draft_unsupported(draft, "%s is recognised but not parsed, and has no stages",
                                       protocol->name);
    for (size_t direction = 0; direction < 2; direction++) {
        int number = nidsd_text_choice(name, ends[direction]);
        if (number > 0)
            number = protocol->done_stage[direction];
        else if (number < 0 && protocol->stage_names[direction])
            number = nidsd_text_choice(name, protocol->stage_names[direction]);
        if (number >= 0) {
            *stage = (struct stage){ direction, number };
            return true;
        }
    }
    return nidsd_draft_invalid(draft, "%s has no stage '%.*s'", protocol->name,
                               NIDSD_SLICE_ARGS(name));
}

static bool run_from(struct nidsd_draft *draft, enum nidsd_app_id app, struct stage stage)
{
    uint8_t stages[2] = { NIDSD_NEVER, NIDSD_NEVER };
    stages[stage.direction] = stage.number;
    return nidsd_draft_stage(draft, app, stages[0], stages[1]);
}

bool nidsd_draft_hook(struct nidsd_draft *draft, enum nidsd_app_id app, struct nidsd_slice name)
{
    struct stage stage = { 0 };
    return find_stage(draft, app, name, &stage) && run_from(draft, app, stage);
}

struct state_test {
    enum nidsd_direction direction;
    uint8_t first;
    uint8_t last;
};

static bool match_state(const void *data, struct nidsd_match *match)
{
    const struct state_test *test = data;
    uint8_t stage = match->tx->stage[test->direction];
    return stage >= test->first && stage <= test->last;
}

static bool parse_state(struct nidsd_draft *draft, struct nidsd_slice value)
{
    uint64_t apps = draft->rule.header.apps;
    if (apps == UINT64_MAX)
        return nidsd_draft_invalid(draft, "the rule must name an application protocol");
    enum nidsd_app_id app = __builtin_ctzll(apps); /* "http" means HTTP/1's stages */
    bool before = nidsd_slice_starts(value, "<");
    bool after = nidsd_slice_starts(value, ">");
    struct stage stage = { 0 };
    if (!find_stage(draft, app, nidsd_slice_trim(nidsd_slice_after(value, before || after)),
                    &stage))
        return false;
    if ((before && stage.number == 0) ||
        (after && stage.number == nidsd_protocols[app]->done_stage[stage.direction]))
        return nidsd_draft_invalid(draft, "no stage is %.*s", NIDSD_SLICE_ARGS(value));
    struct state_test test = {
        .direction = stage.direction,
        .first = before ? 0 : stage.number + after,
        .last = after ? NIDSD_MAX_STAGES : stage.number - before,
    };
    return run_from(draft, app, (struct stage){ test.direction, test.first }) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match_state, &test, sizeof(test));
}

const struct nidsd_keyword nidsd_keywords_stage[] = {
    { "app-layer-state", "Test the stage that the transaction is in",
      "app-layer-state:request_complete;", parse_state },
    { 0 },
};
