/* Keywords that read a number from the buffer: byte_test, byte_jump, byte_extract, byte_math. */
#include "base/text.h"
#include "ruleset/keyword.h"

enum {
    MAX_BINARY = 8,
    MAX_DIGITS = 23,
    MAX_OFFSET = 1 << 30
};

enum option {
    RELATIVE = 0x001,
    LITTLE = 0x002,
    STRING = 0x004,
    ALIGN = 0x008,
    FROM_BEGINNING = 0x010,
    FROM_END = 0x020,
    NEGATED = 0x040,
    MULTIPLIED = 0x080,
    POST_OFFSET = 0x100,
    HAS_BASE = 0x200,
    DCE = 0x400,
    SCALING = ALIGN | MULTIPLIED,
    JUMPING = FROM_BEGINNING | FROM_END | POST_OFFSET,
};

/* In the order of their spellings in parse_byte_test() and parse_byte_math(). */
enum relation {
    LESS,
    GREATER,
    EQUAL,
    LESS_OR_EQUAL,
    GREATER_OR_EQUAL,
    AND,
    XOR
};
enum arithmetic {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    SHIFT_LEFT,
    SHIFT_RIGHT
};

struct byte_op {
    struct nidsd_operand count;
    struct nidsd_operand offset;
    struct nidsd_operand operand;
    const struct nidsd_buffer *byte_order; /* the field that gives it, if the traffic does */
    uint64_t mask;
    int64_t post_offset;
    uint32_t multiplier;
    uint16_t options;
    uint8_t base;
    uint8_t alignment;
    uint8_t operation;
    uint8_t slot;
    uint8_t direction; /* in which to read byte_order */
};

/* As strtoull() reads: spaces, a sign, then as many digits as there are. */
static size_t read_digits(struct nidsd_slice text, unsigned base, uint64_t *value)
{
    size_t at = 0;
    while (at < text.length && nidsd_is_space(text.data[at]))
        at++;
    bool negative = at < text.length && text.data[at] == '-';
    at += negative || (at < text.length && text.data[at] == '+');
    struct nidsd_slice rest = nidsd_slice_after(text, at);
    if ((base == 0 || base == 16) && nidsd_slice_starts_nocase(rest, "0x") && rest.length > 2 &&
        nidsd_hex_value(rest.data[2]) >= 0) {
        base = 16;
        at += 2;
    } else if (base == 0) {
        base = nidsd_slice_starts(rest, "0") ? 8 : 10;
    }
    size_t end = at;
    while (end < text.length && (unsigned)nidsd_hex_value(text.data[end]) < base)
        end++;
    struct nidsd_slice digits = nidsd_slice_after(nidsd_slice_first(text, end), at);
    if (!nidsd_text_unsigned(digits, base, value))
        return 0;
    *value = negative ? -*value : *value;
    return end;
}

static bool is_little_endian(const struct byte_op *op, const struct nidsd_match *match)
{
    if (!op->byte_order || !match->tx)
        return op->options & LITTLE;
    const struct nidsd_field *field = op->byte_order->fields[match->flow->app_id];
    struct nidsd_field_query query = { match->tx, match->direction, 0, field->argument };
    if (op->direction != NIDSD_ANY_DIRECTION)
        query.direction = op->direction;
    uint64_t little;
    return field->number(match->parser, &query, &little) && little;
}

/* *end is set to the position after the number. */
static bool read_value(const struct byte_op *op, const struct nidsd_match *match,
                       const struct nidsd_view *view, size_t cursor, uint64_t *value, size_t *end)
{
    int64_t start = nidsd_operand_offset(op->offset, match);
    start += op->options & RELATIVE ? (int64_t)cursor : 0;
    int64_t count = nidsd_operand_offset(op->count, match);
    if (start < 0 || start + count > (int64_t)view->bytes.length ||
        count > (op->options & STRING ? MAX_DIGITS : MAX_BINARY))
        return false;
    struct nidsd_slice bytes = nidsd_slice_after(view->bytes, start);
    *value = 0;
    if (op->options & STRING) {
        count = (int64_t)read_digits(nidsd_slice_first(bytes, count ? count : MAX_DIGITS), op->base,
                                     value);
        if (count == 0)
            return false;
    } else {
        bool little = is_little_endian(op, match);
        for (int64_t i = 0; i < count; i++)
            *value = *value << 8 | bytes.data[little ? count - 1 - i : i];
    }
    *end = start + count;
    return true;
}

static uint64_t masked(const struct byte_op *op, uint64_t value)
{
    return op->mask ? (value & op->mask) >> __builtin_ctzll(op->mask) : value;
}

