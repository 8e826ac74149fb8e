#include "script/pattern.h"

#include <lauxlib.h>

#include "script/sandbox.h"

enum {
    STEPS_PER_INSTRUCTION = 4,
    STEPS_BETWEEN_CHARGES = 4096,
    MAX_DEPTH = 200,
};

static void pay(struct nidsd_pattern_match *match)
{
    nidsd_sandbox_charge(match->lua, (double)match->unpaid_steps / STEPS_PER_INSTRUCTION);
    match->unpaid_steps = 0;
}

static void take_steps(struct nidsd_pattern_match *match, size_t steps)
{
    match->unpaid_steps += steps;
    if (match->unpaid_steps >= STEPS_BETWEEN_CHARGES)
        pay(match);
}

/* Whether the byte is among what "%" and this letter stand for. */
static bool is_in_class(uint8_t byte, uint8_t letter)
{
    bool is_graphic = byte > ' ' && byte < 0x7f;
    bool is_member;
    switch (nidsd_lower(letter)) {
    case 'a':
        is_member = nidsd_is_letter(byte);
        break;
    case 'c':
        is_member = byte < ' ' || byte == 0x7f;
        break;
    case 'd':
        is_member = nidsd_is_digit(byte);
        break;
    case 'g':
        is_member = is_graphic;
        break;
    case 'l':
        is_member = byte >= 'a' && byte <= 'z';
        break;
    case 'p':
        is_member = is_graphic && !nidsd_is_letter(byte) && !nidsd_is_digit(byte);
        break;
    case 's':
        is_member = byte == ' ' || (byte >= '\t' && byte <= '\r');
        break;
    case 'u':
        is_member = byte >= 'A' && byte <= 'Z';
        break;
    case 'w':
        is_member = nidsd_is_letter(byte) || nidsd_is_digit(byte);
        break;
    case 'x':
        is_member = nidsd_hex_value(byte) >= 0;
        break;
    case 'z':
        is_member = byte == 0;
        break;
    default:
        return byte == letter;
    }
    return is_member == (letter >= 'a');
}

/* The set has its brackets. */
static bool is_in_set(uint8_t byte, struct nidsd_slice set)
{
    bool is_negated = set.data[1] == '^';
    size_t end = set.length - 1;
    for (size_t i = 1 + is_negated; i < end; i++) {
        bool is_member;
        if (set.data[i] == '%') {
            is_member = is_in_class(byte, set.data[++i]);
        } else if (i + 2 < end && set.data[i + 1] == '-') {
            is_member = byte >= set.data[i] && byte <= set.data[i + 2];
            i += 2;
        } else {
            is_member = byte == set.data[i];
        }
        if (is_member)
            return !is_negated;
    }
    return is_negated;
}

/* What stands for one byte at the start of a pattern, which is not empty. */
static struct nidsd_slice first_item(struct nidsd_pattern_match *match, struct nidsd_slice pattern)
{
    if (pattern.data[0] == '%' && pattern.length == 1)
        luaL_error(match->lua, "malformed pattern (ends with '%%')");
    if (pattern.data[0] != '[')
        return nidsd_slice_first(pattern, pattern.data[0] == '%' ? 2 : 1);
    size_t first = pattern.length > 1 && pattern.data[1] == '^' ? 2 : 1;
    size_t end = first;
    while (end < pattern.length && (end == first || pattern.data[end] != ']'))
        end += pattern.data[end] == '%' ? 2 : 1;
    if (end >= pattern.length)
        luaL_error(match->lua, "malformed pattern (missing ']')");
    take_steps(match, end);
    return nidsd_slice_first(pattern, end + 1);
}

static bool item_fits(struct nidsd_pattern_match *match, struct nidsd_slice item, size_t at)
{
    take_steps(match, item.length);
    if (at >= match->subject.length)
        return false;
    uint8_t byte = match->subject.data[at];
    if (item.length == 1)
        return item.data[0] == '.' || item.data[0] == byte;
    return item.data[0] == '%' ? is_in_class(byte, item.data[1]) : is_in_set(byte, item);
}

static bool match_rest(struct nidsd_pattern_match *match, struct nidsd_slice pattern, size_t at);

/* For a choice that may have to be taken back. */
static bool attempt(struct nidsd_pattern_match *match, struct nidsd_slice pattern, size_t at)
{
    if (++match->depth > MAX_DEPTH)
        luaL_error(match->lua, "pattern too complex");
    take_steps(match, 1);
    bool matches = match_rest(match, pattern, at);
    match->depth--;
    return matches;
}

static bool repeat_most(struct nidsd_pattern_match *match, struct nidsd_slice item,
                        struct nidsd_slice rest, size_t at, size_t least)
{
    size_t count = 0;
    while (item_fits(match, item, at + count))
        count++;
    for (size_t beyond = count + 1; beyond > least; beyond--) {
        if (attempt(match, rest, at + beyond - 1))
            return true;
    }
    return false;
}

static bool repeat_least(struct nidsd_pattern_match *match, struct nidsd_slice item,
                         struct nidsd_slice rest, size_t at)
{
    while (!attempt(match, rest, at)) {
        if (!item_fits(match, item, at++))
            return false;
    }
    return true;
}

