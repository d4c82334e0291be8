/* A monitor's windows, in the process that opened it and in that process's forked children. */
#pragma once

#include "monitor/monitor.h"
#include "monitor/windows/thread_buffers.h"

/* Rises in the child of each fork. */
unsigned current_generation(void);
/* Whether it was opened, or begun, before a fork that led to this process. */
bool monitor_is_inherited(const struct monitor *monitor);
bool window_is_inherited(const struct window *window);
bool monitor_has_stopped(const struct monitor *monitor);

/* GPUs are numbered as the framework does. A channel of -1 means that it is not measured. */
size_t monitor_gpu_count(const struct monitor *monitor);
int monitor_gpu_channel(const struct monitor *monitor, int gpu);
/* The channels of a window over these GPUs. */
bool monitor_gpu_set(const struct monitor *monitor, const int *gpus, size_t count,
                     struct channel_set *set, struct error *error);

/* As window_begin(), where NULL channels means all. */
bool monitor_begin_window(struct monitor *monitor, struct window *window,
                          struct window_start start);
/* As window_end(). The monitor may have been closed. */
void monitor_end_window(struct monitor *monitor, struct window *window, int64_t time_ns);

/* Whether later readings can no longer change the figures up to time_ns, and a wait for that. */
bool monitor_is_final(struct monitor *monitor, int64_t time_ns);
void monitor_await_final(struct monitor *monitor, int64_t time_ns);
bool monitor_summarise_window(struct monitor *monitor, struct mark mark, struct summary *summary);