static uint64_t scaled(const struct byte_op *op, uint64_t value)
{
    value = masked(op, value) * op->multiplier;
    uint64_t excess = op->alignment ? value % op->alignment : 0;
    return excess ? value + op->alignment - excess : value;
}

static bool match_byte_test(const void *data, struct nidsd_match *match,
                            const struct nidsd_view *view, struct nidsd_position *position)
{
    const struct byte_op *op = data;
    uint64_t value;
    size_t end;
    if (!read_value(op, match, view, position->cursor, &value, &end))
        return false;
    value = masked(op, value);
    uint64_t other = nidsd_operand_value(op->operand, match);
    const bool outcomes[] = {
        [LESS] = (value < other),
        [GREATER] = (value > other),
        [EQUAL] = value == other,
        [LESS_OR_EQUAL] = value <= other,
        [GREATER_OR_EQUAL] = value >= other,
        [AND] = (value & other) != 0,
        [XOR] = (value ^ other) != 0,
    };
    return outcomes[op->operation] != !!(op->options & NEGATED);
}

static bool match_byte_jump(const void *data, struct nidsd_match *match,
                            const struct nidsd_view *view, struct nidsd_position *position)
{
    const struct byte_op *op = data;
    uint64_t value;
    size_t origin;
    if (!read_value(op, match, view, position->cursor, &value, &origin))
        return false;
    if (op->options & (FROM_BEGINNING | FROM_END))
        origin = op->options & FROM_END ? view->bytes.length : 0;
    int64_t target = (int64_t)(origin + nidsd_min(scaled(op, value), UINT32_MAX)) + op->post_offset;
    if (target > (int64_t)view->bytes.length)
        return false;
    position->cursor = target < 0 ? 0 : target;
    return true;
}

bool nidsd_step_read_number(const struct nidsd_step *step, const struct nidsd_match *match,
                            const struct nidsd_view *view, size_t cursor, uint64_t *value,
                            size_t *end)
{
    if ((step->match != match_byte_test && step->match != match_byte_jump) ||
        !read_value(step->data, match, view, cursor, value, end))
        return false;
    *value = masked(step->data, *value);
    return true;
}

static bool match_byte_extract(const void *data, struct nidsd_match *match,
                               const struct nidsd_view *view, struct nidsd_position *position)
{
    const struct byte_op *op = data;
    uint64_t value;
    if (!read_value(op, match, view, position->cursor, &value, &position->cursor))
        return false;
    match->values[op->slot] = scaled(op, value);
    return true;
}

static uint64_t calculate(enum arithmetic operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case MULTIPLY:
        return left * right;
    case DIVIDE:
        return left / right;
    case SHIFT_LEFT:
        return right < 64 ? left << right : 0;
    case SHIFT_RIGHT:
        break;
    }
    return right < 64 ? left >> right : 0;
}

static bool match_byte_math(const void *data, struct nidsd_match *match,
                            const struct nidsd_view *view, struct nidsd_position *position)
{
    const struct byte_op *op = data;
    uint64_t value;
    uint64_t operand = nidsd_operand_value(op->operand, match);
    if (!read_value(op, match, view, position->cursor, &value, &position->cursor) ||
        (op->operation == DIVIDE && operand == 0))
        return false;
    match->values[op->slot] = masked(op, calculate(op->operation, value, operand));
    return true;
}

static bool parse_base(struct nidsd_slice word, struct byte_op *op)
{
    static const uint8_t bases[] = { 8, 10, 16 };
    int choice = nidsd_text_choice(word, "oct|dec|hex");
    if (choice < 0)
        return false;
    op->base = bases[choice];
    op->options |= HAS_BASE;
    return true;
}

static bool parse_flag_option(struct nidsd_slice word, struct nidsd_slice rest, struct byte_op *op)
{
    /* In the order of enum option. */
    int option = nidsd_text_choice(word, "relative|little|string|align|from_beginning|from_end");
    if (option >= 0)
        op->options |= 1 << option;
    if (nidsd_slice_is_nocase(word, "string") && rest.length)
        return parse_base(rest, op);
    if (nidsd_slice_is_nocase(word, "align")) {
        op->alignment = nidsd_slice_is(rest, "2") ? 2 : 4;
        return rest.length == 0 || nidsd_text_choice(rest, "2|4") >= 0;
    }
    return rest.length == 0 &&
           (option >= 0 || parse_base(word, op) || nidsd_slice_is_nocase(word, "big"));
}

