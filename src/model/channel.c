#include "model/channel.h"

#include <math.h>

const char *kind_name(enum kind kind)
{
    static const char *const names[KIND_COUNT] = {
        [KIND_GPU] = "gpu", [KIND_IPU] = "ipu",       [KIND_MODULE] = "module",
        [KIND_CPU] = "cpu", [KIND_MEMORY] = "memory", [KIND_NODE] = "node",
    };
    return names[kind];
}

double channel_ceiling_w(const struct channel *channel)
{
    /* Spikes of twice the rating are real. */
    if (channel->rated_power_w > 0)
        return 5 * channel->rated_power_w + 500;
    if (kind_is_accelerator(channel->kind))
        return 10e3;
    return channel->kind == KIND_NODE ? 100e6 : 50e3;
}

double channel_period_s(const struct channel *channel)
{
    return fmax(channel->power.period_s, channel->counter_period_s);
}

struct channel_set channel_set_first(unsigned count)
{
    struct channel_set set = {0};
    for (unsigned i = 0; i < count; i++)
        channel_set_add(&set, i);
    return set;
}
