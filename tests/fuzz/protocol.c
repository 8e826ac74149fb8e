#include "tests/fuzz/protocol.h"

#include "output/section.h"
#include "tests/fuzz/profiles.h"
#include "tests/fuzz/records.h"

struct run {
    struct protocol_rig rig;
    uint8_t choices;
    const void *log_options;
};

static void *read_log_options(const struct nidsd_protocol *protocol, enum fuzz_profile profile)
{
    const char *name = protocol->log_type ? protocol->log_type : protocol->name;
    struct nidsd_list outputs = nidsd_list_of_outputs(fuzz_settings(profile));
    for (struct nidsd_list_item output, type; nidsd_list_next(&outputs, &output);) {
        struct nidsd_list types = nidsd_list_of_types(&output);
        while (protocol->log_options && nidsd_list_next(&types, &type)) {
            if (strcmp(type.name, name) != 0)
                continue;
            struct nidsd_error err;
            void *options = protocol->log_options(type.settings, type.prefix, &err);
            fuzz_expect(options, &err);
            return options;
        }
    }
    return NULL;
}

static const void *log_options_for(const struct nidsd_protocol *protocol, enum fuzz_profile profile)
{
    static struct {
        bool is_known;
        void *options;
    } all[NIDSD_APP_COUNT][FUZZ_PROFILES];
    int app = nidsd_protocol_find(nidsd_slice_text(protocol->name));
    if (!all[app][profile].is_known)
        all[app][profile].options = read_log_options(protocol, profile);
    all[app][profile].is_known = true;
    return all[app][profile].options;
}

/* With the value that its keyword's example has. */
static void try_test(struct protocol_rig *rig, const struct nidsd_field *field,
                     const struct nidsd_field_query *query)
{
    struct nidsd_slice rest = nidsd_slice_text(field->syntax->example);
    struct nidsd_slice value = nidsd_slice_split(&rest, ';');
    nidsd_slice_split(&value, ':');
    struct nidsd_error err = { 0 };
    void *test = nidsd_arena_take_zeroed(&rig->scratch, field->syntax->size);
    fuzz_expect(field->syntax->parse(nidsd_slice_trim(value), test, &err), &err);
    field->test(&rig->parser, query, test);
}

static void read_fields(struct protocol_rig *rig, struct nidsd_tx *tx,
                        enum nidsd_direction direction)
{
    const struct nidsd_protocol *protocol = rig->parser.protocol;
    for (size_t i = 0; i < protocol->field_count && !(tx->absent >> direction & 1); i++) {
        const struct nidsd_field *field = &protocol->fields[i];
        struct nidsd_field_query query = { tx, direction, 0, field->argument };
        if (tx->stage[direction] < field->stage[direction])
            continue;
        if (field->test)
            try_test(rig, field, &query);
        while (protocol_rig_read(rig, field, &query))
            query.index++;
    }
}

static void describe(struct run *run, struct nidsd_tx *tx, struct nidsd_describe how)
{
    struct nidsd_parser *parser = &run->rig.parser;
    struct nidsd_json json = { 0 };
    nidsd_json_object(&json, NULL);
    if (parser->protocol->describe(parser, tx, &how, &json)) {
        nidsd_json_end_record(&json);
        fuzz_check_json(nidsd_slice_of(json.data, json.length));
    }
    if (parser->protocol->record_type)
        fuzz_read(nidsd_slice_text(parser->protocol->record_type(parser, tx)));
    nidsd_json_release(&json);
}

/* An alert may come at any stage, and shows the transaction as it then is. */
static void inspect(struct run *run, struct nidsd_tx *tx, enum nidsd_direction direction)
{
    if (!(run->choices & FUZZ_FEW_WISHES))
        read_fields(&run->rig, tx, direction);
    describe(run, tx, (struct nidsd_describe){ .for_alert = true, .direction = direction });
}

static void conclude_first(struct run *run)
{
    struct nidsd_tx *tx = run->rig.app.first;
    for (int direction = 0; direction < 2 && !(run->choices & FUZZ_FEW_WISHES); direction++)
        read_fields(&run->rig, tx, direction);
    describe(run, tx, (struct nidsd_describe){ .options = run->log_options });
    for (int direction = 0; direction < 2 && tx->files; direction++) {
        if (tx->files->lists[direction].length)
            describe(run, tx, (struct nidsd_describe){ .for_file = true, .direction = direction });
    }
    protocol_rig_free_first(&run->rig);
}

