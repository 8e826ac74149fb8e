#include "script/state/packing.h"

#include <lauxlib.h>

#include "script/sandbox.h"

enum {
    BYTES_IN_AN_INSTRUCTION = 4,
    LONG_STRING = 1024,
};

static int refuse(lua_State *lua, int index, const char *what)
{
    return luaL_error(lua, "%s must be a string, a number or a boolean, not %s", what,
                      lua_isnone(lua, index) ? "nothing" : luaL_typename(lua, index));
}

uint64_t nidsd_lua_hash(lua_State *lua, int index, const struct nidsd_state_store *store,
                        uint64_t hash, const char *what)
{
    int type = lua_type(lua, index);
    uint64_t word = 0;
    if (type == LUA_TSTRING) {
        struct nidsd_slice text = nidsd_lua_text(lua, index);
        if (text.length > LONG_STRING)
            nidsd_sandbox_charge(lua, (double)text.length / BYTES_IN_AN_INSTRUCTION);
        return nidsd_state_store_hash_bytes(store, hash, text);
    }
    if (type == LUA_TNUMBER) {
        double number = lua_tonumber(lua, index) + 0.0; /* makes 0 of -0 */
        memcpy(&word, &number, sizeof(word));
    } else if (type == LUA_TBOOLEAN) {
        word = lua_toboolean(lua, index);
    } else {
        refuse(lua, index, what);
    }
    return nidsd_state_store_hash_word(store, hash + type, word);
}

static void append(struct nidsd_packed *packed, const void *bytes, size_t length)
{
    if (packed->length < sizeof(packed->bytes))
        memcpy(packed->bytes + packed->length, bytes,
               nidsd_min(length, sizeof(packed->bytes) - packed->length));
    packed->length += length;
}

static void append_type(struct nidsd_packed *packed, uint8_t type)
{
    append(packed, &type, 1);
}

void nidsd_lua_pack_scalar(lua_State *lua, int index, struct nidsd_packed *packed, const char *what)
{
    int type = lua_type(lua, index);
    if (type == LUA_TSTRING) {
        struct nidsd_slice text = nidsd_lua_text(lua, index);
        uint16_t length = nidsd_min(text.length, UINT16_MAX);
        append_type(packed, NIDSD_PACKED_STRING);
        append(packed, &length, sizeof(length));
        append(packed, text.data, length);
    } else if (type == LUA_TNUMBER) {
        double number = lua_tonumber(lua, index);
        append_type(packed, NIDSD_PACKED_NUMBER);
        append(packed, &number, sizeof(number));
    } else if (type == LUA_TBOOLEAN) {
        append_type(packed, lua_toboolean(lua, index) ? NIDSD_PACKED_TRUE : NIDSD_PACKED_FALSE);
    } else {
        refuse(lua, index, what);
    }
}

/* lua_next() gives a list's items first and in order. Any that it does not are packed as fields. */
static void pack_record(lua_State *lua, int index, struct nidsd_packed *packed)
{
    uint16_t counts[2] = { 0 };
    append_type(packed, NIDSD_PACKED_RECORD);
    size_t counts_at = packed->length;
    append(packed, counts, sizeof(counts));
    lua_pushnil(lua);
    int name = lua_gettop(lua);
    while (packed->length <= sizeof(packed->bytes) && lua_next(lua, index)) {
        bool is_field = counts[1] || lua_type(lua, name) != LUA_TNUMBER ||
                        lua_tonumber(lua, name) != counts[0] + 1;
        if (is_field)
            nidsd_lua_pack_scalar(lua, name, packed, "a field's name");
        nidsd_lua_pack_scalar(lua, name + 1, packed, "a field of a shared record");
        counts[is_field]++;
        lua_settop(lua, name);
    }
    lua_settop(lua, name - 1);
    if (packed->length <= sizeof(packed->bytes))
        memcpy(packed->bytes + counts_at, counts, sizeof(counts));
}

void nidsd_lua_pack(lua_State *lua, int index, struct nidsd_packed *packed, const char *what)
{
    int type = lua_type(lua, index);
    if (type == LUA_TTABLE)
        pack_record(lua, index, packed);
    else if (type != LUA_TNIL)
        nidsd_lua_pack_scalar(lua, index, packed, what);
}

static void take(struct nidsd_slice *bytes, void *out, size_t size)
{
    memcpy(out, bytes->data, size);
    *bytes = nidsd_slice_after(*bytes, size);
}

static void unpack_record(lua_State *lua, struct nidsd_slice *bytes)
{
    uint16_t counts[2];
    take(bytes, counts, sizeof(counts));
    lua_createtable(lua, counts[0], counts[1]);
    for (int i = 1; i <= counts[0]; i++) {
        nidsd_lua_unpack(lua, bytes);
        lua_rawseti(lua, -2, i);
    }
    for (int i = 0; i < counts[1]; i++) {
        nidsd_lua_unpack(lua, bytes);
        nidsd_lua_unpack(lua, bytes);
        lua_rawset(lua, -3);
    }
}

void nidsd_lua_unpack(lua_State *lua, struct nidsd_slice *bytes)
{
    if (!bytes->length) {
        lua_pushnil(lua);
        return;
    }
    uint8_t type;
    take(bytes, &type, 1);
    if (type == NIDSD_PACKED_NUMBER) {
        double number;
        take(bytes, &number, sizeof(number));
        lua_pushnumber(lua, number);
    } else if (type == NIDSD_PACKED_STRING) {
        uint16_t length;
        take(bytes, &length, sizeof(length));
        lua_pushlstring(lua, nidsd_slice_chars(*bytes), nidsd_min(length, bytes->length));
        *bytes = nidsd_slice_after(*bytes, length);
    } else if (type == NIDSD_PACKED_RECORD) {
        unpack_record(lua, bytes);
    } else {
        lua_pushboolean(lua, type == NIDSD_PACKED_TRUE);
    }
}
