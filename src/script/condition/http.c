/* suricata.http, which knows HTTP/1 alone. */
#include "proto/http/transaction.h"
#include "script/condition/modules.h"

static const struct nidsd_http_message *message_of(lua_State *lua, enum nidsd_direction direction)
{
    return &nidsd_http_tx_of(nidsd_lua_tx_match(lua, NIDSD_APP_HTTP)->tx)->messages[direction];
}

static int push_header(lua_State *lua, enum nidsd_direction direction)
{
    const struct nidsd_http_message *message = message_of(lua, direction);
    struct nidsd_slice name = nidsd_lua_check_bytes(lua, 2);
    nidsd_sandbox_charge(lua, (double)nidsd_http_header_count(message));
    for (size_t i = 0; i < nidsd_http_header_count(message); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(message, i);
        if (nidsd_slice_equal_nocase(nidsd_http_name(message, header), name))
            return nidsd_lua_push_bytes(lua, nidsd_http_value(message, header));
    }
    return nidsd_lua_push_absence(lua, "there is no such header");
}

static int push_headers(lua_State *lua, enum nidsd_direction direction)
{
    const struct nidsd_http_message *message = message_of(lua, direction);
    lua_createtable(lua, 0, (int)nidsd_http_header_count(message));
    for (size_t i = 0; i < nidsd_http_header_count(message); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(message, i);
        nidsd_lua_push_bytes(lua, nidsd_http_name(message, header));
        nidsd_lua_push_bytes(lua, nidsd_http_value(message, header));
        lua_rawset(lua, -3);
    }
    return 1;
}

/* A list of pieces, and where in the body they start and end. */
static int push_body(lua_State *lua, enum nidsd_direction direction)
{
    const struct nidsd_body *body = &message_of(lua, direction)->body;
    if (body->bytes.length == 0)
        return nidsd_lua_push_absence(lua, "there is no body");
    lua_createtable(lua, 1, 0);
    nidsd_lua_push_bytes(lua, nidsd_bytes_slice(&body->bytes));
    lua_rawseti(lua, -2, 1);
    lua_pushnumber(lua, (double)(body->size - body->bytes.length));
    lua_pushnumber(lua, (double)body->size);
    return 3;
}

static int request_header(lua_State *lua)
{
    return push_header(lua, NIDSD_TO_SERVER);
}

static int response_header(lua_State *lua)
{
    return push_header(lua, NIDSD_TO_CLIENT);
}

static int request_headers(lua_State *lua)
{
    return push_headers(lua, NIDSD_TO_SERVER);
}

static int response_headers(lua_State *lua)
{
    return push_headers(lua, NIDSD_TO_CLIENT);
}

static int request_body(lua_State *lua)
{
    return push_body(lua, NIDSD_TO_SERVER);
}

static int response_body(lua_State *lua)
{
    return push_body(lua, NIDSD_TO_CLIENT);
}

NIDSD_LUA_FIELD(request_line, HTTP, SERVER, "http.request_line")
NIDSD_LUA_FIELD(response_line, HTTP, CLIENT, "http.response_line")
NIDSD_LUA_FIELD(raw_request_headers, HTTP, SERVER, "http.header.raw")
NIDSD_LUA_FIELD(raw_response_headers, HTTP, CLIENT, "http.header.raw")
NIDSD_LUA_FIELD(raw_uri, HTTP, SERVER, "http.uri.raw")
NIDSD_LUA_FIELD(uri, HTTP, SERVER, "http.uri")
NIDSD_LUA_FIELD(host, HTTP, SERVER, "http.host")

static int get_tx(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "request_header", request_header },
        { "response_header", response_header },
        { "request_headers", request_headers },
        { "response_headers", response_headers },
        { "request_body", request_body },
        { "response_body", response_body },
        { "request_line", request_line },
        { "response_line", response_line },
        { "request_headers_raw", raw_request_headers },
        { "response_headers_raw", raw_response_headers },
        { "request_uri_raw", raw_uri },
        { "request_uri_normalized", uri },
        { "request_host", host },
        { NULL, NULL },
    };
    return nidsd_lua_push_tx(lua, NIDSD_APP_HTTP, methods);
}

const luaL_Reg nidsd_lua_module_http[] = {
    { "get_tx", get_tx },
    { NULL, NULL },
};
