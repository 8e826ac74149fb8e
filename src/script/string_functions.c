/* The string functions that take a pattern. */
#include <lauxlib.h>

#include "script/pattern.h"
#include "script/sandbox.h"

enum {
    BYTES_PER_INSTRUCTION = 16
};

static void begin(struct nidsd_pattern_match *match, lua_State *lua, int subject, int pattern)
{
    match->lua = lua;
    match->subject = nidsd_lua_text(lua, subject);
    match->pattern = nidsd_lua_text(lua, pattern);
}

static bool take_anchor(struct nidsd_pattern_match *match)
{
    bool anchored = match->pattern.length && match->pattern.data[0] == '^';
    match->pattern = nidsd_slice_after(match->pattern, anchored);
    return anchored;
}

/* Of the third argument. One beyond the end is the end. */
static size_t starting_offset(const struct nidsd_pattern_match *match)
{
    double length = (double)match->subject.length;
    double position = luaL_optnumber(match->lua, 3, 1);
    double offset = position < 0 ? length + position : position - 1;
    if (offset > length)
        return match->subject.length;
    return offset > 0 ? (size_t)offset : 0;
}

static void push_part(const struct nidsd_pattern_match *match, size_t start, size_t end)
{
    lua_pushlstring(match->lua, nidsd_slice_chars(match->subject) + start, end - start);
}

/* In a pattern without captures, the whole match stands for the first. */
static void push_capture(const struct nidsd_pattern_match *match, unsigned index)
{
    const struct nidsd_pattern_capture *capture = &match->captures[index];
    if (index == 0 && match->capture_count == 0)
        push_part(match, match->start, match->end);
    else if (index >= match->capture_count)
        luaL_error(match->lua, "invalid capture index");
    else if (capture->kind == NIDSD_CAPTURE_OPEN)
        luaL_error(match->lua, "unfinished capture");
    else if (capture->kind == NIDSD_CAPTURE_POSITION)
        lua_pushinteger(match->lua, (lua_Integer)capture->start + 1);
    else
        push_part(match, capture->start, capture->end);
}

static int push_captures(const struct nidsd_pattern_match *match, unsigned least)
{
    int count = (int)nidsd_max(match->capture_count, least);
    luaL_checkstack(match->lua, count, "too many captures");
    for (int i = 0; i < count; i++)
        push_capture(match, i);
    return count;
}

static bool search_plainly(struct nidsd_pattern_match *match, size_t from)
{
    struct nidsd_slice rest = nidsd_slice_after(match->subject, from);
    const uint8_t *found =
        memmem(match->subject.data + from, rest.length, match->pattern.data, match->pattern.length);
    match->start = found ? (size_t)(found - match->subject.data) : match->subject.length;
    match->end = match->start + match->pattern.length;
    match->capture_count = 0;
    nidsd_sandbox_charge(match->lua, (double)(match->end - from) / BYTES_PER_INSTRUCTION);
    return found != NULL;
}

static bool has_no_syntax(struct nidsd_slice pattern)
{
    return strcspn(nidsd_slice_chars(pattern), "^$*+?.([%-") == pattern.length;
}

static int find(lua_State *lua)
{
    struct nidsd_pattern_match match;
    begin(&match, lua, 1, 2);
    size_t from = starting_offset(&match);
    bool is_plain = lua_toboolean(lua, 4) || has_no_syntax(match.pattern);
    bool anchored = !is_plain && take_anchor(&match);
    if (!(is_plain ? search_plainly(&match, from) : nidsd_pattern_search(&match, from, anchored))) {
        lua_pushnil(lua);
        return 1;
    }
    lua_pushinteger(lua, (lua_Integer)match.start + 1);
    lua_pushinteger(lua, (lua_Integer)match.end);
    return 2 + push_captures(&match, 0);
}