static bool parse_option(struct nidsd_draft *draft, struct nidsd_slice item, struct byte_op *op)
{
    struct nidsd_slice rest = item;
    struct nidsd_slice word = nidsd_value_word(&rest);
    if (nidsd_slice_is_nocase(word, "endian"))
        word = nidsd_value_word(&rest);
    uint64_t number = 0;
    bool ok;
    if (nidsd_slice_is_nocase(word, "dce")) {
        ok = rest.length == 0;
        op->options |= DCE;
    } else if (nidsd_slice_is_nocase(word, "bitmask")) {
        ok = nidsd_text_unsigned(rest, 0, &op->mask) && op->mask;
    } else if (nidsd_slice_is_nocase(word, "multiplier")) {
        ok = nidsd_text_unsigned(rest, 0, &number) && number && number <= UINT16_MAX;
        op->multiplier = number;
        op->options |= MULTIPLIED;
    } else if (nidsd_slice_is_nocase(word, "post_offset")) {
        ok = nidsd_text_signed(rest, &op->post_offset) && op->post_offset > -MAX_OFFSET &&
             op->post_offset < MAX_OFFSET;
        op->options |= POST_OFFSET;
    } else {
        ok = parse_flag_option(word, rest, op);
    }
    return ok || nidsd_draft_bad_value(draft, item);
}

static bool parse_place(struct nidsd_draft *draft, struct nidsd_slice count,
                        struct nidsd_slice offset, struct byte_op *op)
{
    return nidsd_draft_operand(draft, count, 0, MAX_DIGITS, &op->count) &&
           nidsd_draft_operand(draft, offset, -MAX_OFFSET, MAX_OFFSET, &op->offset);
}

static bool parse_operand(struct nidsd_draft *draft, struct nidsd_slice text, struct byte_op *op)
{
    uint64_t number;
    bool octal = text.length > 1 && text.data[0] == '0' && nidsd_text_unsigned(text, 8, &number);
    if (!octal && !nidsd_text_unsigned(text, 0, &number))
        return nidsd_draft_operand(draft, text, 0, INT64_MAX, &op->operand);
    op->operand.number = (int64_t)number;
    return true;
}

static bool check_options(struct nidsd_draft *draft, const struct byte_op *op, nidsd_step_fn *match)
{
    if (match != match_byte_jump && (op->options & JUMPING))
        return nidsd_draft_invalid(draft, "from_beginning, from_end and post_offset are for "
                                          "byte_jump");
    if (match != match_byte_jump && match != match_byte_extract && (op->options & SCALING))
        return nidsd_draft_invalid(draft, "align and multiplier are for byte_jump and "
                                          "byte_extract");
    if ((op->options & FROM_BEGINNING) && (op->options & FROM_END))
        return nidsd_draft_invalid(draft, "from_beginning and from_end exclude each other");
    if ((op->options & DCE) && (op->options & (LITTLE | STRING)))
        return nidsd_draft_invalid(draft, "dce excludes little and string");
    if (op->options & STRING)
        return true;
    if (op->options & HAS_BASE)
        return nidsd_draft_invalid(draft, "dec, hex and oct need the option string");
    return op->count.number <= MAX_BINARY ||
           nidsd_draft_invalid(draft, "a binary number has at most %d bytes", MAX_BINARY);
}

/* Outside a stub, Suricata reads such a number as big-endian, but only in DCERPC's carriers. */
static bool follow_dcerpc(struct nidsd_draft *draft, struct byte_op *op)
{
    const struct nidsd_buffer *order =
        nidsd_draft_field_buffer(draft, nidsd_slice_text("dcerpc.byte_order"));
    if (!order)
        return false;
    bool in_stub = draft->sticky && draft->sticky->fields[NIDSD_APP_DCERPC];
    if (in_stub || draft->dialect != NIDSD_DIALECT_SURICATA) {
        op->byte_order = order;
        op->direction = in_stub ? draft->sticky_direction : NIDSD_ANY_DIRECTION;
        return nidsd_draft_tests_field(draft, order);
    }
    uint64_t carriers = 0;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++)
        carriers |= (uint64_t)(order->fields[app] != NULL) << app;
    draft->rule.header.apps &= carriers;
    return draft->rule.header.apps ||
           nidsd_draft_invalid(draft, "dce is for DCERPC, and the rule is for another protocol");
}

