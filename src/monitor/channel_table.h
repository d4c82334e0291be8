/* What any thread may know of a monitor's channels. It never changes: another replaces it. */
#pragma once

#include "base/array.h"
#include "model/channel.h"

struct numbered_gpu {
    int channel_index;               /* -1 if it is not measured */
    struct channel_set with_modules; /* the channel and the modules around it */
};

struct channel_table {
    LIST(struct channel) channels;
    LIST(struct numbered_gpu) gpus; /* in the framework's order */
    struct channel_set expected;    /* any placeholders, and with them every number yet unused */
    struct channel_set all;         /* the channels, and those that are expected */
    unsigned revision;
    struct channel_table *earlier; /* other threads may still be reading it */
};

static inline bool expects_channels(const struct channel_table *table)
{
    return !channel_set_is_empty(table->expected);
}
