#include "model/channel.h"

const char *kind_name(enum kind kind)
{
    static const char *const names[KIND_COUNT] = {
        [KIND_GPU] = "gpu", [KIND_IPU] = "ipu",       [KIND_MODULE] = "module",
        [KIND_CPU] = "cpu", [KIND_MEMORY] = "memory", [KIND_NODE] = "node",
    };
    return names[kind];
}

struct channel_set channel_set_first(unsigned count)
{
    struct channel_set set = {0};
    for (unsigned i = 0; i < count; i++)
        channel_set_add(&set, i);
    return set;
}
