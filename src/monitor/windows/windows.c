#include "monitor/state.h"

bool monitor_is_inherited(const struct monitor *monitor)
{
    return is_inherited(monitor);
}

bool monitor_has_stopped(const struct monitor *monitor)
{
    return monitor->lanes.stopped;
}

size_t monitor_gpu_count(const struct monitor *monitor)
{
    return monitor->table->gpus.count;
}

int monitor_gpu_channel(const struct monitor *monitor, int gpu)
{
    const struct channel_table *table = monitor->table;
    return (size_t)gpu < table->gpus.count ? table->gpus.items[gpu].channel_index : -1;
}

bool monitor_gpu_set(const struct monitor *monitor, const int *gpus, size_t count,
                     struct channel_set *set, struct error *error)
{
    const struct channel_table *table = monitor->table;
    *set = (struct channel_set){0};
    for (size_t i = 0; i < count; i++) {
        if ((size_t)gpus[i] >= table->gpus.count || table->gpus.items[gpus[i]].channel_index < 0)
            return fail(error, "GPU %d is not one that this monitor measures; the process sees %zu",
                        gpus[i], table->gpus.count);
        *set = channel_set_union(*set, table->gpus.items[gpus[i]].with_modules);
    }
    return true;
}

bool monitor_begin_window(struct monitor *monitor, struct window *window, const char *name,
                          const struct channel_set *channels)
{
    channels = channels ? channels : &monitor->table->all;
    window->generation = process_generation;
    if (is_inherited(monitor)) {
        struct lanes *lanes = stub_lanes(monitor);
        bool begun = lanes && window_begin(window, lanes, name, channels);
        stub_send(monitor);
        return begun;
    }
    if (monitor->threaded)
        return window_begin(window, &monitor->lanes, name, channels);
    sample_at_edge(monitor, false);
    bool begun = window_begin(window, &monitor->lanes, name, channels);
    /* A mark that waited for the next edge would come too late to be merged with other ranks'. */
    if (monitor->parent.id || monitor->options.output_folder)
        collect_and_write(monitor, &(struct error){""});
    return begun;
}

bool window_is_inherited(const struct window *window)
{
    return window->generation != process_generation;
}

void monitor_end_window(struct monitor *monitor, struct window *window)
{
    if (window_is_inherited(window)) {
        window->lane = NULL; /* the parent will end it */
        return;
    }
    if (!window_end(window))
        return; /* the monitor may be gone */
    if (is_inherited(monitor))
        stub_send(monitor);
    else if (!monitor->threaded)
        sample_at_edge(monitor, false);
}
