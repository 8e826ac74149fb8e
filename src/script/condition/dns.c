/* suricata.dns */
#include "proto/dns/dns.h"

#include "script/condition/modules.h"

enum {
    INSTRUCTIONS_PER_RECORD = 50,
    SSHFP_HEADER_SIZE = 2,
};

static const struct nidsd_dns_message *message_of(lua_State *lua)
{
    return &((struct nidsd_dns_tx *)nidsd_lua_tx_match(lua, NIDSD_APP_DNS)->tx)->message;
}

static int push_name(lua_State *lua, const struct nidsd_dns_message *message,
                     struct nidsd_cursor cursor)
{
    struct nidsd_dns_name name;
    return nidsd_lua_push_bytes(lua, nidsd_dns_name(message, &cursor, &name));
}

static int push_code(lua_State *lua, const char *name, unsigned code)
{
    if (name)
        lua_pushstring(lua, name);
    else
        lua_pushfstring(lua, "%d", (int)code);
    return 1;
}

/* Joined by spaces. */
static void push_texts(lua_State *lua, struct nidsd_slice data)
{
    luaL_Buffer joined;
    nidsd_sandbox_charge(lua, (double)data.length);
    luaL_buffinit(lua, &joined);
    while (data.length) {
        struct nidsd_slice text = nidsd_slice_first(nidsd_slice_after(data, 1), data.data[0]);
        data = nidsd_slice_after(data, 1 + text.length);
        luaL_addlstring(&joined, nidsd_slice_chars(text), text.length);
        luaL_addstring(&joined, data.length ? " " : "");
    }
    luaL_pushresult(&joined);
}

static void push_data(lua_State *lua, const struct nidsd_dns_message *message,
                      const struct nidsd_dns_record *record)
{
    struct nidsd_slice data = record->data;
    struct nidsd_cursor target;
    struct nidsd_address address;
    if (record->type == NIDSD_DNS_A && data.length == 4) {
        address = nidsd_address_v4(data.data);
        nidsd_lua_push_address(lua, &address, 4);
    } else if (record->type == NIDSD_DNS_AAAA && data.length == sizeof(address)) {
        address = nidsd_address_v6(data.data);
        nidsd_lua_push_address(lua, &address, 6);
    } else if (nidsd_dns_target(record, &target)) {
        push_name(lua, message, target);
    } else if (record->type == NIDSD_DNS_TXT) {
        push_texts(lua, data);
    } else {
        size_t skipped = record->type == NIDSD_DNS_SSHFP ? SSHFP_HEADER_SIZE : 0;
        nidsd_lua_push_bytes(lua, nidsd_slice_after(data, skipped));
    }
}

/* Suricata's lists start at 0. */
static int push_section(lua_State *lua, enum nidsd_dns_section section)
{
    const struct nidsd_dns_message *message = message_of(lua);
    struct nidsd_dns_walk walk = nidsd_dns_walk(message, section);
    struct nidsd_dns_record record;
    lua_newtable(lua);
    for (int index = 0; nidsd_dns_next(message, &walk, &record); index++) {
        nidsd_sandbox_charge(lua, INSTRUCTIONS_PER_RECORD);
        lua_newtable(lua);
        push_name(lua, message, record.owner);
        lua_setfield(lua, -2, "rrname");
        push_code(lua, nidsd_dns_type_name(record.type), record.type);
        lua_setfield(lua, -2, "type");
        if (section != NIDSD_DNS_QUERIES) {
            lua_pushnumber(lua, record.ttl);
            lua_setfield(lua, -2, "ttl");
        }
        if (section == NIDSD_DNS_ANSWERS) {
            push_data(lua, message, &record);
            lua_setfield(lua, -2, "addr");
        }
        lua_rawseti(lua, -2, index);
    }
    return 1;
}

static int queries(lua_State *lua)
{
    return push_section(lua, NIDSD_DNS_QUERIES);
}

static int answers(lua_State *lua)
{
    return push_section(lua, NIDSD_DNS_ANSWERS);
}

static int authorities(lua_State *lua)
{
    return push_section(lua, NIDSD_DNS_AUTHORITIES);
}

static int first_name(lua_State *lua)
{
    const struct nidsd_dns_message *message = message_of(lua);
    struct nidsd_dns_walk walk = nidsd_dns_walk(message, NIDSD_DNS_QUERIES);
    struct nidsd_dns_record record;
    if (!nidsd_dns_next(message, &walk, &record))
        return nidsd_lua_push_absence(lua, "the message has no query");
    return push_name(lua, message, record.owner);
}

static int rcode(lua_State *lua)
{
    return nidsd_lua_push_number(lua, nidsd_dns_rcode(message_of(lua)));
}

static int rcode_name(lua_State *lua)
{
    unsigned code = nidsd_dns_rcode(message_of(lua));
    return push_code(lua, nidsd_dns_rcode_name(code), code);
}

/* As in Suricata, a response desires nothing. */
static int recursion_desired(lua_State *lua)
{
    unsigned flags = message_of(lua)->flags;
    lua_pushboolean(lua, (flags & NIDSD_DNS_RECURSION_DESIRED) && !(flags & NIDSD_DNS_RESPONSE));
    return 1;
}

static int identifier(lua_State *lua)
{
    return nidsd_lua_push_number(lua, message_of(lua)->id);
}

static int get_tx(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "queries", queries },
        { "answers", answers },
        { "authorities", authorities },
        { "rrname", first_name },
        { "rcode", rcode },
        { "rcode_string", rcode_name },
        { "recursion_desired", recursion_desired },
        { "txid", identifier },
        { NULL, NULL },
    };
    return nidsd_lua_push_tx(lua, NIDSD_APP_DNS, methods);
}

const luaL_Reg nidsd_lua_module_dns[] = {
    { "get_tx", get_tx },
    { NULL, NULL },
};
