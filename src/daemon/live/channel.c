#include "daemon/live/channel.h"

#include <stdlib.h>

#include "base/error.h"
#include "daemon/process/signals.h"

static bool compile_filters(struct nidsd_channel *channel, struct nidsd_error *err)
{
    const struct nidsd_link_plan *plan = channel->plan;
    if (plan->config.filter && channel->link->filters)
        return true;
    for (unsigned side = 0; side < plan->config.port_count; side++) {
        if (!plan->filters[side])
            continue;
        channel->filters[side] =
            nidsd_filter_new(plan->filters[side], channel->link->link_type, err);
        if (!channel->filters[side])
            return nidsd_error_prefix(err, "%s", plan->config.ports[side].name);
    }
    return true;
}

bool nidsd_channel_open(struct nidsd_channel *channel, struct nidsd_error *err)
{
    channel->failed = false;
    nidsd_signals_hold(true); /* a back end may start threads */
    channel->link = channel->ops->open(&channel->plan->config, err);
    nidsd_signals_hold(false);
    return channel->link && compile_filters(channel, err);
}

static bool open_queues(struct nidsd_channel *channel, unsigned index, unsigned worker,
                        struct nidsd_error *err)
{
    for (unsigned side = 0; side < channel->plan->config.port_count; side++) {
        struct nidsd_queue *queue = channel->ops->open_queue(channel->link, side, index, err);
        if (!queue)
            return false;
        channel->sources[channel->source_count++] =
            (struct nidsd_source){ channel, queue, side, worker, channel->filters[side] };
    }
    return true;
}

bool nidsd_channel_start(struct nidsd_channel *channel, const struct nidsd_placement *placement,
                         unsigned workers, struct nidsd_error *err)
{
    unsigned queues = channel->link->queue_count;
    channel->sources =
        calloc((size_t)queues * channel->plan->config.port_count, sizeof(*channel->sources));
    if (!channel->sources)
        return nidsd_error_memory(err);
    bool ok = true;
    nidsd_signals_hold(true);
    for (unsigned index = 0; ok && index < queues; index++) {
        nidsd_placement_visit_worker(placement, index % workers);
        ok = open_queues(channel, index, index % workers, err);
    }
    nidsd_placement_return(placement);
    ok = ok && channel->ops->start(channel->link, err);
    nidsd_signals_hold(false);
    return ok;
}

void nidsd_channel_close(struct nidsd_channel *channel)
{
    if (channel->link)
        channel->ops->close(channel->link);
    free(channel->sources);
    nidsd_filter_free(channel->filters[0]);
    nidsd_filter_free(channel->filters[1]);
    *channel = (struct nidsd_channel){ .ops = channel->ops, .plan = channel->plan };
}