static int match_once(lua_State *lua)
{
    struct nidsd_pattern_match match;
    begin(&match, lua, 1, 2);
    bool anchored = take_anchor(&match);
    if (nidsd_pattern_search(&match, starting_offset(&match), anchored))
        return push_captures(&match, 1);
    lua_pushnil(lua);
    return 1;
}

/* Where to look for the match after this one. */
static size_t resumption(const struct nidsd_pattern_match *match)
{
    return match->end + (match->end == match->start);
}

/* Its upvalues are the subject, the pattern and the offset. */
static int match_next(lua_State *lua)
{
    struct nidsd_pattern_match match;
    begin(&match, lua, lua_upvalueindex(1), lua_upvalueindex(2));
    if (!nidsd_pattern_search(&match, lua_tointeger(lua, lua_upvalueindex(3)), false))
        return 0;
    lua_pushinteger(lua, (lua_Integer)resumption(&match));
    lua_replace(lua, lua_upvalueindex(3));
    return push_captures(&match, 1);
}

static int match_each(lua_State *lua)
{
    luaL_checkstring(lua, 1);
    luaL_checkstring(lua, 2);
    lua_settop(lua, 2);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, match_next, 3);
    return 1;
}

static void add_part(luaL_Buffer *out, const struct nidsd_pattern_match *match, size_t start,
                     size_t end)
{
    luaL_addlstring(out, nidsd_slice_chars(match->subject) + start, end - start);
}

static void add_expansion(luaL_Buffer *out, const struct nidsd_pattern_match *match)
{
    struct nidsd_slice text = nidsd_lua_text(match->lua, 3);
    nidsd_sandbox_charge(match->lua, (double)text.length);
    for (size_t i = 0; i < text.length; i++) {
        bool is_escaped = text.data[i] == '%' && i + 1 < text.length;
        uint8_t byte = text.data[i += is_escaped];
        if (!is_escaped || !nidsd_is_digit(byte)) {
            luaL_addchar(out, byte);
        } else if (byte == '0') {
            add_part(out, match, match->start, match->end);
        } else {
            push_capture(match, byte - '1');
            luaL_addvalue(out);
        }
    }
}

static void add_replacement(luaL_Buffer *out, const struct nidsd_pattern_match *match)
{
    lua_State *lua = match->lua;
    if (lua_isstring(lua, 3)) {
        add_expansion(out, match);
        return;
    }
    if (lua_isfunction(lua, 3)) {
        lua_pushvalue(lua, 3);
        lua_call(lua, push_captures(match, 1), 1);
    } else {
        push_capture(match, 0);
        lua_gettable(lua, 3);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        push_part(match, match->start, match->end);
    } else if (!lua_isstring(lua, -1)) {
        luaL_error(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    }
    luaL_addvalue(out);
}

static int substitute(lua_State *lua)
{
    struct nidsd_pattern_match match;
    begin(&match, lua, 1, 2);
    bool anchored = take_anchor(&match);
    luaL_argcheck(lua, lua_isstring(lua, 3) || lua_isfunction(lua, 3) || lua_istable(lua, 3), 3,
                  "string/function/table expected");
    double most = luaL_optnumber(lua, 4, (double)match.subject.length + 1);
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    size_t copied = 0;
    int count = 0;
    for (size_t from = 0; count + 1 <= most && nidsd_pattern_search(&match, from, anchored);) {
        add_part(&out, &match, copied, match.start);
        add_replacement(&out, &match);
        copied = match.end;
        from = resumption(&match);
        count++;
        if (anchored)
            break;
    }
    add_part(&out, &match, copied, match.subject.length);
    luaL_pushresult(&out);
    lua_pushinteger(lua, count);
    return 2;
}

void nidsd_script_open_patterns(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        { "find", find },       { "match", match_once }, { "gmatch", match_each },
        { "gsub", substitute }, { NULL, NULL },
    };
    lua_getglobal(lua, "string");
    luaL_setfuncs(lua, functions, 0);
    lua_pop(lua, 1);
}