static bool open_capture(struct nidsd_pattern_match *match, struct nidsd_slice rest, size_t at)
{
    if (match->capture_count == NIDSD_MAX_CAPTURES)
        return luaL_error(match->lua, "too many captures");
    bool is_position = nidsd_slice_starts(rest, ")");
    match->captures[match->capture_count++] =
        (struct nidsd_pattern_capture){ is_position ? NIDSD_CAPTURE_POSITION : NIDSD_CAPTURE_OPEN,
                                        at, at };
    if (attempt(match, nidsd_slice_after(rest, is_position), at))
        return true;
    match->capture_count--;
    return false;
}

static bool close_capture(struct nidsd_pattern_match *match, struct nidsd_slice rest, size_t at)
{
    unsigned count = match->capture_count;
    while (count && match->captures[count - 1].kind != NIDSD_CAPTURE_OPEN)
        count--;
    if (count == 0)
        return luaL_error(match->lua, "invalid pattern capture");
    struct nidsd_pattern_capture *capture = &match->captures[count - 1];
    capture->kind = NIDSD_CAPTURE_TEXT;
    capture->end = at;
    if (attempt(match, rest, at))
        return true;
    capture->kind = NIDSD_CAPTURE_OPEN;
    return false;
}

/* Each of these three gets what follows "%" and its letter, and moves past what it matches. */

static bool pass_balanced(struct nidsd_pattern_match *match, struct nidsd_slice *rest, size_t *at)
{
    if (rest->length < 2)
        return luaL_error(match->lua, "unbalanced pattern");
    const uint8_t *pair = rest->data;
    const struct nidsd_slice subject = match->subject;
    *rest = nidsd_slice_after(*rest, 2);
    if (*at == subject.length || subject.data[(*at)++] != pair[0])
        return false;
    size_t open = 1;
    while (open && *at < subject.length) {
        uint8_t byte = subject.data[(*at)++];
        open = byte == pair[1] ? open - 1 : open + (byte == pair[0]);
        take_steps(match, 1);
    }
    return open == 0;
}

static bool pass_frontier(struct nidsd_pattern_match *match, struct nidsd_slice *rest, size_t at)
{
    if (!nidsd_slice_starts(*rest, "["))
        return luaL_error(match->lua, "missing '[' after '%%f' in pattern");
    const struct nidsd_slice subject = match->subject;
    struct nidsd_slice set = first_item(match, *rest);
    *rest = nidsd_slice_after(*rest, set.length);
    return !is_in_set(at ? subject.data[at - 1] : 0, set) &&
           is_in_set(at < subject.length ? subject.data[at] : 0, set);
}

static bool pass_captured(struct nidsd_pattern_match *match, unsigned number, size_t *at)
{
    if (number == 0 || number > match->capture_count ||
        match->captures[number - 1].kind == NIDSD_CAPTURE_OPEN)
        return luaL_error(match->lua, "invalid capture index");
    const struct nidsd_pattern_capture *capture = &match->captures[number - 1];
    const uint8_t *subject = match->subject.data;
    size_t length = capture->end - capture->start;
    take_steps(match, 1 + length);
    if (capture->kind == NIDSD_CAPTURE_POSITION || length > match->subject.length - *at ||
        memcmp(subject + capture->start, subject + *at, length) != 0)
        return false;
    *at += length;
    return true;
}

static bool is_special(struct nidsd_slice item)
{
    return item.data[0] == '%' &&
           (item.data[1] == 'b' || item.data[1] == 'f' || nidsd_is_digit(item.data[1]));
}

static bool pass_special(struct nidsd_pattern_match *match, uint8_t letter,
                         struct nidsd_slice *rest, size_t *at)
{
    if (letter == 'b')
        return pass_balanced(match, rest, at);
    if (letter == 'f')
        return pass_frontier(match, rest, *at);
    return pass_captured(match, letter - '0', at);
}

static bool match_rest(struct nidsd_pattern_match *match, struct nidsd_slice pattern, size_t at)
{
    while (pattern.length) {
        struct nidsd_slice item = first_item(match, pattern);
        pattern = nidsd_slice_after(pattern, item.length);
        if (item.data[0] == '(')
            return open_capture(match, pattern, at);
        if (item.data[0] == ')')
            return close_capture(match, pattern, at);
        if (item.data[0] == '$' && pattern.length == 0) {
            match->end = at;
            return at == match->subject.length;
        }
        if (is_special(item)) {
            if (!pass_special(match, item.data[1], &pattern, &at))
                return false;
            continue;
        }
        uint8_t repeat = pattern.length ? pattern.data[0] : 0;
        struct nidsd_slice rest = nidsd_slice_after(pattern, 1);
        if (repeat == '*' || repeat == '+')
            return repeat_most(match, item, rest, at, repeat == '+');
        if (repeat == '-')
            return repeat_least(match, item, rest, at);
        bool fits = item_fits(match, item, at);
        if (repeat == '?' && fits && attempt(match, rest, at + 1))
            return true;
        if (repeat == '?')
            pattern = rest;
        else if (fits)
            at++;
        else
            return false;
    }
    match->end = at;
    return true;
}

bool nidsd_pattern_search(struct nidsd_pattern_match *match, size_t from, bool anchored)
{
    size_t last = anchored ? nidsd_min(from, match->subject.length) : match->subject.length;
    bool found = false;
    match->unpaid_steps = match->depth = 0;
    for (size_t at = from; !found && at <= last; at++) {
        match->start = at;
        match->capture_count = 0;
        found = attempt(match, match->pattern, at);
    }
    pay(match);
    return found;
}