static bool add_op(struct nidsd_draft *draft, struct nidsd_slice options, struct byte_op *op,
                   nidsd_step_fn *match)
{
    op->multiplier = op->multiplier ? op->multiplier : 1;
    while (options.length) {
        if (!parse_option(draft, nidsd_value_item(&options), op))
            return false;
    }
    if (!check_options(draft, op, match) || ((op->options & DCE) && !follow_dcerpc(draft, op)))
        return false;
    struct nidsd_step step = { match, op, match == match_byte_test ? 0 : NIDSD_STEP_JUMPS };
    if ((op->options & RELATIVE) || op->count.variable || op->offset.variable ||
        op->operand.variable)
        step.flags |= NIDSD_STEP_RELATIVE;
    if (!(op->options & RELATIVE) || (op->options & (FROM_BEGINNING | FROM_END)))
        step.flags |= NIDSD_STEP_ANCHORED;
    return nidsd_draft_step(draft, NULL, op->options & RELATIVE, step, sizeof(*op)) != NULL;
}

static bool parse_byte_test(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct byte_op op = { 0 };
    struct nidsd_slice count = nidsd_value_item(&value);
    struct nidsd_slice relation = nidsd_value_item(&value);
    struct nidsd_slice operand = nidsd_value_item(&value);
    struct nidsd_slice offset = nidsd_value_item(&value);
    if (offset.length == 0)
        return nidsd_draft_invalid(draft, "needs a length, a relation, a value and an offset");
    op.options = nidsd_value_negated(&relation) ? NEGATED : 0;
    int choice = nidsd_text_choice(relation, "<|>|=|<=|>=|&|^");
    if (op.options && relation.length == 0)
        choice = EQUAL;
    if (choice < 0)
        return nidsd_draft_bad_value(draft, relation);
    op.operation = choice;
    return parse_place(draft, count, offset, &op) && parse_operand(draft, operand, &op) &&
           add_op(draft, value, &op, match_byte_test);
}

static bool parse_byte_jump(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct byte_op op = { 0 };
    struct nidsd_slice count = nidsd_value_item(&value);
    struct nidsd_slice offset = nidsd_value_item(&value);
    return parse_place(draft, count, offset, &op) && add_op(draft, value, &op, match_byte_jump);
}

static bool declare_result(struct nidsd_draft *draft, struct nidsd_slice name, struct byte_op *op)
{
    int slot = nidsd_draft_declare_value(draft, name);
    op->slot = slot;
    return slot >= 0;
}

static bool parse_byte_extract(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct byte_op op = { .base = 10 };
    struct nidsd_slice count = nidsd_value_item(&value);
    struct nidsd_slice offset = nidsd_value_item(&value);
    struct nidsd_slice name = nidsd_value_item(&value);
    return parse_place(draft, count, offset, &op) && declare_result(draft, name, &op) &&
           add_op(draft, value, &op, match_byte_extract);
}

static bool parse_byte_math(struct nidsd_draft *draft, struct nidsd_slice value)
{
    enum {
        BYTES,
        OFFSET,
        OPER,
        RVALUE,
        RESULT,
        PARTS
    };
    struct nidsd_slice parts[PARTS] = { 0 };
    struct byte_op op = { .base = 10 };
    for (struct nidsd_slice list = value; list.length;) {
        struct nidsd_slice item = nidsd_value_item(&list);
        struct nidsd_slice rest = item;
        int part = nidsd_text_choice(nidsd_value_word(&rest), "bytes|offset|oper|rvalue|result");
        if (part >= 0)
            parts[part] = rest;
        else if (!parse_option(draft, item, &op))
            return false;
    }
    int operation = nidsd_text_choice(parts[OPER], "+|-|*|/|<<|>>");
    if (operation < 0 || !parts[BYTES].length || !parts[OFFSET].length || !parts[RVALUE].length)
        return nidsd_draft_bad_value(draft, value);
    op.operation = operation;
    return parse_place(draft, parts[BYTES], parts[OFFSET], &op) &&
           parse_operand(draft, parts[RVALUE], &op) && declare_result(draft, parts[RESULT], &op) &&
           add_op(draft, nidsd_slice_of(NULL, 0), &op, match_byte_math);
}

const struct nidsd_keyword nidsd_keywords_bytes[] = {
    { "byte_test", "Compare a number in the buffer", "byte_test:2,>,512,4,relative;",
      parse_byte_test },
    { "byte_jump", "Move on by a number in the buffer", "byte_jump:2,0,relative,little;",
      parse_byte_jump },
    { "byte_extract", "Name a number in the buffer, for later keywords",
      "byte_extract:1,0,length,relative;", parse_byte_extract },
    { "byte_math", "Calculate with a number in the buffer, and name the result",
      "byte_math:bytes 1, offset 0, oper +, rvalue 4, result length;", parse_byte_math },
    { 0 },
};
