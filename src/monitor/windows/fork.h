/* A forked child never touches its parent's monitor. Its windows go through a stub instead. */
#pragma once

#include "monitor/state.h"

extern _Atomic unsigned process_generation; /* rises in the child of each fork */

/* Call it once a monitor is open. */
void watch_for_forks(void);

static inline bool is_inherited(const struct monitor *monitor)
{
    return monitor->generation != atomic_load_explicit(&process_generation, memory_order_relaxed);
}

/* For an inherited monitor: the child's own buffers, and a way to send their marks to the run. */
struct thread_buffers *stub_buffers(struct monitor *monitor);
void stub_send(struct monitor *monitor);
void stub_free(struct monitor *monitor);