static bool is_done(const struct nidsd_protocol *protocol, const struct nidsd_tx *tx)
{
    return ((tx->absent & 1) || tx->stage[0] >= protocol->done_stage[0]) &&
           ((tx->absent & 2) || tx->stage[1] >= protocol->done_stage[1]);
}

static void probe(struct protocol_rig *rig, const struct fuzz_step *step)
{
    const struct nidsd_protocol *protocol = rig->parser.protocol;
    if (!protocol->probe || !step->bytes.length)
        return;
    const uint8_t *exact = nidsd_arena_copy(&rig->scratch, step->bytes.data, step->bytes.length);
    protocol->probe(&(struct nidsd_probe){
        .data = nidsd_slice_of(exact, step->bytes.length),
        .tuple = &rig->flow.tuple,
        .direction = step->direction,
        .ports_given = step->degree & 1,
        .midstream = step->degree & 2,
        .inline_mode = rig->parser.inline_mode,
    });
}

static void take_step(struct protocol_rig *rig, fuzz_sealer *seal, const struct fuzz_step *step)
{
    bool is_stream = rig->flow.tuple.protocol == IPPROTO_TCP;
    if (step->action == FUZZ_STARVE) {
        rig->pool.limit = step->length ? rig->pool.used + step->length : 0;
    } else if (step->action == FUZZ_GAP && is_stream) {
        protocol_rig_gap(rig, step->direction, (uint64_t)(step->length + 1) << 2 * step->degree);
    } else if (step->action == FUZZ_SEAL && seal) {
        seal(rig, step);
    } else if (step->action == FUZZ_CUT && is_stream) {
        for (struct nidsd_slice rest = step->bytes; rest.length;
             rest = nidsd_slice_after(rest, 1 + step->degree))
            protocol_rig_send(rig, step->direction, nidsd_slice_first(rest, 1 + step->degree));
    } else {
        for (unsigned left = step->action == FUZZ_REPEAT ? 2 + step->degree : 1; left; left--)
            protocol_rig_send(rig, step->direction, step->bytes);
    }
}

static void choose_wishes(struct nidsd_parser *parser, uint8_t choices)
{
    enum fuzz_profile profile = choices & FUZZ_PROFILE;
    parser->inline_mode = profile == FUZZ_INLINE;
    parser->wanted.any_fields = UINT64_MAX;
    parser->wanted.rules = parser->wanted.log = true;
    if (profile == FUZZ_LAVISH)
        parser->wanted.files |= NIDSD_FILE_MD5 | NIDSD_FILE_SNIFF | NIDSD_FILE_RULES |
                                NIDSD_FILE_GROWTH | NIDSD_FILE_WHOLE | NIDSD_FILE_SIZE;
    if (choices & FUZZ_FEW_WISHES)
        parser->wanted = (struct nidsd_wanted){ .log = choices & FUZZ_KEEPS };
    parser->wanted.rows = !(choices & FUZZ_NO_ROWS);
}

void fuzz_protocol(const struct nidsd_protocol *protocol, fuzz_sealer *seal,
                   struct nidsd_slice input)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(input);
    struct run run = { .choices = nidsd_cursor_u8(&cursor) };
    struct protocol_rig *rig = &run.rig;
    bool is_udp = protocol->transports == NIDSD_OVER_UDP ||
                  ((run.choices & FUZZ_UDP) && (protocol->transports & NIDSD_OVER_UDP));
    protocol_rig_open_with(rig, protocol, is_udp ? IPPROTO_UDP : IPPROTO_TCP,
                           fuzz_settings(run.choices & FUZZ_PROFILE));
    choose_wishes(&rig->parser, run.choices);
    run.log_options = log_options_for(protocol, run.choices & FUZZ_PROFILE);
    while (cursor.left) {
        struct fuzz_step step = fuzz_next_step(&cursor);
        probe(rig, &step);
        take_step(rig, seal, &step);
        /* The latest is the usual one to have changed; the oldest waits for its answer. */
        struct nidsd_tx *tx = step.direction == NIDSD_TO_SERVER ? rig->app.last : rig->app.first;
        if (tx && step.degree % 2 == 0)
            inspect(&run, tx, step.direction);
        while (!(run.choices & FUZZ_KEEPS) && rig->app.first && is_done(protocol, rig->app.first))
            conclude_first(&run);
    }
    protocol_rig_finish(rig, NIDSD_TO_SERVER);
    protocol_rig_finish(rig, NIDSD_TO_CLIENT);
    while (rig->app.first)
        conclude_first(&run);
    protocol_rig_close(rig);
}
