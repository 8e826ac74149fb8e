#include "proto/app.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/ranges.h"
#include "flow/tcp.h"
#include "proto/file.h"

/* Places in the arrays of a configuration. */
enum {
    TCP,
    UDP,
};

const char *const nidsd_detection_event_names[] = {
    "APPLAYER_MISMATCH_PROTOCOL_BOTH_DIRECTIONS",
    "APPLAYER_WRONG_DIRECTION_FIRST_DATA",
    "APPLAYER_DETECT_PROTOCOL_ONLY_ONE_DIRECTION",
    "APPLAYER_PROTO_DETECTION_SKIPPED",
    "APPLAYER_NO_TLS_AFTER_STARTTLS",
    "APPLAYER_UNEXPECTED_PROTOCOL",
};

/* A key may be given for one transport ("tcp."), or for the protocol as a whole (""). */
static const char *lookup(const struct nidsd_settings *settings, size_t app, const char *scope,
                          const char *name)
{
    char key[128];
    snprintf(key, sizeof(key), NIDSD_APP_KEY("%s.%s%s"), nidsd_protocols[app]->name, scope, name);
    return nidsd_settings_lookup(settings, key);
}

static bool add_ports(struct nidsd_port_map **map, const char *ports,
                      const struct nidsd_settings *settings, struct nidsd_error *err)
{
    if (!ports)
        return true;
    if (!*map)
        *map = calloc(1, sizeof(**map));
    return *map ? nidsd_port_map_parse(*map, ports, settings, err) : nidsd_error_memory(err);
}

static bool configure(struct nidsd_app_config *config, const struct nidsd_settings *settings,
                      size_t app, size_t transport, struct nidsd_error *err)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[app];
    const char *scope = transport == UDP ? "udp." : "tcp.";
    const char *enabled = lookup(settings, app, scope, "enabled");
    enabled = enabled ? enabled : lookup(settings, app, "", "enabled");
    uint64_t mode = NIDSD_APP_PARSED;
    if (enabled &&
        !nidsd_setting_parse(&nidsd_setting_info[NIDSD_SETTING_APP_ENABLED], enabled, &mode, err))
        return false;
    if (mode == NIDSD_APP_PARSED && !protocol->parse)
        mode = NIDSD_APP_ONLY_RECOGNISED;
    config->modes[app][transport] = protocol->transports >> transport & 1 ? mode : NIDSD_APP_OFF;

    struct nidsd_port_map **ports = &config->ports[app][transport];
    return !protocol->probe_needs_port ||
           (add_ports(ports, lookup(settings, app, scope, "detection-ports.dp"), settings, err) &&
            add_ports(ports, lookup(settings, app, "", "detection-ports.dp"), settings, err));
}

static bool configure_depth(struct nidsd_app_config *config, const struct nidsd_settings *settings,
                            size_t app, struct nidsd_error *err)
{
    const char *given = lookup(settings, app, "", "stream-depth");
    uint64_t depth = nidsd_protocols[app]->any_depth
                         ? 0
                         : nidsd_setting(settings, NIDSD_SETTING_REASSEMBLY_DEPTH);
    if (given &&
        !nidsd_setting_parse(&nidsd_setting_info[NIDSD_SETTING_APP_DEPTH], given, &depth, err))
        return false;
    config->own_depths |= given ? 1U << app : 0;
    config->depths[app] = depth ? depth : UINT64_MAX;
    return true;
}

static void note_udp_ports(struct nidsd_app_config *config, size_t app)
{
    const struct nidsd_port_map *given = config->ports[app][UDP];
    if (config->modes[app][UDP] == NIDSD_APP_OFF)
        return;
    if (!given)
        nidsd_bit_set(config->udp_ports, nidsd_protocols[app]->udp_port);
    for (size_t i = 0; given && i < NIDSD_COUNT_OF(config->udp_ports); i++)
        config->udp_ports[i] |= given->words[i];
}

