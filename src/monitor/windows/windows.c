#include "monitor/windows/windows.h"

#include "monitor/collector.h"
#include "monitor/windows/fork.h"

#include <stdlib.h>

unsigned current_generation(void)
{
    return process_generation;
}

bool monitor_is_inherited(const struct monitor *monitor)
{
    return is_inherited(monitor);
}

bool monitor_has_stopped(const struct monitor *monitor)
{
    return monitor->buffers.stopped;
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

bool monitor_begin_window(struct monitor *monitor, struct window *window, struct window_start start)
{
    start.channels = start.channels ? start.channels : &monitor->table->all;
    window->generation = process_generation;
    if (is_inherited(monitor)) {
        struct thread_buffers *buffers = stub_buffers(monitor);
        bool begun = buffers && window_begin(window, buffers, &start);
        stub_send(monitor);
        return begun;
    }
    if (monitor->threaded)
        return window_begin(window, &monitor->buffers, &start);
    sample_at_edge(monitor, false);
    bool begun = window_begin(window, &monitor->buffers, &start);
    /* A mark that waited for the next edge would come too late to be merged with other ranks'. */
    if (monitor->parent.id || monitor->options.output_folder)
        collect_and_write(monitor, &(struct error){""});
    return begun;
}

bool window_is_inherited(const struct window *window)
{
    return window->generation != process_generation;
}

void monitor_end_window(struct monitor *monitor, struct window *window, int64_t time_ns)
{
    if (window_is_inherited(window)) {
        window->buffer = NULL; /* the parent will end it */
        free((void *)window->mark.tags);
        window->mark.tags = NULL;
        return;
    }
    if (!window_end(window, time_ns))
        return; /* the monitor may be gone */
    if (is_inherited(monitor))
        stub_send(monitor);
    else if (!monitor->threaded)
        sample_at_edge(monitor, false);
}
