/* A small flow table of conn.log's own, so that the engine's flows and their limits stay as they
 * are. */
#include <stdlib.h>

#include "flow/table.h"
#include "rows/annex.h"
#include "rows/makers/conn/conn.h"

enum {
    MEMCAP = 4 << 20
};

struct nidsd_strays {
    struct nidsd_flow_table table;
};

static struct nidsd_strays *strays_new(const struct nidsd_rows *rows)
{
    struct nidsd_strays *strays = malloc(sizeof(*strays));
    if (!strays ||
        !nidsd_flow_table_init(&strays->table, rows->settings, MEMCAP, rows->hash_seed)) {
        free(strays);
        return NULL;
    }
    strays->table.pool.huge_pages = false;
    strays->table.pool.failures = &rows->counters[NIDSD_COUNTER_NO_MEMORY];
    strays->table.clock = rows->clock;
    strays->table.second = nidsd_steady_time(rows->clock, rows->time_ns) / NIDSD_NS_PER_SECOND;
    return strays;
}

static void end(struct nidsd_rows *rows, struct nidsd_flow_table *table, struct nidsd_flow *flow)
{
    if (nidsd_rows_want(rows, NIDSD_ROW_CONN))
        nidsd_conn_end(rows, flow);
    nidsd_annex_free(rows, flow);
    nidsd_flow_remove(table, flow);
}

/* An ICMP error goes to the worker of the hosts that it quotes, so each pair's are kept apart. */
static uint64_t hash_quote(uint64_t seed, const struct nidsd_packet *packet)
{
    if (!(packet->flags & NIDSD_PACKET_ICMP_ERROR))
        return 0;
    return nidsd_hash_bytes(
        seed, nidsd_slice_of(packet->quoted.addresses, sizeof(packet->quoted.addresses)));
}

static void key_of(const struct nidsd_flow_table *table, const struct nidsd_packet *packet,
                   struct nidsd_flow_key *key)
{
    struct nidsd_packet keyed = *packet;
    keyed.flags |= NIDSD_PACKET_PORTS;
    if (nidsd_packet_is_icmp(packet)) {
        keyed.tuple.ports[0] = packet->icmp.type;
        keyed.tuple.ports[1] = packet->icmp.code;
    }
    nidsd_flow_key_of(table, &keyed, key);
    key->hash = key->guess = key->hash ^ (uint32_t)hash_quote(table->seeds[1], packet);
}

static struct nidsd_flow *start(struct nidsd_rows *rows, struct nidsd_flow_table *table,
                                const struct nidsd_flow_key *key, const struct nidsd_packet *packet)
{
    struct nidsd_flow *victim =
        nidsd_flow_table_is_full(table)
            ? nidsd_flow_least_valuable(table, NIDSD_SHORT_OF_FLOWS, packet->time_ns)
            : NULL;
    if (victim)
        end(rows, table, victim);
    struct nidsd_flow *flow = nidsd_flow_add(table, key, packet);
    if (!flow)
        return NULL;
    flow->own_id ^= (uint32_t)hash_quote(0, packet); /* the same on every run */
    flow->icmp_code[NIDSD_TO_SERVER] = key->tuple.ports[1];
    nidsd_rows_start_flow(rows, flow);
    return flow;
}

struct nidsd_flow *nidsd_strays_flow(struct nidsd_rows *rows, struct nidsd_strays **strays,
                                     const struct nidsd_packet *packet,
                                     enum nidsd_direction *direction)
{
    if (!*strays)
        *strays = strays_new(rows);
    if (!*strays) {
        rows->counters[NIDSD_COUNTER_NO_MEMORY]++;
        return NULL;
    }
    struct nidsd_flow_table *table = &(*strays)->table;
    struct nidsd_flow_key key;
    table->settings = rows->settings; /* a reload replaces them */
    key_of(table, packet, &key);
    struct nidsd_flow *flow = nidsd_flow_find(table, &key, packet, direction);
    if (flow &&
        nidsd_flow_has_expired(table, flow, nidsd_steady_time(rows->clock, packet->time_ns))) {
        end(rows, table, flow);
        flow = NULL;
    }
    if (!flow) {
        *direction = NIDSD_TO_SERVER;
        flow = start(rows, table, &key, packet);
    }
    if (flow) {
        flow->packets[*direction]++;
        nidsd_flow_note_stamp(table, flow, packet->time_ns);
    }
    return flow;
}

void nidsd_strays_expire(struct nidsd_rows *rows, struct nidsd_strays *strays, bool all)
{
    if (!strays)
        return;
    struct nidsd_flow_table *table = &strays->table;
    table->settings = rows->settings;
    if (all) {
        struct nidsd_flow_walk walk = { table };
        for (struct nidsd_flow *flow; (flow = nidsd_flow_walk_next(&walk));)
            end(rows, table, flow);
        return;
    }
    struct nidsd_flow *flow;
    while ((flow = nidsd_flow_next_expired(table, nidsd_steady_time(rows->clock, rows->time_ns))))
        end(rows, table, flow);
}

void nidsd_strays_free(struct nidsd_rows *rows, struct nidsd_strays *strays)
{
    if (!strays)
        return;
    nidsd_strays_expire(rows, strays, true);
    nidsd_flow_table_release(&strays->table);
    free(strays);
}
