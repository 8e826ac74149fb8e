/* suricata.hashlib and suricata.base64 */

#include "base/base64.h"
#include "base/digest.h"
#include "base/hex.h"
#include "script/condition/modules.h"

enum {
    INSTRUCTIONS_PER_DIGEST = 200
};

/* Of the string on top of the stack. */
static int push_digest(lua_State *lua, enum nidsd_digest_kind kind, bool as_hex)
{
    struct nidsd_slice bytes = nidsd_lua_check_bytes(lua, -1);
    uint8_t digest[NIDSD_SHA256_SIZE];
    char text[2 * NIDSD_SHA256_SIZE];
    nidsd_sandbox_charge(lua, INSTRUCTIONS_PER_DIGEST);
    nidsd_digest(kind, bytes, digest);
    bytes = nidsd_slice_of(digest, nidsd_digest_size(kind));
    if (as_hex)
        bytes = nidsd_slice_of(text, nidsd_hex_encode(text, bytes, NIDSD_HEX_PLAIN));
    return nidsd_lua_push_bytes(lua, bytes);
}

/* A hasher's methods have two upvalues: the list of its strings, and its kind. */

static int update(lua_State *lua)
{
    lua_settop(lua, 2);
    nidsd_lua_check_bytes(lua, 2);
    lua_rawseti(lua, lua_upvalueindex(1), (int)lua_objlen(lua, lua_upvalueindex(1)) + 1);
    return 0;
}

static int push_joined_digest(lua_State *lua, bool as_hex)
{
    int count = (int)lua_objlen(lua, lua_upvalueindex(1));
    luaL_Buffer joined;
    nidsd_sandbox_charge(lua, count);
    luaL_buffinit(lua, &joined);
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(lua, lua_upvalueindex(1), i);
        luaL_addvalue(&joined);
    }
    luaL_pushresult(&joined);
    return push_digest(lua, lua_tointeger(lua, lua_upvalueindex(2)), as_hex);
}

static int finalize(lua_State *lua)
{
    return push_joined_digest(lua, false);
}

static int finalize_to_hex(lua_State *lua)
{
    return push_joined_digest(lua, true);
}

static int push_hasher(lua_State *lua, enum nidsd_digest_kind kind)
{
    static const luaL_Reg methods[] = {
        { "update", update },
        { "finalize", finalize },
        { "finalize_to_hex", finalize_to_hex },
        { NULL, NULL },
    };
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushinteger(lua, kind);
    luaL_setfuncs(lua, methods, 2);
    return 1;
}

#define DIGEST_FUNCTIONS(name, kind) \
    static int name##_hasher(lua_State *lua) \
    { \
        return push_hasher(lua, kind); \
    } \
    static int name##_digest(lua_State *lua) \
    { \
        lua_settop(lua, 1); \
        return push_digest(lua, kind, false); \
    } \
    static int name##_hex(lua_State *lua) \
    { \
        lua_settop(lua, 1); \
        return push_digest(lua, kind, true); \
    }

DIGEST_FUNCTIONS(md5, NIDSD_MD5)
DIGEST_FUNCTIONS(sha1, NIDSD_SHA1)
DIGEST_FUNCTIONS(sha256, NIDSD_SHA256)

/* clang-format off */
const luaL_Reg nidsd_lua_module_hashlib[] = {
    { "md5", md5_hasher }, { "md5_digest", md5_digest }, { "md5_hexdigest", md5_hex },
    { "sha1", sha1_hasher }, { "sha1_digest", sha1_digest }, { "sha1_hexdigest", sha1_hex },
    { "sha256", sha256_hasher }, { "sha256_digest", sha256_digest },
    { "sha256_hexdigest", sha256_hex },
    { NULL, NULL },
};
/* clang-format on */

static struct nidsd_slice unpadded(struct nidsd_slice text)
{
    while (text.length && text.data[text.length - 1] == '=')
        text.length--;
    return text;
}

/* The text is in a userdata that stays on the stack. */
static struct nidsd_slice encoded(lua_State *lua, struct nidsd_slice bytes)
{
    char *text = lua_newuserdata(lua, nidsd_base64_encoded_length(bytes.length));
    return nidsd_slice_of(text, nidsd_base64_encode(text, bytes));
}

static struct nidsd_slice decoded(lua_State *lua, enum nidsd_base64_mode mode)
{
    struct nidsd_slice text = nidsd_lua_check_bytes(lua, 1);
    uint8_t *bytes = lua_newuserdata(lua, text.length);
    return nidsd_slice_of(bytes, nidsd_base64_decode(bytes, text, mode));
}

static int encode(lua_State *lua)
{
    return nidsd_lua_push_bytes(lua, encoded(lua, nidsd_lua_check_bytes(lua, 1)));
}

static int encode_unpadded(lua_State *lua)
{
    return nidsd_lua_push_bytes(lua, unpadded(encoded(lua, nidsd_lua_check_bytes(lua, 1))));
}

/* Text is well formed if it is what its bytes encode to. */
static int push_exactly_decoded(lua_State *lua, bool may_be_padded, bool may_be_unpadded)
{
    struct nidsd_slice text = nidsd_lua_check_bytes(lua, 1);
    struct nidsd_slice bytes = decoded(lua, NIDSD_BASE64_RFC4648);
    struct nidsd_slice again = encoded(lua, bytes);
    if ((may_be_padded && nidsd_slice_equal(text, again)) ||
        (may_be_unpadded && nidsd_slice_equal(text, unpadded(again))))
        return nidsd_lua_push_bytes(lua, bytes);
    return luaL_error(lua, "the text is not in base64");
}

static int decode(lua_State *lua)
{
    return push_exactly_decoded(lua, true, false);
}

static int decode_unpadded(lua_State *lua)
{
    return push_exactly_decoded(lua, false, true);
}

static int decode_either(lua_State *lua)
{
    return push_exactly_decoded(lua, true, true);
}

static int decode_rfc2045(lua_State *lua)
{
    return nidsd_lua_push_bytes(lua, decoded(lua, NIDSD_BASE64_RFC2045));
}

static int decode_rfc4648(lua_State *lua)
{
    return nidsd_lua_push_bytes(lua, decoded(lua, NIDSD_BASE64_RFC4648));
}

const luaL_Reg nidsd_lua_module_base64[] = {
    { "encode", encode },
    { "encode_nopad", encode_unpadded },
    { "decode", decode },
    { "decode_nopad", decode_unpadded },
    { "decode_padopt", decode_either },
    { "decode_rfc2045", decode_rfc2045 },
    { "decode_rfc4648", decode_rfc4648 },
    { NULL, NULL },
};
