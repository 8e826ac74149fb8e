/* suricata.tls, suricata.ja3 and suricata.ssh */
#include "proto/tls/tls.h"
#include "script/condition/modules.h"

/* A peer is known by the direction of what it sends. */
static const struct nidsd_tls_side *side_of(lua_State *lua, enum nidsd_direction direction)
{
    return &nidsd_tls_session(nidsd_lua_tx_match(lua, NIDSD_APP_TLS)->parser)->sides[direction];
}

static int push_version(lua_State *lua, enum nidsd_direction direction)
{
    char text[NIDSD_TLS_VERSION_TEXT_SIZE];
    lua_pushstring(lua, nidsd_tls_version_text(side_of(lua, direction)->version, text));
    return 1;
}

static int push_serial(lua_State *lua, enum nidsd_direction direction)
{
    return nidsd_lua_push_field(lua, NIDSD_APP_TLS, direction, "tls.cert_serial");
}

static int lack_certificate(lua_State *lua)
{
    return nidsd_lua_push_absence(lua, "there is no certificate");
}

static int push_info(lua_State *lua, enum nidsd_direction direction)
{
    static const char *const keywords[] = { "tls.cert_subject", "tls.cert_issuer",
                                            "tls.cert_fingerprint" };
    if (!side_of(lua, direction)->has_leaf)
        return lack_certificate(lua);
    push_version(lua, NIDSD_TO_CLIENT);
    for (size_t i = 0; i < NIDSD_COUNT_OF(keywords); i++)
        lua_pop(lua, nidsd_lua_push_field(lua, NIDSD_APP_TLS, direction, keywords[i]) - 1);
    return 1 + NIDSD_COUNT_OF(keywords);
}

static int push_not_before(lua_State *lua, enum nidsd_direction direction)
{
    const struct nidsd_tls_side *side = side_of(lua, direction);
    return side->has_leaf ? nidsd_lua_push_number(lua, (double)side->leaf.not_before)
                          : lack_certificate(lua);
}

static int push_not_after(lua_State *lua, enum nidsd_direction direction)
{
    const struct nidsd_tls_side *side = side_of(lua, direction);
    return side->has_leaf ? nidsd_lua_push_number(lua, (double)side->leaf.not_after)
                          : lack_certificate(lua);
}

/* Suricata's lists start at 0. */
static int push_chain(lua_State *lua, enum nidsd_direction direction)
{
    struct nidsd_parser *parser = nidsd_lua_tx_match(lua, NIDSD_APP_TLS)->parser;
    struct nidsd_slice der;
    lua_newtable(lua);
    for (int i = 0; nidsd_tls_value(parser, NIDSD_TLS_FIELD_CERTS, direction, i, &der); i++) {
        lua_newtable(lua);
        nidsd_lua_push_bytes(lua, der);
        lua_setfield(lua, -2, "data");
        lua_pushnumber(lua, (double)der.length);
        lua_setfield(lua, -2, "length");
        lua_rawseti(lua, -2, i);
    }
    return 1;
}

#define FOR_BOTH_PEERS(name) \
    static int client_##name(lua_State *lua) \
    { \
        return push_##name(lua, NIDSD_TO_SERVER); \
    } \
    static int server_##name(lua_State *lua) \
    { \
        return push_##name(lua, NIDSD_TO_CLIENT); \
    }

FOR_BOTH_PEERS(version)
FOR_BOTH_PEERS(serial)
FOR_BOTH_PEERS(info)
FOR_BOTH_PEERS(not_before)
FOR_BOTH_PEERS(not_after)
FOR_BOTH_PEERS(chain)
NIDSD_LUA_FIELD(client_sni, TLS, SERVER, "tls.sni")

static int get_tls(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "get_client_version", client_version },
        { "get_server_version", server_version },
        { "get_client_serial", client_serial },
        { "get_server_serial", server_serial },
        { "get_client_cert_info", client_info },
        { "get_server_cert_info", server_info },
        { "get_client_cert_not_before", client_not_before },
        { "get_server_cert_not_before", server_not_before },
        { "get_client_cert_not_after", client_not_after },
        { "get_server_cert_not_after", server_not_after },
        { "get_client_cert_chain", client_chain },
        { "get_server_cert_chain", server_chain },
        { "get_client_sni", client_sni },
        { NULL, NULL },
    };
    return nidsd_lua_push_tx(lua, NIDSD_APP_TLS, methods);
}

const luaL_Reg nidsd_lua_module_tls[] = {
    { "get_tx", get_tls },
    { NULL, NULL },
};

/* JA3 is worked out when it is asked for, and the survey has seen to HASSH. */
static int enable(lua_State *lua)
{
    return 0;
}

NIDSD_LUA_FIELD(ja3_hash, TLS, SERVER, "ja3.hash")
NIDSD_LUA_FIELD(ja3_string, TLS, SERVER, "ja3.string")
NIDSD_LUA_FIELD(ja3s_hash, TLS, CLIENT, "ja3s.hash")
NIDSD_LUA_FIELD(ja3s_string, TLS, CLIENT, "ja3s.string")

static int get_ja3(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "ja3_get_hash", ja3_hash },
        { "ja3_get_string", ja3_string },
        { "ja3s_get_hash", ja3s_hash },
        { "ja3s_get_string", ja3s_string },
        { NULL, NULL },
    };
    return nidsd_lua_push_tx(lua, NIDSD_APP_TLS, methods);
}

const luaL_Reg nidsd_lua_module_ja3[] = {
    { "get_tx", get_ja3 },
    { "enable_ja3", enable },
    { NULL, NULL },
};

NIDSD_LUA_FIELD(client_proto, SSH, SERVER, "ssh.proto")
NIDSD_LUA_FIELD(server_proto, SSH, CLIENT, "ssh.proto")
NIDSD_LUA_FIELD(client_software, SSH, SERVER, "ssh.software")
NIDSD_LUA_FIELD(server_software, SSH, CLIENT, "ssh.software")
NIDSD_LUA_FIELD(client_hassh, SSH, SERVER, "ssh.hassh")
NIDSD_LUA_FIELD(server_hassh, SSH, CLIENT, "ssh.hassh.server")
NIDSD_LUA_FIELD(client_algorithms, SSH, SERVER, "ssh.hassh.string")
NIDSD_LUA_FIELD(server_algorithms, SSH, CLIENT, "ssh.hassh.server.string")

static int get_ssh(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "client_proto", client_proto },
        { "server_proto", server_proto },
        { "client_software", client_software },
        { "server_software", server_software },
        { "client_hassh", client_hassh },
        { "server_hassh", server_hassh },
        { "client_hassh_string", client_algorithms },
        { "server_hassh_string", server_algorithms },
        { NULL, NULL },
    };
    return nidsd_lua_push_tx(lua, NIDSD_APP_SSH, methods);
}

const luaL_Reg nidsd_lua_module_ssh[] = {
    { "get_tx", get_ssh },
    { "enable_hassh", enable },
    { NULL, NULL },
};
