/* suricata.packet and suricata.flow */
#include <netinet/in.h>
#include <stdio.h>
#include <time.h>

#include "script/condition/modules.h"

static double seconds_of(uint64_t time_ns)
{
    uint64_t seconds = time_ns / NIDSD_NS_PER_SECOND;
    return (double)seconds;
}

static unsigned microseconds_of(uint64_t time_ns)
{
    return time_ns % NIDSD_NS_PER_SECOND / 1000;
}

/* In UTC, as the library opens no file, and so knows no zone. */
static int push_time_text(lua_State *lua, uint64_t time_ns, bool is_iso)
{
    time_t seconds = (time_t)(time_ns / NIDSD_NS_PER_SECOND);
    struct tm parts = { 0 };
    char text[64];
    gmtime_r(&seconds, &parts);
    size_t length = strftime(text, sizeof(text), is_iso ? "%FT%T" : "%m/%d/%Y-%T", &parts);
    snprintf(text + length, sizeof(text) - length, ".%06u%s", microseconds_of(time_ns),
             is_iso ? "+0000" : "");
    lua_pushstring(lua, text);
    return 1;
}

static bool is_icmp(const struct nidsd_tuple *tuple)
{
    return tuple->protocol == IPPROTO_ICMP || tuple->protocol == IPPROTO_ICMPV6;
}

/* ICMP has its type and code in the place of the ports. */
static int push_tuple(lua_State *lua, const struct nidsd_tuple *tuple, uint8_t type, uint8_t code)
{
    bool has_ports = tuple->protocol == IPPROTO_TCP || tuple->protocol == IPPROTO_UDP ||
                     tuple->protocol == IPPROTO_SCTP;
    if (!tuple->ip_version)
        return nidsd_lua_push_absence(lua, "the packet is not IP");
    lua_pushinteger(lua, tuple->ip_version);
    nidsd_lua_push_address(lua, &tuple->addresses[0], tuple->ip_version);
    nidsd_lua_push_address(lua, &tuple->addresses[1], tuple->ip_version);
    lua_pushinteger(lua, tuple->protocol);
    lua_pushinteger(lua, has_ports ? tuple->ports[0] : is_icmp(tuple) * type);
    lua_pushinteger(lua, has_ports ? tuple->ports[1] : is_icmp(tuple) * code);
    return 6;
}

static const struct nidsd_packet *packet_of(lua_State *lua)
{
    return nidsd_lua_match(lua)->packet;
}

static int packet_bytes(lua_State *lua)
{
    return nidsd_lua_push_bytes(lua, packet_of(lua)->bytes);
}

static int packet_payload(lua_State *lua)
{
    return nidsd_lua_push_bytes(lua, packet_of(lua)->payload);
}

static int packet_number(lua_State *lua)
{
    const struct nidsd_frame *frame = packet_of(lua)->frame;
    return nidsd_lua_push_number(lua, frame ? (double)frame->number : 0);
}

static int packet_time(lua_State *lua)
{
    lua_pushnumber(lua, seconds_of(packet_of(lua)->time_ns));
    lua_pushnumber(lua, microseconds_of(packet_of(lua)->time_ns));
    return 2;
}

static int packet_legacy_time(lua_State *lua)
{
    return push_time_text(lua, packet_of(lua)->time_ns, false);
}

static int packet_iso_time(lua_State *lua)
{
    return push_time_text(lua, packet_of(lua)->time_ns, true);
}

static int packet_tuple(lua_State *lua)
{
    const struct nidsd_packet *packet = packet_of(lua);
    if (!is_icmp(&packet->tuple) || !(packet->flags & NIDSD_PACKET_TRANSPORT))
        return push_tuple(lua, &packet->tuple, 0, 0);
    return push_tuple(lua, &packet->tuple, packet->icmp.type, packet->icmp.code);
}