bool nidsd_app_config_init(struct nidsd_app_config *config, const struct nidsd_settings *settings,
                           struct nidsd_error *err)
{
    *config =
        (struct nidsd_app_config){ .inline_mode = nidsd_setting(settings, NIDSD_SETTING_INLINE) };
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        if (!configure(config, settings, app, TCP, err) ||
            !configure(config, settings, app, UDP, err) ||
            !configure_depth(config, settings, app, err))
            return nidsd_error_prefix(err, NIDSD_APP_KEY("%s"), nidsd_protocols[app]->name);
        note_udp_ports(config, app);
    }
    return true;
}

void nidsd_app_config_release(struct nidsd_app_config *config)
{
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        free(config->ports[app][TCP]);
        free(config->ports[app][UDP]);
    }
}

enum nidsd_app_id nidsd_app_identify(const struct nidsd_app_config *config,
                                     const struct nidsd_flow *flow, enum nidsd_direction direction,
                                     struct nidsd_slice data, bool *backwards)
{
    size_t transport = flow->tuple.protocol == IPPROTO_UDP ? UDP : TCP;
    struct nidsd_probe probe = {
        .data = data,
        .tuple = &flow->tuple,
        .direction = direction,
        .inline_mode = config->inline_mode,
        .midstream = flow->tcp && !flow->tcp->roles_known,
        .is_retry = flow->side_app_id[direction] == NIDSD_APP_FAILED,
    };
    bool unsure = false;
    for (size_t app = NIDSD_APP_FIRST; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_port_map *ports = config->ports[app][transport];
        if (config->modes[app][transport] == NIDSD_APP_OFF ||
            (ports && !nidsd_bit_test(ports->words, flow->tuple.ports[0]) &&
             !nidsd_bit_test(ports->words, flow->tuple.ports[1])))
            continue;
        probe.ports_given = ports != NULL;
        enum nidsd_probe_result result = nidsd_protocols[app]->probe(&probe);
        unsure |= result == NIDSD_PROBE_MAYBE;
        if (result <= NIDSD_PROBE_MAYBE)
            continue;
        *backwards = result == (direction ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_SERVER);
        return app;
    }
    return unsure && transport == TCP && data.length < NIDSD_MAX_PROBED ? NIDSD_APP_UNKNOWN
                                                                        : NIDSD_APP_FAILED;
}

struct nidsd_app *nidsd_app_new(struct nidsd_pool *pool, const struct nidsd_protocol *protocol)
{
    struct nidsd_app *app = nidsd_pool_take_zeroed(pool, sizeof(*app) + protocol->state_size);
    if (app)
        app->state.own = app->own;
    return app;
}

void nidsd_app_free_tx(struct nidsd_parser *parser, struct nidsd_tx *before)
{
    struct nidsd_app_state *state = parser->app;
    struct nidsd_tx **link = before ? &before->next : &state->first;
    struct nidsd_tx *tx = *link;
    *link = tx->next;
    if (state->last == tx)
        state->last = before;
    state->open--;
    if (parser->protocol->release_tx)
        parser->protocol->release_tx(parser, tx);
    nidsd_files_release(parser->pool, tx);
    nidsd_bytes_release(parser->pool, &tx->rules[0]);
    nidsd_bytes_release(parser->pool, &tx->rules[1]);
    nidsd_pool_give(parser->pool, tx, parser->protocol->tx_size);
}

void nidsd_app_free(struct nidsd_parser *parser, struct nidsd_app *app)
{
    while (app->state.first)
        nidsd_app_free_tx(parser, NULL);
    if (parser->protocol->release_state)
        parser->protocol->release_state(parser);
    nidsd_bytes_release(parser->pool, &app->frames[0]);
    nidsd_bytes_release(parser->pool, &app->frames[1]);
    nidsd_pool_give(parser->pool, app, sizeof(*app) + parser->protocol->state_size);
}