static int push_port(lua_State *lua, unsigned side)
{
    const struct nidsd_packet *packet = packet_of(lua);
    if (!(packet->flags & NIDSD_PACKET_PORTS))
        return nidsd_lua_push_absence(lua, "the packet has no ports");
    return nidsd_lua_push_number(lua, packet->tuple.ports[side]);
}

static int source_port(lua_State *lua)
{
    return push_port(lua, 0);
}

static int destination_port(lua_State *lua)
{
    return push_port(lua, 1);
}

static int get_packet(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "packet", packet_bytes },
        { "payload", packet_payload },
        { "pcap_cnt", packet_number },
        { "timestamp", packet_time },
        { "timestring_legacy", packet_legacy_time },
        { "timestring_iso8601", packet_iso_time },
        { "tuple", packet_tuple },
        { "sp", source_port },
        { "dp", destination_port },
        { NULL, NULL },
    };
    return nidsd_lua_push_methods(lua, methods);
}

const luaL_Reg nidsd_lua_module_packet[] = {
    { "get", get_packet },
    { NULL, NULL },
};

static const struct nidsd_flow *flow_of(lua_State *lua)
{
    const struct nidsd_flow *flow = nidsd_lua_match(lua)->flow;
    if (!flow)
        luaL_error(lua, "the packet has no flow");
    return flow;
}

static int flow_id(lua_State *lua)
{
    return nidsd_lua_push_number(lua, (double)nidsd_flow_id(flow_of(lua)));
}

static int flow_protocols(lua_State *lua)
{
    const struct nidsd_flow *flow = flow_of(lua);
    const uint8_t apps[] = { flow->app_id, flow->side_app_id[0], flow->side_app_id[1],
                             flow->earlier_app_id,
                             flow->expects_tls ? NIDSD_APP_TLS : NIDSD_APP_UNKNOWN };
    for (size_t i = 0; i < NIDSD_COUNT_OF(apps); i++)
        lua_pushstring(lua, nidsd_protocols[apps[i]]->name);
    return NIDSD_COUNT_OF(apps);
}

static int flow_has_alerts(lua_State *lua)
{
    lua_pushboolean(lua, flow_of(lua)->flags & NIDSD_FLOW_ALERTED);
    return 1;
}

static int flow_counts(lua_State *lua)
{
    const struct nidsd_flow *flow = flow_of(lua);
    for (size_t side = 0; side < 2; side++) {
        lua_pushnumber(lua, (double)flow->packets[side]);
        lua_pushnumber(lua, (double)flow->bytes[side]);
    }
    return 4;
}

static int flow_times(lua_State *lua)
{
    const struct nidsd_flow *flow = flow_of(lua);
    lua_pushnumber(lua, seconds_of(flow->first_ns));
    lua_pushnumber(lua, seconds_of(flow->last_ns));
    lua_pushnumber(lua, microseconds_of(flow->first_ns));
    lua_pushnumber(lua, microseconds_of(flow->last_ns));
    return 4;
}

static int flow_legacy_time(lua_State *lua)
{
    return push_time_text(lua, flow_of(lua)->first_ns, false);
}

static int flow_iso_time(lua_State *lua)
{
    return push_time_text(lua, flow_of(lua)->first_ns, true);
}

static int flow_tuple(lua_State *lua)
{
    const struct nidsd_flow *flow = flow_of(lua);
    return push_tuple(lua, &flow->tuple, flow->icmp_type[0], flow->icmp_code[0]);
}

static int get_flow(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "id", flow_id },
        { "app_layer_proto", flow_protocols },
        { "has_alerts", flow_has_alerts },
        { "stats", flow_counts },
        { "timestamps", flow_times },
        { "timestring_legacy", flow_legacy_time },
        { "timestring_iso8601", flow_iso_time },
        { "tuple", flow_tuple },
        { NULL, NULL },
    };
    if (!nidsd_lua_match(lua)->flow)
        return nidsd_lua_push_absence(lua, "the packet has no flow");
    return nidsd_lua_push_methods(lua, methods);
}

const luaL_Reg nidsd_lua_module_flow[] = {
    { "get", get_flow },
    { NULL, NULL },
};
